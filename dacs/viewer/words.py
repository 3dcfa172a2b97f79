"""A run in a few sentences, for the terminal and the page."""

from collections import Counter

from dacs.scenario.reactions import Reaction
from dacs.scenario.result import Result

MOST_REACTIONS = 5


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
    return lines


def _tell_one(reaction: Reaction) -> list[str]:
    felt = (
        f"{reaction.avatar}: {reaction.value:.4g} {reaction.unit} on the "
        f"{reaction.site.replace('_', ' ')} at {reaction.stimulus_time:.2f} s, {reaction.zone}."
    )
    if reaction.onset is None:
        did = "It moved less than 5 mm"
    else:
        did = (
            f"It pulled away after {1000 * reaction.onset:.0f} ms, by {100 * reaction.travel:.0f} "
            f"cm at up to {reaction.peak_speed:.2f} m/s"
        )
    if reaction.recovery_time is None:
        return [felt, f"  {did}, and was still off its plan at the end."]
    return [felt, f"  {did}, and was back on its plan after {reaction.recovery_time:.1f} s."]
