"""Named objects, in one world or many."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosim import wire
from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.scalar import IDENTITY, Quat, Vec, store, vec
from cosim.errors import InputError, unknown
from cosim.jit import kernel
from cosim.scene.ballistics import advance_falls
from cosim.scene.changes import TimedChange
from cosim.scene.materials import FRICTION, MATERIALS
from cosim.scene.people import People
from cosim.scene.shapes import FASTEST, SOLID, Shape, point_distance, segment_distance
from cosim.scene.track import Track

AMBIENT = 20.0
"""The temperature of the air, and of objects that state none [°C]."""
HOT = 40.0
"""An object above this is a hazard to bare skin [°C]."""


@dataclass(frozen=True)
class SceneObject:
    """A rigid object in the scene, which may be hot and may move.

    Attributes:
        shape: Its shape.
        at: Its centre [m].
        rotation: Its rotation, `wxyz`.
        temperature: Its temperature [°C] from the time `heat_from` [s] on.
        heat_radius: The full temperature applies within this distance of its surface [m].
        heat_falloff: Then it falls linearly to ambient over this distance [m].
        track: A keyframed path that overrides `at`.
        mass: [kg]; None for an immovable object.
        material: One of MATERIALS. With one, its heat is conducted and radiated to the skin.
        velocity: If given, it is thrown with this velocity [m/s] at the time `thrown_at` [s].
        changes: Scheduled changes to it.
        properties: Custom named values, such as an electric current, for sensors to read.
        friction: Its coefficient of friction with physical bodies.
        impacts: If false, it has no velocity while it follows a track, so it neither strikes nor
            looms.
    """

    shape: Shape
    at: Vec = (0.0, 0.0, 0.0)
    rotation: Quat = IDENTITY
    temperature: float = AMBIENT
    heat_from: float = 0.0
    heat_radius: float = 0.0
    heat_falloff: float = 0.0
    track: Track | None = None
    _: KW_ONLY
    mass: float | None = None
    material: str | None = None
    velocity: Vec | None = None
    thrown_at: float = 0.0
    changes: tuple[TimedChange, ...] = ()
    properties: Mapping[str, float] = field(default_factory=dict, hash=False)
    friction: float = FRICTION
    impacts: bool = True

    def __post_init__(self) -> None:
        reach = (self.heat_radius, self.heat_falloff)
        numbers = (*self.at, *self.rotation, self.temperature, self.heat_from, *reach)
        if not all(map(math.isfinite, (*numbers, *self.properties.values()))) or min(reach) < 0:
            raise InputError("an object needs finite numbers, and heat distances of 0 m or more")
        if self.mass is not None and not 0 < self.mass < math.inf:
            raise InputError(f"a mass must be above 0 kg, got {self.mass:g}")
        if not 0.01 <= self.friction <= 2:
            raise InputError(f"a friction must be from 0.01 to 2, got {self.friction:g}")
        if self.material is not None and self.material not in MATERIALS:
            raise InputError(unknown("material", self.material, MATERIALS))
        if not (math.hypot(*self.velocity or ()) < FASTEST and 0 <= self.thrown_at < math.inf):
            raise InputError(f"a throw needs under {FASTEST:g} m/s, and a time of 0 s or later")
        if self.velocity is not None and self.track is not None:
            raise InputError("an object has a track or a velocity, not both")
        if self.track is not None and any(change.moves for change in self.changes):
            raise InputError("an object on a track cannot be put elsewhere, or thrown")

    def describe(self, solids: Records) -> None:
        """Fill in its SOLID records."""
        solids["kind"], solids["half"] = self.shape.kind, (half := self.shape.half)
        solids["transform"] = (*self.rotation, *self.at)
        solids["bound"] = max(math.hypot(*half), half[0] + half[1])
        for name in ("temperature", "heat_from", "heat_radius", "heat_falloff", "thrown_at"):
            solids[name] = getattr(self, name)
        solids["mass"], solids["flying"] = self.mass or 0.0, self.velocity is not None
        solids["velocity"] = self.velocity or 0.0
        solids["effusivity"], solids["emissivity"] = MATERIALS.get(self.material or "", (0.0, 0.0))


class Scene:
    """The objects of one or more independent worlds, which start identical unless made by `of`.

    Attributes:
        objects: The descriptions, by name.
        solids: (W, O) SOLID records as they are now. Change them to move or heat an object.
        properties: The objects' (W, O) custom values by name, 0 where unset. They never change.
        frictions: (W, O) their coefficients of friction.
        given: (W, O, 7) their initial transforms.
        time: The time that it was last advanced to [s].
        marks: Named callbacks that return the position of a target outside the scene, such as an
            avatar of another co-simulator, so that motions can aim at it.
        people: Everyone's bodies, if the avatars of a world meet each other.
    """

    def __init__(self, objects: Mapping[str, SceneObject] | None = None, worlds: int = 1) -> None:
        self.objects = dict(objects or {})
        self.solids: Records = np.zeros((worlds, len(self.objects)), SOLID)
        for index, item in enumerate(self.objects.values()):
            item.describe(self.solids[:, index])
        tracks = (item.track for item in self.objects.values())
        self._tracks: list[tuple[Any, int, Track]] = [
            (slice(None), index, track) for index, track in enumerate(tracks) if track
        ]
        self._changes = _in_order([(slice(None), self.objects)])
        self.properties = _properties([self.objects] * worlds)
        self.frictions = _frictions([self.objects] * worlds)
        self._gentle = _without_impacts([self.objects] * worlds)
        self._led: dict[int, Vec] = {}
        self.marks: dict[str, Callable[[], Floats]] = {}
        self.people: People | None = None
        self.time, self.given = 0.0, self.solids["transform"].copy()
        self.advance(0.0)

    @classmethod
    def of(cls, worlds: Sequence[Mapping[str, SceneObject]]) -> "Scene":
        """Return a scene with one world per mapping. Only the object names must match."""
        scene = cls(worlds[0], len(worlds))
        if any(list(own) != list(worlds[0]) for own in worlds):
            raise InputError("the worlds of a scene need objects of the same names")
        scene._gentle = _without_impacts(worlds)
        shared: dict[tuple[int, bytes], tuple[list[int], int, Track]] = {}
        for world, objects in enumerate(worlds):
            for index, item in enumerate(objects.values()):
                item.describe(scene.solids[world : world + 1, index])
                if track := item.track:
                    # Worlds whose tracks are equal are moved together.
                    key = index, wire.pack(list(vars(track).values()))
                    shared.setdefault(key, ([], index, track))[0].append(world)
        scene._tracks = [(np.array(own), index, track) for own, index, track in shared.values()]
        scene._changes = _in_order((slice(k, k + 1), own) for k, own in enumerate(worlds))
        scene.given, scene.properties = scene.solids["transform"].copy(), _properties(worlds)
        scene.frictions = _frictions(worlds)
        scene.advance(0.0)
        return scene

    def __getitem__(self, name: str) -> Records:
        """Return a (W,) view of one object's records."""
        return self.solids[:, self._index(name)]

    def _index(self, name: str) -> int:
        if name not in self.objects:
            raise InputError(unknown("object", name, self.objects))
        return list(self.objects).index(name)

    def lead(self, name: str, place: Vec) -> None:
        """Have the next `advance` move an object kinematically to a position [m]."""
        self._led[self._index(name)] = place

    def check(self) -> None:
        """Raise if a host has written NaN or infinity into an object's records."""
        if self.objects and (broken := _first_broken(self.solids)) >= 0:
            name = list(self.objects)[broken]
            raise InputError(f"the object {name!r} has a place or a temperature that is not finite")

    def advance(self, time: float) -> None:
        """Advance to a time [s]: apply due changes, and move ballistic and kinematic objects."""
        since, self.time = self.time, time
        if self._changes:
            first, last = (bisect(self._changes, own + 1e-9, key=_when) for own in (since, time))
            for change, rows, index in self._changes[first if time else 0 : last]:
                change.apply(self.solids[rows, index])
        advance_falls(self.solids, since, time)
        if self._led or self._tracks:
            self._follow_tracks(time)
        for index, chosen in self._gentle:
            own = self.solids[:, index]
            led = chosen & (own["off_track"] == 0) & (own["flying"] == 0)
            own["was"][led] = own["transform"][led]
        if time != since or time == 0:
            _remember(self.solids, time == 0)

    def _follow_tracks(self, time: float) -> None:
        places, free = self.solids["transform"], self.solids["off_track"][..., None] == 0
        while self._led:
            index, place = self._led.popitem()
            places[free[:, index, 0], index, 4:] = place
        for worlds, index, track in self._tracks:
            moved = places[worlds, index].copy()
            track.apply(time, moved)
            places[worlds, index] = np.where(free[worlds, index], moved, places[worlds, index])

    def distance(
        self, name: str, start: ArrayLike, end: ArrayLike | None = None, world: int = 0
    ) -> Floats:
        """Return the distances [m] of (N, 3) points or segments from an object; negative inside."""
        ends = np.broadcast_arrays(np.atleast_2d(start), start if end is None else end)
        first, last = (np.array(points, dtype=float) for points in ends)
        out = np.empty(len(first))
        _distances(self[name][[world]], first, last, out)
        return out

    @staticmethod
    def is_hot(solids: Records, time: float) -> Mask:
        """Say which of some solids are hazards at a time [s]."""
        return np.asarray((solids["temperature"] > HOT) & (solids["heat_from"] <= time + 1e-9))

    def gaps(self, points: Floats, worlds: Ints) -> Floats:
        """Return (R, N, O) how far (R, N, 3) points in (R,) worlds are from each object [m]."""
        out = np.empty((*points.shape[:2], len(self.objects)))
        _gaps(self.solids, worlds, np.ascontiguousarray(points), out)
        return out

    def near_heat(self, points: Floats, worlds: Ints, margin: float, time: float) -> Mask:
        """Return (R,) whether a hazard's heat comes within a margin [m] of (R, 3) points."""
        solids = self.solids[worlds]
        reach = solids["heat_radius"] + solids["heat_falloff"] + margin
        near = self.gaps(points[:, None], worlds)[:, 0] < reach
        return np.asarray((near & self.is_hot(solids, time)).any(axis=1))


