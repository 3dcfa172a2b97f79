"""What a walker sees coming, as half-planes of the velocities that keep clear of it.

Times and distances are estimates.
"""

import math

from cosim.arrays import Floats, Record
from cosim.body.scalar import (
    ZERO,
    Vec,
    Y,
    along,
    clamp,
    dot,
    ease,
    level,
    norm,
    origin,
    scale,
    sub,
    unit,
    vec,
)
from cosim.gait.perception import STILL, Around, is_in_the_way, is_vehicle, sees, sees_solid
from cosim.jit import helper, kernel
from cosim.scene.ground import HIGHEST_STEP, ground_at, is_support
from cosim.scene.orca import (
    Footprint,
    add_plane,
    footprint_of,
    least_change,
    leg_of,
    reach_of,
    turned,
)
from cosim.scene.paths import KERB
from cosim.scene.people import RANGE
from cosim.scene.shapes import moves, segment_distance, segments_distance, velocity_at

_BODY = 0.165  # a body's radius, with its arms [statures]
_FROM_PEOPLE, _FROM_VEHICLES, _STRIDE = 0.1, 0.22, 0.19  # room to spare [m]; a stride's reach [s]
_PEOPLE, _VEHICLES, _WALLS = 2.5, 3.5, 0.8  # the time horizons [s]
_FROM_WALLS = 0.05  # [m]
_LAST_MOMENT = 0.36  # [s]
_HEEDED = 12  # the most people that it avoids at a time
_KEEP_RIGHT = 0.12  # [m/s]
_PROBE = 0.12  # the spacing at which the ground is searched for edges [m]


@kernel
def heed_people(agent: Record, velocity: Vec, until: float, around: Around, planes: Floats) -> int:
    """Write a half-plane for each person whom it notices. It will arrive in `until` [s]."""
    here, count = level(vec(agent["place"])), 0
    for number in around.neighbours:
        if number < 0 or count == _HEEDED:
            break
        other, axis = around.people[number], vec(around.people[number]["axis"])
        centre, theirs = sub(vec(other["centre"]), here), vec(other["velocity"])
        distance, normal, _ = segments_distance(
            ZERO, ZERO, sub(centre, axis), along(centre, axis, 1.0)
        )
        bodies, relative = _BODY * (agent["stature"] + other["stature"]), sub(velocity, theirs)
        horizon = min(_PEOPLE, max(until, _WALLS)) if norm(theirs) < STILL else _PEOPLE
        # Even someone who is distracted notices another at the last moment.
        closing = -dot(relative, normal)
        touches = closing > 0.0 and distance < max(0.6 * bodies, _LAST_MOMENT * closing)
        if distance > bodies + horizon * (norm(relative) + 0.7) or not _on_its_level(agent, other):
            continue
        if not (touches or sees(agent, vec(other["eyes"]), around, -1)):
            continue
        strides = scale(velocity, _STRIDE), scale(theirs, _STRIDE)
        area = Footprint(centre, axis, strides[0], strides[1], bodies + _FROM_PEOPLE)
        way, needed = least_change(area, normal, relative, horizon, _KEEP_RIGHT)
        # Someone who walks with open eyes does half of the avoiding.
        shares = other["alert"] and vec(other["wish"]) != ZERO
        share = 0.5 if shares and dot(vec(other["gaze"]), normal) > 0.0 else 1.0
        gap = max(distance - bodies, 0.0)
        count = add_plane(planes, count, way, dot(way, velocity) + share * needed, 0.02 + 0.1 * gap)
        _note(agent, -1 - number, needed)
    return count


@kernel
def heed_moving(agent: Record, velocity: Vec, around: Around, planes: Floats, count: int) -> int:
    """Add a half-plane for each moving object that it sees, and return the new count."""
    for index in range(len(around.solids) * (agent["alert"] or agent["aware"] > around.now)):
        solid = around.solids[index]
        theirs = level(velocity_at(solid, origin(solid["transform"]), around.dt))
        if theirs == ZERO or not is_in_the_way(agent, solid, RANGE):
            continue
        drives = is_vehicle(agent, solid, around.dt)
        if (agent["waits"] and not drives) or not sees_solid(agent, around, index):
            continue
        area, normal = _area(agent, solid, vec(agent["place"]), _FROM_VEHICLES if drives else 0.05)
        relative = sub(velocity, theirs)
        way, needed = least_change(area, normal, relative, _VEHICLES if drives else 1.0, 0.0)
        if drives and (needed > 0.0 or reach_of(area, normal) > -1.0):
            way, needed = _out_of_the_way(agent, area, normal, velocity, theirs, around)
        count = add_plane(planes, count, way, dot(way, velocity) + needed, 0.005)
        _note(agent, 1 + index, needed)
    return count


