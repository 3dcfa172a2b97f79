"""Checks the conditions of a scenario's plan."""

import math
from collections.abc import Mapping

import numpy as np

from cosim.arrays import Floats
from cosim.core.conditions import Condition
from cosim.errors import unknown
from dacs.anatomy.standard import FAMILIES
from dacs.scenario.document import Document
from dacs.scenario.motions.step import StepEntry


def check_conditions(plan: Mapping[str, StepEntry], document: Document) -> None:
    """Refuse a condition that names nothing, and entries that can only wait for each other."""
    known = {*plan, *FAMILIES}
    for id, entry in plan.items():
        for key, when in (("start", entry.start), ("end", entry.end)):
            for source, _ in Condition.parse(when or 0.0).events():
                if _owner(source) not in known:
                    cause = unknown("instruction", source, [*plan, *FAMILIES])
                    raise document.error(("plan", id, key), cause)
    if cycle := _cycle({id: Condition.parse(entry.start) for id, entry in plan.items()}):
        cause = f"these wait for each other, so none can start: {' → '.join(cycle)}"
        raise document.error(("plan", cycle[0], "start"), cause)


def _cycle(starts: dict[str, Condition]) -> list[str]:
    """Return a round of waiting that is left when all that can start has started."""
    followers: dict[str, list[str]] = {id: [] for id in (*starts, *FAMILIES)}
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
