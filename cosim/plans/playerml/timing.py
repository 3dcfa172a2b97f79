"""Lays out `<seq>`, `<par>` and `<act>` in time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from cosim.plans.playerml.source import Source
from cosim.xml import name_of

CONTAINERS = ("seq", "par")


@dataclass(frozen=True)
class When:
    """The latest of some events, each with a delay [ms]. The event "" is the plan's beginning.

    Delays add up here, and not from frame to frame, so a long script does not drift.
    """

    delays: Mapping[str, float]

    def __add__(self, delay: float) -> "When":
        return When({event: own + delay for event, own in self.delays.items()})

    def __or__(self, other: "When") -> "When":
        """Return the later of the two."""
        both = {**self.delays, **other.delays}
        return When({event: max(own, self.delays.get(event, own)) for event, own in both.items()})

    def until(self, other: "When") -> float | None:
        """Return the time until `other` [ms], or None if it depends on events."""
        if self.delays.keys() != other.delays.keys():
            return None
        gaps = [other.delays[event] - own for event, own in self.delays.items()]
        return gaps[0] if max(gaps) - min(gaps) < 1e-6 else None

    def condition(self) -> float | str:
        """Return it as a time [s] or a condition."""
        if self.delays.keys() == {""}:
            return self.delays[""] / 1000
        return " && ".join(
            f"{event} + {delay / 1000!r}".removeprefix(" + ").removesuffix(" + 0.0")
            for event, delay in self.delays.items()
        )


@dataclass(frozen=True)
class Slot:
    """The time of an act.

    Attributes:
        start: When it begins.
        length: Its `dur` [ms], or None if it takes as long as it needs.
        limit: When a container around it ends, if one has a `dur`.
    """

    start: When
    length: float | None = None
    limit: When | None = None

    @property
    def end(self) -> When | None:
        """When it must end."""
        own = None if self.length is None else self.start + self.length
        if own is None or self.limit is None:
            return own or self.limit
        return own if (own.until(self.limit) or 0.0) > 0 else self.limit


def lay_out(
    source: Source, element: Element, outer: Slot, play: Callable[[Element, Slot], When]
) -> When:
    """Call `play` for each `<act>` in or under an element, and return when the element ends."""
    start = outer.start + (source.number(element, "begin", "milliseconds", 0) or 0.0)
    length = source.number(element, "dur", "milliseconds", 0)
    slot = Slot(start, length, outer.limit)
    if outer.limit is not None:
        if (left := start.until(outer.limit)) is None:
            cause = "it has no fixed time in a container with a dur: give the acts before it one"
            raise source.error(element, cause)
        if left < 0 or (left == 0 and length != 0):
            source.warn(element, "it would begin after its container's dur, and is left out")
            source.accept(element)
            return outer.limit
    if (kind := name_of(element)) == "act":
        natural = play(element, slot)
    else:
        natural = start
        for child in source.children(element, "act", *CONTAINERS):
            if kind == "par":
                natural |= lay_out(source, child, Slot(start, None, slot.end), play)
            else:
                natural = lay_out(source, child, Slot(natural, None, slot.end), play)
    return natural if length is None else start + length
