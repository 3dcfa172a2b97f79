"""Decomposes a mesh into oriented bounding boxes, leaving its cavities and openings free.

The box that protrudes most from the mesh is split until none protrudes by more than a tolerance.
The boxes always enclose the whole surface, so a clearance from them never exceeds the true one.
"""

import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.scalar import quat, vec
from cosim.scene.scene import SceneObject
from cosim.scene.shapes import Box
from cosim.scene.track import Track

MOST_BOXES = 128
THINNEST = 0.001
"""The thickness given to a flat sheet [m]."""
_FACES = 4  # how many of a piece's largest triangles suggest its axes and cuts
_MOST_SAMPLES, _MOST_PROBES = 60_000, 48  # on the mesh, and along a box's edge
_FINEST_TURN = 0.02  # between a track's keys [rad]; a chord then errs by 0.005% of its radius


class Cover(NamedTuple):
    """Boxes around a mesh, the largest first.

    Attributes:
        transforms: (N, 7) their rotations and centres in the mesh's space.
        sizes: (N, 3) their full extents [m].
        excess: The largest measured protrusion of a box from the mesh [m].
    """

    transforms: Floats
    sizes: Floats
    excess: float

    def objects(self, whole: SceneObject) -> list[SceneObject]:
        """Return the boxes as scene objects with the properties and the motion of `whole`."""
        poses, keys = np.array([[*whole.rotation, *whole.at]]), whole.track
        found, times = [], _key_times(keys) if keys else np.zeros(0)
        moves = keys.at(times) if keys else poses
        if keys and keys.rotations is None:
            moves[:, :4] = whole.rotation
        for own, size in zip(self.transforms, self.sizes.tolist(), strict=True):
            place, path = tf.compose(poses[0], own), tf.compose(moves, own)
            track = Track(times, path[:, 4:], path[:, :4]) if keys else None
            at, turn = vec(place[4:]), quat(place[:4])
            found.append(replace(whole, shape=Box(*size), at=at, rotation=turn, track=track))
        return found


def cover(triangles: Floats, tolerance: float) -> Cover:
    """Cover (T, 3, 3) triangles [m] to a tolerance [m], or as well as MOST_BOXES can."""
    surface = _Surface(triangles, tolerance)
    done: list[tuple[_Piece, float]] = []
    whole = _Piece.around(triangles, np.eye(3), tolerance)
    waiting = [(whole, *surface.furthest(whole))]
    while waiting:
        piece, excess, nearest, away = waiting.pop(int(np.argmax([own[1] for own in waiting])))
        may_cut = excess > tolerance and len(done) + len(waiting) + 1 < MOST_BOXES
        if halves := piece.cut(nearest, away, tolerance) if may_cut else []:
            waiting += [(half, *surface.furthest(half)) for half in halves]
        else:
            done.append((piece, excess))
    done = _joined(done, surface, tolerance)
    pieces = sorted((piece for piece, _ in done), key=lambda piece: -piece.bulk)
    turns = Rotation.from_matrix([piece.axes.T for piece in pieces]).as_quat(scalar_first=True)
    centres = [(piece.low + piece.high) / 2 @ piece.axes for piece in pieces]
    sizes = np.maximum([piece.high - piece.low for piece in pieces], THINNEST)
    return Cover(np.hstack([turns, centres]), sizes, max(excess for _, excess in done))


@dataclass(frozen=True)
class _Piece:
    """Some triangles, and the box from `low` to `high` along the rows of `axes` that holds them."""

    triangles: Floats
    axes: Floats
    low: Floats
    high: Floats
    bulk: float  # its volume with a margin, so that flat sheets can be compared too

    @classmethod
    def around(cls, triangles: Floats, axes: Floats, margin: float) -> "_Piece":
        """Return the smallest among the boxes with some axes, or with those of a large triangle."""
        frames = [axes]
        for corners, normal in zip(*_largest(triangles), strict=True):
            edges = rot.unit(corners - np.roll(corners, 1, axis=0))
            frames += [np.array([edge, np.cross(normal, edge), normal]) for edge in edges]
        spans = np.reshape(frames, (-1, 3)) @ triangles.reshape(-1, 3).T
        low, high = spans.min(axis=1).reshape(-1, 3), spans.max(axis=1).reshape(-1, 3)
        bulks = np.prod(high - low + margin, axis=1)
        best = int(np.argmax(bulks <= bulks.min() * (1 + 1e-6)))
        return cls(triangles, frames[best], low[best], high[best], float(bulks[best]))

    def cut(self, nearest: Floats, away: Floats, margin: float) -> list["_Piece"]:
        """Return the smallest split into two, given the mesh point nearest to the largest void."""
        # Around an opening no single split saves volume, so take the first near-best one.
        planes = [(nearest, normal) for normal in (away, *self.axes)]
        planes += [(own[0], normal) for own, normal in zip(*_largest(self.triangles), strict=True)]
        planes += [((self.low + self.high) / 2 @ self.axes, normal) for normal in self.axes]
        found = []
        for point, normal in planes:
            heights = (self.triangles - point) @ normal
            if min(heights.max(), -heights.min()) > 0.25 * margin:
                parts = (_clipped(self.triangles, point, sign * normal) for sign in (1, -1))
                found.append([_Piece.around(own, self.axes, margin) for own in parts])
        bulks = [first.bulk + second.bulk for first, second in found]
        return next((own for own, k in zip(found, bulks, strict=True) if k < 1.1 * min(bulks)), [])

    def is_near(self, other: "_Piece", margin: float) -> bool:
        """Say whether another box comes within a margin of this one along each of its axes."""
        corners = other.probes(np.inf) @ self.axes.T
        low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
        return bool((low <= self.high).all() and (high >= self.low).all())

    def probes(self, spacing: float) -> Floats:
        """Return (N, 3) points all over the box's faces."""
        counts = np.clip(np.ceil((self.high - self.low) / spacing) + 1, 2, _MOST_PROBES)
        lines = [*map(np.linspace, self.low, self.high, counts.astype(int))]
        faces = ([*lines[:k], lines[k][[0, -1]], *lines[k + 1 :]] for k in range(3))
        points = [np.stack(np.meshgrid(*own), axis=-1).reshape(-1, 3) for own in faces]
        return np.asarray(np.vstack(points) @ self.axes)


