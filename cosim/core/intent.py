"""The intent stage: one whole-body solve for the plan's constraints and all offsets.

The solvers produce a target pose, and offsets are added to it. Each limb then tracks that target,
warm-started from its previous solution, under joint limits and collision constraints. A second
solution without offsets is kept, which reflexes sense and are measured against.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import is_
from typing import Any, NamedTuple

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body.pose import Pose
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.cuts import find_cuts
from cosim.core.handover import moved_along, retargeted
from cosim.core.injuries import Injuries
from cosim.core.limb_solver import SolveRequest, WarmStart, limb_solver
from cosim.core.offsets import Offsets
from cosim.core.rejoin import rejoin
from cosim.core.solvers import (
    SOLVERS,
    Depenetration,
    FootGrounding,
    InverseKinematics,
    limb_weights,
)
from cosim.formats.figures import Limit
from cosim.ik.joint_limits import limit_joint
from cosim.ik.posture import shift_posture

_STOCK = (InverseKinematics, FootGrounding, Depenetration, Injuries)  # time-invariant solvers


class _Planned(NamedTuple):
    constraints: Sequence[Constraint]
    request: SolveRequest
    memory: WarmStart
    cuts: Mask | None
    claims: Floats | None
    handed: Mask | None  # where the plan has just taken over a stagger's steps

    def is_of(self, pose: Pose, constraints: Sequence[Constraint], claims: Floats | None) -> bool:
        """Say whether it was solved for the very same objects."""
        if pose is not self.request.given or claims is not self.claims:
            return False
        return len(constraints) == len(self.constraints) and all(
            map(is_, constraints, self.constraints)
        )


class Intent:
    """The whole-body solve of one co-simulator, with its previous solutions.

    Args:
        context: Its batch.
        limits: Joint limits for offsets, by joint index, in addition to the built-in ones.
        is_gradual: Says whether a constraint's source never asks for a cut.
    """

    def __init__(
        self, context: Context, limits: Mapping[int, Limit], is_gradual: Callable[[str], bool]
    ) -> None:
        self._is_gradual = is_gradual
        self._context, self._limits, self._limbs = context, limits, limb_solver(context)
        self._plain: WarmStart | None = None
        self._offset: WarmStart | None = None  # None while it is the same as `_plain`
        self._apart = np.zeros(len(context.rig), bool)  # the rows in which the two may differ
        self._taken = np.zeros((len(context.rig), 2))  # how far each hand's goal is released
        self._latest: _Planned | None = None
        # The last solve and its scene, if it has converged and can be reused.
        self._asleep: tuple[_Planned, bytes] | None = None
        self._may_sleep = all(type(own) in _STOCK for own in context.solvers)

    @property
    def without_offsets(self) -> Pose | None:
        """The last solution without offsets, or None if they had no effect."""
        return self._plain.past.answers[1] if self._offset and self._plain else None

    def planned(self, pose: Pose, constraints: Sequence[Constraint]) -> Pose:
        """Return this frame's solution without offsets. Treat it as read-only."""
        return self._plan(pose, constraints, None).memory.past.answers[1]

    def solve(
        self,
        pose: Pose,
        constraints: Sequence[Constraint],
        claims: Floats | None,
        offsets: Offsets | None,
    ) -> tuple[Pose, Mask | None]:
        """Solve a frame, and keep the solution as the next warm start.

        Args:
            pose: The merged pose.
            constraints: Its constraints, lowest priority first.
            claims: (A, J) the claims that have reduced their weights.
            offsets: What to add.

        Returns:
            The read-only solution, and (A,) where it was solved without a warm start.
        """
        planned, last = self._plan(pose, constraints, claims), self._plain
        if self._asleep is None or self._asleep[0] is not planned:
            may_sleep = self._may_sleep and bool(constraints) and planned.cuts is None
            is_still = may_sleep and _is_still(last, planned.memory)
            self._asleep = (planned, self._scene()) if is_still else None
        self._plain, self._latest = planned.memory, None
        if offsets is None and self._offset is None:
            return planned.memory.past.answers[1], planned.cuts
        return self._add(planned, self._offset or last, offsets)

    def restart(self, rows: Mask, pose: Pose) -> None:
        """Reset some rows' warm start to a pose at rest."""
        rest, self._asleep = WarmStart.at_rest(pose, pose, pose), None
        self._plain, self._offset = (
            own and _chosen(rows, rest, own) for own in (self._plain, self._offset)
        )

    def save(self) -> list[Any]:
        """Return the state as plain data."""
        memories = (own and own.arrays() for own in (self._plain, self._offset))
        return [*memories, self._apart, self._taken]

    def load(self, saved: Sequence[Any]) -> None:
        """Go back to a saved state."""
        self._plain, self._offset = (own and WarmStart.of(own) for own in saved[:2])
        self._apart, self._taken, self._latest, self._asleep = saved[2], saved[3], None, None

    def _add(
        self, planned: _Planned, last: WarmStart | None, offsets: Offsets | None
    ) -> tuple[Pose, Mask | None]:
        """Solve the motion with offsets, or its return to the plan after them."""
        context, request, answer = self._context, planned.request, planned.memory.past.answers[1]
        rows = np.zeros(len(answer), bool) if offsets is None else offsets.rows
        if offsets is None:
            self._taken = np.zeros_like(self._taken)
        else:
            self._taken, eased = offsets.taken(
                context.rig, self._taken, 1 / context.rate if last else 1
            )
            request = _offset(context, request, answer, offsets, eased)
        # When a plan takes over a stagger's steps, the plan jumps but the body must not.
        cuts, solved = planned.cuts, rows | self._apart
        if cuts is not None and last is not None:
            cuts = cuts & ~solved
        if last is None:
            memory = self._limbs.cold(request)
        else:
            last = (
                last if planned.handed is None else retargeted(last, planned.handed, request.target)
            )
            memory = self._limbs.warm(request, last, solved, planned.memory)[0]
            memory = memory if cuts is None else _chosen(cuts, planned.memory, memory)
        for joint, limit in self._limits.items() if offsets and offsets.limited else ():
            limit_joint(*limit, rows, answer.data[:, joint], memory.past.answers[1].data[:, joint])
        if np.count_nonzero(back := self._apart > rows):
            solved = solved > rejoin(memory, planned.memory, back, 1 / context.rate)
        self._apart, self._offset = solved, memory if np.count_nonzero(solved) else None
        return memory.past.answers[1], cuts

    def _plan(
        self, pose: Pose, constraints: Sequence[Constraint], claims: Floats | None
    ) -> _Planned:
        """Solve without offsets, reusing the result if a reflex asked for it in this frame."""
        latest, context, last = self._latest, self._context, self._plain
        if latest and latest.is_of(pose, constraints, claims):
            return latest
        still, scene = self._asleep or (None, b"")
        if still and still.is_of(pose, constraints, claims) and scene == self._scene():
            self._latest = still
            return still
        target = context.run_solvers(pose, constraints, without=(Depenetration,))
        weights, cuts, handed = limb_weights(constraints, len(pose)), None, None
        request = SolveRequest.plain(pose, target, weights)
        if last is None:
            memory, cuts = self._limbs.cold(request), np.ones(len(pose), bool)
        elif target is pose and last.settled:
            memory = last._replace(past=last.past.after(pose, pose, pose))
        else:
            if self._offset is not None and target is not pose:
                last, handed = moved_along(last, self._offset, self._apart, request)
            memory, leapt = self._limbs.warm(request, last)
            if np.count_nonzero(leapt):
                sudden = [own for own in constraints if not self._is_gradual(own.source)]
                cuts = find_cuts(context, request, last.past, leapt, sudden, claims)
                memory = _chosen(cuts, self._limbs.cold(request), memory) if cuts.any() else memory
            if target is pose and np.array_equal(memory.past.answers[1].data, pose.data):
                memory = memory._replace(
                    settled=not (memory.detours.any() or memory.pressing.any())
                )
        self._latest = _Planned(constraints, request, memory, cuts, claims, handed)
        return self._latest

    def _scene(self) -> bytes:
        solids = self._context.scene.solids
        return solids["transform"].tobytes() + solids["holder"].tobytes()


