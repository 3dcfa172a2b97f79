"""Finds instructions that can never start, and says why."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.core.conditions import Condition
from cosim.core.events import ENDINGS, Event
from cosim.core.lifecycle import Lifecycle
from cosim.core.schedule import Schedule
from cosim.core.suspension import is_suspended
from cosim.core.task import ABSENT, ENDED, RUNNING, WAITING, Task

Awaited = tuple[str, str]


def find_stuck(schedule: Schedule) -> Iterator[tuple[Task, Event]]:
    """Yield an event for each newly stuck row, and for each unknown name in a condition.

    The instruction goes on waiting, since what it needs may yet be added.
    """
    analysis = _Reachability(schedule)
    for task in schedule.tasks:
        stuck = (task.phase == WAITING) & ~analysis.may_run[task.id]
        if not task.instruction.optional:
            for row in np.flatnonzero(stuck > task.stuck).tolist():
                yield task, Event("stuck", row, analysis.explain(task, row))
        task.stuck = stuck
        if task.is_new:
            task.is_new = False
            yield from _deadlocks(schedule, task, analysis)
            present = task.phase != ABSENT
            # A stuck row's event already reports the unknown name.
            untold = present & (~stuck | task.instruction.optional)
            yield from _unknown_names(schedule, task, task.start, untold)
            if task.end:
                yield from _unknown_names(schedule, task, task.end, present)


def find_waiting(plan: Lifecycle, time: float) -> Iterator[tuple[Task, Event]]:
    """Yield an event for each row that has not started, which says what it waits for."""
    analysis = _Reachability(schedule := plan.schedule)
    for task in (task for task in schedule.tasks if not task.instruction.optional):
        for row in np.flatnonzero(task.phase == WAITING).tolist():
            details: dict[str, Any]
            if task.refused[row] < math.inf:
                details = unmet(time - task.refused[row])
                if is_suspended(plan, task, np.array([row]))[0]:
                    details["message"] = "its body has fallen, and is not up again"
            elif not analysis.may_run[task.id][row]:
                details = analysis.explain(task, row)
            elif (due := task.start_due[row]) < math.inf:
                details = {"reason": "time", "on": [], "message": f"it starts at {due:g} s"}
            else:
                events = [e for e in task.start.events() if schedule.times(*e)[row] == math.inf]
                on = _names(events)
                details = {"reason": "event", "on": on, "message": f"it waits for {_list(on)}"}
            yield task, Event("waiting", row, details)
        for row in analysis.endless(task).tolist():
            on = _names(analysis.blocked(task.end, row))
            if task.phase[row] == RUNNING and _is_awaited(schedule, task):
                message = f"it was to end at {_list(on)}, which can no longer come"
                yield task, Event("waiting", row, {"reason": "end", "on": on, "message": message})


def unmet(seconds: float) -> dict[str, Any]:
    """Return the details of an instruction whose MMU is not ready."""
    message = f"its prerequisites have not been met for {seconds:.3g} s"
    return {"reason": "prerequisites", "on": [], "message": message}


def _unknown_names(
    schedule: Schedule, task: Task, condition: Condition, rows: Mask
) -> Iterator[tuple[Task, Event]]:
    """Yield a warning for (A,) rows, for each source in a condition that is no instruction."""
    for source in dict.fromkeys(source for source, _ in condition.events()):
        if cause := schedule.unknown(source):
            for row in np.flatnonzero(rows).tolist():
                yield task, Event("warning", row, {"message": f"a condition names {cause}"})


def _deadlocks(
    schedule: Schedule, task: Task, analysis: "_Reachability"
) -> Iterator[tuple[Task, Event]]:
    """Yield a warning for each row whose end condition needs that very end."""
    if not task.end or all(event == (task.id, "start") for event in task.end.events()):
        return
    if not (_is_awaited(schedule, task) or task.id in dict(task.end.events())):
        return
    rows = np.setdiff1d(_Reachability(schedule, task.id).endless(task), analysis.endless(task))
    on = _list(_names(list(task.end.events())))
    for row in rows.tolist():
        message = f"its end condition waits in a cycle: {on} cannot come until it has ended"
        yield task, Event("warning", row, {"message": message})


def _is_awaited(schedule: Schedule, task: Task) -> bool:
    waiting = (other for other in schedule.tasks if WAITING in other.phase)
    return any(source == task.id for other in waiting for source, _ in other.start.events())


class _Reachability:
    """Reachability analysis: where each task may still run, if running ones may emit any event.

    `unending` names a task that is assumed never to end.
    """

    def __init__(self, schedule: Schedule, unending: str = "") -> None:
        self._schedule, self._unending = schedule, unending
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

    def endless(self, task: Task) -> Ints:
        """Return the rows that may run, and whose end condition can never hold."""
        if task.end is None:
            return np.zeros(0, dtype=np.int64)
        due = task.end.due(self._earliest, np.zeros(len(task.phase)))
        return np.flatnonzero(self.may_run[task.id] & (due == math.inf))

    def blocked(self, condition: Condition | None, row: int) -> list[Awaited]:
        """Return those of a condition's events that can never come for a row."""
        events = condition.events() if condition else ()
        return [event for event in events if not self._may_come(*event)[row]]

    def explain(self, task: Task, row: int) -> dict[str, Any]:
        """Say why a row of a task can never start."""
        blocked = self.blocked(task.start, row)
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
        if schedule.unknown(source) or (source == self._unending and type in ("done", *ENDINGS)):
            return came
        if id not in self.may_run:
            return np.ones_like(came)  # it is another co-simulator's, and may come at any time
        own = self.may_run[id]
        in_world = np.isin(schedule.worlds, schedule.worlds[own]) | (id in schedule.elsewhere)
        return came | np.where(schedule[id].phase == ABSENT, in_world, own)

    def _cycle(self, task: Task, row: int) -> list[str]:
        """Return the shortest wait-for cycle through a task, if there is one."""
        ways, seen = deque([[task.id]]), set()
        while ways:
            way = ways.popleft()
            for source, _ in self.blocked(self._schedule[way[-1]].start, row):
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
