"""Shortest-path planning around the scene's objects, by A* on a visibility graph."""

import heapq
import itertools
import math
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Record, Records
from cosim.body import rotations as rot
from cosim.errors import InputError
from cosim.scene.scene import Scene
from cosim.scene.shapes import BOX, CAPSULE

KERB = 0.08
"""Obstacles lower than this are stepped over [m]."""
ROOM = 0.19
"""A walker's clearance from obstacles, as a fraction of its stature."""
_FARTHEST_EXIT = 10.0  # from a start in a gap that is too narrow [m]
_SPACING = 0.1  # of the points of a resampled path [m]
_SIDES = 16  # of the polygon around a circle
_AROUND = 1 / math.cos(math.pi / _SIDES)


def plan_path(
    scene: Scene,
    start: ArrayLike,
    goal: ArrayLike,
    *,
    radius: float = 0.3,
    height: float = 1.9,
    world: int = 0,
    discs: Floats | None = None,
) -> Floats | None:
    """Return the (N, 3) waypoints of the shortest path between two points, at `start`'s height.

    A goal in or near an object is approached as closely as the radius allows. For a goal or a start
    that is walled off, the result is None. Objects that someone holds are no obstacles.

    Args:
        scene: The objects, as they are now.
        start: Where the path begins, on the floor [m].
        goal: Where it should end [m].
        radius: The distance to keep from objects [m].
        height: The headroom needed; objects higher above the floor are walked under [m].
        world: Which of the scene's worlds.
        discs: (N, 3) the x, z and radius of further obstacles, such as people [m].
    """
    first, last = np.asarray(start, dtype=float), np.asarray(goal, dtype=float)
    if first.shape != (3,) or last.shape != (3,) or not np.abs([first, last]).max() < 1e6:
        raise InputError("a path needs a start and a goal of three numbers each, within 1,000 km")
    if not (0 < radius < 1e3 and height > KERB and 0 <= world < len(scene.solids)):
        raise InputError("a path needs a radius and a height above 0 m, and a world of the scene")
    if discs is None and _is_clear(scene.solids[world], first[::2], last[::2], 2 * radius):
        return np.array([first, (last[0], first[1], last[2])])
    band = (first[1] + KERB, first[1] + height)
    outlines = [_outline(solid, *band) for solid in scene.solids[world] if not solid["holder"]]
    outlines += (
        []
        if discs is None
        else [*shapely.buffer(shapely.points(discs[:, :2]), discs[:, 2], quad_segs=_SIDES // 4)]
    )
    grown = shapely.buffer(shapely.union_all(outlines), radius * _AROUND, quad_segs=_SIDES // 4)
    here, there = shapely.Point(first[::2]), shapely.Point(last[::2])
    bounds = shapely.union_all([grown, here, there]).buffer(1.0).envelope
    rooms = shapely.get_parts(shapely.difference(bounds, grown))
    if (door := _way_out(here, rooms, outlines)) is None:
        return None
    room = rooms[np.argmin(shapely.distance(rooms, door))]
    approach = shapely.shortest_line(room, there)
    if approach.length > shapely.distance(rooms, there).min():
        between = [_others(outlines, there), *(other for other in rooms if other is not room)]
        if shapely.intersects(between, approach).any():
            return None
    ends = np.array([door.coords[0], approach.coords[0]])
    corners = np.vstack([first[::2], _search(room, ends)])
    corners = corners[np.append(True, np.linalg.norm(np.diff(corners, axis=0), axis=1) > 1e-9)]
    return np.asarray(np.insert(corners, 1, first[1], axis=1))


def shortened(way: Floats, by: float) -> Floats:
    """Return (N, 3) waypoints that end a horizontal distance sooner [m]."""
    along = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(way[:, ::2], axis=0), axis=1)))
    end = max(along[-1] - max(by, 0.0), 0.0)
    return np.vstack([way[along < end], [np.interp(end, along, own) for own in way.T]])


def resampled(way: Floats) -> Floats:
    """Return points along (N, 3) waypoints, at most `_SPACING` apart."""
    along = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(way, axis=0), axis=1)))
    even = np.linspace(0.0, along[-1], math.ceil(along[-1] / _SPACING) + 1)
    return np.column_stack([np.interp(even, along, own) for own in way.T])


