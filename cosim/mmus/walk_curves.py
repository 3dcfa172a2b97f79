"""The Bézier paths that a walk may be given."""

import numpy as np

from cosim.arrays import Floats
from cosim.errors import InputError

POINTS = 128  # the samples of each curve


def bezier(controls: str | Floats) -> Floats:
    """Return (N, 2) points along a chain of cubic curves."""
    if (
        isinstance(controls, str)
        or controls.ndim != 2
        or len(controls) % 3 != 1
        or len(controls) < 4
    ):
        raise InputError("a path needs 4, 7, 10 or more points: a start, and three for each curve")
    curves = np.lib.stride_tricks.sliding_window_view(controls[:, ::2], 4, axis=0)[::3]
    t = np.linspace(0.0, 1.0, POINTS + 1)[1:]
    weights = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3])
    return np.vstack([controls[0, ::2], *(curves @ weights).swapaxes(1, 2)])


def rest_of(curve: Floats, start: Floats, share: float) -> Floats:
    """Return the points of a curve from its start on, or from where a fall has left the walker."""
    gaps = np.linalg.norm(curve - start, axis=1)
    if share:
        # A curve may cross itself, so the nearest point must also be about that far along.
        first = np.argmin(gaps + 10.0 * (np.abs(np.linspace(0, 1, len(curve)) - share) > 0.3))
        curve, gaps = curve[first:], gaps[first:] - gaps[first] - 0.3
    # It skips the points at which it already is.
    return curve[-1 if share and gaps.max() < 0.3 else np.argmin(gaps < 0.3) :]
