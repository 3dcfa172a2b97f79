"""Plots from stimulus to motion, as SVG."""

from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cosim.body import rotations as rot
from cosim.body.rig import ARMS, LEGS, parent_site
from dacs.signals import RED
from dacs.simulation.take import Take
from dacs.viewer.stage import ZONE_COLOURS
from dacs.viewer.svg import STYLE, svg_of

_STYLE: Any = STYLE | {"font.size": 8.5, "legend.fontsize": 8, "lines.linewidth": 1.3}
_MOST_LINES = 4
_INSIDE = ("stress", "fear", "habituation", "sensitisation", "fatigue")


def plots_svg(take: Take, site: str) -> str:
    """Plot an avatar's sensors, analyzers, muscles and motion, for one site and its limb."""
    rig, side, times = take.character.rig, site.partition("_")[0], take.times
    parent = parent_site(site)
    parts = ("shoulder", "elbow", "wrist") if parent in ARMS else ("hip", "knee", "ankle")
    roles = (
        [f"{side}_{part}" for part in parts]
        if parent in ARMS + LEGS
        else ["pelvis", "chest", "head"]
    )
    felt = {name: take.intensities[name] for name in take.sensors}
    decided = {name: take.intensities[name] for name in take.intensities if name not in felt}
    muscles = {
        f"{n.partition('.')[0]}.{n.rpartition('.')[2]}": v for n, v in take.activations.items()
    }
    joints = {role: rig.joint(role) for role in roles}
    inside = {n.rpartition(".")[2]: v for n, v in take.levels.items() if n.endswith(_INSIDE)}
    turns = take.motion.rotations
    angles = {p: np.degrees(rot.angle_between(turns[0, j], turns[:, j])) for p, j in joints.items()}
    departure = take.offset(site)
    speed = np.linalg.norm(np.diff(departure, axis=0, prepend=departure[:1]), axis=1) * take.rate
    panels: dict[str, Mapping[str, Any]] = {
        "Sensors: intensity": felt,
        "Analyzers: intensity": decided,
        "Brain and muscles: from 0 to 1": inside,
        "Muscles: activation": muscles,
        "Joints: turn since the start, °": angles,
        "Distance from the planned path, cm": {site: 100 * np.linalg.norm(departure, axis=1)},
        "Speed relative to it, m/s": {site: speed},
    }
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=(5.2, 8.8))
        figure.subplots_adjust(left=0.09, right=0.98, top=0.965, bottom=0.055, hspace=0.42)
        plots = figure.subplots(len(panels), sharex=True)
        for axes, (title, lines) in zip(plots, panels.items(), strict=True):
            _panel(axes, title, times, lines)
        for axes in plots[:2]:
            _zones(axes)
        plots[-1].set(xlabel="time, s", xlim=(0, max(times[-1], 1 / take.rate)))
        return svg_of(figure)


def _panel(axes: Axes, title: str, times: Any, lines: Mapping[str, Any]) -> None:
    """Draw the few series with the highest peaks."""
    active = sorted((n for n in lines if lines[n].max() > 1e-6), key=lambda n: -lines[n].max())
    for name in active[:_MOST_LINES]:
        axes.plot(times, lines[name], label=name.replace("_", " ").replace(".", ": "))
    axes.set_title(title)
    axes.set_ylim(0, None if active else 1)
    if active:
        axes.legend(loc="upper right", ncols=2, borderaxespad=0, handlelength=1.2, columnspacing=1)
        axes.set_ylim(0, axes.get_ylim()[1] * (1.5 if len(active) > 2 else 1.3))


def _zones(axes: Axes) -> None:
    top = max(axes.get_ylim()[1], 1.3 * RED)
    for low, high, colour in ((0, RED, ZONE_COLOURS[1]), (RED, top, ZONE_COLOURS[2])):
        axes.axhspan(low, high, color=np.divide(colour, 255).tolist(), alpha=0.1, linewidth=0)
    axes.set_ylim(0, top)
