"""Damps a knee near its singular, straight posture.

There the last millimetres of a leg's reach are many degrees, so any step of the hip or the foot
would snap it. The speeds are estimates.
"""

from cosim.arrays import Floats, Mask, Records
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.scalar import from_rotvec, inverse, mul, norm, quat, rotate, scale, store, to_rotvec
from cosim.ik.layout import layout_of
from cosim.ik.tracking import History, Tracked
from cosim.jit import kernel

_STRAIGHT, _PER_BEND = 5.0, 20.0  # the speed of a straight knee [rad/s], and more for each radian


def brake_knees(rig: Rig, past: History, given: Pose, tracked: Tracked, dt: float) -> None:
    """Slow what IK adds to the knees of a tracked pose, in place. The feet keep their ways."""
    poses = (rig.stance.data, past.given[1].data, given.data, past.answers[1].data)
    _brake(layout_of(rig).limbs, tracked.moved, *poses, dt, tracked.pose.data)


@kernel
def _brake(
    limbs: Records,
    moved: Mask,
    stance: Floats,
    given1: Floats,
    given: Floats,
    last: Floats,
    dt: float,
    poses: Floats,
) -> None:
    for index in range(2 * len(poses)):
        row, leg = index // 2, 2 + index % 2
        if not moved[row, leg]:
            continue
        limb, pose = limbs[row, leg], poses[row]
        hip, knee, ankle = pose[limb["root"]], pose[limb["middle"]], pose[limb["end"]]
        j, back = limb["middle"], inverse(quat(last[row, limb["middle"]]))
        step, bend = to_rotvec(mul(quat(knee), back)), to_rotvec(mul(quat(stance[row, j]), back))
        own = norm(to_rotvec(mul(quat(given[row, j]), inverse(quat(given1[row, j])))))
        # Over a long frame, the bend in its middle counts.
        middle = 0.5 * (
            norm(bend) + norm(to_rotvec(mul(quat(stance[row, j]), inverse(quat(knee)))))
        )
        most = (_STRAIGHT + _PER_BEND * middle) * dt + own
        if norm(step) > most:
            lag = scale(step, most / norm(step) - 1.0)
            store(hip, mul(quat(hip), from_rotvec(scale(lag, -0.5))))
            store(knee, mul(from_rotvec(lag), quat(knee)))
            below = scale(rotate(inverse(quat(knee)), lag), -0.5)
            store(ankle, mul(from_rotvec(below), quat(ankle)))
