"""Says in plain words what an event means, for timelines and lists."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cosim.scene.scene import AMBIENT
from dacs.nodes.tissue import RESISTED
from dacs.viewer.eyes import PAINLESS

MOST_MARKS = 400
_FELT = {
    "heat": "Feels heat on the {site}",
    "cold": "Feels cold on the {site}",
    "force": "Feels {value:.0f} N on the {site}",
    "sound": "Hears a bang of {value:.0f} dB",
    "sight": "Sees something coming",
    "": "Feels {sense} on the {site}, {value:.3g} {unit}",
}
_REFLEXES = {
    "withdrawal": "Pulls the {site} away",
    "startle": "Startles",
    "balance": "Works to keep balance",
    "falling": "Reacts to losing the footing",
    "protection": "",  # a duck or a block follows
}
_ANY_REFLEX = "Reacts with {source} at the {site}"
_ACTIONS = {
    "duck": "Ducks",
    "block": "Blocks with the arms",
    "step": "Takes a step",
    "retreat": "Steps away",
    "elevating": "Lifts the foot over",
    "lowering": "Puts the foot down short",
    "got_up": "Is up again",
    "say": "Says “{text}”",
}
_HARMS = {
    "trip": "Trips on “{object}”",
    "slip": "Slips on “{object}”",
    "balance_lost": "Loses balance",
    "fallen": "Lies on the ground",
    "burn": "Burns the {site}",
    "error": "Fails in “{source}”: {message}",
}


class Mark(NamedTuple):
    """An event at a time [s]. Its kind is "yellow", "red", "action" or "harm"."""

    time: float
    kind: str
    text: str


def mark_of(event: Mapping[str, Any]) -> Mark | None:
    """Return the mark of an event as it is written to files, or None if it is a detail."""
    kind, form = _form(event)
    words = {key: str(event[key]).replace("_", " ") for key in ("site", "object") if key in event}
    try:
        return Mark(event["time"], kind, form.format_map({**event, **words})) if form else None
    except (KeyError, ValueError, TypeError):  # a user's MMU may mean something else by the type
        return None


def marks_of(events: Iterable[Mapping[str, Any]], named: bool) -> list[Mark]:
    """Return the latest marks, without those that repeat one of the half second before."""
    found, seen = list[Mark](), dict[tuple[str, str, str], float]()
    for event in events:
        if (own := mark_of(event)) is None:
            continue
        if own.time - seen.get(key := (event["avatar"], own.kind, own.text), -1.0) > 0.5:
            found.append(own._replace(text=told_of(event["avatar"], own.text)) if named else own)
        seen[key] = own.time
    return found[-MOST_MARKS:]


def reflex_text(family: str, site: str, response: str) -> str:
    """Say what a reflex looks like. A protective one has the response "duck" or "block"."""
    form = _ACTIONS.get(response) or _REFLEXES.get(family) or _ANY_REFLEX
    return form.format(source=family, site=site)


def told_of(avatar: str, text: str) -> str:
    """Make an avatar the subject of a mark's text."""
    return f"{avatar} {text[0].lower()}{text[1:]}"


def _form(event: Mapping[str, Any]) -> tuple[str, str]:
    type, sense, force = event["type"], str(event.get("sense")), event.get("force")
    if type == "stimulus" and sense not in PAINLESS:
        if sense == "heat" and isinstance(value := event.get("value"), float) and value < AMBIENT:
            sense = "cold"
        return "red" if event.get("zone") == "red" else "yellow", _FELT.get(sense, _FELT[""])
    if type == "reflex":
        return "action", _REFLEXES.get(str(event["source"]), _ANY_REFLEX)
    if type == "contact" and isinstance(force, float) and force > RESISTED:
        verb = (
            "Lands on the {site}"
            if event.get("object") == "floor"
            else "Is struck on the {site} by “{object}”"
        )
        return "harm", verb + ", {force:.0f} N"
    return ("harm", _HARMS[type]) if type in _HARMS else ("action", _ACTIONS.get(type, ""))
