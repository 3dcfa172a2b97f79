"""The result of a run."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cosim import Event
from cosim.arrays import Floats, Records
from cosim.errors import RunError
from dacs.cluster.status import Actor, Recovery
from dacs.simulation.reactions import Reaction, measure
from dacs.simulation.recording import FrameStore, Takes
from dacs.simulation.scenario import Scenario
from dacs.simulation.spool import Spool

SUMMARY_FORMAT = 1
_CONFLICTS = ("stuck", "unreachable", "overridden", "warning")


@dataclass(frozen=True, eq=False)
class RunResult:
    """The result of a run: motion, events, reactions and timings.

    Attributes:
        scenario: What was run.
        takes: Each avatar's motion and trace, by name.
        events: Every event, in order of time.
        scene: The spool that holds `solids`, and this world's row in it.
        frame_times: (F,) the wall time that each frame took [s].
        actors: The Ray actors that ran it, at its end.
        recoveries: The actors that were replaced during the run.
        waiting: For each instruction that had not started by the end, an event that says why.
        folder: Where its files are, if any were written.
    """

    scenario: Scenario
    takes: Takes
    events: list[Event]
    scene: tuple[Spool, int]
    frame_times: Floats
    actors: list[Actor]
    recoveries: list[Recovery]
    waiting: list[Event]
    folder: Path | None = None

    @cached_property
    def solids(self) -> Records:
        """(F, O) the scene's SOLID records in each frame."""
        return np.asarray(self.scene[0].read(0, len(self.frame_times), self.scene[1])[0])

    def until(self, frames: int) -> "RunResult":
        """Return a copy with the motion truncated, but with all events and reactions."""
        short = replace(self, takes=self.takes.until(frames), frame_times=self.frame_times[:frames])
        vars(short)["reactions"] = self.reactions
        return short

    @cached_property
    def reactions(self) -> list[Reaction]:
        """Every reaction, measured on the motion, in order of time."""
        own = defaultdict(list)
        for event in self.events:
            own[event.avatar].append(event)
        found = [r for name in self.takes for r in measure(self.takes, own[name])]
        return sorted(found, key=lambda reaction: reaction.stimulus_time)

    @property
    def errors(self) -> list[Event]:
        """The events of instructions that failed."""
        return [event for event in self.events if event.type == "error"]

    @property
    def conflicts(self) -> list[Event]:
        """The events that say where the plan could not be followed, and what never started."""
        found = [event for event in self.events if event.type in _CONFLICTS]
        told = {(event.source, event.avatar) for event in found if event.type == "stuck"}
        return found + [own for own in self.waiting if (own.source, own.avatar) not in told]

    @property
    def bounded(self) -> list[Event]:
        """The events that mark where the body's last-resort speed limit began to act."""
        return [own for own in self.events if (own.source, own.type) == ("body", "bounded")]

    @property
    def frame_ms(self) -> dict[str, float]:
        """The median, the 99th percentile and the mean of a frame's wall time [ms]."""
        times = self.frame_times * 1000
        values = {"median": np.median(times), "p99": np.percentile(times, 99), "mean": times.mean()}
        return {name: round(float(value), 4) for name, value in values.items()}

    def summary(self) -> dict[str, Any]:
        """Return the content of `summary.json`."""
        return {
            "format": SUMMARY_FORMAT,
            "scenario": dict(self.scenario.resolved),
            "frames": len(self.frame_times),
            "frame_ms": self.frame_ms,
            "actors": [asdict(actor) for actor in self.actors],
            "recoveries": [asdict(recovery) for recovery in self.recoveries],
            "reactions": [asdict(reaction) for reaction in self.reactions],
            "bounded": len(self.bounded),
            "conflicts": [event_fields(event) for event in self.conflicts],
            "errors": [event_fields(event) for event in self.errors],
        }


def event_fields(event: Event) -> dict[str, Any]:
    """Return an event's fields as they are written to files."""
    time = round(event.time or 0.0, 9)
    own = {"time": time, "avatar": event.avatar, "type": event.type, "source": event.source}
    return own | {f"{key}_" if key in own else key: value for key, value in event.details.items()}


def json_text(value: Any, indent: int | None = None) -> str:
    """Return JSON for plain values and arrays."""

    def plain(other: Any) -> Any:
        return other.tolist() if isinstance(other, np.ndarray | np.generic) else str(other)

    # JSON has no NaN or infinity, so they are read back as null.
    strict = json.loads(json.dumps(value, default=plain), parse_constant=lambda _: None)
    return json.dumps(strict, indent=indent)


class RunFailed(RunError):  # noqa: N818
    """A run that ended early. `result` holds the frames that were completed."""

    def __init__(self, cause: str, result: RunResult | None = None) -> None:
        super().__init__(cause)
        self.result = result


def result_of(
    scenario: Scenario,
    places: Mapping[str, tuple[FrameStore, int]],
    events: Iterable[Event],
    waiting: Iterable[Event],
    scene: tuple[Spool, int],
    frame_times: Floats,
    actors: list[Actor],
    recoveries: list[Recovery],
) -> RunResult:
    """Put avatars and events into an order that does not depend on how they were batched."""
    order = {name: place for place, name in enumerate(scenario.members)}
    takes = Takes(scenario, {name: places[name] for name in order}, len(frame_times))
    # A story's events follow their causes, and it is never sharded, so keep its order.
    order = {} if scenario.story else order
    events, waiting = (
        sorted(own, key=lambda event: (event.time or 0.0, order.get(event.avatar, -1)))
        for own in (events, waiting)
    )
    return RunResult(scenario, takes, events, scene, frame_times, actors, recoveries, waiting)
