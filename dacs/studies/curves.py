"""Response curves: each measure against one parameter."""

from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cosim.arrays import Floats, Ints
from dacs.studies.outcomes import Measure
from dacs.studies.statistics import Rows, by_variant, column, estimate, mean_of
from dacs.studies.svg import STYLE, svg_of

_COLUMNS, _MOST_BINS, _MOST_NAMES = 3, 24, 12
_FEW = 4  # a curve needs this many values for each of its bins, on average
_LETTERS = 130  # that fit across the legend
_MARKERS = "osD^v"  # for when the colours repeat


def curves_svg(rows: Rows, path: str, unit: str, measures: Mapping[str, Measure]) -> str:
    """Draw the mean and its interval for each variant, by bins or by the values that are listed."""
    values, variants = [row[path] for row in rows], by_variant(rows)
    bins, names = _bins(values, len(rows) // len(variants))
    with matplotlib.rc_context(STYLE):
        lines = -(-len(measures) // _COLUMNS)
        across = int(np.clip(_LETTERS // (max(map(len, variants)) + 8), 1, 6))
        height = 2.5 * lines + 0.1 + 0.2 * -(-len(variants) // across)
        figure = Figure((9.6, height), layout="constrained")
        for number, (key, measure) in enumerate(measures.items(), start=1):
            axes = figure.add_subplot(lines, _COLUMNS, number)
            for k, (name, own) in enumerate(variants.items()):
                style: dict[str, Any] = {
                    "color": f"C{k % 10}",
                    "marker": _MARKERS[k // 10 % 5],
                    "ms": 4,
                    "label": name,
                }
                found, theirs = column(own, key), bins[k * len(own) :][: len(own)]
                if names:
                    at = np.arange(len(names)) + 0.5 * (k + 0.5) / len(variants) - 0.25
                    mean, low, high = _means(found, theirs, len(names), measure)
                    axes.errorbar(at, mean, (mean - low, high - mean), ls="", **style)
                else:
                    _draw_curve(axes, column(own, path), found, theirs, measure, style)
            axes.grid(axis="y", color="#e4e7eb")
            title = f"{measure.title}, {measure.unit}" if measure.unit else measure.title
            axes.set_title(title)
            axes.set_xlabel(f"{path}, {unit}" if unit else path)
            if names:
                axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
        if len(handles := axes.get_legend_handles_labels()[0]) > 1:
            figure.legend(handles=handles, loc="outside upper right", ncols=across)
        return svg_of(figure)


def _bins(values: list[Any], each: int) -> tuple[Ints, list[str]]:
    """Return each value's bin, and the bins' names unless the values are numbers."""
    if not all(type(value) in (int, float) for value in values):
        names = {name: k for k, name in enumerate(dict.fromkeys(map(str, values)))}
        shown = [name if len(name) < 25 else f"…{name[-23:]}" for name in names][:_MOST_NAMES]
        return np.array([names[str(own)] for own in values]), shown
    distinct, bins = np.unique(np.array(values, float), return_inverse=True)
    count = int(np.clip(each // 8, 2, _MOST_BINS))
    if len(distinct) > _MOST_BINS:
        bins = np.unique(bins * count // len(distinct), return_inverse=True)[1]
    return bins, []


def _means(values: Floats, bins: Ints, count: int, measure: Measure) -> Floats:
    """Return (3, count) each bin's mean, and the ends of its interval."""
    return np.transpose([mean_of(values[bins == k], measure)[:3] for k in range(count)])


def _draw_curve(
    axes: Axes, places: Floats, values: Floats, bins: Ints, measure: Measure, style: dict[str, Any]
) -> None:
    given, count = ~np.isnan(values), int(bins.max()) + 1
    if given.sum() < _FEW * max(len(np.unique(bins[given])), 2):
        axes.plot(places, values, ls="", alpha=0.7, **style)
        return
    # A bin stands where its trials with a value are, not where those without one are.
    at = [estimate(np.where(given, places, np.nan)[bins == k]).mean for k in range(count)]
    mean, low, high = _means(values, bins, count, measure)
    axes.plot(at, mean, **style)
    axes.fill_between(at, low, high, color=style["color"], alpha=0.2, linewidth=0)
