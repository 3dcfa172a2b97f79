"""Compiles BML blocks to instructions, and maps each instruction back to its BML element."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

from cosim.core.context import Context
from cosim.core.mmu import Instruction
from cosim.errors import InputError
from cosim.mmus.gesture import Timed
from cosim.plans.bml.block import Block, Fault, Reference, read_block
from cosim.plans.bml.feedback import Marker, warning
from cosim.plans.bml.schedule import Cue, Scheduler, When

MOST_INSTRUCTIONS = 5_000
_END = ":"  # stands for a block's end in a `When`; no behaviour's id has a colon
_LONGEST_ID, _MOST_AWAITED = 36, 200  # so that a condition can name a whole block


@dataclass(eq=False)
class Part:
    """The BML block or behaviour that an instruction represents.

    Attributes:
        id: Its name in BML: "block", or "block:behaviour".
        block: The instruction of its block.
        points: BML's name for each of its events.
        required: Whether the block fails if this fails.
        replaces: The instructions that its start aborts.
        members: The instructions that are aborted when it aborts or fails.
    """

    id: str
    block: str
    points: dict[str, str]
    required: bool = False
    replaces: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)


class BlockCompiler:
    """Compiles blocks, and keeps those compiled so far.

    Attributes:
        parts: The BML element of each instruction, by instruction id.
    """

    def __init__(self, context: Context) -> None:
        self.parts: dict[str, Part] = {}
        self._context = context
        self._names: dict[tuple[str, str], str] = {}  # the instruction of a block and a behaviour
        self._points: dict[Reference, When] = {}
        self._open: list[str] = []  # the blocks that an appended one waits for
        self._shifts: dict[str, list[str]] = {}  # by body part, the persistent instructions

    def add(self, root: Element, file: str) -> list[Instruction]:
        """Return a block's instructions. Its errors are emitted as warnings when it starts."""
        if len(self.parts) > MOST_INSTRUCTIONS:
            raise InputError(f"BML may come to at most {MOST_INSTRUCTIONS:,} behaviours", file)
        if (rows := self._rows(root.get("characterId"))) == []:
            return []
        try:
            block = read_block(root)
            timed = Scheduler(block, self._context, self._points)
            faults, cues, failed = timed.faults, timed.cues, timed.failed
        except Fault as fault:
            block, faults, cues, failed = Block("block", "MERGE"), [("", fault)], {}, True
        earlier, name = list(self.parts), self._name(block.id)
        own = self.parts[name] = Part(block.id, name, {"start": "start", "end": "end"})
        self._note(block, name, cues)
        behaviours = [
            instruction
            for id, cue in cues.items()
            for instruction in self._behaviour(block, id, cue, rows)
        ]
        own.members = [instruction.id for instruction in behaviours]
        start = _all_ended(self._open) if block.composition == "APPEND" else ""
        if block.composition != "MERGE" and not failed:
            own.replaces, self._open = earlier * (block.composition == "REPLACE"), []
        self._open = [*self._open, name][-_MOST_AWAITED:]
        warnings = [warning(block.id, id, fault, file) for id, fault in faults]
        marker = Marker(block.id, warnings, None if failed else _foreseen(block.id, cues))
        end = _all_ended([self._names[block.id, id] for id in cues]) or f"{name}:start"
        return [Instruction(name, marker, start=start or 0.0, end=end, rows=rows), *behaviours]

    def _rows(self, character: str | None) -> list[int] | None:
        """Return the rows of the avatars with a name, or None for all if the name is unknown."""
        names, others = self._context.names, self._context.scene.marks
        rows = [k for k, name in enumerate(names) if character in (name, name.partition(".")[0])]
        elsewhere = any(character in (name, name.partition(".")[0]) for name in others)
        return rows if rows or elsewhere else None

    def _name(self, wanted: str) -> str:
        name = stem = re.sub(r"^(?=[\d-])|[^\w-]", "_", wanted)[:_LONGEST_ID]
        for number in range(2, len(self.parts) + 3):
            if name not in self.parts:
                break
            name = f"{stem}-{number}"
        return name

    def _note(self, block: Block, name: str, cues: dict[str, Cue]) -> None:
        """Name a block's behaviours, and let later blocks refer to them."""
        self._names[block.id, ""] = self._names[block.id, _END] = name
        self._points[Reference(block.id)] = When(block.id, "", 0.0)
        self._points[Reference(block.id, "", "end")] = When(block.id, _END, 0.0)
        for id, cue in cues.items():
            points = {event: point for point, event in cue.behaviour.points.items()}
            own = self._names[block.id, id] = self._name(f"{name}-{id}")
            required = block.behaviours[id].required
            self.parts[own] = Part(f"{block.id}:{id}", name, points | {"start": "start"}, required)
            self._points |= {Reference(block.id, id, at): when for at, when in cue.times.items()}

    def _behaviour(
        self, block: Block, id: str, cue: Cue, rows: list[int] | None
    ) -> list[Instruction]:
        name, behaviour = self._names[block.id, id], cue.behaviour
        part = self.parts[name]
        start = f"{part.block}:start && {self._condition(cue.times['start'])}"
        end = self._condition(cue.times["end"]) if cue.cut else None
        found = [Instruction(name, cue.mmu, start=start, end=end, rows=rows)]
        if behaviour.shifts:
            # The list grows, so that of two shifts the one that starts later prevails.
            part.replaces = self._shifts.setdefault(behaviour.uses, [])
        if behaviour.beside and isinstance(cue.mmu, Timed):
            own = self._name(f"{name[: _LONGEST_ID - 5]}-hold")
            mmu = behaviour.beside(cue.mmu.times)
            self.parts[own], part.members = Part(part.id, part.block, {}), [own]
            part.replaces += [own] * behaviour.shifts
            end = None if behaviour.shifts else end
            found.append(Instruction(own, mmu, start=start, end=end, rows=rows))
        return found

    def _condition(self, when: When) -> str:
        event = "end" if when.behaviour else "start"
        return f"{self._names[when.block, when.behaviour]}:{event} + {max(when.seconds, 0.0):.6f}"


def _all_ended(names: list[str]) -> str:
    return " && ".join(f"{name}:end" for name in names)


def _foreseen(block: str, cues: dict[str, Cue]) -> dict[str, Any]:
    """Return each sync point's time in the block [s], or None where that depends on an event."""
    return {
        id: {at: t.seconds if t[:2] == (block, "") else None for at, t in cue.times.items()}
        for id, cue in cues.items()
    }
