"""Builds the entries of a scenario's plan."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import entry_points

import numpy as np

import cosim
from cosim.arrays import Floats
from cosim.core.conditions import Condition
from cosim.errors import InputError, unknown
from dacs.anatomy.standard import FAMILIES
from dacs.scenario import schema
from dacs.scenario.document import Document, Place
from dacs.scenario.frame import Frame
from dacs.scenario.scenario import Avatar

KINDS: dict[str, type[schema.StepEntry]] = {
    "idle": schema.IdleEntry,
    "hold": schema.HoldEntry,
    "clip": schema.ClipEntry,
    "remote": schema.RemoteEntry,
}


class Motions:
    """Turns entries into makers of MMUs. `character` reads a file that the scenario names."""

    def __init__(
        self, document: Document, frame: Frame, character: Callable[[str], cosim.Character]
    ) -> None:
        self._document, self._frame, self._character = document, frame, character

    def maker(
        self, entry: schema.StepEntry, place: Place, avatars: list[Avatar]
    ) -> Callable[[], cosim.MMU]:
        """Return what makes an entry's MMU, once for each batch of its avatars."""
        match entry:
            case schema.IdleEntry():
                return partial(cosim.Idle, entry.ease)
            case schema.HoldEntry():
                at = None if entry.at is None else self._frame.point(entry.at)
                return partial(cosim.Hold, entry.hand, at, entry.palm, entry.ease)
            case schema.ClipEntry():
                return self._clip(entry, place, avatars)
        make = self._remote(entry) if entry.do == "remote" else self._plugged(entry, place)
        try:
            make()
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from error
        return make

    def _clip(
        self, entry: schema.ClipEntry, place: Place, avatars: list[Avatar]
    ) -> Callable[[], cosim.MMU]:
        with self._document.blame(*place, "file"):
            clip = self._character(entry.file).clip()
        with self._document.blame(*place, "parts"):
            for avatar in avatars:
                cosim.mask(avatar.character.rig, *entry.parts)
        options = entry.model_dump(include={"ease", "ease_out", "parts", "blend"})
        at_end = "hold" if len(clip.frames) == 1 else entry.at_end
        return partial(cosim.PlayClip, clip, at_end, **options)

    def _remote(self, entry: schema.StepEntry) -> Callable[[], cosim.MMU]:
        from cosim.remote import Remote  # slow to import

        assert isinstance(entry, schema.RemoteEntry)
        keys = None if entry.keys is None else self._document.path.parent / entry.keys
        where = (entry.address, entry.mmu, entry.parameters)
        return partial(Remote, *where, timeout=entry.timeout, keys=keys)

    def _plugged(self, entry: schema.StepEntry, place: Place) -> Callable[[], cosim.MMU]:
        plugged = entry_points(group="dacs.mmus")
        if entry.do not in plugged.names:
            cause = unknown("motion", entry.do, [*KINDS, *sorted(plugged.names)])
            raise self._document.error((*place, "do"), cause)
        return partial(plugged[entry.do].load(), **(entry.model_extra or {}))


def check_conditions(plan: Mapping[str, schema.StepEntry], document: Document) -> None:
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
