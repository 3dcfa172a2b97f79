"""Serialises an MMU's instruction and state. Arrays have a row per avatar of the batch."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.frame_context import FrameContext, InstructionStatus
from cosim.core.mmu import MMU, Instruction, State
from cosim.core.result import Result
from cosim.errors import InputError
from cosim.remote import results
from cosim.remote.bodies import read_pose
from cosim.remote.messages import Fields

READS = ("initial", "recent", "constrained", "constraints", "boundary")
"""The optional parts of a state, which are costly to compute or to send."""


def write_instruction(instruction: Instruction) -> dict[str, Any]:
    """Serialise an instruction, without its MMU."""
    rows = None if instruction.rows is None else [int(row) for row in instruction.rows]
    keys = ("id", "priority", "start", "end", "patience", "on_interrupt", "optional")
    return {key: getattr(instruction, key) for key in keys} | {"rows": rows}


def read_instruction(fields: Fields, mmu: MMU) -> Instruction:
    """Deserialise an instruction for an MMU."""
    start, end = (
        fields.get(key, str if type(fields.data.get(key)) is str else float, default)
        for key, default in (("start", 0.0), ("end", None))
    )
    return Instruction(
        fields.get("id", str),
        mmu,
        priority=fields.get("priority", int, None),
        start=start,
        end=end,
        rows=fields.array("rows", int, None).tolist() if "rows" in fields else None,
        patience=fields.array("patience", float).item() if "patience" in fields else 5.0,
        on_interrupt=fields.get("on_interrupt", str, "resume"),
        optional=fields.get("optional", bool, False),
    )


def read_rows(fields: Fields, size: int) -> Ints:
    """Return at least one row index of a batch, in ascending order."""
    rows: Ints = fields.indices("rows", size, None)
    if not len(rows) or (len(rows) > 1 and np.diff(rows).min() <= 0):
        raise fields.fault("rows", "must be one row or more, rising")
    return rows


def write_state(state: State, reads: Collection[str]) -> dict[str, Any]:
    """Serialise a frame's state, with the requested optional parts from READS."""
    frame_context, cue = state.frame_context, state.cue
    data = {
        "frame": state.frame,
        "rows": state.rows,
        "current": frame_context.current.data,
        "started": cue.started,
        "ends": cue.ends if min(cue.ends.tolist()) < math.inf else None,
        "posed": frame_context.posed if np.count_nonzero(frame_context.posed) else None,
        "uncovered": cue.uncovered if np.count_nonzero(cue.uncovered) else None,
        "suspended": dict(cue.suspended),
        "events": results.write_events(frame_context.events),
        "notices": results.write_events(cue.notices),
        "manipulations": results.write_manipulations(frame_context.manipulations),
    }
    if "initial" in reads:
        data["initial"] = frame_context.initial.data
    if "recent" in reads:
        data["recent"] = {
            "older": frame_context.recent[0].data,
            "newer": frame_context.recent[1].data,
        }
    if "constrained" in reads:
        data["constrained"] = frame_context.constrained.data
    if "constraints" in reads:
        data["constraints"] = results.write_constraints(frame_context.constraints)
    if "boundary" in reads:
        data["boundary"] = results.write_constraints(cue.find_boundary())
    return data


def read_state(fields: Fields, context: Context, instruction: Instruction) -> State:
    """Deserialise a frame's state."""
    size, suspended = len(context.rig), fields.map("suspended", {})
    boundary = read_goals(fields, context, "boundary") if "boundary" in fields else None
    cue = InstructionStatus(
        _times(fields, "started", size),
        _times(fields, "ends", size) if "ends" in fields else np.full(size, math.inf),
        _mask(fields, "uncovered", size),
        {source: suspended.array(source, bool, size) for source in suspended.names()},
        [event.check(size) for event in results.read_events(fields, "notices")],
        lambda: _undeclared("boundary") if boundary is None else boundary,
    )
    return State(_Sent(fields, context), instruction, read_rows(fields, size), cue)


def read_goals(fields: Fields, context: Context, key: str = "constraints") -> list[Constraint]:
    """Read constraints for all rows, validated so that they are safe to solve."""
    found = results.read_constraints(fields, key)
    if found and Result(constraints=found).broken_rows(context, len(context.rig)) is not None:
        raise fields.fault(key, "holds NaN or infinity")
    return found


class _Sent(FrameContext):
    """A frame context that has only the parts that were sent."""

    def __init__(self, fields: Fields, context: Context) -> None:
        rig = context.rig
        self.context, self.frame = context, fields.within("frame", int, 0, 2**40)
        self.current = read_pose(fields, "current", rig)
        self.posed = _mask(fields, "posed", len(rig))
        self.events = [event.check(len(rig)) for event in results.read_events(fields)]
        self.manipulations = results.read_manipulations(fields)
        if "initial" in fields:
            self.initial = read_pose(fields, "initial", rig)
            self.initial_world = rig.to_world(self.initial)
        if "recent" in fields:
            recent = fields.map("recent")
            self.recent = read_pose(recent, "older", rig), read_pose(recent, "newer", rig)
        if "constrained" in fields:
            self.constrained = read_pose(fields, "constrained", rig)
        if "constraints" in fields:
            self.constraints = read_goals(fields, context)
        missing = "constraints" if "constrained" in fields else "constrained' or 'constraints"
        self.find_constraints = lambda: _undeclared(missing)

    def __getattr__(self, name: str) -> Any:
        if (part := name.removesuffix("_world")) in READS:
            _undeclared(part)
        raise AttributeError(name)


def _mask(fields: Fields, key: str, size: int) -> Mask:
    mask: Mask = fields.array(key, bool, size) if key in fields else np.zeros(size, dtype=bool)
    return mask


def _times(fields: Fields, key: str, size: int) -> Floats:
    times: Floats = fields.array(key, float, size)
    if not times.min() >= 0:
        raise fields.fault(key, "must hold times of 0 s or more")
    return times


def _undeclared(part: str) -> Any:
    raise InputError(
        f"the state has no '{part}': the MMU's description needs it among its 'reads', "
        "and the client must send it"
    )
