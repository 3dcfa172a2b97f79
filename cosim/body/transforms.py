"""Rigid transforms in arrays: a quaternion `wxyz`, then `xyz` [m]. Leading axes broadcast."""

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats
from cosim.body import rotations as rot

IDENTITY = np.eye(7)[0]


def of(rotation: Floats, position: Floats) -> Floats:
    """Build transforms from (..., 4) rotations and (..., 3) positions."""
    return np.concatenate([rotation, position], axis=-1)


def apply(transform: Floats, points: ArrayLike) -> Floats:
    """Take (..., 3) points from a transform's space to its parent's."""
    return np.asarray(transform[..., 4:] + rot.rotate(transform[..., :4], points))


def compose(outer: Floats, inner: Floats) -> Floats:
    """Compose transforms: `inner` followed by `outer`."""
    return of(rot.multiply(outer[..., :4], inner[..., :4]), apply(outer, inner[..., 4:]))


def relative(outer: Floats, transform: Floats) -> Floats:
    """Express transforms in the space of `outer`."""
    back = rot.inverse(outer[..., :4])
    way = transform[..., 4:] - outer[..., 4:]
    return of(rot.multiply(back, transform[..., :4]), rot.rotate(back, way))


def into(transform: Floats, points: ArrayLike) -> Floats:
    """Take (..., 3) points from a transform's parent's space to its own."""
    return rot.rotate(rot.inverse(transform[..., :4]), np.asarray(points) - transform[..., 4:])
