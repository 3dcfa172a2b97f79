"""Reads a run's folder."""

import json
import math
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosim.body.rig import SITES
from cosim.errors import InputError, InputWarning
from dacs.output.arrays import ARRAYS_FORMAT
from dacs.output.view_file import CONTENTS, VIEW, Contents, Entry
from dacs.viewer.avatar_group import AvatarGroup
from dacs.viewer.frame_buffer import MOST_AVATARS, MOST_BYTES, MOST_ENTRIES, FrameBuffer
from dacs.viewer.meshes import Mesh, solid_mesh
from dacs.viewer.pieces import PARTS, Piece
from dacs.viewer.skin import Capsules, Skin

MOST_EVENTS, LONGEST_EVENT = 200_000, 2**20
_DAMAGE = (KeyError, IndexError, ValueError, EOFError, zipfile.BadZipFile, zlib.error)


def read_run(folder: Path) -> FrameBuffer:
    """Load a run into a frame buffer, with a warning if not all of it fits."""
    if not (folder / VIEW).is_file():
        raise InputError(f"this is not the folder of a run: it has no {VIEW}", folder)
    with _blaming(folder / VIEW), ExitStack() as stack:
        view = _Archive(folder / VIEW, stack)
        contents = CONTENTS.validate_json(view.whole("contents", None).tobytes())
        frame_buffer = _empty(view, contents)
        sources = {key: view.frames(key, len(frame_buffer.props)) for key in ("poses", "colours")}
        for entry in contents.entries:
            id, count = entry.id, len(entry.names)
            own = _Archive(folder / Path(entry.motion).name, stack) if entry.motion else view
            sources[f"{id}.motion"] = own.motion("" if entry.motion else f"{id}.", count)
            sources[f"{id}.readings"] = view.frames(f"{id}.readings", count)
        for _ in range(frame_buffer.room):
            frame_buffer.append({key: next(own) for key, own in sources.items()})
    _read_events(folder / "events.jsonl", frame_buffer)
    shown = len(frame_buffer.names)
    if shown < contents.avatars or frame_buffer.room < contents.frames[1]:
        cause = f"{folder}: the lab shows {shown:,} of {contents.avatars:,} avatars, "
        cause += f"and the first {frame_buffer.room:,} of {contents.frames[1]:,} frames"
        warnings.warn(cause, InputWarning, stacklevel=2)
    return frame_buffer


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}", path) from error
    except _DAMAGE as error:
        raise InputError(f"it is damaged: {str(error).splitlines()[0][:200]}", path) from error


