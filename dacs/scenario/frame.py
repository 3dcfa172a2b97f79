"""Converts a file's units and axes to metres with +Y up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.scalar import Vec, vec
from cosim.scene.track import Track


@dataclass(frozen=True)
class Frame:
    """A right-handed frame.

    Attributes:
        unit: The length of its unit [m].
        up: "y" or "z". With "z", its -Y is the way that a body faces.
    """

    unit: float
    up: str

    def directions(self, values: ArrayLike) -> Floats:
        """Convert (..., 3) directions."""
        given = np.asarray(values, dtype=float)
        return given if self.up == "y" else given[..., [0, 2, 1]] * [1.0, 1.0, -1.0]

    def point(self, values: Sequence[float]) -> Vec:
        """Convert a position."""
        return vec(self.directions(values) * self.unit)

    def rotations(self, q: Floats) -> Floats:
        """Convert (..., 4) rotations."""
        return np.concatenate([q[..., :1], self.directions(q[..., 1:])], axis=-1)

    def track(self, keys: Track, speed: float = 1.0) -> Track:
        """Convert a track, whose clock may run faster."""
        turns = None if keys.rotations is None else self.rotations(keys.rotations)
        return Track(keys.times / speed, self.directions(keys.positions) * self.unit, turns)

    def turned(self, angles: Sequence[float]) -> Floats:
        """Convert turns [rad] about the fixed x, y and z axes, in that order."""
        turn = rot.from_euler("ZYX", np.array(angles[::-1])) if any(angles) else rot.IDENTITY
        return self.rotations(turn)
