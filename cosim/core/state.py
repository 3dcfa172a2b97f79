"""What an MMU is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.core.events import Event
from cosim.core.solvers import Solver
from cosim.scene.scene import Scene

if TYPE_CHECKING:
    from cosim.core.mmu import Instruction


@dataclass(frozen=True, eq=False)
class Context:
    """What stays the same through a run.

    Attributes:
        rig: All bodies of the batch.
        scene: The objects around them.
        rate: Frames a second.
        names: Each row's name.
        worlds: (A,) the world that each row lives in.
        solvers: The optimiser's steps.
    """

    rig: Rig
    scene: Scene
    rate: float
    names: tuple[str, ...]
    worlds: Ints
    solvers: tuple[Solver, ...]

    def solve(self, pose: Pose, constraints: Sequence[Constraint]) -> Pose:
        """Return a pose of all rows after the optimiser. With nothing to solve, it is the same."""
        if not constraints:
            return pose
        solved = pose.copy()
        for solver in self.solvers:
            solver(self, solved, constraints)
        return solved


@dataclass(frozen=True, eq=False)
class Moment:
    """A frame as one MMU finds it, for all rows of the batch. Nothing in it may be changed."""

    context: Context
    frame: int
    initial: Pose
    initial_world: WorldPose
    current: Pose
    find_constraints: Callable[[], list[Constraint]]

    @cached_property
    def constraints(self) -> list[Constraint]:
        """The constraints so far, weakest first."""
        return self.find_constraints()

    @cached_property
    def constrained(self) -> Pose:
        """The current pose after the optimiser."""
        return self.context.solve(self.current, self.constraints)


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
    """

    def __init__(
        self,
        moment: Moment,
        instruction: "Instruction",
        rows: Ints,
        started: Floats,
        interrupted: Mask,
    ) -> None:
        self.moment, self.instruction, self.rows = moment, instruction, rows
        self.frame, self.dt = moment.frame, 1 / moment.context.rate
        self.time = moment.frame / moment.context.rate
        self._started, self._interrupted = started, interrupted

    def only(self, rows: Ints) -> "State":
        """Return the same frame for fewer rows of the batch."""
        return State(self.moment, self.instruction, rows, self._started, self._interrupted)

    @property
    def started(self) -> Floats:
        """(R,) when the instruction started [s]."""
        return self._started[self.rows]

    @property
    def elapsed(self) -> Floats:
        """(R,) the time since then [s]."""
        return np.maximum(self.time - self.started, 0.0)

    @property
    def interrupted(self) -> Mask:
        """(R,) where a higher priority's claim suspended one of its constraints last frame."""
        return self._interrupted[self.rows]

    @cached_property
    def rig(self) -> Rig:
        """The bodies of these rows."""
        rig = self.moment.context.rig
        return rig if len(self.rows) == len(rig) else rig[self.rows]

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

    @property
    def constraints(self) -> list[Constraint]:
        """The constraints so far, weakest first."""
        return [constraint.select(self.rows) for constraint in self.moment.constraints]


@dataclass(eq=False)
class Result:
    """What an MMU made of one frame. Arrays have one row for each of the state's rows.

    Attributes:
        pose: The new pose, or None to leave `current` as it is.
        constraints: Constraints to set or replace.
        release: Roles whose constraints from ended instructions should fade out.
        claims: (R, J) from 0 to 1: how far to suspend lower priorities' constraints on each
            joint in this frame. What an MMU does to claimed joints is not carried over to the
            next frame's `current`.
        events: What happened.
        done: (R,) or one value: whether the instruction has finished.
    """

    pose: Pose | None = None
    _: KW_ONLY
    constraints: Sequence[Constraint] = ()
    release: Sequence[str] = ()
    claims: Floats | None = None
    events: Sequence[Event] = ()
    done: Mask | bool = False

    def broken_rows(self, count: int) -> Mask | None:
        """Return (R,) where it holds NaN or infinity, or None if it does nowhere."""
        broken = None if self.pose is None else self.pose.broken_rows()
        masks = [constraint.broken_rows(count) for constraint in self.constraints]
        if self.claims is not None and not np.isfinite(self.claims.sum()):
            masks.append(np.asarray(~np.isfinite(self.claims).all(axis=-1)))
        for mask in masks:
            if mask.any():
                broken = np.broadcast_to(mask if broken is None else broken | mask, count)
        return broken

    def select(self, rows: Ints) -> "Result":
        """Return it with the pose, constraints and claims of some rows only."""
        return replace(
            self,
            pose=None if self.pose is None else self.pose[rows],
            constraints=[constraint.select(rows) for constraint in self.constraints if rows.size],
            claims=self.claims[rows]
            if self.claims is not None and self.claims.ndim == 2
            else self.claims,
        )
