"""Runs the cells of a nervous system in one process."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from cosim.body.rig import Rig
from dacs.circuit.buffer import SignalBuffer
from dacs.circuit.runner import NodeRunner
from dacs.circuit.wiring import Cell
from dacs.nodes.dormancy import Exposure, is_dormant
from dacs.nodes.view import View


class Circuit:
    """The cells that one process runs: all of them, or those named by `own`."""

    def __init__(
        self, cells: Sequence[Cell], rig: Rig, rate: float, own: Collection[str] | None = None
    ) -> None:
        self.buffer = SignalBuffer(cells, len(rig))
        chosen = [cell for cell in cells if own is None or cell.name in own]
        self.runners = [NodeRunner(cell, self.buffer, rig, rate) for cell in chosen]
        listeners: dict[int, list[int]] = defaultdict(list)
        groups: dict[tuple[type, str], list[NodeRunner]] = defaultdict(list)
        for runner in self.runners:
            for slot in runner.sources:
                listeners[slot].append(runner.slot)
            if is_dormant(node := runner.cell.node):
                groups[type(node), getattr(node, "sense", "")].append(runner)
        for runner in self.runners:
            runner.listeners = listeners[runner.slot]
        self._late = [
            (slot - len(cells), slot, listeners[slot]) for slot in listeners if slot >= len(cells)
        ]
        self._rows = self.buffer.signals.view(np.uint8)
        self._exposures = [(_exposure(own), own) for own in groups.values()]

    def step(self, view: View) -> None:
        """Advance the whole nervous system by one frame."""
        self.begin_frame(view)
        awake = self.buffer.awake
        for runner in self.runners:
            if awake[runner.slot]:
                runner.step(view)
        self.end_frame()

    def precompile(self, view: View) -> None:
        """Step every node once, even if idle, to compile its kernels."""
        self.begin_frame(view)
        for runner in self.runners:
            runner.precompile(view)

    def begin_frame(self, view: View) -> None:
        """Wake the dormant nodes that this frame's stimuli or objects may affect."""
        for exposed, runners in self._exposures:
            for index in exposed(view):
                self.buffer.awake[runners[index].slot] = runners[index].is_exposed = True

    def end_frame(self) -> None:
        """Buffer the signals that are delivered one frame later."""
        fresh, changed = self.buffer.fresh.reshape(2, -1), self.buffer.changed
        fresh[1] = fresh[0]
        for now, before, listeners in self._late:
            if fresh[0, now]:
                self._rows[before], changed[before] = self._rows[now], changed[now]
                for slot in listeners:
                    self.buffer.awake[slot] = True

    def save(self) -> dict[str, Any]:
        """Return each cell's state by name."""
        return {runner.cell.name: runner.save() for runner in self.runners}

    def load(self, states: Mapping[str, Any], outputs: Mapping[str, bytes]) -> None:
        """Restore saved states, and the outputs of all cells."""
        for runner in self.runners:
            runner.load(states[runner.cell.name])
        for name, data in outputs.items():
            self.buffer.write(name, data)
        self.end_frame()

    def close(self) -> None:
        """Do nothing: an inline circuit holds no resources."""


def _exposure(runners: Sequence[NodeRunner]) -> Exposure:
    nodes: list[Any] = [own.cell.node for own in runners]
    exposure: Exposure = nodes[0]._exposure(nodes, [own.state for own in runners])
    return exposure
