"""IK goals for pelvis, knees and feet when posture offsets shift the hips or move a foot."""

import math

from cosim.arrays import Floats, Record, Records
from cosim.body.rig import SEGMENTS
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    X,
    Y,
    add,
    along,
    clamp,
    cross,
    ease,
    from_rotvec,
    inverse,
    level,
    mul,
    norm,
    origin,
    place,
    quat,
    rotate,
    scale,
    store,
    sub,
    unit,
    vec,
)
from cosim.ik.goals import ENDS, MIDDLES, PELVIS
from cosim.ik.limb import Shape, read_shape
from cosim.jit import helper

_STRAIGHTEST, _SOFT, _DEEPEST = 0.995, 0.05, 0.22  # of a leg's length
_ALOFT = 0.07  # a foot this far above the other bears no weight [m]
# How far a shin leans over a loaded foot before the heel or an edge rises; estimates.
_AHEAD, _ASIDE = math.radians(30), math.radians(25)
_PASSES = 4
_FEET = (SEGMENTS.index("left_foot"), SEGMENTS.index("right_foot"))


@helper
def aim_legs(
    total: Record,
    body: Record,
    limbs: Records,
    segments: Records,
    world: Floats,
    tip: Quat,
    goals: Floats,
) -> None:
    """Write one avatar's goals for pelvis and legs.

    The hips are lowered until the legs reach the supporting feet. A foot that is in the air, or
    very far away, is pulled toward its hip instead. Knees keep their direction, and a foot tilts
    where its shin would lean too far.

    Args:
        total: The sum of its POSTURE records.
        body: Its BODY record.
        limbs: Its LIMB records.
        segments: Its capsules.
        world: Its pose so far.
        tip: The rotation offset of its pelvis.
        goals: Overwritten for pelvis and legs.
    """
    left, right = read_shape(limbs[2], world), read_shape(limbs[3], world)
    middle = scale(add(left.start, right.start), 0.5)
    shifted, rises, sink = add(middle, vec(total["shift"])), (ZERO, ZERO), 0.0
    # A shift common to both feet may become root offset at any moment, so it must not count.
    stepped = norm(sub(vec(total["feet"][0]), vec(total["feet"][1])))
    lifts = _lifts(total, segments, world)
    for _ in range(_PASSES):
        sink, reaches = 0.0, (0.0, 0.0)
        for k in range(2):
            shape, foot = (left, right)[k], segments[_FEET[k]]
            offset, goal = total["feet"][k], goals[ENDS + 2 + k]
            ankle = _place_foot(shape, offset, foot, world, rises[k], lifts[k], goal)
            way = sub(add(shifted, rotate(tip, sub(shape.start, middle))), ankle)
            reach = _reach(shape, way, stepped, lifts[k])
            sink = max(sink, _sinking(shape, way, reach) * (1.0 - lifts[k]))
            reaches = (reaches[1], reach)
        before = rises
        for k in range(2):
            shape, goal = (left, right)[k], goals[ENDS + 2 + k]
            hip = along(add(shifted, rotate(tip, sub(shape.start, middle))), Y, -sink)
            distance = norm(sub(origin(goal), hip))
            if distance > reaches[k] + 1e-9:
                store(goal[4:], along(hip, sub(origin(goal), hip), reaches[k] / distance))
            past = _point_knee(shape, hip, goal, goals[MIDDLES + 2 + k])
            rises = (along(rises[0], past, 1.0 - k), along(rises[1], past, 1.0 * k))
        if rises == before:
            break
    root = add(shifted, rotate(tip, sub(origin(world[body["pelvis"]]), middle)))
    turned = mul(tip, mul(quat(world[body["pelvis"]]), quat(body["pelvis_frame"])))
    store(goals[PELVIS], (*turned, *along(root, Y, -sink), 1.0, 1.0))


