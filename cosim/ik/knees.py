"""Damps a knee near full extension, where leg IK is singular.

There a few millimetres of reach are many degrees of flexion, so any jump of the hip or the foot
would make the knee pop. The speeds are estimates.
"""

from cosim.arrays import Floats, Record
from cosim.body.scalar import (
    along,
    from_rotvec,
    inverse,
    mul,
    norm,
    quat,
    rotate,
    scale,
    store,
    sub,
)
from cosim.ik.tracking import SPEED, Frames, turn_between
from cosim.jit import helper

_STRAIGHT, _PER_BEND = 5.0, 20.0  # the speed of a straight knee [rad/s], and more for each radian
_ACCELERATION = 900.0  # [rad/s²]


@helper
def brake_knee(limb: Record, stance: Floats, past: Frames, dt: float, pose: Floats) -> None:
    """Rate-limit IK's change to a knee in a (J, 7) pose, in place. Hip and ankle compensate."""
    hip, knee, ankle = pose[limb["root"]], pose[limb["middle"]], pose[limb["end"]]
    j, last = limb["middle"], past.answer1[limb["middle"]]
    most, turn = _ACCELERATION * dt * dt, mul(quat(knee), inverse(quat(last)))
    change = mul(turn, mul(quat(past.answer2[j]), inverse(quat(last))))
    if 2.1 * norm(turn[1:]) <= _STRAIGHT * dt and 2.1 * norm(change[1:]) <= most:
        return
    step, coasting = turn_between(last, knee), turn_between(past.answer2[j], last)
    own = turn_between(past.given1[j], past.given[j])
    most += 1.5 * norm(sub(own, turn_between(past.given2[j], past.given1[j])))
    braked = along(coasting, sub(step, coasting), most / max(norm(sub(step, coasting)), most))
    # Use the flexion at mid-frame, which matters when frames are long.
    bend = 0.5 * (norm(turn_between(last, stance[j])) + norm(turn_between(knee, stance[j])))
    fastest = min(
        (_STRAIGHT + _PER_BEND * bend) * dt + norm(own),
        max(SPEED * dt, 0.5 * SPEED * dt + norm(own)),
    )
    lag = along(scale(step, -1.0), braked, fastest / max(norm(braked), fastest))
    if norm(lag) > 1e-12:
        store(hip, mul(quat(hip), from_rotvec(scale(lag, -0.5))))
        store(knee, mul(from_rotvec(lag), quat(knee)))
        below = scale(rotate(inverse(quat(knee)), lag), -0.5)
        store(ankle, mul(from_rotvec(below), quat(ankle)))
