"""Anatomical axes of a skeleton, read from its geometry and its motion.

A skeleton's zero pose counts as evidence only when it is a standing body.
"""

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Records
from cosim.body import rotations as rot
from cosim.body.arm import ARM, set_medical_ranges
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError

Roles = dict[str, int]

MOST_FRAMES = 2000
"""About the most frames of a motion that are sampled."""
_USUAL_PRONATION = np.radians(25)  # estimate; used only for hands with no other evidence


def middle(world: WorldPose, roles: Roles, part: str) -> Floats:
    """Return the (F, 3) points halfway between a left and a right joint."""
    left, right = (world.positions[:, roles[f"{side}_{part}"]] for side in SIDES)
    return np.asarray(0.5 * (left + right))


def body_frame(world: WorldPose, roles: Roles, part: str) -> Floats:
    """Return (F, 4) frames with +Y along the trunk and +X across the hips or shoulders."""
    left, right = (world.positions[:, roles[f"{side}_{part}"]] for side in SIDES)
    return rot.frame(middle(world, roles, "shoulder") - middle(world, roles, "hip"), left - right)


def straightness(world: WorldPose, roles: Roles) -> Floats:
    """Score (F,) poses, up to 1 for straight legs, trunk and neck in one untwisted line."""
    points = world.positions
    hips, shoulders = middle(world, roles, "hip"), middle(world, roles, "shoulder")
    bones = [points[:, roles["head"]] - shoulders]
    for side in SIDES:
        hip, knee, ankle = (points[:, roles[f"{side}_{part}"]] for part in ("hip", "knee", "ankle"))
        bones += [hip - knee, knee - ankle]
    aligned = np.mean(np.sum(rot.unit(bones) * rot.unit(shoulders - hips), axis=-1), axis=0)
    twisted = rot.angle_between(*(body_frame(world, roles, part) for part in ("hip", "shoulder")))
    return np.asarray(aligned * np.cos(twisted / 2))


def neutral_of(skeleton: Skeleton, roles: Roles, motion: Pose) -> int | str:
    """Return "zero" if the zero pose is a standing body, or else the straightest frame."""
    if (
        not len(motion)
        or straightness(skeleton.zero_pose().to_world(skeleton.parents), roles)[0] > 0.9
    ):
        return "zero"
    step = len(motion) // MOST_FRAMES + 1
    return step * int(np.argmax(straightness(motion[::step].to_world(skeleton.parents), roles)))


def upright(skeleton: Skeleton, roles: Roles, pose: Pose) -> Pose:
    """Set a standing pose upright, facing +Z."""
    world = pose.to_world(skeleton.parents)
    up = rot.unit(middle(world, roles, "shoulder") - middle(world, roles, "ankle"))[0]
    # No real pose is exactly vertical, so snap a nearly aligned up vector to the axis.
    if np.abs(up).max() > np.cos(np.radians(12)):
        up = np.round(up)
    left = rot.rotate(body_frame(world, roles, "hip"), rot.LEFT)
    return pose.moved(rot.inverse(rot.frame(up, left)), 0.0)


def stature_of(world: WorldPose, roles: Roles) -> float:
    """Estimate body height from one pose's thighs, shins and trunk (Drillis and Contini)."""
    points = world.positions[0]
    legs = sum(
        np.linalg.norm(points[roles[f"{side}_knee"]] - points[roles[f"{side}_{end}"]])
        for side in SIDES
        for end in ("hip", "ankle")
    )
    trunk = np.linalg.norm(middle(world, roles, "shoulder") - middle(world, roles, "hip"))
    return float(legs / 2 + trunk) / (0.245 + 0.246 + 0.288)