def _is_clear(solids: Records, start: Floats, end: Floats, margin: float) -> bool:
    """Say whether a line between two different points keeps well away from every object."""
    if (length := (way := end - start) @ way) < 1e-12:
        return False
    places = solids["transform"][:, 4::2] - start
    gaps = places - np.outer(np.clip(places @ way / length, 0.0, 1.0), way)
    return bool((np.hypot(*gaps.T) > solids["bound"] + margin).all())


def _way_out(
    point: shapely.Point, rooms: Any, outlines: list[shapely.Geometry]
) -> shapely.Point | None:
    """Return the nearest free point that is not behind another object."""
    lines = np.asarray(shapely.shortest_line(rooms, point))
    line, others = lines[np.argmin(shapely.length(lines))], _others(outlines, point)
    if line.length > 0 and shapely.intersects(others, line):
        near = shapely.intersection(shapely.boundary(rooms), point.buffer(_FARTHEST_EXIT))
        exits = shapely.points(shapely.get_coordinates(shapely.segmentize(near, 0.05)))
        lines = np.asarray(shapely.shortest_line(exits, point))
        if not (lines := lines[~shapely.intersects(others, lines)]).size:
            return None
        line = lines[np.argmin(shapely.length(lines))]
    return shapely.Point(line.coords[0])


def _others(outlines: list[shapely.Geometry], point: shapely.Point) -> shapely.Geometry:
    """Return the outlines of the objects that a point is not in."""
    return shapely.union_all([outline for outline in outlines if shapely.disjoint(outline, point)])


def _outline(solid: Record, low: float, high: float) -> shapely.Geometry:
    """Return the floor projection of the part of a solid that lies between two heights."""
    half, (turn, centre) = solid["half"], np.split(solid["transform"], [4])
    margin = half[0] if solid["kind"] == CAPSULE else 0.0
    if solid["kind"] == BOX:
        points = half * np.array(list(itertools.product((-1, 1), repeat=3)))
    else:
        angles = np.linspace(0, 2 * math.pi, _SIDES, endpoint=False)
        ring = (half[0] - margin) * _AROUND * np.column_stack([np.cos(angles), np.sin(angles)])
        points = np.vstack([np.insert(ring, 1, y, axis=1) for y in (-half[1], half[1])])
    points, low, high = centre + rot.rotate(turn, points), low - margin, high + margin
    kept = [points[(low <= points[:, 1]) & (points[:, 1] <= high)]]
    for level in (low, high):
        below, above = points[points[:, 1] < level][:, None], points[points[:, 1] > level]
        share = (level - below[..., 1]) / (above[:, 1] - below[..., 1])
        kept.append((below + share[..., None] * (above - below)).reshape(-1, 3))
    shadow = shapely.MultiPoint(np.vstack(kept)[:, ::2]).convex_hull
    return shadow.buffer(margin * _AROUND, quad_segs=_SIDES // 4) if margin else shadow


def _search(room: shapely.Polygon, ends: Floats) -> Floats:
    """Run A* from the first of two points to the second, on the polygon's visibility graph."""
    points = np.vstack([ends, *(shapely.get_coordinates(ring)[1:] for ring in room.interiors)])
    points = np.vstack([points, shapely.get_coordinates(room.exterior)[1:]])
    seen = room.buffer(1e-7, join_style="mitre")
    shapely.prepare(seen)
    ahead = np.linalg.norm(points - ends[1], axis=1)
    costs, before = np.full(len(points), math.inf), np.zeros(len(points), dtype=int)
    costs[0], queue = 0.0, [(ahead[0], 0)]
    while (node := heapq.heappop(queue)[1]) != 1:
        through = costs[node] + np.linalg.norm(points - points[node], axis=1)
        better = np.flatnonzero(through < costs - 1e-12)
        lines = shapely.linestrings(np.stack(np.broadcast_arrays(points[node], points[better]), 1))
        for other in better[shapely.covers(seen, lines) | (through[better] == costs[node])]:
            costs[other], before[other] = through[other], node
            heapq.heappush(queue, (through[other] + ahead[other], other))
    way = [1]
    while way[-1]:
        way.append(before[way[-1]])
    return np.asarray(points[way[::-1]])
