"""An append-only array of frames, with one row per avatar, that spills to disk."""

import os
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Spool:
    """Stores frames in blocks, each ordered by row, so that one avatar is quick to read.

    Only the last block is in memory. The others are in an anonymous temporary file, which is
    deleted with this object.
    """

    def __init__(self, like: NDArray[Any], block: int, folder: Path | None) -> None:
        """Allocate a block of `block` frames, each shaped like the (A, ...) array `like`."""
        self._last = np.zeros((len(like), block, *like.shape[1:]), like.dtype)
        self._folder, self.block, self._written, self._count = folder, block, 0, 0
        self._file: Any = None

    def __len__(self) -> int:
        return self._written + self._count

    def append(self, frame: NDArray[Any]) -> None:
        """Add (A, ...) values."""
        if self._count == self.block:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.write(self._last.reshape(-1).view(np.uint8))
            self._file.flush()
            self._written, self._count = len(self), 0
        if frame.dtype.names:  # NumPy would copy records field by field
            plain = f"V{frame.itemsize}"
            self._last.view(plain)[:, self._count] = frame.view(plain)
        else:
            self._last[:, self._count] = frame
        self._count += 1

    def read(self, start: int, stop: int, row: int | None = None) -> NDArray[Any]:
        """Return some frames: (A, F, ...), or (1, F, ...) of one row."""
        last = self._last if row is None else self._last[row : row + 1]
        parts, size = [], self._last[0].nbytes
        for first in range(start - start % self.block, stop, self.block):
            block = last
            if first < self._written:
                block, at = np.empty_like(last), first // self.block * len(self._last) + (row or 0)
                os.preadv(self._file.fileno(), [block.reshape(-1).view(np.uint8).data], at * size)
            parts.append(block[:, max(start - first, 0) : stop - first])
        return parts[0] if len(parts) == 1 else np.concatenate(parts or [last[:, :0]], axis=1)
