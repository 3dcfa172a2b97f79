"""Broad-phase culling: which objects can affect which bodies.

Bodies are sorted into the cells of a uniform grid. Each cell gets a copy of the objects that could
touch, heat or approach a body in it, in the scene's order, and of all that might occlude those.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.jit import helper, kernel
from cosim.scene.ballistics import GRAVITY
from cosim.scene.shapes import FASTEST

FEW = 16
"""A scene with at most this many objects is not culled."""
FORESIGHT, FAINTEST = 2.0, 100.0
"""The look-ahead time for moving objects [s], and the least irradiance that counts [W/m²].

Both are estimates.
"""
SIGMA = 5.67e-8  # the Stefan-Boltzmann constant [W/m²K⁴]
_FROM_SKIN = 306.15**4  # what skin at 33 °C radiates back [K⁴]
_SQUARE, _NOWHERE = 4.0, -1e7  # [m]


class BroadPhase(NamedTuple):
    """The objects around some bodies.

    Attributes:
        solids: (C, K) SOLID records. Rows are padded with distant dummy solids.
        groups: (A,) each body's row.
        objects: (C, K) each record's index in the scene, or -1.
    """

    solids: Records
    groups: Ints
    objects: Ints


def everything(solids: Records, worlds: Ints) -> BroadPhase:
    """Return all of (W, O) solids, for bodies in (A,) worlds."""
    return BroadPhase(solids, worlds, _indices(*solids.shape))


@lru_cache(8)
def _indices(worlds: int, objects: int) -> Ints:
    return np.tile(np.arange(objects), (worlds, 1))


def nearby(
    solids: Records, worlds: Ints, places: Floats, reach: float, dt: float, always: bool = False
) -> BroadPhase:
    """Cull (W, O) solids for bodies that are within `reach` [m] of (A, 3) positions.

    A small scene is left whole, unless `always` says otherwise.
    """
    if solids.shape[1] <= FEW and not always:
        return everything(solids, worlds)
    squares = np.floor(places[:, ::2] / _SQUARE).astype(np.int64).clip(-(2**20), 2**20 - 1)
    keys = (worlds << 42) + ((squares[:, 0] + 2**20) << 21) + squares[:, 1] + 2**20
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    ranges, kept = np.empty((*solids.shape, 4)), np.empty((len(first), solids.shape[1]), bool)
    middles = (squares[first] + 0.5) * _SQUARE
    _ranges(solids, dt, ranges)
    most = _keep(ranges, worlds[first], middles, reach + _SQUARE * math.sqrt(0.5), kept)
    found, objects = np.zeros((len(first), most), solids.dtype), np.full((len(first), most), -1)
    for name in ("transform", "was", "before"):
        found[name] = (1.0, 0.0, 0.0, 0.0, 0.0, _NOWHERE, 0.0)
    _gather(solids, worlds[first], kept, found, objects)
    return BroadPhase(found, groups, objects)


@helper
def glow_of(solid: Record) -> tuple[float, float]:
    """Return a solid's net radiant flux to skin [W/m²], and its equal-area sphere's radius [m]."""
    x, y, z = solid["half"][0], solid["half"][1], solid["half"][2]
    glow = solid["emissivity"] * SIGMA * ((solid["temperature"] + 273.15) ** 4 - _FROM_SKIN)
    return glow, math.sqrt(2.0 / math.pi * (x * y + y * z + z * x))


@kernel
def _ranges(solids: Records, dt: float, out: Floats) -> None:
    """Write each solid's x and z, how far its surface and its heat reach, and how far it may go."""
    for world in range(solids.shape[0]):
        for index in range(solids.shape[1]):
            solid, own, moved = solids[world, index], out[world, index], 0.0
            glow, size = glow_of(solid)
            heat = solid["heat_radius"] + solid["heat_falloff"]
            own[0], own[1] = solid["transform"][4], solid["transform"][6]
            own[2] = solid["bound"] + max(heat, size * math.sqrt(max(glow, 0.0) / FAINTEST))
            for k in range(4, 7):
                moved += (solid["was"][k] - solid["before"][k]) ** 2
            speed = min(math.sqrt(moved) / dt, FASTEST)
            own[3] = FORESIGHT * (speed + 0.5 * GRAVITY * (speed > 0.0))


@kernel
def _keep(ranges: Floats, worlds: Ints, middles: Floats, margin: float, kept: Mask) -> int:
    """Mark the solids that each cell needs, and return the largest count."""
    most = 0
    for square in range(len(worlds)):
        own, (x, z), seen = ranges[worlds[square]], (middles[square, 0], middles[square, 1]), 0.0
        for k in range(len(own)):
            if own[k, 3] > 0.0:
                distance = math.hypot(own[k, 0] - x, own[k, 1] - z)
                seen = max(seen, distance * (distance < margin + own[k, 2] + own[k, 3]))
        count = 0
        for k in range(len(own)):
            limit = margin + seen + own[k, 2]
            kept[square, k] = (own[k, 0] - x) ** 2 + (own[k, 1] - z) ** 2 < limit * limit
            count += kept[square, k]
        most = max(most, count)
    return most


@kernel
def _gather(solids: Records, worlds: Ints, kept: Mask, found: Records, objects: Ints) -> None:
    for square in range(len(worlds)):
        count = 0
        for k in range(kept.shape[1]):
            if kept[square, k]:
                found[square, count], objects[square, count] = solids[worlds[square], k], k
                count += 1
