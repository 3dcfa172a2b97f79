"""A run in a few sentences, for the terminal and the page."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from cosim import Event
from dacs.nodes.tissue import RESISTED
from dacs.scenario.reactions import Reaction
from dacs.scenario.result import Result

MOST_REACTIONS, MOST_TROUBLES = 5, 10
_VERBS = {
    "sound": "started",
    "sight": "protected itself",
    "sway": "caught itself",
    "effort": "sank",
}


def tell(result: Result) -> list[str]:
    """Say what was felt, when, and what the body did."""
    reactions = result.reactions
    if not reactions:
        felt = [event for event in result.events if event.type == "stimulus"]
        if not felt:
            return ["Nothing was felt above its threshold, so no reflex moved."]
        where = felt[0].details["site"].replace("_", " ")
        return [
            f"{felt[0].avatar}: felt {felt[0].details['sense']} on the {where} "
            f"at {felt[0].time:.2f} s, but no reflex began before the end."
        ]
    lines = [line for reaction in reactions[:MOST_REACTIONS] for line in _tell_one(reaction)]
    if rest := reactions[MOST_REACTIONS:]:
        zones = Counter(reaction.zone for reaction in rest)
        lines.append(f"More reactions: {', '.join(f'{n} {zone}' for zone, n in zones.items())}.")
    return lines + _tell_harm(result.events)


def tell_troubles(result: Result) -> list[str]:
    """Say which instructions failed, and where the plan could not be followed."""
    lines = [f"error: {line}" for line in _grouped(result.errors)]
    lines += [f"warning: {line}" for line in _grouped(result.conflicts)]
    if (more := len(lines) - MOST_TROUBLES) > 0:
        lines[MOST_TROUBLES:] = [f"warning: summary.json lists {more} more"]
    return lines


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


def _tell_one(reaction: Reaction) -> list[str]:
    site, amount = reaction.site.replace("_", " "), f"{reaction.value:.4g} {reaction.unit}"
    what = {
        "sound": f"a bang of {amount}",
        "sight": f"saw something come at the {site}",
        "sway": f"a push of {amount}",
        "effort": f"a load that took {amount} of the arm's strength",
    }.get(reaction.sense, f"{amount} on the {site}")
    felt = f"{reaction.avatar}: {what} at {reaction.stimulus_time:.2f} s, {reaction.zone}."
    if reaction.onset is None:
        did = "It moved less than 5 mm"
    else:
        struck, verb = reaction.onset < reaction.latency, _VERBS.get(reaction.sense, "pulled away")
        did = (
            f"It {'gave way, and ' * struck}{verb} after "
            f"{1000 * max(reaction.onset, reaction.latency):.0f} ms, "
            f"by {100 * reaction.travel:.0f} cm at up to {reaction.peak_speed:.2f} m/s"
        )
    if reaction.recovery_time is None:
        return [felt, f"  {did}, and was still off its plan at the end."]
    done = "was steady" if reaction.sense == "sway" else "was back on its plan"
    return [felt, f"  {did}, and {done} after {reaction.recovery_time:.1f} s."]


def _tell_harm(events: Sequence[Event]) -> list[str]:
    """Say what the worst burn and the hardest contact were, and who lost their balance."""
    lines = []
    if burns := [e for e in events if e.type == "burn" and "degree" in e.details]:
        worst = max(burns, key=lambda event: event.details["degree"])
        site, degree = worst.details["site"].replace("_", " "), worst.details["degree"]
        lines.append(
            f"{worst.avatar}: a burn of degree {degree:g} on the {site} at {worst.time:.2f} s."
        )
    if blows := [e for e in events if e.type == "contact" and e.details.get("force", 0) > RESISTED]:
        worst = max(blows, key=lambda event: event.details["force"])
        site, own = worst.details["site"].replace("_", " "), worst.details
        which = f"hardest of {len(blows)} contacts" if len(blows) > 1 else "one hard contact"
        lines.append(
            f"{worst.avatar}: the {which} was {own['object']} "
            f"on the {site} at {worst.time:.2f} s, {own['force']:.0f} N at {own['speed']:.1f} m/s."
        )
    lost = [event for event in events if event.type == "balance_lost"][:1]
    return lines + [f"{e.avatar}: would have fallen at {e.time:.2f} s." for e in lost]
