"""The key poses of getting up, for a body that rolls over its left side. They are set by eye."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SIDES
from cosim.body.scalar import Vec
from cosim.dynamics.links import LINKS, PELVIS
from cosim.dynamics.postures import Limb, set_arm, set_leg, set_trunk


class Key(NamedTuple):
    """A pose on the way up. Angles are in degrees, and pairs are left and right."""

    then: str  # the next one
    time: float  # to reach it [s]
    pelvis: tuple[float, float]  # its pitch forward, and then its roll about the spine
    spine: Vec
    neck: Vec
    arms: tuple[Limb, Limb]
    legs: tuple[Limb, Limb]
    clears: tuple[int, ...] = ()  # the limbs that are lifted on the way to it, as in CONTROL


def _both(*angles: float) -> tuple[Limb, Limb]:
    return Limb(*angles), Limb(*angles)


KEYS = {
    "back": Key(
        "side", 0.6, (90, -170), (10, 0, 0), (20, 20, 0),
        (Limb(25, 55, 0, 20, 0), Limb(50, -5, 20, 70, 0)),
        (Limb(55, 5, 0, 95, -10), Limb(60, 0, 0, 100, -10)), (0, 1, 2, 3),
    ),
    "side": Key(
        "propped", 0.7, (90, -90), (15, 15, 10), (0, 15, 20),
        (Limb(65, 25, 0, 45, 20), Limb(65, -15, 30, 70, 50)),
        (Limb(80, 0, 0, 115, 0), Limb(85, -5, 0, 115, 0)), (1, 2, 3),
    ),
    "propped": Key(
        "kneeling", 0.8, (70, -65), (15, 35, 15), (-10, 10, 10),
        (Limb(60, 30, 0, 20, 55), Limb(70, 0, 0, 20, 55)),
        (Limb(100, 10, 0, 120, 10), Limb(100, -5, 0, 120, 10)),
    ),
    "front": Key(
        "kneeling", 0.7, (90, 0), (-15, 0, 0), (-25, 0, 0),
        _both(-10, 35, 0, 125, 55), _both(10, 5, 0, 25, 15), (0, 1, 2, 3),
    ),
    "kneeling": Key(
        "crouching", 1.0, (75, 0), (15, 0, 0), (-25, 0, 0),
        _both(95, 10, 0, 12, 65), _both(100, 6, 0, 122, 20),
    ),
    "crouching": Key(
        "bowed", 0.8, (42, 0), (30, 0, 0), (-20, 0, 0),
        _both(70, 10, 0, 15, 35), _both(118, 10, 0, 122, 28),
    ),
    "bowed": Key(
        "standing", 0.6, (30, 0), (18, 0, 0), (-10, 0, 0),
        _both(25, 10, 0, 45, 10), _both(72, 6, 0, 64, 22), (0, 1),
    ),
    "standing": Key(
        "", 0.6, (2, 0), (0, 0, 0), (0, 0, 0), _both(-4, 9, 10, 18, 0), _both(6, 2, 0, 9, 5)
    ),
}  # fmt: skip
NAMES = tuple(KEYS)
NEXT = np.array([NAMES.index(key.then) if key.then else -1 for key in KEYS.values()])
TIMES = np.array([key.time for key in KEYS.values()])


def _posture(key: Key) -> Floats:
    posture = np.zeros((len(LINKS), 3))
    posture[PELVIS] = rot.to_rotvec(rot.from_euler("XY", np.radians(key.pelvis)))
    set_trunk(posture, key.spine, key.neck)
    for side in range(len(SIDES)):
        set_arm(posture, side, key.arms[side])
        set_leg(posture, side, key.legs[side])
    return posture


def _other(name: str) -> str:
    side, _, part = name.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{part}" if side in SIDES else name


@cache
def postures() -> Floats:
    """Return (2, K, L, 3) the keys over the left side and the right, the pelvis's in the world."""
    left = np.array([_posture(key) for key in KEYS.values()])
    return np.stack([left, left[:, [LINKS.index(_other(own)) for own in LINKS]] * (1, -1, -1)])


_CLEARS = np.array([np.isin(range(4), key.clears) for key in KEYS.values()], float)
CLEARS = np.stack([_CLEARS, _CLEARS[:, [1, 0, 3, 2]]])
AROUND = np.zeros((len(LINKS), 3))
"""The posture in which an arm passes from behind the back to the front, clear of the trunk."""
for _side in range(len(SIDES)):
    set_arm(AROUND, _side, Limb(-10, 60, 0, 25, 0))
