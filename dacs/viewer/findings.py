"""What happened in a run, largest first, for its page."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cosim import Event
from dacs.nodes.tissue import RESISTED
from dacs.simulation.falls import falls_in
from dacs.simulation.reactions import Reaction
from dacs.simulation.result import RunResult, event_fields
from dacs.viewer.marks import mark_of, reflex_text, told_of
from dacs.viewer.summary import amount, landing, largest_first, measures, response_of

MOST_REACTIONS = 8


class Finding(NamedTuple):
    """Something that happened, perhaps at a time [s]."""

    time: float | None
    title: str
    details: str = ""


def findings(result: RunResult) -> list[Finding]:
    """List falls and the worst harm, then the reactions by size, and then what was said."""
    reactions, events = largest_first(result.reactions), result.events
    found = [
        *_harm(events),
        *((own.avatar, _reaction(own, events)) for own in reactions[:MOST_REACTIONS]),
    ]
    said = [own for own in events if own.type == "say"][: 2 * MOST_REACTIONS]
    found += [(own.avatar, told) for own in said if (told := _told(own))]
    named = len(result.takes) > 1
    listed = [own._replace(title=told_of(who, own.title)) if named else own for who, own in found]
    if zones := Counter(own.zone for own in reactions[MOST_REACTIONS:]):
        counts = " and ".join(f"{n} in the {zone} zone" for zone, n in zones.items())
        listed.append(Finding(None, f"There were smaller reactions too: {counts}."))
    return listed if reactions else [*listed, Finding(None, "No reflex moved.")]


def _harm(events: Sequence[Event]) -> Iterator[tuple[str, Finding]]:
    for fall in falls_in(events)[:3]:
        title = "Falls" if math.isfinite(fall.impact) else "Loses balance"
        yield fall.avatar, Finding(fall.descent, title, landing(fall).strip())
    worst = {"contact": "force", "burn": "degree", "slip": "distance", "trip": ""}
    for type, key in worst.items():
        own = [e for e in events if e.type == type and isinstance(e.details.get(key, 0.0), float)]
        event = max(own, key=lambda e: e.details.get(key, 0.0), default=None)
        if event is None or event.details.get("force", math.inf) <= RESISTED:
            continue
        if told := _told(event):
            facts = [f"The worst of {len(own)}."] * (len(own) > 1 and bool(key))
            facts += [f"Degree {event.details[key]:g}."] if key == "degree" in event.details else []
            yield event.avatar, told._replace(details=" ".join(facts))


def _told(event: Event) -> Finding | None:
    mark = mark_of(event_fields(event))
    return mark and Finding(mark.time, mark.text)


def _reaction(own: Reaction, events: Sequence[Event]) -> Finding:
    site = own.site.replace("_", " ")
    title = reflex_text(own.family, site, response_of(own, events))
    cause = f"{own.sense.capitalize()} of {amount(own.value, own.unit)} at the {site}, "
    if own.sense == "sight" and own.value > 0:
        cause = f"An object {1 / own.value:.2f} s from the {site}, "
    cause += f"in the {own.zone} zone."
    return Finding(own.stimulus_time, title, f"{cause * bool(own.sense)} {measures(own)}")
