"""Moves each limb and the trunk from the previous solution toward the IK target, rate-limited.

This is differential IK with a feed-forward term. A target that moves at human speeds is met
exactly. Where it jumps, as when an elbow flips, the limb moves there over several frames. The input
pose's own motion is allowed on top, so it is never smoothed. The limits are estimates.
"""

import math
from typing import NamedTuple

from cosim.arrays import Floats, Ints, Record, record
from cosim.body.pose import Pose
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
    store,
    sub,
    to_rotvec,
)
from cosim.ik.joint_groups import TRUNK, differ
from cosim.jit import helper, kernel

SPEED, ACCELERATION = 18.0, 220.0
"""The most joint speed [rad/s], and hand or head acceleration [m/s²], that IK may add."""
FAR = 0.6
"""A body that moves this far in one frame counts as teleported [m]."""
CATCH_UP, _BRAKING = 5.0, 15.0  # toward a target that has jumped [rad/s, rad/s²]
_LEG_BRAKING = 60.0  # a foot that lags is dragged, so it catches up sooner [rad/s²]
_PRESSING = 1.5  # the catch-up speed in contact, low enough not to bounce [rad/s]
_GROPING = 0.04  # the catch-up step per frame when blocked, to prevent tunnelling [rad]
_PUSH = 1.5  # how much faster than its target a contact or a limit may move a limb [m/s]
_STANDING = 0.6  # the fraction of that for a leg, whose knee would oscillate sideways
PUSHED = 0.2
"""The minimum lever arm for a contact correction, or a hand would spin on its wrist [m]."""
_STICKING = 0.25  # static friction: with a still target, a limb in contact slides no slower [m/s]
_LANDING = 0.01  # [m]
_LEAP = 0.2  # in one frame [rad]
_FOLDING = 0.1  # the least that a limb's end moves per joint rotation [m/rad]

MOVE = record(  # one group's step
    touching=int,  # 1 if it is in contact with an object
    blocked=int,  # 1 if that keeps it from a collision-free target
    pressing=float,  # from 0 to 1: how steadily objects have pushed it recently
    acceleration=float,  # the most that IK may add [m/s²]
    leapt=int,  # 1 if its target has jumped
    error=float,  # how far it was from its target in the last frame [rad]
    travel=float,  # the most that its end goes [m]
    room=float,  # how far that may go if something pushes it [m]
    sticking=float,  # the least that it then slides; it does not creep by less [m]
)


class History(NamedTuple):
    """Input poses, IK targets and solutions of the last two frames, the older first."""

    given: tuple[Pose, Pose]
    targets: tuple[Pose, Pose]
    answers: tuple[Pose, Pose]

    def after(self, given: Pose, target: Pose, answer: Pose) -> "History":
        """Return the history advanced by one frame."""
        return History((self.given[1], given), (self.targets[1], target), (self.answers[1], answer))


class Frames(NamedTuple):
    """One avatar's (J, 7) poses of a `History`, and this frame's input pose."""

    given2: Floats
    given1: Floats
    given: Floats
    target2: Floats
    target1: Floats
    answer2: Floats
    answer1: Floats


@helper
def turn_between(start: Floats, end: Floats) -> Vec:
    """Return the rotation vector [rad] from one transform to another, in their parent's space."""
    return to_rotvec(mul(quat(end), inverse(quat(start))))


@helper
def _estimate(
    joints: Ints, levers: Floats, before: Floats, last: Floats, pose: Floats
) -> tuple[float, float, float]:
    """Estimate a group's second difference [m], largest rotation [rad] and displacement [m].

    These are small-angle approximations without trigonometry. The first is an upper bound.
    """
    change = fastest = travel = 0.0
    for j in joints:
        new, old = (
            mul(quat(pose[j]), inverse(quat(last[j]))),
            mul(quat(last[j]), inverse(quat(before[j]))),
        )
        turn = 2.0 * norm(new[1:])
        change += 2.0 * levers[j] * norm(mul(new, inverse(old))[1:])
        fastest, travel = max(fastest, turn), travel + max(levers[j], PUSHED) * turn
    return change, fastest, travel


@helper
def _jolt(before: Floats, last: Floats, pose: Floats) -> float:
    """Return the second difference of the root's position, beyond that of a landing [m]."""
    change = sub(sub(origin(pose[0]), origin(last[0])), sub(origin(last[0]), origin(before[0])))
    return max(norm(change) - _LANDING, 0.0)


@helper
def _shake(before: Floats, last: Floats, now: Floats) -> float:
    """Return the second difference of three transforms' rotations [rad]."""
    return norm(sub(turn_between(last, now), turn_between(before, last)))


