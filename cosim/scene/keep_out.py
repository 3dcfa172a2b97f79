"""Moves limbs that IK has placed out of the trunk and the scene.

Each pass lets every contact push in turn, on the swivel first, then on a free hand's rotation, and
on the place of the hand or foot only as a last resort. A push is zero at the first touch, so the
result is continuous unless a limb is driven right through the middle of something.
"""

from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.pose import Pose, hang
from cosim.body.rig import Rig
from cosim.body.scalar import (
    ZERO,
    Vec,
    add,
    along,
    clamp,
    cross,
    dot,
    ease,
    from_rotvec,
    mul,
    norm,
    origin,
    scale,
    sub,
    unit,
)
from cosim.ik.layout import hang_span, layout_of
from cosim.ik.limb import Shape, aim_along, bend_limb, read_shape, swivel_of
from cosim.jit import helper, kernel
from cosim.scene.collision import BONES, MEETS, SUNK, axis_of, carriers
from cosim.scene.shapes import may_reach, segment_distance, segments_distance

FLESH, SKIN = 0.015, 0.003
"""How far a limb may press into the body's own rough capsules, and into an object [m]."""
_PASSES = 12
_SHIFT, _TURN = 0.002, 1.0  # how readily a hand leaves its place [m²] and turns, beside the swivel
_MOST_TURN, _MOST_SHIFT = 0.25, 0.04  # in one pass [rad, m]


class _Push(NamedTuple):
    swivel: float
    shift: Vec
    turn: Vec


def keep_out(
    rig: Rig,
    pose: Pose,
    limbs: Floats,
    solids: Records,
    worlds: Ints,
    holders: Ints,
    ends: bool,
) -> None:
    """Change a pose in place.

    Args:
        rig: The bodies.
        pose: Their poses.
        limbs: (A, 4, 2) for each limb, how far it may be moved, and how far its end's rotation is
            fixed.
        solids: (W, O) the scene.
        worlds: (A,) each body's world.
        holders: (A,) each body's mark on the objects that it holds, which it may touch.
        ends: Whether hands and feet may leave their places.
    """
    layout, world = layout_of(rig), np.empty(pose.data.shape[1:])
    body = (layout.limbs, layout.parents, layout.order, carriers(rig), rig.segments, BONES, MEETS)
    _keep_out(*body, pose.data, limbs, solids, worlds, holders, _SHIFT * ends, world)


@kernel
def _keep_out(
    limbs: Records,
    parents: Ints,
    order: Ints,
    trunk: Ints,
    segments: Records,
    bones: Ints,
    meets: Ints,
    poses: Floats,
    weights: Floats,
    solids: Records,
    worlds: Ints,
    holders: Ints,
    shifts: float,
    world: Floats,
) -> None:
    for row in range(len(poses)):
        local, hung = poses[row], False
        for k in range(len(bones) - 1, -1, -1):  # legs first, since arms avoid them
            limb, weight = limbs[row, k], ease(4.0 * weights[row, k, 0])
            if weight == 0.0:
                continue
            for joint in trunk[: 0 if hung else len(trunk)]:
                hang(local, parents[joint], joint, world)
            hung, free = True, _TURN * (1.0 - weights[row, k, 1]) * (limb["bend"] < 0.0)
            for _ in range(_PASSES):
                hang_span(local, parents, order, limb["first"], limb["last"], world)
                shape = read_shape(limb, world)
                around = (segments[row], bones[k], meets[k], solids[worlds[row]], holders[row])
                push = _pushes(limb, shape, world, *around, shifts, free, weight)
                if push.swivel == 0.0 and push.shift == ZERO and push.turn == ZERO:
                    break
                swivel = swivel_of(shape, aim_along(shape, shape.reach))
                swivel += weight * clamp(push.swivel, -_MOST_TURN, _MOST_TURN)
                shift = _at_most(push.shift, _MOST_SHIFT, weight)
                aim = aim_along(shape, add(shape.reach, shift))
                end = mul(from_rotvec(_at_most(push.turn, _MOST_TURN, weight)), shape.end)
                bend_limb(limb, parents, local, world, shape, aim, swivel, end, 1.0, 1.0)


@helper
def _pushes(
    limb: Record,
    shape: Shape,
    world: Floats,
    segments: Records,
    bones: Ints,
    meets: Ints,
    solids: Records,
    holder: int,
    shifts: float,
    free: float,
    weight: float,
) -> _Push:
    push, middle = _Push(0.0, ZERO, ZERO), origin(world[limb["middle"]])
    # A limb that IK has hardly moved may stay as deep as it was given.
    slack = 0.2 * (1.0 - weight)
    for k in range(3):
        start, end = axis_of(segments[bones[k]], world, SUNK if k == 0 else 0.0)
        radius, axis = segments[bones[k]]["radius"] - slack, sub(end, start)
        centre, bound = along(start, axis, 0.5), 0.5 * norm(axis)
        for index in range(len(segments) + len(solids)):
            if index < len(segments):
                if not meets[index]:
                    continue
                first, last = axis_of(segments[index], world, 0.0)
                least = radius + segments[index]["radius"] - FLESH
                half = scale(sub(last, first), 0.5)
                if norm(sub(centre, add(first, half))) > least + bound + norm(half):
                    continue
                distance, normal, share = segments_distance(start, end, first, last)
            else:
                solid, least = solids[index - len(segments)], radius - SKIN
                if solid["holder"] == holder or not may_reach(solid, start, end, least):
                    continue
                distance, normal, share = segment_distance(solid, start, end)
            if distance < least:
                point, depth = along(start, axis, share), least - distance
                push = _pushed(push, shape, middle, k, point, normal, depth, shifts, free)
    return push


@helper
def _pushed(
    push: _Push,
    shape: Shape,
    middle: Vec,
    bone: int,
    point: Vec,
    normal: Vec,
    depth: float,
    shifts: float,
    free: float,
) -> _Push:
    """Add the cheapest change that takes a point of a bone out by `depth`, to first order."""
    lever, swivel, shift, turn = sub(point, shape.start), 0.0, normal, ZERO
    if bone == 2:
        turn = cross(sub(lever, shape.reach), normal)
    else:
        swivel = dot(cross(unit(shape.reach), lever), normal)
        upper = norm(shape.first)
        travelled = norm(lever) if bone == 0 else upper + norm(sub(point, middle))
        shift = scale(normal, travelled / shape.length)
    left = depth - swivel * push.swivel - dot(shift, push.shift) - dot(turn, push.turn)
    cost = swivel * swivel + shifts * dot(shift, shift) + free * dot(turn, turn) + 2e-4
    amount = max(left, 0.0) / cost
    return _Push(
        push.swivel + amount * swivel,
        along(push.shift, shift, amount * shifts),
        along(push.turn, turn, amount * free),
    )


@helper
def _at_most(vector: Vec, most: float, weight: float) -> Vec:
    return scale(vector, weight * most / max(norm(vector), most))