class _Archive:
    """An NPZ file whose arrays are size-checked before they are read, and never unpickled."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._left = path, MOST_BYTES
        with _blaming(path):
            self._zip = stack.enter_context(zipfile.ZipFile(path))
            if (format := self.whole("format").item()) != ARRAYS_FORMAT:
                raise InputError(f"this dacs reads format {ARRAYS_FORMAT}, not {format}", path)

    def whole(self, key: str, *shape: int | None) -> NDArray[Any]:
        """Return an array of a shape, in which None stands for any length."""
        with self._zip.open(f"{key}.npy") as file:
            found, kind, order = self._header(key, file)
            fits = (want in (None, own) for want, own in zip(shape, found, strict=True))
            if len(found) != len(shape) or not all(fits):
                raise ValueError(f"{key} has the shape {found}")
            return self._take(file, math.prod(found), kind).reshape(found, order=order)

    def indices(self, key: str, below: int, *shape: int | None) -> NDArray[np.int64]:
        """Return an integer array of a shape, checked to hold indices under `below`."""
        found = self.whole(key, *shape).astype(np.int64)
        if not np.all((found >= 0) & (found < below)):
            raise ValueError(f"{key} names something that is not there")
        return found

    def frames(self, key: str, rows: int) -> Iterator[NDArray[Any]]:
        """Yield the first rows of an (F, A, ...) array, frame by frame."""
        with _blaming(self._path), self._zip.open(f"{key}.npy") as file:
            (count, *shape), kind, _ = self._header(key, file)
            for _ in range(count):
                values = self._take(file, math.prod(shape), kind)
                self._left += values.nbytes
                yield values.reshape(shape)[:rows]
            raise ValueError(f"{key} has too few frames")

    def motion(self, prefix: str, rows: int) -> Iterator[NDArray[Any]]:
        """Yield (A, J, 7) poses."""
        halves = (self.frames(prefix + key, rows) for key in ("rotations", "translations"))
        return (np.concatenate(own, axis=-1) for own in zip(*halves, strict=True))

    def _header(self, key: str, file: Any) -> tuple[tuple[int, ...], np.dtype[Any], Any]:
        np.lib.format.read_magic(file)
        shape, transposed, kind = np.lib.format.read_array_header_1_0(file)
        if kind.kind not in "fiu" or min(shape, default=0) < 0:
            raise ValueError(f"{key} does not hold numbers")
        return shape, kind, "F" if transposed else "C"

    def _take(self, file: Any, count: int, kind: np.dtype[Any]) -> NDArray[Any]:
        self._left -= count * kind.itemsize
        if self._left < 0:
            raise InputError(f"its arrays take over {MOST_BYTES:,} bytes, the limit", self._path)
        values = np.frombuffer(file.read(count * kind.itemsize), kind, count)
        if not np.isfinite(values).all():
            raise ValueError("it holds NaN or infinity")
        return values


def _empty(view: _Archive, contents: Contents) -> FrameBuffer:
    counts, objects = [len(entry.names) for entry in contents.entries], len(contents.objects)
    if not (0 < len(counts) <= MOST_ENTRIES and min(counts) and sum(counts) <= MOST_AVATARS):
        raise ValueError(f"it lists {sum(counts):,} avatars in {len(counts):,} entries")
    if not (0 < contents.rate < math.inf and contents.frames[0] > 0):
        raise ValueError("it has no frames, or no frame rate")
    solids = zip(view.whole("kinds", objects), view.whole("halves", objects, 3), strict=True)
    meshes = [solid_mesh({"kind": kind, "half": half}) for kind, half in solids]
    groups = [_group(view, entry) for entry in contents.entries]
    props = dict(zip(contents.objects, meshes, strict=True))
    return FrameBuffer(contents.name, contents.rate, groups, props, contents.frames[0])


def _group(view: _Archive, entry: Entry) -> AvatarGroup:
    id, sites, pieces = entry.id, len(SITES), []
    parents = view.whole(f"{id}.parents", None).astype(np.int64)
    joints, gauges = len(parents), entry.gauges
    # Compiled kernels do not check the parent indices.
    for tree in (parents.tolist(), [above for _, above in gauges.entities]):
        if any(not (0 <= above < k if k else above == -1) for k, above in enumerate(tree)):
            raise ValueError(f"{id} has a child before its parent")
    if any(not (0 <= k < len(gauges.entities) and 0 <= s < sites) for _, k, s in gauges.sensors):
        raise ValueError(f"{id} has a sensor that belongs nowhere")
    for number, (colour, moving, part) in enumerate(entry.pieces):
        if part in SITES:
            continue  # a sensor's marker from version 0.1, which a tint replaces
        if not (moving and {*moving} <= {*range(joints)} and part in (None, *PARTS)):
            raise ValueError(f"{id} has a piece that belongs nowhere")
        vertices = view.whole(f"{id}.{number}.vertices", None, 3).astype(float)
        faces = view.indices(f"{id}.{number}.faces", len(vertices), None, 3)
        weights = view.whole(f"{id}.{number}.weights", len(vertices), len(moving)).astype(float)
        pieces.append(Piece(Mesh(vertices, faces), colour, moving, weights, part))
    if not pieces:
        raise ValueError(f"{id} has no figure")
    local = Capsules(view.whole(f"{id}.ends", sites, 2, 3), view.whole(f"{id}.radii", sites))
    carriers = view.indices(f"{id}.carriers", joints, sites)
    skin = Skin(pieces, view.whole(f"{id}.rest", joints, 7), carriers, local)
    return AvatarGroup(
        id, entry.names, gauges, skin, parents, view.whole(f"{id}.sizes", len(entry.names))
    )


def _read_events(path: Path, frame_buffer: FrameBuffer) -> None:
    shown = set(frame_buffer.names)
    kept = number = 0
    with _blaming(path), path.open("rb") as file:
        while kept < MOST_EVENTS and (line := file.readline(LONGEST_EVENT)):
            number += 1
            try:
                event = json.loads(line)
                frame = math.ceil(event["time"] * frame_buffer.rate - 1e-6)
                wanted = event["avatar"] in shown and {"type", "source"} <= event.keys()
            except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
                raise InputError("this is not an event", path, number) from error
            if wanted:
                frame_buffer.note(frame, [event])
                kept += 1
