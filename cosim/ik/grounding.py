"""Foot grounding: keeps feet from penetrating a level floor."""

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.per_rig import per_rig
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SEGMENTS, SIDES, Rig
from cosim.ik.goals import Goals
from cosim.ik.whole_body import solve_body

_MOST_PITCH = 0.5  # the sine of the most that a foot is levelled
_CLOSE, _PASSES = 1e-9, 3  # [m]


def soles(rig: Rig, world: WorldPose) -> Floats:
    """Return (A, 2, 2, 3) the points under heel and toes, of the left foot and the right."""
    feet, ends, heights = foot_pivots(rig)
    joints = world.data[:, feet, None]
    return np.asarray(joints[..., 4:] + rot.rotate(joints[..., :4], ends) - heights * rot.UP)


@per_rig
def foot_pivots(rig: Rig) -> tuple[Ints, Floats, Floats]:
    """Return the foot joints, their (A, 2, 2, 3) heel and toe pivots, and the pivots' heights."""
    feet = rig.segments[:, [SEGMENTS.index(f"{side}_foot") for side in SIDES]]
    joints, ends = feet["joint"][0], np.stack([feet["start"], feet["end"]], axis=2)
    heights, world = np.repeat(feet["radius"][..., None, None], 2, axis=2), rig.to_world(rig.stance)
    for k, side in enumerate(SIDES):
        if (toe := rig.roles.get(f"{side}_toe")) is not None:
            way = world.positions[:, toe] - world.positions[:, joints[k]]
            ends[:, k, 1] = rot.rotate(rot.inverse(world.rotations[:, joints[k]]), way)
            heights[:, k, 1, 0] = world.positions[:, toe, 1]
    return joints, ends, heights


def ground(rig: Rig, pose: Pose, weights: Floats, floor: float, snap: float) -> None:
    """Level and lift feet that penetrate the floor, in place.

    Args:
        rig: The bodies.
        pose: Their poses.
        weights: (A, 2) how far each leg may be moved.
        floor: The floor's height [m].
        snap: A foot that hovers less than this is snapped down [m].
    """
    for count in range(_PASSES):
        world = rig.to_world(pose)
        points = soles(rig, world)
        weights = weights * (points[..., 1].min(axis=2) - floor < snap - _CLOSE)
        if not weights.any():
            return
        solve_body(rig, pose, _lifted(rig, world, points, weights, floor, snap, not count))
        # The ankle's joint limit may have tilted the foot back in, so later passes only lift.
        weights, snap = rot.ease(2.0 * weights - 1.0), 0.0


def _lifted(
    rig: Rig,
    world: WorldPose,
    points: Floats,
    weights: Floats,
    floor: float,
    snap: float,
    level: bool,
) -> Goals:
    """Return the goals that set feet with these soles on the floor."""
    heights = points[..., 1] - floor
    goals = Goals(len(rig))
    for k, side in enumerate(SIDES):
        joint, frame = rig.frame(f"{side}_ankle")
        ankle, sole = world.positions[:, joint], points[:, k, 1] - points[:, k, 0]
        # The end that is in the floor comes up first, until the foot lies flat.
        depth = level * np.maximum(-heights[:, k].min(axis=1), 0.0)
        sine = np.clip(sole[:, 1], -depth, depth) / np.linalg.norm(sole, axis=1)
        angle = np.arcsin(np.clip(sine, -_MOST_PITCH, _MOST_PITCH))
        across = rot.rotate(rot.multiply(world.rotations[:, joint], frame), rot.LEFT)
        upright = np.vecdot(across, np.cross(rot.UP, rot.unit(sole)))
        pitch = rot.about(across, angle * upright)
        radii = foot_pivots(rig)[2][:, k]
        levers = points[:, k] + radii * rot.UP - ankle[:, None]
        low = (rot.rotate(pitch[:, None], levers) - radii)[..., 1].min(axis=1) + ankle[:, 1] - floor
        lift = low * (rot.ease(low / max(snap, 1e-12)) - 1)
        turned = rot.multiply(pitch, rot.multiply(world.rotations[:, joint], frame))
        touched = weights[:, k] * ((lift != 0) | (angle != 0))
        goals.add(f"{side}_ankle", ankle + lift[:, None] * rot.UP, turned, touched)
    return goals
