"""Runs the cells of a nervous system in one process."""

import traceback
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cosim.arrays import Records
from cosim.body.rig import Rig, site_index
from cosim.errors import CosimError
from dacs.circuit.delay import DelayLines
from dacs.circuit.wiring import Cell
from dacs.nodes.node import Effector, Inputs, Sensor
from dacs.nodes.view import View
from dacs.signals import OUTPUT


class SignalBuffer:
    """The latest output of every cell.

    Attributes:
        signals: (2 S, A) a row for each cell, then the same for the last frame.
        outputs: Each cell's (A,) records by name: its row, or an effector's own array.
        fresh: (2 S,) whether each row may have changed since the frame before.
    """

    def __init__(self, cells: Sequence[Cell], size: int) -> None:
        self.signals: Records = np.zeros((2 * len(cells), size), OUTPUT)
        self.fresh = np.ones(2 * len(cells), bool)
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
        self.fresh[self.slots[name]] = True


class NodeRunner:
    """Runs one cell. It holds the node's state, delay lines and output."""

    def __init__(self, cell: Cell, buffer: SignalBuffer, rig: Rig, rate: float) -> None:
        self.cell, self.state = cell, cell.node.create_state(rig)
        slots = [buffer.slots[link.source] for link in cell.below]
        slots += [buffer.slots[link.source] + len(buffer.slots) for link in cell.late]
        self._lines = DelayLines(cell.below + cell.late, slots, rig, rate)
        ends = np.cumsum([len(cell.below), len(cell.above)])
        self._inputs = Inputs(*np.split(self._lines.arrived, ends))
        self._buffer = buffer.signals if slots else None
        self._out = buffer.outputs[cell.name]
        self._bytes, self._sent = self._out.view(np.uint8).data, bytearray()
        self._fresh, self._is_heard = buffer.fresh, not isinstance(cell.node, Effector)
        self._slot = buffer.slots[cell.name]

    def step(self, view: View, anyway: bool = False) -> None:
        """Advance one frame. The buffer must already hold this frame's signals from below."""
        news = self._buffer is not None and self._lines.carry(self._buffer, self._fresh, view.time)
        node = self.cell.node
        try:
            idle = not news and (node.only_answers or node.rests(self.state, view))
            if anyway or not idle:
                node.step(self.state, view, self._inputs, self._out)
                # An unchanged output lets the receiving nodes skip their step.
                idle = self._sent == self._bytes
                if self._is_heard and not idle:
                    self._sent[:] = self._bytes
            self._fresh[self._slot] = not idle
        except Exception as error:
            cause = f"{type(error).__name__}: {error}{_place_of(error)}"
            raise CosimError(f"{self.cell.name}: {cause}") from error

    def save(self) -> list[Any]:
        """Return the state and the delay lines."""
        return [self.state, self._lines.arrays]

    def load(self, saved: Sequence[Any]) -> None:
        """Restore a copy of a saved state."""
        self.state = {name: own.copy() for name, own in saved[0].items()}
        self._lines.load(saved[1])
        self._sent.clear()


def _place_of(error: Exception) -> str:
    """Name the line of a node's `step` at which it failed."""
    for line in traceback.extract_tb(error.__traceback__)[1:2]:
        return f" ({Path(line.filename).name}, line {line.lineno})"
    return ""


class Circuit:
    """The cells that one process runs: all of them, or those named by `own`."""

    def __init__(
        self, cells: Sequence[Cell], rig: Rig, rate: float, own: Collection[str] | None = None
    ) -> None:
        self.buffer = SignalBuffer(cells, len(rig))
        chosen = [cell for cell in cells if own is None or cell.name in own]
        self.units = [NodeRunner(cell, self.buffer, rig, rate) for cell in chosen]
        rows, slots = self.buffer.signals.view(np.uint8), self.buffer.slots
        late = sorted({slots[link.source] for cell in chosen for link in cell.late})
        self._late = [(slot, rows[slot], rows[slot + len(cells)]) for slot in late]

    def step(self, view: View) -> None:
        """Advance the whole nervous system by one frame."""
        for unit in self.units:
            unit.step(view)
        self.end_frame()

    def precompile(self, view: View) -> None:
        """Step every node once, even if idle, to compile its kernels."""
        for unit in self.units:
            unit.step(view, True)
            unit.cell.node.rests(unit.state, view)

    def end_frame(self) -> None:
        """Buffer the signals that are delivered one frame later."""
        fresh = self.buffer.fresh.reshape(2, -1)
        fresh[1] = fresh[0]
        for slot, now, before in self._late:
            if fresh[0, slot]:
                before[:] = now

    def save(self) -> dict[str, Any]:
        """Return each cell's state by name."""
        return {unit.cell.name: unit.save() for unit in self.units}

    def load(self, states: Mapping[str, Any], outputs: Mapping[str, bytes]) -> None:
        """Restore saved states, and the outputs of all cells."""
        for unit in self.units:
            unit.load(states[unit.cell.name])
        for name, data in outputs.items():
            self.buffer.write(name, data)
        self.end_frame()

    def close(self) -> None:
        """Do nothing: an inline circuit holds no resources."""
