"""Constraints that the motions of the hands share."""

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body.fingers import fingers_of
from cosim.body.rig import SIDES, Rig
from cosim.core.constraints import Constraint
from cosim.errors import InputError, unknown

HANDS = (*SIDES, "both")


def sides_of(hand: str, choices: tuple[str, ...] = HANDS) -> list[str]:
    """Return the sides that "left", "right" or "both" means."""
    if hand not in choices:
        raise InputError(unknown("hand", hand, choices))
    return list(SIDES) if hand == "both" else [hand]


def curl(
    rig: Rig,
    side: str,
    closure: Floats | float,
    weight: Floats | float = 1.0,
    *,
    pointing: bool = False,
    lasting: bool = False,
    where: Mask | bool = True,
) -> list[Constraint]:
    """Close a hand's fingers, if it has any: from 0, as in the stance, to 1, a fist."""
    fingers = fingers_of(rig, side)
    if not fingers.names:
        return []
    turns = fingers.curled(np.broadcast_to(closure, len(rig)), pointing).swapaxes(0, 1)
    return [
        Constraint(name, rotation=own, weight=weight, local=True, lasting=lasting, where=where)
        for name, own in zip(fingers.names, turns, strict=True)
    ]


def arm_joints(rig: Rig, side: str) -> list[str]:
    """Return the names of the joints from the clavicle to the palm."""
    line = rig.skeleton.lineage(int(rig.arm(side)["hand"][0]))
    first = line.index(rig.joint("chest")) + 1
    return [rig.skeleton.names[joint] for joint in line[first:]]


def whole_arm(rig: Rig, side: str) -> list[str]:
    """Return the names of the arm's and the fingers' joints: all that a grasp may constrain."""
    return [*arm_joints(rig, side), *fingers_of(rig, side).names]


def minimum_jerk(progress: Floats) -> Floats:
    """Return the minimum-jerk profile of human reaches, from 0 to 1 (Flash and Hogan, 1985)."""
    p = np.minimum(np.maximum(progress, 0.0), 1.0)
    return np.asarray(p**3 * (10 - 15 * p + 6 * p * p))
