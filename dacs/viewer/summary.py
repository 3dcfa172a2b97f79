"""Summarises a run in a few lines, for the terminal."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from cosim import Event
from dacs.nodes.tissue import RESISTED
from dacs.signals import ZONES
from dacs.simulation.falls import HANDS, HIPS, Fall, falls_in
from dacs.simulation.reactions import Reaction
from dacs.simulation.result import RunResult

MOST_REACTIONS, MOST_TROUBLES = 5, 10


def summarise(result: RunResult) -> list[str]:
    """List the reactions, red before yellow and then by travel, and after them the worst harm."""
    named = len(result.takes) > 1
    reactions = largest_first(result.reactions)
    lines = [_reaction(reaction, result.events, named) for reaction in reactions[:MOST_REACTIONS]]
    if zones := Counter(reaction.zone for reaction in reactions[MOST_REACTIONS:]):
        lines.append(f"Smaller reactions: {', '.join(f'{n} {own}' for own, n in zones.items())}.")
    if not lines:
        failed = "No reflex moved, and there were errors."
        lines = [failed if result.errors else _no_reaction(result.events, named)]
    return lines + _harm(result.events, named) + _stops(result)


def largest_first(reactions: Sequence[Reaction]) -> list[Reaction]:
    """Sort reactions by zone, and then by travel."""
    return sorted(reactions, key=lambda own: (-ZONES.index(own.zone), -own.travel))


def response_of(reaction: Reaction, events: Sequence[Event]) -> str:
    """Return "duck" or "block" for a protective reaction, and otherwise nothing."""
    if reaction.family != "protection":
        return ""
    chosen = (
        own for own in events if own.type in ("duck", "block") and own.avatar == reaction.avatar
    )
    return next(
        (own.type for own in chosen if 0 <= (own.time or 0.0) - reaction.stimulus_time < 1), ""
    )


def list_troubles(result: RunResult) -> list[str]:
    """Say which instructions failed, and where the plan could not be followed."""
    lines = [f"error: {line}" for line in _grouped(result.errors)]
    lines += [f"warning: {line}" for line in _grouped(result.conflicts)]
    if (more := len(lines) - MOST_TROUBLES) > 0:
        lines[MOST_TROUBLES:] = [f"warning: summary.json lists {more} more"]
    return lines + list_bounded(result)


def list_bounded(result: RunResult) -> list[str]:
    """Return a warning if the last-resort speed clamp was applied."""
    if not (events := result.bounded):
        return []
    first, often = events[0], f"{len(events)} times, first" if len(events) > 1 else "once,"
    where = f"{first.details['joint']} of {first.avatar} at {first.time:.2f} s"
    return [f"warning: the last-resort bound on speed acted {often} on {where}"]


def _grouped(events: Sequence[Event]) -> list[str]:
    """Return a line for the first of each kind of event, however many avatars share it."""
    groups = defaultdict(list)
    for event in events:
        about = event.details.get("message" if event.type == "warning" else "role")
        groups[event.source, event.type, str(about)].append(event)
    lines = []
    for first, *rest in groups.values():
        others = len({event.avatar for event in rest} - {first.avatar})
        who = f"{first.avatar} and {others} more" if others else first.avatar
        lines.append(f"{first.source} of {who} at {first.time:g} s: {_trouble(first)}")
    return lines


def _trouble(event: Event) -> str:
    details = event.details
    if "role" in details and all(type(details.get(key)) is float for key in ("distance", "angle")):
        why = f"overridden by {details['by']}" if "by" in details else "out of reach"
        gaps = f"{100 * details['distance']:.1f} cm and {math.degrees(details['angle']):.0f}°"
        return f"its goal for {details['role']} is {why}, and missed by {gaps}"
    lead = {"stuck": "stuck; ", "waiting": "not started; "}.get(event.type, "")
    lead *= details.get("reason") != "end"
    return f"{lead}{details.get('message', event.type)}"


def _reaction(own: Reaction, events: Sequence[Event], named: bool) -> str:
    felt = f"{own.sense} {amount(own.value, own.unit)} ({own.zone})"
    if own.value_time is None:
        felt = "no stimulus"
    elif f"{own.value_time:.2f}" != f"{own.stimulus_time:.2f}":
        felt = f"peak {felt} at {own.value_time:.2f} s"
    place = _place(own.stimulus_time, own.avatar * named, own.site)
    family = " by a ".join(filter(None, (own.family, response_of(own, events))))
    return f"{place}, {felt}: {family}. {measures(own)}"


def measures(own: Reaction) -> str:
    """Return a sentence with a reaction's times, size and speed."""
    facts = [
        f"Latency {1000 * own.latency:.0f} ms",
        "no visible onset" if own.onset is None else f"onset {1000 * own.onset:.0f} ms",
        f"travel {100 * own.travel:.0f} cm",
        f"peak {own.peak_speed:.2f} m/s",
        "not recovered" if own.recovery_time is None else f"recovery {own.recovery_time:.1f} s",
    ]
    return f"{', '.join(facts)}."


