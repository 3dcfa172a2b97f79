"""Contacts of a waking body with itself, with objects and with the floor.

A contact never deepens, and an overlap that is already there closes slowly. The overlaps that the
user's own motion has are left alone.
"""

import math

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import (
    Vec,
    add,
    along,
    inverse,
    mul,
    origin,
    place,
    quat,
    rotate,
    scale,
    store,
    sub,
    vec,
)
from cosim.dynamics.engine import FIRST_OBSTACLE, FLOOR_GEOM, WORLD_BIT
from cosim.dynamics.forces import tipping
from cosim.dynamics.kinematics import capsule_of
from cosim.dynamics.links import CHEST, HEAD, LINK_OF_SITE, LINKS, NECK, PELVIS, RIBS
from cosim.dynamics.state import FOOT_PINS, OBSTACLES, PINNED_LINKS, SEAT, WORLD
from cosim.dynamics.supports import is_obstacle
from cosim.jit import helper, kernel
from cosim.scene.shapes import BOX, may_reach, moves, segment_distance, segments_distance

_GEOM_TYPES = (6, 3, 5)  # MuJoCo's box, capsule and cylinder
_UPRIGHT_AXIS = (math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0)  # MuJoCo's run along Z, and ours along Y
_REACH, _TOUCH = 0.02, 0.002  # [m]
_CLOSING, _FASTEST = 0.3, 6.0  # how fast an old overlap closes, and a new one at most [m/s]
_PASSING = 0.04  # a plan that is this deep in an object passes through it [m]
_NEAREST = {RIBS: CHEST, NECK: HEAD}
_SITE_OF_LINK = np.array([list(LINK_OF_SITE).index(_NEAREST.get(k, k)) for k in range(len(LINKS))])


@helper
def touches(links: Records, placed: Floats, solid: Record, reach: float) -> bool:
    """Say whether an object comes within `reach` of any of (L, 7) placed links [m]."""
    for k in range(len(links)):
        (start, end), near = capsule_of(links[k], placed[k]), links[k]["radius"] + reach
        if may_reach(solid, start, end, near) and segment_distance(solid, start, end)[0] < near:
            return True
    return False


@helper
def write_obstacles(
    step: Record, links: Records, solids: Records, holder: int, size: float
) -> None:
    """Give MuJoCo's geoms the objects that the predicted links touch. `size` is the stature."""
    count, pelvis = 0, origin(step["predicted"][PELVIS])
    step["geom_contype"][:] = 0.0
    for index in range(len(solids)):
        solid = solids[index]
        if count == OBSTACLES or not is_obstacle(solid, holder):
            continue
        if may_reach(solid, pelvis, pelvis, size) and touches(
            links, step["predicted"], solid, _REACH
        ):
            step["obstacles"][count], count = index, count + 1
    step["near"] = count
    for slot in range(OBSTACLES if count else 0):
        solid = solids[step["obstacles"][min(slot, count - 1)]]
        (x, y, z), turn = vec(solid["half"]), quat(solid["transform"])
        is_box = solid["kind"] == BOX
        step["geom_type"][slot], step["geom_rbound"][slot] = (
            _GEOM_TYPES[solid["kind"]],
            solid["bound"],
        )
        step["geom_contype"][slot] = WORLD_BIT * (slot < count)
        store(step["geom_size"][slot], (x, y, z) if is_box else (x, max(y, 1e-6), 0.0))
        store(step["geom_quat"][slot], turn if is_box else mul(turn, _UPRIGHT_AXIS))
        store(step["geom_pos"][slot], origin(solid["transform"]))


