"""The tree, the plots and the events of one avatar, as HTML in which all names are text."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from dacs.signals import RED, ZONES, grade
from dacs.viewer.frame_buffer import FrameBuffer
from dacs.viewer.gauges import Gauges, Parts, Readings
from dacs.viewer.stage import ZONE_COLOURS

WINDOW = 4.0
"""The time span of the plots, and of the tree's gate history [s]."""
MOST_LINES, MOST_EVENTS, _POINTS = 3, 6, 200
_DETAILS = {
    "site": "{}",
    "object": "with {}",
    "zone": "{}",
    "force": "{:.0f} N",
    "degree": "degree {:.0f}",
    "by": "by {}",
    "message": "{}",
}


class Node(NamedTuple):
    """An entity in the drawing of the tree.

    Attributes:
        depth: Its column.
        row: Its vertical position, centred between its children.
        above: The index of its parent in the list, or -1.
        zone: The highest of its own sensors and all below it, now.
        gate: "open", "opened" within the window, or "shut".
    """

    name: str
    depth: int
    row: float
    above: int
    leaf: bool
    zone: str
    gate: str


class Plot(NamedTuple):
    """Lines by name, each as SVG points from 0 to 100 on both axes, and the value at the top."""

    title: str
    lines: dict[str, str]
    top: float
    red: float | None


def fragment(macro: str, *values: object) -> str:
    """Return the HTML of one of the template's macros. It escapes all that it is given."""
    return str(getattr(_macros(), macro)(*values))


@cache
def _macros() -> Any:
    text = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return jinja2.Template(text, autoescape=True, trim_blocks=True, lstrip_blocks=True).module


def readout(frame_buffer: FrameBuffer, avatar: str, frame: int) -> str:
    """Return the HTML readout of an avatar's sensors, muscles and events up to a frame."""
    (group, row), frames = frame_buffer.find(avatar), max(round(WINDOW * frame_buffer.rate), 1)
    readings = frame_buffer.span(f"{group.id}.readings", frame - frames, frame, row)
    gauges, events = group.gauges, frame_buffer.events.get(avatar, [])
    parts, last = gauges.split(readings), bisect_right(events, frame, key=lambda own: own[0])
    sensors = [name.replace(".", ": ") for name, *_ in gauges.sensors]
    plots = [
        _plot("Sensors", sensors, parts.felt, frames, 1.25 * RED, RED),
        _plot("Muscles", gauges.drivers, parts.driven, frames, 1.0),
        _plot("Off the planned path, cm", ["furthest site"], 100 * parts.away, frames, 10.0),
    ]
    latest = [_in_words(event) for _, event in events[max(last - MOST_EVENTS, 0) : last]]
    colours = dict(zip(ZONES, ZONE_COLOURS, strict=True))
    return fragment("readout", avatar, tree(gauges, parts), plots, latest[::-1], colours, WINDOW)


def tree(gauges: Gauges, parts: Parts) -> list[Node]:
    """Lay out the entity tree, with its state in the last of some frames."""
    parents = [above for _, above in gauges.entities]
    below: list[list[int]] = [[] for _ in parents]
    zones, depths, rows = np.zeros(len(parents), int), [0] * len(parents), [0.0] * len(parents)
    for (_, entity, _), zone in zip(gauges.sensors, grade(parts.felt[-1]), strict=True):
        zones[entity] = max(zones[entity], zone)
    for k, above in enumerate(parents[1:], start=1):
        below[above].append(k)
        depths[k] = depths[above] + 1

    def place(k: int, free: float) -> float:
        # The name of an entity with few children stands above them, and needs room.
        free += 0.8 if len(below[k]) == 1 and k else 0.0
        for child in below[k]:
            free = place(child, free)
        rows[k] = (rows[below[k][0]] + rows[below[k][-1]]) / 2 if below[k] else free
        zones[k] = zones[[k, *below[k]]].max()
        return free + (0.35 if below[k] else 1.0)

    if parents:
        place(0, 0.0)
    gates = np.select([parts.passed[-1] > 0, parts.passed.any(0)], ["open", "opened"], "shut")
    return [
        Node(name, depths[k], rows[k], above, not below[k], ZONES[zones[k]], str(gates[k]))
        for k, (name, above) in enumerate(gauges.entities)
    ]


def _plot(
    title: str,
    names: Sequence[str],
    values: Readings,
    frames: int,
    least: float,
    red: float | None = None,
) -> Plot:
    """Plot the few of (F, N) series with the highest peaks, aligned to the right edge."""
    peaks = values.max(axis=0)
    chosen = sorted(k for k in np.argsort(-peaks)[:MOST_LINES] if peaks[k] > 1e-3)
    top = least * 2 ** np.ceil(np.log2(max(peaks.max(initial=0.0) / least, 1.0)))
    # Downsample by the maximum, so that no spike is lost.
    starts = np.arange(0, len(values), max(frames // _POINTS, 1))
    xs = 100 * (1 - (starts[-1] - starts) / frames)
    ys = 100 * (1 - np.maximum.reduceat(values[:, chosen], starts) / top)
    lines = {
        names[k]: " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs.tolist(), own, strict=True))
        for k, own in zip(chosen, ys.T.tolist(), strict=True)
    }
    return Plot(title, lines, float(top), None if red is None else 100 * (1 - red / top))


def _in_words(event: dict[str, Any]) -> tuple[float, str, str]:
    details = [_detail(form, event[key]) for key, form in _DETAILS.items() if key in event]
    if event["type"] == "spread":
        details = [f"to {event.get('effector')}".replace(".effector", " ").replace(".", " ")]
    if isinstance(event.get("value"), float):
        details.append(f"{event['value']:.3g} {event.get('unit', '')}")
    kind = event.get("sense") if event["type"] == "stimulus" else None
    return event["time"], kind or f"{event['source']}: {event['type']}", ", ".join(details)


def _detail(form: str, value: object) -> str:
    try:
        return form.format(value)
    except (ValueError, TypeError):  # a user's MMU may mean something else by the key
        return str(value)