class _Surface:
    """Measures the distance of points outside a mesh, using a k-d tree of surface samples."""

    def __init__(self, triangles: Floats, tolerance: float) -> None:
        mesh = trimesh.Trimesh(
            triangles.reshape(-1, 3), np.arange(triangles.size // 3).reshape(-1, 3)
        )
        count = int(np.clip(4 * mesh.area / tolerance**2, 2000, _MOST_SAMPLES))
        points, faces = trimesh.sample.sample_surface(mesh, count, seed=0)[:2]
        self._tree, self._spacing = (
            KDTree(points, 64, balanced_tree=False, compact_nodes=False),
            tolerance,
        )
        self._triangles, self._normals = mesh.triangles[faces], mesh.face_normals[faces]
        self._is_solid = mesh.is_volume

    def furthest(self, piece: _Piece) -> tuple[float, Floats, Floats]:
        """Return a box's largest protrusion [m], the nearest mesh point, and the direction."""
        return self._furthest(piece.probes(self._spacing))

    def excess(self, piece: _Piece, limit: float) -> float:
        """Return a box's protrusion [m], or a lower bound on it that exceeds `limit`."""
        corners = self._furthest(piece.probes(np.inf))[0]
        return corners if corners > limit else self.furthest(piece)[0]

    def _furthest(self, probes: Floats) -> tuple[float, Floats, Floats]:
        near = self._tree.query(probes, [1, 2, 3, 4], eps=0.1)[1]
        points = np.repeat(probes, near.shape[1], axis=0)
        feet = trimesh.triangles.closest_point(self._triangles[near.ravel()], points)
        gaps = np.linalg.norm(points - feet, axis=1)
        best = gaps.reshape(near.shape).argmin(axis=1) + np.arange(0, near.size, near.shape[1])
        ways, gaps = probes - feet[best], gaps[best]
        if self._is_solid:
            # Near an edge the face normal is unreliable, so only points well behind it are inside.
            gaps[np.vecdot(ways, self._normals[near.ravel()[best]]) < -0.5 * gaps] = 0.0
        worst = int(gaps.argmax())
        return float(gaps[worst]), feet[best[worst]], rot.unit(ways[worst])


def _joined(
    pieces: list[tuple[_Piece, float]], surface: _Surface, tolerance: float
) -> list[tuple[_Piece, float]]:
    """Merge neighbours that fit in one box, since a split also divides parts that need none."""
    waiting, done = sorted(pieces, key=lambda own: own[0].bulk), []
    while waiting:
        piece, excess = waiting.pop()
        for k in reversed(range(len(waiting))):
            if piece.is_near(other := waiting[k][0], tolerance):
                triangles = np.vstack([piece.triangles, other.triangles])
                both = _Piece.around(triangles, piece.axes, tolerance)
                if (own := surface.excess(both, tolerance)) <= tolerance:
                    waiting = [*waiting[:k], *waiting[k + 1 :], (both, own)]
                    break
        else:
            done.append((piece, excess))
    return done


def _largest(triangles: Floats) -> tuple[Floats, Floats]:
    """Return the triangles with the most area, and their normals."""
    crossed = np.cross(*np.diff(triangles, axis=1).swapaxes(0, 1))
    areas = np.linalg.norm(crossed, axis=1)
    chosen = np.argsort(-areas, kind="stable")[:_FACES]
    chosen = chosen[areas[chosen] > 1e-12]
    return triangles[chosen], crossed[chosen] / areas[chosen, None]


def _clipped(triangles: Floats, point: Floats, normal: Floats) -> Floats:
    """Clip triangles to the front of a plane. A coplanar one goes to the side behind its face."""
    corners = triangles.reshape(-1, 3)
    # An STL file has single precision, so a flat face is not quite in its own plane.
    heights = (corners - point) @ normal
    corners = corners - np.outer(heights * (np.abs(heights) < 1e-5), normal)
    faces = np.arange(len(corners)).reshape(-1, 3)
    corners, faces = trimesh.intersections.slice_faces_plane(corners, faces, normal, point)[:2]
    return np.asarray(corners[faces])


def _key_times(track: Track) -> Floats:
    """Return a track's key times, subdivided where it rotates: an off-axis box moves on an arc."""
    if track.rotations is None:
        return track.times
    cosines = np.abs(np.vecdot(track.rotations[:-1], track.rotations[1:]))
    counts = (2 * np.arccos(np.minimum(cosines, 1.0)) // _FINEST_TURN).astype(int) + 1
    spans = zip(itertools.pairwise(track.times), counts, strict=True)
    return np.concatenate(
        [*(np.linspace(*ends, k + 1)[:-1] for ends, k in spans), track.times[-1:]]
    )
