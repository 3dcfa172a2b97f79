"""The runtime state of an instruction."""

import math
from typing import Any

import numpy as np

from cosim.arrays import Ints, Mask, record
from cosim.core.conditions import Condition
from cosim.core.events import Event
from cosim.core.mmu import Instruction
from cosim.errors import InputError

ABSENT, WAITING, RUNNING, ENDED = range(4)
RETRY = record(
    due=int,  # 1 while it waits to be tried again
    barred=int,  # 1 while the claim or the hazard lasts
    joint=int,  # that was claimed, and where it was then [m]
    place=3,
)
_SAVED = (
    "phase",
    "started",
    "refused",
    "stuck",
    "tired",
    "posed",
    "uncovered",
    "suspended",
    "is_new",
    "retry",
)


class Task:
    """An instruction and each row's progress through it.

    Attributes:
        rank: Its place in the order of a frame.
        phase: (A,) ABSENT, WAITING, RUNNING or ENDED.
        running: The rows that are RUNNING.
        started: (A,) when it started [s]; until then, the earliest that it may.
        refused: (A,) since when its prerequisites have not been met [s].
        stuck: (A,) where it has been reported as unable to start.
        tired: (A,) where it has been reported as stuck after its `patience` ran out.
        posed: (A,) where it has posed the body.
        retry: (A,) RETRY records.
        interrupted: (A,) when a claim last kept it from one of its goals [s].
        tries: By row, the object that it ran into at each of its latest interruptions.
        is_new: Whether the names in its conditions are yet to be checked.
        start_due, end_due: (A,) when its conditions hold [s], as `Schedule.refresh` last found.
        next_start, next_end: The earliest of each [s].

    `uncovered`, `suspended` and `notices` are as in `InstructionStatus`.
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
        self.running: Ints = rows[:0]
        self.started, self.refused = np.full(size, added), np.full(size, math.inf)
        self.stuck, self.tired, self.posed, self.uncovered = np.zeros((4, size), dtype=bool)
        self.suspended: dict[str, Mask] = {}
        self.notices: list[Event] = []
        self.is_new, self.retry = True, np.zeros(size, RETRY)
        self.interrupted = np.full(size, -math.inf)
        self.tries: dict[int, list[str]] = {}
        self.start_due = self.end_due = np.full(size, math.inf)
        self.next_start = self.next_end = math.inf

    def move(self, rows: Ints, phase: int) -> None:
        """Put rows into another phase."""
        self.phase[rows], self.refused[rows] = phase, math.inf
        self.posed[rows] = self.tired[rows] = self.uncovered[rows] = False
        self.running, self.retry[rows] = np.flatnonzero(self.phase == RUNNING), 0

    def active(self, rows: Ints) -> Ints:
        """Return those of the rows that wait or run."""
        return np.extract((self.phase[rows] == WAITING) | (self.phase[rows] == RUNNING), rows)

    def save(self) -> dict[str, Any]:
        """Return the state as plain data."""
        notices = [event.plain() for event in self.notices]
        own = {name: getattr(self, name) for name in (*_SAVED, "interrupted", "tries")}
        return own | {"notices": notices, "mmu": type(self.mmu).__name__}

    def load(self, saved: dict[str, Any]) -> None:
        """Go back to a saved state."""
        vars(self).update({name: saved[name] for name in _SAVED})
        self.interrupted = saved.get("interrupted", np.full(len(self.phase), -math.inf))
        self.tries = saved.get("tries", {})
        self.notices = [Event(**fields) for fields in saved["notices"]]
        self.running = np.flatnonzero(self.phase == RUNNING)
