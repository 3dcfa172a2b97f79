"""What the avatars say, and for how long it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from cosim import Event
from cosim.core.events import ENDINGS

MOST_WORDS = 12
"""A longer speech is shown in several pieces."""


@dataclass(frozen=True)
class Subtitle:
    """Some words, from one time to another [s]."""

    start: float
    end: float
    avatar: str
    text: str


def subtitles(events: Iterable[Event]) -> list[Subtitle]:
    """Return the pieces of every speech, cut short where its instruction was."""
    found: dict[tuple[str, str], list[Subtitle]] = {}
    for event in events:
        key, time = (event.avatar, event.source), event.time or 0.0
        if event.type == "say" and {"text", "duration", "words"} <= event.details.keys():
            found.setdefault(key, []).extend(_pieces(event, time))
        elif event.type in ENDINGS and key in found:
            begun = [own for own in found[key] if own.start < time]
            found[key] = [replace(own, end=min(own.end, time)) for own in begun]
    return sorted((own for pieces in found.values() for own in pieces), key=lambda own: own.start)


def _pieces(event: Event, time: float) -> list[Subtitle]:
    words, begins = str(event.details["text"]).split(), event.details["words"][::MOST_WORDS]
    ends = [*begins[1:], event.details["duration"]]
    texts = (" ".join(words[k : k + MOST_WORDS]) for k in range(0, len(words), MOST_WORDS))
    return [
        Subtitle(time + begin, time + end, event.avatar, text)
        for begin, end, text in zip(begins, ends, texts, strict=False)
    ]
