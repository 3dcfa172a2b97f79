"""Base classes for gestures: BML sync points, and a clock that pauses for reflexes."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, TypeAlias

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.core.constraints import UNCHECKED, Constraint
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.mmu import MMU, Instruction, State
from cosim.core.result import Result
from cosim.core.schedule import SLACK
from cosim.errors import InputError, unknown

Sync: TypeAlias = Mapping[str, float]
"""Times of sync points, after the start [s]."""
POINTS = ("ready", "stroke_start", "stroke", "stroke_end", "relax", "end")


class Timed(MMU):
    """A behaviour that passes through sync points, and emits an event at each.

    Args:
        natural: Its sync points in order, the last being "end", with their default times [s].
        duration: The time of its end [s].
        sync: The times of any other points. The phases between are stretched to fit.

    Attributes:
        times: When each point comes [s].
        holds: Whether spare time is spent in a hold before "relax". Then, with no duration, it
            holds until its instruction's end condition, if there is one.
        pauses: Whether its clock pauses while a reflex controls its joints.
    """

    gradual = True
    holds: ClassVar[bool] = False
    pauses: ClassVar[bool] = True

    def __init__(
        self, natural: Sync, duration: float | None = None, sync: Sync | None = None
    ) -> None:
        given = dict(sync or {}) | ({} if duration is None else {"end": duration})
        self.natural = dict(natural)
        self.times = _fit(self.natural, given, "relax" if self.holds else "")
        self._open = self.holds and not given.keys() & {"relax", "end"}
        self._cues: list[tuple[float, str, dict[str, Any]]] = []
        self._cues += [(time, name, {}) for name, time in list(self.times.items())[:-1]]

    def cue(self, time: float, type: str, **details: Any) -> None:
        """Schedule an event at a time after the start [s], before any sync point at that time."""
        self._cues = sorted([(time, type, details), *self._cues], key=lambda cue: cue[0])

    def fitted(self, natural: Sequence[float]) -> list[float]:
        """Map times from the default timing to this behaviour's timing [s]."""
        knots = ([0.0, *self.natural.values()], [0.0, *self.times.values()])
        return list(np.interp(natural, *knots).tolist())

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's clock."""
        super().initialize(context)
        self._paused = np.zeros(len(context.rig))
        self._sent = np.zeros((len(context.rig), len(self._cues)), dtype=bool)

    def assign_instruction(self, state: State) -> None:
        """Start the clock."""
        self._paused[state.rows], self._sent[state.rows] = 0.0, False

    def do_step(self, state: State) -> Result:
        """Emit the events that are due, and move."""
        rows = state.rows
        self._paused[rows] += state.dt * (state.interrupted & self.pauses)
        clock = state.elapsed - self._paused[rows]
        due = np.tile([time for time, _, _ in self._cues], (len(rows), 1))
        end = np.full(len(rows), self.times["end"])
        relax = np.full(len(rows), self.times.get("relax", self.times["end"]))
        if self._open and state.instruction.end is not None:
            end, way_back = clock + state.remaining, self.natural["end"] - self.natural["relax"]
            due[:, -1] = relax = np.maximum(end - way_back, due[:, -2])
        events = []
        for k, index in np.argwhere((due <= clock[:, None] + SLACK) & ~self._sent[rows]).tolist():
            self._sent[rows[k], index], (_, type, details) = True, self._cues[index]
            late = min(max(clock[k] - due[k, index], 0.0), state.dt)
            events.append(Event(type, int(rows[k]), details, state.time - late))
        constraints = self.perform(state, clock, relax, end)
        return Result(constraints=constraints, events=events, done=clock >= end - SLACK)

    def perform(self, state: State, clock: Floats, relax: Floats, end: Floats) -> list[Constraint]:
        """Return this frame's constraints, from (R,) times after the start [s]."""
        return []

    def abort(self, instruction: Instruction, rows: Ints) -> list[Event]:
        """Emit "relax" for the rows that are aborted during a hold."""
        holding = self._sent[rows, -2] & ~self._sent[rows, -1] if self.holds else []
        return [Event("relax", row) for row in np.extract(holding, rows).tolist()]


class Gesture(Timed):
    """A behaviour that blends in on some joints until "ready", and blends out from "relax".

    Its constraints are local joint rotations, so they move with a walking body, even while they
    fade out after an abort.

    Attributes:
        quickest: The shortest time to blend in or out, whatever the timing [s].
    """

    quickest: ClassVar[float] = 0.3

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's blend weight."""
        super().initialize(context)
        self._weights = np.zeros(len(context.rig))

    def assign_instruction(self, state: State) -> None:
        """Start from the base pose."""
        super().assign_instruction(state)
        self._weights[state.rows] = 0.0

    def perform(self, state: State, clock: Floats, relax: Floats, end: Floats) -> list[Constraint]:
        """Update the blend weight, and move."""
        rising = clock / max(self.times["ready"], SLACK)
        leaving, falling = (clock > relax) & (end > relax), np.ones(len(clock))
        falling[leaving] = (end[leaving] - clock[leaving]) / (end[leaving] - relax[leaving])
        # A nod on top of a gaze is no conflict.
        wanted = np.minimum(rot.ease(np.minimum(rising, falling)), UNCHECKED)
        last, most = self._weights[state.rows], state.dt / self.quickest
        self._weights[state.rows] = weight = np.clip(wanted, last - most, last + most)
        return self.move(state, clock, weight)

    def move(self, state: State, clock: Floats, weight: Floats) -> list[Constraint]:
        """Return the constraints at (R,) times after the start [s], with (R,) weights."""
        raise NotImplementedError

    def progress(self, clock: Floats) -> Floats:
        """Map times in this gesture to times in its default timing [s]."""
        knots = ([0.0, *self.times.values()], [0.0, *self.natural.values()])
        return np.asarray(np.interp(clock, *knots))

    def haste(self) -> float:
        """Return the speed-up of the stroke's fastest phase, relative to the default timing."""
        parts = list(pairwise(POINTS[1:4]))
        lengths = [[own[b] - own[a] for a, b in parts] for own in (self.natural, self.times)]
        return float(np.max(lengths[0] / np.maximum(lengths[1], SLACK)))


def check_amount(amount: float) -> float:
    """Return an amount from 0 to 1, or raise."""
    if not 0 <= amount <= 1:
        raise InputError(f"an amount must be from 0 to 1, got {amount}")
    return float(amount)


def _fit(natural: dict[str, float], given: dict[str, float], held: str) -> dict[str, float]:
    """Stretch the phases between the given points. Spare time goes to the one before `held`."""
    for name, time in given.items():
        if name not in natural:
            raise InputError(unknown("sync point", name, natural))
        if not (0 <= time < math.inf or (time == math.inf and held and name == "end")):
            raise InputError(f"the time of {name} must be 0 s or more, got {time}")
    names, lengths = list(natural), np.diff([0.0, *natural.values()])
    first, before, since = 0, "start", 0.0
    for last, name in [(k + 1, name) for k, name in enumerate(names) if name in given]:
        own, room = lengths[first:last], given[name] - since
        if room < -SLACK:
            raise InputError(f"{name} at {given[name]:g} s comes before {before} at {since:g} s")
        if held in names[first:last] and room > own.sum():
            lengths[names.index(held)] += room - own.sum()
        elif room == math.inf:
            raise InputError("it cannot both relax and last for ever")
        elif own.sum() > 0:
            own *= max(room, 0.0) / own.sum()
        else:
            own[-1] = max(room, 0.0)
        first, before, since = last, name, given[name]
    return dict(zip(names, np.cumsum(lengths).tolist(), strict=True))