def arm_axes(
    skeleton: Skeleton,
    roles: Roles,
    side: str,
    standing: WorldPose,
    motion: WorldPose,
    zero: bool,
    flexes: ArrayLike | None = None,
) -> Records:
    """Return one arm's ARM record, without its sizes.

    Args:
        skeleton: The skeleton.
        roles: Its roles.
        side: "left" or "right".
        standing: The reference pose.
        motion: Frames that show how the elbow bends.
        zero: Whether the reference is the zero pose, whose thumbs point forward by convention.
        flexes: The axis about which the elbow flexes, in the shoulder's space, if it is known.
    """
    arm = np.zeros((), ARM)
    arm["side"] = 1.0 if side == "left" else -1.0
    chest = arm["chest"] = roles["chest"]
    joints = [roles[f"{side}_{part}"] for part in ("shoulder", "elbow", "wrist")]
    shoulder, _, wrist = arm["shoulder"], arm["elbow"], arm["wrist"] = joints
    hand = arm["hand"] = _palm_joint(skeleton, wrist)
    if np.linalg.norm(np.diff(standing.positions[0, joints], axis=0), axis=1).min() < 1e-6:
        raise InputError(f"a bone of the {side} arm has no length")

    upper, fore = rot.unit(np.diff(standing.positions[0, joints], axis=0))
    arm["chest_frame"] = rot.inverse(standing.rotations[0, chest])
    # An arm that never bends is taken to bend forward.
    fallback = _seen_by(standing, shoulder, np.cross(rot.FORWARD, upper))[0]
    hinge = _seen_by(motion, shoulder, _bend_axes(motion, joints)).mean(axis=0) + 1e-3 * fallback
    hinge = hinge if flexes is None else -_across(flexes, _seen_by(standing, shoulder, upper)[0])
    arm["upper_frame"] = rot.frame(-_seen_by(standing, shoulder, upper)[0], hinge)

    fingers, thumb = _hand_geometry(skeleton, wrist, hand)
    if not fingers.any():
        fingers = _seen_by(standing, hand, fore)[0]
    if not thumb.any() and zero and abs(fore[2]) < 0.7:
        thumb = _seen_by(standing, hand, rot.FORWARD)[0]
    if not thumb.any():
        hinges = rot.rotate(motion.rotations[:, shoulder], hinge)
        usual = np.cross(fingers, _seen_by(motion, hand, hinges).mean(axis=0))
        thumb = rot.rotate(rot.about(rot.unit(fingers), arm["side"] * _USUAL_PRONATION), usual)
    arm["hand_frame"] = rot.frame(-fingers, np.cross(thumb, fingers))
    set_medical_ranges(arm)
    return arm


def knee_axis(
    roles: Roles, side: str, stance: WorldPose, motion: WorldPose, flexes: ArrayLike | None = None
) -> Floats:
    """Return a knee's hinge axis in the stance, which points roughly to the left."""
    joints = [roles[f"{side}_{part}"] for part in ("hip", "knee", "ankle")]
    seen = -_seen_by(motion, joints[0], _bend_axes(motion, joints)).mean(axis=0)
    if flexes is not None:
        thigh = np.subtract(*stance.positions[0, joints[:2]])
        seen = 1e6 * _across(flexes, _seen_by(stance, joints[0], thigh)[0])
    return rot.rotate(stance.rotations[0, joints[0]], seen) + 1e-3 * rot.LEFT


def hinges_of(rig: Rig) -> dict[str, Floats]:
    """Return the (3,) flexion axis of each elbow and knee, in its shoulder's or hip's space."""
    return {
        f"{side}_{part}": sign * rot.rotate(rig.frame(f"{side}_{above}")[1][0], rot.LEFT)
        for side in SIDES
        for part, above, sign in (("elbow", "shoulder", -1), ("knee", "hip", 1))
    }


def _across(axis: ArrayLike, bone: Floats) -> Floats:
    if abs(rot.unit(axis) @ rot.unit(bone)) > 0.8:
        raise InputError(
            f"the hinge {np.asarray(axis).tolist()} runs along its bone, not across it"
        )
    return rot.unit(axis)


def _seen_by(world: WorldPose, joint: int, vectors: Floats) -> Floats:
    return rot.rotate(rot.inverse(world.rotations[:, joint]), vectors)


def _bend_axes(world: WorldPose, joints: list[int]) -> Floats:
    """Return (F, 3) hinge axes, weighted so that a nearly straight limb counts for nothing."""
    bones = rot.unit(np.diff(world.positions[:, joints], axis=1))
    axes = np.cross(bones[:, 1], bones[:, 0])
    weights = np.maximum(np.linalg.norm(axes, axis=1, keepdims=True) - 0.2, 0.0)
    return np.asarray(rot.unit(axes) * weights)


def _palm_joint(skeleton: Skeleton, wrist: int) -> int:
    """Some skeletons twist the wrist at one joint and bend it at a second, in the same place."""
    for child in np.flatnonzero(skeleton.parents == wrist):
        if not skeleton.offsets[child].any() and "thumb" not in skeleton.names[child].lower():
            return int(child)
    return wrist


def _hand_geometry(skeleton: Skeleton, wrist: int, hand: int) -> tuple[Floats, Floats]:
    """Return vectors toward the fingers and the thumb side in the palm's space, or zeros."""
    places = skeleton.zero_pose().to_world(skeleton.parents).positions[0]
    places = places - places[wrist]
    below = skeleton.descendants(wrist)

    def first(*words: str) -> Floats:
        for joint in below:
            if any(word in skeleton.names[joint].lower() for word in words):
                return np.asarray(places[joint] if places[joint].any() else skeleton.tips[joint])
        return np.zeros(3)

    index, little = first("index", "phalangeal_2"), first("pinky", "phalangeal_5")
    ways = [first("middle", "phalangeal_3"), index, skeleton.tips[hand]]
    fingers = next((way for way in ways if way.any()), np.zeros(3))
    thumb = index - little if index.any() and little.any() else first("thumb", "metacarpal_1")
    return fingers, thumb
