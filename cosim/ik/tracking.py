"""Takes each limb and the trunk from its last answer toward IK's target, within speed limits.

This is differential IK with a feed-forward term. A target that moves as a body can is met
exactly. Where it leaps, as when an elbow changes sides, the limb travels there. Whatever the given
pose does itself is allowed on top, so that is never smoothed. The limits are estimates.
"""

import math
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.per_rig import per_rig
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.scalar import (
    IDENTITY,
    ZERO,
    Vec,
    add,
    along,
    from_rotvec,
    inverse,
    mul,
    norm,
    normalised,
    origin,
    quat,
    rotate,
    slerp,
    store,
    sub,
    to_rotvec,
)
from cosim.ik.layout import layout_of
from cosim.jit import helper, kernel

GROUPS = 5
"""The four limbs, and then the spine with the neck."""
SPEED, ACCELERATION = 18.0, 220.0
"""The most that IK adds to a joint's speed [rad/s], and to that of a hand or the head [m/s²]."""
FAR = 0.6
"""A body that goes so far in one frame has been put there [m]."""
CATCH_UP, _BRAKING = 5.0, 15.0  # toward a target that has leapt [rad/s, rad/s²]
_GROPING = 0.04  # the same in one frame, against an object that it must not pass through [rad]
_PUSH = 1.5  # how much faster than its target a contact or a limit may move a limb [m/s]
_LEAST_LEVER = 0.08  # of the stature
_PUSHED = 0.2  # the least lever that counts for a push, or a hand would spin on its wrist [m]
_SLIGHT = 0.002  # a shorter push does not count as one [m]
_STICKING = 0.25  # under a still target, a limb that leans on something slides no slower [m/s]
_LANDING = 0.01  # [m]
_LEAP = 0.2  # in one frame [rad]
_FOLDING = 0.1  # the least that a limb's end moves for a turn of its joints [m/rad]


class History(NamedTuple):
    """The last two frames of a solve, the older first."""

    given: tuple[Pose, Pose]
    targets: tuple[Pose, Pose]
    answers: tuple[Pose, Pose]

    def after(self, given: Pose, target: Pose, answer: Pose) -> "History":
        """Return it one frame later."""
        return History((self.given[1], given), (self.targets[1], target), (self.answers[1], answer))


class Tracked(NamedTuple):
    """One frame's step.

    Attributes:
        pose: Where it leads.
        moved: (A, GROUPS) the groups that are not as given.
        leapt: (A, GROUPS) those whose targets have leapt.
        errors: (A, GROUPS) how far each was from its target in the last frame [rad].
        room: (A, GROUPS) how far each one's end may go in this frame if something pushes it [m].
        sticking: (A, GROUPS) the least that it then slides; it does not creep by less [m].
    """

    pose: Pose
    moved: Mask
    leapt: Mask
    errors: Floats
    room: Floats
    sticking: Floats


def track(rig: Rig, past: History, given: Pose, target: Pose, blocked: Mask, dt: float) -> Tracked:
    """Step toward a target. (A, GROUPS) `blocked` groups lie against an object."""
    (moved, leapt), (errors, room, sticking) = (
        np.zeros((2, *blocked.shape), bool),
        np.zeros((3, *blocked.shape)),
    )
    found = Tracked(target.copy(), moved, leapt, errors, room, sticking)
    (g2, g1), (t2, t1), (a2, a1) = ((older.data, newer.data) for older, newer in past)
    poses = (g2, g1, given.data, t2, t1, a2, a1, found.pose.data)
    _track(*_groups(rig), *poses, blocked, dt, moved, leapt, errors, room, sticking)
    return found


def moved_groups(rig: Rig, first: Pose, second: Pose) -> Mask:
    """Return (A, GROUPS) where two poses differ."""
    moved = np.zeros((len(first), GROUPS), bool)
    _moved(*_groups(rig)[:2], first.data, second.data, moved)
    return moved


@per_rig
def limb_masks(rig: Rig) -> Floats:
    """Return (4, J) 1 for the joints of each limb's group."""
    (order, spans, _), joints = _groups(rig), np.arange(len(rig.skeleton.names))
    return np.array([np.isin(joints, order[first:last]) for first, last in spans[:4]], float)


def bound_pushes(rig: Rig, last: Pose, tracked: Tracked, pose: Pose, ends: bool) -> Mask:
    """Slow the groups that contacts or limits have moved, in place. Return the (A,) rows moved.

    They fall back toward the last pose, which was clear. Without `ends`, hands and feet may not
    leave their goals for that, and only the push is shortened.
    """
    pushed = np.zeros(len(pose), bool)
    _bound_pushes(
        *_groups(rig),
        tracked.room,
        tracked.sticking,
        ends,
        last.data,
        tracked.pose.data,
        pose.data,
        pushed,
    )
    return pushed


