"""Builds the objects of a scenario's scene."""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import cosim
from cosim.body.scalar import quat, vec
from cosim.errors import InputError
from cosim.scene.materials import FRICTION
from cosim.scene.shapes import Shape
from cosim.scene.track import Track, read_track
from dacs.scenario.document import Document, Place
from dacs.scenario.frame import Frame
from dacs.scenario.schema import MAX_ENTRIES, ObjectEntry

if TYPE_CHECKING:
    from cosim.scene.box_decomposition import Cover

MAX_KEYS = 1_000_000
"""Of a track that loops, over the whole run."""
_USUAL_SIZES = (0.001, 50.0)  # [m]
_TINY_TRACK = 0.01  # [m]


class ObjectFiles:
    """The tracks and meshes of one folder. Each is read once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.track = cache(lambda name: read_track(folder / name))
        self.cover = cache(self._cover)

    def _cover(self, name: str, frame: Frame, scale: float, tolerance: float) -> "Cover":
        # Both are slow to import.
        from cosim.formats.stl import read_stl
        from cosim.scene.box_decomposition import cover

        triangles = frame.directions(read_stl(self._folder / name)) * frame.unit * scale
        size = np.ptp(triangles.reshape(-1, 3), axis=0).max()
        if not 5 * _USUAL_SIZES[0] <= size <= _USUAL_SIZES[1]:
            raise InputError(f"it is {size:g} m across. STL has no unit, so give a 'scale'")
        return cover(triangles, tolerance)


class ObjectReader:
    """Reads the entries of one scenario, which lasts `duration` [s]."""

    def __init__(
        self, document: Document, frame: Frame, files: ObjectFiles, duration: float
    ) -> None:
        self._document, self._frame, self._files, self._duration = document, frame, files, duration
        self._count = 0

    def read(self, entry: ObjectEntry, place: Place) -> dict[str, cosim.SceneObject]:
        """Return an entry's object by its id, or a mesh's boxes as `<id>.0`, `<id>.1` and so on."""
        id, whole = str(place[-1]), self._whole(entry, place)
        parts = [whole] if entry.mesh is None else self._boxes(entry, whole, place)
        self._count += len(parts)
        if self._count > MAX_ENTRIES:
            raise InputError(
                f"with the boxes of meshes, the scene has over {MAX_ENTRIES:,} objects"
            )
        return {id if len(parts) == 1 else f"{id}.{k}": own for k, own in enumerate(parts)}

    def _whole(self, entry: ObjectEntry, place: Place) -> cosim.SceneObject:
        frame, shape = self._frame, self._shape(entry)
        if not _USUAL_SIZES[0] <= (size := 2 * max(shape.half)) <= _USUAL_SIZES[1]:
            cause = f"an object of {size:g} m; is a unit or the frame's length missing?"
            self._document.warn(place, cause)
        with self._document.blame(*place, "track"):
            track = self._track(entry)
        if track and 0 < (reach := np.abs(track.positions).max()) < _TINY_TRACK:
            cause = (
                f"it stays within {1000 * reach:.2g} mm of the origin; are its lengths in metres?"
            )
            self._document.warn((*place, "track"), cause)
        if (
            track
            and len(track.times) > 1
            and not (track.times[0] < self._duration and track.times[-1] > 0)
        ):
            span = f"{track.times[0]:g} to {track.times[-1]:g} s"
            self._document.warn((*place, "track"), f"its times, {span}, lie outside the run")
        return cosim.SceneObject(
            shape,
            frame.point(entry.at),
            quat(frame.turned(entry.rotation)),
            entry.temperature,
            entry.heat_from,
            entry.heat_radius * frame.unit,
            entry.heat_falloff * frame.unit,
            track,
            mass=entry.mass,
            material=entry.material,
            velocity=vec(frame.directions(entry.velocity)) if entry.velocity else None,
            thrown_at=entry.thrown_at,
            properties=entry.values,
            friction=entry.friction or FRICTION,
            impacts=entry.impacts is not False,
        )

    def _shape(self, entry: ObjectEntry) -> Shape:
        unit = self._frame.unit
        if entry.box:
            return cosim.Box(*np.abs(self._frame.point(entry.box)).tolist())
        if sizes := entry.capsule or entry.cylinder:
            kind = cosim.Capsule if entry.capsule else cosim.Cylinder
            return kind(sizes[0] * unit, sizes[1] * unit)
        # A mesh gets a placeholder shape, until its covering boxes replace it.
        return cosim.Sphere(entry.sphere * unit if entry.sphere else 1.0)

    def _track(self, entry: ObjectEntry) -> Track | None:
        if entry.track is None:
            return None
        track = self._frame.track(self._files.track(entry.track), entry.speed)
        return _looped(track, self._duration) if entry.loop else track

    def _boxes(
        self, entry: ObjectEntry, whole: cosim.SceneObject, place: Place
    ) -> list[cosim.SceneObject]:
        tolerance = 0.01 if entry.tolerance is None else entry.tolerance * self._frame.unit
        with self._document.blame(*place, "mesh"):
            cover = self._files.cover(entry.mesh, self._frame, entry.scale, tolerance)
        if cover.excess > tolerance:
            self._document.warn(
                (*place, "mesh"),
                f"its {len(cover.sizes)} boxes stand out by up to {1000 * cover.excess:.0f} mm; "
                "split the mesh, or give a larger 'tolerance'",
            )
        return cover.objects(whole)


def _looped(track: Track, duration: float) -> Track:
    """Repeat a track until a time [s]."""
    ends = track.at(track.times[[0, -1]])
    gap, cosine = np.linalg.norm(ends[0, 4:] - ends[1, 4:]), abs(ends[0, :4] @ ends[1, :4])
    if len(track.times) < 2 or gap > 0.001 or cosine < math.cos(0.005):
        raise InputError("a track that loops needs a last row with the pose of its first")
    period, keys = float(np.ptp(track.times)), len(track.times) - 1
    laps = max(math.ceil((duration - track.times[0]) / period), 1)
    if laps * keys > MAX_KEYS:
        raise InputError(f"it loops through {laps * keys:,} rows; the limit is {MAX_KEYS:,}")
    lap, row = np.divmod(np.arange(laps * keys + 1), keys)
    turns = None if track.rotations is None else track.rotations[row]
    times = track.times[row] + lap * period
    return replace(track, times=times, positions=track.positions[row], rotations=turns)
