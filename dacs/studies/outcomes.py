"""What is measured in each trial."""

from typing import Any, NamedTuple

from dacs.simulation.falls import HANDS, HIPS, falls_in
from dacs.simulation.result import RunResult


class Measure(NamedTuple):
    """A column of a study's table: its report title, and its unit or "share" if it is 0 or 1.

    Only one that is `signed` can be below zero.
    """

    title: str
    unit: str
    signed: bool = False

    @property
    def heading(self) -> str:
        """The title with the unit."""
        return self.title if self.unit in ("", "share") else f"{self.title}, {self.unit}"


MEASURES = {
    "reacted": Measure("Reacted", "share"),
    "peak_speed": Measure("Peak speed", "m/s"),
    "travel": Measure("Travel", "m"),
    "onset": Measure("Visible onset", "s"),
    "latency": Measure("Muscle onset", "s"),
    "recovery_time": Measure("Recovery", "s"),
    "reactions": Measure("Reactions", ""),
    "contacts": Measure("Contacts", ""),
    "peak_force": Measure("Hardest contact", "N"),
    "burn_degree": Measure("Worst burn", "degree"),
    "steps": Measure("Catching steps", ""),
    "balance_lost": Measure("Lost balance", "share"),
}
FALL_MEASURES = {
    "tripped": Measure("Tripped", "share"),
    "slip_distance": Measure("Longest slip", "m"),
    "hip_speed": Measure("Hip's impact", "m/s"),
    "hand_speed": Measure("Hand's impact", "m/s"),
    "head_speed": Measure("Head's impact", "m/s"),
}
"""The further measures of physical bodies. An impact is 0 if that part does not land."""
OF_THE_FIRST = ("family", "site", "zone", "stimulus_time", "onset", "latency", "recovery_time")
"""The columns that describe the first reaction, and are empty without one."""


def outcomes_of(result: RunResult) -> dict[str, Any]:
    """Return a value for each column. Speed and travel are the maximum over all reactions."""
    reactions, falls = result.reactions, falls_in(result.events)

    def of(type: str, key: str = "") -> list[float]:
        return [event.details.get(key, 0.0) for event in result.events if event.type == type]

    def fastest(*sites: str) -> float:
        return max((own.speed_of(*sites) for own in falls), default=0.0)

    return {key: getattr(reactions[0], key) if reactions else None for key in OF_THE_FIRST} | {
        "reacted": int(bool(reactions)),
        "peak_speed": max((own.peak_speed for own in reactions), default=0.0),
        "travel": max((own.travel for own in reactions), default=0.0),
        "reactions": len(reactions),
        "contacts": len(of("contact")),
        "peak_force": max(of("contact", "force"), default=0.0),
        "burn_degree": int(max(of("burn", "degree"), default=0)),
        "steps": len(of("step")),
        "balance_lost": int(bool(falls)),
        "tripped": int(bool(of("trip"))),
        "slip_distance": max(of("slip", "distance"), default=0.0),
        "hip_speed": fastest(*HIPS),
        "hand_speed": fastest(*HANDS),
        "head_speed": fastest("head"),
    }
