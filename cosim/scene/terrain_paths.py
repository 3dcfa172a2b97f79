"""Path planning over kerbs, ramps and stairs, by Dijkstra's algorithm on a multi-level grid.

Each cell has a node for every surface that a person can stand on there, so a path can lead both
under a platform and onto it. String pulling then straightens it. Costs are estimates.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # its parts are slow to import, and load on first use

from cosim.arrays import Floats, Ints, Records
from cosim.body.scalar import Y, along
from cosim.errors import InputError
from cosim.jit import helper, kernel
from cosim.scene.ground import HIGHEST_STEP, ground_at, is_support
from cosim.scene.paths import KERB
from cosim.scene.shapes import may_reach, segment_distance

CELL, _LEVELS, _MARGIN = 0.1, 3, 6.0  # [m]; surfaces in a cell; the grid around both ends [m]
_MOST_CELLS = 1_000_000
_CLIMBING, _KERB_COST = 2.0, 1.0  # for each metre of height, and for leaving level ground [m]
_CRAMPED = 30.0  # how much longer a way counts right at a wall or an edge
_SHORT = 12.0  # what each metre costs that a path ends short of its goal
_AROUND = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j])


class TerrainPath(NamedTuple):
    """(N, 3) waypoints on the ground, and their cost as a length of level walking [m]."""

    waypoints: Floats
    cost: float


class _Grid(NamedTuple):
    corner: Floats  # (2,) the middle of the first cell [m]
    heights: Floats  # (X, Z, L) of each node, or NaN [m]
    rooms: Floats  # (X, Z, L) its distance from a wall or an edge, up to the walker's radius [m]


def plan_terrain_path(
    solids: Records,
    floor: float,
    start: Floats,
    goal: Floats,
    body: tuple[float, float],
    above: float,
) -> TerrainPath | None:
    """Return the cheapest path to as near a goal as it can get, or None if it cannot start.

    Args:
        solids: (O,) the objects of one world.
        floor: The floor's height [m].
        start: (3,) where the path begins, on the ground [m].
        goal: (3,) where it should end [m].
        body: The walker's radius and height [m].
        above: How far the goal may be over the ground at the path's end [m].
    """
    low, high = np.minimum(start, goal)[::2] - _MARGIN, np.maximum(start, goal)[::2] + _MARGIN
    shape = np.ceil((high - low) / CELL).astype(int)
    if shape.prod() > _MOST_CELLS:
        most = _MOST_CELLS * CELL**2
        raise InputError(f"a walk over steps can span {most:,.0f} m²; divide it into shorter ones")
    heights = np.full((*shape, _LEVELS), np.nan)
    _surfaces(solids, floor, low, body[1], heights)
    places = np.stack(np.broadcast_arrays(*_coordinates(low, heights)), axis=-1).reshape(-1, 3)
    first, second, edges = _links(heights)
    lengths = np.linalg.norm((places[first] - places[second])[:, ::2], axis=1)
    size = (len(places), len(places))
    links = scipy.sparse.coo_array((lengths, (first, second)), size)
    rooms = np.minimum(
        scipy.sparse.csgraph.dijkstra(links, indices=edges, min_only=True, limit=body[0]) + CELL,
        body[0],
    )
    rises, cramped = np.abs(places[first, 1] - places[second, 1]), 1.0 - rooms[second] / body[0]
    costs = lengths * (1.0 + _CRAMPED * cramped) + _CLIMBING * rises
    costs += _KERB_COST * (rises > 0) * (np.minimum(places[first, 1], places[second, 1]) == floor)
    ends = np.minimum(*(np.hypot(*(places[second] - own)[:, ::2].T) for own in (start, goal)))
    kept = (cramped < 0.25) | (ends < 2.0 * body[0])
    gaps = np.nan_to_num(np.linalg.norm(places - start, axis=1), nan=math.inf)
    if gaps.min() > 2.0 * body[0]:
        return None
    links = scipy.sparse.coo_array((costs[kept], (first[kept], second[kept])), size)
    spent, before = scipy.sparse.csgraph.dijkstra(
        links, indices=gaps.argmin(), return_predecessors=True
    )
    over = goal[1] - places[:, 1]
    missed = np.maximum(over - above, 0.0) + np.maximum(-over, 0.0) * (above > 0)
    short = np.hypot(np.hypot(*(places - goal)[:, ::2].T), 3.0 * missed)
    totals = np.nan_to_num(spent + _SHORT * short, nan=math.inf, posinf=math.inf)
    nodes = [int(np.where(rooms >= 0.75 * body[0], totals, math.inf).argmin())]
    if totals[nodes[0]] == math.inf:
        return None
    while before[nodes[-1]] >= 0:
        nodes.append(before[nodes[-1]])
    way = np.vstack([start, places[nodes[-2::-1]], places[nodes[0]]])
    if short[nodes[0]] < CELL:
        way[-1, ::2] = goal[::2]
    grid = _Grid(low, heights, rooms.reshape(heights.shape))
    return TerrainPath(_pulled(grid, way), float(spent[nodes[0]]))


def _coordinates(corner: Floats, heights: Floats) -> tuple[Floats, Floats, Floats]:
    x, z = (corner[k] + CELL * np.arange(heights.shape[k]) for k in range(2))
    return x[:, None, None], heights, z[:, None]


def _links(heights: Floats) -> tuple[Ints, Ints, Ints]:
    """Return the pairs of nodes that are a step apart, and the nodes to keep away from.

    Those lack a neighbour, or lie at a tread's corner. So stairs are entered from the front.
    """
    (rows, columns, _), numbers = heights.shape, np.arange(heights.size).reshape(heights.shape)
    padded = np.pad(heights, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    pairs, (counts, lower) = [], np.zeros((2, *heights.shape), int)
    for i, j in _AROUND:
        beside = padded[1 + i : 1 + i + rows, 1 + j : 1 + j + columns]
        drops = heights[..., None] - beside[..., None, :]
        near = np.abs(drops) <= HIGHEST_STEP
        lower += (near & (drops > KERB)).any(axis=3)
        x, z, own, other = near.nonzero()
        pairs.append((numbers[x, z, own], numbers[x + i, z + j, other]))
        counts += near.any(axis=3)
    first, second = np.concatenate(pairs, axis=1)
    return first, second, numbers[((counts < len(_AROUND)) | (lower > 4)) & ~np.isnan(heights)]


def _pulled(grid: _Grid, way: Floats) -> Floats:
    """Leave out the waypoints that a straight line can replace, with no less room or more climb."""
    kept, profile = [0], np.append(0.0, np.cumsum(np.abs(np.diff(way[:, 1]))))
    rooms = np.array([_walked(grid, own, own)[0] for own in way])
    while (first := kept[-1]) < len(way) - 1:
        last = first + 1
        for other in range(first + 2, len(way)):
            room, climb, height = _walked(grid, way[first], way[other])
            is_easy = climb <= profile[other] - profile[first] + 0.05
            if (
                room >= rooms[first : other + 1].min()
                and is_easy
                and abs(height - way[other, 1]) < 0.1
            ):
                last = other
            elif other > last + 10:
                break
        kept.append(last)
    return way[kept]


def _walked(grid: _Grid, start: Floats, end: Floats) -> tuple[float, float, float]:
    return _walk(grid.corner, grid.heights, grid.rooms, start, end)


@kernel
def _walk(
    corner: Floats, heights: Floats, rooms: Floats, start: Floats, end: Floats
) -> tuple[float, float, float]:
    """Return the least room along a straight line, the height climbed and the last height [m]."""
    count = int(2.0 * math.hypot(end[0] - start[0], end[2] - start[2]) / CELL) + 1
    least, climb, height = math.inf, 0.0, start[1]
    for step in range(count + 1):
        i = round((start[0] + (end[0] - start[0]) * step / count - corner[0]) / CELL)
        j = round((start[2] + (end[2] - start[2]) * step / count - corner[1]) / CELL)
        level = -1
        for k in range(_LEVELS):
            level = k if abs(heights[i, j, k] - height) <= HIGHEST_STEP else level
        if level < 0:
            return 0.0, climb, height
        least, climb = min(least, rooms[i, j, level]), climb + abs(heights[i, j, level] - height)
        height = heights[i, j, level]
    return least, climb, height


@kernel
def _surfaces(solids: Records, floor: float, corner: Floats, height: float, out: Floats) -> None:
    """Write each cell's surfaces that have headroom, from the top down."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            x, z, level, count = corner[0] + CELL * i, corner[1] + CELL * j, math.inf, 0
            while level > floor and count < _LEVELS:
                top, level = level, ground_at(solids, floor, (x, level - 1e-6, z))[0]
                if top - level > height and _has_room(solids, floor, (x, level, z), height):
                    out[i, j, count], count = level, count + 1


@helper
def _has_room(
    solids: Records, floor: float, point: tuple[float, float, float], height: float
) -> bool:
    reach, top = 0.55 * CELL, along(point, Y, height)
    for index in range(len(solids)):
        solid = solids[index]
        if not solid["holder"] and may_reach(solid, point, top, reach):
            low = along(point, Y, reach + (HIGHEST_STEP if is_support(solid, floor) else KERB))
            if segment_distance(solid, low, top)[0] < reach:
                return False
    return True
