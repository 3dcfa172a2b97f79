"""The tree, the plots and the events of one avatar, as HTML in which all names are text."""

from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dacs.signals import RED, ZONES, grade
from dacs.viewer.frame_buffer import FrameBuffer
from dacs.viewer.gauges import Gauges, Parts
from dacs.viewer.marks import marks_of
from dacs.viewer.plots import plot
from dacs.viewer.templates import render

WEB = Path(__file__).with_name("web")
WINDOW = 4.0
"""The time span of the plots, and of the tree's gate history [s]."""
MOST_EVENTS = 6
_NAMES = {"body": "brain", "skull": "scalp", "muscles": "effort"}
_NAMES |= {"labyrinth": "inner ear", "gait": "footing"}
# What the effectors of these entities do.
_MOVES = {"body": "posture", "ears": "startle", "eyes": "protection"}
_MOVES |= {"labyrinth": "catching a fall", "gait": "stumbling"}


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


def readout(frame_buffer: FrameBuffer, avatar: str, frame: int) -> str:
    """Return the HTML readout of an avatar's sensors, muscles and events up to a frame."""
    (group, row), frames = frame_buffer.find(avatar), max(round(WINDOW * frame_buffer.rate), 1)
    readings = frame_buffer.span(f"{group.id}.readings", frame - frames, frame, row)
    gauges, events = group.gauges, frame_buffer.events.get(avatar, [])
    parts, last = gauges.split(readings), bisect_right(events, frame, key=lambda own: own[0])
    sensors = {
        _plain(name): own for (name, *_), own in zip(gauges.sensors, parts.felt.T, strict=True)
    }
    muscles = {
        _MOVES.get(name, name): own
        for name, own in zip(gauges.drivers, parts.driven.T, strict=True)
    }
    plots = [
        plot("Senses", sensors, 1.5 * RED, frames=frames, red=RED),
        plot("Muscles", muscles, 1.0, frames=frames),
        plot("Distance from the plan", {"farthest part": 100 * parts.away[:, 0]}, 10, "cm", frames),
    ]
    latest = marks_of((own for _, own in events[max(last - 200, 0) : last]), False)[-MOST_EVENTS:]
    values = {"nodes": tree(gauges, parts), "plots": plots, "events": latest[::-1]}
    return render("readout.html", WEB, avatar=avatar, window=WINDOW, **values)


def _plain(sensor: str) -> str:
    entity, _, sense = sensor.rpartition(".")
    return f"{_NAMES.get(entity, entity)}: {sense}"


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
        free += 0.9 if 0 < len(below[k]) < 4 and (depths[k] > 1 or len(below[k]) == 1) else 0.0
        for child in below[k]:
            free = place(child, free)
        rows[k] = (rows[below[k][0]] + rows[below[k][-1]]) / 2 if below[k] else free
        zones[k] = zones[[k, *below[k]]].max()
        return free + (0.35 if below[k] else 1.0)

    if parents:
        place(0, 0.0)
    gates = np.select([parts.passed[-1] > 0, parts.passed.any(0)], ["open", "opened"], "shut")
    return [
        Node(
            _NAMES.get(name, name),
            depths[k],
            rows[k],
            above,
            not below[k],
            ZONES[zones[k]],
            str(gates[k]),
        )
        for k, (name, above) in enumerate(gauges.entities)
    ]
