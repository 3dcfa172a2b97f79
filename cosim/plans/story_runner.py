"""Runs a story's state machine between the frames of its co-simulators."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cosim.arrays import Floats
from cosim.core.conditions import Condition
from cosim.core.cosimulator import CoSimulator
from cosim.core.events import Event, heard_as
from cosim.core.schedule import SLACK, Schedule
from cosim.core.task import ABSENT, ENDED, WAITING, Task
from cosim.errors import InputError
from cosim.plans.story import Story


class StoryRunner:
    """The state of a running story.

    The steps of all acts are in the plans from the start, as `Story.steps` gives them, and are
    marked as ended until their act is entered. So a branch that is not taken is never reported, and
    a loop does not make a plan grow.

    Args:
        story: The story to run.
        simulators: The co-simulators of one world. Each has the acts among its `elsewhere`.
        seed: For the random branches.
        crowds: By avatar, a second name that conditions may call it by.

    Attributes:
        act: The active act, or None before the first and after the last.
    """

    def __init__(
        self,
        story: Story,
        simulators: Sequence[CoSimulator],
        seed: int = 0,
        crowds: Mapping[str, str] | None = None,
    ) -> None:
        self.story = story
        self.act: str | None = None
        self._simulators, self._seed, self._crowds = simulators, seed, crowds or {}
        self._taken: dict[str, int] = {}
        self._heard: dict[str, float] = {}  # the first time of each event in this visit [s]
        self._entered, self._due, self._route = 0.0, math.inf, ""
        self._exits = {
            act: {
                id: Condition.parse(f"{act}:end" if route.when is None else route.when)
                for id, route in story.exits(act).items()
            }
            for act in story.acts
        }
        self._awaited: dict[str, set[str]] = {act: set() for act in story.acts}
        for act, awaited in self._awaited.items():
            conditions = list(self._exits[act].values())
            for _, task in self._tasks(act):
                task.move(np.flatnonzero(task.phase != ABSENT), ENDED)
                conditions += [task.start, task.end or Condition()]
            sources = {source for own in conditions for source, _ in own.events()}
            awaited |= sources | {source.removeprefix(f"{act}.") for source in sources}

    def begin(self) -> list[Event]:
        """Enter the first act, before frame 0."""
        events = [self._enter(next(iter(self.story.acts)), 0.0, {})]
        return events + self._go_on(0.0, {self.act})

    def follow(self, events: Iterable[Event], time: float) -> list[Event]:
        """Process the events of the frame at a time [s], and return the story's own events."""
        news = False
        for event in events if self.act else ():
            self._hear(event)
            news = True
        return self._go_on(time, set()) if news or self._due <= time + SLACK else []

    def save(self) -> dict[str, Any]:
        """Return the state as plain data."""
        names = ("act", "_taken", "_heard", "_entered", "_due", "_route")
        return {name: getattr(self, name) for name in names}

    def load(self, saved: Any) -> None:
        """Restore a saved state."""
        alike = isinstance(saved, dict) and saved.keys() == self.save().keys()
        if not alike or saved["act"] not in (None, *self.story.acts):
            raise InputError("the checkpoint is of another story")
        vars(self).update(saved)

    def _go_on(self, time: float, entered: set[str | None]) -> list[Event]:
        """Take the routes that are due. An act is entered at most once a frame, so loops end."""
        events = []
        while (act := self.act) is not None:
            if f"{act}:end" not in self._heard and self._is_over(act):
                events.append(self._tell(Event("end", 0, {}, time, act)))
            if not self._exits[act] and f"{act}:end" in self._heard:
                return events + self._leave(act, time, {})
            self._choose(act)
            if self._due > time + SLACK:
                break
            id, count = self._route, self._taken.get(self._route, 0)
            if (to := self.story.routes[id].draw(self._seed, id, count)) in entered:
                break
            self._taken[id] = count + 1
            entered.add(to)
            events += self._leave(act, time, {"route": id, "to": to})
            events.append(self._enter(to, time, {"route": id, "from": act}))
        return events

    def _enter(self, act: str, time: float, details: dict[str, str]) -> Event:
        self.act, self._entered, self._heard = act, time, {}
        own = (f"{act}.", *(f"{act}-{id}{mark}" for id in self.story.acts[act] for mark in ":."))
        for simulator in self._simulators:
            simulator.plan.schedule.forget(own)
        for schedule, task in self._tasks(act):
            task.move(np.flatnonzero(task.phase != ABSENT), WAITING)
            task.started[:], task.stuck[:], task.notices = time, False, []
            schedule.needs_deadlock_check = True
        return self._tell(Event("enter", 0, details, time, act))

    def _leave(self, act: str, time: float, details: dict[str, str]) -> list[Event]:
        """Abort an act's remaining steps, and report that now so that no later visit sees it."""
        self.act, self._due, events = None, math.inf, []
        for simulator in self._simulators:
            for id in self.story.acts[act]:
                if f"{act}-{id}" in simulator.plan.schedule:
                    simulator.cancel(f"{act}-{id}")
            aborts = simulator.plan.take_events()
            for other in (other for other in self._simulators if other is not simulator):
                for event in aborts:
                    other.hear(event)
            events += aborts
        return [*events, self._tell(Event("leave", 0, details, time, act))]

    def _tell(self, event: Event) -> Event:
        for simulator in self._simulators:
            simulator.hear(event)
        if self.act:
            self._hear(event)
        return event

    def _hear(self, event: Event) -> None:
        """Record an event under each name that the act's routes and steps may use for it."""
        act, source = self.act or "", event.source
        if source.removeprefix(f"{act}-").partition(".")[0] in self.story.acts[act]:
            source = source.removeprefix(f"{act}-") if source.startswith(f"{act}-") else ""
        time = max(event.time or 0.0, self._entered)
        whose = (event.avatar, self._crowds.get(event.avatar))
        for name in (source, *(f"{avatar}.{source}" for avatar in whose if avatar)):
            if name in self._awaited[act] or name == act:
                for key in (f"{name}:{own}" for own in heard_as(event.type)):
                    self._heard[key] = min(time, self._heard.get(key, time))
                for simulator in self._simulators:
                    simulator.hear(replace(event, source=f"{act}.{name}", time=time))

    def _choose(self, act: str) -> None:
        """Find the route that comes due first."""

        def heard(source: str, type: str) -> Floats:
            return np.array([self._heard.get(f"{source}:{type}", math.inf)])

        self._due, began = math.inf, np.array([self._entered])
        for id, when in self._exits[act].items():
            if (due := float(when.due(heard, began)[0])) < self._due - SLACK:
                self._due, self._route = due, id

    def _is_over(self, act: str) -> bool:
        """Return whether no step runs, and every waiting step is stuck or may never be due."""
        for schedule, task in self._tasks(act):
            waiting = (task.phase == WAITING) & ~task.stuck
            if task.instruction.optional and waiting.any():
                schedule.refresh()
                waiting &= task.start_due < math.inf
            if task.running.size or waiting.any():
                return False
        return True

    def _tasks(self, act: str) -> Iterator[tuple[Schedule, Task]]:
        for schedule in (simulator.plan.schedule for simulator in self._simulators):
            ids = (f"{act}-{id}" for id in self.story.acts[act])
            yield from ((schedule, schedule[id]) for id in ids if id in schedule)
