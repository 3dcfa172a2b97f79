"""A body's swept volume: its capsules, their distances to objects, and voxelisation."""

import base64
import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from cosim import Pose, Rig
from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body.scalar import along, clamp, dot, norm, scale, sub, vec
from cosim.jit import kernel
from cosim.scene.shapes import segment_distance

CELL = 0.02
"""The voxel size for measuring volumes [m]. Cell (0, 0, 0) begins at the origin."""


def capsules_of(rig: Rig, motion: Pose) -> tuple[Floats, Floats]:
    """Return the (F, N, 2, 3) ends and the (N,) radii of the capsules of SITES [m]."""
    segments = rig.sites[0]["segment"]
    joints = rig.to_world(motion).data[:, segments["joint"], None]
    ends = np.stack([segments["start"], segments["end"]], axis=1)
    return rot.rotate(joints[..., :4], ends) + joints[..., 4:], segments["radius"].copy()


def gaps_between(ends: Floats, radii: Floats, solids: Records) -> Floats:
    """Return (F, N, O) the distance [m] from each capsule's skin to each of (F, O) solids."""
    found = np.empty((*ends.shape[:2], solids.shape[1]))
    _distances(np.ascontiguousarray(ends), np.ascontiguousarray(solids), found)
    return found - radii[:, None]


def swept_cells(ends: Floats, radii: Floats, moving: Mask) -> Ints:
    """Return the (K, 3) cells that capsules enter in the (F, N) frames in which they are moving.

    Those that any capsule covers in the first frame are left out.
    """
    low = np.floor((ends.min(axis=(0, 1, 2)) - radii.max()) / CELL).astype(np.int64)
    high = np.ceil((ends.max(axis=(0, 1, 2)) + radii.max()) / CELL).astype(np.int64)
    before, swept = np.zeros((2, *(high - low)), bool)
    ends, radii = ends / CELL - low - 0.5, radii / CELL  # a cell's middle is now at its index
    _cover(ends[:1], radii, np.ones_like(moving[:1]), before)
    _cover(ends, radii, np.ascontiguousarray(moving), swept)
    return np.asarray(np.argwhere(swept & ~before) + low)


def pack_cells(cells: Ints) -> list[Any]:
    """Encode (K, 3) cells as a compressed bit grid that JSON can hold."""
    if not len(cells):
        return []
    low, grid = cells.min(axis=0), np.zeros(np.ptp(cells, axis=0) + 1, bool)
    grid[tuple((cells - low).T)] = True
    bits = zlib.compress(np.packbits(grid).tobytes())
    return [low.tolist(), list(grid.shape), base64.b64encode(bits).decode()]


def unpack_cells(packed: Sequence[Any]) -> Ints:
    """Return the cells that `pack_cells` was given."""
    if not packed:
        return np.zeros((0, 3), np.int64)
    low, shape, text = packed
    bits = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
    return np.asarray(np.argwhere(np.unpackbits(bits, count=math.prod(shape)).reshape(shape)) + low)


@kernel
def _distances(ends: Floats, solids: Records, found: Floats) -> None:
    for frame in range(found.shape[0]):
        for site in range(found.shape[1]):
            start, end = vec(ends[frame, site, 0]), vec(ends[frame, site, 1])
            for k in range(found.shape[2]):
                found[frame, site, k] = segment_distance(solids[frame, k], start, end)[0]


@kernel
def _span(first: float, second: float, radius: float) -> range:
    return range(int(min(first, second) - radius), int(max(first, second) + radius) + 1)


@kernel
def _cover(ends: Floats, radii: Floats, moving: Mask, grid: Mask) -> None:
    """Mark the cells whose middles the capsules pass over. Lengths are in cells."""
    for frame in range(len(ends)):
        for site in range(len(radii)):
            now, last, radius = ends[frame, site], ends[max(frame - 1, 0), site], radii[site]
            first, second = sub(vec(last[0]), vec(now[0])), sub(vec(last[1]), vec(now[1]))
            # A fast hand passes several cells in one frame.
            steps = (int(2.0 * max(norm(first), norm(second))) + 1) * moving[frame, site]
            for step in range(steps):
                a = along(vec(now[0]), first, step / steps)
                b = along(vec(now[1]), second, step / steps)
                axis = sub(b, a)
                inverse = scale(axis, 1.0 / max(dot(axis, axis), 1e-12))
                for x in _span(a[0], b[0], radius):
                    for y in _span(a[1], b[1], radius):
                        for z in _span(a[2], b[2], radius):
                            gap = sub((float(x), float(y), float(z)), a)
                            gap = along(gap, axis, -clamp(dot(gap, inverse), 0.0, 1.0))
                            if dot(gap, gap) <= radius * radius:
                                grid[x, y, z] = True
