"""A software rasteriser with a directional light and a shadow map. It needs no GPU."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.scalar import dot, unit, vec
from cosim.jit import kernel
from dacs.viewer.meshes import Mesh, join, normals_of
from dacs.viewer.pieces import Colour

BACKGROUND: Colour = (244, 245, 247)
_SHADOW_MAP = 1024


def draw(
    meshes: Sequence[tuple[Mesh, ArrayLike]],
    centre: Floats,
    toward: Floats,
    height: float,
    size: tuple[int, int],
) -> NDArray[np.uint8]:
    """Return an (H, W, 3) picture in orthographic projection.

    Args:
        meshes: What to draw, each with one colour or with a colour for each vertex.
        centre: The point in the middle of the picture.
        toward: The direction from there to the camera.
        height: How much of the world the picture's height shows [m].
        size: Its width and height in pixels.
    """
    whole = join(*(mesh for mesh, _ in meshes))
    colours = np.concatenate([np.broadcast_to(c, mesh.vertices.shape) for mesh, c in meshes])
    sun = rot.unit(rot.rotate(rot.about(rot.UP, -0.7), toward) + 1.1 * rot.UP)

    from_sun = _project(whole.vertices - centre, sun, 2.2 * height, (_SHADOW_MAP, _SHADOW_MAP))
    shadow = np.full((_SHADOW_MAP, _SHADOW_MAP), -np.inf)
    _fill(from_sun, whole.faces, np.zeros((len(from_sun), 0)), shadow, np.zeros((0, 0, 0)))

    traits = np.hstack([normals_of(whole), colours, from_sun])
    depth, seen = np.full(size[::-1], -np.inf), np.empty((*size[::-1], traits.shape[1]))
    _fill(_project(whole.vertices - centre, toward, height, size), whole.faces, traits, depth, seen)
    picture = np.full((*size[::-1], 3), BACKGROUND, np.uint8)
    _shade(seen, depth, shadow, sun, toward, 2.2 * height / _SHADOW_MAP, picture)
    return picture


def _project(points: Floats, toward: Floats, height: float, size: tuple[int, int]) -> Floats:
    """Return (V, 3) columns and rows [px], and distances toward the viewer [m]."""
    right, scale = rot.unit(np.cross(rot.UP, toward)), size[1] / height
    axes = np.stack([scale * right, -scale * np.cross(toward, right), toward], axis=1)
    return np.asarray(points @ axes + (size[0] / 2, size[1] / 2, 0.0))


@kernel
def _fill(points: Floats, faces: Ints, traits: Floats, depth: Floats, seen: Floats) -> None:
    """Rasterise triangles with a depth buffer, interpolating their vertex attributes."""
    rows, columns = depth.shape
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = vec(points[i]), vec(points[j]), vec(points[k])
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area > -1e-12:
            continue
        left, right = max(math.ceil(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, columns)
        for y in range(max(math.ceil(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, rows)):
            for x in range(left, right):
                b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                a = 1.0 - b - c
                z = a * az + b * bz + c * cz
                if min(a, b, c) >= -1e-9 and z > depth[y, x]:
                    depth[y, x] = z
                    for n in range(traits.shape[1]):
                        seen[y, x, n] = a * traits[i, n] + b * traits[j, n] + c * traits[k, n]


@kernel
def _shade(
    seen: Floats,
    depth: Floats,
    shadow: Floats,
    sun: Floats,
    toward: Floats,
    texel: float,
    picture: NDArray[np.uint8],
) -> None:
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            if depth[y, x] == -math.inf:
                continue
            pixel = seen[y, x]
            normal, lit = unit(vec(pixel)), 0.0
            facing = max(dot(normal, vec(sun)), 0.0)
            bias = 4.0 * texel / max(facing, 0.2)
            for row in range(round(pixel[7]) - 1, round(pixel[7]) + 2):
                for column in range(round(pixel[6]) - 1, round(pixel[6]) + 2):
                    inside = 0 <= row < _SHADOW_MAP and 0 <= column < _SHADOW_MAP
                    lit += not inside or shadow[row, column] < pixel[8] + bias
            light = 0.5 + 0.12 * normal[1] + 0.2 * dot(normal, vec(toward)) + 0.04 * facing * lit
            for channel in range(3):
                picture[y, x, channel] = min(pixel[3 + channel] * light, 255.0)
