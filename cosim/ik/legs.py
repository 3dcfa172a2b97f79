"""Enforces hip and ankle joint limits while keeping the feet in position.

The knee's swivel distributes a leg's twist between hip and ankle, and the heel rises at the limit
of dorsiflexion. A leg that is within its limits is left exactly as it is.
"""

import math

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.per_rig import per_rig
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    X,
    about,
    add,
    clamp,
    ease,
    from_rotvec,
    inverse,
    mul,
    norm,
    place,
    quat,
    rotate,
    store,
    sub,
    to_rotvec,
    unit,
    vec,
)
from cosim.ik.grounding import foot_pivots
from cosim.ik.layout import layout_of, span_kinematics
from cosim.ik.limb import aim_along, bend_limb, read_shape, swivel_of
from cosim.ik.ranges import (
    ANKLE,
    HIP,
    LEG_RANGES,
    TRUNK_RANGES,
    Box,
    is_well_inside,
    ranges_of,
    turn_of,
)
from cosim.jit import helper, threaded_kernel
from cosim.threads import by_rows

_STRAIGHT, _BENT = 0.97, 0.87  # from hip to ankle in legs, with the knee at 28° and at 59°
_PASSES, _SWIVELS = 4, 3
_PROBE, _DAMPING, _MOST_SWIVEL = 1e-4, 0.1, 0.3  # [rad], [1], and in one step [rad]


def limit_legs(rig: Rig, pose: Pose, weights: Floats | None = None) -> None:
    """Enforce the legs' joint limits in place, blended by (A,) weights; by default fully."""
    layout, ranges, parts = layout_of(rig), ranges_of(rig), _shins_and_balls(rig)
    shares = np.ones(len(pose)) if weights is None else weights

    def limit(rows: slice) -> None:
        groups = (layout.bodies[rows], layout.limbs[rows], layout.parents, layout.order)
        _limit(
            *groups,
            ranges[rows],
            parts[rows],
            shares[rows],
            pose.data[rows],
            np.empty(pose.data.shape[1:]),
        )

    by_rows(limit, len(pose))


@per_rig
def _shins_and_balls(rig: Rig) -> Floats:
    """Return (A, 2, 7) each shin's frame in its knee's space, and the ball in its foot's [m]."""
    frames = np.stack([rig.frame(f"{side}_knee")[1] for side in SIDES], axis=1)
    return np.concatenate([frames, foot_pivots(rig)[1][:, :, 1]], axis=2)


@threaded_kernel
def _limit(
    bodies: Records,
    limbs: Records,
    parents: Ints,
    order: Ints,
    ranges: Records,
    parts: Floats,
    weights: Floats,
    poses: Floats,
    world: Floats,
) -> None:
    for row in range(len(poses)):
        local = poses[row]
        span_kinematics(local, parents, order, 0, bodies[row]["spine"], world)
        span_kinematics(local, parents, order, bodies[row]["crown"], bodies[row]["trunk"], world)
        for k in range(2):
            limb = limbs[row, 2 + k]
            span_kinematics(local, parents, order, limb["first"], limb["last"], world)
            hip, ankle = (
                ranges[row, TRUNK_RANGES + LEG_RANGES * k],
                ranges[row, TRUNK_RANGES + LEG_RANGES * k + 2],
            )
            if is_well_inside(turn_of(hip, world), hip["low"], hip["high"]) and is_well_inside(
                turn_of(ankle, world), ankle["low"], ankle["high"]
            ):
                continue
            # Split the weight over the passes, so that they compound to the full weight.
            weight = 1.0 - (1.0 - weights[row]) ** (1.0 / _PASSES)
            shape = read_shape(limb, world)
            # A rising heel bends a straight knee so fast that the shin would lean further still.
            heel = ease((_STRAIGHT - norm(shape.reach) / shape.length) / (_STRAIGHT - _BENT))
            for _ in range(_PASSES):
                if not _relieve(limb, parents, parts[row, k], heel, weight, local, world):
                    break
                span_kinematics(local, parents, order, limb["first"], limb["last"], world)


