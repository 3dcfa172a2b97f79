"""Chooses the objects that a waking body can touch, and hands them to MuJoCo."""

import math

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import (
    ZERO,
    along,
    dot,
    mul,
    origin,
    quat,
    store,
    sub,
    unit,
    vec,
)
from cosim.dynamics.engine import CONTACT_MARGIN, FIRM_GRIP, FLOOR_GEOM, SLIDING, WORLD_BIT
from cosim.dynamics.interface import FALLEN, FALLING, RISING, UPRIGHT
from cosim.dynamics.kinematics import capsule_of
from cosim.dynamics.links import HEAD, PELVIS, THIGHS
from cosim.dynamics.state import OBSTACLES
from cosim.dynamics.supports import is_obstacle
from cosim.dynamics.trips import LOWEST, is_underfoot, top_of
from cosim.jit import helper, kernel
from cosim.scene.shapes import (
    BOX,
    may_reach,
    moves,
    point_distance,
    segment_distance,
    velocity_at,
)

TOUCH = 0.002
"""Surfaces that are nearer than this touch [m]."""
_GEOM_TYPES = (6, 3, 5)  # MuJoCo's box, capsule and cylinder
_UPRIGHT_AXIS = (math.sqrt(0.5), math.sqrt(0.5), 0.0, 0.0)  # MuJoCo's run along Z, and ours along Y
_BRUSHING = 0.1  # the friction of an object beside a rising body
_GLANCING = 0.2  # the cosine of a path and a normal, below which an object only brushes past
_SETTLING = 0.01  # a shorter fall is part of being set down [m]
_PASSING = 0.05  # a body that is this deep in an object passes through it [m]


@helper
def strikes(links: Records, placed: Floats, solid: Record) -> bool:
    """Say whether an object is moving into any of (L, 7) placed links."""
    for k in range(len(links)):
        (start, end), near = capsule_of(links[k], placed[k]), links[k]["radius"] - TOUCH
        if may_reach(solid, start, end, near):
            distance, normal, share = segment_distance(solid, start, end)
            way = unit(velocity_at(solid, along(start, sub(end, start), share), 1.0))
            if distance < near and dot(way, normal) > _GLANCING:
                return True
    return False


@helper
def write_obstacles(
    state: Record,
    step: Record,
    links: Records,
    build: Record,
    scene: tuple[Records, Floats, Floats],
) -> None:
    """Give MuJoCo's geoms the objects that the predicted links touch.

    `scene` is the solids, (O, 7) where they were at first, and their friction. One that is still
    there is left out while the plan passes through it, and until the body has come out again.
    """
    solids, given, frictions = scene
    count, pelvis = 0, origin(step["predicted"][PELVIS])
    step["geom_contype"][:], step["matted"] = 0.0, 0
    for index in range(len(solids)):
        solid = solids[index]
        if count == OBSTACLES or not is_obstacle(solid, build["holder"]):
            continue
        near = may_reach(solid, pelvis, pelvis, build["stature"])
        if not (near and _touches(links, step["predicted"], solid, CONTACT_MARGIN)):
            continue
        if _is_mat(state, solid):
            step["matted"] |= state["mode"] in (FALLING, FALLEN)
            continue
        if is_fixed(solid, given[index]) and _passes(state, step, links, solid, index):
            continue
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
        friction = frictions[step["obstacles"][min(slot, count - 1)]]
        if state["mode"] == RISING:
            # It pushes off from what is under it, and must not wedge against what is beside it.
            friction = FIRM_GRIP if point_distance(solid, pelvis)[1][1] > 0.9 else _BRUSHING
        step["geom_friction"][slot, 0] = friction
        store(step["geom_size"][slot], (x, y, z) if is_box else (x, max(y, 1e-6), 0.0))
        store(step["geom_quat"][slot], turn if is_box else mul(turn, _UPRIGHT_AXIS))
        store(step["geom_aabb"][slot], ZERO + ((x, y, z) if is_box else (x, x, x + y)))
        store(step["geom_pos"][slot], origin(solid["transform"]))


@helper
def is_fixed(solid: Record, given: Floats) -> bool:
    """Say whether an object is still where it was given, or where a hand has set it down."""
    placed, was_held = solid["transform"], vec(solid["grip"][4:]) != ZERO
    if was_held and not (solid["holder"] or solid["flying"]) and solid["fall"][2] < _SETTLING:
        return True
    return not moves(solid) and quat(placed) == quat(given) and origin(placed) == origin(given)


@kernel
def cover_floor(
    states: Records,
    row: int,
    scene: tuple[Records, Floats],
    geoms: Ints,
    points: Floats,
    out: Floats,
) -> None:
    """Write (C,) factors that give floor contacts the friction of a spill or a mat that lies there.

    Such an object is too thin to stop a limb, so the floor bears in its place.
    """
    solids, frictions = scene
    out[:] = 1.0
    for index in range(len(solids)):
        for contact in range(len(geoms) * _is_mat(states[row], solids[index])):
            x, _, z = vec(points[contact])
            gap = point_distance(solids[index], (x, states[row]["floor"], z))[0]
            if min(geoms[contact, 0], geoms[contact, 1]) == FLOOR_GEOM and gap < LOWEST:
                out[contact] = frictions[index] / SLIDING


@helper
def _is_mat(state: Record, solid: Record) -> bool:
    return bool(state["mode"] != UPRIGHT and top_of(solid) - state["floor"] < LOWEST)


@helper
def _passes(state: Record, step: Record, links: Records, solid: Record, index: int) -> bool:
    """Say whether the plan passes through an object, or did and the body has yet to come out."""
    slot = index % OBSTACLES
    passes = state["mode"] == UPRIGHT and (
        _is_inside(links, step["plan"], solid) or is_underfoot(state, step, solid)
    )
    if state["passing"][slot] == index + 1:
        passes = passes or _is_inside(links, state["links"], solid)
        state["passing"][slot] = 0
    if passes:
        state["passing"][slot] = index + 1
    return bool(passes)


@helper
def _touches(links: Records, placed: Floats, solid: Record, reach: float) -> bool:
    """Say whether an object comes within `reach` of any of (L, 7) placed links [m]."""
    for k in range(len(links)):
        (start, end), near = capsule_of(links[k], placed[k]), links[k]["radius"] + reach
        if may_reach(solid, start, end, near) and segment_distance(solid, start, end)[0] < near:
            return True
    return False


@helper
def _is_inside(links: Records, placed: Floats, solid: Record) -> bool:
    """Say whether the trunk or a leg is deep in an object, or has its axis in it."""
    for k in range(len(links)):
        (start, end), near = (
            capsule_of(links[k], placed[k]),
            max(links[k]["radius"] - _PASSING, 0.0),
        )
        if not HEAD < k < THIGHS[0] and segment_distance(solid, start, end)[0] < near + TOUCH:
            return True
    return False
