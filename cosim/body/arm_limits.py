"""Joint limits of the arm: how far a posture is from the ends of its ranges of motion."""

import math

import numpy as np

from cosim.arrays import Floats, Record, Records
from cosim.body.arm import DOWN, Posture, read_posture, space_of
from cosim.body.pose import WorldPose
from cosim.body.scalar import Quat, Vec, Y, cross, dot, rotate, scale, sub, twist, vec
from cosim.jit import helper, kernel

SHOULDER_STOPS = 3
"""The shoulder's limits: two swing cones, then the twist about the upper arm."""

_FREE_ABOVE = 0.5  # the twist limit relaxes above this height of the unit upper-arm vector


@helper
def shoulder_excess(arm: Record, shoulder: Quat, stop: int) -> tuple[float, Vec]:
    """Return the violation of one shoulder limit (roughly in radians), and its gradient.

    The gradient is with respect to a small rotation of the upper arm in arm space. That of the
    twist leaves out `overhead_relief`, so that following it does not raise the arm.
    """
    bone = rotate(shoulder, DOWN)
    if stop < 2:
        axis = vec(arm["cones"][stop])
        return dot(bone, axis) - arm["cones"][stop][3], cross(bone, axis)
    # Overhead, rotation has no meaning apart from the path taken (Codman's paradox).
    slack = 2.0 * math.pi * max(0.0, bone[1] - _FREE_ABOVE)
    inward = -twist(shoulder)
    gradient = scale(sub(bone, Y), 1.0 / max(1.0 - bone[1], 1e-3))
    outward_limit, inward_limit = arm["rotation_range"][0], arm["rotation_range"][1]
    if inward > 0.5 * (outward_limit + inward_limit):
        return inward - inward_limit - slack, gradient
    return outward_limit - inward - slack, scale(gradient, -1.0)


@helper
def overhead_relief(shoulder: Quat) -> Vec:
    """Return the gradient with which the twist limit relaxes as the arm goes up."""
    bone = rotate(shoulder, DOWN)
    return scale(cross(bone, Y), 2.0 * math.pi * (bone[1] > _FREE_ABOVE))


@helper
def hinge_room(arm: Record, posture: Posture, hinge: int, margin: float) -> tuple[float, float]:
    """Return the least and greatest offset [rad] that keep a hinge `margin` inside its range.

    Zero is always allowed, so the input posture is never clamped.
    """
    angle = posture.hinges[hinge]
    low, high = arm["low"][hinge] + margin, arm["high"][hinge] - margin
    return min(low - angle, 0.0), max(high - angle, 0.0)


def measure(arms: Records, world: WorldPose) -> tuple[Floats, Floats]:
    """Measure one arm in each row of a world pose.

    Args:
        arms: (A,) ARM records, or one for all rows.
        world: The rows to measure.

    Returns:
        (A, 4) elbow flexion, pronation, wrist flexion and radial deviation [rad], and (A, 7)
        the excess over the three shoulder stops and the four hinges' ranges, negative inside.
    """
    hinges, excess = np.empty((len(world), 4)), np.empty((len(world), 7))
    _measure(np.broadcast_to(arms, len(world)).copy(), world.data, hinges, excess)
    return hinges, excess


@kernel
def _measure(arms: Records, world: Floats, hinges: Floats, excess: Floats) -> None:
    for row in range(len(world)):
        arm = arms[row]
        posture = read_posture(arm, space_of(arm, world[row]), world[row])
        for stop in range(SHOULDER_STOPS):
            excess[row, stop] = shoulder_excess(arm, posture.shoulder, stop)[0]
        for hinge in range(4):
            angle = hinges[row, hinge] = posture.hinges[hinge]
            past = max(angle - arm["high"][hinge], arm["low"][hinge] - angle)
            excess[row, SHOULDER_STOPS + hinge] = past
