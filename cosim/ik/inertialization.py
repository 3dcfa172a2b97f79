"""Inertialization: transitions with continuous position and velocity, and no foot sliding.

The new motion plays at once, and its offset from the old one decays to zero (Bollo, 2018). IK keeps
the feet on separately planned trajectories.
"""

from collections.abc import Sequence

import numpy as np

from cosim.arrays import Floats, Ints, Records, record
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, STATURE, Rig
from cosim.body.scalar import add, along, ease, mul, origin, quat, store, vec
from cosim.errors import InputError
from cosim.ik.foot_transition import FOOT, STANDING, move_foot, plan_steps
from cosim.ik.goals import Goals
from cosim.ik.legs import limit_legs
from cosim.ik.offset_decay import GAP, MOMENTUM, measure_offset, remaining_turn, velocity_decay
from cosim.ik.whole_body import solve_body
from cosim.jit import kernel

_SOFT = 0.98  # of a leg's length; beyond it a foot's goal is only approached
_LIFTED = 0.06  # an ankle this far above the ground bears no weight [m]
_EASING_IN = 0.06  # fade-in of the legs' joint limits, which the old motion may exceed [s]


def check_window(name: str, window: float) -> float:
    """Return a transition's duration [s], or raise if it is negative or not finite."""
    if not 0 <= window < np.inf:
        raise InputError(f"{name} must be 0 s or more, and finite, got {window}")
    return window


def inertialization_state(rig: Rig) -> Records:
    """Return (A,) inactive inertialization records, for an MMU to keep as its own state."""
    gaps = (len(rig.skeleton.names), *GAP)
    return np.zeros(
        len(rig), record(began=float, window=float, gaps=gaps, feet=np.dtype((FOOT, 2)))
    )


def begin_inertialization(
    rig: Rig, old: tuple[Pose, Pose], new: tuple[Pose, Pose], time: float, dt: float, window: float
) -> Records:
    """Start a transition in this frame, and return its (A,) inertialization records.

    Args:
        rig: The bodies.
        old: The two frames before this one.
        new: The new motion in this frame and the next.
        time: This frame's time [s].
        dt: The time between frames [s].
        window: The duration of the transition [s].
    """
    joins = inertialization_state(rig)
    joins["began"], joins["window"] = time, check_window("a join's window", window)
    poses = (*old, *new)
    ankles = np.stack([_ankles(rig, rig.to_world(pose)) for pose in poses], axis=2)
    _begin(np.stack([pose.data for pose in poses], axis=2), ankles, dt, joins)
    return joins


def root_alignment(
    rig: Rig, old: tuple[Pose, Pose], new: Sequence[Pose], dt: float, window: float
) -> Floats:
    """Return (A, 3) the horizontal root offset that best aligns a new motion with the old.

    It aligns a foot that is planted now and for most of the window. Without such a foot, it leaves
    the body the distance to speed up or slow down evenly.

    Args:
        rig: The bodies.
        old: The two frames before this one.
        new: The new motion at even times from now to the end of the window.
        dt: The time between frames [s].
        window: The duration of the transition [s].
    """
    before, last = (_ankles(rig, rig.to_world(pose))[..., 4:] for pose in old)
    ahead = np.stack([_ankles(rig, rig.to_world(pose))[..., 4:] for pose in new], axis=1)
    stands = np.linalg.norm(np.diff(ahead, axis=1), axis=-1) < STANDING * window / (len(new) - 1)
    stays = np.cumprod(stands, axis=1).mean(axis=1)
    stays *= np.linalg.norm(last - before, axis=-1) < STANDING * dt
    rows, foot = np.arange(len(rig)), np.argmax(stays - 0.1 * last[..., 1], axis=1)
    roots = [pose.translations[:, 0] for pose in (*old, new[0], new[-1])]
    evenly = ((roots[1] - roots[0]) * window / dt - (roots[3] - roots[2])) / 3
    shift = np.where(stays[rows, foot, None] > 0.5, (last - ahead[:, 0])[rows, foot], evenly)
    return np.asarray(shift * (1, 0, 1))


