"""Unit quaternions (`wxyz`) and vectors in arrays. Leading axes broadcast."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats
from cosim.body import scalar
from cosim.body.scalar import add, dot, scale, store, vec
from cosim.jit import kernel

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
LEFT, UP, FORWARD = np.eye(3)
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def cross(a: ArrayLike, b: ArrayLike) -> Floats:
    """Return the cross product. For a few rows, `np.cross` spends most of its time on checks."""
    return _pairwise(_cross, a, b, 3)


def multiply(a: Floats, b: Floats) -> Floats:
    """Return the rotation `b` followed by `a`."""
    return _pairwise(_multiply, a, b, 4)


def inverse(q: Floats) -> Floats:
    """Return the inverse rotation."""
    return np.asarray(q * _CONJUGATE)


def rotate(q: Floats, v: ArrayLike) -> Floats:
    """Rotate (..., 3) vectors."""
    return _pairwise(_rotate, q, v, 3)


def unit(v: ArrayLike) -> Floats:
    """Normalise vectors; a zero vector stays zero."""
    v = np.asarray(v, dtype=float)
    return np.asarray(v / np.maximum(np.sqrt(np.add.reduce(v * v, -1, keepdims=True)), 1e-12))


def about(axis: ArrayLike, angle: ArrayLike) -> Floats:
    """Return rotations by (...) angles [rad] about (..., 3) unit axes."""
    half = 0.5 * np.asarray(angle, dtype=float)[..., None]
    vector = np.sin(half) * np.asarray(axis, dtype=float)
    q = np.empty((*vector.shape[:-1], 4))
    q[..., :1], q[..., 1:] = np.cos(half), vector
    return q


def from_rotvec(rotvec: Floats) -> Floats:
    """Convert (..., 3) rotation vectors [rad] to rotations."""
    return about(unit(rotvec), np.linalg.norm(rotvec, axis=-1))


def to_rotvec(q: Floats) -> Floats:
    """Return the shortest (..., 3) rotation vectors [rad]."""
    angle = 2 * np.arctan2(np.linalg.norm(q[..., 1:], axis=-1), np.abs(q[..., 0]))
    return np.asarray(unit(q[..., 1:]) * np.copysign(angle, q[..., 0])[..., None])


def from_euler(axes: str, angles: Floats) -> Floats:
    """Convert (..., N) intrinsic Euler angles [rad], in an order such as "ZYX", to rotations."""
    q = np.tile(IDENTITY, (*angles.shape[:-1], 1))
    for k, axis in enumerate(axes):
        q = multiply(q, about(np.eye(3)["XYZ".index(axis)], angles[..., k]))
    return q


def angle_between(a: Floats, b: Floats) -> Floats:
    """Return the geodesic angle [rad] between rotations."""
    q = multiply(inverse(a), b)
    return np.asarray(2.0 * np.arctan2(np.linalg.norm(q[..., 1:], axis=-1), np.abs(q[..., 0])))


def arc(a: ArrayLike, b: ArrayLike) -> Floats:
    """Return the shortest-arc rotation from directions `a` to `b`; 180° where opposed."""
    a, b = np.broadcast_arrays(unit(a), unit(b))
    normal = cross(a, b)
    sine = np.linalg.norm(normal, axis=-1)
    any_normal = cross(a, np.eye(3)[np.argmin(np.abs(a), axis=-1)])
    axis = unit(np.where(sine[..., None] > 1e-9, normal, any_normal))
    return about(axis, np.arctan2(sine, np.sum(a * b, axis=-1)))


def frame(up: ArrayLike, left: ArrayLike) -> Floats:
    """Return the rotation that takes +Y to `up`, and +X as near to `left` as it can."""
    tilt = arc(UP, up)
    seen = rotate(inverse(tilt), left)
    return multiply(tilt, about(UP, np.arctan2(-seen[..., 2], seen[..., 0])))


def heading(q: Floats) -> Floats:
    """Return the angle [rad] about +Y that a body frame faces, also when it bends over."""
    return np.asarray(2.0 * np.arctan2(q[..., 2], q[..., 0]))


def wrapped(angles: Floats) -> Floats:
    """Wrap angles [rad] to [-π, π)."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def ease(progress: Floats) -> Floats:
    """Return the smoothstep of `progress`, which is clamped to [0, 1]."""
    share = np.minimum(np.maximum(progress, 0.0), 1.0)
    return np.asarray(share**2 * (3 - 2 * share))


def _pairwise(
    work: Callable[[Floats, Floats, Floats], bool], a: ArrayLike, b: ArrayLike, width: int
) -> Floats:
    """Apply a kernel to the broadcast rows of two arrays, and return its (..., width) results."""
    # Copies are contiguous and writeable, so the kernel has one signature.
    a, b = np.array(a, float, order="C"), np.array(b, float, order="C")
    shape = a.shape[:-1] if a.ndim > 1 else b.shape[:-1]
    if b.ndim > 1 and shape != b.shape[:-1]:
        shape = np.broadcast(a[..., 0], b[..., 0]).shape
        a, b = _spread(a, shape), _spread(b, shape)
    out = np.empty((*shape, width))
    if not work(a.reshape(-1, a.shape[-1]), b.reshape(-1, b.shape[-1]), out.reshape(-1, width)):
        raise ValueError(f"the shapes {a.shape} and {b.shape} do not suit this operation")
    return out


def _spread(rows: Floats, shape: tuple[int, ...]) -> Floats:
    whole = np.empty((*shape, rows.shape[-1]))
    whole[...] = rows
    return whole


@kernel
def _cross(a: Floats, b: Floats, out: Floats) -> bool:
    fits: bool = a.shape[1] == b.shape[1] == 3
    for row in range(len(out) * fits):
        store(out[row], scalar.cross(vec(a[row % len(a)]), vec(b[row % len(b)])))
    return fits


@kernel
def _multiply(a: Floats, b: Floats, out: Floats) -> bool:
    fits: bool = a.shape[1] == b.shape[1] == 4
    for row in range(len(out) * fits):
        p, q = a[row % len(a)], b[row % len(b)]
        u, v = (p[1], p[2], p[3]), (q[1], q[2], q[3])
        x, y, z = add(add(scale(v, p[0]), scale(u, q[0])), scalar.cross(u, v))
        store(out[row], (p[0] * q[0] - dot(u, v), x, y, z))
    return fits


@kernel
def _rotate(turns: Floats, vectors: Floats, out: Floats) -> bool:
    fits: bool = turns.shape[1] == 4 and vectors.shape[1] == 3
    for row in range(len(out) * fits):
        q, v = turns[row % len(turns)], vec(vectors[row % len(vectors)])
        u = (q[1], q[2], q[3])
        twice = scale(scalar.cross(u, v), 2.0)
        store(out[row], add(add(v, scale(twice, q[0])), scalar.cross(u, twice)))
    return fits
