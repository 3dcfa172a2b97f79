"""The replies that a PlayerML player sends about a script."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from cosim.core.events import Event

TYPES = {
    "start": "started",
    "end": "finished",
    "abort": "aborted",
    "error": "failed",
    "stuck": "stuck",
    "interrupted": "interrupted",
    "answer": "answer",
    "cue": "cue",
}
"""The reply type for each event type."""


@dataclass(frozen=True)
class Reply:
    """The progress of a script, or the answer to one of its queries.

    Attributes:
        script: The script's id.
        act: The id that the action has in the script, or None for the script as a whole.
        type: One of TYPES.
        time: When [s].
        character: Who acts, if it is a character's action.
        values: A query's answer, or the event's other details.
    """

    script: str
    act: str | None
    type: str
    time: float
    character: str | None
    values: Mapping[str, Any]

    def xml(self) -> str:
        """Return it as a PlayerML message, with its time in milliseconds."""
        root = Element("playerML", refId=self.script)
        own = {"type": self.type, "refId": self.act, "character": self.character}
        attributes = {key: value for key, value in own.items() if value}
        message = SubElement(root, "message", attributes, time=f"{1000 * self.time:.10g}")
        for name, value in self.values.items():
            for part in value.items() if isinstance(value, Mapping) else [(name, value)]:
                SubElement(message, "value", name=part[0]).text = _text(part[1])
        return tostring(root, encoding="unicode")


@dataclass(frozen=True)
class Credit:
    """An instruction's origin: its script, its action, and whether a character performs it."""

    script: str
    act: str | None = None
    personal: bool = False


def replies_to(events: Iterable[Event], credits: Mapping[str, Credit]) -> list[Reply]:
    """Return the replies for some events, in order. `credits` is by instruction."""
    found = []
    for event in events:
        if (own := credits.get(event.source)) and event.type in TYPES:
            time, who = round(event.time or 0.0, 9), event.avatar if own.personal else None
            found.append(Reply(own.script, own.act, TYPES[event.type], time, who, event.details))
    return sorted(found, key=_order)


def _order(reply: Reply) -> tuple[float, int]:
    """A script starts before its actions, and ends after them."""
    return reply.time, 1 if reply.act else 0 if reply.type == "started" else 2


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
