"""How deep arms are in their own bodies and in the scene, and where a fast one first touches."""

import math

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.body.pose import Pose, hang
from cosim.body.rig import Rig
from cosim.body.scalar import add, dot, norm, origin, quat, scale, slerp, store, sub, vec
from cosim.ik.layout import hang_span, layout_of
from cosim.jit import helper, kernel
from cosim.scene.collision import BONES, MEETS, SUNK, axis_of, carriers
from cosim.scene.keep_out import SKIN, Around, near, place_capsules
from cosim.scene.shapes import may_reach, segment_distance, segments_distance

_STRIDE, _MOST_STRIDES = 0.015, 16  # of a sweep: less than a hand is thick [m]


def arm_depths(rig: Rig, pose: Pose, arms: Mask, selves: Mask, around: Around) -> Floats:
    """Return (A, 2, 2) how far past its allowance each arm is in the body, and in objects [m].

    Args:
        rig: The bodies.
        pose: Their poses.
        arms: (A, 2 or more) the arms to measure. The others get 0.
        selves: (A,) the rows in which their own bodies count.
        around: The scene.
    """
    depths = np.zeros((len(pose), 2, 2))
    buffers = np.empty(pose.data.shape[1:]), np.empty((MEETS.shape[1], 8))
    _depths(*_body(rig), MEETS, pose.data, arms, selves, *near(rig, pose, around), *buffers, depths)
    return depths


def sweep_arms(rig: Rig, last: Pose, pose: Pose, arms: Mask, given: Pose, around: Around) -> None:
    """Stop arms, in place, where they enter an object on their way from the last pose.

    A fast hand would otherwise be through a board between two frames. It may go as deep as
    it is in a given pose.
    """
    buffers = np.empty((2, *pose.data.shape[1:]))
    _sweep(*_body(rig), last.data, pose.data, arms, given.data, *near(rig, pose, around), *buffers)


def _body(rig: Rig) -> tuple[Records, Ints, Ints, Ints, Records, Ints]:
    layout = layout_of(rig)
    return layout.limbs, layout.parents, layout.order, carriers(rig), rig.segments, BONES


@kernel
def _depths(
    limbs: Records,
    parents: Ints,
    order: Ints,
    trunk: Ints,
    segments: Records,
    bones: Ints,
    meets: Ints,
    poses: Floats,
    arms: Mask,
    selves: Mask,
    solids: Records,
    worlds: Ints,
    holders: Ints,
    world: Floats,
    capsules: Floats,
    depths: Floats,
) -> None:
    for row in range(len(poses)):
        if not (arms[row, 0] or arms[row, 1]):
            continue
        for joint in trunk:
            hang(poses[row], parents[joint], joint, world)
        met = place_capsules(segments[row], meets[0], world, capsules) if selves[row] else 0
        for side in range(2):
            if arms[row, side]:
                limb, own = limbs[row, side], (segments[row], bones[side], world)
                hang_span(poses[row], parents, order, limb["first"], limb["last"], world)
                depths[row, side, 0] = _in_body(*own, capsules[:met])
                depths[row, side, 1] = _in_scene(*own, solids[worlds[row]], holders[row])


@helper
def _in_body(segments: Records, bones: Ints, world: Floats, capsules: Floats) -> float:
    deepest = 0.0
    for k in range(3):
        start, end = axis_of(segments[bones[k]], world, SUNK if k == 0 else 0.0)
        radius, half = segments[bones[k]]["radius"], scale(sub(end, start), 0.5)
        for capsule in capsules:
            middle, axis = vec(capsule), vec(capsule[3:])
            gap = sub(add(start, half), middle)
            if dot(gap, gap) < (radius + norm(half) + capsule[7]) ** 2:
                distance = segments_distance(start, end, sub(middle, axis), add(middle, axis))[0]
                deepest = max(deepest, radius + capsule[6] - distance)
    return deepest


@helper
def _in_scene(segments: Records, bones: Ints, world: Floats, solids: Records, holder: int) -> float:
    deepest = 0.0
    for k in range(3):
        start, end = axis_of(segments[bones[k]], world, SUNK if k == 0 else 0.0)
        radius = segments[bones[k]]["radius"]
        taper = (radius - segments[bones[2]]["radius"]) * (k == 1)
        for solid in solids:
            if solid["holder"] != holder and may_reach(solid, start, end, radius - SKIN):
                distance, _, share = segment_distance(solid, start, end)
                deepest = max(deepest, radius - SKIN - taper * share * share - distance)
    return deepest


@kernel
def _sweep(
    limbs: Records,
    parents: Ints,
    order: Ints,
    trunk: Ints,
    segments: Records,
    bones: Ints,
    last: Floats,
    poses: Floats,
    arms: Mask,
    given: Floats,
    solids: Records,
    worlds: Ints,
    holders: Ints,
    world: Floats,
    between: Floats,
) -> None:
    for index in range(2 * len(poses)):
        row, side = index // 2, index % 2
        if not arms[row, side]:
            continue
        limb, local = limbs[row, side], poses[row]
        joints = order[limb["first"] : limb["last"]]
        for joint in trunk:
            hang(local, parents[joint], joint, world)
        strides, limit = _strides(limb, parents, order, last[row], local, world), math.inf
        own, asked = (segments[row], bones[side], world, solids[worlds[row]], holders[row]), False
        for stride in range(strides * (strides > 1)):
            for j in joints:
                turn = slerp(quat(last[row, j]), quat(local[j]), stride / strides)
                store(between[j], turn + origin(local[j]))
            hang_span(between, parents, order, limb["first"], limb["last"], world)
            depth = _in_scene(*own)
            limit = depth + _STRIDE if stride == 0 else limit
            if depth > limit and not asked:
                hang_span(given[row], parents, order, limb["first"], limb["last"], world)
                limit, asked = max(limit, _in_scene(*own) + _STRIDE), True
            if depth > limit:
                for j in joints:
                    store(local[j], between[j])
                break


@helper
def _strides(
    limb: Record, parents: Ints, order: Ints, last: Floats, pose: Floats, world: Floats
) -> int:
    """Return in how many strides to take a wrist from one pose to the next."""
    hang_span(last, parents, order, limb["first"], limb["last"], world)
    start = origin(world[limb["tip"]])
    hang_span(pose, parents, order, limb["first"], limb["last"], world)
    return min(math.ceil(norm(sub(origin(world[limb["tip"]]), start)) / _STRIDE), _MOST_STRIDES)
