"""Runs gaits at a fixed state rate, with foot locking and interpolation to any time."""

import math

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Record, Records, record
from cosim.body.scalar import ease
from cosim.gait import state as s
from cosim.gait.features import TRAIL, seen_from
from cosim.gait.model import Singles
from cosim.jit import helper, kernel

GAIT = record(
    state=s.SIZE,
    trail=(TRAIL, 3),  # the latest roots, in the state's units
    tick=int,  # the time of the state, in states
    shown=(3, s.SIZE + 3),  # the last three states with their feet locked, each with its root
    feet=(2, 3),  # where each foot was in the world and how it was turned, before locking
    slips=(2, 3),  # the offset that foot locking adds to that
    resting=float,  # from 0 to 1: the progress of settling into the neutral stance
    closing=2,  # the progress at which each foot starts its closing step, or infinity
    lingered=int,  # states stalled in double support, and then states into the forced step
    urged=int,  # the foot that takes that step
    phase=float,  # of a blended stride, from 0 to 1
)
_SETTLING, _NEAR, _LIFT = 0.8 * s.RATE, 0.09, 0.035  # [states], [m], [m]
# Captured feet slide forward in stance. Locked feet do not, so they would end up too far behind.
_LEAD, _FULL_LEAD = 0.08, 1.3  # how far ahead they are shown [m], from this speed on [m/s]
_FAR, _FADE = 0.42, 0.16  # [m]
_UNLOADING = 0.3  # the most that a foot's contact falls from one state to the next
_FLAT, _HEEL_RISE = 0.21, 3.8  # farther behind than this [m], a heel rises [rad/m]
_STILL, _RELEASE, _MOST_SLIP, _MOST_TWIST = 0.15, 0.25, 0.16, 0.45  # [m/s], a share, [m], [rad]
_FEET = s.FEET.start
_HIPS = s.HIPS.start
_SOLES = s.SOLES.start
_CONTACTS = s.CONTACTS.start
_SIZE = s.SIZE


def begin(
    starts: Singles, roots: Floats, velocity: Floats, free_foot: Ints, time: float
) -> Records:
    """Return (R,) GAIT records at (R, 3) roots, in the start state nearest each (R, 2) velocity."""
    own = np.column_stack(seen_from(np, roots[:, 2], velocity[:, 0], velocity[:, 1]))
    gaps = np.linalg.norm(starts[:, :2] - own[:, None], axis=2) + 0.3 * np.abs(starts[:, 2])
    gaps += starts[:, s.CONTACTS].T[free_foot]
    gaits = np.zeros(len(roots), GAIT)
    gaits["state"] = starts[gaps.argmin(axis=1) * velocity.any(axis=1)]
    gaits["tick"] = round(time * s.RATE) - 1
    ago = (np.arange(1 - TRAIL, 1) + gaits["tick"][0]) / s.RATE - time
    gaits["trail"] = roots[:, None] + ago[:, None] * np.pad(velocity, ((0, 0), (0, 1)))[:, None]
    gaits["phase"] = 0.5 * free_foot
    _start(gaits)
    return gaits


def replace_start(gaits: Records, states: Floats) -> None:
    """Replace the (R, SIZE) start states of gaits that have just begun."""
    gaits["state"] = states
    _start(gaits)


def at(gaits: Records, time: float) -> Floats:
    """Return (R, SIZE + 3) states and roots, on a quadratic B-spline through the last three."""
    u = np.clip(time * s.RATE - gaits["tick"] + 1.5, -0.5, 1.0)[:, None]
    first, middle, last = gaits["shown"].swapaxes(0, 1)
    return np.asarray(
        middle + 0.5 * (1 - u) ** 2 * (first - middle) + 0.5 * u * u * (last - middle)
    )


@kernel
def _start(gaits: Records) -> None:
    for row in range(len(gaits)):
        for _ in range(3):
            _show(gaits[row], False)


@kernel
def move_on(gaits: Records, states: Floats, still: Mask, stance: Floats, locking: bool) -> None:
    """Advance to the (R, SIZE) next states. Rows marked `still` come to rest."""
    for row in range(len(gaits)):
        gait, new = gaits[row], states[row]
        state, trail = gait["state"], gait["trail"]
        stands = min(state[_CONTACTS], state[_CONTACTS + 1]) > 0.8
        stands &= (
            gait["lingered"] == 0 and math.hypot(state[0], state[1]) + 0.3 * abs(state[2]) < _STILL
        )
        rests = still[row] and (stands or gait["resting"] > 0.0)
        before, gait["resting"] = gait["resting"], min(gait["resting"] + 1 / _SETTLING, 1.0) * rests
        if rests:
            _settle(gait, stance, before)
        else:
            for k in range(_SIZE):
                state[k] = new[k]
        for k in range(TRAIL - 1):
            trail[k, 0] = trail[k + 1, 0]
            trail[k, 1] = trail[k + 1, 1]
            trail[k, 2] = trail[k + 1, 2]
        cosine, sine = math.cos(trail[-1, 2]), math.sin(trail[-1, 2])
        trail[-1, 0] += (state[0] * cosine + state[1] * sine) / s.RATE
        trail[-1, 1] += (state[1] * cosine - state[0] * sine) / s.RATE
        trail[-1, 2] += state[2] / s.RATE
        gait["tick"] += 1
        _show(gait, locking)


