"""Depenetration: pushes IK-driven limbs out of the trunk and out of scene objects.

Each iteration resolves the contacts one by one: by swivel first, then by rotating a free hand, and
by moving the hand or foot only as a last resort. The correction is zero at first contact, so the
result is continuous unless a limb is driven through the middle of something. In a run it is
warm-started from the previous solution, where contacts are shallow, so a limb stays on its side.
"""

import math
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.pose import Pose, forward_kinematics
from cosim.body.rig import SEGMENTS, Rig
from cosim.body.scalar import (
    ZERO,
    Vec,
    Z,
    add,
    along,
    clamp,
    dot,
    ease,
    from_rotvec,
    mul,
    norm,
    quat,
    rotate,
    scale,
    store,
    sub,
    unit,
)
from cosim.ik.layout import is_arm, layout_of, span_kinematics
from cosim.ik.limb import Shape, aim_along, bend_limb, read_shape, swivel_of
from cosim.jit import helper, kernel
from cosim.scene.broad_phase import FEW, nearby
from cosim.scene.collision import BONES, MEETS, axis_of, carriers
from cosim.scene.penetration import Collider
from cosim.scene.projection import project

FLESH = 0.015
"""How far a limb may press into the body's own rough capsules [m]."""
FADING_IN, LOOSE = 4.0, 0.2
"""A limb that IK has hardly moved may stay penetrating: by LOOSE [m] at a goal weight of 0, and not
at all from a weight of 1 / FADING_IN."""
_PASSES = 12
_DETOUR, _RETURNS = 0.4, 10  # how far out a deep arm starts [m], and its passes on the way back
_RIBS = SEGMENTS.index("ribs")
_SHIFT, _TURN = 0.002, 1.0  # compliance of a hand's position [m²] and rotation; the swivel's is 1
_BENT = 0.03  # of a limb's length
_MOST_TURN, _MOST_SHIFT = 0.25, 0.04  # in one pass [rad, m]


class Obstacles(NamedTuple):
    """The collision objects around a batch of bodies.

    Attributes:
        solids: (W, O) SOLID records, by world.
        worlds: (A,) each body's world.
        holders: (A,) each body's holder ID. It does not collide with the objects that it holds.
    """

    solids: Records
    worlds: Ints
    holders: Ints


def near(rig: Rig, pose: Pose, around: Obstacles) -> Obstacles:
    """Return only the objects that each body could touch."""
    if around.solids.shape[1] <= FEW:
        return around
    places = rig.to_world(pose).positions[:, rig.joint("pelvis")]
    found = nearby(around.solids, around.worlds, places, rig.stature.max(), math.inf)
    return Obstacles(found.solids, found.groups, around.holders)


def depenetrate(rig: Rig, pose: Pose, limbs: Floats, around: Obstacles, ends: bool) -> None:
    """Push limbs out of the trunk and the scene, in place.

    Args:
        rig: The bodies.
        pose: Their poses.
        limbs: (A, 4, 2) for each limb, how far it may be moved, and the weight of its end
            effector's rotation goal.
        around: The scene.
        ends: Whether hands and feet may be displaced.
    """
    layout, world = layout_of(rig), np.empty(pose.data.shape[1:])
    body = (layout.limbs, layout.parents, layout.order, carriers(rig), rig.segments, BONES, MEETS)
    buffers = world, np.empty((len(SEGMENTS), 8))
    _depenetrate(*body, pose.data, limbs, *near(rig, pose, around), ends, *buffers)


@kernel
def _depenetrate(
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
    ends: bool,
    world: Floats,
    capsules: Floats,
) -> None:
    for row in range(len(poses)):
        local, hung = poses[row], False
        for k in range(len(bones) - 1, -1, -1):  # legs first, since arms avoid them
            weight = ease(FADING_IN * weights[row, k, 0])
            if weight == 0.0:
                continue
            if not hung:
                for joint in trunk:
                    forward_kinematics(local, parents[joint], joint, world)
            hung, slack = True, LOOSE * (1.0 - weight)
            met = place_capsules(segments[row], meets[k], world, capsules)
            own = Collider(
                limbs[row, k], segments[row], bones[k], solids[worlds[row]], holders[row]
            )
            style = (ends, weights[row, k, 1], weight, (slack, slack), False)
            clear_limb(own, parents, order, local, world, capsules[:met], *style)


