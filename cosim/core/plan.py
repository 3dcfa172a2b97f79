"""Runs a plan's instructions through one frame, lowest priority first."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cosim.arrays import Ints, Mask
from cosim.core.constraint_store import weakened
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.deadlocks import find_stuck, unmet
from cosim.core.events import Event
from cosim.core.frame_context import FrameContext, InstructionStatus
from cosim.core.interruptions import handle_interruptions
from cosim.core.lifecycle import Lifecycle
from cosim.core.merged import MergedFrame, completed
from cosim.core.mmu import MMU, Instruction, State
from cosim.core.result import Result
from cosim.core.schedule import SLACK
from cosim.core.suspension import is_suspended
from cosim.core.task import RUNNING, WAITING, Task
from cosim.errors import InputError

_WALKING = 0.2  # [m/s]
_BROKEN = "the MMU returned NaN or infinity, or a value that is out of all range"


class Plan(Lifecycle):
    """Starts and steps the instructions' MMUs, and merges their results."""

    def __init__(self, context: Context, elsewhere: Sequence[str] = ()) -> None:
        super().__init__(context, elsewhere)
        self._mmus: list[MMU] = []

    def add(self, instruction: Instruction) -> None:
        """Add an instruction, and initialise its MMU if it is new to the plan."""
        task = self.schedule.prepare(instruction, self.time)
        if not any(mmu is task.mmu for mmu in self._mmus):
            with self._guard(task, np.flatnonzero(task.phase), InputError):
                task.mmu.initialize(self.context)
                self._mmus.append(task.mmu)
        self.schedule.add(task)

    def run(
        self, frame_context: FrameContext, outer: InstructionStatus | None = None
    ) -> MergedFrame:
        """Compute a frame on top of `frame_context.current`. `outer` is a nested plan's status."""
        self.time, self.outer = frame_context.frame / self.context.rate, outer
        merged, tasks = (
            MergedFrame(frame_context.current, frame_context.current, frame_context.posed),
            self.schedule.tasks,
        )
        for notice in outer.notices if outer else ():
            self._overhear(notice)
        # A start can be what another instruction waits for, whatever their order.
        while sum(self._start(task, frame_context, merged) for task in tasks):
            pass
        ended = []
        for task in tasks:
            if task.running.size and not task.mmu.is_idle(frame_context.frame):
                with self._guard(task, task.running):
                    state = self._state(task, task.running, frame_context, merged)
                    if merged.offsets and not state.frame_context.additive:
                        merged.bake(state.frame_context.with_offsets(merged.offsets))
                        state = self._state(task, task.running, frame_context, merged)
                    result = task.mmu.do_step(state)
                    task.notices, task.uncovered[:] = [], False
                    ended.append((task, self._merge(task, state, result, merged)))
        handle_interruptions(self, frame_context, merged)
        for task, rows in ended:
            if rows.size:
                self._end(task, rows[task.phase[rows] == RUNNING], "end")
        while sum(self._stop(task) for task in tasks):
            pass
        if self.schedule.needs_deadlock_check:
            self.schedule.needs_deadlock_check = False
            for task, event in list(find_stuck(self.schedule)):
                self.emit(task, event)
        return merged

    def boundary(self, task: Task, rows: Mask) -> list[Constraint]:
        """Return a waiting task's boundary constraints, with weight only in some rows."""
        with self._guard(task, np.flatnonzero(rows)):
            found = list(task.mmu.get_boundary_constraints(task.instruction))
            if Result(constraints=found).broken_rows(self.context, len(rows)) is not None:
                raise InputError("a boundary constraint holds NaN or infinity")
            return [
                replace(own, weight=own.weight * rows * own.where, where=True, source=task.id)
                for own in found
            ]
        return []

    def save(self) -> dict[str, Any]:
        """Return the state of the plan and its MMUs as plain data."""
        return {
            "time": self.time,
            "schedule": self.schedule.save(),
            "register": self.store.save(),
            "events": [event.plain() for event in self.events],
            "mmus": [mmu.create_checkpoint() for mmu in self._mmus],
        }

    def load(self, saved: dict[str, Any]) -> None:
        """Go back to a saved state. Instructions added since then are dropped."""
        self.schedule.load(saved["schedule"])
        if len(saved["mmus"]) > len(self._mmus):
            raise InputError("the checkpoint has an MMU that the plan lacks")
        self.store.load(saved["register"])
        self.time, self.events = saved["time"], [Event(**fields) for fields in saved["events"]]
        while len(self._mmus) > len(saved["mmus"]):
            self._mmus.pop().dispose()
        for mmu, checkpoint in zip(self._mmus, saved["mmus"], strict=True):
            mmu.restore_checkpoint(checkpoint)

    def dispose(self) -> None:
        """Dispose of every MMU, even if one of them raises."""
        failures = []
        while self._mmus:
            try:
                self._mmus.pop().dispose()
            except BaseException as error:
                failures.append(error)
        if failures:
            raise failures[0]

    def frame_context(
        self, outer: FrameContext, merged: MergedFrame, task: Task | None = None
    ) -> FrameContext:
        """Return the frame context so far. For a task, it has only the relevant constraints."""
        claims, up_to = list(merged.claims), task.rank if task else (math.inf, 0)
        # Offsets are layered on the solve of the whole batch.
        additive = task is not None and task.mmu.gives_offsets
        rows: Ints | None = None
        if task is not None and not additive and task.instruction.rows is not None:
            rows = np.flatnonzero(task.phase)

        def constraints() -> list[Constraint]:
            below = [weakened(found, claims, self.context.rig) for found in outer.constraints]
            return below + self.store.constraints(self.time, claims, up_to, rows)

        past = (outer.initial, outer.initial_world, outer.recent)
        so_far = ([*outer.events, *self.events], [*outer.manipulations, *merged.manipulations])
        now = (merged.pose, merged.posed, constraints)
        frame_context = FrameContext(
            self.context, outer.frame, *past, *now, *so_far, merged.planned, outer.intent, additive
        )
        is_served = additive and outer.intent is None
        if is_served and merged.pose is outer.current and not any(self.store.entries):
            # The client has solved it, from its previous solution.
            frame_context.constrained = outer.constrained
        return frame_context

    def _state(self, task: Task, rows: Ints, outer: FrameContext, merged: MergedFrame) -> State:
        return State(
            self.frame_context(outer, merged, task), task.instruction, rows, self._cue(task)
        )

    def _cue(self, task: Task) -> InstructionStatus:
        outer = self.outer

        def boundary() -> list[Constraint]:
            found, last = [], np.ones(len(task.phase), dtype=bool)
            for successor, rows in list(self.schedule.successors(task)):
                found += self.boundary(successor, rows)
                last &= ~rows
            beyond = outer.find_boundary() if outer and last.any() else []
            return found + [own.weighted(own.weight * last) for own in beyond]

        def covered() -> Mask:
            higher = [own.posed for own in self.schedule.tasks if own.rank > task.rank]
            return np.asarray(np.any([np.zeros_like(task.posed), *higher], axis=0))

        def others(row: int) -> list[tuple[object, bool]]:
            left = [own for own in self.schedule.tasks if own.phase[row] in (WAITING, RUNNING)]
            found = [(own.mmu, bool(own.phase[row] == RUNNING)) for own in left if own is not task]
            return [*found, *(outer.find_others(row) if outer else ())]

        self.schedule.refresh()
        status = (task.started, task.end_due, task.uncovered, task.suspended, task.notices)
        cue = InstructionStatus(*status, boundary, covered, others)
        if outer:
            cue.ends = np.minimum(cue.ends, outer.ends)
            cue.uncovered = cue.uncovered | outer.uncovered
            cue.suspended = inside = dict(cue.suspended)
            for source, rows in outer.suspended.items():
                id, _, inner = source.partition(".")
                if id == task.id:
                    inside[inner] = inside.get(inner, False) | rows
        return cue

    def _overhear(self, notice: Event) -> None:
        """Take in what an outer co-simulator has reported about one of these instructions."""
        id, _, inner = notice.source.partition(".")
        if id in self.schedule:
            world = int(self.context.worlds[notice.row])
            self.schedule.note(notice.source, notice.type, notice.time or 0.0, notice.row, world)
            if (task := self.schedule[id]).phase[notice.row] == RUNNING:
                task.notices.append(replace(notice, source=inner))

    def _start(self, task: Task, frame_context: FrameContext, merged: MergedFrame) -> bool:
        if (rows := self.schedule.starting(task, self.time)) is None:
            return False
        if task.mmu.on_demand and task.mmu.is_idle(frame_context.frame):
            return False
        if (down := is_suspended(self, task, rows)).any():
            task.refused[rows[down]] = self.time  # that time does not count toward its patience
            self._refuse(task, rows[down], frame_context)
            return True
        with self._guard(task, rows):
            task.started[rows] = (
                self.time if task.mmu.on_demand else np.minimum(task.start_due[rows], self.time)
            )
            answer = task.mmu.check_prerequisites(self._state(task, rows, frame_context, merged))
            ready = np.broadcast_to(np.asarray(answer, dtype=bool), rows.shape)
            ready = ready & (task.retry["barred"][rows] == 0)
            self._refuse(task, rows[~ready], frame_context)
            if (rows := rows[ready]).size:
                with self._guard(task, rows):
                    task.mmu.assign_instruction(self._state(task, rows, frame_context, merged))
                    types = np.where(task.retry["due"][rows], "retry", "start").tolist()
                    task.move(rows, RUNNING)
                    for row, type in zip(rows.tolist(), types, strict=True):
                        self.emit(task, Event(type, row, time=float(task.started[row])))
        return True

    def _refuse(self, task: Task, rows: Ints, frame_context: FrameContext) -> None:
        """Ask rows that are not ready again in the next frame."""
        task.started[rows] = (frame_context.frame + 1) / self.context.rate
        way = np.subtract(*(pose.translations[rows, 0] for pose in frame_context.recent))
        task.refused[rows[np.linalg.norm(way, axis=1) * self.context.rate > _WALKING]] = self.time
        task.refused[rows] = since = np.minimum(task.refused[rows], self.time)
        self.schedule.touch(task)
        patience = task.instruction.patience
        for row in rows[(self.time - since >= patience - SLACK) & ~task.tired[rows]].tolist():
            task.tired[row] = True
            self.emit(task, Event("stuck", row, unmet(patience)))

    def _stop(self, task: Task) -> bool:
        if (rows := self.schedule.ending(task, self.time)) is not None:
            self.abort(task, rows, "end")
        return rows is not None

    def _merge(self, task: Task, state: State, result: Result, merged: MergedFrame) -> Ints:
        """Merge a result, and return the rows that are done."""
        rows = state.rows
        if not isinstance(result, Result):
            raise InputError(f"do_step must return a Result, not {type(result).__name__}")
        if (broken := result.broken_rows(self.context, len(rows))) is not None:
            self._end(task, rows[broken], "error", message=_BROKEN)
            result = result.select(np.flatnonzero(~broken), len(rows))
            result.events = [event for event in result.events if event.row not in rows[broken]]
            rows = rows[~broken]
        if result.complete:
            self.store.set_all(task.id, task.rank, rows, result.constraints, self.time)
        else:
            for constraint in result.constraints:
                self.store.set(task.id, task.rank, rows, constraint, self.time)
        for role, chosen in result.releases(len(rows)).items() if result.release else ():
            self.store.release(role, rows[chosen], self.time)
        for event in result.events:
            self.emit(task, event)
        if result.claims is not None and result.pose is not None:
            result = completed(state.only(rows), result)
        merged.add(task, rows, result)
        if result.aborted is not False and np.any(result.aborted):
            self.abort(task, np.extract(np.broadcast_to(result.aborted, rows.shape), rows))
        if result.done is False:
            return rows[:0]
        return np.extract(np.broadcast_to(result.done, rows.shape), rows)
