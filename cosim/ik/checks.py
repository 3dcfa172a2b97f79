"""Validates IK goals, and checks whether a pose meets them."""

import math
from functools import lru_cache

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.scalar import inverse, mul, norm, normalised, origin, quat, sub, vec
from cosim.ik.fabrik import REACHED
from cosim.ik.goals import PLACED, TURNED
from cosim.ik.layout import span_kinematics
from cosim.jit import kernel

_ALIGNED = math.cos(math.radians(1.0) / 2)


def reached(rig: Rig, pose: Pose, roles: tuple[tuple[str, bool], ...], goals: Floats) -> Mask:
    """Return (A,) where a pose is within 1 mm and 1° of every goal that has full weight.

    Args:
        rig: The bodies.
        pose: Their poses.
        roles: Each goal's joint, and whether the goal is for that joint's local rotation.
        goals: (G, A, 9) laid out as in `Goals`.
    """
    met = np.empty(len(pose), dtype=bool)
    _reached(*_joints(rig, roles), goals, pose.data, np.empty(pose.data.shape[1:]), met)
    return met


@kernel
def first_broken(goals: Floats, most: float) -> int:
    """Return the first of (G, A, 9) goals that is NaN, over `most` or a zero rotation; or -1."""
    for index in range(goals.shape[0]):
        for row in range(goals.shape[1]):
            goal = goals[index, row]
            if goal[PLACED] != 0.0 and not (goal[PLACED] > 0.0 and norm(origin(goal)) < most):
                return index
            size = goal[0] * goal[0] + norm(vec(goal[1:])) ** 2
            if goal[TURNED] != 0.0 and not (goal[TURNED] > 0.0 and 1e-12 < size < most * most):
                return index
    return -1


@lru_cache(maxsize=64)
def _joints(rig: Rig, roles: tuple[tuple[str, bool], ...]) -> tuple[Ints, Floats, Ints, Ints]:
    """Look up what `_reached` needs.

    Returns:
        (G, 2) each goal's position joint and rotation joint, the second -1 for a local goal;
        (G, A, 4) their anatomical frames; every joint's parent; and their ancestors, in order.
    """
    joints, frames = np.empty((len(roles), 2), np.int64), np.empty((len(roles), len(rig), 4))
    for index, (role, local) in enumerate(roles):
        turned, frames[index] = rig.frame(role)
        joints[index] = rig.joint(role), -1 if local else turned
    order = sorted(
        {above for joint in joints.ravel().tolist() for above in rig.skeleton.lineage(joint)}
    )
    return joints, frames, rig.skeleton.parents, np.array(order, dtype=np.int64)


@kernel
def _reached(
    joints: Ints,
    frames: Floats,
    parents: Ints,
    order: Ints,
    goals: Floats,
    poses: Floats,
    world: Floats,
    met: Mask,
) -> None:
    for row in range(len(met)):
        met[row], local = True, poses[row]
        span_kinematics(local, parents, order, 0, len(order), world)
        for index in range(len(goals)):
            goal, joint, turned = goals[index, row], joints[index, 0], joints[index, 1]
            if goal[PLACED] >= 1.0:
                met[row] &= norm(sub(origin(world[joint]), origin(goal))) < REACHED
            if goal[TURNED] >= 1.0:
                now = quat(local[joint])
                if turned >= 0:
                    now = mul(quat(world[turned]), quat(frames[index, row]))
                met[row] &= abs(normalised(mul(inverse(now), quat(goal)))[0]) > _ALIGNED
