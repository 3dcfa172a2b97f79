"""Measures reactions on the recorded motion, as motion capture would."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cosim import Event
from cosim.arrays import Floats
from cosim.body.rig import parent_site
from dacs.nodes.node import Sensor
from dacs.signals import zone_of
from dacs.simulation.recording import Takes
from dacs.simulation.take import Take

VISIBLE = 0.005
"""A site that is this far from its path has visibly moved [m]."""
_LONGEST = 60.0  # how much of a reaction is measured [s]


@dataclass(frozen=True)
class Reaction:
    """The measurements of one reflex. Distances and speeds are the site's, relative to the plan.

    It lasts from its stimulus until its effector has recovered, or until the next one's stimulus.

    Attributes:
        avatar: The avatar's name.
        site: The most stimulated site before the onset of muscle force.
        sense: The sense that was stimulated most. It is empty if an effector acted with no
            stimulus.
        value: The peak sensed value, in `unit`.
        unit: Such as "°C".
        zone: "yellow" or "red", by that value.
        stimulus_time: When the stimulus began [s].
        onset: The time from then until the site had moved 5 mm [s]; None if it never did.
        peak_speed: The site's peak speed [m/s].
        travel: The site's largest displacement [m].
        recovery_time: The time from the stimulus until the effector's offset was exactly zero
            [s]; None if the run ended first.
        family: The reflex family that responded.
        latency: The time from the stimulus to the onset of muscle force [s]. An impact moves a site
            sooner.
        value_time: When `value` was felt [s]. It is `stimulus_time` unless the stimulus grew.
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
    value_time: float | None = None


class _Cause(NamedTuple):
    site: str
    sense: str
    value: float
    unit: str
    zone: str
    time: float | None


def measure(takes: Takes, events: Sequence[Event]) -> list[Reaction]:
    """Measure a reaction for each "reflex" event of one avatar."""
    found = []
    for index, event in enumerate(events):
        if event.type == "reflex":
            effector = event.details["effector"]
            later = [e for e in events[index + 1 :] if e.details.get("effector") == effector]
            until = next((end for e in later if (end := _end(event, e)) is not None), math.inf)
            recovered = next((e.time for e in later if e.type == "recovered"), None)
            found.append(_measure(takes, events, event, until, recovered))
    return found


def _end(reflex: Event, later: Event) -> float | None:
    """Return when a later event of its effector ends a reflex [s], if it does."""
    cause = later.details.get("stimulus_time", -math.inf)
    if later.type == "reflex":
        # Passive motion from the next stimulus belongs to the next reaction.
        return float(cause) if cause > reflex.details["stimulus_time"] else later.time
    if later.type == "spread":
        return later.time if cause > reflex.time else None
    return later.time if later.type == "recovered" else None


def _measure(
    takes: Takes, events: Sequence[Event], reflex: Event, until: float, recovered: float | None
) -> Reaction:
    start, rate = reflex.details["stimulus_time"], takes.scenario.rate
    first = _frame(start, rate)
    end = max(math.ceil(min(until, start + _LONGEST) * rate - 1e-6), first + 2)
    take = takes.window(reflex.avatar, first, end)
    cause = _cause(takes, events, reflex, take)
    offset = take.offset(cause.site)
    distance = np.linalg.norm(offset - offset[0], axis=1)
    speeds = np.linalg.norm(np.diff(offset, axis=0), axis=1) * rate
    moved = crossing(distance, VISIBLE)
    return Reaction(
        reflex.avatar,
        cause.site,
        cause.sense,
        round(cause.value, 6),
        cause.unit,
        cause.zone,
        start,
        None if moved is None else round((first + moved) / rate - start, 6),
        round(float(speeds.max(initial=0.0)), 6),
        round(float(distance.max()), 6),
        None if recovered is None else round(recovered - start, 6),
        _family(reflex),
        round((reflex.time or 0.0) - start, 6),
        cause.time,
    )


def _cause(takes: Takes, events: Sequence[Event], reflex: Event, take: Take) -> _Cause:
    """Return the peak, during a take, of the sensor most stimulated before muscle onset."""
    sensors, start = _sensors(takes, reflex, take), reflex.details["stimulus_time"]
    site, name = reflex.details["site"], _strongest(take, sensors, reflex)
    if name is None and (since := _last_felt(events, reflex)) is not None:
        # A leg may wait for the other before it lifts, so its stimulus may have ended.
        take = takes.window(take.name, _frame(since, take.rate), take.first + len(take.motion))
        name = _strongest(take, sensors, reflex)
    if name is None:
        return _Cause(site, "", 0.0, "", zone_of(0.0), None)
    sensor, felt = sensors[name], take.intensities[name]
    # The event names the skin with the shortest nerve, or what an organ such as the eye guards.
    if any(parent_site(own.site) == site for own in sensors.values()):
        site = sensor.site
    peak = int(np.argmax(felt >= felt.max() * (1 - 1e-9)))
    levels = [float(take.levels[f"{name}.{level}"][peak]) for level in sensor.levels]
    value, time = sensor.value(float(felt[peak]), levels), round(float(take.times[peak]), 9)
    # A stimulus that begins between two frames is felt in the second.
    if not felt[:peak].any() and 0 <= time - start < 1.001 / take.rate:
        time = start
    return _Cause(site, sensor.sense, value, sensor.unit, zone_of(felt[peak]), time)


def _sensors(takes: Takes, reflex: Event, take: Take) -> dict[str, Sensor]:
    """Return the sensors that feed a reflex's effector and are of its family, if there are any."""
    effector, body = reflex.details["effector"], takes.scenario.members[take.name][0].nerves
    owners = [own for own in body.walk() if effector.startswith(f"{own.name}.")]
    below = {name for own in owners for name in own.named_sensors()}
    below |= {name for own in owners for inner in own.walk() for name in inner.hears}
    found = {name: own for name, own in take.sensors.items() if name in below} or take.sensors
    return {name: own for name, own in found.items() if own.family == _family(reflex)} or found


def _strongest(take: Take, sensors: Iterable[str], reflex: Event) -> str | None:
    """Return the sensor most stimulated before muscle onset. Later contacts are not causes."""
    frames = _frame(reflex.time or 0.0, take.rate) - take.first + 1
    felt = {name: take.intensities[name][: max(frames, 2)].max() for name in sensors}
    return max(felt, key=felt.__getitem__) if any(felt.values()) else None


def _last_felt(events: Sequence[Event], reflex: Event) -> float | None:
    """Return the time of the last stimulus at a reflex's site, up to its own [s]."""
    site, start = reflex.details["site"], reflex.details["stimulus_time"]
    felt = (e for e in events if e.type == "stimulus" and parent_site(e.details["site"]) == site)
    times = (e.time or 0.0 for e in felt)
    return max((time for time in times if time <= start), default=None)


def _family(reflex: Event) -> str:
    return reflex.source.rpartition(".")[2]


def _frame(time: float, rate: float) -> int:
    """Return the last frame that is not after a time [s]."""
    return max(math.floor(time * rate + 1e-6), 0)


def crossing(values: Floats, level: float) -> float | None:
    """Return the fractional index at which values that start below a level first reach it."""
    if values.max() < level:
        return None
    after = int(np.argmax(values >= level))
    return after - float((values[after] - level) / (values[after] - values[after - 1]))
