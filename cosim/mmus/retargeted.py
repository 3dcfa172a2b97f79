"""An MMU that works on a skeleton of its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.frame_context import FrameContext
from cosim.core.mmu import MMU, TRAITS, Instruction, State
from cosim.core.result import Result
from cosim.errors import InputError
from cosim.ik.retarget import retarget


class Retargeted(MMU):
    """Runs an MMU on a different skeleton, and retargets its poses to the avatars.

    That skeleton is scaled to each avatar's leg length, so world positions are the same for both.
    Constraints are passed by role. The MMU may not claim joints, since claims are per joint.
    """

    def __init__(self, mmu: MMU, body: Rig) -> None:
        self.mmu, self.body = mmu, body[0]
        for name in TRAITS:
            setattr(self, name, getattr(mmu, name))

    def initialize(self, context: Context) -> None:
        """Initialize the wrapped MMU on its own skeleton."""
        super().initialize(context)
        bodies = self.body[np.zeros(len(context.rig), int)]
        bodies = bodies.scaled(bodies.stature * _legs(context.rig) / _legs(bodies))
        self._own = replace(context, rig=bodies)
        self.mmu.initialize(self._own)

    def check_prerequisites(self, state: State) -> Mask | bool:
        """Check the wrapped MMU's prerequisites."""
        return self.mmu.check_prerequisites(self._seen(state))

    def get_boundary_constraints(self, instruction: Instruction) -> Sequence[Constraint]:
        """Return the wrapped MMU's boundary constraints."""
        return self.mmu.get_boundary_constraints(instruction)

    def assign_instruction(self, state: State) -> None:
        """Assign the instruction to the wrapped MMU."""
        self.mmu.assign_instruction(self._seen(state))

    def do_step(self, state: State) -> Result:
        """Step the wrapped MMU, and retarget its pose."""
        result = self.mmu.do_step(seen := self._seen(state))
        if result.claims is not None or result.offsets is not None:
            raise InputError("an MMU on another skeleton cannot claim joints")
        pose = None if result.pose is None else retarget(seen.rig, result.pose, state.rig)
        return replace(result, pose=pose, planned=None)

    def is_idle(self, frame: int) -> bool:
        """Say whether the wrapped MMU is."""
        return self.mmu.is_idle(frame)

    def abort(self, instruction: Instruction, rows: Ints) -> Sequence[Event] | None:
        """Abort the wrapped MMU."""
        return self.mmu.abort(instruction, rows)

    def inner_ids(self) -> Sequence[str] | None:
        """Return the wrapped MMU's `inner_ids`."""
        return self.mmu.inner_ids()

    def inner_waiting(self) -> Sequence[Event]:
        """Return the wrapped MMU's `inner_waiting`."""
        return self.mmu.inner_waiting()

    def create_checkpoint(self) -> bytes:
        """Return the wrapped MMU's checkpoint."""
        return self.mmu.create_checkpoint()

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore the wrapped MMU from a checkpoint."""
        self.mmu.restore_checkpoint(checkpoint)

    def dispose(self) -> None:
        """Dispose of the MMU."""
        self.mmu.dispose()

    def _seen(self, state: State) -> State:
        """Return the state retargeted to the wrapped MMU's skeleton."""
        frame_context, rig = state.frame_context, self._own.rig

        @lru_cache(4)
        def own(pose: Pose) -> Pose:
            return retarget(self.context.rig, pose, rig)

        past = (own(frame_context.initial), rig.to_world(own(frame_context.initial)))
        recent = own(frame_context.recent[0]), own(frame_context.recent[1])
        shared = [
            each for each in frame_context.constraints if each.role in rig.roles and not each.local
        ]
        now = own(frame_context.current), frame_context.posed
        told = frame_context.events, frame_context.manipulations
        seen = FrameContext(
            self._own, frame_context.frame, *past, recent, *now, lambda: shared, *told
        )
        return State(seen, state.instruction, state.rows, state.cue)


def _legs(rig: Rig) -> Floats:
    heights = rig.to_world(rig.stance).positions[..., 1]
    hips, ankles = ([rig.joint(f"left_{p}"), rig.joint(f"right_{p}")] for p in ("hip", "ankle"))
    return np.asarray((heights[:, hips] - heights[:, ankles]).mean(axis=1))
