"""Trunk IK: positions the pelvis, and distributes rotation along spine, neck and head.

Shares and ranges are estimates, within the clinical range of motion of trunk and neck.
"""

import math

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import (
    IDENTITY,
    ZERO,
    Quat,
    Vec,
    X,
    Y,
    add,
    along,
    clamp,
    cross,
    dot,
    ease,
    from_rotvec,
    inverse,
    mul,
    norm,
    normalised,
    origin,
    quat,
    rotate,
    scale,
    slerp,
    store,
    sub,
    to_rotvec,
    unit,
)
from cosim.ik.goals import CHEST, ENDS, HEAD, PELVIS, PLACED, TURNED, weight_of
from cosim.ik.layout import span_kinematics
from cosim.jit import helper

SPINE_SHARE = 0.3
"""The spine's share of a head rotation. The neck and the head make the rest."""
_HIP_SHARE = 0.6  # of a lean over pinned feet
_SIT_BACK = 0.35  # how far the pelvis then goes back, for each metre that the trunk sinks
_MOST_SPINE, _MOST_HEAD = math.radians(75), math.radians(115)
_MOST_CURVE = 1.5  # with more, a straight spine would buckle to one side or the other
_DAMPING = 0.24  # damps curving while the joints are this near the spine's chord, in lengths
_CLOSE = 1e-4  # [m]
_BENDS, _CURVES = 5, 16  # passes that only bend, and that then also curve


@helper
def solve_trunk(
    body: Record,
    limbs: Records,
    parents: Ints,
    order: Ints,
    local: Floats,
    world: Floats,
    goals: Floats,
) -> None:
    """Meet one avatar's goals for pelvis, chest and head, and fill the trunk's `world`."""
    pelvis, chest, head = goals[PELVIS], goals[CHEST], goals[HEAD]
    spine, neck, crown = body["spine"], body["neck"], body["crown"]
    if weight_of(pelvis) > 0.0:
        span_kinematics(local, parents, order, 0, spine, world)
        span_kinematics(local, parents, order, crown, body["trunk"], world)
        now, whole = world[body["pelvis"]], IDENTITY
        if pelvis[TURNED] > 0.0:
            whole = mul(quat(pelvis), inverse(mul(quat(now), quat(body["pelvis_frame"]))))
            whole = whole if pelvis[TURNED] >= 1.0 else slerp(IDENTITY, whole, pelvis[TURNED])
        _move_body(local[0], origin(now), whole, _toward(origin(now), pelvis))
    span_kinematics(local, parents, order, 0, body["trunk"], world)
    if max(chest[PLACED], head[PLACED]) > 0.0 and pelvis[PLACED] < 1.0:
        _lean(body, limbs, parents, order, local, world, goals)
    if chest[TURNED] > 0.0:
        turn = _turn_to(quat(world[body["chest"]]), body["chest_frame"], chest, _MOST_SPINE)
        spread(order, local, world, spine, neck, turn)
        span_kinematics(local, parents, order, spine, crown, world)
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
        spread(order, local, world, spine, neck, scale(turn, lower))
        spread(order, local, world, neck, crown, scale(turn, 1.0 - own - lower))
        spread(order, local, world, crown - 1, crown, scale(turn, own))
        span_kinematics(local, parents, order, spine if lower > 0.0 else neck, crown, world)


@helper
def _lean(
    body: Record,
    limbs: Records,
    parents: Ints,
    order: Ints,
    local: Floats,
    world: Floats,
    goals: Floats,
) -> None:
    """Move an unconstrained pelvis with the foot goals, and tilt it toward chest or head goals."""
    pelvis, chest, head = goals[PELVIS], goals[CHEST], goals[HEAD]
    free, carried = 1.0 - pelvis[PLACED], ZERO
    for k in range(2, 4):
        span_kinematics(local, parents, order, limbs[k]["first"], limbs[k]["last"], world)
        x, _, z = _way(origin(world[limbs[k]["end"]]), goals[ENDS + k])
        carried = along(carried, (x, 0.0, z), 0.5 * free * max(chest[PLACED], head[PLACED]))
    # Unless the feet are pinned, the legs would swing back with the pelvis.
    held, now = goals[ENDS + 2, PLACED] * goals[ENDS + 3, PLACED] * free, world[body["pelvis"]]
    pivot, (x, _, z) = origin(now), rotate(mul(quat(now), quat(body["pelvis_frame"])), X)
    tip, back = ZERO, ZERO
    for joint, goal in ((body["head"], head), (body["chest"], chest)):
        point, rest = origin(world[joint]), 1.0 - goal[PLACED]
        way = along(_way(point, goal), carried, -goal[PLACED])
        own = scale((z, 0.0, -x), _SIT_BACK * max(-way[1], 0.0))
        turn = scale(cross(Y, sub(way, own)), 1.0 / max(norm(sub(point, pivot)), 0.1))
        tip, back = along(turn, tip, rest), along(own, back, rest)
    tip = scale(_at_most(tip, 1.5), _HIP_SHARE * held * (1.0 - pelvis[TURNED]))
    _move_body(local[0], pivot, from_rotvec(tip), along(add(pivot, carried), back, held))
    span_kinematics(local, parents, order, 0, body["trunk"], world)


