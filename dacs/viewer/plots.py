"""Line plots from stimulus to motion, as the points of SVG polylines."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cosim.arrays import Floats
from dacs.signals import RED
from dacs.simulation.take import Take

MOST_LINES, _POINTS = 4, 400
SENSES = {"sway": "Sway", "effort": "Effort", "sight": "Sight", "sound": "Hearing"}
"""The senses that have an organ, and not a sensor on each site."""
_INSIDE = ("stress", "fear", "habituation", "sensitisation", "fatigue")


class Plot(NamedTuple):
    """Lines by name, as points from 0 to 1000 across and from 0 to 100 down.

    Attributes:
        scale: Its range, in words.
        red: The height at which the red zone begins.
    """

    title: str
    lines: dict[str, str]
    scale: str
    red: float | None


def plot(
    title: str,
    series: Mapping[str, Any],
    least: float,
    unit: str = "",
    frames: int = 0,
    red: float | None = None,
) -> Plot:
    """Plot the few (F,) series with the highest peaks.

    Args:
        title: What they are.
        series: Their values, by name.
        least: The scale goes at least this high.
        unit: Their unit.
        frames: How many frames the width spans, if more than they have. They end at the right.
        red: Where the red zone begins.
    """
    peaks = {name: float(own.max()) for name, own in series.items()}
    chosen = sorted((n for n in peaks if peaks[n] > 1e-3), key=lambda n: -peaks[n])[:MOST_LINES]
    highest = max([least, *peaks.values()])
    power = 10.0 ** math.floor(math.log10(highest))
    top, lines = (
        power * next(k for k in (1, 1.5, 2, 3, 5, 7, 10) if k * power >= 0.999 * highest),
        {},
    )
    for name in sorted(chosen):
        count = len(series[name])
        # Downsample by the maximum, so that no spike is lost.
        starts = np.arange(0, count, max(max(frames, count) // _POINTS, 1))
        xs = 1000 * (1 - (count - 1 - starts) / max(frames, count - 1, 1))
        ys = np.round(100 * (1 - np.maximum.reduceat(series[name], starts) / top), 1)
        bends = np.r_[True, ys[1:] != ys[:-1]] | np.r_[ys[1:] != ys[:-1], True]
        points = zip(xs[bends].tolist(), ys[bends].tolist(), strict=True)
        lines[name.replace("_", " ")] = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return Plot(
        title, lines, f"0 to {top:g} {unit}", None if red is None else 100 * (1 - red / top)
    )


def plots_of(take: Take, sites: list[str]) -> list[Plot]:
    """Plot each sense that fired, the muscles, the brain's state, and the motion of some sites."""
    senses, muscles = defaultdict[str, dict[str, Floats]](dict), dict[str, Any]()
    for name, sensor in take.sensors.items():
        senses[sensor.sense][sensor.sense if sensor.sense in SENSES else sensor.site] = (
            take.intensities[name]
        )
    for name, values in take.activations.items():
        part = name.partition(".")[0]
        muscle = name.rpartition(".")[2]
        muscles[f"{part}: {muscle}" if part.endswith(("arm", "leg")) else muscle] = values
    inside = {n.rpartition(".")[2]: v for n, v in take.levels.items() if n.endswith(_INSIDE)}
    ways = {site: take.offset(site) for site in sites}
    steps = {site: np.diff(own, axis=0, prepend=own[:1]) for site, own in ways.items()}
    found = [
        *(
            plot(SENSES.get(n, n.capitalize()), own, 1.5 * RED, red=RED)
            for n, own in senses.items()
        ),
        plot("Muscle activation", muscles, 0.5),
        plot(
            "Distance from the plan",
            {n: 100 * np.linalg.norm(v, axis=1) for n, v in ways.items()},
            5,
            "cm",
        ),
        plot(
            "Speed relative to the plan",
            {n: take.rate * np.linalg.norm(v, axis=1) for n, v in steps.items()},
            0.5,
            "m/s",
        ),
        plot("Brain and fatigue", inside, 1.0),
    ]
    return [own for own in found if own.lines]
