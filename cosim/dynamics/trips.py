"""Trips: a low object holds back a swinging foot. Sizes are estimates."""

from cosim.arrays import Record, Records
from cosim.body.scalar import (
    Vec,
    Y,
    add,
    along,
    dot,
    level,
    origin,
    scale,
    store,
    unit,
    vec,
)
from cosim.dynamics.kinematics import capsule_of
from cosim.dynamics.links import FEET
from cosim.dynamics.supports import leg_length
from cosim.jit import helper
from cosim.scene.ground import is_support
from cosim.scene.shapes import point_distance, segment_distance

SWINGING = 0.9
"""A foot that is faster than this swings [m/s]."""
LOWEST, HIGHEST = 0.015, 0.45
"""The least height [m] and the greatest [leg lengths] of an obstacle that catches a foot."""
_SQUARELY = 0.5  # the cosine of a path and a normal, above which a foot does not glance off


@helper
def meet_obstacle(
    state: Record,
    step: Record,
    links: Records,
    side: int,
    solid: Record,
    index: int,
    ends: tuple[Vec, Vec],
    dt: float,
) -> None:
    """Catch a foot that swings into the side of a low object, and keep it out of the top."""
    foot, pin, k = state["feet"][side], state["pins"][side], FEET[side]
    radius, top = links[k]["radius"], top_of(solid)
    heel, toe = capsule_of(links[k], state["links"][k])
    other = capsule_of(links[FEET[1 - side]], state["links"][FEET[1 - side]])
    height = top - min(other[0][1], other[1][1], heel[1], toe[1]) + radius
    if not LOWEST < height < HIGHEST * leg_length(step["plan"]):
        return
    # Toes that are raised for landing would come down on the object, so they count as level.
    toe, tip = _lowered(toe, heel), _lowered(ends[1], ends[0])
    gap = segment_distance(solid, ends[0], tip)[0] - radius
    was, normal, _ = segment_distance(solid, heel, toe)
    closing = -dot(add(vec(foot["velocity"]), vec(pin["slackening"])), unit(level(normal)))
    if gap < 0.0 <= was - radius + 0.002 and normal[1] < 0.8 and closing > SWINGING:
        # Friction stops a foot that meets the face squarely. One that glances slides along it.
        face, back = unit(level(normal)), unit(level(scale(vec(foot["velocity"]), -1.0)))
        face = back if dot(face, back) > _SQUARELY else face
        store(foot["plane"], (*face, min(dot(heel, face), dot(toe, face)) - max(was - radius, 0.0)))
        foot["caught"], foot["top"] = index + 1, top
        step["trips"][side] = (index + 1) * (not foot["astray"])
    elif gap < 0.0 and foot["astray"]:
        pin["slack"][1] += min(-gap, 2.0 * dt)


@helper
def hold_back(foot: Record, pin: Record, ends: tuple[Vec, Vec], radius: float, dt: float) -> None:
    """Keep a caught foot behind the obstacle's face, until it is above it or drawn back."""
    face, (heel, toe) = vec(foot["plane"]), ends
    depth = foot["plane"][3] - min(dot(heel, face), dot(toe, face))
    if min(heel[1], toe[1]) - 0.5 * radius > foot["top"] or depth < -0.1:
        foot["caught"] = 0
    elif depth > 0.0:
        store(pin["slack"], along(vec(pin["slack"]), face, depth))
        store(pin["slackening"], scale(face, min(depth / dt, 1.0)))


@helper
def is_underfoot(state: Record, step: Record, solid: Record) -> bool:
    """Say whether an object is low, and the feet step onto it or stumble. Their pins see to it."""
    floor = min(origin(step["plan"][FEET[0]])[1], origin(step["plan"][FEET[1]])[1])
    stumbles = state["feet"][0]["astray"] or state["feet"][1]["astray"]
    if is_support(solid, 0.0):
        floor = max(origin(step["intent"][FEET[0]])[1], origin(step["intent"][FEET[1]])[1]) - 0.1
        stumbles = True
    return bool(stumbles and top_of(solid) - floor < HIGHEST * leg_length(step["plan"]))


@helper
def top_of(solid: Record) -> float:
    """Return the height of an object's highest point [m]."""
    above = along(origin(solid["transform"]), Y, 100.0)
    return above[1] - point_distance(solid, above)[0]


@helper
def _lowered(toe: Vec, heel: Vec) -> Vec:
    return toe[0], min(toe[1], heel[1]), toe[2]
