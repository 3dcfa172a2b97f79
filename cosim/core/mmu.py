"""The Motion Model Unit (MMU), its input state, and the instruction that runs it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cosim import wire
from cosim.arrays import Floats, Ints, Mask
from cosim.body.clip import Clip
from cosim.body.per_rig import rig_rows
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.frame_context import FrameContext, InstructionStatus
from cosim.core.manipulations import Manipulation
from cosim.core.result import Result
from cosim.errors import CosimError, InputError, unknown

ID = re.compile(r"[^\W\d][\w-]{0,63}")
"""The pattern of a valid instruction id."""
ON_INTERRUPT = ("resume", "retry", "abort")


class State:
    """An MMU's input for one frame, for the rows (avatars) that its instruction is active for.

    Poses are the MMU's own copies, made when first read, so it may change and return them.

    Attributes:
        instruction: The instruction that is being carried out.
        rows: (R,) the avatars' rows in the batch.
        frame: The number of the frame to compute.
        time: Its time [s].
        dt: The time between frames [s].
        frame_context: The same frame for all rows, for MMUs that pass it on.
        cue: The instruction's status for all rows, likewise.
    """

    def __init__(
        self,
        moment: FrameContext,
        instruction: "Instruction",
        rows: Ints,
        cue: InstructionStatus,
    ) -> None:
        self.frame_context, self.instruction, self.rows, self.cue = (
            moment,
            instruction,
            rows,
            cue,
        )
        self.frame, self.dt = moment.frame, 1 / moment.context.rate
        self.time = moment.frame / moment.context.rate

    @property
    def moment(self) -> FrameContext:
        """The name of `frame_context` in version 0.1."""
        return self.frame_context

    def only(self, rows: Ints) -> "State":
        """Return the same frame for fewer rows of the batch."""
        return State(self.frame_context, self.instruction, rows, self.cue)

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
        """(R,) where the host or a lower priority has set `current` in this frame."""
        return self.frame_context.posed[self.rows]

    @property
    def uncovered(self) -> Mask:
        """(R,) where a higher priority that posed the body has just ended."""
        return self.cue.uncovered[self.rows]

    @property
    def covered(self) -> Mask:
        """(R,) where a higher priority posed the body in the last frame."""
        find = self.cue.find_covered
        return find()[self.rows] if find else np.zeros(len(self.rows), bool)

    @cached_property
    def rig(self) -> Rig:
        """The bodies of these rows."""
        rig = self.frame_context.context.rig
        return rig if len(self.rows) == len(rig) else rig_rows(rig, tuple(self.rows.tolist()))

    @cached_property
    def initial(self) -> Pose:
        """The last frame's final pose."""
        return self.frame_context.initial[self.rows]

    @cached_property
    def current(self) -> Pose:
        """This frame's pose as the lower priorities left it."""
        return self.frame_context.current[self.rows]

    @cached_property
    def constrained(self) -> Pose:
        """The current pose with the constraints so far solved."""
        return self.frame_context.constrained[self.rows]

    @cached_property
    def recent(self) -> tuple[Pose, Pose]:
        """The last two poses without constraints and reflexes, the older first."""
        return self.frame_context.recent[0][self.rows], self.frame_context.recent[1][self.rows]

    @property
    def constraints(self) -> list[Constraint]:
        """The constraints so far, lowest priority first."""
        return [constraint.select(self.rows) for constraint in self.frame_context.constraints]

    @cached_property
    def boundary(self) -> list[Constraint]:
        """The boundary constraints of the instructions that start when this one ends."""
        return [constraint.select(self.rows) for constraint in self.cue.find_boundary()]

    @property
    def manipulations(self) -> list[Manipulation]:
        """This frame's scene manipulations by lower priorities."""
        return [manipulation.select(self.rows) for manipulation in self.frame_context.manipulations]

    @property
    def events(self) -> list[Event]:
        """This frame's events so far."""
        return [event for event in self.frame_context.events if event.row in self.rows]

    @property
    def notices(self) -> list[Event]:
        """What was reported about the instruction since its last step, such as "unreachable"."""
        return [event for event in self.cue.notices if event.row in self.rows]


TRAITS = ("priority", "gradual", "while_down", "on_demand")
"""The attributes that a wrapper takes from its MMU."""


