"""Damps a knee near its singular, straight posture.

There the last millimetres of a leg's reach are many degrees, so any step of the hip or the foot
would snap it. The speeds are estimates.
"""

from cosim.arrays import Floats, Record
from cosim.body.scalar import from_rotvec, inverse, mul, norm, quat, rotate, scale, store, to_rotvec
from cosim.ik.tracking import Frames
from cosim.jit import helper

_STRAIGHT, _PER_BEND = 5.0, 20.0  # the speed of a straight knee [rad/s], and more for each radian


@helper
def brake_knee(limb: Record, stance: Floats, past: Frames, dt: float, pose: Floats) -> None:
    """Slow what IK adds to a knee in one avatar's (J, 7) pose, in place. The foot keeps its way."""
    hip, knee, ankle = pose[limb["root"]], pose[limb["middle"]], pose[limb["end"]]
    j, back = limb["middle"], inverse(quat(past.answer1[limb["middle"]]))
    if 2.0 * norm(mul(quat(knee), back)[1:]) < 0.99 * _STRAIGHT * dt:
        return
    step, bend = to_rotvec(mul(quat(knee), back)), to_rotvec(mul(quat(stance[j]), back))
    own = norm(to_rotvec(mul(quat(past.given[j]), inverse(quat(past.given1[j])))))
    # Over a long frame, the bend in its middle counts.
    middle = 0.5 * (norm(bend) + norm(to_rotvec(mul(quat(stance[j]), inverse(quat(knee))))))
    most = (_STRAIGHT + _PER_BEND * middle) * dt + own
    if norm(step) > most:
        lag = scale(step, most / norm(step) - 1.0)
        store(hip, mul(quat(hip), from_rotvec(scale(lag, -0.5))))
        store(knee, mul(from_rotvec(lag), quat(knee)))
        below = scale(rotate(inverse(quat(knee)), lag), -0.5)
        store(ankle, mul(from_rotvec(below), quat(ankle)))
