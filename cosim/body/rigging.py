"""Builds a rig: axes, a stance, capsules and sites for a skeleton.

Sizes are fractions of stature. Lengths follow Drillis and Contini; thicknesses are estimates.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body import axes
from cosim.body import rotations as rot
from cosim.body.axes import Roles
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SEGMENT, SEGMENTS, SIDES, Rig
from cosim.body.roles import find_roles
from cosim.body.sites import sites_of
from cosim.body.skeleton import Skeleton

_HAND_LENGTH, _ANKLE_HEIGHT = 0.108, 0.039
# From ankle to toe on the floor: the usual direction, and the most that it strays from ahead.
_FLAT_FOOT, _STEEPEST_FOOT = np.array([0.0, -0.45, 0.9]), np.radians(60)
_ARM_RADII = (0.025, 0.02, 0.011)
# Capsules across the trunk: height from hips (0) to shoulders (1), half length, radius.
_TRUNK = {
    "pelvis": (0.06, 0.032, 0.060),
    "abdomen": (0.33, 0.024, 0.056),
    "ribs": (0.58, 0.026, 0.060),
    "chest": (0.82, 0.030, 0.059),
}


def build_rig(
    skeleton: Skeleton,
    motion: Pose | None = None,
    stature: float | None = None,
    roles: Roles | None = None,
    *,
    neutral: int | str | None = None,
    hinges: Mapping[str, Sequence[float]] | None = None,
) -> Rig:
    """Build a rig for a skeleton that is in metres.

    Args:
        skeleton: A humanoid.
        motion: Frames of its motion, which show how its joints bend.
        stature: Its height [m]; estimated from its bones if not given.
        roles: Its roles, if they are known.
        neutral: The frame in which it stands, or "zero" for its zero pose, if that is known.
        hinges: Any known axes of elbows and knees, as `axes.hinges_of` gives them.
    """
    roles = roles or find_roles(skeleton, motion)
    motion = skeleton.zero_pose() if motion is None or not len(motion) else motion
    neutral = axes.neutral_of(skeleton, roles, motion) if neutral is None else neutral
    hinges = hinges or {}
    zero = neutral == "zero"
    reference = axes.upright(skeleton, roles, skeleton.zero_pose() if zero else motion[[neutral]])
    motion = motion[:: len(motion) // axes.MOST_FRAMES + 1]
    standing, moving = reference.to_world(skeleton.parents), motion.to_world(skeleton.parents)
    stature = stature or axes.stature_of(standing, roles)

    arms = np.stack(
        [
            axes.arm_axes(skeleton, roles, s, standing, moving, zero, hinges.get(f"{s}_elbow"))
            for s in SIDES
        ]
    )
    arms["hand_length"] = _HAND_LENGTH * stature
    arms["radii"] = np.multiply(_ARM_RADII, stature)
    stance = _stance(skeleton, roles, arms, reference, stature, zero)
    world = stance.to_world(skeleton.parents)
    found = _trunk(skeleton, roles, world, stature) | _legs(roles, world, moving, stature, hinges)
    found |= _arms(arms, world)
    segments = np.stack([found[name] for name in SEGMENTS])
    sites = sites_of(found, skeleton, roles, world, stature)
    per_row = (skeleton.tips[None].copy(), arms[None], segments[None], sites[None])
    return Rig(skeleton, roles, np.array([stature]), stance, *per_row)


def _stance(
    skeleton: Skeleton, roles: Roles, arms: Records, pose: Pose, stature: float, zero: bool
) -> Pose:
    """Stand the reference pose on the floor, with straight legs and loosely hanging arms."""
    pose = pose.copy()

    def world() -> WorldPose:
        return pose.to_world(skeleton.parents)

    def orient(joint: int, rotation: Floats) -> None:
        parent = world().rotations[0, skeleton.parents[joint]]
        pose.rotations[0, joint] = rot.multiply(rot.inverse(parent), rotation)

    def aim(joint: int, child: int, direction: Floats) -> None:
        now = world()
        swing = rot.arc(now.positions[0, child] - now.positions[0, joint], direction)
        orient(joint, rot.multiply(swing, now.rotations[0, joint]))

    for side, arm in zip(SIDES, arms, strict=True):
        hip, knee, ankle = (roles[f"{side}_{part}"] for part in ("hip", "knee", "ankle"))
        # A foot rolls with a leg that is spread, as in CMU's zero pose.
        spread = world().positions[0, ankle] - world().positions[0, hip]
        roll = rot.arc(spread * (abs(spread[0]) > -0.2 * spread[1], 1.0, 0.0), -rot.UP)
        foot = rot.multiply(roll, world().rotations[0, ankle])
        aim(hip, knee, np.array([0.02 * arm["side"], -1.0, 0.02]))
        aim(knee, ankle, np.array([0.0, -1.0, -0.08]))
        orient(ankle, foot)
        # The straightest frame of a run or a jump may have a foot in the air, with its toes down.
        ahead = world().positions[0, roles.get(f"{side}_toe", ankle)] - world().positions[0, ankle]
        if not zero and ahead[2] < np.cos(_STEEPEST_FOOT) * np.linalg.norm(ahead):
            aim(ankle, roles[f"{side}_toe"], _FLAT_FOOT)

        upper = rot.from_euler("ZXY", np.radians([7, 3, -12]) * [arm["side"], 1, arm["side"]])
        fore = rot.multiply(upper, rot.about(rot.LEFT, np.radians(-17)))
        hand = rot.multiply(fore, rot.about(rot.UP, np.radians(-10) * arm["side"]))
        orient(arm["shoulder"], rot.multiply(upper, rot.inverse(arm["upper_frame"])))
        aim(arm["elbow"], arm["wrist"], rot.rotate(fore, -rot.UP))
        pose.rotations[0, arm["hand"]] = rot.IDENTITY
        orient(arm["wrist"], rot.multiply(hand, rot.inverse(arm["hand_frame"])))

    below = axes.middle(world(), roles, "hip")[0]
    below[1] = axes.middle(world(), roles, "ankle")[0, 1] - _ANKLE_HEIGHT * stature
    return pose.moved(rot.IDENTITY, -below)


def _capsule(
    world: WorldPose, joint: int, frame: Floats, ends: tuple[Floats, Floats], radius: float
) -> Records:
    """Attach a capsule, given in world space in the stance, to a joint."""
    back = rot.inverse(world.rotations[0, joint])
    start, end = rot.rotate(back, np.array(ends) - world.positions[0, joint])
    return np.array((joint, rot.multiply(back, frame), start, end, radius), SEGMENT)


def _trunk(skeleton: Skeleton, roles: Roles, world: WorldPose, size: float) -> dict[str, Records]:
    points = world.positions[0]
    hips, shoulders = (axes.middle(world, roles, part)[0] for part in ("hip", "shoulder"))
    line = skeleton.lineage(roles["chest"])
    spine = line[line.index(roles["pelvis"]) :] if roles["pelvis"] in line else line
    found = {}
    for name, (height, half, radius) in _TRUNK.items():
        centre = hips + height * (shoulders - hips)
        # Shoulder joints lie toward the back of the chest.
        centre[2] += 0.012 * size * height
        under = [joint for joint in spine if points[joint, 1] <= centre[1]] or spine[:1]
        joint = roles["pelvis"] if name == "pelvis" else under[-1]
        ends = (centre - half * size * rot.LEFT, centre + half * size * rot.LEFT)
        found[name] = _capsule(world, joint, rot.IDENTITY, ends, radius * size)

    skull = points[roles["head"]].copy()
    skull[1] = np.clip(0.935 * size, skull[1], skull[1] + 0.06 * size)
    ends = (skull - 0.016 * size * rot.UP, skull + 0.016 * size * rot.UP)
    found["head"] = _capsule(world, roles["head"], rot.IDENTITY, ends, 0.05 * size)
    ends = (skull - np.array([0.0, 0.03, 0.012]) * size, shoulders)
    frame = rot.frame(ends[0] - ends[1], rot.LEFT)
    # On the middle one of its joints, it stays closest to both the chest and the head.
    neck = [joint for joint in skeleton.lineage(roles["head"])[:-1] if joint >= roles["neck"]]
    carrier = neck[len(neck) // 2] if neck else roles["neck"]
    found["neck"] = _capsule(world, carrier, frame, ends, 0.029 * size)
    return found


def _legs(
    roles: Roles,
    world: WorldPose,
    moving: WorldPose,
    size: float,
    hinges: Mapping[str, Sequence[float]],
) -> dict[str, Records]:
    found = {}
    for side in SIDES:
        joints = [roles[f"{side}_{part}"] for part in ("hip", "knee", "ankle")]
        points = world.positions[0, joints]
        hinge = axes.knee_axis(roles, side, world, moving, hinges.get(f"{side}_knee"))
        for k, (part, radius) in enumerate((("thigh", 0.043), ("shin", 0.03))):
            frame, ends = rot.frame(points[k] - points[k + 1], hinge), (points[k], points[k + 1])
            found[f"{side}_{part}"] = _capsule(world, joints[k], frame, ends, radius * size)
        sole = points[2] - 0.019 * size * rot.UP
        # Toes bend, so the foot's capsule ends at their joint.
        toe = roles.get(f"{side}_toe")
        length = 0.097 * size if toe is None else world.positions[0, toe, 2] - points[2, 2]
        length = np.clip(length, 0.05 * size, 0.097 * size)
        ends = (sole - 0.015 * size * rot.FORWARD, sole + length * rot.FORWARD)
        found[f"{side}_foot"] = _capsule(world, joints[2], rot.IDENTITY, ends, 0.02 * size)
    return found


def _arms(arms: Records, world: WorldPose) -> dict[str, Records]:
    found = {}
    for side, arm in zip(SIDES, arms, strict=True):
        joints = [arm["shoulder"], arm["elbow"], arm["hand"]]
        shoulder, elbow, wrist = world.positions[0, joints]
        upper = rot.multiply(world.rotations[0, joints[0]], arm["upper_frame"])
        fore = rot.frame(elbow - wrist, rot.rotate(upper, rot.LEFT))
        hand = rot.multiply(world.rotations[0, joints[2]], arm["hand_frame"])
        tip = wrist - rot.rotate(hand, rot.UP) * (arm["hand_length"] - arm["radii"][2])
        ends = ((shoulder, elbow), (elbow, wrist), (wrist, tip))
        for k, part in enumerate(("upper_arm", "forearm", "hand")):
            frame = (upper, fore, hand)[k]
            found[f"{side}_{part}"] = _capsule(world, joints[k], frame, ends[k], arm["radii"][k])
    return found
