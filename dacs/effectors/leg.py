"""Leg reactions: flexor withdrawal and crossed extension. Magnitudes are estimates."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    clamp,
    ease,
    inverse,
    norm,
    origin,
    rotate,
    scale,
    store,
    sub,
    vec,
)
from cosim.body.springs import spring
from cosim.jit import helper, kernel
from dacs.channels import SUPPORT
from dacs.effectors.drive import (
    PER_METRE,
    DrivenEffector,
    begin,
    drive_arguments,
    finish,
    softened,
    struck,
)
from dacs.effectors.muscles import LONGEST_STEP
from dacs.effectors.reaction import is_over
from dacs.effectors.resting_hand import RESTING, ride_thigh
from dacs.effectors.smoothing import positive
from dacs.effectors.swing_foot import HOVER, SWING_FOOT, carry_foot, in_stride, is_down
from dacs.nodes.ground_contact import GROUND_CONTACT, is_planted, swinging, watch_feet
from dacs.nodes.nerve import COUPLING, MOTOR_FIBRE, Nerve
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import LEFT_FOOT, RIGHT_FOOT, check_side, ends_of, facing
from dacs.nodes.stimulus import push_direction
from dacs.nodes.tissue import impulse_of
from dacs.nodes.view import View
from dacs.signals import strength_of

_LIFT, _AWAY, _HIPS, _TOES = 0.34, 0.22, 0.16, 0.2  # at full strength [leg lengths; the last rad]
# Fitted to the hamstring's 70 ms in standing people; see `dacs validate reflexes` [s].
_SUPPORT_CHECK = 0.045
# Speed from an impact on thigh, shin or foot, relative to the whole body's for that impulse.
_FOOT_GIVES, _HIPS_GIVE = (3.0, 8.0, 10.0), (1.0, 0.5, 0.0)
_FEET = (LEFT_FOOT, RIGHT_FOOT)
_CLEAR = 0.06  # the lift at which a foot is free to move horizontally [m]
_FARTHEST = 0.45  # a foot's largest horizontal offset [leg lengths]
_FASTEST = 4.0  # and its largest speed [m/s]
_REACHING = 0.2  # a swinging foot is needed from this long before it lands [s]
_STRIDE = record(
    ground=GROUND_CONTACT,  # of the plan
    foot=SWING_FOOT,
    way=3,  # the foot's offset along the floor [m]
    lift=float,  # how far the muscles raised it in the last frame [m]
    hands=RESTING,
)


@dataclass(frozen=True)
class LegEffector(DrivenEffector):
    """Withdraws a leg, or shifts the weight onto it. The foot lifts only if the other is down.

    Attributes:
        side: "left" or "right".
    """

    side: str
    parts = ("legs", "trunk")
    quickness, fade = 1.15, 0.3
    muscles = (
        *("leg_abductor", "leg_adductor", "leg_flexor", "leg_extensor"),
        *("hip_flexor", "hamstring", "tibialis", "calf", "soleus", "unloader"),
        *("hip_thruster", "hip_retractor"),
    )

    def __post_init__(self) -> None:
        check_side(self.side)

    @property
    def nerve(self) -> Nerve:
        """The motor nerve to the leg, with the spinal and electromechanical delays."""
        return Nerve(f"{self.side}_thigh", MOTOR_FIBRE, _SUPPORT_CHECK + COUPLING)

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with the foot at its planned position."""
        return super().create_state(rig) | {"stride": np.zeros(len(rig), _STRIDE)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each leg that has an active reaction."""
        side, blows = SIDES.index(self.side), view.stimuli("force")
        _step(
            *drive_arguments(state, view, inputs, out), state["stride"], side, blows, view.previous
        )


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
    strides: Records,
    side: int,
    blows: Records,
    previous: Floats,
) -> None:
    outward = 1.0 - 2.0 * side
    for k in range(len(blows)):
        row, below = blows[k]["row"], blows[k]["site"] - (_FEET[side] - 2)
        if 0 <= below <= 2 and impulse_of(blows[k], now, dt) > 0.0:
            struck(motions[row], out[row], blows[k], now, dt)
            way = push_direction(blows[k], sites[row, blows[k]["site"]], planned[row])
            way = rotate(inverse(facing(bodies[row], planned[row])), way)
            speed = impulse_of(blows[k], now, dt) / bodies[row]["mass"]
            _give_way(motions[row]["kick"], scale(way, PER_METRE * speed), below, outward)
    for row in range(len(out)):
        motion, motor, body, command = motions[row], out[row], bodies[row], commands[0, row]
        stride = strides[row]
        watch_feet(stride["ground"], sites[row], planned[row], dt)
        _need(motion, stride["ground"], side, dt)
        if motor["claim"] or command["episode"]:
            own = (body, sites[row], planned[row], previous[row])
            _move(motion, motor, stride, command, own, side, now, dt)


@helper
def _move(
    motion: Record,
    motor: Record,
    stride: Record,
    command: Record,
    avatar: tuple[Record, Records, Floats, Floats],
    side: int,
    now: float,
    dt: float,
) -> None:
    """Advance one leg by a frame. `avatar` is its physique, sites, planned and previous pose."""
    body, sites, world, previous = avatar
    own, other, turn = _FEET[side], _FEET[1 - side], facing(body, world)
    start, walks = begin(motion, command, motor, turn, now, dt), stride["ground"]["walking"] > 0.0
    if command["episode"]:
        motor["secondary"] = motion["intensity"] == 0.0
        motor["site"] = own if motor["secondary"] else motor["site"]
        motion["support"] = min(command["gains"][SUPPORT.slot] / 0.3, 1.0)
    floor = min(_lowest(sites[own], world), _lowest(sites[other], world))
    borne = 1.0 - ease((_lowest(sites[other], previous) - floor - 0.02) / 0.04)
    ankle = sub(origin(world[body["ankle"][side]]), origin(world[body["pelvis"]]))
    ankle = rotate(inverse(turn), ankle)
    # Mid-stride the legs are too extended for a pelvis shift, so lift the foot instead.
    _aim(motion, body["leg"], 1.0 - 2.0 * side, borne, ankle, walks or motion["site"] == own)
    if walks:
        motion["goal"][4:] = 0.0
    finish(motion, motor, start, now)
    _write(motion, motor, stride, body["leg"], side, turn, borne, dt)
    rides = not (is_over(motion, now) or walks)
    held = ride_thigh(stride["hands"], motor, command, body, sites, world, side, rides, dt)
    if held or vec(stride["way"]) != ZERO or not is_down(stride["foot"]):
        motor["claim"] = 1.0


@helper
def _need(motion: Record, ground: Record, side: int, dt: float) -> None:
    """Track how much the plan depends on a foot, for single support or for walking."""
    height, other = ground["heights"][side], ground["heights"][1 - side]
    needed = 1.0 * (ground["walking"] > 0.0 or other > height + 0.004)
    if not is_planted(ground, side) and height > _REACHING * ground["descents"][side]:
        needed *= 0.4
    rate = 22.0 if needed > motion["needed"] else 9.0
    motion["needed"], motion["needing"] = spring(
        motion["needed"], motion["needing"], needed, rate, dt
    )


@helper
def _write(
    motion: Record,
    motor: Record,
    stride: Record,
    leg: float,
    side: int,
    turn: Quat,
    borne: float,
    dt: float,
) -> None:
    """Convert the muscle offsets into foot, pelvis and chest offsets."""
    offset, outward, ground = motion["offset"], 1.0 - 2.0 * side, stride["ground"]
    spare = 1.0 - ease(motion["needed"])
    lift = positive(offset[1]) / PER_METRE * spare
    free = max(ease(lift / _CLEAR), 1.0 - is_planted(ground, side))
    goal = rotate(turn, scale((outward * offset[0], 0.0, offset[2]), free / PER_METRE))
    goal, count = softened(goal, _FARTHEST * leg), math.ceil(dt / LONGEST_STEP - 1e-9)
    if ground["walking"] > 0.0:
        goal = in_stride(ground, side, ZERO, goal, leg)
    air = (ground["heights"][side] + lift, ground["descents"][side] + (stride["lift"] - lift) / dt)
    # A displaced foot is moved back in the next planned swing, or else by a small step.
    hover = HOVER * (free < 0.01 and borne > 0.99 and spare > 0.9)
    hover = max(hover, (HOVER - ground["highest"][side]) * ease(2.0 * swinging(ground, side) - 1.0))
    for _ in range(count):
        carry_foot(stride["foot"], stride["way"], goal, air, _FASTEST, hover, dt / count)
    way, stride["lift"], toes = vec(stride["way"]), lift, -offset[3] * spare
    # The leg swings as a pendulum, so that a foot flung far does not pull the hips down.
    lift = math.hypot(lift, spare * norm(way) ** 2 / (2.0 * leg))
    store(motor["feet"][side], (way[0], lift + stride["foot"]["hover"], way[2], toes))
    hips, chest = (outward * offset[4], 0.0, offset[5]), 0.4 * (lift - offset[5])
    store(motor["shift"], rotate(turn, scale(hips, 1 / PER_METRE)))
    store(motor["bends"][1], rotate(turn, (chest, 0.0, 0.1 * outward * offset[4])))


@helper
def _give_way(kick: Floats, push: Vec, below: int, outward: float) -> None:
    """Apply an impact on the thigh, shin or foot (0 to 2) to the pelvis and foot velocities."""
    foot, hips = _FOOT_GIVES[below], _HIPS_GIVE[below]
    kick[0] += foot * outward * push[0]
    kick[2] += foot * push[2]
    kick[4] += hips * outward * push[0]
    kick[5] += hips * push[2]


@helper
def _aim(
    motion: Record, leg: float, outward: float, borne: float, ankle: Vec, at_foot: bool
) -> None:
    """Set the goals: the foot out, up and forward, its toes up, and the hips out and forward."""
    goal = motion["goal"]
    strength = strength_of(motion["intensity"])
    x, y, z = vec(motion["away"])
    # Lifting brings the knee forward, so a leg that is hurt in front draws the hips back instead.
    lifts = borne * (1.0 if at_foot else ease((0.3 * y + z + 0.1) / 0.6))
    size, hips = PER_METRE * leg * lifts, PER_METRE * leg * _HIPS * strength * (not at_foot)
    goal[0], goal[1] = _AWAY * size * strength * max(outward * x, -0.15), _LIFT * size * strength
    goal[2], goal[3] = _AWAY * size * strength * (z - 0.25 * at_foot), _TOES * strength * lifts
    # The weight goes over this foot, or as near as a stride allows.
    goal[4] = PER_METRE * motion["support"] * clamp(0.85 * outward * ankle[0], 0.0, 0.12)
    goal[4], goal[5] = goal[4] + hips * outward * x, hips * z


@helper
def _lowest(foot: Record, world: Floats) -> float:
    heel, toe = ends_of(foot, world)
    return min(heel[1], toe[1])
