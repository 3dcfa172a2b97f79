"""Timed paths for moving objects."""

import csv
import io
import math
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cosim.arrays import Floats
from cosim.body.scalar import quat, slerp
from cosim.errors import InputError, InputWarning
from cosim.files import read_text
from cosim.formats.keyframes import interpolate

MAX_BYTES = 64 * 2**20
_PLACE, _TURN = ("time", "x", "y", "z"), ("qw", "qx", "qy", "qz")
_WITH_UNIT = re.compile(r"(time|[xyz])(\s*[\[(/].*|[ _](m?s|[cm]?m|in))")


@dataclass(frozen=True, eq=False)
class Track:
    """Key poses, joined by straight lines and held beyond both ends.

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
        found = np.tile((1.0, 0, 0, 0, 0, 0, 0), (len(times), 1))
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
    """Read a CSV file with the columns time,x,y,z and optionally qw,qx,qy,qz."""
    (start, header), *rows = _table(path)
    for name in _PLACE + _TURN:
        if header.count(name) > 1:
            raise InputError(f"the column {name!r} appears twice", path, start)
    columns = _PLACE + _TURN if set(header) & set(_TURN) else _PLACE
    if missing := [name for name in columns if name not in header]:
        raise InputError(f"the column {missing[0]!r} is missing", path, start)
    if unused := [name for name in header if name and name not in columns]:
        note = InputError(f"the column {unused[0][:40]!r} is not used", path, start)
        warnings.warn(str(note), InputWarning, stacklevel=2)
    if not rows:
        raise InputError("the track has no rows", path, start)
    values = np.array([_numbers(cells, header, columns, path, line) for line, cells in rows])
    if (late := np.flatnonzero(np.diff(values[:, 0]) <= 0)).size:
        raise InputError("time must rise from row to row", path, rows[late[0] + 1][0])
    if columns == _PLACE:
        return Track(values[:, 0], values[:, 1:4])
    lengths = np.linalg.norm(values[:, 4:], axis=1, keepdims=True)
    if (wrong := np.flatnonzero(np.abs(lengths - 1) > 0.02)).size:
        raise InputError("qw,qx,qy,qz is not a unit quaternion", path, rows[wrong[0]][0])
    return Track(values[:, 0], values[:, 1:4], values[:, 4:] / lengths)


def _table(path: Path) -> list[tuple[int, list[str]]]:
    """Return the rows that hold something, with their lines, from the header on."""
    text = read_text(path, MAX_BYTES)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows: list[tuple[int, list[str]]] = []
        try:
            for raw in reader:
                cells = [cell.strip().lower() for cell in raw]
                while cells and not cells[-1]:
                    cells.pop()
                if not rows and len(dressed := list(filter(_WITH_UNIT.fullmatch, cells))) > 1:
                    raise InputError(
                        f"the column {dressed[0][:40]!r} has a unit. Write time,x,y,z: times are "
                        "in seconds, and lengths in the scenario's frame.length",
                        path,
                        reader.line_num,
                    )
                if cells and (rows or len(set(cells) & set(_PLACE)) > 1):
                    rows.append((reader.line_num, cells))
        except csv.Error as error:
            raise InputError(str(error), path, reader.line_num) from error
        if rows:
            return rows
    raise InputError("no header row; a track starts with time,x,y,z", path, 1)


def _numbers(
    cells: list[str], header: list[str], columns: tuple[str, ...], path: Path, line: int
) -> list[float]:
    if not max(map(header.index, columns)) < len(cells) <= len(header):
        raise InputError(f"{len(cells)} values for {len(header)} columns", path, line)
    values = []
    for name in columns:
        cell = cells[header.index(name)]
        try:
            values.append(float(cell))
        except ValueError:
            values.append(math.nan)
        if not math.isfinite(values[-1]):
            hint = "; write decimals with a point and no separators" if "," in cell else ""
            raise InputError(f"{name} is {cell[:40]!r}, not a finite number{hint}", path, line)
    return values
