"""Captured gait cycles on a grid of speeds and turn rates, for the blend-space walk."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.interpolate import make_interp_spline

from cosim.arrays import Floats
from cosim.errors import InputError
from cosim.gait import state as s
from cosim.gait.model import PHASES, SPEEDS, TURNS

_NEAREST = 12  # strides averaged in each cell


def stride_table(clips: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Return (SPEEDS, TURNS, PHASES, SIZE) states, and the strides a second of each cell."""
    if not (found := [own for clip in clips for own in _strides(clip)]):
        raise InputError("the clips have no whole stride forward")
    strides, cadences = (np.array(own) for own in zip(*found, strict=True))
    moves = strides[..., 1:3].mean(axis=1)
    grid = np.stack(np.meshgrid(SPEEDS, TURNS, indexing="ij"), -1)
    nearest = np.linalg.norm((grid[:, :, None] - moves) / (0.3, 0.5), axis=-1).argsort()[
        ..., :_NEAREST
    ]
    return strides[nearest].mean(axis=2), cadences[nearest].mean(axis=2)


def _strides(states: Floats) -> Iterator[tuple[Floats, float]]:
    """Yield each steady stride forward, from the left foot's passing the right, and its cadence."""
    lead = states[:, s.FEET.start + 2] - states[:, s.FEET.start + 5]
    frames = np.flatnonzero((lead[:-1] < 0) & (lead[1:] >= 0))
    curve = make_interp_spline(np.arange(len(states)), states, k=1)
    for start, end in pairwise(frames + lead[frames] / (lead[frames] - lead[frames + 1])):
        shares = np.linspace(0.0, 1.0, PHASES + 1)
        stride = curve(start + shares * (end - start))
        # Spread the mismatch between its ends over the stride, so that it loops.
        stride = (stride - np.outer(shares - 0.5, stride[-1] - stride[0]))[:-1]
        speed, seconds = stride[:, 1].mean(), (end - start) / s.RATE
        if 0.5 < seconds < 1.8 and speed > max(
            0.4, 3 * abs(stride[:, 0].mean()), np.ptp(stride[:, 1]) * 2
        ):
            yield stride, 1 / seconds
