"""Which instructions wait, run or have ended, row by row."""

import math
from bisect import insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.core.events import ENDINGS, heard_as
from cosim.core.mmu import Instruction
from cosim.core.task import ABSENT, RUNNING, WAITING, Task
from cosim.errors import InputError, unknown

SLACK = 1e-9  # [s], so that rounding never costs a frame


class Schedule:
    """The tasks of a plan in the order of a frame, and the events that they wait for.

    Attributes:
        began: (A,) the time from which each row's plan counts [s].
        delays: (A,) how much later its delayed instructions count [s].
        elsewhere: The ids of other co-simulators' instructions, whose events it may hear.
        personal: Those of them that every row has for itself, such as its body.
        needs_deadlock_check: Whether a task was added or has ended since the last deadlock check.
        contacts: By row, the object that its last `contact` event named, and when [s].
    """

    def __init__(self, worlds: Ints, world_count: int, elsewhere: Sequence[str] = ()) -> None:
        self.tasks: list[Task] = []
        self.worlds, self.began, self.elsewhere = worlds, np.zeros(len(worlds)), set(elsewhere)
        self.needs_deadlock_check, self.delays = False, np.zeros(len(worlds))
        self.personal: set[str] = set()
        self._world_count = world_count
        self._by_id: dict[str, Task] = {}
        # The first time of each event: a value for every row, then one for every world.
        self._first: dict[str, Floats] = {}
        self.contacts: dict[int, tuple[str, float]] = {}
        self._stale: set[Task] = set()  # the tasks whose due times may have changed
        self._listeners: dict[str, list[Task]] = defaultdict(list)  # by the id that they name
        self._present: Mask | None = None  # (A, T) where each row has each task

    def prepare(self, instruction: Instruction, time: float) -> Task:
        """Check an instruction that may start from `time` on, and return a task to `add`."""
        if instruction.id in self._by_id:
            raise InputError(f"the plan already has an instruction {instruction.id!r}")
        return Task(instruction, len(self.tasks), len(self.worlds), time)

    def add(self, task: Task) -> None:
        """Put a task into the plan."""
        self._by_id[task.id] = task
        insort(tasks := self.tasks.copy(), task, key=lambda task: task.rank)
        self.tasks, self._present, self.needs_deadlock_check = tasks, None, True
        self._listen(task)
        self._stale.update([task, *self._listeners[task.id]])

    def restart(self, rows: Ints, times: Floats) -> None:
        """Let some rows go through the whole plan, counted from (R,) times [s]."""
        for task in self.tasks:
            again = rows[(task.phase[rows] != ABSENT) & (self.began[rows] < math.inf)]
            task.move(again, WAITING)
        for first in self._first.values():
            first[rows[self.began[rows] < math.inf]] = math.inf
        self.began[rows], self.needs_deadlock_check = times, True
        self.touch()

    def __contains__(self, id: str) -> bool:
        return id in self._by_id

    def __getitem__(self, id: str) -> Task:
        if id not in self._by_id:
            raise InputError(unknown("instruction", id, self._by_id))
        return self._by_id[id]

    def is_gradual(self, source: str) -> bool:
        """Say whether a constraint's source is an instruction whose MMU is `gradual`."""
        task = self._by_id.get(source.partition(".")[0])
        return task is not None and task.mmu.gradual

    def unknown(self, source: str) -> str:
        """Return an error message if a source names no instruction, and otherwise ""."""
        id, _, inner = source.partition(".")
        if id in self.elsewhere:
            return ""
        if id not in self._by_id:
            return unknown("instruction", id, [*self._by_id, *sorted(self.elsewhere)])
        known = self._by_id[id].mmu.inner_ids() if inner else None
        if known is None or inner.partition(".")[0] in known:
            return ""
        return unknown("instruction", source, [f"{id}.{own}" for own in known])

    def note(self, source: str, type: str, time: float, row: int | None, world: int) -> None:
        """Record an event of a row, or of an avatar elsewhere in a world."""
        size = len(self.worlds)
        for name in heard_as(type):
            if (first := self._first.get(key := f"{source}:{name}")) is None:
                first = self._first[key] = np.full(size + self._world_count, math.inf)
            for place in (size + world,) if row is None else (size + world, row):
                first[place] = min(first[place], time)
        id = source.partition(".")[0]
        self._stale.update(self._listeners.get(id, ()))
        if task := self._by_id.get(id):
            self._stale.add(task)
            if type == "end" and source != id and row is not None:
                task.tries.pop(row, None)  # a nested plan has got a step further
        self.needs_deadlock_check |= type in ENDINGS

    def forget(self, prefixes: tuple[str, ...]) -> None:
        """Forget past events whose "source:type" begins with any of the prefixes."""
        self._first = {key: own for key, own in self._first.items() if not key.startswith(prefixes)}
        self.touch()

    def unfinished(self, task: Task, row: int) -> list[str]:
        """Return the sources inside a task whose end has not come for a row."""
        sources = [f"{task.id}.{inner}" for inner in task.mmu.inner_ids() or ()]
        return [source for source in sources if self.times(source, "end")[row] == math.inf]

    def times(self, source: str, type: str) -> Floats:
        """Return (A,) each row's first time of an event; its world's if it lacks that task."""
        size = len(self.worlds)
        if (first := self._first.get(f"{source}:{type}")) is None:
            return np.full(size, math.inf)
        owner = self._by_id.get(source.partition(".")[0])
        own = owner.phase != ABSENT if owner else source in self.personal
        return np.where(own, first[:size], first[size + self.worlds])

    def touch(self, task: Task | None = None) -> None:
        """Mark the due times of one task, or of all, as stale."""
        self._stale.update(self.tasks if task is None else [task])

    def starting(self, task: Task, time: float) -> Ints | None:
        """Return the waiting rows whose start condition holds, if there are any."""
        self.refresh()
        if not task.next_start <= time + SLACK:
            return None
        return np.flatnonzero(task.start_due <= time + SLACK)

    def ending(self, task: Task, time: float) -> Ints | None:
        """Return the running or refused rows whose end condition holds, if there are any."""
        self.refresh()
        if not task.next_end <= time + SLACK:
            return None
        return np.flatnonzero(task.end_due <= time + SLACK)

    def successors(self, task: Task) -> Iterator[tuple[Task, Mask]]:
        """Yield the tasks that wait for one's end, or for the time of it, with (A,) where."""
        self.refresh()
        if self._present is None:
            self._present = np.column_stack([own.phase != ABSENT for own in self.tasks])
        for index in np.flatnonzero(self._present[task.phase != ABSENT].any(axis=0)).tolist():
            other = self.tasks[index]
            rows = (other.phase == WAITING) & (other is not task)
            if not {(task.id, "end"), (task.id, "done")} & {*other.start.events()}:
                rows &= np.isclose(other.start_due, task.end_due) & (task.end_due < math.inf)
            if rows.any():
                yield other, rows

    def save(self) -> dict[str, Any]:
        """Return the state as plain data."""
        tasks = {task.id: task.save() for task in self.tasks}
        saved = {
            "tasks": tasks,
            "first": self._first,
            "began": self.began,
            "doubt": self.needs_deadlock_check,
        }
        return saved | {"contacts": self.contacts}

    def load(self, saved: dict[str, Any]) -> None:
        """Go back to a saved state. Tasks added since then are dropped."""
        if missing := [id for id in saved["tasks"] if id not in self._by_id]:
            raise InputError(
                f"the checkpoint has an instruction {missing[0]!r} that the plan lacks; "
                "assign it first"
            )
        for id, own in saved["tasks"].items():
            if own["mmu"] != (found := type(self._by_id[id].mmu).__name__):
                raise InputError(f"in the checkpoint, {id!r} is run by {own['mmu']}, not {found}")
        self.tasks = [task for task in self.tasks if task.id in saved["tasks"]]
        self._by_id = {id: task for id, task in self._by_id.items() if id in saved["tasks"]}
        self._listeners.clear()
        for task in self.tasks:
            task.load(saved["tasks"][task.id])
            self._listen(task)
        self._first, self.began, self.needs_deadlock_check = (
            saved["first"],
            saved["began"],
            saved["doubt"],
        )
        self.contacts, self._present, self._stale = saved.get("contacts", {}), None, {*self.tasks}

    def refresh(self) -> None:
        """Bring the tasks' due times up to date."""
        if not self._stale:
            return
        stale, self._stale, never = self._stale, set(), np.full(len(self.worlds), math.inf)
        for task in stale:
            task.next_start = task.next_end = math.inf
            task.start_due = task.end_due = never
            began = self.began + self.delays * task.instruction.delayed
            if (waiting := task.phase == WAITING).any():
                due = np.maximum(task.start.due(self.times, began), np.maximum(task.started, began))
                task.start_due = np.where(waiting, due, math.inf)
                task.next_start = float(task.start_due.min())
            if task.end and (rows := (task.phase == RUNNING) | (task.refused < math.inf)).any():
                task.end_due = np.where(rows, task.end.due(self.times, began), math.inf)
                task.next_end = float(task.end_due.min())

    def _listen(self, task: Task) -> None:
        events = [*task.start.events(), *(task.end.events() if task.end else ())]
        for id in {source.partition(".")[0] for source, _ in events}:
            self._listeners[id].append(task)