@helper
def place_capsules(segments: Records, meets: Ints, world: Floats, capsules: Floats) -> int:
    """Write centre, half axis, radius and bounding radius of each collider; return the count."""
    count = 0
    for index in range(len(segments)):
        if meets[index]:
            first, last = axis_of(segments[index], world, 0.0)
            half, radius = scale(sub(last, first), 0.5), segments[index]["radius"] - FLESH
            store(capsules[count], (*add(first, half), *half, radius, radius + norm(half)))
            count += 1
    return count


@kernel
def clear_limb(
    own: Collider,
    parents: Ints,
    order: Ints,
    local: Floats,
    world: Floats,
    capsules: Floats,
    ends: bool,
    turned: float,
    weight: float,
    slacks: tuple[float, float],
    warm: bool,
) -> None:
    """Push one limb out of its contacts. An arm deep in the trunk restarts from outside it.

    Args:
        own: The limb.
        parents: (J,) each joint's parent.
        order: The joints by group.
        local: (J, 7) its avatar's pose, which is changed.
        world: (J, 7) has the trunk in place. The limb is overwritten.
        capsules: (N, 8) the parts of the body that it collides with.
        ends: Whether the hand or foot may be displaced.
        turned: The weight of the hand's or foot's rotation goal.
        weight: The blend weight of each correction.
        slacks: The allowed penetration into the body, and into objects [m].
        warm: Whether it is warm-started from the previous solution, and so entered lengthwise.
    """
    limb, detour, reach, longest = own.limb, ZERO, ZERO, 0.0
    shifts, free = _SHIFT * ends, _TURN * (1.0 - turned) * is_arm(limb)
    for count in range(_RETURNS + _PASSES):
        span_kinematics(local, parents, order, limb["first"], limb["last"], world)
        shape = read_shape(limb, world)
        push, depth = project(own, shape, world, capsules, shifts, free, slacks, warm)
        if count == 0:
            # Swivel has no effect on a straight limb, so one in the trunk is bent a little.
            bent = _BENT * weight * (shifts > 0.0) * min(depth / 0.04, 1.0)
            reach, longest = shape.reach, (1.0 - bent) * shape.length
            detour = scale(_detour(own.segments[_RIBS], world, shape, depth), weight)
        if (
            push.swivel == 0.0
            and push.shift == push.turn == ZERO
            and (detour == ZERO or count > _RETURNS)
        ):
            break
        # The first pass only sets the start pose: its contact normals may point the wrong way.
        share = weight * (count > 0)
        swivel = swivel_of(shape, aim_along(shape, shape.reach))
        swivel += share * clamp(push.swivel, -_MOST_TURN, _MOST_TURN)
        reach = _at_most(add(reach, _at_most(push.shift, _MOST_SHIFT, share)), longest, 1.0)
        way = unit(along(reach, detour, max(1.0 - count / _RETURNS, 0.0)))
        aim = aim_along(shape, scale(way, norm(reach)))
        end = mul(from_rotvec(_at_most(push.turn, _MOST_TURN, share)), shape.end)
        bend_limb(limb, parents, local, world, shape, aim, swivel, end, 1.0, 0.0, 1.0)


@helper
def _detour(ribs: Record, world: Floats, shape: Shape, depth: float) -> Vec:
    """Return a shift of the hand, away from the trunk on its own side, for an arm this deep."""
    share = ease((depth - 0.03) / 0.06)
    if share == 0.0:
        return ZERO
    front = rotate(mul(quat(world[ribs["joint"]]), quat(ribs["frame"])), Z)
    ahead = dot(sub(add(shape.start, shape.reach), axis_of(ribs, world, 0.0)[0]), front)
    return scale(front, _DETOUR * share * clamp(ahead / 0.02, -1.0, 1.0))


@helper
def _at_most(vector: Vec, most: float, weight: float) -> Vec:
    return scale(vector, weight * most / max(norm(vector), most))
