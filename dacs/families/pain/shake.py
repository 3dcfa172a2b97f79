"""A hurt hand is drawn up and in, spread, looked at and shaken. All values are estimates."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import (
    Quat,
    Vec,
    add,
    along,
    cross,
    ease,
    from_rotvec,
    inverse,
    mul,
    quat,
    rotate,
    scale,
    store,
    unit,
    vec,
)
from cosim.jit import helper, kernel
from dacs.channels import busy_arm
from dacs.effectors.drive import DrivenEffector, drive_arguments, finish, send_hand, turn_hand
from dacs.effectors.head import look_at
from dacs.effectors.reaction import escape_direction
from dacs.effectors.smoothing import weight_of
from dacs.families.pain.hands import Circumstances, circumstances, is_free
from dacs.nodes.deviates import deviate
from dacs.nodes.nerve import Nerve, motor_nerve
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import LEFT_HAND, RIGHT_HAND, between_shoulders, check_side, facing
from dacs.nodes.view import View
from dacs.signals import RED

SHAKEN = 2.3
"""From the pain until the hand has been shaken and looked at again [s]."""
_RAISE, _LOOK, _FIRST, _LAST, _RAMP = 0.12, 0.5, 0.75, 1.9, 0.2  # after the pain [s]
_ACHING = 0.5  # slow pain of this intensity is enough
_PLACE = (0.08, -0.07, 0.185)  # of the wrist from the neck's base: out, up, ahead [statures]
_BEAT, _SWING, _FLAP = 4.6, 0.017, 0.5  # [Hz], of the wrist [statures], of the hand [rad]
_DODGE = 0.3  # how far a raised hand escapes from a new stimulus [m]
_WEIGHT, _LOOKING, _ESCAPE = range(3)  # the degrees of freedom; the last has three
_BOUT = record(
    episode=int,  # of the withdrawal that hurt
    aching=int,
    count=int,
    pain=float,  # when it was last hurt [s]
    since=float,  # when the hand was first hurt, and the shaking's phase began [s]
    vigour=float,  # of the shaking, from 0 to 1
    alone=float,  # 0.5 if the other hand draws the gaze too, and otherwise 1
)


@dataclass(frozen=True)
class ShakeEffector(DrivenEffector):
    """Takes over a hand from its withdrawal, once that hurts.

    Attributes:
        side: "left" or "right".
    """

    side: str
    family, parts = "pain", ("trunk", "head")
    quickness, fade = 0.8, 0.7
    muscles = (
        *("raiser", "lowerer", "neck_flexor", "neck_extensor", "left_dodger", "right_dodger"),
        *("upward_dodger", "downward_dodger", "forward_dodger", "backward_dodger"),
    )

    def __post_init__(self) -> None:
        check_side(self.side)

    @property
    def grips(self) -> tuple[str, ...]:
        """Its own hand."""
        return (self.side,)

    @property
    def nerve(self) -> Nerve:
        """The motor nerve to the arm."""
        return motor_nerve(f"{self.side}_upper_arm")

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with no pain."""
        return super().create_state(rig) | {"bout": np.zeros(len(rig), _BOUT)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each hand that hurts."""
        own = (state["bout"], SIDES.index(self.side), view.keys, circumstances(view))
        _step(*drive_arguments(state, view, inputs, out), *own)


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
    bouts: Records,
    side: int,
    keys: Ints,
    around: Circumstances,
) -> None:
    for row in range(len(out)):
        motion, motor, command, bout = motions[row], out[row], commands[0, row], bouts[row]
        _feel(bout, motion, motor, command, side, now, dt)
        if not motor["claim"]:
            continue
        turn, goal, since = facing(bodies[row], planned[row]), motion["goal"], now - bout["pain"]
        free = is_free(around, row, side, sites[row], planned[row])
        if since > SHAKEN:
            motion["released"] = min(motion["released"], bout["pain"] + SHAKEN)
        if since < _LOOK and busy_arm(command, 1 - side) and command["episode"]:
            bout["alone"] = 0.5
        # The withdrawal has the first moments to itself, so that the hand is clear of the hazard.
        goal[_WEIGHT] = free * ease((now - bout["since"] - _RAISE) / _RAMP)
        goal[_LOOKING] = bout["alone"] * ease((now - bout["since"] - _LOOK) / 1.0)
        store(goal[_ESCAPE:], (0.0, 0.0, 0.0))
        if command["episode"] and command["episode"] != motion["episode"]:
            size = _DODGE * min(command["intensity"], 1.0)
            store(goal[_ESCAPE:], rotate(inverse(turn), scale(escape_direction(command), size)))
        finish(motion, motor, now - dt, now)
        shakes = _FIRST < since < _LAST
        bout["vigour"] = min(max(bout["vigour"] + (dt if shakes else -dt) / _RAMP, 0.0), 1.0)
        draws = (deviate(keys[row], -2 - side), deviate(keys[row], -10 - 2 * bout["count"] - side))
        phase = 2.0 * math.pi * _BEAT * (1.0 + 0.06 * draws[0]) * (now - bout["since"])
        own = (ease(bout["vigour"]) * (1.0 + 0.1 * draws[1]), phase, 0.008 * draws[1])
        _pose(motion, motor, bodies[row], sites[row], planned[row], turn, side, own)


@helper
def _feel(
    bout: Record, motion: Record, motor: Record, command: Record, side: int, now: float, dt: float
) -> None:
    """Start or prolong the behaviour when the hand is newly hurt."""
    hand, aching = (LEFT_HAND, RIGHT_HAND)[side], command["ache"] >= _ACHING
    is_sharp = command["intensity"] >= RED and command["episode"] != bout["episode"]
    hurts = command["site"] == hand and (is_sharp or (aching and not bout["aching"]))
    # Slow pain follows sharp pain, and is no news then.
    hurts &= is_sharp or not motor["claim"]
    bout["aching"] = aching
    if not hurts:
        return
    time = max(command["time"], now - dt) if is_sharp else now
    bout["episode"], bout["pain"], motion["released"] = command["episode"], time, math.inf
    if not motor["claim"]:
        bout["since"], bout["vigour"], bout["alone"] = time, 0.0, 1.0
        bout["count"] += 1
        motion["episode"], motor["site"] = command["episode"], hand
        motor["claim"], motor["secondary"] = 1.0, 1


@helper
def _pose(
    motion: Record,
    motor: Record,
    body: Record,
    sites: Records,
    world: Floats,
    turn: Quat,
    side: int,
    shaking: Vec,
) -> None:
    """Write the offsets. `shaking` is its size, its phase [rad] and the hand's rise [statures]."""
    offset, outward, (size, phase, rise) = motion["offset"], 1.0 - 2.0 * side, shaking
    weight, chest = (
        weight_of(offset[_WEIGHT]),
        mul(quat(world[body["chest"]]), quat(body["chest_frame"])),
    )
    # A hand that is shaken is held farther out, with its palm down and in.
    way = (outward * (_PLACE[0] + 0.03 * size), _PLACE[1] + rise - 0.02 * size, _PLACE[2])
    place = add(between_shoulders(body, world), rotate(chest, scale(way, body["stature"])))
    place = add(place, rotate(turn, vec(offset[_ESCAPE:])))
    fingers = unit((-0.3 * outward, 0.7 - 0.4 * size, 0.8))
    palm = along((-0.6 * outward, 0.65, -0.6), (-0.15 * outward, -1.25, 0.5), size)
    palm = unit(cross(cross(fingers, palm), fingers))
    swing = _SWING * body["stature"] * size * math.sin(phase)
    send_hand(motor, side, body["chest"], world, along(place, rotate(chest, palm), swing), weight)
    # The loose hand lags behind its wrist.
    flap = mul(
        chest, from_rotvec(scale(cross(fingers, palm), _FLAP * size * math.sin(phase - 1.0)))
    )
    turn_hand(motor, side, world, rotate(flap, fingers), rotate(flap, palm))
    motor["closures"][0] = -weight
    motor["shrugs"][side] = 0.1 * weight
    look = scale(look_at(body, sites, place, world), offset[_LOOKING])
    store(motor["bends"][2], rotate(turn, scale(look, 0.7)))
    store(motor["bends"][1], rotate(turn, (0.1 * offset[_LOOKING], 0.1 * outward * weight, 0.0)))
