"""Aims the head or an arm for gestures, in the chest's frame.

A *bearing* is two angles [rad], to the left and up. Its length is the angle from straight ahead, so
it has no singularity straight up or down.
"""

import math
from collections.abc import Collection

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body import rotations as rot
from cosim.body.masks import mask
from cosim.body.per_rig import per_rig
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint, is_left_over
from cosim.core.mmu import State
from cosim.core.solvers import InverseKinematics
from cosim.mmus.hands import arm_joints

_LOST, _LOSING = math.radians(170), math.radians(40)  # where tracking ends, and its fade-out range
_LAG = 0.04  # the time constant of target tracking [s]
_IK = InverseKinematics()


def base_pose(state: State, roles: Collection[str] = (), leant: bool = True) -> Pose:
    """Return the base pose: trunk, head and further `roles` as lower priorities constrain them.

    `state.constrained` is unsuitable: it includes this instruction's constraints from the last
    frame, and in a nested plan all of that plan's, so a rotation would feed back on itself. An MMU
    that sets trunk goals should pass `leant=False`, since the solver adds the lean to those.
    """
    id, found, context = (
        state.instruction.id,
        state.frame_context.constraints,
        state.frame_context.context,
    )
    nests = tuple({own.source.removesuffix(id) for own in found if own.source.endswith(f".{id}")})
    arms = _arms(context.rig)
    kept = [
        own
        for own in found
        if (leant if own.leaning else own.role in roles or not arms[context.rig.joint(own.role)])
        and (own.source != id or is_left_over(own))
        and not own.source.startswith(nests)
    ]
    return context.solve(state.frame_context.current, kept)[state.rows] if kept else state.current


def bearing(direction: Floats) -> Floats:
    """Return the (R, 2) bearings of (R, 3) directions."""
    aside = np.linalg.norm(direction[:, :2], axis=1, keepdims=True)
    way = np.where(aside > 1e-12, rot.unit(direction[:, :2]), (1.0, 0.0))
    return np.asarray(way * np.arctan2(aside, direction[:, 2:]))


def turn_to(bearings: Floats) -> Floats:
    """Return (R, 4) the shortest-arc rotations from straight ahead to some bearings."""
    left, up = bearings.T
    return rot.about(rot.unit(np.column_stack([-up, left, 0 * up])), np.hypot(left, up))


def limited(bearings: Floats, limits: Floats) -> Floats:
    """Clamp bearings to an oval, given by its extent to the left, right, up and down [rad]."""
    shares = bearings / np.where(bearings > 0, limits[::2], limits[1::2])
    return np.asarray(bearings / np.maximum(np.linalg.norm(shares, axis=1, keepdims=True), 1.0))


def interest(bearings: Floats) -> Floats:
    """Return (R,) a tracking weight that fades to 0 behind, where a target changes sides."""
    return rot.ease((_LOST - np.linalg.norm(bearings, axis=1)) / _LOSING)


def follow(now: Floats, wanted: Floats, dt: float, speed: float) -> Floats:
    """Low-pass filter (R, N) values toward `wanted`, at most `speed` per second. NaN snaps."""
    step = (wanted - now) * -math.expm1(-dt / _LAG)
    step /= np.maximum(np.linalg.norm(step, axis=1, keepdims=True) / (speed * dt), 1.0)
    return np.where(np.isnan(now), wanted, now + step)


def turn_neck(
    rig: Rig, pose: Pose, world: WorldPose, turn: Floats, weight: Floats
) -> list[Constraint]:
    """Distribute an (R, 4) world rotation of the head over the neck joints, most at the top."""
    joints = Constraint("head", rotation=rot.IDENTITY).joints(rig)
    axis = rot.unit(turn[:, 1:] * np.copysign(1.0, turn[:, :1]))
    axes = rot.rotate(rot.inverse(world.rotations[:, joints]), axis[:, None])
    steps = np.arange(len(joints)) + 1.0
    share = np.outer(rot.angle_between(rot.IDENTITY, turn), steps / steps.sum())
    turned = rot.multiply(pose.rotations[:, joints], rot.about(axes, share))
    return [
        Constraint(rig.skeleton.names[joint], None, own, weight=weight, local=True, lasting=False)
        for joint, own in zip(joints, turned.swapaxes(0, 1), strict=True)
    ]


def hand_frame(fingers: Floats, palm: Floats) -> Floats:
    """Return the frame of a left hand whose fingers and palm face these directions."""
    return rot.frame(-fingers, -palm)


def pose_arm(
    rig: Rig, side: str, place: Floats, turn: Floats, weight: Floats, where: Mask | bool = True
) -> list[Constraint]:
    """Return local rotation constraints that put a hand at a position and rotation.

    Args:
        rig: The bodies.
        side: "left" or "right". Goals are written for a left arm, and mirrored for a right one.
        place: (R, 3) the wrist from the shoulder, in the chest's frame and in arm lengths.
        turn: (R, 4) the hand's frame in the chest's.
        weight: (R,) the constraints' weights.
        where: (R,) the rows that they are for.
    """
    chest, shoulder, length = arm_base(rig, side)
    if side == "right":
        place, turn = place * (-1, 1, 1), turn * (1, 1, -1, -1)
    wrist = shoulder + rot.rotate(chest, place * length[:, None])
    # Solve from the neutral stance, so that the base pose cannot make the arm flip.
    pose = rig.stance.copy()
    _IK.solve(rig, pose, [Constraint(f"{side}_wrist", wrist, rot.multiply(chest, turn))])
    return [
        Constraint(
            name, None, pose.rotations[:, j], weight=weight, local=True, lasting=False, where=where
        )
        for name, j in _arm(rig, side)
    ]


@per_rig
def arm_base(rig: Rig, side: str) -> tuple[Floats, Floats, Floats]:
    """Return the stance's (A, 4) chest frame, (A, 3) shoulder and (A,) length to the wrist [m]."""
    world = rig.to_world(rig.stance)
    joints = [rig.joint(f"{side}_{part}") for part in ("shoulder", "elbow", "wrist")]
    length = np.linalg.norm(np.diff(world.positions[:, joints], axis=1), axis=2).sum(axis=1)
    return rig.facing(world, "chest"), world.positions[:, joints[0]], length


@per_rig
def _arms(rig: Rig) -> Floats:
    return mask(rig, "left_arm", "right_arm")


@per_rig
def _arm(rig: Rig, side: str) -> list[tuple[str, int]]:
    return [(name, rig.skeleton.names.index(name)) for name in arm_joints(rig, side)]
