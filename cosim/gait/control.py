"""Trajectory control, and joint velocity control (SAUCE D6.5, section 5.2).

Both use the velocity form of a PI controller: an update is added to the present velocity, so no
error is summed and nothing winds up. Lengths are in the units of a state.
"""

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.gait.features import PREVIEW, seen_from
from cosim.gait.state import CONTACTS, FEET, POINTS, RATE, VELOCITIES

PROPORTIONAL, INTEGRAL = 1.0, 1 / PREVIEW  # on the error's rate, and on the error [1/s]
# What the captures cover: the most that a command differs from the present motion, and in itself.
_MOST_ERROR, _MOST_CHANGE, _MOST_TURN = 0.6, 1.8, 1.5  # [m, m/s, rad]
_AHEAD, _BACK, _ASIDE = 5.0, 2.6, 1.3  # [m/s]
_STEERING, _WIDE = 2.0, 0.32  # [1/s]; feet this far apart are drawn together first [m]
_LEVEL = 0.12  # a foot that is less far behind may be so since the other has set off [m]
_JOINT_GAINS, _MOST_UPDATE = (0.3, 3.0), 0.25  # as above; [m/s]


def command(states: Floats, trails: Floats, now: Floats, ahead: Floats) -> Floats:
    """Return (R, 4) what `features` takes, for (R, 3) wanted roots now and after PREVIEW."""
    root, velocity = trails[:, -1], (trails[:, -1, :2] - trails[:, -2, :2]) * RATE
    wanted, error = (ahead - now)[:, :2] / PREVIEW, _at_most((now - root)[:, :2], _MOST_ERROR)
    target = velocity + _at_most(
        PROPORTIONAL * (wanted - velocity) + INTEGRAL * error, _MOST_CHANGE
    )
    # A runner gets back to the path by turning, not by stepping aside.
    aside = seen_from(np, ahead[:, 2], error[:, 0], error[:, 1])[0]
    forward = seen_from(np, ahead[:, 2], *wanted.T)[1]
    steering = _STEERING * aside * forward / (forward**2 + 1.0)
    turn = rot.wrapped(ahead[:, 2] + steering - root[:, 2])
    facing = root[:, 2] + np.clip(turn, -_MOST_TURN, _MOST_TURN)
    x, z = seen_from(np, facing, target[:, 0], target[:, 1])
    excess = np.hypot(x / (_ASIDE + 0.5 * np.maximum(z, 0.0)), z / np.where(z > 0, _AHEAD, _BACK))
    foot = _first_foot(states, *seen_from(np, root[:, 2], target[:, 0], target[:, 1]), turn)
    return np.column_stack([target / np.maximum(excess, 1.0)[:, None], facing, foot])


def _first_foot(states: Floats, x: Floats, z: Floats, turn: Floats) -> Floats:
    """Choose a foot that has begun to lift, or is well behind, or is on the side to go to."""
    width, _, lead = (states[:, FEET][:, :3] - states[:, FEET][:, 3:]).T
    behind = (np.clip(lead, -_LEVEL, _LEVEL) - lead) * np.sign(z)
    lifting = np.diff(states[:, CONTACTS])[:, 0]
    side = (x + 0.3 * turn) * np.sign(_WIDE - width)
    return np.where(4.0 * behind + 2.0 * lifting + side > -0.1, 1.0, -1.0)


def nudged(states: Floats, errors: Floats, before: Floats) -> Floats:
    """Return states whose points' velocities make for their goals.

    Args:
        states: (R, SIZE) the present.
        errors: (R, 6, 3) the way from each of POINTS to its goal; zero where it has none.
        before: The same, one state earlier.
    """
    update = _JOINT_GAINS[0] * (errors - before) * RATE + _JOINT_GAINS[1] * errors
    own = states.copy()
    own[:, VELOCITIES] += _at_most(update, _MOST_UPDATE).reshape(-1, POINTS.stop - POINTS.start)
    return own


def _at_most(vectors: Floats, most: float) -> Floats:
    sizes = np.sqrt(np.sum(vectors * vectors, axis=-1, keepdims=True))
    return np.asarray(vectors * (most / np.maximum(sizes, most)))
