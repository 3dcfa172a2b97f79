"""Ducking under a looming object, or blocking it with the arms. Sizes are estimates."""

from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record, Records
from cosim.body.rig import Rig
from cosim.body.scalar import (
    Quat,
    X,
    add,
    along,
    clamp,
    ease,
    norm,
    rotate,
    scale,
    store,
    unit,
    vec,
)
from cosim.body.springs import spring
from cosim.jit import helper, kernel
from dacs.channels import busy_arm
from dacs.effectors.drive import (
    PER_METRE,
    DrivenEffector,
    begin,
    drive_arguments,
    finish,
    send_hand,
)
from dacs.effectors.smoothing import positive, weight_of
from dacs.nodes.ground_speed import pace_state, travel
from dacs.nodes.nerve import Nerve, motor_nerve
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import CHEST, HEAD, facing, middle_of
from dacs.nodes.view import View
from dacs.signals import emit

_DUCK, _STOOP, _NOD = 0.3, 0.75, 0.35  # [leg lengths], [rad], [rad]
_SHRINK, _TURN_AWAY = 0.22, 0.45  # [rad]
_BEFORE, _AT_HEAD, _APART = 0.16, 0.115, 0.04  # where the wrists go, as shares of stature
_TOO_LATE, _TOO_STEEP = 0.9, 0.7  # limits for ducking: onset intensity, and sine of the descent
_TOO_FAST = 2.0  # and the body's own speed [m/s]
_FOLLOWING = 18.0  # natural frequency with which raised hands track the object [rad/s]
_DUCKED, _BLOCKED = range(2)  # indices into `events`


@dataclass(frozen=True)
class ProtectEffector(DrivenEffector):
    """Ducks a level throw at the head if it is seen in time, except when running. Else blocks."""

    family, parts = "protection", ("legs", "trunk", "head")
    quickness, fade = 0.95, 0.3
    muscles = (
        *("knee_flexor", "knee_extensor", "trunk_flexor", "trunk_extensor"),
        *("left_oblique", "right_oblique", "neck_flexor", "neck_extensor"),
        *("neck_left_rotator", "neck_right_rotator"),
        *("left_arm_raiser", "left_arm_lowerer", "right_arm_raiser", "right_arm_lowerer"),
    )
    events = ("duck", "block")

    @property
    def nerve(self) -> Nerve:
        """The motor nerve to the arms."""
        return motor_nerve("left_upper_arm")

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with zero offset and speed."""
        own = {"pace": pace_state(len(rig)), "aiming": np.zeros((len(rig), 2, 3))}
        return super().create_state(rig) | own

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that is threatened."""
        _step(*drive_arguments(state, view, inputs, out), state["pace"], state["aiming"])


@kernel
def _step(
    motions: Records,
    bodies: Records,
    sites: Records,
    commands: Records,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
    paces: Records,
    aiming: Floats,
) -> None:
    for row in range(len(out)):
        motion, motor, body, command = motions[row], out[row], bodies[row], commands[0, row]
        runs = norm(travel(paces[row], sites[row], planned[row], dt)) > _TOO_FAST
        if not (motor["claim"] or command["episode"]):
            continue
        turn, episode, offset = facing(body, planned[row]), motor["episode"], motion["offset"]
        start = begin(motion, command, motor, turn, now, dt)
        if motor["episode"] != episode:
            level_flight = motion["away"][1] > -_TOO_STEEP and motion["site"] == HEAD
            ducks = level_flight and motion["intensity"] < _TOO_LATE and not runs
            emit(motor, _DUCKED if ducks else _BLOCKED)
        _aim(motion, command, body["leg"], motor["what"] == _DUCKED)
        finish(motion, motor, start, now)
        sink = positive(offset[0]) / PER_METRE
        store(motor["shift"], rotate(turn, (0.0, -sink, -0.4 * sink)))
        store(motor["bends"][0], rotate(turn, (0.45 * offset[1], 0.0, 0.0)))
        store(motor["bends"][1], rotate(turn, (0.55 * offset[1], 0.0, -offset[2])))
        store(motor["bends"][2], rotate(turn, (offset[3], offset[4], 0.0)))
        _raise_arms(motion, motor, body, sites[row], planned[row], turn, aiming[row], dt)


@helper
def _aim(motion: Record, command: Record, leg: float, ducks: bool) -> None:
    """Set the goals: sinking, stooping, leaning aside, nodding, turning away, and each arm."""
    size = ease(0.25 + motion["intensity"] / 0.7)
    goal = motion["goal"]
    x, _, z = vec(motion["away"])
    goal[0] = PER_METRE * _DUCK * leg * size * (1.0 if ducks else 0.2)
    goal[1] = size * (_STOOP if ducks else _SHRINK * (z if motion["site"] >= CHEST else 1.0))
    goal[2], goal[3] = size * _SHRINK * x, size * _NOD * (0.3 if ducks else 1.0)
    goal[4] = size * _TURN_AWAY * clamp(3.0 * x, -1.0, 1.0)
    for k in range(2):
        goal[5 + k] = size * (1.0 - busy_arm(command, k))


@helper
def _raise_arms(
    motion: Record,
    motor: Record,
    body: Record,
    sites: Records,
    world: Floats,
    turn: Quat,
    aiming: Floats,
    dt: float,
) -> None:
    """The wrists go a little above the line to the object, so that the forearms are on it.

    `aiming` is (2, 3), how fast their goals move in their joints' spaces [m/s].
    """
    x, y, z = scale(vec(motion["away"]), -1.0)
    at_head, size = motion["site"] == HEAD, body["stature"]
    toward = unit((0.7 * x, y + (0.5 if at_head else 0.25), max(z, 0.0) + 0.35))
    # The goals lie on the chest. On the head they would sink with it as it shrinks away.
    joint, before = body["chest"], _AT_HEAD if at_head else _BEFORE
    middle = middle_of(sites[max(motion["site"], CHEST - 1)], world)
    for k in range(2):
        way = along(scale(toward, before * size), X, _APART * size * (1 - 2 * k))
        hand, point = motor["hands"][k], add(middle, rotate(turn, way))
        # The line swings round as the object passes, and another object may come at another site.
        raised, last = hand[4] > 0.0, vec(hand)
        own = int(hand[3]) if raised else joint  # an older checkpoint may have it on the head
        send_hand(motor, k, own, world, point, weight_of(motion["offset"][5 + k]))
        for axis in range(3):
            start, speed = (last[axis], aiming[k, axis]) if raised else (hand[axis], 0.0)
            hand[axis], aiming[k, axis] = spring(start, speed, hand[axis], _FOLLOWING, dt)
