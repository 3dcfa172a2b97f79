"""Lays a change over a glTF channel, and keeps its curve wherever nothing changes."""

from collections.abc import Callable

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body import rotations as rot
from cosim.formats.gltf_motion import continuous
from cosim.formats.keyframes import Curve, interpolate

_TURNED, _MOVED = 1e-5, 2e-4  # less is rounding [rad; a share of the longest bone]
_ERROR, _HALVINGS = 5e-5, 10  # the tolerance of linear keys on a spline, in those units
_STEP = 2e-4  # the duration of the linear ramp that replaces a step [s]


def edited(given: Curve, change: Floats, fps: float, size: float, whole: bool) -> Curve | None:
    """Return a channel with a change, as linear keys, or None if nothing changes.

    Args:
        given: The channel.
        change: (F, 4) xyzw rotations that follow its own in each frame, or (F, 3) shifts.
        fps: The frames' rate.
        size: The longest bone, in the channel's unit.
        whole: Whether to put a key on every frame, and nowhere else.
    """
    frames, is_turn = np.arange(len(change)) / fps, change.shape[1] == 4
    none, unit = (np.array([0.0, 0, 0, 1]), 1.0) if is_turn else (np.zeros(3), size)
    acts: Mask = np.linalg.norm(change[:, :3], axis=1) > (_TURNED / 2 if is_turn else _MOVED * size)
    if not (whole or acts.any()):
        return None
    change = np.where(acts[:, None] | whole, change, none)

    def value(times: Floats) -> Floats:
        own, more = given.at(times), interpolate(frames, change[:, None], "LINEAR", times)
        if not is_turn:
            return own + more
        return np.roll(rot.multiply(np.roll(own, 1, axis=1), np.roll(more, 1, axis=1)), -1, axis=1)

    keys = frames
    if not whole:
        near = np.convolve(acts, np.ones(3))[1:-1] > 0
        steps = given.keys[1:] - _STEP if given.mode == "STEP" else np.zeros(0)
        keys = _apart(np.concatenate([frames[near], given.keys, steps]))
        keys = _refined(keys, value, _ERROR * unit) if given.mode == "CUBICSPLINE" else keys
    return Curve(keys, (continuous(value(keys)) if is_turn else value(keys))[:, None], "LINEAR")


def _apart(times: Floats) -> Floats:
    """Sort times, and drop those that single precision could not tell from the next."""
    times = np.sort(times[times >= 0])
    kept = np.append(np.diff(times) > np.maximum(_STEP / 10, 2e-7 * times[1:]), True)
    return np.asarray(times[kept])


def _refined(keys: Floats, value: Callable[[Floats], Floats], error: float) -> Floats:
    """Halve the spans in which linear interpolation strays from the curve."""
    for _ in range(_HALVINGS):
        # An S-curve meets its chord in the middle, so look beside that.
        probes = (keys[:-1, None] + np.diff(keys)[:, None] * (0.25, 0.75)).ravel()
        true, straight = value(probes), interpolate(keys, value(keys)[:, None], "LINEAR", probes)
        gaps = np.linalg.norm(true - straight, axis=1)
        if true.shape[1] == 4:
            gaps = np.minimum(gaps, np.linalg.norm(true + straight, axis=1))
        # Halving a span that is too short would push out the channel's own keys.
        strays = (gaps > error).reshape(-1, 2).any(axis=1) & (np.diff(keys) > _STEP / 2)
        if not strays.any():
            break
        keys = _apart(np.concatenate([keys, (keys[:-1] + keys[1:])[strays] / 2]))
    return keys