class MMU(ABC):
    """A Motion Model Unit, which generates one kind of motion. Only `do_step` is required.

    Attributes:
        priority: The priority of instructions that state none. Higher ones run later.
        gives_offsets: Whether its results have additive offsets, as a reflex's do. It then does not
            see the offsets of lower priorities, and all are combined in one solve.
        gradual: Whether its goals always fade in and move continuously. If so, a jump in a goal is
            smoothed. Otherwise the jump counts as intended, and the goal is met at once.
        while_down: Whether it runs while a physical body is down. Other instructions wait for it.
        on_demand: Whether it starts whenever its prerequisites are met, again and again. They are
            not asked for while it `is_idle`.
        added_state: The attributes that an older checkpoint may lack. They then stay as they are.
        context: The run, once `initialize` has been called.
    """

    priority: int = 0
    gives_offsets: bool = False
    gradual: bool = False
    while_down: bool = False
    on_demand: bool = False
    added_state: ClassVar[tuple[str, ...]] = ()
    context: Context

    def initialize(self, context: Context) -> None:
        """Get ready for a run. Per-row state should have a row for each body in `context.rig`."""
        self.context = context

    def check_prerequisites(self, state: State) -> Mask | bool:
        """Say for which of the state's rows the instruction can start. Asked every frame."""
        return True

    def get_boundary_constraints(self, instruction: "Instruction") -> Sequence[Constraint]:
        """Return what the motion before this instruction should end with, for all rows."""
        return ()

    def assign_instruction(self, state: State) -> None:  # noqa: B027
        """Start `state.instruction` for the state's rows. `do_step` follows in the same frame."""

    @abstractmethod
    def do_step(self, state: State) -> Result:
        """Compute one frame."""

    def is_idle(self, frame: int) -> bool:
        """Say whether its result for a frame would be empty, so that `do_step` can be skipped."""
        return False

    def abort(self, instruction: "Instruction", rows: Ints) -> Sequence[Event] | None:
        """Stop an instruction for some rows before it has finished. It may return last events."""
        return None

    def inner_ids(self) -> Sequence[str] | None:
        """Return the ids of the instructions inside it, or None if it cannot tell."""
        return ()

    def inner_waiting(self) -> Sequence[Event]:
        """Return an event for each of those that has not started, saying why."""
        return ()

    def create_checkpoint(self) -> bytes:
        """Serialise every attribute except the constant context, rigs and clips, or raise."""
        saved = {}
        for name, value in sorted(self._changing().items()):  # a restore changes their order
            is_pose = isinstance(value, Pose)
            try:
                saved[name] = [is_pose, wire.pack(value.data if is_pose else value)]
            except (TypeError, ValueError, OverflowError) as error:
                raise CosimError(
                    f"{type(self).__name__}.{name} cannot be checkpointed: {error}. Keep state in "
                    "numbers, text, arrays and poses, or write the two checkpoint methods"
                ) from error
        return wire.pack(saved)

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore what `create_checkpoint` saved."""
        for name in self._changing().keys() - self.added_state:
            del vars(self)[name]
        for name, (is_pose, data) in wire.unpack(checkpoint).items():
            vars(self)[name] = Pose(wire.unpack(data)) if is_pose else wire.unpack(data)

    def dispose(self) -> None:  # noqa: B027
        """Release processes, files and sockets."""

    def _changing(self) -> dict[str, Any]:
        fixed = Context | Rig | Clip
        return {name: value for name, value in vars(self).items() if not isinstance(value, fixed)}


@dataclass(frozen=True, eq=False)
class Instruction:
    """One entry of a plan: an MMU with a priority, and start and end conditions.

    Attributes:
        id: Its name in events and conditions.
        mmu: The model that carries it out.
        priority: Higher ones run later and so override lower ones; ties keep the plan's order. By
            default, the MMU's.
        start: A time [s], or a condition such as "walk:end + 0.5".
        end: The same, or None to run until the MMU is done.
        rows: The avatars that it is for; by default all.
        patience: How long its prerequisites may stay unmet before it is reported as stuck [s].
            Time in which the avatar walks does not count.
        on_interrupt: What to do when a claim suspends one of its constraints: "resume" when the
            claim ends, "abort", or "retry" from the start once the claim and the hazard are gone.
        optional: Whether it may never start, in which case it is not reported as stuck or waiting.
        delayed: Whether its times count from its avatar's delay, or from the start of the run.
    """

    id: str
    mmu: MMU
    _: KW_ONLY
    priority: int | None = None
    start: float | str = 0.0
    end: float | str | None = None
    rows: Sequence[int] | None = None
    patience: float = 5.0
    on_interrupt: str = "resume"
    optional: bool = False
    delayed: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.mmu, MMU):
            raise InputError(f"{self.id[:80]!r} needs an instance of an MMU, not {self.mmu!r:.80}")
        if self.on_interrupt not in ON_INTERRUPT:
            raise InputError(unknown("answer to an interruption", self.on_interrupt, ON_INTERRUPT))
        if not ID.fullmatch(self.id):
            raise InputError(
                f"{self.id[:80]!r} is no valid id: use up to 64 letters, digits, _ and -, "
                "and begin with a letter"
            )
