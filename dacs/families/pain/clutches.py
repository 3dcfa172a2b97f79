"""Where a hand lies when it clutches each site. All sizes are estimates, in statures."""

from typing import NamedTuple

from cosim.arrays import Floats, Record, Records
from cosim.body.scalar import (
    Quat,
    Vec,
    add,
    along,
    cross,
    mul,
    quat,
    rotate,
    scale,
    sub,
    unit,
)
from cosim.jit import helper
from dacs.effectors.arm_goal import HAND, UPPER_ARM
from dacs.nodes.physique import (
    CHEST,
    FIRST_LEG,
    FIRST_SHOULDER,
    HEAD,
    PELVIS,
    between_shoulders,
    ends_of,
    middle_of,
)

_PALM, _THICK = 0.04, 0.014  # from the wrist to the middle of the palm, and to its skin
_BULK = 0.02  # how far a chest or a belly may stand out from its capsule


class Clutch(NamedTuple):
    """A hand's pose in the world, and the joint that it moves with."""

    joint: int
    wrist: Vec
    fingers: Vec  # where they point
    palm: Vec  # where it faces


@helper
def side_of(site: int) -> int:
    """Return 1 for a site on the right, and 0 for one on the left or the midline."""
    if site < FIRST_SHOULDER:
        return site // 3 % 2  # each limb has three sites
    return site - FIRST_SHOULDER if site < PELVIS else 0


@helper
def is_leg(site: int) -> bool:
    """Say whether a site is on a leg."""
    return FIRST_LEG <= site < FIRST_SHOULDER


@helper
def is_cradled(site: int) -> bool:
    """Say whether a site is on an arm, which is then held before the chest."""
    return site < FIRST_LEG


@helper
def cradle_of(side: int, body: Record, world: Floats) -> Clutch:
    """Return the pose of a hand whose arm is held before the chest."""
    out, chest = 1.0 - 2.0 * side, _frame(body["chest"], body["chest_frame"], world)
    way = scale((0.03 * out, -0.125, 0.175), body["stature"])
    wrist = add(between_shoulders(body, world), rotate(chest, way))
    fingers, palm = unit((-0.65 * out, 0.35, 0.65)), (-0.5 * out, 0.4, -0.75)
    return Clutch(body["chest"], wrist, rotate(chest, fingers), rotate(chest, palm))


@helper
def clutch_of(
    site: int, hand: int, behind: bool, body: Record, sites: Records, world: Floats
) -> Clutch:
    """Return the pose of the left (0) or right (1) hand on a site that was hurt from a side."""
    out, size, segment = 1.0 - 2.0 * hand, body["stature"], sites[site]["segment"]
    frame = _frame(body["chest"], body["chest_frame"], world)
    joint, middle, radius = segment["joint"], middle_of(sites[site], world), segment["radius"]
    if FIRST_SHOULDER <= site < PELVIS or (is_cradled(site) and site % 3 == UPPER_ARM):
        # The shoulder's range of motion ends with the wrist here, so the fingers do the rest.
        drop = 1.0 * (site < FIRST_LEG)
        way = scale((-0.026 * out, -0.048 - 0.014 * drop, 0.094), size)
        wrist = add(between_shoulders(body, world), rotate(frame, way))
        fingers, palm = unit((-0.72 * out, 0.35 - 0.3 * drop, -0.62)), (0.6 * out, -0.15, -0.78)
        return Clutch(body["chest"], wrist, rotate(frame, fingers), rotate(frame, palm))
    if is_cradled(site):
        # It holds the wrist or the forearm from below.
        held = cradle_of(1 - hand, body, world)
        back = (-0.055 * out, -0.012, -0.04) if site % 3 != HAND else (0.0, 0.0, 0.0)
        joint, middle = held.joint, add(held.wrist, rotate(frame, scale(back, size)))
        normal, fingers = (0.25 * out, -0.95, 0.1), (-0.75 * out, 0.1, 0.65)
    elif is_leg(site):
        hip, knee = ends_of(sites[site], world)
        frame, middle = _frame(joint, segment["frame"], world), along(hip, sub(knee, hip), 0.25)
        normal, fingers = (0.55 * out, 0.0, 0.83), (-0.2 * out, -1.0, 0.1)
    elif site == HEAD:
        frame = _frame(body["head"], body["head_frame"], world)
        normal = (0.95 * out, 0.25, -0.2) if behind else (0.55 * out, 0.4, 0.75)
        fingers = (0.0, 0.7, -0.7) if behind else (-0.45 * out, 0.85, -0.1)
    elif behind:
        # A hand cannot reach the upper back, so it goes to the small of the back.
        segment = sites[PELVIS + 1]["segment"]
        joint, radius = segment["joint"], segment["radius"]
        frame, middle = _frame(joint, segment["frame"], world), middle_of(sites[PELVIS + 1], world)
        middle = add(middle, rotate(frame, scale((0.04 * out, -0.04, 0.0), size)))
        normal, fingers = (0.45 * out, 0.0, -0.9), (-0.55 * out, -0.8, -0.25)
    else:
        frame = _frame(joint, segment["frame"], world)
        middle = add(middle, rotate(frame, scale((0.015 * out, 0.0, _BULK), size)))
        normal, fingers = (0.15 * out, 0.0, 1.0), (-out, 0.5 if site == CHEST else -0.25, 0.1)
    normal = unit(rotate(frame, normal))
    fingers = unit(cross(cross(normal, rotate(frame, fingers)), normal))
    wrist = along(along(middle, normal, radius + _THICK * size), fingers, -_PALM * size)
    return Clutch(joint, wrist, fingers, scale(normal, -1.0))


@helper
def _frame(joint: int, axes: Floats, world: Floats) -> Quat:
    return mul(quat(world[joint]), quat(axes))