@helper
def _settle(gait: Record, stance: Floats, before: float) -> None:
    """Blend toward the neutral stance. Feet far from it step there, the farther one first."""
    state, closing, now = gait["state"], gait["closing"], gait["resting"]
    if before == 0.0:
        left, right = _off(state, stance, 0), _off(state, stance, 1)
        closing[0] = 0.5 * (left < right) if left > _NEAR else math.inf
        closing[1] = 0.5 * (left >= right) if right > _NEAR else math.inf
    for k in range(_SIZE):
        state[k] += _share(before, now) * (_calm(state, stance, k) - state[k])
    state[0] = state[1] = state[2] = 0.0
    for side in range(2):
        first = _FEET + 3 * side
        earlier = 2 * (before - closing[side])
        later = 2 * (now - closing[side])
        if earlier < 1.0 and later > 0.0:
            for k in (first, first + 2, _SOLES + side):
                state[k] += _share(earlier, later) * (stance[k] - state[k])
            air = math.sin(math.pi * min(later, 1.0))
            state[first + 1], state[_CONTACTS + side] = _LIFT * air, max(1.0 - 4.0 * air, 0.0)


@helper
def _off(state: Floats, stance: Floats, side: int) -> float:
    x, z, turn = _FEET + 3 * side, _FEET + 3 * side + 2, _SOLES + side
    gap = math.hypot(state[x] - stance[x], state[z] - stance[z])
    return float(max(gap, 0.2 * abs(state[turn] - stance[turn])))


@helper
def _share(before: float, now: float) -> float:
    """Return the fraction of the remaining distance that easing covers between two times."""
    return (ease(now) - ease(before)) / max(1.0 - ease(before), 1e-9)


@helper
def _calm(state: Floats, stance: Floats, k: int) -> float:
    """Return a value of the stance, but with the feet where they are and the hips over them."""
    if k in (_HIPS, _HIPS + 2):
        foot = _FEET + k - _HIPS
        return float(0.5 * (state[foot] + state[foot + 3] - stance[foot] - stance[foot + 3]))
    is_place = _FEET <= k < _FEET + 6 and (k - _FEET) % 3 != 1
    return float(state[k] if is_place or _SOLES <= k < _SOLES + 2 else stance[k])


@helper
def _show(gait: Record, locking: bool) -> None:
    """Lock each foot by its contact weight, and let the locking offset decay during swing."""
    state, shown, root = gait["state"], gait["shown"], gait["trail"][-1]
    for k in range(_SIZE + 3):
        shown[0, k], shown[1, k] = shown[1, k], shown[2, k]
        shown[2, k] = state[k] if k < _SIZE else root[k - _SIZE]
    cosine, sine = math.cos(root[2]), math.sin(root[2])
    for side in range(2):
        first, was, slip = _FEET + 3 * side, gait["feet"][side], gait["slips"][side]
        x, z = state[first], state[first + 2] + _LEAD * ease(state[1] / _FULL_LEAD)
        now = (
            root[0] + x * cosine + z * sine,
            root[1] + z * cosine - x * sine,
            root[2] + state[_SOLES + side],
        )
        held = (
            ease(2.0 * min(state[_CONTACTS + side], shown[1, _CONTACTS + side] + 0.2) - 0.3)
            * locking
        )
        for k in range(3):
            slip[k] = (slip[k] - held * (now[k] - was[k])) * (1.0 - _RELEASE * (1.0 - held))
            was[k] = now[k]
        kept = _MOST_SLIP / max(math.hypot(slip[0], slip[1]), _MOST_SLIP)
        slip[0] = kept * slip[0]
        slip[1] = kept * slip[1]
        slip[2] = max(min(slip[2], _MOST_TWIST), -_MOST_TWIST)
        shown[2, first] += slip[0] * cosine - slip[1] * sine
        shown[2, first + 1] *= 1.0 - held
        shown[2, first + 2] = z + slip[0] * sine + slip[1] * cosine
        shown[2, _SOLES + side] += slip[2]
        behind, pitch = state[_HIPS + 2] - shown[2, first + 2] - _FLAT, _SOLES + 2 + side
        if behind > 0.0:
            shown[2, pitch] = max(state[pitch], min(_HEEL_RISE * behind, 1.0))
        # A foot that is left far off lifts, and does not pull the hips down.
        far = math.hypot(shown[2, first] - state[_HIPS], max(behind + 0.11, -behind - _FLAT))
        shown[2, _CONTACTS + side] *= 1.0 - ease((far - _FAR) / _FADE)
        # Contact fades gradually, so that hips lowered for this foot do not pop up.
        least = shown[1, _CONTACTS + side] - _UNLOADING
        shown[2, _CONTACTS + side] = max(shown[2, _CONTACTS + side], least)
