"""Means of a study's table, with 95% confidence intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import ndtri, stdtrit

from cosim.arrays import Floats
from dacs.studies.outcomes import Measure

Rows: TypeAlias = Sequence[Mapping[str, Any]]
_QUANTILE = 0.975


class Estimate(NamedTuple):
    """A mean and its confidence interval. Fields are NaN if there are too few values."""

    mean: float
    low: float
    high: float
    values: int


class Difference(NamedTuple):
    """The mean paired difference of a measure between a variant and the first variant."""

    variant: str
    against: str
    measure: str
    mean: float
    low: float
    high: float
    pairs: int


def column(rows: Rows, name: str) -> Floats:
    """Return a column of numbers, with NaN where it is empty."""
    return np.array([row[name] for row in rows], dtype=float)


def estimate(values: Floats, is_share: bool = False) -> Estimate:
    """Return Student's interval, or for a share Wilson's, which also holds near 0 and 1."""
    values = values[~np.isnan(values)]
    count, mean = len(values), float(values.mean()) if len(values) else math.nan
    if is_share and count:
        spread = float(ndtri(_QUANTILE)) ** 2 / count
        half = math.sqrt(spread * (mean * (1 - mean) + spread / 4))
        low, high = ((mean + spread / 2 + sign * half) / (1 + spread) for sign in (-1, 1))
        return Estimate(mean, min(max(low, 0.0), mean), max(min(high, 1.0), mean), count)
    if count < 2:
        return Estimate(mean, math.nan, math.nan, count)
    half = float(stdtrit(count - 1, _QUANTILE) * values.std(ddof=1)) / math.sqrt(count)
    return Estimate(mean, mean - half, mean + half, count)


def mean_of(values: Floats, measure: Measure) -> Estimate:
    """Return a measure's mean, with an interval that has no impossible values."""
    found = estimate(values, measure.unit == "share")
    return found if measure.signed else found._replace(low=float(np.maximum(found.low, 0.0)))


def share_gap(gaps: Floats) -> Estimate:
    """Return the mean of paired differences from −1 to 1, with Bonett and Price's interval.

    It adds one pair of each sign, so that a few pairs that agree do not seem certain.
    """
    padded, mean = np.append(gaps, (-1.0, 1.0)), float(gaps.mean())
    half = ndtri(_QUANTILE) * padded.std() / math.sqrt(len(padded))
    low, high = np.clip(padded.mean() + np.array([-half, half]), -1.0, 1.0).tolist()
    return Estimate(mean, min(low, mean), max(high, mean), len(gaps))


def by_variant(rows: Rows) -> dict[str, list[Mapping[str, Any]]]:
    """Return each variant's rows. Equal indices have the same grid cell and sample."""
    found: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        found.setdefault(row["variant"], []).append(row)
    return found


def by_sample(rows: Rows, values: Floats) -> Floats:
    """Return the mean of each sample's values. The cells of a grid are not independent."""
    given = ~np.isnan(values)
    samples = column(rows, "sample").astype(int)[given]
    counts, sums = np.bincount(samples), np.bincount(samples, values[given])
    return np.asarray(sums[counts > 0] / counts[counts > 0])


def differences(rows: Rows, measures: Mapping[str, Measure]) -> list[Difference]:
    """Compare each variant with the first, trial by trial."""
    (first, base), *others = by_variant(rows).items()
    found = []
    for name, own in others:
        for measure in measures:
            gaps = by_sample(base, column(own, measure) - column(base, measure))
            if len(gaps):
                gap = share_gap(gaps) if measures[measure].unit == "share" else estimate(gaps)
                found.append(Difference(name, first, measure, *gap))
    return found
