"""Runs BML blocks as a nested co-simulation, and gives the standard's feedback as events."""

from dataclasses import replace
from os import PathLike

import numpy as np

from cosim import wire
from cosim.core.context import Context
from cosim.core.cosimulator import CoSimulator
from cosim.core.events import Event
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.core.task import RUNNING
from cosim.errors import InputError
from cosim.plans.bml.block import blocks_of
from cosim.plans.bml.compiler import BlockCompiler
from cosim.xml import parse_xml, read_xml


class BML(CoSimulator):
    """An MMU that performs BML 1.0 blocks. It ends once they have ended and no shift is active.

    Args:
        file: A file with the initial `<bml>` block, or several under one root element.
        stay: Whether to keep running when idle, to wait for `send`.
    """

    priority = 30

    def __init__(self, file: str | PathLike[str] | None = None, *, stay: bool = False) -> None:
        super().__init__()
        self._stay, self._file = stay, str(file)
        self._first = [] if file is None else blocks_of(read_xml(file), self._file)
        self._sent: list[tuple[str | bytes, str]] = []

    def send(self, text: str | bytes, name: str = "<sent>") -> None:
        """Add blocks, before or during the run. Errors within a block become warning events."""
        blocks = blocks_of(parse_xml(text, name), name)
        if self._plan is not None:
            if self._is_over() and not self._stay:
                raise InputError("this BML has ended; make it with stay=True", name)
            for instruction in [own for root in blocks for own in self._compiler.add(root, name)]:
                self.plan.add(instruction)
        self._sent.append((text, name))

    def initialize(self, context: Context) -> None:
        """Compile the blocks so far."""
        super().initialize(context)
        self._compiler = BlockCompiler(context)
        blocks = [(root, self._file) for root in self._first]
        for text, name in self._sent:
            blocks += [(root, name) for root in blocks_of(parse_xml(text), name)]
        for instruction in [own for block in blocks for own in self._compiler.add(*block)]:
            self.plan.add(instruction)

    def inner_ids(self) -> list[str] | None:  # type: ignore[override]
        """Return the ids of its instructions, unless more may be sent."""
        return None if self._stay else super().inner_ids()

    def do_step(self, state: State) -> Result:
        """Run the behaviours, and add the feedback."""
        result = super().do_step(state)
        events = list(result.events)
        for event in events:  # grows as handling an event emits more
            self._answer(event)
            events += self.plan.take_events()
        result.events = [self._with_feedback(event) for event in events]
        result.done = False if self._stay else result.done
        return result

    def create_checkpoint(self) -> bytes:
        """Save the state of the run and the blocks sent so far."""
        return wire.pack([self._sent, super().create_checkpoint()])

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore the run, with exactly the blocks that it had at the checkpoint."""
        sent, saved = wire.unpack(checkpoint)
        if sent != self._sent:
            self._sent = sent
            self.dispose()
            self.initialize(self.context)
        super().restore_checkpoint(saved)

    def _answer(self, event: Event) -> None:
        """Abort what a new block or shift replaces, and what depends on a failed behaviour."""
        if (part := self._compiler.parts.get(event.source)) is None:
            return
        schedule, doomed = self.plan.schedule, []
        if event.type == "start":
            doomed = [id for id in part.replaces if id not in part.members]
            if part.block != event.source:  # a shift does not abort those that have not started
                doomed = [id for id in doomed if schedule[id].phase[event.row] == RUNNING]
        elif event.type in ("abort", "error"):
            doomed = part.members + [part.block] * (part.required and event.type == "error")
        for id in doomed:
            self.plan.abort(schedule[id], np.array([event.row]))

    def _with_feedback(self, event: Event) -> Event:
        part = self._compiler.parts.get(event.source)
        if part is None or event.type not in part.points:
            return event
        began = self.plan.schedule[part.block].started[event.row]
        details = {
            "feedback": "blockProgress" if part.block == event.source else "syncPointProgress",
            "id": f"{part.id}:{part.points[event.type]}",
            "block_time": round(float((event.time or 0.0) - began), 6),
        }
        return replace(event, details={**event.details, **details})
