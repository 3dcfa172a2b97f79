"""Validates the start and end conditions of a scenario's plan."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from cosim.arrays import Floats
from cosim.core.conditions import Condition
from cosim.errors import unknown
from dacs.scenario.document import Document, Place
from dacs.scenario.motions.step import StepEntry


def check_conditions(
    plan: Mapping[str, StepEntry],
    document: Document,
    place: Place,
    known: Collection[str] | None = None,
) -> None:
    """Refuse entries that can only wait for each other, and a source that is not `known`."""
    if known is not None:
        for id, entry in plan.items():
            for key, when in (("start", entry.start), ("end", entry.end)):
                for source, _ in Condition.parse(when or 0.0).events():
                    if _owner(source) not in known:
                        cause = unknown("instruction", source, known)
                        raise document.error((*place, id, key), cause)
    if cycle := _cycle({id: Condition.parse(entry.start) for id, entry in plan.items()}):
        cause = f"these wait for each other, so none can start: {' → '.join(cycle)}"
        raise document.error((*place, cycle[0], "start"), cause)


def _cycle(starts: dict[str, Condition]) -> list[str]:
    """Return a round of waiting that is left when all that can start has started."""
    followers: dict[str, list[str]] = defaultdict(list)
    for id, start in starts.items():
        for source, _ in start.events():
            followers[_owner(source)].append(id)

    def earliest(source: str, _: str) -> Floats:
        return np.array([math.inf if _owner(source) in starts else 0.0])

    unchecked = list(starts)
    while unchecked:
        id = unchecked.pop()
        if id in starts and starts[id].due(earliest, np.zeros(1))[0] < math.inf:
            del starts[id]
            unchecked += followers[id]
    way = list(starts)[:1]
    while way and way[-1] not in way[:-1]:
        way.append(next(_owner(s) for s, _ in starts[way[-1]].events() if _owner(s) in starts))
    return way and way[way.index(way[-1]) :]


def _owner(source: str) -> str:
    return source.partition(".")[0]
