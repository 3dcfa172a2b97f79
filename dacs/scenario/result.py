"""Running a scenario to its end."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cosim import Event, Pose
from cosim.arrays import Floats, Records
from cosim.errors import RunError
from dacs.scenario.reactions import Reaction, measure
from dacs.scenario.recording import Recorder, Take
from dacs.scenario.scenario import Scenario
from dacs.scenario.simulation import Simulation

if TYPE_CHECKING:
    from dacs.runtime.actors import Actor

SUMMARY_FORMAT = 1
_CONFLICTS = ("stuck", "unreachable", "overridden", "warning")


@dataclass(frozen=True, eq=False)
class Result:
    """What happened in a run.

    Attributes:
        scenario: What was run.
        takes: Each avatar's motion and trace, by name.
        events: Every event, in order of time.
        solids: (F, O) the scene's SOLID records in each frame.
        frame_times: (F,) the wall time that each frame took [s].
        actors: The Ray actors that ran it.
        waiting: For each instruction that had not started by the end, an event that says why.
        folder: Where its files are, if any were written.
    """

    scenario: Scenario
    takes: dict[str, Take]
    events: list[Event]
    solids: Records
    frame_times: Floats
    actors: list["Actor"]
    waiting: list[Event]
    folder: Path | None = None

    @cached_property
    def reactions(self) -> list[Reaction]:
        """Every reaction, measured on the motion, in order of time."""
        own = defaultdict(list)
        for event in self.events:
            own[event.avatar].append(event)
        found = [r for name, take in self.takes.items() for r in measure(take, own[name])]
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
            "reactions": [asdict(reaction) for reaction in self.reactions],
            "conflicts": [event_fields(event) for event in self.conflicts],
            "errors": [event_fields(event) for event in self.errors],
        }


def event_fields(event: Event) -> dict[str, Any]:
    """Return an event as files have it."""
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
    """A run that ended early. `result` holds the frames that it made."""

    def __init__(self, cause: str, result: Result | None = None) -> None:
        super().__init__(cause)
        self.result = result


def play(scenario: Scenario, host: Callable[[int], Pose] | None = None) -> Result:
    """Step a scenario through all its frames. `host` gives the pose beneath each."""
    events: list[Event] = []
    frame_times, failure = [], None
    with Simulation(scenario) as simulation:
        recorders = [Recorder(batch, scenario.frames) for batch in simulation.batches]
        systems = [batch.system for batch in simulation.batches if batch.system]
        actors = [actor for system in systems for actor in system.actors]
        now = simulation.scene.solids[0]
        solids = np.zeros((scenario.frames, len(now)), now.dtype)
        for frame in range(scenario.frames):
            began = time.perf_counter()
            try:
                events += simulation.step(host(frame) if host else None)
            except RunError as error:
                failure = error
                break
            frame_times.append(time.perf_counter() - began)
            solids[frame] = now
            for recorder in recorders:
                recorder.record()
        waiting = [] if failure else simulation.waiting()
    takes = {take.name: take for recorder in recorders for take in recorder.takes(scenario)}
    ordered = {n: takes[n] for id, avatar in scenario.avatars.items() for n in avatar.names(id)}
    events.sort(key=lambda event: event.time or 0.0)
    made, times = len(frame_times), np.array(frame_times)
    result = Result(scenario, ordered, events, solids[:made], times, actors, waiting)
    if failure:
        cause = f"{failure} at {made / scenario.rate:g} s"
        raise RunFailed(cause, result if made else None) from failure
    return result
