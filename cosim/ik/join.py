"""Joins a new motion to the last without a jump in place or speed, and without sliding feet.

The new motion plays at once, and its difference from the old one dies away (inertialisation;
Bollo, 2018). A foot's difference is held while it stands, and goes in its next swing. If none
comes in time, it takes a step.
"""

import math

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import (
    Quat,
    Vec,
    add,
    along,
    clamp,
    ease,
    from_rotvec,
    inverse,
    mul,
    norm,
    origin,
    quat,
    scale,
    store,
    sub,
    to_rotvec,
    vec,
)
from cosim.ik.goals import Goals
from cosim.ik.whole_body import solve_body
from cosim.jit import helper, kernel

MOMENTUM = 0.3
"""The longest time [s] in which the old motion's speed dies away."""
STANDING = 0.45
"""An ankle that is slower than this stands [m/s]."""
_STEP, _LIFT = 0.4, 0.06  # the longest time of a step [s], and its height [m]
_FOOT = record(
    gap=(2, 6),  # its turn and shift from the new motion, and their speeds
    steps_at=float,  # [s]
    last=3,  # where the new motion had it a frame ago
    ground=float,  # the height of the lowest ankle at the start
)


def join_state(rig: Rig) -> Records:
    """Return (A,) records for joins that have not begun. An MMU keeps them as its own state."""
    gaps = (len(rig.skeleton.names), 2, 6)
    return np.zeros(
        len(rig), record(began=float, window=float, gaps=gaps, feet=np.dtype((_FOOT, 2)))
    )


def begin_join(
    rig: Rig, old: tuple[Pose, Pose], new: tuple[Pose, Pose], time: float, dt: float, window: float
) -> Records:
    """Return (A,) joins that begin in this frame.

    Args:
        rig: The bodies.
        old: The two frames before this one.
        new: The new motion in this frame and the next.
        time: This frame's time [s].
        dt: The time between frames [s].
        window: How long the join takes [s].
    """
    joins = join_state(rig)
    joins["began"], joins["window"] = time, window
    poses = (*old, *new)
    ankles = np.stack([_ankles(rig, rig.to_world(pose)) for pose in poses], axis=2)
    _begin(np.stack([pose.data for pose in poses], axis=2), ankles, dt, joins)
    return joins


def foothold(rig: Rig, old: tuple[Pose, Pose], new: Floats, dt: float, step: float) -> Floats:
    """Return (A, 3) the shift that puts a new motion onto the foot that it can best go on from.

    That is one which stands now, and stays longest in `new`: (A, K, 2, 3) the places of its ankles
    from now on, every `step` seconds. If no foot stands in both, the shift is zero.
    """
    before, last = (_ankles(rig, rig.to_world(pose))[..., 4:] for pose in old)
    stands = np.linalg.norm(np.diff(new, axis=1), axis=-1) < STANDING * step
    stays = np.cumprod(stands, axis=1).sum(axis=1)
    stays *= np.linalg.norm(last - before, axis=-1) < STANDING * dt
    rows, foot = np.arange(len(rig)), np.argmax(stays - last[..., 1], axis=1)
    return np.asarray((last - new[:, 0])[rows, foot] * (1, 0, 1) * (stays[rows, foot, None] > 0))


def apply_join(
    rig: Rig, joins: Records, rows: Ints, pose: Pose, time: float, dt: float, feet: bool = True
) -> None:
    """Lay what is left of some rows' joins over this frame of the new motion, in place.

    Args:
        rig: The bodies of these rows.
        joins: The joins of the whole batch.
        rows: (R,) the rows.
        pose: Their poses.
        time: This frame's time [s].
        dt: The time between frames [s].
        feet: Whether to keep the feet from sliding.
    """
    left = joins["began"][rows] + joins["window"][rows] - time
    if left.max() <= 1e-9:
        return
    ankles, weights = _ankles(rig, rig.to_world(pose)), np.zeros((len(rows), 2))
    _apply(joins, rows, time, dt, pose.data, ankles, weights)
    if feet:
        goals = Goals(len(rig))
        for k, side in enumerate(SIDES):
            turned = rot.multiply(ankles[:, k, :4], rig.frame(f"{side}_ankle")[1])
            goals.add(f"{side}_ankle", ankles[:, k, 4:], turned, weights[:, k])
        _within_reach(rig, pose, ankles[..., 4:], weights)
        solve_body(rig, pose, goals)


def _ankles(rig: Rig, world: WorldPose) -> Floats:
    return np.ascontiguousarray(world.data[:, [rig.joint(f"{side}_ankle") for side in SIDES]])


def _within_reach(rig: Rig, pose: Pose, places: Floats, weights: Floats) -> None:
    """Lower the body a little where a leg would have to snap straight to reach its foot."""
    world = rig.to_world(pose).positions
    hips, knees, ankles = (
        world[:, [rig.joint(f"{side}_{part}") for side in SIDES]]
        for part in ("hip", "knee", "ankle")
    )
    full = np.linalg.norm(knees - hips, axis=-1) + np.linalg.norm(ankles - knees, axis=-1)
    now, wanted = np.linalg.norm(ankles - hips, axis=-1), places - hips
    distance, room = np.linalg.norm(wanted, axis=-1), np.maximum(0.7 * (full - now), 1e-6)
    more = np.maximum(distance - now, 0.0)
    short = more - room * np.tanh(more / room)
    drop = short * np.maximum(-wanted[..., 1] / np.maximum(distance, 1e-6), 0.0) * (weights > 0)
    most = 0.1 * full[:, 0]
    pose.translations[:, 0, 1] -= most * np.tanh(np.linalg.norm(drop, axis=1) / most)


