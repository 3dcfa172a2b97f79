"""A leg draws its foot up, or takes the weight for the other. Sizes are estimates."""

import math
from dataclasses import dataclass

from cosim.arrays import Floats, Record, Records
from cosim.body.rig import SIDES
from cosim.body.scalar import (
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
from cosim.errors import InputError, unknown
from cosim.jit import helper, kernel
from dacs.effectors.drive import (
    PER_METRE,
    DrivenEffector,
    begin,
    drive_arguments,
    finish,
    softened,
    struck,
)
from dacs.nodes.nerve import COUPLING, MOTOR_FIBRE, Nerve
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import LEFT_FOOT, RIGHT_FOOT, ends_of, facing
from dacs.nodes.tissue import impulse_of
from dacs.nodes.touch import push_direction
from dacs.nodes.view import View
from dacs.signals import SUPPORT, strength_of

_LIFT, _AWAY, _HIPS, _TOES = 0.34, 0.22, 0.16, 0.2  # at full strength, in legs; the last [rad]
# Fitted to the hamstring's 70 ms in standing people; see `dacs validate reflexes` [s].
_SUPPORT_CHECK = 0.05
# The speed that a blow on thigh, shin or foot gives, over what it would give the whole body.
_FOOT_GIVES, _HIPS_GIVE = (3.0, 8.0, 10.0), (1.0, 0.5, 0.0)
_FEET = (LEFT_FOOT, RIGHT_FOOT)
_CLEAR = 0.06  # a foot goes sideways only as far as it is this high [m]
_FARTHEST = 0.45  # that a foot goes sideways, in legs


@dataclass(frozen=True)
class LegEffector(DrivenEffector):
    """Support comes first: the foot rises only while the other is on the ground.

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
        if self.side not in SIDES:
            raise InputError(unknown("side", self.side, SIDES))

    @property
    def nerve(self) -> Nerve:
        """The spinal cord's pause, the motor nerve, and the time that a muscle takes to pull."""
        return Nerve(f"{self.side}_thigh", MOTOR_FIBRE, _SUPPORT_CHECK + COUPLING)

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each leg that has a reaction under way."""
        side, blows = SIDES.index(self.side), view.touches("force")
        _step(*drive_arguments(state, view, inputs, out), side, blows, view.felt)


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
    side: int,
    blows: Records,
    felt: Floats,
) -> None:
    own, other, outward = _FEET[side], _FEET[1 - side], 1.0 - 2.0 * side
    for k in range(len(blows)):
        row, below = blows[k]["row"], blows[k]["site"] - (own - 2)
        if 0 <= below <= 2 and impulse_of(blows[k], now, dt) > 0.0:
            struck(motions[row], out[row], blows[k], now, dt)
            way = push_direction(blows[k], sites[row, blows[k]["site"]], planned[row])
            way = rotate(inverse(facing(bodies[row], planned[row])), way)
            speed = impulse_of(blows[k], now, dt) / bodies[row]["mass"]
            _give_way(motions[row]["kick"], scale(way, PER_METRE * speed), below, outward)
    for row in range(len(out)):
        motion, motor, body, command = motions[row], out[row], bodies[row], commands[0, row]
        if not (motor["claim"] or command["episode"]):
            continue
        turn, world = facing(body, planned[row]), planned[row]
        start = begin(motion, command, motor, turn, now, dt)
        if command["episode"]:
            motor["secondary"] = motion["intensity"] == 0.0
            motor["site"] = own if motor["secondary"] else motor["site"]
            motion["support"] = min(command["gains"][SUPPORT] / 0.3, 1.0)
        floor = min(_lowest(sites[row, own], world), _lowest(sites[row, other], world))
        borne = 1.0 - ease((_lowest(sites[row, other], felt[row]) - floor - 0.02) / 0.04)
        ankle = sub(origin(world[body["ankle"][side]]), origin(world[body["pelvis"]]))
        _aim(
            motion, body["leg"], outward, borne, rotate(inverse(turn), ankle), motion["site"] == own
        )
        finish(motion, motor, start, now)
        # A plan that lifts the other foot needs this one at once, and for its next steps too.
        rate = 7.0 if _lowest(sites[row, other], world) > floor + 0.004 else -1.5
        motion["needed"] = clamp(motion["needed"] + rate * dt, 0.0, 1.6) * motor["claim"]
        _write(motion, motor, body["leg"], side, turn, _lowest(sites[row, own], world), floor)


@helper
def _write(
    motion: Record, motor: Record, leg: float, side: int, turn: Quat, sole: float, floor: float
) -> None:
    """Turn the offsets into those of foot, pelvis and chest. `sole` and `floor` are heights [m]."""
    offset, outward = motion["offset"], 1.0 - 2.0 * side
    lift = max(offset[1], 0.0) / PER_METRE * (1.0 - ease(motion["needed"]))
    free = ease((lift + sole - floor) / _CLEAR)
    way = rotate(turn, scale((outward * offset[0], 0.0, offset[2]), free / PER_METRE))
    # The leg swings as a pendulum, so that a foot flung far does not pull the hips down.
    way = softened(way, _FARTHEST * leg)
    lift = max(lift, leg - math.sqrt(leg**2 - norm(way) ** 2))
    store(motor["feet"][side], (way[0], lift, way[2], -offset[3] * free * free))
    store(
        motor["shift"],
        rotate(turn, scale((outward * offset[4], 0.0, offset[5]), 1 / PER_METRE)),
    )
    store(
        motor["bends"][1],
        rotate(turn, (0.4 * lift - 0.4 * offset[5], 0.0, 0.1 * outward * offset[4])),
    )


@helper
def _give_way(kick: Floats, push: Vec, below: int, outward: float) -> None:
    """A blow on the thigh, shin or foot (0 to 2) moves the hips, and a foot that is in the air."""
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
