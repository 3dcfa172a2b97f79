"""What runs inside the Ray actor of one shard."""

import time
from typing import NamedTuple

from cosim import CosimError, Event
from cosim.arrays import Records
from cosim.files import reading_from
from dacs.simulation.recording import Columns, FrameReader, Snapshot
from dacs.simulation.scenario import Scenario
from dacs.simulation.simulation import Simulation


class ShardOutput(NamedTuple):
    """One frame of a shard: its wall time [s], events, scene, and what each batch recorded."""

    seconds: float
    events: list[Event]
    solids: Records
    batches: list[Snapshot]


class Shard:
    """Simulates a subset of a scenario's avatars."""

    def __init__(self, scenario: Scenario, files: dict[str, bytes]) -> None:
        with reading_from(files):
            self._simulation = Simulation(scenario)
        self._readers = [FrameReader(batch) for batch in self._simulation.batches]

    def describe(self) -> list[tuple[Columns, Snapshot]]:
        """Return each batch's columns, and a sample frame."""
        return [(reader.columns, reader.frame()) for reader in self._readers]

    def make(self, start: int, stop: int) -> list[ShardOutput]:
        """Return frames `start` to `stop`, first catching up on any earlier ones."""
        simulation, made = self._simulation, []
        while simulation.frame + 1 < stop:
            began = time.perf_counter()
            events = simulation.step()
            seconds = time.perf_counter() - began
            if simulation.frame >= start:
                batches = [reader.frame() for reader in self._readers]
                made.append(ShardOutput(seconds, events, simulation.scene.solids.copy(), batches))
        return made

    def waiting(self, frames: int) -> list[Event]:
        """Return events for the instructions that have not started after a number of frames."""
        self.make(frames, frames)
        return self._simulation.waiting()

    def save(self, frames: int) -> bytes | None:
        """Return a checkpoint after so many frames, or None if an MMU cannot be saved."""
        self.make(frames, frames)
        try:
            return self._simulation.create_checkpoint()
        except CosimError:
            return None

    def load(self, checkpoint: bytes | None) -> None:
        """Restore a checkpoint, if there is one."""
        if checkpoint is not None:
            self._simulation.restore_checkpoint(checkpoint)
