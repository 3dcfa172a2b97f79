"""What an MMU is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.per_rig import part_of
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.intent import Intent, constrained
from cosim.core.manipulations import Manipulation

if TYPE_CHECKING:
    from cosim.core.mmu import Instruction


@dataclass(eq=False)
class Moment:
    """A frame as one MMU finds it, for all rows of the batch. Nothing in it may be changed.

    `State` says what its parts are.
    """

    context: Context
    frame: int
    initial: Pose
    initial_world: WorldPose
    recent: tuple[Pose, Pose]
    current: Pose
    posed: Mask
    find_constraints: Callable[[], list[Constraint]]
    events: Sequence[Event] = ()
    manipulations: Sequence[Manipulation] = ()
    planned: Pose | None = None  # `current` without what reflexes did to it, where that is known
    intent: Intent | None = None  # the solve that the frame ends in, where it is at hand
    additive: bool = False  # whether the MMU gives offsets

    @cached_property
    def constraints(self) -> list[Constraint]:
        """The constraints so far, weakest first."""
        return self.find_constraints()

    @cached_property
    def constrained(self) -> Pose:
        """The current pose after the optimiser. Offsets are added to the frame's own solve."""
        if self.additive and self.intent is not None:
            return self.intent.planned(self.current, self.constraints)
        return constrained(self.context, self.current, self.constraints)


@dataclass(eq=False)
class Cue:
    """How things stand for one instruction, for all rows of the batch.

    Attributes:
        started: (A,) when it started [s].
        ends: (A,) when its end condition will hold [s]; infinite until that is known.
        uncovered: (A,) where a higher priority posed the body until the last frame.
        suspended: (A,) where a claim suspends a constraint, by the inner instruction that set it.
        notices: What the co-simulator has reported about it since its last step.
        find_boundary: Gives the next instructions' boundary constraints.
    """

    started: Floats
    ends: Floats
    uncovered: Mask
    suspended: Mapping[str, Mask]
    notices: Sequence[Event]
    find_boundary: Callable[[], list[Constraint]]


class State:
    """One frame, for the rows that an instruction is active for.

    Poses are the MMU's own copies, made when first read, so it may change and return them.

    Attributes:
        instruction: The instruction that is being carried out.
        rows: (R,) the avatars' rows in the batch.
        frame: The number of the frame to make.
        time: Its time [s].
        dt: The time between frames [s].
        moment: The same frame for all rows, for MMUs that pass it on.
        cue: The same instruction for all rows, likewise.
    """

    def __init__(self, moment: Moment, instruction: "Instruction", rows: Ints, cue: Cue) -> None:
        self.moment, self.instruction, self.rows, self.cue = moment, instruction, rows, cue
        self.frame, self.dt = moment.frame, 1 / moment.context.rate
        self.time = moment.frame / moment.context.rate

    def only(self, rows: Ints) -> "State":
        """Return the same frame for fewer rows of the batch."""
        return State(self.moment, self.instruction, rows, self.cue)

    @property
    def started(self) -> Floats:
        """(R,) when the instruction started [s]."""
        return self.cue.started[self.rows]

    @property
    def elapsed(self) -> Floats:
        """(R,) the time since then [s]."""
        return np.maximum(self.time - self.started, 0.0)

    @property
    def remaining(self) -> Floats:
        """(R,) the time until its end condition holds [s]; infinite until that is known."""
        return np.maximum(self.cue.ends[self.rows] - self.time, 0.0)

    @property
    def interrupted(self) -> Mask:
        """(R,) where a higher priority's claim suspended one of its constraints last frame."""
        interrupted = np.zeros(len(self.rows), dtype=bool)
        for suspended in self.cue.suspended.values():
            interrupted |= suspended[self.rows]
        return interrupted

    @property
    def posed(self) -> Mask:
        """(R,) where the host or a lower priority has made `current` in this frame."""
        return self.moment.posed[self.rows]

    @property
    def uncovered(self) -> Mask:
        """(R,) where a higher priority that posed the body has just ended."""
        return self.cue.uncovered[self.rows]

    @cached_property
    def rig(self) -> Rig:
        """The bodies of these rows."""
        rig = self.moment.context.rig
        return rig if len(self.rows) == len(rig) else part_of(rig, tuple(self.rows.tolist()))

    @cached_property
    def initial(self) -> Pose:
        """The last frame's final pose."""
        return self.moment.initial[self.rows]

    @cached_property
    def current(self) -> Pose:
        """This frame's pose as the lower priorities left it."""
        return self.moment.current[self.rows]

    @cached_property
    def constrained(self) -> Pose:
        """The current pose with the constraints so far solved."""
        return self.moment.constrained[self.rows]

    @cached_property
    def recent(self) -> tuple[Pose, Pose]:
        """The last two frames without constraints and reflexes, the older first."""
        return self.moment.recent[0][self.rows], self.moment.recent[1][self.rows]

    @property
    def constraints(self) -> list[Constraint]:
        """The constraints so far, weakest first."""
        return [constraint.select(self.rows) for constraint in self.moment.constraints]

    @cached_property
    def boundary(self) -> list[Constraint]:
        """What the instructions that wait for this one's end want to start from."""
        return [constraint.select(self.rows) for constraint in self.cue.find_boundary()]

    @property
    def manipulations(self) -> list[Manipulation]:
        """What lower priorities do to the scene in this frame."""
        return [manipulation.select(self.rows) for manipulation in self.moment.manipulations]

    @property
    def events(self) -> list[Event]:
        """This frame's events so far."""
        return [event for event in self.moment.events if event.row in self.rows]

    @property
    def notices(self) -> list[Event]:
        """What was reported about the instruction since its last step, such as "unreachable"."""
        return [event for event in self.cue.notices if event.row in self.rows]