@helper
def _place_foot(
    shape: Shape, offset: Floats, foot: Record, world: Floats, rise: Vec, lift: float, goal: Floats
) -> Vec:
    """Move a foot, tilt it by `rise` [rad], and return the ankle's position.

    It pivots about its toes, or with a `lift` of 1 about its ankle.
    """
    ankle = add(shape.start, shape.reach)
    if rise != ZERO:
        toes = place(world[foot["joint"]], vec(foot["end"]))
        pivot = along(toes, sub(ankle, toes), lift)
        ankle = add(pivot, rotate(from_rotvec(rotate(shape.end, rise)), sub(ankle, pivot)))
    ankle = add(ankle, vec(offset))
    store(goal, (*mul(shape.end, from_rotvec(along(rise, X, offset[3]))), *ankle, 1.0, 1.0))
    return ankle


@helper
def _lifts(total: Record, segments: Records, world: Floats) -> tuple[float, float]:
    """Return from 0 to 1 how far each foot is in the air, going by its height over the other."""
    lowest = (0.0, 0.0)
    for k in range(2):
        foot = segments[_FEET[k]]
        heel = place(world[foot["joint"]], vec(foot["start"]))
        toes = place(world[foot["joint"]], vec(foot["end"]))
        lowest = (lowest[1], min(heel[1], toes[1]) + total["feet"][k, 1])
    return ease((lowest[0] - lowest[1]) / _ALOFT), ease((lowest[1] - lowest[0]) / _ALOFT)


@helper
def _reach(shape: Shape, way: Vec, stepped: float, lift: float) -> float:
    """Return a leg's allowed length [m], given the vector `way` from its ankle goal to its hip.

    This is soft IK: the leg falls short early, so that the knee slows before full extension.
    `stepped` is how far offsets have moved one foot from the other [m].
    """
    given, distance = norm(shape.reach), norm(way)
    longest = max(given, _STRAIGHTEST * shape.length)
    corner = longest - _SOFT * (1.0 + lift) * shape.length
    # A leg that is straighter than that in the input pose stays so, unless it has to step.
    stepping = ease(norm(add(way, shape.reach)) / 0.1) * ease(stepped / 0.1)
    corner += max(given - corner, 0.0) * (1.0 - stepping)
    if distance <= corner:
        return longest
    return longest - (longest - corner) * math.exp(
        (corner - distance) / max(longest - corner, 1e-12)
    )


@helper
def _sinking(shape: Shape, way: Vec, reach: float) -> float:
    """Return how far a hip comes down [m] for a leg of some reach [m]."""
    if norm(way) <= reach:
        return 0.0
    needed = way[1] - math.sqrt(max(reach**2 - norm(level(way)) ** 2, 0.0))
    return _DEEPEST * shape.length * math.tanh(needed / (_DEEPEST * shape.length))


@helper
def _point_knee(shape: Shape, hip: Vec, foot: Floats, hint: Floats) -> Vec:
    """Write a knee's pole target, and return the foot rotation that relieves its ankle [rad]."""
    reach = sub(origin(foot), hip)
    line, thigh, shin = unit(reach), norm(shape.first), norm(shape.second)
    distance = min(max(norm(reach), 1e-6), thigh + shin)
    ahead = unit(cross(line, rotate(shape.upper, X)))
    down = 0.5 * (distance + (thigh**2 - shin**2) / distance)
    knee = along(along(hip, line, down), ahead, math.sqrt(max(thigh**2 - down**2, 0.0)))
    moved = ease(norm(sub(reach, shape.reach)) / 0.05)
    store(hint, (1.0, 0.0, 0.0, 0.0, *along(knee, ahead, thigh), moved, 0.0))
    given = _leaning(shape.end, scale(rotate(shape.upper, shape.second), -1.0))
    forward, aside = _leaning(quat(foot), sub(knee, origin(foot)))
    most = max(abs(given[1]), _ASIDE)
    return max(forward - max(given[0], _AHEAD), 0.0), 0.0, clamp(aside, -most, most) - aside


@helper
def _leaning(foot: Quat, shin: Vec) -> tuple[float, float]:
    """Return how far a shin leans toward the toes, and to the left [rad]."""
    x, y, z = rotate(inverse(foot), shin)
    return math.atan2(z, y), math.atan2(x, math.hypot(y, z))
