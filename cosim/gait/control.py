"""Trajectory control, and joint velocity control (SAUCE D6.5, section 5.2).

Both use the velocity form of a PI controller: an update is added to the current velocity, so there
is no integrator windup. Lengths are normalised as in a gait state.
"""

import math

import numpy as np

from cosim.arrays import Floats
from cosim.gait.features import PREVIEW
from cosim.gait.state import CONTACTS, FEET, POINTS, RATE, VELOCITIES
from cosim.jit import helper, kernel

PROPORTIONAL, INTEGRAL = 1.0, 1 / PREVIEW  # on the error's rate, and on the error [1/s]
# Limits that keep a command within the range of the training data.
_MOST_ERROR, _MOST_CHANGE, _MOST_TURN = 0.6, 1.8, 1.5  # [m, m/s, rad]
_AHEAD, _BACK, _ASIDE = 5.0, 2.6, 1.3  # [m/s]
_STEERING, _WIDE = 2.0, 0.32  # [1/s]; feet this far apart are drawn together first [m]
_LEVEL = 0.12  # a foot less far behind may only seem so because the other has started [m]
_LEFT, _RIGHT, _CONTACT = FEET.start, FEET.start + 3, CONTACTS.start  # indices in a state
_JOINT_GAINS, _MOST_UPDATE = (0.3, 3.0), 0.25  # as above; [m/s]


def command(states: Floats, trails: Floats, now: Floats, ahead: Floats) -> Floats:
    """Return (R, 4) commands for `features`, given (R, 3) target roots now and after PREVIEW."""
    commands = np.empty((len(states), 4))
    _command(states, trails, now, ahead, commands)
    return commands


@kernel
def _command(states: Floats, trails: Floats, now: Floats, ahead: Floats, out: Floats) -> None:
    for row in range(len(out)):
        root, heading = _level(trails[row, -1]), trails[row, -1, 2]
        velocity = (root - _level(trails[row, -2])) * RATE
        wanted = (_level(ahead[row]) - _level(now[row])) / PREVIEW
        error = _shortened(_level(now[row]) - root, _MOST_ERROR)
        change = PROPORTIONAL * (wanted - velocity) + INTEGRAL * error
        target = velocity + _shortened(change, _MOST_CHANGE)
        # A runner gets back to the path by turning, not by stepping aside.
        aside, forward = _seen(error, ahead[row, 2]).real, _seen(wanted, ahead[row, 2]).imag
        steering = _STEERING * aside * forward / (forward**2 + 1.0)
        turn = (ahead[row, 2] + steering - heading + math.pi) % math.tau - math.pi
        facing = heading + min(max(turn, -_MOST_TURN), _MOST_TURN)
        way = _seen(target, facing)
        sideways, straight = _ASIDE + 0.5 * max(way.imag, 0.0), _AHEAD if way.imag > 0 else _BACK
        allowed = target / max(math.hypot(way.real / sideways, way.imag / straight), 1.0)
        out[row, 0], out[row, 1], out[row, 2] = allowed.real, allowed.imag, facing
        out[row, 3] = _first_foot(states[row], _seen(target, heading), turn)


@helper
def _level(root: Floats) -> complex:
    """Return a horizontal vector as x + iz."""
    return complex(root[0], root[1])


@helper
def _seen(vector: complex, heading: float) -> complex:
    """Return a vector in a heading's frame: the real part is left, the imaginary part forward."""
    return vector * complex(math.cos(heading), math.sin(heading))


@helper
def _shortened(vector: complex, most: float) -> complex:
    return vector * (most / max(abs(vector), most))


@helper
def _first_foot(state: Floats, way: complex, turn: float) -> float:
    """Choose the foot to step first: one that is lifting, trailing, or on the side to go to."""
    width, lead = state[_LEFT] - state[_RIGHT], state[_LEFT + 2] - state[_RIGHT + 2]
    behind = (min(max(lead, -_LEVEL), _LEVEL) - lead) * np.sign(way.imag)
    lifting = state[_CONTACT + 1] - state[_CONTACT]
    side = (way.real + 0.3 * turn) * np.sign(_WIDE - width)
    return 1.0 if 4.0 * behind + 2.0 * lifting + side > -0.1 else -1.0


def nudged(states: Floats, errors: Floats, before: Floats) -> Floats:
    """Return states with the tracked points' velocities corrected toward their goals.

    Args:
        states: (R, SIZE) the present.
        errors: (R, 6, 3) the vector from each of POINTS to its goal; zero where it has none.
        before: The same, one state earlier.
    """
    update = _JOINT_GAINS[0] * (errors - before) * RATE + _JOINT_GAINS[1] * errors
    update *= _MOST_UPDATE / np.maximum(np.linalg.norm(update, axis=2, keepdims=True), _MOST_UPDATE)
    own = states.copy()
    own[:, VELOCITIES] += update.reshape(-1, POINTS.stop - POINTS.start)
    return own