def constrained(context: Context, pose: Pose, constraints: Sequence[Constraint]) -> Pose:
    """Return a read-only pose with its constraints met, solved without a warm start."""
    if (target := context.run_solvers(pose, constraints, without=(Depenetration,))) is pose:
        return pose
    request = SolveRequest.plain(pose, target, limb_weights(constraints, len(pose)))
    return limb_solver(context).cold(request).past.answers[1]


def with_offsets(
    context: Context, pose: Pose, constraints: Sequence[Constraint], offsets: Offsets
) -> Pose:
    """Add offsets to a pose that meets its constraints, and solve without a warm start."""
    request = SolveRequest.plain(pose, pose, limb_weights(constraints, len(pose)))
    taken = offsets.taken(context.rig, np.zeros((len(pose), 2)), 1.0)[1]
    solved = (
        limb_solver(context).cold(_offset(context, request, pose, offsets, taken)).past.answers[1]
    )
    return Pose(np.where(offsets.rows[:, None, None], solved.data, pose.data))


def precompile(context: Context, offsets: Offsets) -> None:
    """Compile the kernels for such offsets ahead of the first frame. The offsets are modified."""
    intent, pose = Intent(replace(context, solvers=SOLVERS), {}, bool), context.rig.stance
    offsets.broken_rows(*pose.data.shape[:2])
    for posture in offsets.postures:
        posture["active"], posture["hands"][:, :, 4] = 1.0, 0.1
    offsets.rows[:] = True
    for _ in range(2):
        intent.solve(pose, [], None, offsets)


def _offset(
    context: Context,
    request: SolveRequest,
    planned: Pose,
    offsets: Offsets,
    taken: Floats,
) -> SolveRequest:
    """Add offsets to a request. Hands keep their goals, except for the (A, 2) `taken` fraction."""
    given = offsets.turned(request.given) if offsets.turns else request.given
    target, weights = offsets.turned(request.target), request.weights
    if offsets.postures:
        weights = weights.copy()
        shift_posture(context.rig, target, offsets.layers, taken, weights)
    # The plan's goals are already met. Rerun the other solvers, such as that for injuries.
    rest = context.run_solvers(target, [], without=(InverseKinematics, Depenetration))
    if rest is not target:
        target.data[offsets.rows] = rest.data[offsets.rows]
    return SolveRequest(
        given, target, weights, request.reference, offsets.rows, planned, offsets.limited
    )


def _chosen(rows: Mask, first: WarmStart, second: WarmStart) -> WarmStart:
    """Return the second warm start, with some rows taken from the first."""
    if not rows.any():
        return second
    arrays = [own.copy() for own in second.arrays()]
    for own, source in zip(arrays, first.arrays(), strict=True):
        own[rows] = source[rows]
    return WarmStart.of(arrays)


def _is_still(last: WarmStart | None, memory: WarmStart) -> bool:
    """Say whether a frame has left the warm start unchanged."""
    if last is None or not (last.past.given[0] is last.past.given[1] is memory.past.given[1]):
        return False
    return all(
        a is b or np.array_equal(a, b) for a, b in zip(last.arrays(), memory.arrays(), strict=True)
    )
