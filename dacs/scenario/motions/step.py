"""The base classes of plan entries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, WrapValidator

import cosim
from cosim.body.scalar import Vec
from cosim.core.mmu import ON_INTERRUPT
from cosim.errors import InputError, unknown
from cosim.mmus.targets import own_names
from dacs.anatomy import registry
from dacs.scenario import fields as f
from dacs.scenario.document import Document, Place
from dacs.scenario.fields import Entry, one_of
from dacs.scenario.frame import Frame
from dacs.scenario.parameters import read_parameters
from dacs.simulation.scenario import Avatar

Maker = Callable[[], cosim.MMU]
NameOrPoint = Annotated[
    f.Point, WrapValidator(lambda value, point: value if isinstance(value, str) else point(value))
]
"""A target. Its value is text or a list, though its type says a list."""


@dataclass(frozen=True)
class Reading:
    """What an entry needs of the file around it.

    Attributes:
        place: Where the entry is in the document.
        avatars: Those that it is for.
        objects: The names of the scene's objects.
        people: The names of all avatars.
        character: Reads a body's or a clip's file, once.
    """

    document: Document
    frame: Frame
    place: Place
    avatars: Sequence[Avatar]
    objects: Sequence[str]
    people: Sequence[str]
    character: Callable[..., cosim.Character]

    def target(self, key: str, value: Any) -> str | Vec:
        """Return the point or the name under one of the entry's keys."""
        if not isinstance(value, str):
            return self.frame.point(value)
        known = [*self.objects, *self.people, *own_names(self.avatars[0].character.rig)]
        return self._named(key, "target", value, known)

    def object(self, key: str, name: str) -> str:
        """Return the name of an object."""
        return self._named(key, "object", name, self.objects)

    def length(self, value: float | None) -> float | None:
        """Return one of the entry's lengths in metres."""
        return None if value is None else value * self.frame.unit

    def _named(self, key: str, kind: str, name: str, known: Sequence[str]) -> str:
        if name not in known:
            raise self.document.error((*self.place, key), unknown(kind, name, known))
        return name


class StepEntry(Entry):
    """What every entry of the plan has. The other keys belong to a plug-in's MMU."""

    model_config = ConfigDict(extra="allow")
    kinds: ClassVar[dict[str, type["StepEntry"]]] = {}

    do: str
    avatar: str | None = None
    priority: int | None = None
    start: f.When = 0.0
    end: f.When | None = None
    patience: f.Time = 5.0
    on_interrupt: Annotated[str, one_of("answer", ON_INTERRUPT)] = "resume"
    optional: bool = False

    def maker(self, reading: Reading) -> Maker:
        """Return what makes the entry's MMU, once for each batch of its avatars."""
        if self.do not in (plugged := plugged_motions()):
            cause = unknown("motion", self.do, [*self.kinds, *plugged])
            raise reading.document.error((*reading.place, "do"), cause)
        kind, where = plugged[self.do](), (reading.document, reading.place, reading.frame)
        arguments = read_parameters(kind, 0, self.model_extra or {}, *where)

        def make() -> cosim.MMU:
            try:
                mmu: cosim.MMU = kind(**arguments)
            except (TypeError, ValueError) as error:
                raise InputError(str(error)) from error
            return mmu

        return make


def plugged_motions() -> dict[str, Callable[[], Callable[..., cosim.MMU]]]:
    """Return, by the name of each motion that is not built in, what loads its maker."""
    found = {point.name: point.load for point in entry_points(group="dacs.mmus")}
    for name, own in registry.all_of(registry.Motion).items():
        if name in StepEntry.kinds:
            raise InputError(f"a plug-in's motion cannot be called {name!r}, which is built in")
        found[name] = partial(getattr, own, "make")
    return dict(sorted(found.items()))


class Motion(StepEntry):
    """A built-in kind. `class Walk(Motion, do="walk")` gives it its name in files."""

    model_config = ConfigDict(extra="forbid")

    def __init_subclass__(cls, do: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)
        if do:
            StepEntry.kinds[do] = cls