def _no_reaction(events: Sequence[Event], named: bool) -> str:
    if (first := next((own for own in events if own.type == "stimulus"), None)) is None:
        return "Nothing was felt above its threshold, so no reflex moved."
    own = first.details
    felt = f"{own['sense']} {amount(own['value'], own['unit'])} ({own['zone']})"
    return f"{_place_of(first, named)}, {felt}: no reflex began before the end."


def _harm(events: Sequence[Event], named: bool) -> list[str]:
    """Name the first trip and fall, the longest slip, the worst burn and the hardest contact."""
    lines = []
    if trips := [own for own in events if own.type == "trip" and "object" in own.details]:
        label = f"First of {len(trips)} trips" if len(trips) > 1 else "Trip"
        lines.append(f"{label}: {_place_of(trips[0], named)}, on {trips[0].details['object']}.")
    if slips := [
        e for e in events if e.type == "slip" and e.details.keys() >= {"object", "distance"}
    ]:
        longest = max(slips, key=lambda event: event.details["distance"])
        way = f"{100 * longest.details['distance']:.0f} cm on {longest.details['object']}"
        lines.append(f"Longest slip: {_place_of(longest, named)}, {way}.")
    if falls := falls_in(events):
        label = f"First of {len(falls)} losses of balance" if len(falls) > 1 else "Loss of balance"
        lines.append(
            f"{label}: {_place(falls[0].descent, falls[0].avatar * named)}.{landing(falls[0])}"
        )
    if burns := [own for own in events if own.type == "burn" and "degree" in own.details]:
        worst = max(burns, key=lambda event: event.details["degree"])
        lines.append(f"Worst burn: {_place_of(worst, named)}, degree {worst.details['degree']:g}.")
    contacts = [own for own in events if own.type == "contact" and "force" in own.details]
    hardest = max(contacts, key=lambda event: event.details["force"], default=None)
    if hardest and (own := hardest.details)["force"] > RESISTED:
        label = f"Hardest of {len(contacts)} contacts" if len(contacts) > 1 else "Contact"
        blow = f"object {own['object']}, {own['force']:.0f} N at {own['speed']:.1f} m/s"
        if "against" in own:
            blow = f"clamped between {own['object']} and {own['against']}, {own['force']:.0f} N"
        lines.append(f"{label}: {_place_of(hardest, named)}, {blow}.")
    return lines


def _stops(result: RunResult) -> list[str]:
    """Name each robot's first stop."""
    lines = []
    for id in result.scenario.robots:
        if stops := [own for own in result.events if (own.source, own.type) == (id, "stop")]:
            label = f"First of {len(stops)} stops" if len(stops) > 1 else "Stop"
            lines.append(
                f"{label} of {id}: {stops[0].time:.2f} s, by {stops[0].details['reason']}."
            )
    return lines


def landing(fall: Fall) -> str:
    """Say how fast a fall landed, and when the body was up again."""
    speeds = {"hands": HANDS, "hips": HIPS, "head": ("head",)}
    facts = [f"{n} at {v:.1f} m/s" for n, own in speeds.items() if (v := fall.speed_of(*own))]
    said = f" Landing: {', '.join(facts)}." * bool(facts)
    return said + f" Up again at {fall.up:.1f} s." * (not math.isnan(fall.up))


def _place_of(event: Event, named: bool) -> str:
    return _place(event.time, event.avatar * named, event.details["site"])


def _place(time: float | None, avatar: str, site: str = "") -> str:
    return ", ".join(filter(None, (f"{time:.2f} s", avatar, site.replace("_", " "))))


def amount(value: float, unit: str) -> str:
    """Return a value with its unit."""
    return f"{value:{'.0f' if abs(value) >= 100 else '.3g'}} {unit}".strip()
