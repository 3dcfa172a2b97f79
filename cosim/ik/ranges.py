"""Joint limits of spine, neck, hips, knees and ankles, as box bounds on rotation vectors."""

import math
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.per_rig import per_rig
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import Quat, Vec, clamp, from_rotvec, inverse, mul, quat, to_rotvec
from cosim.ik.layout import layout_of
from cosim.ik.spine import spread
from cosim.jit import helper

Box = tuple[tuple[float, ...], ...]


def _radians(*corners: tuple[float, ...]) -> Box:
    return tuple(tuple(map(math.radians, own)) for own in corners)


# About X (tipping the top forward), Y and Z, on the left side. These are the clinical ranges of
# motion. Hip and ankle get 14° more under load, which is an estimate. A knee is only ever hinged.
SPINE, NECK = _radians((-30, -45, -35), (75, 45, 35)), _radians((-55, -70, -35), (80, 70, 35))
HIP, ANKLE = _radians((-134, -54, -44), (44, 59, 59)), _radians((-34, -44, -49), (64, 44, 39))
KNEE = _radians((-5, -180, -180), (130, 180, 180))

RANGE = record(
    upper=int,  # the joints of two segments, and their anatomical axes
    lower=int,
    upper_frame=4,
    lower_frame=4,
    first=int,  # the joints `order[first:last]` share a correction
    last=int,
    low=3,  # [rad]
    high=3,
)
TRUNK_RANGES, LEG_RANGES = 2, 3
"""How many RANGE records the trunk has, and after those each leg."""
_SLACK = 5e-4  # [rad]


@per_rig
def ranges_of(rig: Rig) -> Records:
    """Return (A, 8) RANGE records: spine and neck, then each leg's hip, knee and ankle."""
    layout, ranges = layout_of(rig), np.zeros((len(rig), TRUNK_RANGES + 2 * LEG_RANGES), RANGE)
    body, order = layout.bodies[0], layout.order.tolist()
    rows: list[tuple[str, str, int, int, Any]] = [
        ("pelvis", "chest", body["spine"], body["neck"], SPINE),
        ("chest", "head", body["neck"], body["crown"], NECK),
    ]
    for side, mirror in zip(SIDES, ((1, 1, 1), (1, -1, -1)), strict=True):
        roles = ["pelvis", *(f"{side}_{part}" for part in ("hip", "knee", "ankle"))]
        for upper, lower, box in zip(roles, roles[1:], (HIP, KNEE, ANKLE), strict=False):
            first = order.index(rig.joint(lower))
            rows.append((upper, lower, first, first + 1, np.sort(np.multiply(box, mirror), axis=0)))
    for own, (upper, lower, first, last, box) in zip(ranges.T, rows, strict=True):
        own["upper"], own["upper_frame"] = rig.frame(upper)
        own["lower"], own["lower_frame"] = rig.frame(lower)
        own["first"], own["last"], (own["low"], own["high"]) = first, last, box
    return ranges


@helper
def is_well_inside(turn: Quat, low: Any, high: Any) -> bool:
    """Test conservatively, without trigonometry, that a rotation vector is within a box."""
    # The angle is at most twice the tangent of half of it.
    factor, inside = 2.0 / turn[0], True
    for k, value in enumerate(turn[1:]):
        inside &= low[k] < factor * value < high[k]
    return inside


@helper
def turn_of(joint: Record, world: Floats) -> Quat:
    """Return the relative rotation that a RANGE record limits, in a (J, 7) world pose."""
    return mul(inverse(_frame(joint, world)), _lower(joint, world))


@helper
def within(joint: Record, angles: Vec, given: Vec) -> Vec:
    """Clamp a rotation vector to joint limits that are widened to include `given`."""
    low, high = joint["low"], joint["high"]
    return (
        clamp(angles[0], min(low[0], given[0] - _SLACK), max(high[0], given[0] + _SLACK)),
        clamp(angles[1], min(low[1], given[1] - _SLACK), max(high[1], given[1] + _SLACK)),
        clamp(angles[2], min(low[2], given[2] - _SLACK), max(high[2], given[2] + _SLACK)),
    )


@helper
def turn_to(joint: Record, order: Ints, angles: Vec, local: Floats, world: Floats) -> None:
    """Give a joint a rotation vector, in place. `world` is out of date afterwards."""
    turn = mul(mul(_frame(joint, world), from_rotvec(angles)), inverse(_lower(joint, world)))
    spread(order, local, world, joint["first"], joint["last"], to_rotvec(turn))


@helper
def _frame(joint: Record, world: Floats) -> Quat:
    return mul(quat(world[joint["upper"]]), quat(joint["upper_frame"]))


@helper
def _lower(joint: Record, world: Floats) -> Quat:
    return mul(quat(world[joint["lower"]]), quat(joint["lower_frame"]))
