"""Response curves: each measure against one parameter."""

from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cosim.arrays import Floats, Ints
from dacs.studies.outcomes import Measure
from dacs.studies.statistics import Rows, by_variant, column, estimate
from dacs.viewer.svg import STYLE, svg_of

_COLUMNS, _MOST_BINS, _MOST_NAMES = 3, 24, 12


def curves_svg(rows: Rows, path: str, unit: str, measures: Mapping[str, Measure]) -> str:
    """Draw the mean and its interval for each variant, by bins or by the values that are listed."""
    values = [row[path] for row in rows]
    bins, places, names = _bins(values, len(rows) // len(by_variant(rows)))
    with matplotlib.rc_context(STYLE):
        lines = -(-len(measures) // _COLUMNS)
        figure = Figure((9.6, 2.5 * lines + 0.3), layout="constrained")
        for number, (key, measure) in enumerate(measures.items(), start=1):
            axes = figure.add_subplot(lines, _COLUMNS, number)
            _draw(axes, rows, key, measure.unit == "share", bins, places, bool(names))
            title = f"{measure.title}, {measure.unit}" if measure.unit else measure.title
            axes.set_title(title)
            axes.set_xlabel(f"{path}, {unit}" if unit else path)
            if names:
                axes.set_xticks(places, names, rotation=30, ha="right")
        if len(handles := axes.get_legend_handles_labels()[0]) > 1:
            figure.legend(handles=handles, loc="outside upper right", ncols=6)
        return svg_of(figure)


def _bins(values: list[Any], each: int) -> tuple[Ints, Floats, list[str]]:
    """Return each value's bin, where each bin is drawn, and their names unless they are numbers."""
    if not all(type(value) in (int, float) for value in values):
        names = {name: k for k, name in enumerate(dict.fromkeys(map(str, values)))}
        shown = [name if len(name) < 25 else f"…{name[-23:]}" for name in names][:_MOST_NAMES]
        return (
            np.array([names[str(own)] for own in values]),
            np.arange(len(shown), dtype=float),
            shown,
        )
    numbers, count = np.array(values, float), int(np.clip(each // 8, 2, _MOST_BINS))
    distinct, bins = np.unique(numbers, return_inverse=True)
    if len(distinct) > _MOST_BINS:
        bins = np.unique(bins * count // len(distinct), return_inverse=True)[1]
    return bins, np.bincount(bins, numbers) / np.bincount(bins), []


def _draw(
    axes: Axes, rows: Rows, measure: str, is_share: bool, bins: Ints, places: Floats, named: bool
) -> None:
    variants = by_variant(rows)
    for number, (name, own) in enumerate(variants.items()):
        values, theirs = column(own, measure), bins[number * len(own) :][: len(own)]
        found = [estimate(values[theirs == k], is_share)[:3] for k in range(len(places))]
        mean, low, high = np.transpose(found)
        if not (values < 0).any():
            low = np.maximum(low, 0.0)
        if named:
            at = places + 0.5 * (number + 0.5) / len(variants) - 0.25
            axes.errorbar(at, mean, (mean - low, high - mean), fmt="o", ms=4, label=name)
        else:
            axes.plot(places, mean, ".-", label=name)
            axes.fill_between(places, low, high, alpha=0.2, linewidth=0)
    axes.grid(axis="y", color="#e4e7eb")