@helper
def _way(point: Vec, goal: Floats) -> Vec:
    return scale(sub(origin(goal), point), goal[PLACED])


@helper
def _toward(point: Vec, goal: Floats) -> Vec:
    return add(point, _way(point, goal))


@helper
def _turn_to(joint: Quat, frame: Floats, goal: Floats, most: float) -> Vec:
    """Return the world rotation vector toward a goal, no longer than `most`."""
    turn = to_rotvec(mul(quat(goal), inverse(mul(joint, quat(frame)))))
    angle = norm(turn)
    if angle > most:
        # Near 180° the direction is ambiguous, so fade out instead of flipping.
        turn = scale(turn, most / angle * min(1.0, (math.pi - angle) / 0.5))
    return scale(turn, goal[TURNED])


@helper
def _move_body(root: Floats, pivot: Vec, rotation: Quat, to: Vec) -> None:
    point = add(to, rotate(rotation, sub(origin(root), pivot)))
    store(root, normalised(mul(rotation, quat(root))) + point)


@helper
def spread(order: Ints, local: Floats, world: Floats, first: int, last: int, turn: Vec) -> None:
    """Distribute a world rotation evenly over joints. Rotations about one axis add exactly."""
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
    """Bend the spine toward a position goal. Unless `fixed`, the pelvis moves by the rest."""
    target, bent, room = _toward(origin(world[joint]), goal), ZERO, 0.0
    last = max(first, body["crown"] - 1 if joint == body["head"] else body["neck"])
    for count in range(_BENDS + _CURVES if fixed > 0.0 else 1):
        point, lever = origin(world[joint]), ZERO
        if norm(sub(target, point)) < _CLOSE * goal[PLACED]:
            break
        if count == _BENDS:
            # Curving changes the length only a little, so skip it for a goal far out of reach.
            miss = norm(sub(target, point)) / (norm(sub(point, origin(world[order[first]]))) + 1e-9)
            room = fixed * _MOST_CURVE * ease(1.0 - miss / 0.2)
        if count >= _BENDS:
            room -= _curve(order, local, world, first, last, point, target, room)
            span_kinematics(local, parents, order, first, body["crown"], world)
            point = origin(world[joint])
        for k in range(first, last):
            lever = along(lever, sub(point, origin(world[order[k]])), 1.0 / (last - first))
        x, y, z = sub(target, point)
        turn = scale(cross(lever, (x, y * fixed, z)), 1.0 / (dot(lever, lever) + 1e-9))
        # Over a free pelvis, one step is enough.
        turn = scale(_at_most(turn, 0.8), fixed if count else 1.0)
        turn = sub(_at_most(add(bent, turn), _MOST_SPINE), bent)
        bent = add(bent, turn)
        spread(order, local, world, first, last, turn)
        span_kinematics(local, parents, order, first, body["crown"], world)
    shift = scale(sub(target, origin(world[joint])), 1.0 - fixed)
    store(local[0, 4:], add(origin(local[0]), shift))
    for k in range(body["trunk"]):
        store(world[order[k], 4:], add(origin(world[order[k]]), shift))


@helper
def _curve(
    order: Ints,
    local: Floats,
    world: Floats,
    first: int,
    last: int,
    point: Vec,
    target: Vec,
    room: float,
) -> float:
    """Deepen or flatten the spine's curves until it is as long as a target needs.

    A uniform bend only changes its direction. Return the step size, which is at most `room`.
    """
    if last - first < 2:
        return 0.0
    start = origin(world[order[first]])
    length, line = norm(sub(point, start)), unit(sub(point, start))
    slope = (_DAMPING * length) ** 2 + 1e-12
    for k in range(first, last):
        slope += norm(cross(sub(point, origin(world[order[k]])), line)) ** 2
    # A step of 1 roughly doubles or removes a curve. A larger one would oscillate.
    full = 8.0 / ((last - first) * length + 1e-9)
    most = clamp(room, 0.0, 0.5) * full
    step = clamp((norm(sub(target, start)) - length) / slope, -most, most)
    for k in range(first, last):
        turn = scale(cross(sub(point, origin(world[order[k]])), line), step)
        spread(order, local, world, k, k + 1, turn)
    return abs(step) / full


@helper
def _at_most(turn: Vec, most: float) -> Vec:
    return scale(unit(turn), most) if dot(turn, turn) > most * most else turn