@kernel
def heed_standing(
    agent: Record, walker: Record, route: Floats, around: Around, planes: Floats, count: int
) -> int:
    """Add a half-plane for each object at rest and each edge of the ground nearby."""
    here, reach = vec(agent["place"]), 1.0 + _WALLS * norm(vec(walker["velocity"]))
    goal, way, agent["walled"] = vec(route[-1]), level(sub(vec(route[agent["next"]]), here)), 0
    for index in range(len(around.solids)):
        solid = around.solids[index]
        if moves(solid) or not is_in_the_way(agent, solid, reach):
            continue
        area, normal = _area(agent, solid, here, _FROM_WALLS)
        overlap = reach_of(area, normal)
        there = _area(agent, solid, (goal[0], here[1], goal[2]), _FROM_WALLS)
        if walker["uneven"] and is_support(solid, walker["floor"]):
            distance = area.radius - overlap
            over = along(
                along(here, normal, -distance - 0.01),
                Y,
                1.2 * HIGHEST_STEP + max(distance, 0.0),
            )
            if ground_at(around.solids[index : index + 1], -math.inf, over)[0] > -math.inf:
                continue
        # It may stop closer to something than it walks past.
        overlap -= max(reach_of(there[0], there[1]) + 0.02, 0.0) * ease(
            2.0 - norm(level(sub(goal, here)))
        )
        count = add_plane(planes, count, normal, min(overlap / _WALLS, 0.2), 0.002)
        # At the height of the nearest point, the line to its waypoint runs through the object.
        low = along(here, Y, clamp(solid["transform"][5] - here[1], KERB, agent["stature"]))
        if (
            overlap > -0.5
            and segment_distance(solid, low, along(low, way, 1.0))[0] < 0.4 * area.radius
        ):
            agent["walled"], agent["blocker"] = 1, 1 + index
    for k in range(8 * (walker["uneven"] and walker["left"] > 0.4)):
        way, height = (math.sin(k * math.pi / 4), 0.0, math.cos(k * math.pi / 4)), here[1]
        for step in range(1, 6):
            x, _, z = along(here, way, step * _PROBE)
            was = height
            height = ground_at(around.solids, walker["floor"], (x, height + 1.5 * HIGHEST_STEP, z))[
                0
            ]
            if was - height > 1.5 * HIGHEST_STEP:
                count = add_plane(
                    planes, count, scale(way, -1.0), min((2 - step) * _PROBE, 0.0) / _WALLS, 0.002
                )
                break
    return count


@kernel
def threat_to(agent: Record, place: Vec, around: Around, room: float) -> int:
    """Return 1 + a vehicle that it sees, and that will pass within some room of a place, or 0."""
    for index in range(len(around.solids)):
        solid = around.solids[index]
        if not (is_vehicle(agent, solid, around.dt) and is_in_the_way(agent, solid, RANGE)):
            continue
        theirs = level(velocity_at(solid, origin(solid["transform"]), around.dt))
        area, normal = _area(agent, solid, place, room)
        needed = least_change(area, normal, scale(theirs, -1.0), 0.8 * _VEHICLES, 0.0)[1]
        if sees_solid(agent, around, index) and needed > 0.0:
            return 1 + index
    return 0


@helper
def _out_of_the_way(
    agent: Record, area: Footprint, normal: Vec, velocity: Vec, theirs: Vec, around: Around
) -> tuple[Vec, float]:
    """Return the change that passes a vehicle on a side with room, and does not flee ahead."""
    relative, overlap = sub(velocity, theirs), reach_of(area, normal)
    if dot(theirs, normal) < 0.3 * norm(theirs):
        return least_change(area, normal, relative, _VEHICLES, 0.0)
    best, needed, least, forward = normal, 0.0, math.inf, unit(theirs)
    for side in (1.0, -1.0):
        across = turned(forward, side)
        way, change = across, reach_of(area, across) / _WALLS - dot(across, relative)
        if overlap < 0.0:
            way = turned(normal, side * leg_of(area, normal, side))
            change = -dot(way, relative)
        refuge = along(
            vec(agent["place"]), across, max(reach_of(area, across) - 0.5 * _FROM_VEHICLES, 0.0)
        )
        cost = change - 0.01 * side + 2.0 * (change > -0.05 and _is_blocked(agent, refuge, around))
        if cost < least:
            best, needed, least = way, change, cost
    return best, needed


@helper
def _is_blocked(agent: Record, refuge: Vec, around: Around) -> bool:
    for index in range(len(around.solids)):
        solid = around.solids[index]
        if not moves(solid) and is_in_the_way(agent, solid, 3.0):
            for share in (0.5, 1.0):
                area, normal = _area(
                    agent, solid, along(refuge, sub(vec(agent["place"]), refuge), 1.0 - share), -0.1
                )
                if (
                    reach_of(area, normal) > 0.0
                    and dot(normal, sub(refuge, vec(agent["place"]))) < 0.0
                ):
                    return True
    return False


@kernel
def _area(agent: Record, solid: Record, place: Vec, room: float) -> tuple[Footprint, Vec]:
    """Return an object's footprint around a place, and the direction from it to that place."""
    centre, radius = level(sub(origin(solid["transform"]), place)), _BODY * agent["stature"] + room
    normal = level(
        segment_distance(solid, along(place, Y, KERB), along(place, Y, agent["stature"]))[1]
    )
    return footprint_of(solid, centre, radius), unit(normal) if norm(normal) > 0.1 else unit(
        scale(centre, -1.0)
    )


@helper
def _on_its_level(agent: Record, other: Record) -> bool:
    return bool(abs(other["place"][1] - agent["place"][1]) < agent["stature"])


@helper
def _note(agent: Record, blocker: int, needed: float) -> None:
    if needed > agent["urgency"]:
        agent["blocker"], agent["urgency"] = blocker, needed
