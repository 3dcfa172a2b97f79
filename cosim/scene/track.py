"""Keyframed paths for moving objects."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cosim.arrays import Floats
from cosim.body import transforms as tf
from cosim.body.scalar import quat, slerp
from cosim.formats.keyframes import interpolate
from cosim.formats.table import Table

_PLACE, _TURN = ("time", "x", "y", "z"), ("qw", "qx", "qy", "qz")
_EPOCH = 1e8  # a later time is a date, as Unix counts it [s]


@dataclass(frozen=True, eq=False)
class Track:
    """Keyframes of an object's pose, interpolated linearly and held beyond both ends.

    Attributes:
        times: (K,) rising times [s].
        positions: (K, 3) positions [m].
        rotations: (K, 4) rotations, or None if the object keeps its own.
    """

    times: Floats
    positions: Floats
    rotations: Floats | None = None

    def at(self, times: Floats) -> Floats:
        """Return the (N, 7) poses at some times."""
        found = np.tile(tf.IDENTITY, (len(times), 1))
        found[:, 4:] = np.transpose([np.interp(times, self.times, own) for own in self.positions.T])
        if self.rotations is not None:
            found[:, :4] = interpolate(self.times, self.rotations[:, None], "LINEAR", times)
        return found

    def apply(self, time: float, transform: Floats) -> None:
        """Write the pose at a time into a (..., 7) transform."""
        after = min(int(np.searchsorted(self.times, time)), len(self.times) - 1)
        before = max(after - 1, 0)
        span = self.times[after] - self.times[before]
        share = min((time - self.times[before]) / span, 1.0) if span else 0.0
        start, end = self.positions[before], self.positions[after]
        # Exact at a row and between equal rows, so that a recorded drag replays to the bit.
        transform[..., 4:] = end if share == 1.0 else start + share * (end - start)
        if self.rotations is not None:
            first, second = quat(self.rotations[before]), quat(self.rotations[after])
            transform[..., :4] = slerp(first, second, share)


def read_track(path: Path) -> Track:
    """Read a CSV file with the columns time,x,y,z and optionally qw,qx,qy,qz.

    Unix times count from the first row.
    """
    units = "times are in seconds, and lengths in the scenario's frame.length"
    table = Table(path, _PLACE, _TURN, units)
    columns = _PLACE + _TURN if set(table.header) & set(_TURN) else _PLACE
    rows = table.rows(columns)
    values = np.array([[row.number(name) for name in columns] for row in rows])
    if (late := np.flatnonzero(np.diff(values[:, 0]) <= 0)).size:
        raise rows[late[0] + 1].error("time must rise from row to row")
    if values[0, 0] > _EPOCH:
        values[:, 0] = np.round(values[:, 0] - values[0, 0], 6)
    if columns == _PLACE:
        return Track(values[:, 0], values[:, 1:4])
    lengths = np.linalg.norm(values[:, 4:], axis=1, keepdims=True)
    if (wrong := np.flatnonzero(np.abs(lengths - 1) > 0.02)).size:
        raise rows[wrong[0]].error("qw,qx,qy,qz is not a unit quaternion")
    return Track(values[:, 0], values[:, 1:4], values[:, 4:] / lengths)