def _properties(worlds: Sequence[Mapping[str, SceneObject]]) -> dict[str, Floats]:
    names = {name: None for world in worlds for own in world.values() for name in own.properties}
    return {
        name: np.array(
            [[own.properties.get(name, 0) for own in world.values()] for world in worlds], float
        )
        for name in names
    }


def _without_impacts(worlds: Sequence[Mapping[str, SceneObject]]) -> list[tuple[int, Mask]]:
    """Return each object that has no impacts in some worlds, and (W,) in which."""
    gentle = np.array([[not item.impacts for item in own.values()] for own in worlds], bool)
    return [(index, chosen) for index, chosen in enumerate(gentle.T) if chosen.any()]


def _frictions(worlds: Sequence[Mapping[str, SceneObject]]) -> Floats:
    return np.array([[own.friction for own in world.values()] for world in worlds], float)


def _in_order(
    worlds: Iterable[tuple[slice, Mapping[str, SceneObject]]],
) -> list[tuple[TimedChange, slice, int]]:
    """Return every change with its worlds and its object, by time."""
    found = [
        (change, rows, index)
        for rows, objects in worlds
        for index, item in enumerate(objects.values())
        for change in item.changes
    ]
    return sorted(found, key=_when)


def _when(entry: tuple[TimedChange, slice, int]) -> float:
    return entry[0].time


@kernel
def _first_broken(solids: Records) -> int:
    """Return an object to which a host has given NaN or infinity, or -1."""
    for world in range(solids.shape[0]):
        for index in range(solids.shape[1]):
            total = solids[world, index]["temperature"]
            for value in solids[world, index]["transform"]:
                total += value
            if not math.isfinite(total):
                return index
    return -1


@kernel
def _remember(solids: Records, at_rest: bool) -> None:
    for world in range(solids.shape[0]):
        for index in range(solids.shape[1]):
            solid = solids[world, index]
            store(solid["before"], solid["transform"] if at_rest else solid["was"])
            store(solid["was"], solid["transform"])


@kernel
def _gaps(solids: Records, worlds: Ints, points: Floats, out: Floats) -> None:
    for row in range(out.shape[0]):
        for k in range(out.shape[1]):
            for index in range(out.shape[2]):
                out[row, k, index] = point_distance(
                    solids[worlds[row], index], vec(points[row, k])
                )[0]


@kernel
def _distances(solid: Records, starts: Floats, ends: Floats, out: Floats) -> None:
    for row in range(len(out)):
        out[row] = segment_distance(solid[0], vec(starts[row]), vec(ends[row]))[0]
