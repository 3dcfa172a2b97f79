"""How a load is held: where it is carried, and what its weight does to the posture.

All values are estimates.
"""

import numpy as np

from cosim.arrays import Floats, Mask, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.rig import SIDES, Rig
from cosim.mmus.grips import extents, palm_of

# As shares of stature: the object's underside and near side, and one hand's place to the side.
_UNDERSIDE, _BEFORE, _ASIDE, _FOREARM = 0.575, 0.085, 0.09, 0.17
_LOWER, _CLOSER = 0.035, 0.02  # for a heavy load, likewise
_LIGHT, _HEAVY = 0.04, 0.14  # shares of the body's mass
# The trunk's tilt for a load of the body's mass, and its limit [rad].
_COUNTERPOISE, _MOST_TILT = 0.7, 0.2
_KNUCKLES, _KNEES = 0.42, 0.2  # between these heights the squat deepens [statures]


def heaviness(rig: Rig, loads: Records) -> Floats:
    """Return (R,) from 0 for a load that changes nothing to 1 for a heavy one."""
    return rot.ease((loads["mass"] / rig.masses - _LIGHT) / (_HEAVY - _LIGHT))


def squat_for(rig: Rig, loads: Records, heights: Floats) -> Floats:
    """Return how far the knees take over from the back, for hands at heights over the ground."""
    return heaviness(rig, loads) * rot.ease(
        (_KNUCKLES - heights / rig.stature) / (_KNUCKLES - _KNEES)
    )


def counterpoise(rig: Rig, loads: Records, hands: Mask) -> Floats:
    """Return (R, 3) the postures that lean back from loads, or aside from those in one hand."""
    tilt = np.minimum(_COUNTERPOISE * loads["mass"] / rig.masses, _MOST_TILT) * heaviness(
        rig, loads
    )
    aside = hands @ np.array([1.0, -1.0])
    return np.column_stack([-aside * tilt, 0 * tilt, (0.5 * np.abs(aside) - 1) * tilt])


def carried(rig: Rig, loads: Records, turns: Floats, hands: Mask) -> Floats:
    """Return (R, 7) where loads with (R, 4) rotations are carried, in the stance's space."""
    turned = np.broadcast_to(loads, len(turns)).copy()
    turned["transform"][:, :4], heavy, size = turns, heaviness(rig, loads), rig.stature
    depth, height = extents(turned, rot.FORWARD), extents(turned, rot.UP)
    ahead = np.maximum(_BEFORE * size + depth, _FOREARM * size) - _CLOSER * heavy * size
    aside, up = hands @ np.array([_ASIDE, -_ASIDE]) * size, (_UNDERSIDE - _LOWER * heavy) * size
    return tf.of(turns, np.column_stack(np.broadcast_arrays(aside, up + height, ahead)))


def pivoted(rig: Rig, wrists: Floats, angles: Floats) -> Floats:
    """Return (R, 2, 7) wrist transforms after both palms turn in place by (R,) angles [rad]."""
    palms = np.stack([palm_of(rig, side) for side in SIDES], axis=1)
    turn = np.repeat(rot.about(rot.LEFT, angles)[:, None], 2, axis=1)
    return tf.compose(wrists, tf.of(turn, palms - rot.rotate(turn, palms)))
