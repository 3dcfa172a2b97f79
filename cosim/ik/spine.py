"""The trunk's group: the pelvis is placed, and rotation is spread along spine, neck and head.

Shares and ranges are estimates, within the trunk's and the neck's medical ranges.
"""

import math

from cosim.arrays import Floats, Ints, Record
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    add,
    along,
    cross,
    dot,
    from_rotvec,
    inverse,
    mul,
    norm,
    normalised,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    unit,
)
from cosim.ik.goals import CHEST, HEAD, PELVIS, PLACED, TURNED, weight_of
from cosim.ik.layout import hang_span
from cosim.jit import helper

SPINE_SHARE = 0.3
"""Of a turn of the head, how much the spine makes. The neck and the head make the rest."""
_MOST_SPINE, _MOST_HEAD = math.radians(75), math.radians(115)
_CLOSE, _PASSES = 1e-4, 8  # [m]


@helper
def solve_trunk(
    body: Record, parents: Ints, order: Ints, local: Floats, world: Floats, goals: Floats
) -> None:
    """Meet one avatar's goals for pelvis, chest and head, and keep the trunk's `world` current."""
    pelvis, chest, head = goals[PELVIS], goals[CHEST], goals[HEAD]
    spine, neck, crown = body["spine"], body["neck"], body["crown"]
    if weight_of(pelvis) > 0.0:
        now = world[body["pelvis"]]
        turn = _turn_to(quat(now), body["pelvis_frame"], pelvis, math.pi)
        _move_body(local[0], origin(now), turn, _toward(origin(now), pelvis))
        hang_span(local, parents, order, 0, body["trunk"], world)
    if chest[TURNED] > 0.0:
        turn = _turn_to(quat(world[body["chest"]]), body["chest_frame"], chest, _MOST_SPINE)
        _spread(order, local, world, spine, neck, turn)
        hang_span(local, parents, order, spine, crown, world)
    if chest[PLACED] > 0.0:
        _place(body, parents, order, local, world, chest, body["chest"], spine, pelvis[PLACED])
    if head[PLACED] > 0.0:
        held = weight_of(chest) > 0.0
        fixed = max(pelvis[PLACED], chest[PLACED])
        _place(
            body, parents, order, local, world, head, body["head"], neck if held else spine, fixed
        )
    if head[TURNED] > 0.0:
        turn = _turn_to(quat(world[body["head"]]), body["head_frame"], head, _MOST_HEAD)
        # Only the head's own joint can turn it without moving it.
        own = head[PLACED]
        lower = SPINE_SHARE * (1.0 - own) * (1.0 - weight_of(chest)) * (neck > spine)
        _spread(order, local, world, spine, neck, scale(turn, lower))
        _spread(order, local, world, neck, crown, scale(turn, 1.0 - own - lower))
        _spread(order, local, world, crown - 1, crown, scale(turn, own))
        hang_span(local, parents, order, spine if lower > 0.0 else neck, crown, world)


@helper
def _toward(point: Vec, goal: Floats) -> Vec:
    return along(point, sub(origin(goal), point), goal[PLACED])


@helper
def _turn_to(joint: Quat, frame: Floats, goal: Floats, most: float) -> Vec:
    """Return the world rotation vector toward a goal, no longer than `most`."""
    if goal[TURNED] == 0.0:
        return ZERO
    turn = to_rotvec(mul(quat(goal), inverse(mul(joint, quat(frame)))))
    angle = norm(turn)
    if angle > most:
        # Toward half a turn either way would do, so it lets go and does not flip over.
        turn = scale(turn, most / angle * min(1.0, (math.pi - angle) / 0.5))
    return scale(turn, goal[TURNED])


@helper
def _move_body(root: Floats, pivot: Vec, turn: Vec, to: Vec) -> None:
    rotation = from_rotvec(turn)
    point = add(to, rotate(rotation, sub(origin(root), pivot)))
    store(root, normalised(mul(rotation, quat(root))) + point)


@helper
def _spread(order: Ints, local: Floats, world: Floats, first: int, last: int, turn: Vec) -> None:
    """Share a world rotation evenly among joints. Turns about one axis add up exactly."""
    if last <= first or turn == ZERO:
        return
    w, x, y, z = from_rotvec(scale(turn, 1.0 / (last - first)))
    for k in range(first, last):
        joint = order[k]
        own = (w, *rotate(inverse(quat(world[joint])), (x, y, z)))
        store(local[joint], mul(quat(local[joint]), own))


@helper
def _place(
    body: Record,
    parents: Ints,
    order: Ints,
    local: Floats,
    world: Floats,
    goal: Floats,
    joint: int,
    first: int,
    fixed: float,
) -> None:
    """Bend toward a position. As far as nothing has `fixed` it, the pelvis makes up the rest."""
    target, bent = _toward(origin(world[joint]), goal), ZERO
    last = max(first, body["crown"] - 1 if joint == body["head"] else body["neck"])
    for _ in range(_PASSES if fixed > 0.0 else 1):
        point, lever = origin(world[joint]), ZERO
        for k in range(first, last):
            lever = along(lever, sub(point, origin(world[order[k]])), 1.0 / (last - first))
        turn = scale(cross(lever, sub(target, point)), 1.0 / (dot(lever, lever) + 1e-9))
        turn = sub(_at_most(add(bent, _at_most(turn, 0.8)), _MOST_SPINE), bent)
        if norm(turn) * norm(lever) < _CLOSE * goal[PLACED]:
            break
        bent = add(bent, turn)
        _spread(order, local, world, first, last, turn)
        hang_span(local, parents, order, first, body["crown"], world)
    shift = scale(sub(target, origin(world[joint])), 1.0 - fixed)
    store(local[0, 4:], add(origin(local[0]), shift))
    for k in range(body["trunk"]):
        store(world[order[k], 4:], add(origin(world[order[k]]), shift))


@helper
def _at_most(turn: Vec, most: float) -> Vec:
    return scale(unit(turn), most) if dot(turn, turn) > most * most else turn
