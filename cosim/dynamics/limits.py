"""Anatomical joint limits, linearised about the predicted pose and widened to hold the intent."""

import math

from cosim.arrays import Floats, Record, Records
from cosim.body.arm import forearm_frame, read_posture, space_of, vector_out
from cosim.body.arm_limits import SHOULDER_STOPS, overhead_relief, shoulder_excess
from cosim.body.scalar import (
    Quat,
    Vec,
    X,
    Y,
    Z,
    about,
    along,
    cross,
    dot,
    mul,
    quat,
    rotate,
    scale,
    to_rotvec,
    vec,
)
from cosim.dynamics.state import FIRST_WEIGHTS, LIMIT_HINGES
from cosim.ik.ranges import LEG_RANGES, TRUNK_RANGES, turn_of
from cosim.jit import helper

_AXES = (X, Y, Z)
_PER_SIDE, _PER_LEG = 14, 7  # limits
_INSIDE = math.radians(1.0)  # leaves room for the error of linearisation


@helper
def set_limits(
    state: Record, step: Record, ranges: Records, arms: Records, world: Floats, widens: bool
) -> None:
    """Write the limits for a predicted (J, 7) world pose, or with `widens` note the intent's."""
    for k in range(len(ranges)):
        side, part = divmod(k - TRUNK_RANGES, LEG_RANGES)
        first = 3 * k if side < 0 else 3 * TRUNK_RANGES + _PER_SIDE * side + (0, 3, 4)[part]
        joint, is_knee = ranges[k], side >= 0 and part == 1
        angles = to_rotvec(turn_of(joint, world))
        frame = mul(quat(world[joint["upper"]]), quat(joint["upper_frame"]))
        for axis in range(1 if is_knee else 3):
            own = (angles[axis], joint["low"][axis], joint["high"][axis])
            _set(state, step, first + axis, own, _gradient(frame, angles, _AXES[axis]), widens)
    for side in range(2):
        first = 3 * TRUNK_RANGES + _PER_SIDE * side + _PER_LEG
        _set_arm(state, step, first, arms[side], world, widens)


@helper
def _gradient(frame: Quat, angles: Vec, axis: Vec) -> Vec:
    """Return how a rotation vector's component changes with a small rotation in the world."""
    across = cross(angles, axis)
    return rotate(frame, along(along(axis, across, 0.5), cross(angles, across), 0.087))


@helper
def _set_arm(
    state: Record, step: Record, first: int, arm: Record, world: Floats, widens: bool
) -> None:
    space = space_of(arm, world)
    posture = read_posture(arm, space, world)
    fore = forearm_frame(posture.shoulder, posture.hinges[0], posture.carry)
    palm = mul(fore, about(Y, -posture.hinges[1]))
    axes = (rotate(posture.shoulder, X), rotate(fore, Y), rotate(palm, Z), rotate(palm, X))
    for k in range(SHOULDER_STOPS + len(axes)):
        if k < SHOULDER_STOPS:
            excess, gradient = shoulder_excess(arm, posture.shoulder, k)
            own = (excess, -100.0, 0.0)
            if k == SHOULDER_STOPS - 1:
                gradient = along(gradient, overhead_relief(posture.shoulder), -1.0)
        else:
            hinge = k - SHOULDER_STOPS
            own = (posture.hinges[hinge], arm["low"][hinge], arm["high"][hinge])
            gradient = scale(axes[hinge], -1.0)
        # Arm space is mirrored for a right arm, and a mirror reverses rotations.
        _set(state, step, first + k, own, scale(vector_out(space, gradient), space.side), widens)


@helper
def _set(state: Record, step: Record, limit: int, own: Vec, gradient: Vec, widens: bool) -> None:
    """Write one limit. `own` is its angle, and that angle's least and greatest value [rad]."""
    (angle, low, high), bounds = own, state["bounds"][limit]
    if widens:
        bounds[0], bounds[1] = min(low + _INSIDE, angle), max(high - _INSIDE, angle)
        return
    first, length = LIMIT_HINGES[limit, 0], 0.0
    for hinge in range(first, LIMIT_HINGES[limit, 1]):
        weight = dot(gradient, vec(step["axes"][hinge]))
        step["wrap_prm"][FIRST_WEIGHTS[limit] + hinge - first] = weight
        length += weight * state["angles"][hinge]
    for end in range(2):
        step["tendon_range"][limit, end] = length + bounds[end] - angle
