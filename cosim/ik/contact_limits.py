"""Limits how fast contacts and joint limits may move a joint group, after `tracking`."""

from cosim.arrays import Floats, Ints, Record
from cosim.body.scalar import (
    along,
    dot,
    from_rotvec,
    mul,
    norm,
    quat,
    slerp,
    store,
    unit,
)
from cosim.ik.tracking import PUSHED, SPEED, Frames, turn_between
from cosim.jit import helper

_SLIGHT = 0.002  # a smaller correction is ignored [m]


@helper
def bound_push(
    joints: Ints,
    levers: Floats,
    move: Record,
    ends: bool,
    dt: float,
    past: Frames,
    tracked: Floats,
    pose: Floats,
) -> bool:
    """Rate-limit a contact or joint-limit correction, in place. Return whether it is significant.

    The group is blended back toward the previous pose, which was collision-free. Without `ends`,
    hands and feet may not leave their goals for that, so only the correction is scaled down.
    """
    last, push, travel, taken, fastest, own = past.answer1, 0.0, 0.0, 0.0, 0.0, 0.0
    for j in joints:
        step, wanted = norm(turn_between(last[j], pose[j])), norm(turn_between(last[j], tracked[j]))
        push += levers[j] * norm(turn_between(tracked[j], pose[j]))
        travel += max(levers[j], PUSHED) * step
        taken += max(levers[j], PUSHED) * wanted
        fastest, own = max(fastest, step), max(own, wanted)
    if 0.0 < travel < move["sticking"]:
        for j in joints:
            store(pose[j], quat(last[j]))
    start, least, share = (last if ends else tracked), taken * (not ends), 1.0
    if travel > max(move["room"], least):
        share = max(move["room"] - least, 0.0) / (travel - least)
    if ends:
        share = min(share, max(own, SPEED * dt) / max(fastest, 1e-12))
    for j in joints[: len(joints) * (share < 1.0)]:
        store(pose[j], slerp(quat(start[j]), quat(pose[j]), share))
    return push > _SLIGHT


@helper
def absorb(joints: Ints, past: Frames, tracked: Floats, pose: Floats) -> None:
    """Make a contact inelastic: it may stop a joint, but not reverse it until the next frame."""
    for j in joints:
        velocity = turn_between(past.answer2[j], past.answer1[j])
        step, own = (
            turn_between(past.answer1[j], pose[j]),
            turn_between(past.answer1[j], tracked[j]),
        )
        way = unit(velocity)
        back = min(min(dot(own, way), 0.0) - dot(step, way), norm(velocity))
        if back > 0.0:
            store(pose[j], mul(from_rotvec(along(step, way, back)), quat(past.answer1[j])))
