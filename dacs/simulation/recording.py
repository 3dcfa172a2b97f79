"""Records a simulation frame by frame. A long run is buffered on disk."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cosim import Pose
from cosim.errors import InputError
from dacs.nodes.node import Effector, Sensor
from dacs.signals import OUTPUT
from dacs.simulation.batch import Batch
from dacs.simulation.scenario import Scenario
from dacs.simulation.spool import Spool
from dacs.simulation.take import Take, locate_sites

Snapshot: TypeAlias = dict[str, NDArray[Any]]
"""One frame of a batch: an (A, ...) array for each thing that is recorded."""
BLOCK = 16 * 2**20
"""How much of a run is in memory at a time [B], unless that would be under four frames."""


@dataclass(frozen=True)
class Columns:
    """The labels of a batch's recorded rows and columns.

    Attributes:
        avatars: The avatar in each row.
        worlds: Its world.
        sensors: Its sensors, by name.
        gates: For each entity but the root, the column of its analyzer and its gate's threshold.
        names: The columns of "intensities", "activations", "leads" and "levels".
    """

    avatars: Sequence[str]
    worlds: Sequence[int]
    sensors: dict[str, Sensor]
    gates: dict[str, tuple[int, float]]
    names: dict[str, list[str]]

    def open_gates(self, intensities: NDArray[Any]) -> NDArray[np.bool_]:
        """Return (..., G) whether each gate lets (..., N) intensities pass."""
        sent = intensities[..., [column for column, _ in self.gates.values()]]
        return np.asarray((sent > 0) & (sent >= [least for _, least in self.gates.values()]))


class FrameReader:
    """Reads the frames of one batch."""

    def __init__(self, batch: Batch) -> None:
        system, context = batch.system, batch.cosim.context
        nodes = {cell.name: cell.node for cell in system.cells} if system else {}
        muscled = {name: own for name, own in nodes.items() if isinstance(own, Effector)}
        others = [name for name in nodes if name not in muscled]
        levels = [(name, *own) for name in others for own in enumerate(nodes[name].levels)]
        names = {
            "intensities": others,
            "activations": [
                f"{n}.{muscle}" for n, own in muscled.items() for muscle in own.muscles
            ],
            "leads": list(muscled),
            "levels": [f"{name}.{level}" for name, _, level in levels],
        }
        entities = list(system.body.walk())[:-1] if system else []
        gates = {
            e.name: (others.index(f"{e.name}.analyzer"), e.gate.threshold if e.reports else np.inf)
            for e in entities
        }
        sensors = {name: own for name, own in nodes.items() if isinstance(own, Sensor)}
        self.columns = Columns(context.names, context.worlds.tolist(), sensors, gates, names)
        slots = {name: slot for slot, name in enumerate(nodes)}
        self._batch, self._slots = batch, np.array([slots[name] for name in others], int)
        self._levels = np.array([(slots[own[0]], own[1]) for own in levels], int).reshape(-1, 2).T
        motors = [system.buffer.outputs[name] for name in muscled] if system else []
        none = np.zeros((len(context.rig), 0), np.int8)
        self._leads = [none, *(own["site"][:, None] for own in motors)]
        self._activations = [none, *(own["activations"] for own in motors)]

    def frame(self) -> Snapshot:
        """Return a snapshot of the latest frame."""
        cosim, system = self._batch.cosim, self._batch.system
        planned = cosim.world if system is None or system.planned is None else system.planned
        signals = system.buffer.signals if system else np.zeros((0, len(planned)), OUTPUT)
        levels = signals["levels"][self._levels[0], :, self._levels[1]]
        return {
            "intensities": signals["intensity"][self._slots].T,
            "activations": np.concatenate(self._activations, axis=1, dtype=np.float32),
            "leads": np.concatenate(self._leads, axis=1, dtype=np.int8),
            "levels": levels.T.astype(np.float32),
            "motion": cosim.pose.data,
            "planned": locate_sites(cosim.context.rig.all_sites, planned.data),
            "drift": system.root_offset.applied if system else np.zeros((len(planned), 2, 3)),
        }


class FrameStore:
    """The frames of one batch."""

    def __init__(self, columns: Columns, like: Snapshot, block: int, folder: Path | None) -> None:
        self.columns = columns
        self.spools = {name: Spool(values, block, folder) for name, values in like.items()}

    def append(self, frame: Snapshot) -> None:
        """Add a frame."""
        for name, values in frame.items():
            self.spools[name].append(values)


def block_for(like: Sequence[Snapshot], frames: int, folder: Path | None) -> int:
    """Return how many such frames to keep in memory, or refuse a run that the disk cannot hold."""
    size = sum(values.nbytes for frame in like for values in frame.values())
    if frames * size <= 2 * BLOCK:
        return frames
    where = folder or Path(tempfile.gettempdir())
    if (needed := 1.3 * frames * size) > (free := shutil.disk_usage(where).free):
        cause = f"the run needs about {needed / 1e9:.1f} GB there, and {free / 1e9:.1f} GB are free"
        raise InputError(cause, where.parent if folder else where)
    return max(BLOCK // size, 4)


@dataclass(frozen=True, eq=False)
class Takes(Mapping[str, Take]):
    """Each avatar's take by name, loaded on demand.

    Attributes:
        scenario: What was run.
        places: Each avatar's frame store and row, in the scenario's order.
        frames: The number of frames.
    """

    scenario: Scenario
    places: dict[str, tuple[FrameStore, int]]
    frames: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "_whole", lru_cache(16)(lambda n: self.window(n, 0, self.frames)))

    def __getitem__(self, name: str) -> Take:
        take: Take = vars(self)["_whole"](name)
        return take

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __len__(self) -> int:
        return len(self.places)

    def until(self, frames: int) -> "Takes":
        """Return the first frames of each."""
        return replace(self, frames=min(frames, self.frames))

    def recorded(self, name: str, start: int, stop: int) -> Snapshot:
        """Return some frames of one avatar as (F, ...) arrays."""
        (frame_store, row), stop = self.places[name], min(stop, self.frames)
        return {key: spool.read(start, stop, row)[0] for key, spool in frame_store.spools.items()}

    def window(self, name: str, start: int, stop: int) -> Take:
        """Return some frames of one avatar."""
        own, columns = self.recorded(name, start, stop), self.places[name][0].columns
        named = {k: dict(zip(names, own[k].T, strict=True)) for k, names in columns.names.items()}
        return Take(
            name,
            self.scenario.character_of(name),
            self.scenario.rate,
            Pose(own["motion"]),
            own["planned"],
            columns.sensors,
            gates=dict(zip(columns.gates, columns.open_gates(own["intensities"]).T, strict=True)),
            first=start,
            shifts=(1 + np.flatnonzero(np.diff(own["drift"], axis=0).any(axis=(1, 2)))).tolist(),
            **named,
        )
