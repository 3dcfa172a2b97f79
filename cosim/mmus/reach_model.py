"""A statistical (PCA) model of human reaching paths and durations."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot

FORMAT, SAMPLES = 1, 17
_TAIL = 1.5  # samples are limited to this many standard deviations


class Reaches(NamedTuple):
    """Principal components of a left wrist's path, in `chord_axes` and relative to its length.

    Attributes:
        mean: (SAMPLES, 3) at even times.
        components: (K, SAMPLES, 3) each of one standard deviation.
        timing: The regression of log duration [s] on log length [m]: intercept, slope and residual
            standard deviation.
    """

    mean: Floats
    components: Floats
    timing: Floats

    def draw(self, keys: Ints, lengths: Floats) -> tuple[Floats, Floats]:
        """Sample (R, SAMPLES, 3) paths and (R,) durations [s]. `keys` are the random seeds."""
        count = len(self.components) + 1
        draws = np.array([np.random.default_rng(key).normal(size=count) for key in keys.tolist()])
        draws = _TAIL * np.tanh(draws / _TAIL)
        ways = self.mean + np.einsum("rk,ksi->rsi", draws[:, 1:], self.components)
        ways[..., 0] = np.maximum.accumulate(ways[..., 0].clip(0.0, 1.0), axis=1)
        base, slope, deviation = self.timing
        return ways, np.exp(base + deviation * draws[:, 0]) * lengths**slope


def along_ways(ways: Floats, shares: Floats) -> Floats:
    """Return (R, 3) path points at fractions of their time, on B-splines at rest at both ends."""
    place = shares.clip(0.0, 1.0) * (SAMPLES + 1) - 1
    around = np.floor(place).astype(int)[:, None] + np.arange(-1, 3)
    gaps = np.abs(place[:, None] - around)
    weights = ((2 - gaps) ** 3 - 4 * np.maximum(1 - gaps, 0.0) ** 3) / 6
    points = ways[np.arange(len(ways))[:, None], around.clip(0, SAMPLES - 1)]
    return np.where(shares[:, None] < 1, np.einsum("rk,rki->ri", weights, points), (1.0, 0.0, 0.0))


def chord_axes(chords: Floats) -> Floats:
    """Return (R, 3, 3) rows: along each chord, across it and upward, and level to its left."""
    along = rot.unit(chords)
    left = np.cross(rot.UP, along)
    # A vertical chord has no left, so its path stays straight.
    return np.stack([along, np.cross(along, left), left], axis=1)


@cache
def shipped_reaches() -> Reaches:
    """Return the model that comes with dacs."""
    saved = json.loads(Path(__file__).with_name("reaches.json").read_text(encoding="utf-8"))
    return Reaches(*(np.array(saved[name]) for name in Reaches._fields))
