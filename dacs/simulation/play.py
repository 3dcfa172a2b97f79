"""Recording a simulation, and running a scenario to its end."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from cosim import Event, Pose
from cosim.errors import InputError, RunError
from dacs.simulation.host import Contact
from dacs.simulation.recording import FrameReader, FrameStore, block_for
from dacs.simulation.result import RunFailed, RunResult, result_of
from dacs.simulation.scenario import Scenario
from dacs.simulation.simulation import Simulation
from dacs.simulation.spool import Spool
from dacs.stimuli import Stimulus


class Recorder:
    """Steps a new simulation and records its frames, up to the scenario's duration.

    Args:
        simulation: What to record. From now on, step it only through the recorder.
        folder: Where a long run is buffered on disk; by default the temporary folder.
        in_memory: Whether to keep even a long run in memory.
    """

    def __init__(
        self, simulation: Simulation, folder: Path | None = None, in_memory: bool = False
    ) -> None:
        self._simulation, frames = simulation, simulation.scenario.frames
        self._readers = [FrameReader(own) for own in simulation.batches]
        solids = simulation.scene.solids
        like = [reader.frame() for reader in self._readers]
        block = frames if in_memory else block_for([*like, {"": solids}], frames, folder)
        each = zip(self._readers, like, strict=True)
        self._stores = [FrameStore(reader.columns, own, block, folder) for reader, own in each]
        self._solids, self._times = Spool(solids, block, folder), np.zeros(frames)
        self._events: list[list[Event]] = [[] for _ in simulation.worlds]
        self._failed = False

    def __len__(self) -> int:
        return len(self._solids)

    def step(
        self,
        pose: Pose | Mapping[str, Pose] | None = None,
        contacts: Iterable[Contact] = (),
        stimuli: Iterable[Stimulus] = (),
    ) -> list[Event]:
        """Call `Simulation.step`, and record the frame."""
        simulation, frame = self._simulation, len(self)
        if simulation.frame + 1 != frame:
            raise InputError("a recorder must make every frame of its simulation, from the first")
        if frame == len(self._times):
            raise InputError(f"the scenario ends at {simulation.time:g} s; give it more duration")
        began = time.perf_counter()
        try:
            events = simulation.step(pose, contacts, stimuli)
        except RunError:
            self._failed = True
            raise
        self._times[frame] = time.perf_counter() - began
        for event in events:
            self._events[simulation.world_of(event)].append(event)
        self._solids.append(simulation.scene.solids)
        for reader, frame_store in zip(self._readers, self._stores, strict=True):
            frame_store.append(reader.frame())
        return events

    def results(self) -> list[RunResult]:
        """Return the result so far for each world."""
        simulation, worlds = self._simulation, self._simulation.worlds
        waiting: list[list[Event]] = [[] for _ in worlds]
        for event in () if self._failed else simulation.waiting():
            waiting[simulation.world_of(event)].append(event)
        places: list[dict[str, tuple[FrameStore, int]]] = [{} for _ in worlds]
        for frame_store in self._stores:
            each = zip(frame_store.columns.avatars, frame_store.columns.worlds, strict=True)
            for row, (name, world) in enumerate(each):
                places[world][name] = frame_store, row
        rest = (self._times[: len(self)], simulation.actors, simulation.recoveries)
        return [
            result_of(own, places[k], self._events[k], waiting[k], (self._solids, k), *rest)
            for k, own in enumerate(worlds)
        ]


def play(
    scenario: Scenario, host: Callable[[int], Pose] | None = None, folder: Path | None = None
) -> RunResult:
    """Step a scenario through all its frames.

    Args:
        scenario: What to run.
        host: Returns the base pose for each frame.
        folder: Where a long run is buffered on disk; by default the temporary folder.
    """
    return _play([scenario], host, folder, in_memory=False)[0]


def play_together(scenarios: Sequence[Scenario]) -> list[RunResult]:
    """Run scenarios as the worlds of one batch, in memory. See `Simulation` for what may differ."""
    return _play(scenarios, None, None, in_memory=True)


def _play(
    worlds: Sequence[Scenario],
    host: Callable[[int], Pose] | None,
    folder: Path | None,
    in_memory: bool,
) -> list[RunResult]:
    with Simulation(*worlds) as simulation:
        recorder = Recorder(simulation, folder, in_memory)
        try:
            for frame in range(worlds[0].frames):
                recorder.step(host(frame) if host else None)
        except RunError as failure:
            cause = f"{failure} at {len(recorder) / worlds[0].rate:g} s"
            raise RunFailed(cause, recorder.results()[0] if len(recorder) else None) from failure
        return recorder.results()
