"""Measures reactions from outside: on the recorded motion, as a camera would."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cosim import Event
from cosim.arrays import Floats
from cosim.body.rig import SITES
from dacs.scenario.recording import Takes
from dacs.signals import zone_of

VISIBLE = 0.005
"""A site that is this far from its path has visibly moved [m]."""
_LONGEST = 60.0  # how much of a reaction is measured [s]


@dataclass(frozen=True)
class Reaction:
    """One reflex. Distances and speeds are those of the site, relative to its planned path.

    Attributes:
        avatar: Whose it is.
        site: The site that led it.
        sense: The sense that was stimulated most there, of those that came before the muscles.
        value: The most that it felt, in `unit`.
        unit: Such as "°C".
        zone: "yellow" or "red", by that value.
        stimulus_time: When the stimulus began [s].
        onset: The time from then until the site had moved 5 mm [s]; None if it never did.
        peak_speed: [m/s].
        travel: The furthest that the site went [m].
        recovery_time: The time from the stimulus until the limb was exactly back on its plan
            [s]; None if the run ended first.
        family: The reflex family that answered.
        latency: From the stimulus until the muscles pulled [s]. A blow moves a site sooner.
    """

    avatar: str
    site: str
    sense: str
    value: float
    unit: str
    zone: str
    stimulus_time: float
    onset: float | None
    peak_speed: float
    travel: float
    recovery_time: float | None
    family: str
    latency: float


def measure(takes: Takes, events: Sequence[Event]) -> list[Reaction]:
    """Return the reactions that one avatar's events tell of."""
    found = []
    for index, event in enumerate(events):
        if event.type == "reflex":
            effector = event.details["effector"]
            later = [e for e in events[index + 1 :] if e.details.get("effector") == effector]
            until = next((e.time for e in later if _ends(event, e)), None)
            recovered = next((e.time for e in later if e.type == "recovered"), None)
            found.append(_measure(takes, event, until, recovered))
    return found


def _ends(reflex: Event, later: Event) -> bool:
    """Say whether an effector is done with a reflex, or is taken over for a new stimulus."""
    if later.type == "spread":
        return bool(later.details["stimulus_time"] > reflex.time)
    return later.type in ("reflex", "recovered")


def _measure(takes: Takes, event: Event, until: float | None, recovered: float | None) -> Reaction:
    start, rate = event.details["stimulus_time"], takes.scenario.rate
    end = math.ceil(min(math.inf if until is None else until, start + _LONGEST) * rate - 1e-6)
    first = math.floor(start * rate + 1e-6)
    take = takes.window(event.avatar, first, max(end, first + 2))
    site = SITES[take.leads[event.details["effector"]][-1]]
    family = event.source.rpartition(".")[2]
    own = {name: sensor for name, sensor in take.sensors.items() if sensor.family == family}
    there = [name for name, sensor in own.items() if sensor.site == site] or own
    felt = {name: float(take.intensities[name].max()) for name in there or take.sensors}
    # What a flinch runs into may be felt more than its cause.
    before = round((event.time or 0.0) * rate) - first + 1
    causes = [name for name in felt if take.intensities[name][:before].any()]
    strongest = max(causes or felt, key=felt.__getitem__)
    sensor, departure = take.sensors[strongest], take.departure(site)
    distance = np.linalg.norm(departure - departure[0], axis=1)
    moved = crossing(distance, VISIBLE)
    peak = int(take.intensities[strongest].argmax())
    levels = [float(take.levels[f"{strongest}.{name}"][peak]) for name in sensor.levels]
    return Reaction(
        take.name,
        site,
        sensor.sense,
        round(sensor.value(felt[strongest], levels), 6),
        sensor.unit,
        zone_of(felt[strongest]),
        start,
        None if moved is None else round((first + moved) / take.rate - start, 6),
        round(float(np.linalg.norm(np.diff(departure, axis=0), axis=1).max()) * take.rate, 6),
        round(float(distance.max()), 6),
        None if recovered is None else round(recovered - start, 6),
        family,
        round((event.time or 0.0) - start, 6),
    )


def crossing(values: Floats, level: float) -> float | None:
    """Return the fractional index at which values that start below a level first reach it."""
    if values.max() < level:
        return None
    after = int(np.argmax(values >= level))
    return after - float((values[after] - level) / (values[after] - values[after - 1]))
