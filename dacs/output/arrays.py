"""A run's NPZ files, written a few frames at a time."""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dacs.signals import grade
from dacs.simulation.recording import Columns, FrameStore, Takes

ARRAYS_FORMAT = 1
_Change = Callable[[NDArray[Any], Columns], NDArray[Any]]


class Streamed(NamedTuple):
    """An array that is written in chunks along its first axis."""

    shape: tuple[int, ...]
    kind: type
    parts: Iterable[NDArray[Any]]
    packs: bool = True  # whether it is worth compressing


def write_npz(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write what `numpy.load` reads. The same arrays give the same bytes."""
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:
        for name, values in arrays.items():
            streamed = isinstance(values, Streamed)
            packs = not streamed or values.packs
            archive.compression = zipfile.ZIP_DEFLATED if packs else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                if not streamed:
                    np.save(file, values, allow_pickle=False)
                    continue
                header = {"descr": np.dtype(values.kind).str, "fortran_order": False}
                np.lib.format.write_array_header_1_0(file, header | {"shape": values.shape})
                for part in values.parts:
                    file.write(np.ascontiguousarray(part, values.kind).tobytes())


def crowd_arrays(takes: Takes, names: Sequence[str]) -> dict[str, Any]:
    """Return the motion of some avatars with the same joints."""
    skeleton = takes.scenario.character_of(names[0]).rig.skeleton

    def part(channels: slice, packs: bool) -> Streamed:
        shape = (len(skeleton.names), len(range(7)[channels]))
        parts = _gathered(takes, names, "motion", shape, lambda own, _: own[..., channels])
        return Streamed((takes.frames, len(names), *shape), np.float32, parts, packs)

    return {
        "format": ARRAYS_FORMAT,
        "rate": takes.scenario.rate,
        "avatars": names,
        "joints": skeleton.names,
        "parents": skeleton.parents,
        "rotations": part(slice(4), packs=False),
        "translations": part(slice(4, 7), packs=True),
    }


def trace_arrays(takes: Takes) -> dict[str, Any]:
    """Return all avatars' sensor, gate and muscle traces. Missing nodes give zeros."""
    avatars = list(takes)
    every = [
        frame_store.columns
        for frame_store in dict.fromkeys(frame_store for frame_store, _ in takes.places.values())
    ]

    def table(
        source: str, kind: type, wanted: Callable[[Columns], Iterable[str]], change: _Change
    ) -> tuple[NDArray[np.str_], Streamed]:
        names = list(dict.fromkeys(name for own in every for name in wanted(own)))

        def spread(values: NDArray[Any], columns: Columns) -> NDArray[Any]:
            if (own := list(wanted(columns))) == names:
                return change(values, columns)
            found: NDArray[Any] = np.zeros((*values.shape[:2], len(names)), kind)
            found[..., [names.index(name) for name in own]] = change(values, columns)
            return found

        parts = _gathered(takes, avatars, source, (len(names),), spread)
        return np.array(names, str), Streamed((takes.frames, len(avatars), len(names)), kind, parts)

    def felt(values: NDArray[Any], own: Columns) -> NDArray[Any]:
        return values[..., [own.names["intensities"].index(name) for name in own.sensors]]

    found = {"format": ARRAYS_FORMAT, "time": np.arange(takes.frames) / takes.scenario.rate}
    found["avatars"] = avatars
    found["sensors"], found["intensities"] = table("intensities", float, lambda c: c.sensors, felt)
    found["zones"] = table(
        "intensities", np.int8, lambda c: c.sensors, lambda *own: grade(felt(*own))
    )[1]
    found["entities"], found["gates"] = table(
        "intensities", bool, lambda c: c.gates, lambda values, c: c.open_gates(values)
    )
    found["muscles"], found["activations"] = table(
        "activations", np.float32, lambda c: c.names["activations"], lambda values, _: values
    )
    found["level_names"], found["levels"] = table(
        "levels", np.float32, lambda c: c.names["levels"], lambda values, _: values
    )
    return found


def _gathered(
    takes: Takes, names: Sequence[str], source: str, shape: tuple[int, ...], change: _Change
) -> Iterator[NDArray[Any]]:
    """Yield (K, A, *shape) chunks of a recorded array, gathered from the frame stores."""
    frame_stores: dict[FrameStore, list[tuple[int, int]]] = {}
    for place, name in enumerate(names):
        frame_store, row = takes.places[name]
        frame_stores.setdefault(frame_store, []).append((place, row))
    step = min(frame_store.spools[source].block for frame_store in frame_stores)
    for start in range(0, takes.frames, step):
        stop = min(start + step, takes.frames)
        found = np.empty((stop - start, len(names), *shape))
        for frame_store, pairs in frame_stores.items():
            places, rows = np.transpose(pairs)
            values = frame_store.spools[source].read(start, stop)
            found[:, places] = change(values, frame_store.columns)[rows].swapaxes(0, 1)
        yield found
