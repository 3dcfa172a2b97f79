"""Writes `view.npz`: the figures, objects and readings with which the lab shows a run."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from dacs.output.arrays import ARRAYS_FORMAT, Streamed
from dacs.simulation.recording import Snapshot, Takes
from dacs.simulation.result import RunResult
from dacs.viewer.avatar_group import AvatarGroup
from dacs.viewer.colours import colours_of
from dacs.viewer.frame_buffer import MOST_AVATARS, MOST_ENTRIES, frames_that_fit
from dacs.viewer.gauges import Gauges, Meter
from dacs.viewer.pieces import Colour

VIEW = "view.npz"
_PART = 10_000  # poses that are in memory at a time


@dataclass(frozen=True)
class Entry:
    """An avatar group's metadata, without its arrays.

    Attributes:
        pieces: Each one's colour, joints and part. Version 0.1 named a site there, for a marker.
        motion: The crowd's file that holds its motion, unless this one does.
    """

    id: str
    names: list[str]
    gauges: Gauges
    pieces: list[tuple[Colour, list[int], str | None]]
    motion: str | None


@dataclass(frozen=True)
class Contents:
    """What the file holds.

    Attributes:
        frames: How many it has, and how many the run had.
        avatars: How many the run had.
    """

    name: str
    rate: float
    frames: tuple[int, int]
    avatars: int
    objects: list[str]
    entries: list[Entry]


CONTENTS = TypeAdapter(Contents)


def view_arrays(result: RunResult, files: Collection[str]) -> dict[str, Any]:
    """Return as much of a run as the lab can hold. What its other files have is not repeated."""
    scenario, takes, room = result.scenario, result.takes, MOST_AVATARS
    groups, meters = [], []
    for id, avatar in list(scenario.avatars.items())[:MOST_ENTRIES]:
        if room:
            meters.append(Meter(avatar.nerves, takes.places[avatar.names(id)[0]][0].columns))
            groups.append(AvatarGroup.of(id, avatar, meters[-1].gauges, room))
            room -= len(groups[-1].names)
    takes = takes.until(frames_that_fit(groups, len(scenario.scene)))
    found, entries = _objects(result, takes.frames), []
    for group, meter in zip(groups, meters, strict=True):
        motion = name if (name := f"{group.id}.motion.npz") in files else None
        own = _figure(group) | _frames(takes, group, meter, moving=motion is None)
        found |= {f"{group.id}.{key}": values for key, values in own.items()}
        pieces = [(piece.colour, piece.joints, piece.part) for piece in group.skin.pieces]
        entries.append(Entry(group.id, group.names, group.gauges, pieces, motion))
    counts = (takes.frames, result.takes.frames), len(takes)
    # A file's name may hold bytes that JSON cannot.
    title = scenario.name.encode(errors="replace").decode()
    contents = Contents(title, scenario.rate, *counts, list(scenario.scene), entries)
    text = np.frombuffer(CONTENTS.dump_json(contents), np.uint8)
    return {"format": ARRAYS_FORMAT, "contents": text} | found


def _objects(result: RunResult, frames: int) -> dict[str, Any]:
    (spool, row), count = result.scene, len(result.scenario.scene)
    first, step = spool.read(0, 1, row)[0, 0], max(_PART // max(count, 1), 1)

    def parts(pick: Callable[[Any, Any], NDArray[Any]]) -> Iterator[NDArray[Any]]:
        for start in range(0, frames, step):
            stop = min(start + step, frames)
            times = np.arange(start, stop)[:, None] / result.scenario.rate
            yield pick(spool.read(start, stop, row)[0], times)

    return {
        "kinds": first["kind"],
        "halves": first["half"],
        "poses": Streamed((frames, count, 7), np.float32, parts(lambda own, _: own["transform"])),
        "colours": Streamed((frames, count, 3), np.uint8, parts(colours_of)),
    }


def _figure(group: AvatarGroup) -> dict[str, Any]:
    found: dict[str, Any] = {"rest": group.skin.rest, "parents": group.parents}
    found |= {"carriers": group.skin.carriers, "sizes": group.sizes}
    for number, piece in enumerate(group.skin.pieces):
        found[f"{number}.vertices"] = piece.mesh.vertices.astype(np.float32)
        found[f"{number}.faces"] = piece.mesh.faces.astype(np.int32)
        found[f"{number}.weights"] = piece.weights.astype(np.float32)
    return found | group.skin.local._asdict()


def _frames(takes: Takes, group: AvatarGroup, meter: Meter, moving: bool) -> dict[str, Streamed]:
    count, joints = len(group.names), len(group.parents)
    bodies = takes.scenario.avatars[group.id].character.rig[np.zeros(count, int)]
    bodies = bodies.scaled(bodies.stature * group.sizes)
    rigs, step = [bodies[row] for row in range(count)], max(_PART // count, 100)

    def streamed(shape: tuple[int, ...], pick: Callable[[Snapshot, int], NDArray[Any]]) -> Streamed:
        def parts() -> Iterator[NDArray[Any]]:
            for start in range(0, takes.frames, step):
                own = (takes.recorded(name, start, start + step) for name in group.names)
                yield np.stack([pick(frames, row) for row, frames in enumerate(own)], axis=1)

        return Streamed((takes.frames, count, *shape), np.float32, parts())

    found = {"readings": streamed((group.gauges.width,), lambda own, k: meter.read(own, rigs[k]))}
    if moving:
        found["rotations"] = streamed((joints, 4), lambda own, _: own["motion"][..., :4])
        found["translations"] = streamed((joints, 3), lambda own, _: own["motion"][..., 4:])
    return found
