"""Triangle meshes of simple solids."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Record
from cosim.body import rotations as rot
from cosim.scene.shapes import BOX, CYLINDER

_FACETS = 20  # around a ring


class Mesh(NamedTuple):
    """(V, 3) vertices [m], and (T, 3) triangles that run anticlockwise seen from outside."""

    vertices: Floats
    faces: Ints

    def moved(self, turn: Floats, shift: ArrayLike) -> "Mesh":
        """Return a copy rotated about the origin, then translated."""
        return Mesh(rot.rotate(turn, self.vertices) + np.asarray(shift), self.faces)


def join(*meshes: Mesh) -> Mesh:
    """Merge several meshes into one."""
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def normals_of(mesh: Mesh) -> Floats:
    """Return the (V, 3) area-weighted vertex normals."""
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    sums = np.repeat(np.cross(b - a, c - a), 3, axis=0).T
    return rot.unit(
        np.stack([np.bincount(mesh.faces.ravel(), own, len(mesh.vertices)) for own in sums], 1)
    )


def smoothed(rings: ArrayLike, times: int = 1) -> Floats:
    """Round a profile by Chaikin's corner cutting. Its ends stay."""
    own = np.asarray(rings, dtype=float)
    for _ in range(times):
        cuts = np.stack([0.75 * own[:-1] + 0.25 * own[1:], 0.25 * own[:-1] + 0.75 * own[1:]], 1)
        own = np.vstack([own[:1], cuts.reshape(-1, own.shape[1])[1:-1], own[-1:]])
    return own


def ellipsoid(centre: ArrayLike, radii: ArrayLike, sides: int = 12) -> Mesh:
    """Return an ellipsoid along the axes."""
    ball = rounded([(0, 1, 1, 0)], sides)
    return Mesh(ball.vertices * np.asarray(radii) + np.asarray(centre), ball.faces)


def tapered(start: ArrayLike, end: ArrayLike, radii: tuple[float, float], sides: int = 8) -> Mesh:
    """Return a capsule between two points, with a radius at each."""
    way = np.subtract(end, start)
    rings = [
        (0, radii[0], radii[0], 0),
        (max(float(np.linalg.norm(way)), 1e-4), radii[1], radii[1], 0),
    ]
    return rounded(rings, sides).moved(rot.arc(rot.UP, way + 1e-9 * rot.UP), start)


def loft(rings: ArrayLike, sides: int = _FACETS) -> Mesh:
    """Loft ellipses along +Y. Each ring is a height, half width, half depth and Z offset."""
    height, width, depth, shift = np.asarray(rings, dtype=float).T[..., None]
    angle = np.arange(sides) * 2 * np.pi / sides
    points = np.broadcast_arrays(width * np.sin(angle), height, shift + depth * np.cos(angle))
    here = np.arange((len(height) - 1) * sides)
    beside = here - here % sides + (here + 1) % sides
    faces = [[here, beside, beside + sides], [here, beside + sides, here + sides]]
    triangles = np.array(faces).transpose(0, 2, 1).reshape(-1, 3)
    return Mesh(np.stack(points, axis=-1).reshape(-1, 3), triangles)


def rounded(rings: ArrayLike, sides: int = _FACETS) -> Mesh:
    """Loft rings of increasing height, and cap both ends with a dome."""
    given = np.asarray(rings, dtype=float)
    angle = np.linspace(0, np.pi / 2, sides // 4 + 1)[1:, None]

    def dome(ring: Floats, sign: float) -> Floats:
        rise = ring[0] + sign * min(ring[1:3]) * np.sin(angle)
        return np.hstack([rise, ring[1:3] * np.cos(angle), np.full_like(angle, ring[3])])

    return loft(np.vstack([dome(given[0], -1)[::-1], given, dome(given[-1], 1)]), sides)


def solid_mesh(solid: Record) -> Mesh:
    """Return a SOLID record's surface in its own space."""
    x, y, z = solid["half"]
    if solid["kind"] == BOX:
        square = np.array([[-1, -1, 1], [1, -1, 1], [1, 1, 1], [-1, 1, 1]], dtype=float)
        face = Mesh(square, np.array([[0, 1, 2], [0, 2, 3]]))
        turns = [rot.about(rot.UP, k * np.pi / 2) for k in range(4)]
        turns += [rot.about(rot.LEFT, sign * np.pi / 2) for sign in (1, -1)]
        cube = join(*(face.moved(turn, 0.0) for turn in turns))
        return Mesh(cube.vertices * (x, y, z), cube.faces)
    if solid["kind"] == CYLINDER:
        # Each rim is there twice, so that it stays sharp when normals are averaged.
        profile = ((-y, 0), (-y, x), (-y, x), (y, x), (y, x), (y, 0))
        return loft([(height, radius, radius, 0) for height, radius in profile], 2 * _FACETS)
    return rounded([(height, x, z, 0) for height in sorted({-y, y})], 28)
