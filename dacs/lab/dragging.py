"""Moves a dragged object round the bodies, so that it touches only the site that it is put on."""

from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record
from cosim.body import rotations as rot
from dacs.viewer.skin import Capsules

_LAG, _FASTEST = 0.04, 8.0  # behind the pointer [s], [m/s]
_CLEAR, _PRESSED = 0.015, 0.004  # the gap to other skin, and how far it dents its target [m]
_PATIENCE, _PASSES = 1.0, 12  # for a site that it cannot reach [s]; of the projection


@dataclass
class Drag:
    """Where an object is going.

    Attributes:
        goal: A position [m].
        site: The avatar's number and the site's index, if it is to touch one near that position.
        avoids: Whether it keeps clear of the bodies.
    """

    goal: Floats
    site: tuple[int, int] | None = None
    avoids: bool = True
    _share: float | None = None
    _elapsed: float = 0.0

    def advance(self, solid: Record, skin: Capsules, dt: float) -> tuple[Floats, bool]:
        """Return the object's next position among (A, N) capsules, and whether that is its last."""
        place, half, self._elapsed = solid["transform"][4:], solid["half"], self._elapsed + dt
        goal, size, reach = self.goal, half[half > 0].min(), skin.radii + half.max() + _CLEAR
        if self.site:
            goal, reach[self.site] = self._on_axis(skin), skin.radii[self.site] + size - _PRESSED
        way = goal - place
        left = float(np.linalg.norm(way))
        step = min(left, left * -np.expm1(-dt / _LAG) + 0.003, _FASTEST * dt)
        if self.site:
            step = min(step, max(left - reach[self.site], 0.0) + 0.002)
        place = place + step * rot.unit(way)
        if self.avoids:
            place = _outside(place, skin, reach, size)
        if self.site:
            gap = np.linalg.norm(place - skin.nearest(place)[self.site]) - reach[self.site]
            return place, bool(gap < 1e-3) or self._elapsed > _PATIENCE
        return place, step >= left or self._elapsed > _PATIENCE

    def _on_axis(self, skin: Capsules) -> Floats:
        """Return a point of the site's axis, away from its ends. It moves with the body."""
        start, end = skin.ends[self.site]
        if self._share is None:
            share = (self.goal - start) @ (end - start) / max(np.sum((end - start) ** 2), 1e-12)
            self._share = float(np.clip(share, 0.4, 0.75))
        return np.asarray(start + self._share * (end - start))


def _outside(place: Floats, skin: Capsules, reach: Floats, size: float) -> Floats:
    """Push a point out of capsules of (A, N) radii, and above the floor, by cyclic projection."""
    for _ in range(_PASSES):
        place = np.maximum(place, (-np.inf, size, -np.inf))
        ways = place - skin.nearest(place)
        depths = reach - np.linalg.norm(ways, axis=-1)
        deepest = np.unravel_index(depths.argmax(), depths.shape)
        if depths[deepest] < 1e-5:
            break
        place = place + depths[deepest] * rot.unit(ways[deepest])
    return place
