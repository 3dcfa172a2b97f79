"""Runs one cell of a nervous system, and only when it has something to do."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cosim.arrays import Ints, Mask
from cosim.body.rig import Rig
from cosim.errors import CosimError
from cosim.jit import kernel
from dacs.circuit.buffer import SignalBuffer
from dacs.circuit.delay import DelayLines
from dacs.circuit.wiring import Cell
from dacs.nodes.dormancy import Dormant, is_dormant
from dacs.nodes.node import Effector, Inputs
from dacs.nodes.view import View

_FEW = 32  # for up to this many avatars, finding those that changed costs more than it saves


class NodeRunner:
    """Holds a node's state, delay lines and output.

    Attributes:
        sources: The slots of the buffer that it listens to.
        slot: Its own row.
        listeners: The slots of the cells that it wakes when its output changes.
        is_exposed: Whether the node must be stepped in this frame, even if it is silent.
    """

    def __init__(self, cell: Cell, buffer: SignalBuffer, rig: Rig, rate: float) -> None:
        self.cell, self.state = cell, cell.node.create_state(rig)
        self.sources = [buffer.slots[link.source] for link in cell.below]
        self.sources += [buffer.slots[link.source] + len(buffer.slots) for link in cell.late]
        self.listeners: list[int] = []
        self.is_exposed, self._is_dormant = False, is_dormant(cell.node)
        self._lines = DelayLines(cell.below + cell.late, self.sources, rig, rate)
        arrived, below, late = self._lines.arrived, len(cell.below), len(cell.beside)
        self._inputs = Inputs(
            arrived[:below], arrived[below : len(arrived) - late], arrived[len(arrived) - late :]
        )
        self._buffer, self.slot = buffer, buffer.slots[cell.name]
        self._out, self._is_heard = buffer.outputs[cell.name], not isinstance(cell.node, Effector)
        self._bytes, self._sent = self._out.view(np.uint8).data, bytearray()

    def step(self, view: View) -> None:
        """Advance one frame. The buffer must already hold this frame's signals from below."""
        node, lines, is_fresh = self.cell.node, self._lines, False
        news = bool(self.sources) and lines.carry(self._buffer, view.time)
        try:
            if news or self.is_exposed or not (self._is_silent() or node.rests(self.state, view)):
                node.step(self.state, view, self._inputs, self._out)
                is_fresh = not self._is_heard or self._has_changed()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}{_place_of(error)}"
            raise CosimError(f"{self.cell.name}: {cause}") from error
        self._buffer.fresh[self.slot], self.is_exposed, awake = is_fresh, False, self._buffer.awake
        awake[self.slot] = is_fresh or lines.is_busy or not self._is_silent()
        for slot in self.listeners if is_fresh else ():
            awake[slot] = True

    def precompile(self, view: View) -> None:
        """Step the node even if it is idle, and call every kernel that it may need later."""
        self.is_exposed = True
        self.step(view)
        self.cell.node.rests(self.state, view)
        _copy_changes(np.zeros(1, np.int64), np.zeros(1, np.int64), np.zeros(1, bool))

    def save(self) -> list[Any]:
        """Return the state and the delay lines."""
        return [self.state, self._lines.arrays]

    def load(self, saved: Sequence[Any]) -> None:
        """Restore a copy of a saved state."""
        # Every node then takes a step. Older checkpoints lack this flag.
        silent = {"silent": np.zeros(1, np.int64)} if isinstance(self.cell.node, Dormant) else {}
        self.state = {name: own.copy() for name, own in saved[0].items()} | silent
        self._lines.load(saved[1])
        self._sent, self._buffer.awake[self.slot] = bytearray(), True

    def _is_silent(self) -> bool:
        return self.state["silent"].item() != 0 if self._is_dormant else self.cell.node.only_answers

    def _has_changed(self) -> bool:
        """Compare the output with the last one, and note in which rows it differs."""
        if self._sent == self._bytes:
            return False
        if not self._sent or len(self._out) <= _FEW:
            self._sent[:] = self._bytes
        else:
            now, sent = (np.frombuffer(own, np.int64) for own in (self._bytes, self._sent))
            _copy_changes(now, sent, self._buffer.changed[self.slot])
        return True


@kernel
def _copy_changes(now: Ints, sent: Ints, changed: Mask) -> None:
    words = len(now) // len(changed)
    for row in range(len(changed)):
        differences = 0
        for k in range(row * words, (row + 1) * words):
            differences |= now[k] ^ sent[k]
        changed[row] = differences != 0
        for k in range(row * words, (row + changed[row]) * words):
            sent[k] = now[k]


def _place_of(error: Exception) -> str:
    """Name the line of a node's `step` at which it failed."""
    for line in traceback.extract_tb(error.__traceback__)[1:2]:
        return f" ({Path(line.filename).name}, line {line.lineno})"
    return ""
