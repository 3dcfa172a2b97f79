"""Cubic Bézier paths for a hand or a held object, chosen to pass over obstacles."""

import numpy as np

from cosim.arrays import Floats, Ints, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.scalar import Vec, add, along, norm, origin, quat, slerp, store, sub, vec
from cosim.jit import helper, kernel
from cosim.scene.scene import Scene

# From the lowest arc up: how far it keeps to the higher end's level, and how far above that [m].
_ARCS = np.array([(0.0, 0.0), (0.5, 0.02), (1.0, 0.04), (1.0, 0.09), (1.0, 0.16), (1.0, 0.26)])
_HIPS = 0.8  # a hand lower than this needs the trunk, which is slower [m]
_SAMPLES = 48
_LOOKS = np.linspace(0.04, 0.96, 20)


def sample_path(start: Floats, end: Floats, arcs: Floats, progress: Floats) -> Floats:
    """Return (R, 7) transforms on Bézier paths, at (R,) fractions of their arc length.

    `arcs` is (R, 8): a row of `_ARCS`, then the departure and approach vectors [m].
    """
    out = np.empty((len(start), 7))
    start, end, arcs, progress = map(np.ascontiguousarray, (start, end, arcs, progress))
    _glide(start, end, arcs, progress, out)
    return out


def choose_arcs(
    scene: Scene,
    worlds: Ints,
    ends: tuple[Floats, Floats],
    sides: Floats,
    points: Floats,
    margin: Floats,
    ignored: Ints,
) -> Floats:
    """Return (R, 8) the lowest arcs that keep clear of the scene, or that touch it least.

    Args:
        scene: The objects.
        worlds: (R,) each row's world.
        ends: (R, 7) the start transforms, and the end transforms.
        sides: (R, 6) the departure and approach vectors [m].
        points: (R, N, 3) sample points on what is moved, in its own space [m].
        margin: (R,) the clearance to keep, tapered toward both ends [m].
        ignored: (R,) an object that is no obstacle, or -1.
    """
    count, shape = len(worlds), (len(worlds), len(_ARCS), len(_LOOKS))
    arcs = np.concatenate([np.tile(_ARCS, (count, 1, 1)), sides[:, None].repeat(len(_ARCS), 1)], 2)
    rows = np.indices(shape).reshape(3, -1)
    ways = sample_path(ends[0][rows[0]], ends[1][rows[0]], arcs[rows[0], rows[1]], _LOOKS[rows[2]])
    places = tf.apply(ways.reshape(count, -1, 1, 7), points[:, None])
    gaps = scene.gaps(places.reshape(count, -1, 3), worlds).reshape(*shape, points.shape[1], -1)
    wanted = margin[:, None] * np.minimum(1.0, 5 * np.minimum(_LOOKS, 1 - _LOOKS))
    depths = np.maximum(wanted[:, None, :, None, None] - gaps, 0.0)
    depths *= (np.arange(len(scene.objects)) != ignored[:, None])[:, None, None, None]
    costs = depths.max(axis=(3, 4), initial=0.0).sum(axis=2) + 0.003 * np.arange(len(_ARCS))
    return np.asarray(arcs[np.arange(count), costs.argmin(axis=1)])


def hand_arcs(
    scene: Scene, worlds: Ints, ends: tuple[Floats, Floats], sides: Floats, arms: Records
) -> Floats:
    """Return `choose_arcs` for the empty hands of (R,) ARM records."""
    hand = np.multiply.outer(arms["hand_length"], [(0, 0, 0), (0, -0.5, 0), (0, -0.9, 0)])
    margin, ignored = arms["radii"][:, 2] + 0.02, np.full(len(worlds), -1)
    return choose_arcs(scene, worlds, ends, sides, hand, margin, ignored)


def duration_of(start: Floats, end: Floats) -> Floats:
    """Return (R,) the natural durations of hand movements between (R, 7) transforms [s]."""
    way = np.linalg.norm(end[:, 4:] - start[:, 4:], axis=1)
    way += 0.1 * rot.angle_between(start[:, :4], end[:, :4])
    stoop = np.abs(np.minimum(start[:, 5], _HIPS) - np.minimum(end[:, 5], _HIPS))
    return np.asarray(np.minimum(0.35 + 0.85 * np.sqrt(way), 4.0 * np.sqrt(way)) + 0.7 * stoop)


@kernel
def _glide(starts: Floats, ends: Floats, arcs: Floats, progress: Floats, out: Floats) -> None:
    for row in range(len(out)):
        first, last, arc = origin(starts[row]), origin(ends[row]), arcs[row]
        top, third = max(first[1], last[1]), (1.0 - arc[0]) / 3.0
        second = along(add(first, vec(arc[2:])), sub(last, first), third)
        before = along(add(last, vec(arc[5:])), sub(first, last), third)
        second = add(second, (0.0, arc[0] * (top - first[1]) + arc[1], 0.0))
        before = add(before, (0.0, arc[0] * (top - last[1]) + arc[1], 0.0))
        curve = (first, second, before, last)
        left, t = progress[row] * _length(curve, 0, _SAMPLES), 1.0
        for k in range(_SAMPLES * (progress[row] < 1.0)):
            piece = _length(curve, k, k + 1)
            if left <= piece:
                t = (k + left / max(piece, 1e-12)) / _SAMPLES
                break
            left -= piece
        turn = slerp(quat(starts[row]), quat(ends[row]), progress[row])
        store(out[row], turn + _point(curve, t))


@helper
def _length(curve: tuple[Vec, Vec, Vec, Vec], first: int, last: int) -> float:
    length = 0.0
    for k in range(first, last):
        length += norm(sub(_point(curve, (k + 1) / _SAMPLES), _point(curve, k / _SAMPLES)))
    return length


@helper
def _point(curve: tuple[Vec, Vec, Vec, Vec], t: float) -> Vec:
    a, b, c, d = curve
    point = along(along(a, sub(b, a), 3 * t * (1 - t) ** 2), sub(c, a), 3 * t * t * (1 - t))
    return along(point, sub(d, a), t**3)
