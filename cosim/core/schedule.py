"""Which instructions wait, run or have ended, row by row."""

import math
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.core.conditions import Condition
from cosim.core.mmu import Instruction
from cosim.errors import InputError, unknown

ABSENT, WAITING, RUNNING, ENDED = range(4)
ENDINGS = ("end", "abort", "error")
_SLACK = 1e-9  # [s], so that rounding never costs a frame


class Task:
    """An instruction and how far each row has got with it.

    Attributes:
        rank: Its place in the order of a frame.
        phase: (A,) ABSENT, WAITING, RUNNING or ENDED.
        started: (A,) when it started [s].
        interrupted: (A,) where a claim suspends one of its constraints.
        running: The rows that are RUNNING.
    """

    def __init__(self, instruction: Instruction, order: int, size: int, added: float) -> None:
        self.instruction, self.id, self.mmu = instruction, instruction.id, instruction.mmu
        priority = instruction.priority
        self.rank = (self.mmu.priority if priority is None else priority, order)
        self.start = Condition.parse(instruction.start)
        self.end = None if instruction.end is None else Condition.parse(instruction.end)
        rows = np.arange(size) if instruction.rows is None else np.asarray(instruction.rows, int)
        if not rows.size or rows.min() < 0 or rows.max() >= size:
            raise InputError(f"the rows of {self.id!r} must be from 0 to {size - 1}")
        self.phase = np.full(size, ABSENT)
        self.phase[rows] = WAITING
        # Until it starts, this is the earliest time at which it may.
        self.started = np.full(size, added)
        self.interrupted = np.zeros(size, dtype=bool)
        self.running: Ints = rows[:0]
        self.start_due = self.end_due = np.full(size, math.inf)
        self.next_start = self.next_end = math.inf

    def move(self, rows: Ints, phase: int) -> None:
        """Put rows into another phase."""
        self.phase[rows] = phase
        self.running = np.flatnonzero(self.phase == RUNNING)


class Schedule:
    """The tasks of a plan in the order of a frame, and the events that they wait for."""

    def __init__(self, worlds: Ints, world_count: int) -> None:
        self.tasks: list[Task] = []
        self.began = np.zeros(len(worlds))
        self._worlds, self._world_count = worlds, world_count
        self._by_id: dict[str, Task] = {}
        # The first time of each event: a value for every row, then one for every world.
        self._first: dict[str, Floats] = {}
        self._stale = True

    def add(self, instruction: Instruction, time: float) -> Task:
        """Add an instruction that may start from `time` on."""
        if instruction.id in self._by_id:
            raise InputError(f"the plan already has an instruction {instruction.id!r}")
        task = Task(instruction, len(self.tasks), len(self._worlds), time)
        self._by_id[task.id] = task
        self.tasks = sorted([*self.tasks, task], key=lambda task: task.rank)
        self._stale = True
        return task

    def drop(self, task: Task) -> None:
        """Take a task out of the plan."""
        self.tasks = [other for other in self.tasks if other is not task]
        del self._by_id[task.id]

    def __getitem__(self, id: str) -> Task:
        if id not in self._by_id:
            raise InputError(unknown("instruction", id, self._by_id))
        return self._by_id[id]

    def note(self, source: str, type: str, time: float, row: int | None, world: int) -> None:
        """Record an event of a row, or of an avatar elsewhere in a world."""
        size = len(self._worlds)
        # However an instruction ends, whatever waits for its end goes on.
        for name in {type, "end" if type in ENDINGS else type}:
            if (first := self._first.get(key := f"{source}:{name}")) is None:
                first = self._first[key] = np.full(size + self._world_count, math.inf)
            for place in (size + world,) if row is None else (size + world, row):
                first[place] = min(first[place], time)
        self._stale = True

    def times(self, source: str, type: str) -> Floats:
        """Return (A,) when each row's event came; without that instruction, its world's."""
        size = len(self._worlds)
        if (first := self._first.get(f"{source}:{type}")) is None:
            return np.full(size, math.inf)
        owner = self._by_id.get(source.partition(".")[0])
        own = owner.phase != ABSENT if owner else False
        return np.where(own, first[:size], first[size + self._worlds])

    def touch(self) -> None:
        """Say that phases or times have changed."""
        self._stale = True

    def starting(self, task: Task, time: float) -> Ints | None:
        """Return the waiting rows whose start condition holds, if there are any."""
        self._refresh()
        if task.next_start > time + _SLACK:
            return None
        return np.flatnonzero(task.start_due <= time + _SLACK)

    def ending(self, task: Task, time: float) -> Ints | None:
        """Return the running rows whose end condition holds, if there are any."""
        self._refresh()
        if task.next_end > time + _SLACK:
            return None
        return np.flatnonzero(task.end_due <= time + _SLACK)

    def save(self) -> dict[str, Any]:
        """Return the state as plain data."""
        tasks = {task.id: [task.phase, task.started, task.interrupted] for task in self.tasks}
        return {"tasks": tasks, "first": self._first, "began": self.began}

    def load(self, saved: dict[str, Any]) -> None:
        """Go back to a saved state. Tasks added since then are dropped."""
        if missing := [id for id in saved["tasks"] if id not in self._by_id]:
            raise InputError(
                f"the checkpoint has an instruction {missing[0]!r} that the plan lacks"
            )
        for task in self.tasks:
            if task.id not in saved["tasks"]:
                self.drop(task)
        for task in self.tasks:
            task.phase, task.started, task.interrupted = saved["tasks"][task.id]
            task.running = np.flatnonzero(task.phase == RUNNING)
        self._first, self.began, self._stale = saved["first"], saved["began"], True

    def _refresh(self) -> None:
        if not self._stale:
            return
        self._stale = False
        for task in self.tasks:
            task.next_start = task.next_end = math.inf
            if (waiting := task.phase == WAITING).any():
                due = np.maximum(task.start.due(self.times, self.began), task.started)
                task.start_due = np.where(waiting, due, math.inf)
                task.next_start = float(task.start_due.min())
            if task.end and task.running.size:
                due = task.end.due(self.times, self.began)
                task.end_due = np.where(task.phase == RUNNING, due, math.inf)
                task.next_end = float(task.end_due.min())
