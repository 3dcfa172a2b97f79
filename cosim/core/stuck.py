"""Finds instructions that can never start, and says why."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.core.events import Event
from cosim.core.task import ABSENT, ENDED, RUNNING, WAITING, Task

if TYPE_CHECKING:
    from cosim.core.schedule import Schedule

Awaited = tuple[str, str]


def find_stuck(schedule: "Schedule") -> Iterator[tuple[Task, Event]]:
    """Yield an event for each row that is newly stuck, and for each name that means nothing.

    The instruction goes on waiting, since what it needs may yet be added.
    """
    outlook = _Outlook(schedule)
    for task in schedule.tasks:
        stuck = (task.phase == WAITING) & ~outlook.may_run[task.id]
        for row in (
            np.flatnonzero(stuck > task.stuck).tolist() if not task.instruction.optional else ()
        ):
            yield task, Event("stuck", row, outlook.explain(task, row))
        task.stuck = stuck
        if task.is_new:
            task.is_new = False
            for condition, rows in (
                (task.start, ~stuck | task.instruction.optional),
                (task.end, True),
            ):
                for source in dict.fromkeys(s for s, _ in condition.events()) if condition else ():
                    if cause := schedule.unknown(source):
                        for row in np.flatnonzero((task.phase != ABSENT) & rows).tolist():
                            yield (
                                task,
                                Event("warning", row, {"message": f"a condition names {cause}"}),
                            )


def find_waiting(schedule: "Schedule", time: float) -> Iterator[tuple[Task, Event]]:
    """Yield an event for each row that has not started, which says what it waits for."""
    outlook = _Outlook(schedule)
    for task in (task for task in schedule.tasks if not task.instruction.optional):
        for row in np.flatnonzero(task.phase == WAITING).tolist():
            details: dict[str, Any]
            if task.refused[row] < math.inf:
                details = unmet(time - task.refused[row])
            elif not outlook.may_run[task.id][row]:
                details = outlook.explain(task, row)
            elif (due := task.start_due[row]) < math.inf:
                details = {"reason": "time", "on": [], "message": f"it starts at {due:g} s"}
            else:
                events = [e for e in task.start.events() if schedule.times(*e)[row] == math.inf]
                on = _names(events)
                details = {"reason": "event", "on": on, "message": f"it waits for {_list(on)}"}
            yield task, Event("waiting", row, details)


def unmet(seconds: float) -> dict[str, Any]:
    """Return the details of an instruction whose MMU is not ready."""
    message = f"its prerequisites have not been met for {seconds:.3g} s"
    return {"reason": "prerequisites", "on": [], "message": message}


class _Outlook:
    """Where each task runs or may yet run, supposing that whatever runs may send any event."""

    def __init__(self, schedule: "Schedule") -> None:
        self._schedule = schedule
        self.may_run = {task.id: task.phase == RUNNING for task in schedule.tasks}
        waiting = deque(task for task in schedule.tasks if (task.phase == WAITING).any())
        followers = defaultdict(list)
        for task in waiting:
            for source, _ in task.start.events():
                followers[source.partition(".")[0]].append(task)
        while waiting:
            task = waiting.popleft()
            due = task.start.due(self._earliest, np.zeros(len(task.phase)))
            may = (task.phase == RUNNING) | ((task.phase == WAITING) & (due < math.inf))
            if (may > self.may_run[task.id]).any():
                self.may_run[task.id] = may
                waiting += followers[task.id]

    def explain(self, task: Task, row: int) -> dict[str, Any]:
        """Say why a row of a task can never start."""
        blocked = self._blocked(task, row)
        on = _names(blocked)
        if causes := [cause for source, _ in blocked if (cause := self._schedule.unknown(source))]:
            reason, message = "unknown", f"it waits for {_list(on)}, but there is {causes[0]}"
        elif cycle := self._cycle(task, row):
            reason, message = "cycle", f"it waits in a cycle: {' → '.join(cycle)}"
        else:
            owner = self._schedule[blocked[0][0].partition(".")[0]]
            why = "has ended without it" if owner.phase[row] == ENDED else "will not run"
            reason, message = "never", f"it waits for {on[0]}, but {owner.id} {why}"
        return {"reason": reason, "on": on, "message": message}

    def _earliest(self, source: str, type: str) -> Floats:
        return np.where(self._may_come(source, type), 0.0, math.inf)

    def _may_come(self, source: str, type: str) -> Mask:
        schedule, id = self._schedule, source.partition(".")[0]
        came = schedule.times(source, type) < math.inf
        if schedule.unknown(source):
            return came
        if id not in self.may_run:
            return came | True
        own = self.may_run[id]
        in_world = np.isin(schedule.worlds, schedule.worlds[own]) | (id in schedule.elsewhere)
        return came | np.where(schedule[id].phase == ABSENT, in_world, own)

    def _blocked(self, task: Task, row: int) -> list[Awaited]:
        return [event for event in task.start.events() if not self._may_come(*event)[row]]

    def _cycle(self, task: Task, row: int) -> list[str]:
        """Return the shortest round of waiting from a task back to it, if there is one."""
        ways, seen = deque([[task.id]]), set()
        while ways:
            way = ways.popleft()
            for source, _ in self._blocked(self._schedule[way[-1]], row):
                id = source.partition(".")[0]
                if id == task.id:
                    return [*way, id]
                if id in self.may_run and id not in seen and self._schedule[id].phase[row] != ENDED:
                    seen.add(id)
                    ways.append([*way, id])
        return []


def _names(events: list[Awaited]) -> list[str]:
    return [f"{source}:{type}" for source, type in dict.fromkeys(events)]


def _list(names: list[str]) -> str:
    return ", ".join(names[:5]) + ", ..." * (len(names) > 5)
