"""Merges the instructions' results within a frame."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.pose import Pose
from cosim.core.constraint_store import Claim
from cosim.core.constraints import QUIET, SLIGHT, rows_of
from cosim.core.manipulations import Manipulation
from cosim.core.mmu import State
from cosim.core.offsets import Offsets
from cosim.core.result import Result
from cosim.core.stored_constraint import Rank
from cosim.core.task import Task


@dataclass(eq=False)
class MergedFrame:
    """The results merged so far, for all rows. Its arrays are replaced, never modified.

    Attributes:
        pose: The merged pose, before the solvers.
        planned: The same without the changes to claimed joints.
        posed: (A,) where the host or an instruction has set the pose.
        claims: The claims, lowest first.
        offsets: The sum of the offsets that the solve has yet to add.
        manipulations: The scene manipulations, in order.
        released: (A,) by role, where constraints were released.
        forces: The FORCE records for physical bodies.
        controls: Their CONTROL records.
    """

    pose: Pose
    planned: Pose
    posed: Mask
    claims: list[Claim] = field(default_factory=list)
    offsets: Offsets | None = None
    manipulations: list[Manipulation] = field(default_factory=list)
    released: dict[str, Mask] = field(default_factory=dict)
    forces: list[Records] = field(default_factory=list)
    controls: list[Records] = field(default_factory=list)
    _offsets_rank: Rank = (0, 0)

    def claimed(self, additive: bool = False) -> Floats | None:
        """Return the (A, J) strongest claim on each joint, among additive or ordinary claims."""
        weights = [claim.weights for claim in self.claims if claim.additive == additive]
        return reduce(np.maximum, weights) if weights else None

    def bake(self, solved: Pose) -> None:
        """Bake the offsets into the pose, given its solution, for an MMU layered above them."""
        assert self.offsets is not None
        pose, changed = baked(self.pose, solved, self.offsets.rows)
        self.claims = [replace(claim, additive=False) for claim in self.claims]
        self.claims.append(Claim("", self._offsets_rank, changed))
        self.pose, self.offsets = pose, None

    def add(self, task: Task, rows: Ints, result: Result) -> None:
        """Layer a task's result for some rows on top."""
        size, joints, _ = self.pose.data.shape
        if result.claims is not None:
            weights = np.zeros((size, joints))
            weights[... if len(rows) == size else rows] = np.minimum(
                np.maximum(result.claims, 0.0), 1.0
            )
            self.claims.append(Claim(task.id, task.rank, weights, result.offsets is not None))
        if result.offsets is not None:
            own = result.offsets.spread(rows, size)
            self.offsets = own if self.offsets is None else self.offsets + own
            self._offsets_rank = task.rank
        self.forces += result.forces
        self.controls += result.controls
        if result.planned is not None:
            self.planned = _over(self.planned, rows, result.planned)
        if result.pose is not None:
            self.pose = pose = _over(self.pose, rows, result.pose)
            claimed = self.claimed()
            self.planned = pose if claimed is None else pose.blend(self.planned, claimed > 0)
            if result.claims is None or result.planned is not None:
                task.posed[rows] = True
                self.posed = self.posed | task.posed
        for change in result.manipulations:
            where, places = np.zeros(size, dtype=bool), np.zeros(size, dtype=int)
            where[rows], places[rows] = (
                rows_of(change.where, len(rows), 0, "where"),
                range(len(rows)),
            )
            source = f"{task.id}.{change.source}" if change.source else task.id
            self.manipulations.append(replace(change.select(places), where=where, source=source))
        for role, chosen in result.releases(len(rows)).items() if result.release else ():
            self.released.setdefault(role, np.zeros(size, dtype=bool))[rows[chosen]] = True


def completed(state: State, result: Result) -> Result:
    """Extend a claim on some of a constraint's joints to the rest, in their solved rotations.

    The claim suspends the whole constraint, and those would otherwise fall back to the plan.
    """
    if result.claims is None or result.pose is None or not len(state.rows):
        return result
    claims = np.broadcast_to(result.claims, result.pose.data.shape[:2])
    added, rig = np.zeros(claims.shape), state.frame_context.context.rig
    for own in state.constraints:
        joints = own.joints(rig)
        most = claims[:, joints].max(axis=1) * (np.asarray(own.weight) > 0)
        # IK rotates the clavicle with the arm.
        clavicle = own.role.replace("_wrist", "_clavicle")
        if clavicle != own.role and clavicle in rig.roles and not own.local:
            joints = [*joints, rig.roles[clavicle]]
        added[:, joints] = np.maximum(added[:, joints], np.where(most > SLIGHT, most, 0.0)[:, None])
    if not (added := added * (claims == 0)).any():
        return result
    pose = result.pose.normalised().blend(state.constrained, added > 0)
    return replace(result, pose=pose, claims=claims + added)


def without_offsets(state: State, result: Result) -> Result:
    """Return a result with its offsets baked into its pose, for callers that cannot add them."""
    if result.offsets is None:
        return result
    offsets, rows = result.offsets.spread(state.rows, len(state.frame_context.current)), state.rows
    current = state.current if result.pose is None else result.pose
    pose, claims = baked(
        current, state.frame_context.with_offsets(offsets)[rows], result.offsets.rows
    )
    claims = claims if result.claims is None else np.maximum(claims, result.claims)
    return replace(result, pose=pose, claims=claims, offsets=None)


def baked(pose: Pose, solved: Pose, rows: Mask) -> tuple[Pose, Floats]:
    """Return a pose with some rows solved, and (A, J) claims that prevent a second solve."""
    changed = (solved.data != pose.data).any(axis=2) & rows[:, None]
    return pose.blend(solved, changed), QUIET * changed


def _over(pose: Pose, rows: Ints, own: Pose) -> Pose:
    if len(rows) == len(pose):
        return own.normalised()
    pose = pose.copy()
    pose.data[rows] = own.normalised().data
    return pose
