"""Checks joint angles in recorded motion against clinical ranges of motion."""

import numpy as np
from scipy.spatial.transform import Rotation

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.arm_limits import measure
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.ik.layout import PASSIVE

# Degrees about the body's X (tipping the top forward), Y (turning left) and Z (tipping the top to
# the right), for the left side. A knee's play beside its hinge, and an ankle's turn, are estimates.
_RANGES = {
    "neck": ("chest", "head", (-55, -70, -35), (80, 70, 35)),
    "spine": ("pelvis", "chest", (-30, -45, -35), (75, 45, 35)),
    "{}_hip": ("pelvis", "{}_hip", (-120, -40, -30), (30, 45, 45)),
    "{}_knee": ("{}_hip", "{}_knee", (-5, -5, -5), (130, 5, 5)),
    "{}_ankle": ("{}_knee", "{}_ankle", (-20, -30, -35), (50, 30, 25)),
}
_LOADED = 15  # how much further the body's weight may take a hip or an ankle; an estimate
_ARM = ("shoulder",) * 3 + ("elbow", "forearm", "wrist", "wrist")
_PASSIVE = np.take(PASSIVE, [0, 0, 1, 0, 1, 1, 1])


def whole_excess(rig: Rig, motion: Pose) -> dict[str, Floats]:
    """Return `excess`, and (F, N) the same for the arms' joints and their passive ranges."""
    found, world = excess(rig, motion), rig.to_world(motion)
    for side in SIDES:
        past = measure(rig.arm(side), world)[1] - _PASSIVE
        found |= {f"{side}_{part}": past[:, np.equal(_ARM, part)] for part in _ARM}
    return found


def excess(rig: Rig, motion: Pose) -> dict[str, Floats]:
    """Return (F, 3) how far legs, spine and neck are past their ranges [rad], negative inside."""
    turns, found = rig.to_world(motion).rotations, {}

    def frame(role: str) -> Floats:
        joint, axes = rig.frame(role)
        return rot.multiply(turns[:, joint], axes)

    for name, (upper, lower, low, high) in _RANGES.items():
        for side in SIDES if "{}" in name else SIDES[:1]:
            turn = rot.multiply(rot.inverse(frame(upper.format(side))), frame(lower.format(side)))
            angles = Rotation.from_quat(turn, scalar_first=True).as_rotvec()
            angles *= 1 if side == "left" else (1, -1, -1)
            slack = _LOADED * name.endswith(("hip", "ankle"))
            past = np.maximum(low - np.degrees(angles), np.degrees(angles) - high) - slack
            found[name.format(side)] = np.radians(past)
    return found
