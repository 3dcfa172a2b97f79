"""Per-joint blend masks for parts of a body."""

import numpy as np

from cosim.arrays import Floats
from cosim.body.rig import SIDES, Rig
from cosim.errors import InputError, unknown

PARTS = ("body", "lower_body", "upper_body", "left_arm", "right_arm", "left_leg", "right_leg")


def mask(rig: Rig, *parts: str) -> Floats:
    """Return (J,) 1 for the joints of some parts of the body and 0 for the rest.

    A part is one of PARTS, or a role or a joint's name, which selects that joint's subtree.
    The upper body has the arms, and the lower body has the root.
    """
    skeleton, known = rig.skeleton, [*PARTS, *rig.roles, *rig.skeleton.names]
    joints = np.arange(len(skeleton.names))

    def below(joint: int) -> Floats:
        return np.isin(joints, [joint, *skeleton.descendants(joint)]).astype(float)

    def branch(role: str, *others: str) -> Floats:
        """Return the largest subtree that contains one role and none of the others."""
        shared = {joint for other in others for joint in skeleton.lineage(rig.joint(other))}
        line = [joint for joint in skeleton.lineage(rig.joint(role)) if joint not in shared]
        return below(line[0]) if line else np.zeros(len(joints))

    weights = np.zeros(len(joints))
    for part in parts:
        if part not in known:
            raise InputError(unknown("part of the body", part, known))
        side, _, kind = part.partition("_")
        if part not in PARTS:
            own = below(rig.joint(part))
        elif part == "body":
            own = below(0)
        elif kind == "body":
            roles = ("head", "left_wrist", "right_wrist")
            upper = np.max([branch(role, "left_hip", "right_hip") for role in roles], axis=0)
            own = upper if side == "upper" else 1 - upper
        else:
            end, other = "wrist" if kind == "arm" else "ankle", SIDES[side == "left"]
            own = branch(f"{side}_{end}", f"{other}_{end}", "head")
        weights = np.maximum(weights, own)
    return weights
