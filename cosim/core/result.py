"""The output of an MMU's step."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.pose import Pose
from cosim.core.constraints import Constraint, rows_of, some
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.manipulations import Manipulation
from cosim.core.offsets import Offsets
from cosim.dynamics.interface import check_commands
from cosim.errors import InputError


@dataclass(eq=False)
class Result:
    """An MMU's output for one frame. Arrays have one row for each of the state's rows.

    Attributes:
        pose: The new pose, or None to leave `current` as it is.
        constraints: Constraints to set or replace.
        complete: Whether those are all of its constraints, so that any others are removed at once.
        release: Roles whose constraints from ended instructions should fade out, or (R,) by role
            where they should.
        claims: (R, J) from 0 to 1: how far to suspend lower priorities' constraints on each
            joint in this frame. What an MMU does to claimed joints is not carried over to the
            next frame's `current`.
        planned: What to carry over in their place; by default `current`.
        offsets: Additive offsets on the solved pose. With them, claims only say which instructions
            are interrupted, and the constraints stay in force.
        manipulations: Changes to the scene.
        forces: Arrays of FORCE records, which act on physical bodies. Their rows are the batch's.
        controls: Arrays of CONTROL records for their muscles, each with every row of the batch.
        events: The events to emit.
        done: (R,) or one value: whether the instruction has finished.
        aborted: The same, for whether it has given up.
    """

    pose: Pose | None = None
    _: KW_ONLY
    constraints: Sequence[Constraint] = ()
    complete: bool = False
    release: Sequence[str] | Mapping[str, Mask] = ()
    claims: Floats | None = None
    planned: Pose | None = None
    offsets: Offsets | None = None
    manipulations: Sequence[Manipulation] = ()
    forces: Sequence[Records] = ()
    controls: Sequence[Records] = ()
    events: Sequence[Event] = ()
    done: Mask | bool = False
    aborted: Mask | bool = False

    def __post_init__(self) -> None:
        # They are read more than once, which would leave a generator empty.
        self.constraints, self.events = list(self.constraints), list(self.events)
        self.manipulations = list(self.manipulations)

    def releases(self, count: int) -> dict[str, Mask]:
        """Return (R,) by role, where it releases."""
        given = self.release
        masks = given if isinstance(given, Mapping) else dict.fromkeys(given, np.ones(count, bool))
        return {role: rows_of(masks[role], count, 0, "a release") != 0 for role in masks}

    def broken_rows(self, context: Context, count: int) -> Mask | None:
        """Return (R,) where it holds NaN or infinity, or None. Raise if its form is wrong."""
        shape, masks = (count, *context.rig.stance.data.shape[1:]), []
        for pose in (self.pose, self.planned):
            if pose is None:
                continue
            if not isinstance(pose, Pose):
                raise InputError(f"the pose must be a Pose, not {type(pose).__name__}")
            if pose.data.shape != shape:
                raise InputError(f"the pose has the shape {pose.data.shape}, not {shape}")
            if (mask := pose.broken_rows()) is not None:
                masks.append(mask)
        for constraint in self.constraints:
            context.rig.joint(constraint.role)
            masks.append(constraint.broken_rows(count))
        masks += [manipulation.broken_rows(context, count) for manipulation in self.manipulations]
        if self.claims is not None:
            claims = rows_of(self.claims, count, shape[1], "the claims")
            if not math.isfinite(claims.sum()):
                masks.append(np.asarray(~np.isfinite(claims).all(axis=1)))
        if self.offsets and (mask := self.offsets.broken_rows(count, shape[1])) is not None:
            masks.append(mask)
        for role in self.releases(count) if self.release else ():
            context.rig.joint(role)
        if self.forces or self.controls:
            check_commands(self.forces, self.controls, len(context.rig))
        for event in self.events:
            event.check(len(context.rig))
        for name, flags in (("done", self.done), ("aborted", self.aborted)):
            if flags is not False and (flags := rows_of(flags, count, 0, name)).dtype.kind == "f":
                masks.append(np.isnan(flags))
        return broken if masks and (broken := np.asarray(np.any(masks, axis=0))).any() else None

    def select(self, rows: Ints, count: int) -> "Result":
        """Return some of its `count` rows, with all its events."""
        return replace(
            self,
            pose=None if self.pose is None else self.pose[rows],
            constraints=[constraint.select(rows) for constraint in self.constraints if rows.size],
            release={role: mask[rows] for role, mask in self.releases(count).items()},
            claims=some(self.claims, 1, rows) if rows.size else None,
            planned=None if self.planned is None else self.planned[rows],
            offsets=self.offsets.select(rows) if self.offsets and rows.size else None,
            manipulations=[own.select(rows) for own in self.manipulations if rows.size],
            done=rows_of(self.done, count, 0, "done")[rows],
            aborted=rows_of(self.aborted, count, 0, "aborted")[rows],
        )
