"""Ray picking against the avatars' capsules."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats
from cosim.body.rig import SITES
from dacs.viewer.avatar_group import AvatarGroup, Capsules

_NEAR = 0.03  # a ray that misses by less counts, since a figure is fuller than its capsules [m]


class Pick(NamedTuple):
    """A site on an avatar, and a point [m]."""

    avatar: str
    site: str
    point: Floats


def pick(
    skins: Iterable[tuple[AvatarGroup, Capsules]], origin: Floats, way: Floats, radius: float = 0.0
) -> Pick | None:
    """Return the site hit by a ray of unit direction, and where a sphere cast on it stops."""
    best, found = np.inf, None
    for group, (ends, radii) in skins:
        axis, gaps = _nearest(ends, origin, way)
        miss, depth = np.linalg.norm(gaps, axis=-1), (axis - origin) @ way
        entry = depth - np.sqrt(np.maximum(radii**2 - miss**2, 0.0))
        # A true hit beats any near miss, and of those the closest wins.
        rank = np.where(miss <= radii, entry, 1e4 + miss - radii)
        rank[(miss > radii + _NEAR) | (depth < 0)] = np.inf
        own = np.unravel_index(rank.argmin(), rank.shape)
        if rank[own] < best:
            best, reach = float(rank[own]), float(radii[own]) + radius
            point = _resting(ends[own], reach, axis[own] + gaps[own], way)
            found = Pick(group.names[own[0]], SITES[own[1]], point)
    return found


def _nearest(ends: Floats, origin: Floats, way: Floats) -> tuple[Floats, Floats]:
    """Return each (..., 2, 3) segment's closest point to a line, and the vector to the line."""
    flat = ends - origin
    flat -= (flat @ way)[..., None] * way
    start, bone = flat[..., 0, :], flat[..., 1, :] - flat[..., 0, :]
    share = -np.sum(start * bone, axis=-1) / np.maximum(np.sum(bone**2, axis=-1), 1e-12)
    share = share.clip(0, 1)[..., None]
    return ends[..., 0, :] * (1 - share) + ends[..., 1, :] * share, -(start + share * bone)


def _resting(ends: Floats, reach: float, nearest: Floats, way: Floats) -> Floats:
    """Return the first point of a ray that is `reach` from a segment, or its nearest one."""
    bone = ends[1] - ends[0]
    points = nearest - np.outer(np.linspace(1.0, 0.0, 1001), way)
    shares = ((points - ends[0]) @ bone / max(bone @ bone, 1e-12)).clip(0, 1)
    within = np.linalg.norm(points - ends[0] - np.outer(shares, bone), axis=1) <= reach
    return np.asarray(points[within.argmax() if within.any() else -1])