@per_rig
def _groups(rig: Rig) -> tuple[Ints, Ints, Floats]:
    """Return the joints in order, each group's span in that, and (A, J) each joint's lever [m]."""
    layout, places = layout_of(rig), rig.to_world(rig.stance).positions
    body, limbs = layout.bodies[0], layout.limbs[0]
    spans = np.array([*zip(limbs["first"], limbs["last"], strict=True), (body["spine"], 0)])
    spans[-1, 1] = body["crown"]
    # A leg's joints mostly turn against each other over a foot that stays, so the knee counts.
    ends = [*limbs["tip"][:2], *limbs["middle"][2:], body["head"]]
    least = _LEAST_LEVER * rig.stature[:, None]
    levers = np.zeros(places.shape[:2]) + least
    for group, ((first, last), end) in enumerate(zip(spans, ends, strict=True)):
        joints = np.intersect1d(layout.order[first:last], rig.skeleton.lineage(end))
        way = np.linalg.norm(places[:, joints] - places[:, [end]], axis=2)
        levers[:, joints] = np.maximum(way + least * (group < 2), least)
    return layout.order, spans, levers


@kernel
def _moved(order: Ints, spans: Ints, first: Floats, second: Floats, moved: Mask) -> None:
    for row in range(len(moved)):
        for group in range(GROUPS):
            for j in order[spans[group, 0] : spans[group, 1]]:
                moved[row, group] |= quat(first[row, j]) != quat(second[row, j])


@helper
def _step(start: Floats, end: Floats) -> Vec:
    return to_rotvec(mul(quat(end), inverse(quat(start))))


@helper
def _estimate(
    joints: Ints, levers: Floats, before: Floats, last: Floats, pose: Floats
) -> tuple[float, float, float]:
    """Return, without trigonometry, a group's change of step [m], longest turn [rad] and step [m].

    They hold for small turns, and the first is an upper bound.
    """
    change = fastest = travel = 0.0
    for j in joints:
        new, old = (
            mul(quat(pose[j]), inverse(quat(last[j]))),
            mul(quat(last[j]), inverse(quat(before[j]))),
        )
        turn = 2.0 * norm(new[1:])
        change += 2.0 * levers[j] * norm(mul(new, inverse(old))[1:])
        fastest, travel = max(fastest, turn), travel + max(levers[j], _PUSHED) * turn
    return change, fastest, travel


@helper
def _jolt(before: Floats, last: Floats, pose: Floats) -> float:
    """Return the second difference of the root's place in three poses, past a landing's [m]."""
    change = sub(sub(origin(pose[0]), origin(last[0])), sub(origin(last[0]), origin(before[0])))
    return max(norm(change) - _LANDING, 0.0)


@kernel
def _track(
    order: Ints,
    spans: Ints,
    levers: Floats,
    given2: Floats,
    given1: Floats,
    given: Floats,
    target2: Floats,
    target1: Floats,
    answer2: Floats,
    answer1: Floats,
    poses: Floats,
    blocked: Mask,
    dt: float,
    moved: Mask,
    leapt: Mask,
    errors: Floats,
    room: Floats,
    sticking: Floats,
) -> None:
    for index in range(GROUPS * len(poses)):
        row, group = index // GROUPS, index % GROUPS
        joints, pose, last = order[spans[group, 0] : spans[group, 1]], poses[row], answer1[row]
        changed, error, leap = False, 0.0, 0.0
        for j in joints:
            changed |= quat(pose[j]) != quat(given[row, j]) or quat(last[j]) != quat(given1[row, j])
            if quat(last[j]) != quat(target1[row, j]):
                error = max(error, norm(_step(last[j], target1[row, j])))
        room[row, group] = _PUSH * dt
        if not changed:
            continue
        moved[row, group], errors[row, group] = True, error
        way = sub(origin(given[row, 0]), origin(given1[row, 0]))
        # The trunk may carry a limb into an object.
        pushing = _PUSH * dt + 2.0 * norm(sub(origin(pose[0]), origin(last[0])))
        change, fastest, travel = _estimate(joints, levers[row], answer2[row], last, pose)
        if error == 0.0 and change < ACCELERATION * dt * dt and fastest < min(SPEED * dt, _LEAP):
            leapt[row, group] = norm(way) > FAR
            room[row, group] = travel + min(pushing, ACCELERATION * dt * dt)
            continue
        for j in joints:
            leap = max(leap, norm(_step(target1[row, j], pose[j])))
        # A limb may make up for a jolt of the root, if the given pose has that too.
        jolt = _jolt(given2[row], given1[row], given[row])
        jolt = min(jolt, _jolt(target2[row], target1[row], pose))
        closing = min(CATCH_UP, math.sqrt(2.0 * _BRAKING * error)) * dt
        closing = min(closing, _GROPING) if blocked[row, group] else closing
        left = 1.0 - closing / error if closing < error else 0.0
        past = (given2[row], given1[row], given[row], target1[row], answer2[row], last)
        sticking[row, group] = _STICKING * dt * (leap < 1e-12 and not blocked[row, group])
        leapt[row, group] = leap > _LEAP or norm(way) > FAR
        wanted, taken = _advance(joints, levers[row], past, pose, left, jolt, 2 <= group < 4, dt)
        # A push never adds to the speed of the last.
        most = wanted + pushing
        room[row, group] = min(max(most, taken), taken + ACCELERATION * dt * dt)