def apply_inertialization(
    rig: Rig,
    joins: Records,
    rows: Ints,
    pose: Pose,
    time: float,
    dt: float,
    feet: bool = True,
    limited: bool = False,
) -> None:
    """Add the decaying offsets of some rows' transitions to the new motion's pose, in place.

    Args:
        rig: The bodies of these rows.
        joins: The inertialization records of the whole batch.
        rows: (R,) the rows.
        pose: Their poses.
        time: This frame's time [s].
        dt: The time between frames [s].
        feet: Whether to keep the feet from sliding.
        limited: Whether to enforce hip and ankle joint limits, which the new motion respects.
    """
    left = joins["began"][rows] + joins["window"][rows] - time
    if left.max() <= 1e-9:
        return
    ankles, weights = _ankles(rig, rig.to_world(pose)), np.zeros((len(rows), 2))
    _apply(joins, rows, time, dt, rig.stature / STATURE, pose.data, ankles, weights)
    if feet:
        goals = Goals(len(rig))
        _within_reach(rig, pose, ankles[..., 4:], joins[rows], time)
        for k, side in enumerate(SIDES):
            turned = rot.multiply(ankles[:, k, :4], rig.frame(f"{side}_ankle")[1])
            goals.add(f"{side}_ankle", ankles[:, k, 4:], turned, weights[:, k])
        solve_body(rig, pose, goals)
    if limited:
        limit_legs(rig, pose, weights[:, 0] * rot.ease((time - joins["began"][rows]) / _EASING_IN))


def _ankles(rig: Rig, world: WorldPose) -> Floats:
    return np.ascontiguousarray(world.data[:, [rig.joint(f"{side}_ankle") for side in SIDES]])


def _within_reach(rig: Rig, pose: Pose, places: Floats, joins: Records, time: float) -> None:
    """Avoid knee pop: lower the hips toward planted feet, and pull (R, 2, 3) free ankles in."""
    world = rig.to_world(pose).positions
    hips, knees, ankles = (
        world[:, [rig.joint(f"{side}_{part}") for side in SIDES]]
        for part in ("hip", "knee", "ankle")
    )
    full = np.linalg.norm(knees - hips, axis=-1) + np.linalg.norm(ankles - knees, axis=-1)
    now, wanted = np.linalg.norm(ankles - hips, axis=-1), places - hips
    elapsed, feet = time - joins["began"], joins["feet"]
    left, apart = joins["window"] - elapsed, np.abs(feet["gap"][..., 3:]).max(axis=(1, 2, 3))
    # In mid-transition, a knee stays slightly bent while its foot has an offset to remove.
    soft = rot.ease(elapsed / 0.06) * rot.ease(left / 0.12) * rot.ease(apart / 0.3)
    now -= soft[:, None] * np.maximum(now - _SOFT * full, 0.0)
    distance, room = np.linalg.norm(wanted, axis=-1), np.maximum(0.7 * (full - now), 1e-6)
    more = np.maximum(distance - now, 0.0) * (left > 1e-9)[:, None]
    short = more - room * np.tanh(more / room)
    planted = 1.0 - rot.ease((places[..., 1] - feet["ground"]) / _LIFTED)
    drop = planted * short / np.maximum(-wanted[..., 1] / np.maximum(distance, 1e-6), 0.5)
    most = 0.1 * full[:, 0]
    drop = most * np.tanh(np.linalg.norm(drop, axis=1) / most)
    pose.translations[:, 0, 1] -= drop
    wanted[..., 1] += drop[:, None]
    over = np.maximum(np.linalg.norm(wanted, axis=-1) - (distance - short), 0.0) * (short > 0)
    places -= rot.unit(wanted) * over[..., None]


@kernel
def _begin(poses: Floats, ankles: Floats, dt: float, joins: Records) -> None:
    for row in range(len(joins)):
        for joint in range(poses.shape[1]):
            measure_offset(poses[row, joint], dt, joins[row]["gaps"][joint])
        plan_steps(joins[row]["feet"], ankles[row], dt, joins[row]["window"])


@kernel
def _apply(
    joins: Records,
    rows: Ints,
    time: float,
    dt: float,
    sizes: Floats,
    poses: Floats,
    ankles: Floats,
    weights: Floats,
) -> None:
    for index in range(len(rows)):
        join = joins[rows[index]]
        elapsed, window = time - join["began"], join["window"]
        if elapsed >= window - 1e-9:
            continue
        share, carried = (
            1.0 - ease(elapsed / window),
            velocity_decay(elapsed, min(window, MOMENTUM)),
        )
        # The horizontal velocity offset decays over the whole window.
        course = velocity_decay(elapsed, window)
        for joint in range(poses.shape[1]):
            own, gap = poses[index, joint], join["gaps"][joint]
            shift = (gap[1, 3] * course, gap[1, 4] * carried, gap[1, 5] * course)
            place = along(add(origin(own), shift), vec(gap[0, 3:]), share)
            store(own, mul(remaining_turn(gap, share, carried), quat(own)) + place)
        for k in range(2):
            move_foot(join["feet"][k], ankles[index, k], elapsed, dt, sizes[index])
        weights[index] = 1.0
