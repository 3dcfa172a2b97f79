"""Holds the latest output of every cell."""

from collections.abc import Sequence

import numpy as np

from cosim.arrays import Records
from cosim.body.rig import site_index
from dacs.circuit.wiring import Cell
from dacs.nodes.node import Effector, Sensor
from dacs.signals import OUTPUT


class SignalBuffer:
    """The latest output of every cell.

    Attributes:
        signals: (2 S, A) a row for each cell, then the same for the last frame. Of those, only
            the rows that a late link reads are kept up to date.
        outputs: Each cell's (A,) records by name: its row, or an effector's own array.
        slots: The index of each cell's row, by name.
        fresh: (2 S,) whether each row may have changed since the frame before.
        changed: (2 S, A) the same for each avatar, where the row is fresh.
        awake: (S,) whether each cell has anything to do.
    """

    def __init__(self, cells: Sequence[Cell], size: int) -> None:
        self.signals: Records = np.zeros((2 * len(cells), size), OUTPUT)
        self.fresh = np.ones(2 * len(cells), bool)
        self.changed = np.ones(self.signals.shape, bool)
        self.awake = [True] * len(cells)
        self.slots = {cell.name: slot for slot, cell in enumerate(cells)}
        self.outputs: dict[str, Records] = {}
        for cell, row in zip(cells, self.signals, strict=False):
            node = cell.node
            out = np.zeros(size, node.output) if isinstance(node, Effector) else row
            self.outputs[cell.name] = out
            if isinstance(node, Sensor):
                out["site"] = site_index(node.site)
        self._bytes = {name: out.view(np.uint8) for name, out in self.outputs.items()}

    def read(self, name: str) -> bytes:
        """Return a cell's output as bytes."""
        return self._bytes[name].tobytes()

    def write(self, name: str, data: bytes) -> None:
        """Set a cell's output from bytes."""
        self._bytes[name][:] = np.frombuffer(data, np.uint8)
        self.fresh[self.slots[name]] = self.changed[self.slots[name]] = True
