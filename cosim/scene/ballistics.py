"""Ballistics of dropped and thrown objects: falling, bouncing and coming to rest."""

import itertools
import math

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.scalar import Y, along, dot, norm, origin, quat, scale, slerp, store, vec
from cosim.jit import helper, kernel
from cosim.scene.shapes import BOX, CAPSULE, point_distance

GRAVITY = 9.81  # [m/s²]
BOUNCE = 0.45
"""The coefficient of restitution of a flying object; an estimate."""
# Estimates: the tangential speed kept in a bounce, and the speed at which it stops [m/s].
_ROLL, _RESTING = 0.8, 0.3
_MOST_STEPS = 2000
_GRID = np.array([p for p in itertools.product((-1.0, 0.0, 1.0), repeat=3) if any(p)])
_TOUCH, _TIPPING = 1e-4, 0.05  # [m]; tipping over takes as long as a fall from this height


def hull_points(solids: Records) -> Floats:
    """Return (N, 26, 3) points on the surfaces of (N,) solids, in their own spaces."""
    half, kind = solids["half"][:, None], solids["kind"][:, None, None]
    rim = rot.unit(_GRID * (1, 0, 1)) + _GRID * rot.UP
    capsule = rot.unit(_GRID) * half[..., :1] + _GRID * rot.UP * half
    return np.asarray(
        np.select([kind == BOX, kind == CAPSULE], [_GRID * half, capsule], rim * half)
    )


def drop(solids: Records, worlds: Ints, index: int, time: float) -> None:
    """Let one object of (W, O) solids fall straight down in some worlds, from a time [s] on.

    It rotates to lie level, and stops on the first object below it or on the floor.
    """
    places = solids["transform"][worlds, index]
    level = _levelled(solids[worlds, index])
    # A tilted object may have to rise as it tips back, unless it rests on a slope.
    lift = 0.3 * solids["bound"][worlds, index] * ~_on_slope(solids[worlds], index)
    raised = tf.of(level, places[:, 4:] + np.outer(lift, rot.UP))
    ways = way_down(solids, worlds, np.full(len(worlds), index), raised) - lift
    ways *= np.abs(ways) > 2 * _TOUCH
    solids["tumble"][worlds, index] = np.hstack([places[:, :4], level])
    solids["fall"][worlds, index] = np.column_stack([np.full(len(ways), time), places[:, 5], ways])
    solids["off_track"][worlds, index] = 1


def way_down(solids: Records, worlds: Ints, objects: Ints, places: Floats) -> Floats:
    """Return (R,) how far some of (W, O) solids would fall from (R, 7) transforms [m]."""
    points = tf.apply(places[:, None], hull_points(solids[worlds, objects]))
    ways = np.asarray(np.maximum(points[..., 1].min(axis=1), 0.0))
    _sweep(solids, worlds, objects, points, ways)
    return ways


def _on_slope(solids: Records, index: int) -> Mask:
    """Return (W,) whether one of (W, O) solids may touch another that is not level."""
    flat, places = solids.reshape(-1), solids["transform"][..., 4:]
    askew = rot.angle_between(flat["transform"][:, :4], _levelled(flat)) > 0.01
    near = np.linalg.norm(places - places[:, [index]], axis=2) - solids["bound"]
    others = np.arange(solids.shape[1]) != index
    return np.asarray(
        (askew.reshape(near.shape) & (near < solids["bound"][:, [index]]) & others).any(1)
    )


def _levelled(solids: Records) -> Floats:
    """Return (N, 4) the nearest rotations in which solids can lie on a level surface."""
    turn, kind = solids["transform"][:, :4], solids["kind"][:, None]
    up = rot.rotate(rot.inverse(turn), rot.UP)
    face = np.sign(up) * (np.arange(3) == np.abs(up).argmax(axis=1)[:, None])
    flat = (kind == BOX) | ((kind != CAPSULE) & (face[:, 1:2] != 0))
    side = np.where(up[:, ::2].any(axis=1, keepdims=True), up * (1, 0, 1), rot.LEFT)
    return rot.multiply(turn, rot.arc(np.where(flat, face, side), up))


@kernel
def advance_falls(solids: Records, since: float, time: float) -> None:
    """Move the falling and flying ones of (W, O) solids from one time to another [s]."""
    for world in range(solids.shape[0]):
        for index in range(solids.shape[1]):
            solid = solids[world, index]
            if solid["flying"] and time > max(since, solid["thrown_at"]):
                dt = time - max(since, solid["thrown_at"])
                # Substeps are no longer than its radius, which prevents tunnelling.
                radius = solid["half"][1] or solid["half"][0]
                steps = min(int(norm(vec(solid["velocity"])) * dt / radius) + 1, _MOST_STEPS)
                for _ in range(steps):
                    if solid["flying"]:
                        _fly(solids[world], index, radius, dt / steps)
            began, height, way = vec(solid["fall"])
            if way != 0.0:
                fallen = 0.5 * GRAVITY * max(time - began, 0.0) ** 2
                share = min(fallen / max(abs(way), _TIPPING), 1.0)
                solid["transform"][5] = height - share * way
                first, last = quat(solid["tumble"]), quat(solid["tumble"][4:])
                store(solid["transform"], slerp(first, last, share))
                solid["fall"][2] = way * (share < 1.0)


@helper
def _fly(solids: Records, index: int, radius: float, dt: float) -> None:
    """Integrate one substep of flight. The object collides as a sphere."""
    solid = solids[index]
    start, velocity = origin(solid["transform"]), vec(solid["velocity"])
    point = along(along(start, velocity, dt), Y, -0.5 * GRAVITY * dt * dt)
    velocity = along(velocity, Y, -GRAVITY * dt)
    for other in range(-1, len(solids)):
        distance, normal = (point[1], Y) if other < 0 else point_distance(solids[other], point)
        if other != index and distance < radius and dot(velocity, normal) < 0.0:
            point, sinking = along(point, normal, radius - distance), dot(velocity, normal)
            velocity = along(
                scale(along(velocity, normal, -sinking), _ROLL), normal, -BOUNCE * sinking
            )
            if normal[1] > 0.9 and norm(velocity) < _RESTING:
                solid["flying"] = 0
    store(solid["transform"][4:], point)
    store(solid["velocity"], velocity)


@kernel
def _sweep(solids: Records, worlds: Ints, objects: Ints, points: Floats, ways: Floats) -> None:
    for row in range(len(ways)):
        for other in range(solids.shape[1]):
            solid: Record = solids[worlds[row], other]
            if other == objects[row] or solid["holder"] != 0:
                continue
            for k in range(points.shape[1]):
                (x, y, z), way = vec(points[row, k]), 0.0
                # Sphere tracing: no step exceeds the distance, so none crosses the surface.
                while way < ways[row]:
                    distance, normal = point_distance(solid, (x, y - way, z))
                    if distance < _TOUCH and normal[1] > math.sqrt(0.1):
                        ways[row] = way
                    way += max(distance, _TOUCH)
