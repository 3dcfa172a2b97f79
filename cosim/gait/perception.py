"""What a walker notices around it.

The width of the field of view is the CIE's. Times and sizes are estimates.
"""

import math
from typing import NamedTuple

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.scalar import (
    Vec,
    Y,
    along,
    dot,
    level,
    norm,
    origin,
    sub,
    unit,
    vec,
)
from cosim.jit import helper, kernel
from cosim.scene.ground import extent
from cosim.scene.paths import KERB
from cosim.scene.shapes import may_reach, moves, segment_distance, velocity_at

AGENT = record(
    world=int,
    holder=int,
    person=int,  # its index among the scene's people
    stature=float,  # [m]
    alert=int,
    aware=float,  # until this time it keeps track of everything around it [s]
    place=3,  # where its body is, on the ground [m]
    gaze=3,  # the direction of its face
    blocker=int,  # what it last had to avoid most: 1 + an object, -1 - a person, or 0
    urgency=float,  # the change of velocity that this needed [m/s]
    steered=int,  # 1 once it has left its footstep plan
    next=int,  # the waypoint that it heads for, and how many there are
    count=int,
    facing=float,  # its heading at the end, or NaN [rad]
    sidles=int,  # 1 if it has that heading all the way
    waits=int,  # 1 if it goes to its goal only while no vehicle is bound for that
    stops=float,  # by when it must stand [s]
    nearest=float,  # the least of its route that has been left [m], and since when [s]
    since=float,
    walled=int,  # 1 if it has been put off its route, and an object is now in its way
    cornered=int,  # 1 if someone stands on a corner of its route that it nears
    looked=float,  # when it last looked for another route [s]
)
ASIDE = math.radians(95)
"""Half the width of the field of view."""
STILL = 0.15
"""What is slower than this stands [m/s]."""
_MEMORY = 15.0  # of a vehicle [s]
_LIGHTEST, _SMALLEST = 5.0, 0.2  # of a vehicle [kg, m]
_CHASSIS = 0.3  # a vehicle reaches at least this low, and a robot's arm does not [statures]


class Around(NamedTuple):
    """One walker's world: its solids, everyone's PEDESTRIAN records, and its neighbours."""

    solids: Records
    sightings: Floats  # (O,) until when it keeps track of each, having seen it move [s]
    people: Records
    neighbours: Ints
    now: float  # [s]
    dt: float


@helper
def may_drive(solid: Record) -> bool:
    """Say whether an object moves by itself, and is too large and heavy to be a ball."""
    is_free = not (solid["holder"] or solid["flying"] or 0.0 < solid["mass"] < _LIGHTEST)
    return bool(is_free and solid["bound"] > _SMALLEST and moves(solid))


@helper
def is_vehicle(agent: Record, solid: Record, dt: float) -> bool:
    """Say whether an object drives along the ground that a walker is on."""
    if not may_drive(solid):
        return False
    is_low = (
        solid["transform"][5] - extent(solid, Y) < agent["place"][1] + _CHASSIS * agent["stature"]
    )
    speed = norm(level(velocity_at(solid, origin(solid["transform"]), dt)))
    return bool(is_low and speed > 0.5 * STILL)


@kernel
def sees(agent: Record, point: Vec, around: Around, own: int) -> bool:
    """Say whether it notices a point, which lies on the object `own` or on none."""
    eyes = along(vec(agent["place"]), Y, 0.93 * agent["stature"])
    in_view = dot(unit(level(sub(point, eyes))), unit(level(vec(agent["gaze"])))) > math.cos(ASIDE)
    if not (agent["aware"] > around.now or (agent["alert"] and in_view)):
        return False
    for index in range(len(around.solids)):
        solid = around.solids[index]
        if (
            index != own
            and may_reach(solid, eyes, point, 0.0)
            and segment_distance(solid, eyes, point)[0] < 0.0
        ):
            return False
    return True


@helper
def sees_solid(agent: Record, around: Around, index: int) -> bool:
    """Look at the middle of its top and at its front, or remember it."""
    solid = around.solids[index]
    top = along(origin(solid["transform"]), Y, extent(solid, Y))
    way = unit(level(velocity_at(solid, top, around.dt)))
    if sees(agent, top, around, index) or sees(
        agent, along(top, way, extent(solid, way)), around, index
    ):
        around.sightings[index] = around.now + _MEMORY
    return bool(around.sightings[index] > around.now)


@kernel
def is_in_the_way(agent: Record, solid: Record, reach: float) -> bool:
    """Say whether an object within some reach [m] is at the height of the body."""
    middle = solid["transform"][5] - agent["place"][1]
    half = extent(solid, Y)
    here = vec(agent["place"])
    if solid["flying"] or solid["holder"] == agent["holder"] or solid["fall"][2] != 0.0:
        return False
    is_level = middle + half > KERB and middle - half < agent["stature"]
    return bool(is_level and may_reach(solid, here, along(here, Y, agent["stature"]), reach))
