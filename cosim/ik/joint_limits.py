"""Enforces joint limits. The limits are widened to include a reference pose."""

import math
from typing import NamedTuple

from cosim.arrays import Floats, Ints, Mask, Record
from cosim.body import arm as arms
from cosim.body.arm import ELBOW, FREEDOMS, Posture
from cosim.body.arm_limits import SHOULDER_STOPS, shoulder_excess
from cosim.body.scalar import (
    Quat,
    Vec,
    along,
    clamp,
    dot,
    from_rotvec,
    inverse,
    mul,
    quat,
    rotate,
    scale,
    store,
    to_rotvec,
    unit,
)
from cosim.ik.layout import PASSIVE, span_kinematics
from cosim.jit import helper, kernel

_SLACK = 5e-4  # [rad]
_MARGIN = 0.95  # of the passive ranges, since a rate-limited correction cuts their corners
# How readily a pinned hand moves, relative to the elbow's swivel, at a cone and a twist limit.
_OFF_SWIVEL = (0.2, 0.2, 0.005)
_MOST_TURN = 0.1  # in one pass [rad]


class _Room(NamedTuple):
    """An arm's allowed shoulder excess and hinge limits [rad]."""

    stops: Vec
    low: Quat
    high: Quat


@kernel
def limit_joint(
    frame: Floats, low: Floats, high: Floats, rows: Mask, given: Floats, local: Floats
) -> None:
    """Keep one joint's (A, 7) transforms within angles about the axes of a frame, in some rows."""
    for row in range(len(local)):
        x, y, z = now = rotate(inverse(quat(frame)), to_rotvec(quat(local[row])))
        was = rotate(inverse(quat(frame)), to_rotvec(quat(given[row])))
        x = clamp(x, min(low[0], was[0] - _SLACK), max(high[0], was[0] + _SLACK))
        y = clamp(y, min(low[1], was[1] - _SLACK), max(high[1], was[1] + _SLACK))
        z = clamp(z, min(low[2], was[2] - _SLACK), max(high[2], was[2] + _SLACK))
        if rows[row] and (x, y, z) != now:
            store(local[row], from_rotvec(rotate(quat(frame), (x, y, z))))


@kernel
def limit_arm(
    arm: Record,
    body: Record,
    limb: Record,
    parents: Ints,
    order: Ints,
    held: float,
    active: bool,
    given: Floats,
    local: Floats,
    world: Floats,
    other: Floats,
) -> None:
    """Enforce the joint limits of one avatar's arm, in place.

    Args:
        arm: Its ARM record.
        body: Its BODY record.
        limb: Its LIMB record.
        parents: (J,) each joint's parent.
        order: The joints by group.
        held: How strongly the hand is pinned, from 0 to 1.
        active: Whether to use the active range of motion instead of the wider passive one.
        given: (J, 7) the reference pose.
        local: (J, 7) the pose.
        world: The same in the world, which is out of date afterwards.
        other: (J, 7) overwritten.
    """
    passive, space = 0.0 if active else _MARGIN, arms.space_of(arm, world)
    posture = arms.read_posture(arm, space, world)
    if not _is_past(arm, posture, _room(arm, posture, passive, False)):
        return
    span_kinematics(given, parents, order, 0, body["trunk"], other)
    span_kinematics(given, parents, order, limb["first"], limb["last"], other)
    room = _room(arm, arms.read_posture(arm, arms.space_of(arm, other), other), passive, True)
    if not _is_past(arm, posture, room):
        return
    start, end = arms.chain_of(posture), arms.chain_of(_within(arm, posture, room, held))
    turns = arms.joint_turns(arm, space, world, start, end)
    for k, joint in enumerate((arm["shoulder"], arm["elbow"], arm["wrist"])):
        store(local[joint], mul(quat(local[joint]), turns[k]))


@helper
def _room(arm: Record, given: Posture, passive: float, widened: bool) -> _Room:
    """Return the joint limits, optionally widened to include a given posture."""
    swing, twist, low, high = passive * PASSIVE[0], passive * PASSIVE[1], arm["low"], arm["high"]
    least = (low[0], low[1] - twist, low[2] - twist, low[3] - twist)
    most = (high[0] + swing, high[1] + twist, high[2] + twist, high[3] + twist)
    if not widened:
        return _Room((swing, swing, twist), least, most)
    a, b, c, d = given.hinges
    stops = (
        max(shoulder_excess(arm, given.shoulder, 0)[0], swing),
        max(shoulder_excess(arm, given.shoulder, 1)[0], swing),
        max(shoulder_excess(arm, given.shoulder, 2)[0], twist),
    )
    least = (min(least[0], a), min(least[1], b), min(least[2], c), min(least[3], d))
    most = (max(most[0], a), max(most[1], b), max(most[2], c), max(most[3], d))
    return _Room(stops, least, most)


@helper
def _is_past(arm: Record, posture: Posture, room: _Room) -> bool:
    worst = 0.0
    for k in range(FREEDOMS - ELBOW):
        worst = max(worst, posture.hinges[k] - room.high[k], room.low[k] - posture.hinges[k])
    for stop in range(SHOULDER_STOPS):
        worst = max(worst, shoulder_excess(arm, posture.shoulder, stop)[0] - room.stops[stop])
    return worst > _SLACK


@helper
def _within(arm: Record, posture: Posture, room: _Room, held: float) -> Posture:
    """Project a posture onto the joint limits. The elbow swivels to keep a pinned hand still."""
    chain, shoulder = arms.chain_of(posture), posture.shoulder
    wrist = rotate(inverse(shoulder), unit(chain.wrist))
    for attempt in range(16 * SHOULDER_STOPS):
        stop = attempt % SHOULDER_STOPS
        excess, gradient = shoulder_excess(arm, shoulder, stop)
        if (excess := excess - room.stops[stop]) > 0.0:
            line, free = rotate(shoulder, wrist), 1.0 - (1.0 - _OFF_SWIVEL[stop]) * held
            way = along(scale(gradient, free), line, (1.0 - free) * dot(gradient, line))
            angle = excess * math.sqrt(dot(way, way)) / (dot(way, gradient) + 1e-9)
            shoulder = mul(from_rotvec(scale(unit(way), -min(angle, _MOST_TURN))), shoulder)
    bend, pronation, flexion, deviation = posture.hinges
    kept = arms.wrist_angles(arms.forearm_frame(shoulder, bend, posture.carry), chain.hand)
    own = (pronation, flexion, deviation)
    share = held * (abs(kept[0] - pronation) < 2.0)  # not where the angle has wrapped round
    own = along(own, along(kept, own, -1.0), share)
    hinges = (
        clamp(bend, room.low[0], room.high[0]),
        clamp(own[0], room.low[1], room.high[1]),
        clamp(own[1], room.low[2], room.high[2]),
        clamp(own[2], room.low[3], room.high[3]),
    )
    return Posture(shoulder, hinges, posture.carry, posture.lengths)
