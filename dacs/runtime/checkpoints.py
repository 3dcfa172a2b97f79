"""The checkpoint format of a nervous system, and the migration from version 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cosim import wire
from cosim.arrays import Records
from cosim.body.rig import Rig
from cosim.errors import InputError
from dacs.analyzers.brain import Brain
from dacs.analyzers.limb import LimbAnalyzer
from dacs.circuit.delay import LINE
from dacs.circuit.wiring import Cell
from dacs.nodes.node import Effector, NodeState
from dacs.runtime.stimulus_schedule import SCHEDULED
from dacs.signals import OUTPUT, SIGNAL

VERSION = 2
_PARTS = 5  # version 1 stored these without a version number
_OUTPUT_1 = np.dtype([("gains", float, 9) if own[0] == "gains" else own for own in OUTPUT.descr])


def pack(*parts: Any) -> bytes:
    """Encode the frame, the pending stimuli, the nodes' states, their outputs and the contacts."""
    return wire.pack([*parts, VERSION])


def unpack(checkpoint: bytes, cells: Sequence[Cell], rig: Rig) -> list[Any]:
    """Decode what `pack` was given, migrated to the current format."""
    parts = wire.unpack(checkpoint)
    frame, pending, states, outputs, around = parts[:_PARTS]
    if list(outputs) != [cell.name for cell in cells]:
        raise InputError("the checkpoint is of another nervous system")
    if len(parts) == _PARTS:
        pending = {sense: _converted(own, SCHEDULED) for sense, own in pending.items()}
        nodes = {cell.name: cell.node for cell in cells}
        for cell in cells:
            state, lines = states[cell.name]
            peers = [nodes[link.source] for link in cell.beside]
            states[cell.name] = [_state(cell, state, peers, rig), _delay_lines(cell, lines)]
            if not isinstance(cell.node, Effector):
                old = np.frombuffer(outputs[cell.name], _OUTPUT_1)
                outputs[cell.name] = _converted(old, OUTPUT).tobytes()
            else:
                # Motor records have only grown, at their ends.
                rows = np.frombuffer(outputs[cell.name], np.uint8).reshape(len(rig), -1)
                more = cell.node.output.itemsize - rows.shape[1]
                outputs[cell.name] = np.pad(rows, ((0, 0), (0, more))).tobytes()
    return [frame, pending, states, outputs, around]


def _state(cell: Cell, saved: NodeState, peers: Sequence[object], rig: Rig) -> NodeState:
    """Migrate a node's state. Fields that version 1 lacked get their initial values."""
    state = cell.node.create_state(rig)
    for name, own in saved.items():
        if name in state and own.dtype.names and state[name].dtype != own.dtype:
            _copy_fields(own, state[name])
        else:
            state[name] = own
    if isinstance(cell.node, Brain):
        # Version 1 stored habituation for the skin and two organs, with gain slots 3 and 4.
        mind, organs = saved["mind"], (own for own in peers if isinstance(own, LimbAnalyzer))
        state["mind"]["habit"] = mind["habits"][:, 0]
        slots = [own.channels[0].slot for own in organs if own.habituation]
        for habits, slot in zip(state["habits"].T, slots, strict=True):
            habits["level"] = mind["habits"][:, slot - 2]
            habits["episodes"] = mind[("bangs", "looms")[slot - 3]]
        del state["links"]
    return state


def _delay_lines(cell: Cell, saved: Sequence[Records]) -> list[Records]:
    """Drop the lines from organs to their limbs, which came last and never carried a signal."""
    lines, queues, arrived, queued = saved
    kept = np.r_[: len(cell.below), len(lines) - len(cell.late) : len(lines)]
    signals = (_converted(own[kept], SIGNAL) for own in (queues, arrived))
    return [_converted(lines[kept], LINE), *signals, queued[kept]]


def _converted(old: Records, dtype: np.dtype[Any]) -> Records:
    new = np.zeros(old.shape, dtype)
    _copy_fields(old, new)
    return new


def _copy_fields(old: Records, new: Records) -> None:
    """Copy the fields that both records have. A field that has grown keeps its first values."""
    for name in set(new.dtype.names or ()) & set(old.dtype.names or ()):
        if new.dtype[name].names:
            _copy_fields(old[name], new[name])
        else:
            first: Any = (..., *map(slice, old.dtype[name].shape))
            new[name][first] = old[name]