@kernel
def stabilise(
    states: Records,
    steps: Records,
    all_links: Records,
    row: int,
    solids: Records,
    given: Floats,
    geoms: Ints,
    addresses: Ints,
    errors: Floats,
    velocities: Floats,
    intended: Floats,
    dt: float,
    goals: Floats,
) -> None:
    """Set the goal accelerations of one body's contacts.

    Args:
        states: The STATE records.
        steps: The STEP records.
        all_links: The LINK records.
        row: The body's row in those.
        solids: The objects of its world.
        given: (O, 7) where they were at first.
        geoms: (C, 2) each contact's geoms.
        addresses: (C,) its first constraint, or -1. Friction has the next two.
        errors: Each constraint's predicted distance [m].
        velocities: Its velocity from the deviation, and from the intent [m/s].
        intended: The second of those.
        dt: The step [s].
        goals: Overwritten for the contacts.
    """
    state, step, links = states[row], steps[row], all_links[row]
    for contact in range(len(geoms)):
        first, (other, k) = addresses[contact], _pair(geoms[contact])
        if first < 0:
            continue
        if other == FLOOR_GEOM:
            start, end = capsule_of(links[k], state["links"][k])
            allowed, was = -state["floor"], links[k]["radius"] - min(start[1], end[1])
        elif other < FIRST_OBSTACLE:
            allowed = _overlap(links, step["intent"], k, other - 1)
            was = _overlap(links, state["links"], k, other - 1)
        else:
            index = step["obstacles"][other - FIRST_OBSTACLE]
            allowed, was = _depths(state, step, links[k], k, solids[index], given[index])
        allowed = max(allowed, was - _CLOSING * dt, 0.0)
        goals[first] = min(-errors[first] - allowed, _FASTEST * dt) / (dt * dt)
        for tangent in range(first + 1, first + 3):
            # Friction holds a limb on an object. Skin on skin slides with the intent.
            sliding = velocities[tangent] + intended[tangent] * (not 0 < other < FIRST_OBSTACLE)
            goals[tangent] = -sliding / dt * (goals[first] > 0.0)


@kernel
def feel(
    states: Records,
    steps: Records,
    all_links: Records,
    senses: Records,
    row: int,
    geoms: Ints,
    addresses: Ints,
    points: Floats,
    frames: Floats,
    forces: Floats,
) -> None:
    """Add the forces that objects and pins have put on one body. The arrays are MuJoCo's."""
    state, step, links, first = states[row], steps[row], all_links[row], 0
    placed, total = step["predicted"], vec(step["pushed"])
    for k in range(len(PINNED_LINKS)):
        if step["eq_active"][k]:
            if state["pins"][k]["anchor"] == WORLD and k not in FOOT_PINS and k != SEAT:
                point = origin(placed[PINNED_LINKS[k]])
                total = add(total, tipping(links, placed, point, vec(forces[first:])))
            first += 6
    for contact in range(len(geoms)):
        first, (other, k) = addresses[contact], _pair(geoms[contact])
        if first >= 0 and other >= FIRST_OBSTACLE and forces[first] > 0.0:
            force: Vec = (0.0, 0.0, 0.0)
            for axis in range(3):
                force = along(force, vec(frames[contact, 3 * axis :]), forces[first + axis])
            force = scale(force, 1.0 if geoms[contact, 0] == other else -1.0)
            total = add(total, tipping(links, placed, vec(points[contact]), force))
            senses[row]["pressed"][_SITE_OF_LINK[k]] += forces[first]
            step["disturbed"] |= forces[first] > 1.0
    store(step["pushed"], total)


@helper
def _pair(geoms: Ints) -> tuple[int, int]:
    """Return a contact's other geom, and its link."""
    first, second = int(geoms[0]), int(geoms[1])
    return (second, first - 1) if FLOOR_GEOM < first < FIRST_OBSTACLE else (first, second - 1)


@helper
def _overlap(links: Records, placed: Floats, a: int, b: int) -> float:
    first, second = capsule_of(links[a], placed[a]), capsule_of(links[b], placed[b])
    distance = segments_distance(first[0], first[1], second[0], second[1])[0]
    return float(links[a]["radius"] + links[b]["radius"] - distance)


@helper
def _depths(
    state: Record, step: Record, link: Record, k: int, solid: Record, given: Floats
) -> tuple[float, float]:
    """Return how deep a link may be in an object, and how deep it was before the step [m]."""
    start, end = capsule_of(link, state["links"][k])
    was = link["radius"] - segment_distance(solid, _carried(solid, start), _carried(solid, end))[0]
    placed = solid["transform"]
    if moves(solid) or quat(placed) != quat(given) or origin(placed) != origin(given):
        return 0.0, was
    start, end = capsule_of(link, step["plan"][k])
    planned = link["radius"] - segment_distance(solid, start, end)[0]
    return planned + _TOUCH if planned < _PASSING else 1.0, was


@helper
def _carried(solid: Record, point: Vec) -> Vec:
    """Return where a point would be, had it moved with an object in the last frame."""
    before = solid["before"]
    return place(solid["was"], rotate(inverse(quat(before)), sub(point, origin(before))))
