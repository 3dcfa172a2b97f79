"""Rate-limits the root as `tracking` does the limbs, and keeps the feet planted while it lags."""

import math

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import (
    Vec,
    add,
    along,
    from_rotvec,
    mul,
    norm,
    normalised,
    origin,
    quat,
    store,
    sub,
)
from cosim.ik.layout import span_kinematics
from cosim.ik.limb import aim_along, bend_limb, read_shape, swivel_of
from cosim.ik.tracking import Frames, turn_between
from cosim.jit import helper, kernel

# For a point as far from the root as the head is: the acceleration that IK may add [m/s²], and the
# speed and braking with which it catches up [m/s, m/s²]. These are estimates.
_ACCELERATION, _CATCH_UP, _BRAKING = 130.0, 2.0, 6.0
_LEAP = 0.04  # in one frame [m]

_Twist = tuple[Vec, Vec]  # a shift [m] and a rotation vector [rad]


@kernel
def track_root(past: Frames, lever: float, dt: float, root: Floats) -> tuple[bool, bool]:
    """Rate-limit a (7,) root target in place. Return whether it lags, and whether it jumped.

    `lever` is the distance to the head [m].
    """
    last = past.answer1[0]
    if is_same(root, past.given[0]) and is_same(last, past.given1[0]):
        return False, False
    error, own = _between(last, past.target1[0]), _between(past.given1[0], past.given[0])
    size = _size(error, lever)
    closing = min(_CATCH_UP, math.sqrt(2.0 * _BRAKING * size)) * dt
    left = 1.0 - closing / size if closing < size else 0.0
    wanted, coasting = _mixed(_between(last, root), error, -left), _between(past.answer2[0], last)
    # It may follow a jolt of the input pose, but need not: offsets may have cancelled that.
    jolted = _mixed(coasting, _mixed(own, _between(past.given2[0], past.given1[0]), -1.0), 1.0)
    change, beside = _mixed(wanted, coasting, -1.0), _mixed(wanted, jolted, -1.0)
    if _size(beside, lever) < _size(change, lever):
        coasting, change = jolted, beside
    most = _ACCELERATION * dt * dt
    if left == 0.0 and _size(change, lever) <= most:
        return False, False
    leapt = _size(_mixed(_between(past.target1[0], root), own, -1.0), lever) > _LEAP
    shift, turn = _mixed(coasting, change, most / max(_size(change, lever), most))
    store(root, normalised(mul(from_rotvec(turn), quat(last))) + add(origin(last), shift))
    return True, leapt


@kernel
def replant(
    body: Record,
    limbs: Records,
    parents: Ints,
    order: Ints,
    target: Floats,
    pose: Floats,
    worlds: tuple[Floats, Floats],
) -> None:
    """Move the feet of a (J, 7) pose, in place, to those of a target with a different root."""
    world, wanted = worlds
    span_kinematics(target, parents, order, 0, body["trunk"], wanted)
    span_kinematics(pose, parents, order, 0, body["trunk"], world)
    for limb in limbs[2:]:
        span_kinematics(target, parents, order, limb["first"], limb["last"], wanted)
        span_kinematics(pose, parents, order, limb["first"], limb["last"], world)
        goal, shape = read_shape(limb, wanted), read_shape(limb, world)
        aim = aim_along(shape, sub(add(goal.start, goal.reach), shape.start))
        swivel = swivel_of(goal, aim)
        bend_limb(limb, parents, pose, world, shape, aim, swivel, goal.end, 1.0, 0.0, 1.0)


@helper
def is_same(first: Floats, second: Floats) -> bool:
    """Say whether two (7,) transforms are equal."""
    return quat(first) == quat(second) and origin(first) == origin(second)


@helper
def _between(start: Floats, end: Floats) -> _Twist:
    if quat(start) == quat(end):
        return sub(origin(end), origin(start)), (0.0, 0.0, 0.0)
    return sub(origin(end), origin(start)), turn_between(start, end)


@helper
def _mixed(first: _Twist, second: _Twist, amount: float) -> _Twist:
    return along(first[0], second[0], amount), along(first[1], second[1], amount)


@helper
def _size(twist: _Twist, lever: float) -> float:
    return norm(twist[0]) + lever * norm(twist[1])