@kernel
def _begin(poses: Floats, ankles: Floats, dt: float, joins: Records) -> None:
    for row in range(len(joins)):
        join = joins[row]
        for joint in range(poses.shape[1]):
            _measure(poses[row, joint], dt, join["gaps"][joint])
        feet, step = join["feet"], min(_STEP, 0.5 * join["window"])
        for k in range(2):
            own, other = ankles[row, k], ankles[row, 1 - k]
            _measure(own, dt, feet[k]["gap"])
            store(feet[k]["last"], sub(origin(own[2]), sub(origin(own[3]), origin(own[2]))))
            feet[k]["ground"] = min(own[1, 5], own[2, 5], other[1, 5], other[2, 5])
        # The foot with the longer way goes first, unless the other has none.
        ways = _way(feet[0]), _way(feet[1])
        for k in range(2):
            late = ways[k] <= ways[1 - k] or ways[1 - k] < 0.01
            moving = norm(sub(origin(ankles[row, k, 1]), origin(ankles[row, k, 0]))) > STANDING * dt
            late = late and not (k == 0 and ways[0] == ways[1])
            feet[k]["steps_at"] = 0.0 if moving else join["window"] - step * (1.0 if late else 2.0)


@helper
def _way(foot: Record) -> float:
    return math.hypot(foot["gap"][0, 3], foot["gap"][0, 5])


@helper
def _measure(frames: Floats, dt: float, gap: Floats) -> None:
    """Compare where two old (7,) transforms lead with two new ones."""
    spin = mul(quat(frames[1]), inverse(quat(frames[0])))
    speed = sub(origin(frames[1]), origin(frames[0]))
    turned, place = mul(spin, quat(frames[1])), add(origin(frames[1]), speed)
    turn, shift = mul(turned, inverse(quat(frames[2]))), sub(place, origin(frames[2]))
    next_turn = mul(mul(spin, turned), inverse(quat(frames[3])))
    next_shift = sub(add(place, speed), origin(frames[3]))
    store(gap[0], to_rotvec(turn) + shift)
    spins = scale(to_rotvec(mul(next_turn, inverse(turn))), 1.0 / dt)
    store(gap[1], spins + scale(sub(next_shift, shift), 1.0 / dt))


@helper
def _turn_left(gap: Floats, share: float, drift: float) -> Quat:
    return mul(from_rotvec(scale(vec(gap[1]), drift)), from_rotvec(scale(vec(gap[0]), share)))


@helper
def _shift_left(gap: Floats, share: float, drift: float) -> Vec:
    return along(scale(vec(gap[0, 3:]), share), vec(gap[1, 3:]), drift)


@helper
def _drift(elapsed: float, span: float) -> float:
    """Start at 0 with a slope of 1, and be back at rest at 0 after `span`."""
    return elapsed * max(1.0 - elapsed / span, 0.0) ** 3


@kernel
def _apply(
    joins: Records,
    rows: Ints,
    time: float,
    dt: float,
    poses: Floats,
    ankles: Floats,
    weights: Floats,
) -> None:
    for index in range(len(rows)):
        join = joins[rows[index]]
        elapsed, window = time - join["began"], join["window"]
        if elapsed >= window - 1e-9:
            continue
        share, drift = 1.0 - ease(elapsed / window), _drift(elapsed, min(window, MOMENTUM))
        # A body takes longer to change its course than a limb does.
        course = _drift(elapsed, min(window, 2.0 * MOMENTUM))
        for joint in range(poses.shape[1]):
            own, gap = poses[index, joint], join["gaps"][joint]
            turned = mul(_turn_left(gap, share, drift), quat(own))
            store(own, turned + add(origin(own), _shift_left(gap, share, course)))
        for k in range(2):
            _move_foot(join["feet"][k], ankles[index, k], elapsed, window, dt)
            weights[index, k] = 1.0


@helper
def _move_foot(foot: Record, ankle: Floats, elapsed: float, window: float, dt: float) -> None:
    """Turn the new motion's (7,) ankle into the goal for it."""
    place, gap, step = origin(ankle), foot["gap"], min(_STEP, 0.5 * window)
    if norm(sub(place, vec(foot["last"]))) > STANDING * dt:
        foot["steps_at"] = min(foot["steps_at"], elapsed)
    store(foot["last"], place)
    progress = clamp((elapsed - foot["steps_at"]) / step, 0.0, 1.0)
    share = 1.0 - ease(progress)
    drift = _drift(elapsed, min(step, MOMENTUM) if foot["steps_at"] == 0.0 else min(step, 0.1))
    x, y, z = _shift_left(gap, 1.0 - ease(1.25 * progress - 0.1), drift)
    y += gap[0, 4] * (share - (1.0 - ease(1.25 * progress - 0.1)))
    # It is lifted only as far as it is not in the air anyway.
    lift = _LIFT * ease(_way(foot) / 0.08) * math.sin(math.pi * ease(progress))
    air = max(place[1] + y - foot["ground"], 0.0)
    y += lift / (1.0 + (air / _LIFT) ** 2)
    store(ankle, mul(_turn_left(gap, share, drift), quat(ankle)) + add(place, (x, y, z)))
