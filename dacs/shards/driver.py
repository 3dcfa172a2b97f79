"""Runs a scenario's shards a few frames at a time, and merges their output.

Shards do not communicate. One that fails is replaced, restores its own last checkpoint and catches
up, while the others wait.
"""

import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cosim import Event, Scene
from cosim.errors import InputWarning, RunError
from cosim.files import reading_from
from dacs.cluster.supervisor import Lost, Supervisor
from dacs.shards.division import divide, have_met, merged_scene
from dacs.shards.shard import Shard, ShardOutput
from dacs.simulation.inputs import INPUT
from dacs.simulation.play import play
from dacs.simulation.recording import FrameStore, block_for
from dacs.simulation.result import RunFailed, RunResult, result_of
from dacs.simulation.scenario import Scenario
from dacs.simulation.simulation import warm_up
from dacs.simulation.spool import Spool

_STRIDE, _MOST_FRAMES = 48 * 2**20, 100  # per round, from all shards [B]; frames per round
_FIRST_CHECKPOINT, _RARITY = 10.0, 30  # least interval [s]; interval as a multiple of a save's time


class _MetError(Exception):
    """An avatar has come near one in another shard, or near an object that it has moved."""


def play_shards(scenario: Scenario, folder: Path | None = None) -> RunResult:
    """Run a scenario to its end, in as many of its shards as its avatars allow."""
    # Partitioning builds every MMU once, which collects the files that they read.
    with reading_from(files := dict[str, bytes](), growing=True):
        parts = divide(scenario)
    if len(parts) < scenario.shards:
        cause = "its avatars are few, may meet, or share events or movable objects"
        warnings.warn(f"using {len(parts)} of {scenario.shards} shards: {cause}", InputWarning, 2)
    warm_up(scenario)  # a shard that compiled in mid-run would be taken for dead
    with Supervisor("Shard", scenario.address, scenario.link_timeout, len(parts)) as supervisor:
        supervisor.spawn({f"shard{k}": partial(Shard, part, files) for k, part in enumerate(parts)})
        try:
            return _Driver(scenario, supervisor, folder).play()
        except _MetError as error:
            warnings.warn(f"{error}, so it is run again in one process", InputWarning, 2)
    return play(replace(scenario, shards=1, address=None), folder=folder)


class _Driver:
    def __init__(self, scenario: Scenario, supervisor: Supervisor, folder: Path | None) -> None:
        self.scenario, self.supervisor, self.scene = scenario, supervisor, Scene(scenario.scene)
        self.checkpoints: dict[str, bytes] = {}
        self.events: list[Event] = []
        self.times, self.frames = np.zeros(scenario.frames), 0
        self.reach = 2.0 * max(own.each["stature"].max() for own in scenario.avatars.values())
        described = self.ask("describe")
        like = [frame for own in described.values() for _, frame in own]
        block = block_for([*like, {"": self.scene.solids}], scenario.frames, folder)
        self.frame_stores = {
            n: [FrameStore(c, f, block, folder) for c, f in own] for n, own in described.items()
        }
        self.solids = Spool(self.scene.solids, block, folder)
        size = sum(values.nbytes for frame in like for values in frame.values())
        self.stride = min(max(_STRIDE // size, 2), _MOST_FRAMES)

    def play(self) -> RunResult:
        due, frames = time.monotonic() + _FIRST_CHECKPOINT, self.scenario.frames
        try:
            while self.frames < frames:
                made = self.ask("make", self.frames, min(self.frames + self.stride, frames))
                for each in zip(*made.values(), strict=True):
                    self.keep(dict(zip(made, each, strict=True)))
                if (now := time.monotonic()) > due and self.frames < frames:
                    self.checkpoints = self.ask("save", self.frames)
                    due = now + max(_RARITY * (time.monotonic() - now), _FIRST_CHECKPOINT)
            return self.result([e for own in self.ask("waiting", frames).values() for e in own])
        except RunError as error:
            cause = f"{error} at {self.frames / self.scenario.rate:g} s"
            raise RunFailed(cause, self.result([]) if self.frames else None) from error

    def ask(self, method: str, *arguments: Any) -> dict[str, Any]:
        """Call a method on every shard, replacing any that fail, and return the results."""
        supervisor, answers, restoring = self.supervisor, {}, set[str]()
        calls = {name: supervisor.send(name, method, *arguments) for name in supervisor.actors}
        while calls:
            try:
                for name, answer in supervisor.wait(calls).items():
                    if name in restoring:
                        restoring.remove(name)
                        calls[name] = supervisor.send(name, method, *arguments)
                    else:
                        answers[name], _ = answer, calls.pop(name)
            except Lost as lost:
                for name in supervisor.replace(lost, self.frames):
                    restoring.add(name)
                    calls[name] = supervisor.send(name, "load", self.checkpoints.get(name))
        return {name: answers[name] for name in supervisor.actors}

    def keep(self, made: dict[str, ShardOutput]) -> None:
        rate, each = self.scenario.rate, list(made.values())
        self.scene.advance(self.frames / rate)
        scenes, frames = [own.solids for own in each], [own.batches for own in each]
        if (
            solids := merged_scene(self.scene.solids, scenes, frames, self.reach, 1 / rate)
        ) is None:
            raise _MetError(f"at {self.frames / rate:g} s, avatars of two shards share an object")
        if self.scenario.meet and have_met(frames):
            raise _MetError(f"at {self.frames / rate:g} s, avatars of two shards meet")
        self.solids.append(solids)
        for number, (name, own) in enumerate(made.items()):
            self.events += [event for event in own.events if not number or event.source != INPUT]
            for frame_store, frame in zip(self.frame_stores[name], own.batches, strict=True):
                frame_store.append(frame)
        self.times[self.frames] = max(own.seconds for own in each)
        self.frames += 1

    def result(self, waiting: list[Event]) -> RunResult:
        frame_stores = [frame_store for own in self.frame_stores.values() for frame_store in own]
        places = {
            name: (own, row) for own in frame_stores for row, name in enumerate(own.columns.avatars)
        }
        made = (self.events, waiting, (self.solids, 0), self.times[: self.frames])
        return result_of(
            self.scenario,
            places,
            *made,
            [*self.supervisor.actors.values()],
            self.supervisor.recoveries,
        )