@helper
def _advance(
    joints: Ints,
    levers: Floats,
    past: tuple[Floats, Floats, Floats, Floats, Floats, Floats],
    pose: Floats,
    left: float,
    jolt: float,
    is_leg: bool,
    dt: float,
) -> tuple[float, float]:
    """Turn a group's targets into its answer. Return how far its end should go, and may have [m].

    `left` is the share of the last frame's error that stays.
    """
    given2, given1, given, target1, answer2, answer1 = past
    change = fastest = travel = 0.0
    # The group as a chain, once as it is wanted and once as it would coast.
    turn, coasting, gap = IDENTITY, IDENTITY, ZERO
    for j in joints:
        wanted = along(_step(answer1[j], pose[j]), _step(answer1[j], target1[j]), -left)
        fastest = max(fastest, norm(wanted))
        travel += max(levers[j], _PUSHED) * norm(wanted)
        gap = add(gap, sub(rotate(turn, origin(pose[j])), rotate(coasting, origin(pose[j]))))
        turn = mul(turn, mul(from_rotvec(wanted), quat(answer1[j])))
        again = mul(quat(answer1[j]), mul(inverse(quat(answer2[j])), quat(answer1[j])))
        coasting, change = mul(coasting, again), max(change, norm(gap))
    if len(joints):
        change = max(
            change, norm(gap) + levers[joints[-1]] * norm(to_rotvec(mul(turn, inverse(coasting))))
        )
    most_change, most = ACCELERATION * dt * dt + jolt / _FOLDING, SPEED * dt + jolt / _FOLDING
    # A leg that lagged or overshot would drag its foot, so only its speed is limited.
    change *= not is_leg
    if change > most_change or fastest > most:
        for j in joints:
            own = _step(given1[j], given[j])
            most_change += 1.5 * levers[j] * norm(sub(own, _step(given2[j], given1[j])))
            most = max(most, 0.5 * SPEED * dt + norm(own))
    if left == 0.0 and change <= most_change and fastest <= most:
        return travel, travel
    share, taken = min(most_change / (change + 1e-18), 1.0), 0.0
    for j in joints:
        wanted = along(_step(answer1[j], pose[j]), _step(answer1[j], target1[j]), -left)
        velocity = _step(answer2[j], answer1[j])
        step = along(velocity, sub(wanted, velocity), share)
        step = along(ZERO, step, most / max(norm(step), most))
        store(pose[j], normalised(mul(from_rotvec(step), quat(answer1[j]))))
        taken += max(levers[j], _PUSHED) * norm(step)
    return min(travel, taken), taken


@kernel
def _bound_pushes(
    order: Ints,
    spans: Ints,
    levers: Floats,
    room: Floats,
    sticking: Floats,
    ends: bool,
    last: Floats,
    tracked: Floats,
    poses: Floats,
    pushed: Mask,
) -> None:
    for index in range(room.size):
        row, group = index // GROUPS, index % GROUPS
        joints, push = order[spans[group, 0] : spans[group, 1]], 0.0
        travel = taken = 0.0
        for j in joints:
            if quat(tracked[row, j]) != quat(poses[row, j]):
                push += levers[row, j] * norm(_step(tracked[row, j], poses[row, j]))
        for j in joints[: len(joints) * (push > 0.0)]:
            travel += max(levers[row, j], _PUSHED) * norm(_step(last[row, j], poses[row, j]))
            taken += max(levers[row, j], _PUSHED) * norm(_step(last[row, j], tracked[row, j]))
        pushed[row] |= push > _SLIGHT
        if 0.0 < travel < sticking[row, group]:
            for j in joints:
                store(poses[row, j], quat(last[row, j]))
        start, least = (last[row], 0.0) if ends else (tracked[row], taken)
        for j in joints[: len(joints) * (travel > max(room[row, group], least))]:
            share = max(room[row, group] - least, 0.0) / (travel - least)
            store(poses[row, j], slerp(quat(start[j]), quat(poses[row, j]), share))
