"""Postures for a body that is down, in anatomical angles."""

import math
from typing import NamedTuple

from cosim.arrays import Floats
from cosim.body.scalar import Quat, Vec, X, Y, Z, about, from_rotvec, mul, scale, store, to_rotvec
from cosim.dynamics.links import (
    ABDOMEN,
    FEET,
    FOREARMS,
    HANDS,
    HEAD,
    NECK,
    SHINS,
    THIGHS,
    UPPER_ARMS,
)
from cosim.jit import helper

_DEGREE = math.pi / 180


class Limb(NamedTuple):
    """The angles of a leg or an arm [°]. With all at 0 it hangs straight, the palm inward."""

    flexion: float
    abduction: float
    inward: float  # rotation about its length
    bend: float  # of the knee or the elbow
    end: float  # how far the foot is pulled up, or the hand is bent back


@helper
def set_trunk(posture: Floats, spine: Vec, neck: Vec) -> None:
    """Write the bends of spine and neck [°]: forward, turning left, and to the right.

    A posture is (L, 3): each link's rotation vector relative to its parent, in anatomical axes.
    """
    for k in range(ABDOMEN, NECK):
        store(posture[k], scale(spine, _DEGREE / (NECK - ABDOMEN)))
    for k in range(NECK, HEAD + 1):
        store(posture[k], scale(neck, 0.5 * _DEGREE))


@helper
def set_leg(posture: Floats, side: int, leg: Limb) -> None:
    """Write the left (0) or the right (1) leg."""
    store(posture[THIGHS[side]], _mirrored(_socket(leg), side))
    store(posture[SHINS[side]], scale(X, _DEGREE * leg.bend))
    store(posture[FEET[side]], scale(X, -_DEGREE * leg.end))


@helper
def set_arm(posture: Floats, side: int, arm: Limb) -> None:
    """Write an arm. The forearm pronates as the hand is bent back, to put the palm on the floor."""
    store(posture[UPPER_ARMS[side]], _mirrored(_socket(arm), side))
    store(posture[FOREARMS[side]], scale(X, -_DEGREE * arm.bend))
    wrist = mul(about(Y, -_DEGREE * min(1.4 * arm.end, 75.0)), about(Z, _DEGREE * arm.end))
    store(posture[HANDS[side]], _mirrored(wrist, side))


@helper
def _socket(limb: Limb) -> Quat:
    swing = from_rotvec((-_DEGREE * limb.flexion, 0.0, _DEGREE * limb.abduction))
    return mul(swing, about(Y, -_DEGREE * limb.inward))


@helper
def _mirrored(turn: Quat, side: int) -> Vec:
    (x, y, z), sign = to_rotvec(turn), 1.0 - 2.0 * side
    return x, sign * y, sign * z