@helper
def track(
    joints: Ints, levers: Floats, past: Frames, group: int, dt: float, move: Record, pose: Floats
) -> bool:
    """Rate-limit a group's target, in place. Return whether it deviates from the input motion."""
    move["leapt"], move["error"], move["travel"], move["sticking"] = 0, 0.0, 0.0, 0.0
    move["room"] = _PUSH * dt
    if not (differ(joints, pose, past.given) or differ(joints, past.answer1, past.given1)):
        return False
    last, error = past.answer1, 0.0
    for j in joints:
        if quat(last[j]) != quat(past.target1[j]):
            error = max(error, norm(turn_between(last[j], past.target1[j])))
    move["leapt"] = norm(sub(origin(past.given[0]), origin(past.given1[0]))) > FAR
    # The trunk may carry a limb into an object.
    pushing = _PUSH * dt + 2.0 * norm(sub(origin(pose[0]), origin(last[0])))
    pushing *= _STANDING if 2 <= group < TRUNK else 1.0
    change, fastest, travel = _estimate(joints, levers, past.answer2, last, pose)
    if (
        error == 0.0
        and change < move["acceleration"] * dt * dt
        and fastest < min(SPEED * dt, _LEAP)
    ):
        move["travel"], move["room"] = travel, travel + min(pushing, ACCELERATION * dt * dt)
    else:
        move["error"] = error
        _catch_up(joints, levers, past, 2 <= group < TRUNK, pushing, dt, move, pose)
    return True


@kernel
def _catch_up(
    joints: Ints,
    levers: Floats,
    past: Frames,
    is_leg: bool,
    pushing: float,
    dt: float,
    move: Record,
    pose: Floats,
) -> None:
    """Step toward a target that is too fast, or that the group has fallen behind."""
    leap, error = 0.0, move["error"]
    for j in joints:
        leap = max(leap, norm(turn_between(past.target1[j], pose[j])))
    # A limb may compensate for a jolt of the root, if the input pose has that too.
    jolt = min(_jolt(past.given2, past.given1, past.given), _jolt(past.target2, past.target1, pose))
    fastest = CATCH_UP + (_PRESSING - CATCH_UP) * move["pressing"]
    closing = min(fastest, math.sqrt(2.0 * (_LEG_BRAKING if is_leg else _BRAKING) * error)) * dt
    closing = min(closing, _GROPING) if move["blocked"] else closing
    left = 1.0 - closing / error if closing < error else 0.0
    move["sticking"] = _STICKING * dt * (leap < 1e-12 and not move["blocked"])
    move["leapt"] |= leap > _LEAP
    # A leg also compensates for the input pose's pelvis rotation.
    shake = (
        _shake(past.given2[0], past.given1[0], past.given[0]) * levers[joints[0]] if is_leg else 0.0
    )
    acceleration = move["acceleration"] + shake / (dt * dt)
    wanted, taken = _advance(joints, levers, past, pose, left, jolt, is_leg, acceleration, dt)
    # Contact corrections do not accumulate speed from frame to frame.
    move["travel"] = taken
    move["room"] = min(max(wanted + pushing, taken), taken + ACCELERATION * dt * dt)


@helper
def _advance(
    joints: Ints,
    levers: Floats,
    past: Frames,
    pose: Floats,
    left: float,
    jolt: float,
    is_leg: bool,
    acceleration: float,
    dt: float,
) -> tuple[float, float]:
    """Replace a group's targets by its solution. Return its end's wanted and actual travel [m].

    `left` is the fraction of the previous frame's error that remains.
    """
    given2, given1, given, _, target1, answer2, answer1 = past
    change = fastest = travel = 0.0
    # Forward kinematics twice: for the wanted step, and at constant joint velocity.
    turn, coasting, gap = IDENTITY, IDENTITY, ZERO
    for j in joints:
        wanted = along(
            turn_between(answer1[j], pose[j]), turn_between(answer1[j], target1[j]), -left
        )
        fastest = max(fastest, norm(wanted))
        travel += max(levers[j], PUSHED) * norm(wanted)
        gap = add(gap, sub(rotate(turn, origin(pose[j])), rotate(coasting, origin(pose[j]))))
        turn = mul(turn, mul(from_rotvec(wanted), quat(answer1[j])))
        again = mul(quat(answer1[j]), mul(inverse(quat(answer2[j])), quat(answer1[j])))
        coasting, change = mul(coasting, again), max(change, norm(gap))
    if len(joints):
        change = max(
            change, norm(gap) + levers[joints[-1]] * norm(to_rotvec(mul(turn, inverse(coasting))))
        )
    most_change, most = acceleration * dt * dt + jolt / _FOLDING, SPEED * dt + jolt / _FOLDING
    # A knee is rate-limited afterwards, with less effect on the foot.
    most *= 1.0 + 0.5 * is_leg
    if change > most_change or fastest > most:
        given_change = 0.0
        for j in joints:
            own = turn_between(given1[j], given[j])
            given_change += levers[j] * norm(sub(own, turn_between(given2[j], given1[j])))
            most = max(most, 0.5 * SPEED * dt + norm(own))
        most_change += max(1.2 * given_change - 0.5 * acceleration * dt * dt, 0.0)
    if left == 0.0 and change <= most_change and fastest <= most:
        return travel, travel
    share, taken = min(most_change / (change + 1e-18), 1.0), 0.0
    for j in joints:
        wanted = along(
            turn_between(answer1[j], pose[j]), turn_between(answer1[j], target1[j]), -left
        )
        velocity = turn_between(answer2[j], answer1[j])
        step = along(velocity, sub(wanted, velocity), share)
        step = along(ZERO, step, most / max(norm(step), most))
        store(pose[j], normalised(mul(from_rotvec(step), quat(answer1[j]))))
        taken += max(levers[j], PUSHED) * norm(step)
    return min(travel, taken), taken
