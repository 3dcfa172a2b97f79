"""The protective reflexes of a fall. Angles and times are estimates, set by eye.

The arms reach for where the ground will be, stiffen just before it, and then yield. The neck keeps
the head clear, the legs fold, and the trunk turns toward the ground. After landing, tone ebbs.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.rig import Rig, site_index
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    Y,
    add,
    along,
    clamp,
    ease,
    inverse,
    level,
    mul,
    norm,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
    unit,
    vec,
)
from cosim.dynamics.interface import CONTROL, FALLING
from cosim.dynamics.postures import Limb, set_arm, set_leg, set_trunk
from cosim.dynamics.supports import is_obstacle
from cosim.jit import helper, kernel
from cosim.scene.shapes import may_reach, point_distance
from dacs.effectors.reaction import report_start
from dacs.nodes.nerve import Nerve, motor_nerve
from dacs.nodes.node import Effector, Inputs, NodeState
from dacs.nodes.physique import HEAD, physique_of
from dacs.nodes.view import View
from dacs.signals import emit, motor

_MOVING, _PALMS = 0, 1  # the analyzer's channels; the seat follows the palms
_HANDS = (site_index("left_hand"), site_index("right_hand"))
_TURNING = 0.06  # the time constant with which the sensed direction is followed [s]
_LEANING = 0.06  # a lean that counts as much as a head at the red speed [statures]
_BRACING, _YIELDING = 0.13, 0.25  # before a hand lands, and after it [s]
_LONGEST, _PAUSE, _EBB = 2.5, 0.25, 1.3  # a fall, the rest before tone ebbs, and that ebb [s]
_REACH, _RAIL, _PALM = 0.42, 0.3, 0.06  # an arm, a rail's least height, a grasp [statures]
_FALL = record(
    began=float,  # [s]
    way=3,  # the direction of the fall along the floor
    toward=3,  # where the ground is, as the pelvis sees it
    landed=3,  # for how long each hand and the seat have been down [s]
    rested=float,  # and for how long the head has been still [s]
    heights=2,  # of the wrists in the last frame [m]
)


@dataclass(frozen=True)
class CatchEffector(Effector):
    """Catches a fall. It emits "grasp" when a hand takes hold of a rail or a bench.

    Attributes:
        arms: Whether it may use the arms.
    """

    arms: bool = True
    family, events, opens = "falling", ("grasp",), False
    muscles = ("trunk", "neck", "left_arm", "right_arm", "left_leg", "right_leg")

    @property
    def roles(self) -> tuple[str, ...]:
        """Empty, because it commands the muscles of a body that is down."""
        return ()

    @property
    def nerve(self) -> Nerve:
        """The motor nerve to the arms."""
        return motor_nerve("left_upper_arm")

    @property
    def output(self) -> np.dtype[np.void]:
        """A motor record with the CONTROL fields of a body that is down."""
        return _output(len(self.muscles))

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state."""
        return {"fall": np.zeros(len(rig), _FALL), "body": physique_of(rig)}

    def rests(self, state: NodeState, view: View) -> bool:
        """Skip the step while every body sleeps."""
        return not view.awake

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Pose each falling body."""
        sensed = (inputs.below, view.bodies, view.previous, view.solids, view.worlds)
        _step(state["fall"], state["body"], self.arms, *sensed, view.time, view.dt, out)


@cache
def _output(muscles: int) -> np.dtype[np.void]:
    own = [field for field in CONTROL.descr if field[0] in ("posture", "activation", "grasps")]
    return np.dtype(motor(0, muscles).descr + own)


@kernel
def _step(
    falls: Records,
    bodies: Records,
    arms: bool,
    commands: Records,
    sensed: Records,
    poses: Floats,
    solids: Records,
    worlds: Ints,
    now: float,
    dt: float,
    out: Records,
) -> None:
    for row in range(len(sensed)):
        fall, body, own, command, world = (
            falls[row],
            bodies[row],
            out[row],
            commands[0, row],
            poses[row],
        )
        if sensed[row]["mode"] != FALLING or sensed[row]["fainted"]:
            own["claim"], own["posture"][:], own["grasps"][:] = 0.0, 0.0, 0.0
            own["activation"][:], own["activations"][:] = 0.0, 0.0
            continue
        if not own["claim"]:
            if not command["gains"][_MOVING]:
                continue
            report_start(own, command, command["time"])
            fall["began"], fall["rested"], fall["landed"][:], fall["way"][:] = now, 0.0, 0.0, 0.0
            own["site"], fall["toward"][:], fall["heights"][:] = HEAD, 0.0, 0.0
        own["intensity"] = max(own["intensity"], command["intensity"])
        _follow(fall, body, command, world, now, dt)
        ebbed = clamp((fall["rested"] - _PAUSE) / _EBB, 0.0, 1.0)
        _curl(fall, own, 1.0 - ease(1.4 * ebbed))
        for side in range(2):
            if arms:
                around = (solids[worlds[row]], sensed[row]["floor"])
                _reach(fall, body, own, world, side, around, 1.0 - ease(1.4 * ebbed), dt)
            else:
                set_arm(own["posture"], side, Limb(0.0, 5.0, 0.0, 10.0, 0.0))
                own["activation"][2 + side] = 1.0
        for group in range(len(own["activation"])):
            # The neck is the last to let go.
            own["activation"][group] *= (1.0 - ebbed) ** (2 if group == 1 else 3)
            own["activations"][group] = own["activation"][group]


@helper
def _follow(
    fall: Record, body: Record, command: Record, world: Floats, now: float, dt: float
) -> None:
    """Update the direction of the fall, and the times since landing."""
    rate, pelvis = (
        1.0 - math.exp(-dt / _TURNING),
        _frame(world, body["pelvis"], body["pelvis_frame"]),
    )
    # In a slip the head still moves forward, and only the lean shows which way the body goes.
    feet = scale(add(origin(world[body["ankle"][0]]), origin(world[body["ankle"][1]])), 0.5)
    lean = level(sub(origin(world[body["chest"]]), feet))
    sensed = along(level(vec(command["vector"])), lean, 1.0 / (_LEANING * body["stature"]))
    store(fall["way"], unit(along(scale(vec(fall["way"]), 2.0), sensed, rate)))
    upright = max(rotate(pelvis, Y)[1], 0.0)
    ground = unit(level(rotate(inverse(pelvis), along(scale(Y, -1.0), vec(fall["way"]), upright))))
    toward = vec(fall["toward"])
    store(fall["toward"], ground if toward == ZERO else along(toward, sub(ground, toward), rate))
    for k in range(3):
        fall["landed"][k] += dt * (fall["landed"][k] > 0.0 or command["gains"][_PALMS + k] != 0.0)
    still = not command["gains"][_MOVING]
    is_over = (still and now > fall["began"] + 0.5) or now > fall["began"] + _LONGEST
    fall["rested"] = (fall["rested"] + dt) * (is_over or fall["rested"] > _PAUSE)


@helper
def _curl(fall: Record, own: Record, effort: float) -> None:
    """Pose the trunk, the neck and the legs. As `effort` goes to 0, they relax."""
    left, _, ahead = vec(fall["toward"])
    front, back, aside = max(ahead, 0.0) ** 2, min(ahead, 0.0) ** 2, left * left
    spine = (45.0 * back + 15.0 * aside - 5.0 * front, 40.0 * left * (1.0 - back), 25.0 * left)
    set_trunk(
        own["posture"], scale(spine, effort), scale((-45.0 * ahead, 0.0, 30.0 * left), effort)
    )
    # Once seated, the legs stretch out against the roll onto the back.
    sat = ease(fall["landed"][2] / _YIELDING) * back
    hip, knee = 75.0 * back + 50.0 * aside + 25.0 * front, 95.0 * back + 70.0 * aside + 45.0 * front
    hip, knee = hip - 35.0 * sat, knee - 45.0 * sat
    for side in range(2):
        kept = (0.3 + 0.7 * effort + 0.5 * aside * (1.0 - effort)) * (1.0 - 0.25 * side)
        set_leg(own["posture"], side, Limb(kept * hip, 7.0, 0.0, kept * knee, -5.0))
    store(own["activation"], (0.7, 1.0, 0.0, 0.0, 0.4, 0.4))


@helper
def _reach(
    fall: Record,
    body: Record,
    own: Record,
    world: Floats,
    side: int,
    around: tuple[Records, float],
    effort: float,
    dt: float,
) -> None:
    """Aim an arm at a rail within reach, or at the ground. `around` is the solids and floor."""
    chest, sign = _frame(world, body["chest"], body["chest_frame"]), 1.0 - 2.0 * side
    shoulder, wrist = origin(world[body["shoulder"][side]]), origin(world[body["wrist"][side]])
    aim = along(scale(Y, -1.0), vec(fall["way"]), 0.35 + 0.9 * max(rotate(chest, Y)[1], 0.0))
    hold, gap = _handhold(around, shoulder, wrist, body["stature"])
    grasps = (own["grasps"][side] > 0.0 or gap < _PALM * body["stature"]) and effort > 0.5
    if grasps and not own["grasps"][side]:
        own["site"] = _HANDS[side]
        emit(own, 0)
    own["grasps"][side] = grasps
    x, y, z = rotate(inverse(chest), unit(sub(hold, shoulder) if gap < math.inf else aim))
    # An arm cannot pass through the trunk, so the far one goes in front of it.
    across = max(-sign * x, 0.0)
    x, z = max(sign * x + 0.25, -0.3), max(z, -0.7) * (1.0 - across) + across
    swing = math.degrees(math.atan2(math.hypot(x, z), -y)) / max(math.hypot(x, z), 1e-6)
    height = wrist[1] - around[1]
    soon = height < _BRACING * (fall["heights"][side] - height) / dt
    landed = ease(fall["landed"][side] / _YIELDING)
    bend, fall["heights"][side] = 25.0 + 45.0 * max(landed, 1.0 * grasps), height
    arm = Limb(swing * z - 0.45 * bend, swing * x + 15.0 * landed, 10.0, bend, 55.0 * effort)
    set_arm(own["posture"], side, arm)
    own["activation"][2 + side] = 1.0 if soon or fall["landed"][side] > 0.0 else 0.6


@helper
def _handhold(
    around: tuple[Records, float], shoulder: Vec, wrist: Vec, stature: float
) -> tuple[Vec, float]:
    """Return the nearest point to hold on to, and the wrist's distance from it or infinity [m]."""
    (solids, floor), best, least = around, ZERO, math.inf
    for index in range(len(solids)):
        solid, reach = solids[index], _REACH * stature
        if solid["holder"] or not (
            is_obstacle(solid, -1) and may_reach(solid, shoulder, shoulder, reach)
        ):
            continue
        gap, normal = point_distance(solid, wrist)
        point = along(wrist, normal, -gap)
        # A hand holds a top or an edge, and not a wall.
        has_top = point_distance(solid, along(point, Y, _PALM * stature))[0] > 0.01
        within = norm(sub(point, shoulder)) < reach and point[1] - floor > _RAIL * stature
        if has_top and within and gap < least:
            best, least = point, gap
    return best, least


@helper
def _frame(world: Floats, joint: int, axes: Floats) -> Quat:
    return mul(quat(world[joint]), quat(axes))