@helper
def _relieve(
    limb: Record,
    parents: Ints,
    part: Floats,
    heel: float,
    weight: float,
    local: Floats,
    world: Floats,
) -> bool:
    """Move one leg toward its joint limits, and return whether it violated them.

    The foot pivots about its ball by the fraction `heel`, and otherwise about its ankle.
    """
    shape, side = read_shape(limb, world), limb["side"]
    pelvis = mul(quat(world[limb["base"]]), quat(limb["base_frame"]))
    shin, line = mul(quat(world[limb["middle"]]), quat(part)), unit(shape.reach)
    hip, ankle = _excesses(pelvis, shape.upper, shin, shape.end, side)
    if hip == ZERO and ankle == ZERO:
        return False
    swivel = _swivel((pelvis, shape.upper, shin, shape.end), line, side)
    shin = mul(about(line, swivel), shin)
    turn = to_rotvec(mul(inverse(shin), shape.end))
    x, y, z = _past(mul(inverse(shin), shape.end), side, ANKLE)
    # Only a heel that rises moves the ankle: one that sank could pull the knee straight.
    rise = max(-x, 0.0)
    raised = mul(mul(shin, from_rotvec(add(turn, (heel * rise, 0.0, 0.0)))), inverse(shape.end))
    ball, given = place(world[limb["tip"]], vec(part[4:])), add(shape.start, shape.reach)
    reach = sub(add(ball, rotate(raised, sub(given, ball))), shape.start)
    foot = mul(shin, from_rotvec(sub(turn, (x, y * side, z * side))))
    swivel += swivel_of(shape, aim_along(shape, shape.reach))
    aim = aim_along(shape, reach)
    bend_limb(limb, parents, local, world, shape, aim, swivel, foot, 1.0, 0.0, weight)
    if limb["toe"] >= 0:
        toe, own = local[limb["toe"]], rotate(mul(inverse(quat(world[limb["toe"]])), shape.end), X)
        store(toe, mul(quat(toe), about(own, -rise * weight)))
    return True


@helper
def _swivel(frames: tuple[Quat, Quat, Quat, Quat], line: Vec, side: float) -> float:
    """Return the swivel [rad] that minimises the limit violation, by damped Newton steps."""
    swivel = 0.0
    for _ in range(_SWIVELS):
        error = _strain(frames, about(line, swivel), side)
        slope = (_strain(frames, about(line, swivel + _PROBE), side) - error) / _PROBE
        swivel -= clamp(error * slope / (slope * slope + _DAMPING), -_MOST_SWIVEL, _MOST_SWIVEL)
    return swivel


@helper
def _strain(frames: tuple[Quat, Quat, Quat, Quat], swivel: Quat, side: float) -> float:
    """Return how far hip and ankle are past their ranges [rad], apart from flexion."""
    pelvis, thigh, shin, foot = frames
    hip, ankle = _excesses(pelvis, mul(swivel, thigh), mul(swivel, shin), foot, side)
    return math.sqrt(hip[1] ** 2 + hip[2] ** 2 + ankle[1] ** 2)


@helper
def _excesses(pelvis: Quat, thigh: Quat, shin: Quat, foot: Quat, side: float) -> tuple[Vec, Vec]:
    hip, ankle = mul(inverse(pelvis), thigh), mul(inverse(shin), foot)
    return _past(hip, side, HIP), _past(ankle, side, ANKLE)


@helper
def _past(turn: Quat, side: float, limits: Box) -> Vec:
    """Return how far a rotation vector is outside box limits, mirrored to the left side [rad]."""
    (x, y, z), (low, high) = to_rotvec(turn), limits
    y, z = y * side, z * side
    return (
        x - clamp(x, low[0], high[0]),
        y - clamp(y, low[1], high[1]),
        z - clamp(z, low[2], high[2]),
    )
