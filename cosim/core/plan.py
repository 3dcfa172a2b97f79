"""Runs a plan's instructions through one frame, lowest priority first."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body.pose import Pose
from cosim.core.constraints import Constraint
from cosim.core.events import Event
from cosim.core.mmu import MMU, Instruction
from cosim.core.register import Claim, Register, weakened
from cosim.core.schedule import ENDED, RUNNING, WAITING, Schedule, Task
from cosim.core.state import Context, Moment, Result, State
from cosim.errors import InputError, RunError

_log = logging.getLogger("cosim")


@dataclass(eq=False)
class Merged:
    """What the instructions of a frame have made so far, for all rows.

    Attributes:
        pose: The merged pose, before the optimiser.
        planned: The same without what was done to claimed joints.
        claims: The claims, lowest first.
    """

    pose: Pose
    planned: Pose
    claims: list[Claim] = field(default_factory=list)

    def claimed(self) -> Floats:
        """Return the (A, J) strongest claim on each joint."""
        weights = self.claims[0].weights
        for claim in self.claims[1:]:
            weights = np.maximum(weights, claim.weights)
        return weights


class Plan:
    """Instructions, their constraints and their events."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.schedule = Schedule(context.worlds, len(context.scene.solids))
        self.register = Register(context.rig)
        self.events: list[Event] = []
        self.time = 0.0
        self._mmus: list[MMU] = []

    def add(self, instruction: Instruction) -> None:
        """Add an instruction, and initialise its MMU if it is new to the plan."""
        task = self.schedule.add(instruction, self.time)
        if not any(mmu is task.mmu for mmu in self._mmus):
            self._mmus.append(task.mmu)
            try:
                task.mmu.initialize(self.context)
            except Exception:
                self._mmus.pop()
                self.schedule.drop(task)
                raise

    def abort(self, task: Task, rows: Ints) -> None:
        """End an instruction early for those of the rows that still have it."""
        if (running := rows[task.phase[rows] == RUNNING]).size:
            with self._guard(task, running):
                task.mmu.abort(task.instruction, running)
        self._end(task, rows, "abort")

    def run(self, moment: Moment) -> Merged:
        """Make one frame on top of `moment.current`."""
        self.time = moment.frame / self.context.rate
        merged = Merged(moment.current, moment.current)
        # A start can be what another instruction waits for, whatever their order.
        while sum(self._start(task, moment, merged) for task in self.schedule.tasks):
            pass
        ended = []
        for task in self.schedule.tasks:
            if task.running.size:
                with self._guard(task, task.running):
                    state = self._state(task, task.running, moment, merged)
                    result = task.mmu.do_step(state)
                    self._merge(task, state.rows, result, merged)
                    if result.done is not False:
                        ended.append(
                            (task, state.rows[np.broadcast_to(result.done, state.rows.shape)])
                        )
        self._review(moment, merged)
        for task, rows in ended:
            self._end(task, rows, "end")
        while sum(self._stop(task) for task in self.schedule.tasks):
            pass
        return merged

    def take_events(self) -> list[Event]:
        """Return the events since the last call."""
        events, self.events = self.events, []
        return events

    def save(self) -> dict[str, Any]:
        """Return the state of the plan and its MMUs as plain data."""
        return {
            "time": self.time,
            "schedule": self.schedule.save(),
            "register": self.register.save(),
            "events": [{**vars(event), "details": dict(event.details)} for event in self.events],
            "mmus": [mmu.create_checkpoint() for mmu in self._mmus],
        }

    def load(self, saved: dict[str, Any]) -> None:
        """Go back to a saved state. Instructions added since then are dropped."""
        self.schedule.load(saved["schedule"])
        self.register.load(saved["register"])
        self.time, self.events = saved["time"], [Event(**fields) for fields in saved["events"]]
        while len(self._mmus) > len(saved["mmus"]):
            self._mmus.pop().dispose()
        for mmu, checkpoint in zip(self._mmus, saved["mmus"], strict=True):
            mmu.restore_checkpoint(checkpoint)

    def dispose(self) -> None:
        """Dispose of every MMU, even if one of them raises."""
        if self._mmus:
            try:
                self._mmus.pop().dispose()
            finally:
                self.dispose()

    def _state(self, task: Task, rows: Ints, outer: Moment, merged: Merged) -> State:
        claims = list(merged.claims)

        def constraints() -> list[Constraint]:
            below = [weakened(found, claims, self.context.rig) for found in outer.constraints]
            return below + self.register.constraints(self.time, claims, task.rank)

        moment = Moment(
            self.context, outer.frame, outer.initial, outer.initial_world, merged.pose, constraints
        )
        return State(moment, task.instruction, rows, task.started, task.interrupted)

    def _start(self, task: Task, moment: Moment, merged: Merged) -> bool:
        if (rows := self.schedule.starting(task, self.time)) is None:
            return False
        with self._guard(task, rows):
            task.started[rows] = np.minimum(task.start_due[rows], self.time)
            answer = task.mmu.check_prerequisites(self._state(task, rows, moment, merged))
            ready = np.broadcast_to(np.asarray(answer, dtype=bool), rows.shape)
            # Rows that are not ready are asked again in the next frame.
            task.started[rows[~ready]] = (moment.frame + 1) / self.context.rate
            self.schedule.touch()
            if (rows := rows[ready]).size:
                task.mmu.assign_instruction(self._state(task, rows, moment, merged))
                task.move(rows, RUNNING)
                for row in rows.tolist():
                    self._emit(task, Event("start", row, time=float(task.started[row])))
        return True

    def _stop(self, task: Task) -> bool:
        if (rows := self.schedule.ending(task, self.time)) is None:
            return False
        with self._guard(task, rows):
            task.mmu.abort(task.instruction, rows)
        self._end(task, rows, "end")
        return True

    def _merge(self, task: Task, rows: Ints, result: Result, merged: Merged) -> None:
        size, joints, _ = merged.pose.data.shape
        if not isinstance(result, Result):
            raise InputError(f"do_step must return a Result, not {type(result).__name__}")
        if result.pose is not None and result.pose.data.shape != (len(rows), joints, 7):
            expected = (len(rows), joints, 7)
            raise InputError(f"the pose has the shape {result.pose.data.shape}, not {expected}")
        if (broken := result.broken_rows(len(rows))) is not None:
            self._end(task, rows[broken], "error", message="the MMU returned NaN or infinity")
            result, rows = result.select(np.flatnonzero(~broken)), rows[~broken]
        for constraint in result.constraints:
            self.register.set(task.id, task.rank, rows, constraint)
        for role in result.release:
            self.register.release(role, rows, self.time)
        for event in result.events:
            self._emit(task, event)
        if result.claims is not None:
            weights = np.zeros((size, joints))
            weights[rows] = result.claims
            merged.claims.append(Claim(task.id, task.rank, weights))
        if result.pose is not None:
            pose = merged.pose.copy() if len(rows) < size else Pose(np.empty((size, joints, 7)))
            pose.data[rows if len(rows) < size else slice(None)] = result.pose.data
            merged.pose = pose
            merged.planned = (
                pose.blend(merged.planned, merged.claimed() > 0) if merged.claims else pose
            )

    def _review(self, moment: Moment, merged: Merged) -> None:
        """Tell the owners of newly suspended constraints."""
        hit = self.register.review(self.time, merged.claims, moment.initial, moment.initial_world)
        for task in self.schedule.tasks:
            if task.id in hit:
                now, claimant = hit[task.id]
                for row in np.flatnonzero(now > task.interrupted).tolist():
                    self._emit(task, Event("interrupted", row, {"by": claimant}))
                task.interrupted = now
            elif task.running.size:
                task.interrupted.fill(False)

    def _end(self, task: Task, rows: Ints, type: str, **details: str) -> None:
        rows = rows[(task.phase[rows] == WAITING) | (task.phase[rows] == RUNNING)]
        if rows.size:
            task.move(rows, ENDED)
            self.register.orphan(task.id, rows, self.time)
            for row in rows.tolist():
                self._emit(task, Event(type, row, details))

    def _emit(self, task: Task, event: Event) -> None:
        time = self.time if event.time is None else event.time
        source = f"{task.id}.{event.source}" if event.source else task.id
        row = int(event.row)
        name = self.context.names[row]
        self.events.append(replace(event, row=row, time=time, source=source, avatar=name))
        self.schedule.note(source, event.type, time, row, int(self.context.worlds[row]))

    @contextmanager
    def _guard(self, task: Task, rows: Ints) -> Iterator[None]:
        """Let an MMU's exception end its own instruction and nothing else."""
        try:
            yield
        except RunError:
            raise
        except Exception as error:
            _log.debug("instruction %s failed", task.id, exc_info=True)
            self._end(task, rows, "error", message=f"{type(error).__name__}: {error}")
