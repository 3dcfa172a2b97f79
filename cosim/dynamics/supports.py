"""Finds from the planned motion what supports a body besides its feet. Sizes are estimates."""

import math

from cosim.arrays import Floats, Record, Records
from cosim.body.scalar import Vec, along, level, norm, origin, sub, vec
from cosim.dynamics.interface import DRIVEN
from cosim.dynamics.kinematics import capsule_of, centre_of, relative
from cosim.dynamics.links import FEET, FOREARMS, HANDS, PELVIS, SHINS, THIGHS, UPPER_ARMS
from cosim.jit import helper
from cosim.scene.shapes import may_reach, segment_distance, segments_distance

_STILL = 0.15  # a support moves slower than this, or twice this once it is found [m/s]
_TOUCH = 0.035  # [m]
# In leg lengths: the highest hips of someone who sits, and who lies; a knee on the floor; how far
# past the feet the centre of mass needs another support; and the widest grip.
_SITTING, _LYING, _KNEELING, _OVERHANG, _GRIP = 0.78, 0.25, 0.12, 0.11, 0.1


@helper
def leg_length(placed: Floats) -> float:
    """Return the length of thigh and shin [m], for (L, 7) placed links."""
    knee = origin(placed[SHINS[0]])
    return norm(sub(origin(placed[THIGHS[0]]), knee)) + norm(sub(origin(placed[FEET[0]]), knee))


@helper
def sole_height(links: Records, placed: Floats, side: int) -> float:
    """Return the height of a foot's lowest point [m]."""
    heel, toe = capsule_of(links[FEET[side]], placed[FEET[side]])
    return float(min(heel[1], toe[1]) - links[FEET[side]]["radius"])


@helper
def is_seated(
    links: Records, plan: Floats, before: Floats, solids: Records, was: bool, dt: float
) -> bool:
    """Say whether a seat, the knees or the floor bear a pelvis that is at rest."""
    if not _is_still(origin(plan[PELVIS]), origin(before[PELVIS]), was, dt):
        return False
    leg = leg_length(plan)
    floor = min(origin(plan[FEET[0]])[1], origin(plan[FEET[1]])[1])
    hips = (0.5 * (origin(plan[THIGHS[0]])[1] + origin(plan[THIGHS[1]])[1]) - floor) / leg
    knee = (min(origin(plan[SHINS[0]])[1], origin(plan[SHINS[1]])[1]) - floor) / leg
    if hips > _SITTING:
        return False
    if hips < _LYING or knee < _KNEELING or _overhang(links, plan) > _OVERHANG * leg:
        return True
    return _rests_on(links[PELVIS], plan[PELVIS], solids, 2.0 * _TOUCH)


@helper
def leans(
    links: Records, plan: Floats, before: Floats, solids: Records, side: int, was: bool, dt: float
) -> bool:
    """Say whether a hand rests on an object or on the floor, or props up a body that overhangs."""
    hand, leg = HANDS[side], leg_length(plan)
    wrist, shoulder = origin(plan[hand]), origin(plan[UPPER_ARMS[side]])
    if not _is_still(wrist, origin(before[hand]), was, 2.0 * dt / 3.0):
        return False
    floor = min(sole_height(links, plan, 0), sole_height(links, plan, 1))
    if wrist[1] - floor < _KNEELING * leg or _rests_on(links[hand], plan[hand], solids, _TOUCH):
        return True
    stands = origin(plan[THIGHS[side]])[1] - floor > _SITTING * leg
    reaches = norm(sub(wrist, shoulder)) > 0.85 * arm_length(plan, side)
    return stands and reaches and _overhang(links, plan) > _OVERHANG * leg


@helper
def grips(
    links: Records, plan: Floats, before: Floats, solids: Records, holder: int, was: bool, dt: float
) -> bool:
    """Say whether the hands move as one, and touch each other or one object that is held."""
    left, right = HANDS
    now, then = relative(plan[right], plan[left])[1], relative(before[right], before[left])[1]
    if not _is_still(now, then, was, dt):
        return False
    (a, b), (c, d) = capsule_of(links[left], plan[left]), capsule_of(links[right], plan[right])
    if segments_distance(a, b, c, d)[0] < _GRIP * leg_length(plan):
        return True
    for k in range(len(solids)):
        if solids[k]["holder"] == holder:
            gap = max(segment_distance(solids[k], a, b)[0], segment_distance(solids[k], c, d)[0])
            if gap < links[left]["radius"] + _TOUCH:
                return True
    return False


@helper
def arm_length(placed: Floats, side: int) -> float:
    """Return the length from a shoulder to its wrist [m]."""
    elbow = origin(placed[FOREARMS[side]])
    upper = norm(sub(origin(placed[UPPER_ARMS[side]]), elbow))
    return upper + norm(sub(origin(placed[HANDS[side]]), elbow))


@helper
def is_obstacle(solid: Record, holder: int) -> bool:
    """Say whether an object is too heavy for a body to knock away, and not in its own hands."""
    # One without a mass is immovable, unless somebody has picked it up before.
    light = solid["mass"] < DRIVEN and (solid["mass"] > 0.0 or norm(vec(solid["grip"][4:])) > 0.0)
    return not (light or solid["flying"] or solid["holder"] == holder)


@helper
def _is_still(now: Vec, before: Vec, was: bool, dt: float) -> bool:
    return norm(sub(now, before)) < _STILL * (1.0 + was) * dt


@helper
def _overhang(links: Records, placed: Floats) -> float:
    """Return about how far the centre of mass lies outside the area between the feet [m]."""
    centre, least = level(centre_of(links, placed)), math.inf
    left, right = (
        capsule_of(links[FEET[0]], placed[FEET[0]]),
        capsule_of(links[FEET[1]], placed[FEET[1]]),
    )
    for share in (0.0, 0.5, 1.0):
        a = level(along(left[0], sub(left[1], left[0]), share))
        b = level(along(right[0], sub(right[1], right[0]), share))
        least = min(least, segments_distance(a, b, centre, centre)[0])
    return least


@helper
def _rests_on(link: Record, placed: Floats, solids: Records, touch: float) -> bool:
    start, end = capsule_of(link, placed)
    for k in range(len(solids)):
        solid = solids[k]
        if is_obstacle(solid, -1) and may_reach(solid, start, end, link["radius"] + touch):
            distance, normal, _ = segment_distance(solid, start, end)
            if distance < link["radius"] + touch and normal[1] > 0.7 and not solid["holder"]:
                return True
    return False
