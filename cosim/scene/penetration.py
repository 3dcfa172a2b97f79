"""Penetration depth of a limb in its body and in the scene, and swept collision tests."""

import math
from typing import NamedTuple

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import add, dot, norm, origin, quat, scale, slerp, store, sub, vec
from cosim.ik.layout import is_arm, span_kinematics
from cosim.jit import helper, kernel
from cosim.scene.collision import SUNK, axis_of
from cosim.scene.shapes import may_reach, segment_distance, segments_distance

SKIN = 0.003
"""How far a limb may press into an object [m]."""
STRIDE = 0.015
"""The step of a sweep, which is less than a hand is thick [m]."""
_MOST_STRIDES = 16


class Collider(NamedTuple):
    """One avatar's limb among the objects near it.

    Attributes:
        limb: Its LIMB record.
        segments: The body's capsules.
        bones: (3,) the limb's indices among those.
        solids: The objects.
        holder: The body's holder ID. It does not collide with the objects that it holds.
    """

    limb: Record
    segments: Records
    bones: Ints
    solids: Records
    holder: int


@kernel
def depth_in_body(own: Collider, world: Floats, capsules: Floats) -> float:
    """Return how deep a limb is in (N, 8) capsules [m], in a (J, 7) world pose."""
    deepest = 0.0
    for k in range(3):
        segment = own.segments[own.bones[k]]
        start, end = axis_of(segment, world, SUNK if k == 0 else 0.0)
        half = scale(sub(end, start), 0.5)
        centre, bound = add(start, half), segment["radius"] + norm(half)
        for index in range(len(capsules)):
            middle, axis = vec(capsules[index]), vec(capsules[index, 3:])
            gap = sub(centre, middle)
            if dot(gap, gap) < (bound + capsules[index, 7]) ** 2:
                distance = segments_distance(start, end, sub(middle, axis), add(middle, axis))[0]
                deepest = max(deepest, segment["radius"] + capsules[index, 6] - distance)
    return deepest


@kernel
def depth_in_scene(own: Collider, world: Floats) -> tuple[float, bool]:
    """Return how far past SKIN a limb is in objects [m], and whether it may touch any."""
    deepest, touches = 0.0, False
    for k in range(3 * (len(own.solids) > 0)):
        start, end = axis_of(own.segments[own.bones[k]], world, SUNK if k == 0 else 0.0)
        radius = own.segments[own.bones[k]]["radius"] - SKIN
        taper = taper_of(own, k)
        for solid in own.solids:
            if solid["holder"] != own.holder and may_reach(solid, start, end, radius):
                distance, _, share = segment_distance(solid, start, end)
                deepest = max(deepest, radius - taper * share * share - distance)
                touches |= distance < radius
    return deepest, touches


@helper
def taper_of(own: Collider, bone: int) -> float:
    """Return the forearm's taper to the hand's radius [m], which lets a palm lie flat."""
    radii = own.segments[own.bones[1]]["radius"], own.segments[own.bones[2]]["radius"]
    return float((radii[0] - radii[1]) * (bone == 1 and is_arm(own.limb)))


@kernel
def sweep(
    own: Collider,
    parents: Ints,
    order: Ints,
    poses: tuple[Floats, Floats, Floats],
    world: Floats,
    between: Floats,
) -> None:
    """Sweep an arm from its previous pose, and stop it where it first enters an object.

    A fast hand would otherwise tunnel through a thin object between two frames.

    Args:
        own: The arm.
        parents: (J,) each joint's parent.
        order: The joints by group.
        poses: (J, 7) each: the last pose, the one to change, and one whose depth is allowed.
        world: (J, 7) has the trunk in place. The arm is overwritten.
        between: (J, 7) overwritten.
    """
    (last, local, given), first, after = poses, own.limb["first"], own.limb["last"]
    span_kinematics(last, parents, order, first, after, world)
    start = origin(world[own.limb["tip"]])
    span_kinematics(local, parents, order, first, after, world)
    way = norm(sub(origin(world[own.limb["tip"]]), start))
    strides, limit, asked = min(math.ceil(way / STRIDE), _MOST_STRIDES), math.inf, False
    for stride in range(strides * (strides > 1)):
        for j in order[first:after]:
            turn = slerp(quat(last[j]), quat(local[j]), stride / strides)
            store(between[j], turn + origin(local[j]))
        span_kinematics(between, parents, order, first, after, world)
        depth = depth_in_scene(own, world)[0]
        limit = depth + STRIDE if stride == 0 else limit
        if depth > limit and not asked:
            span_kinematics(given, parents, order, first, after, world)
            limit, asked = max(limit, depth_in_scene(own, world)[0] + STRIDE), True
        if depth > limit:
            for j in order[first:after]:
                store(local[j], between[j])
            break
