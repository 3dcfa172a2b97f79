"""The optimiser stage: solvers that make a merged pose meet its constraints."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.errors import InputError
from cosim.ik.fabrik import REACHED, Chain
from cosim.ik.goals import ENDS, MIDDLES, PLACED, SLOTS, TOES, Goals
from cosim.ik.grounding import ground
from cosim.ik.prior import Prior
from cosim.ik.whole_body import solve_body
from cosim.scene.keep_out import keep_out

_LIMB_OF = {role: (slot - ENDS) % 4 for slot, role in enumerate(SLOTS) if slot >= ENDS}
_TURNED = np.radians(1.0)


class Solver(Protocol):
    """One step of the optimiser. It runs every frame, and for each `constrained` that is read."""

    def __call__(self, context: Context, pose: Pose, constraints: Sequence[Constraint], /) -> None:
        """Change `pose` in place. The constraints have a row for every avatar, weakest first."""


@dataclass(frozen=True)
class InverseKinematics:
    """Meets constraints: by whole-body IK, by FABRIK for other joints, or by setting the joint.

    Attributes:
        prior: Which way elbows and knees point; by default the shipped one.
        clavicles: Whether shoulders may rise and go forward.
    """

    prior: Prior | None = None
    clavicles: bool = True

    def __call__(self, context: Context, pose: Pose, constraints: Sequence[Constraint]) -> None:
        """Change `pose` in place."""
        self.solve(context.rig, pose, constraints)

    def solve(self, rig: Rig, pose: Pose, constraints: Sequence[Constraint]) -> None:
        """Do the same for any bodies."""
        waiting: list[Constraint] = []
        for constraint in constraints:
            if not constraint.local:
                waiting.append(constraint)
                continue
            joint = rig.joint(constraint.role)
            # A joint that is set must not be turned again for a weaker goal.
            if any(joint in weaker.joints(rig) for weaker in waiting):
                self._reach(rig, pose, waiting)
                waiting = []
            _set(pose, joint, constraint.rotation, constraint.weight)
        if waiting:
            self._reach(rig, pose, waiting)

    def _reach(self, rig: Rig, pose: Pose, constraints: Sequence[Constraint]) -> None:
        goals, others = Goals(len(rig)), []
        for own in constraints:
            if own.role in SLOTS:
                goals.add(own.role, own.position, own.rotation, own.weight)
            if own.role not in SLOTS or MIDDLES <= SLOTS.index(own.role) < TOES:
                others.append(own)
        solve_body(rig, pose, goals, prior=self.prior, clavicles=self.clavicles)
        for own in others:
            # While a limb's end has a goal, its elbow or knee only says which way to point.
            taken = goals.data[:, ENDS + _LIMB_OF[own.role], PLACED] if own.role in SLOTS else 0.0
            _by_chain(rig, pose, own, own.weight * (1.0 - taken))
        if others:
            goals.data[:, :ENDS] = 0.0
            solve_body(rig, pose, goals, prior=self.prior, clavicles=False)


@dataclass(frozen=True)
class FootGrounding:
    """Keeps the feet that constraints have moved out of a level floor.

    Attributes:
        floor: The floor's height [m].
        snap: A foot that hovers less than this is drawn down [m].
        everywhere: Whether to correct all feet, also those that MMUs have posed themselves.
    """

    floor: float = 0.0
    snap: float = 0.0
    everywhere: bool = False

    def __call__(self, context: Context, pose: Pose, constraints: Sequence[Constraint]) -> None:
        """Change `pose` in place."""
        moving = [c for c in constraints if c.role == "pelvis" or _LIMB_OF.get(c.role, 0) >= 2]
        if not (moving or self.everywhere):
            return
        weights = np.full((len(pose), 2), float(self.everywhere))
        for own in (own for own in moving if not own.local):
            for leg in range(2) if own.role == "pelvis" else [_LIMB_OF[own.role] - 2]:
                weights[:, leg] = np.maximum(weights[:, leg], rot.ease(4 * np.asarray(own.weight)))
        ground(context.rig, pose, weights, self.floor, self.snap)


@dataclass(frozen=True)
class KeepOut:
    """Keeps constrained limbs out of the trunk and the scene.

    Attributes:
        ends: Whether a hand or foot may leave its goal for that. Otherwise elbows and knees only
            swing aside.
    """

    ends: bool = True

    def __call__(self, context: Context, pose: Pose, constraints: Sequence[Constraint]) -> None:
        """Change `pose` in place."""
        if not (moving := [c for c in constraints if c.role in _LIMB_OF and not c.local]):
            return
        limbs = np.zeros((len(pose), 4, 2))
        for own in moving:
            weights = limbs[:, _LIMB_OF[own.role], : 1 if own.rotation is None else 2].T
            np.maximum(weights, own.weight, out=weights)
        around = (context.scene.solids, context.worlds, context.holders)
        keep_out(context.rig, pose, limbs, *around, self.ends)


SOLVERS: tuple[Solver, ...] = (InverseKinematics(), FootGrounding(), KeepOut())
"""The optimiser that a co-simulator has unless it is given another."""


def solve_ik(rig: Rig, pose: Pose, constraints: Sequence[Constraint]) -> tuple[Pose, Mask]:
    """Return a pose after whole-body IK, and (A,) where it is within 1 mm and 1° of every goal."""
    if pose.data.shape != rig.stance.data.shape:
        raise InputError("the pose is not of these bodies")
    constraints = [own.weighted(np.clip(own.weight, 0, 1) * own.where) for own in constraints]
    for own in constraints:
        rig.joint(own.role)
        if own.broken_rows(len(rig)).any():
            raise InputError(f"the goal for {own.role} holds NaN or infinity")
    solved, reached = pose.copy(), np.ones(len(rig), dtype=bool)
    InverseKinematics().solve(rig, solved, constraints)
    world = rig.to_world(solved)
    for own in constraints:
        now, unasked = own.measure(rig, solved, world), np.asarray(own.weight) < 1
        if own.position is not None:
            reached &= unasked | (np.linalg.norm(now[:, 4:] - own.position, axis=1) < REACHED)
        if own.rotation is not None:
            reached &= unasked | (rot.angle_between(now[:, :4], rot.unit(own.rotation)) < _TURNED)
    return solved, reached


def _set(pose: Pose, joint: int, rotation: Floats | None, weight: Floats | float) -> None:
    own = Pose(pose.data[:, joint : joint + 1].copy())
    wanted = Pose.of(rot.unit(np.reshape(np.asarray(rotation), (-1, 1, 4))), own.translations)
    pose.data[:, joint] = own.blend(wanted, np.reshape(weight, (-1, 1))).data[:, 0]


def _by_chain(rig: Rig, pose: Pose, constraint: Constraint, weight: Floats | float) -> None:
    if not np.any(weight):
        return
    solved, joint = pose.copy(), rig.joint(constraint.role)
    if constraint.position is not None and (base := constraint.joints(rig)[0]) != joint:
        _chain(rig, rig.skeleton.names[base], constraint.role).solve(solved, constraint.position)
    if constraint.rotation is not None:
        turned, frame = rig.frame(constraint.role)
        now = rig.to_world(solved).rotations[:, turned]
        wanted = rot.multiply(rot.unit(constraint.rotation), rot.inverse(frame))
        change = rot.multiply(rot.inverse(now), wanted)
        solved.rotations[:, turned] = rot.multiply(solved.rotations[:, turned], change)
    pose.data[:] = pose.blend(solved, np.reshape(weight, (-1, 1))).data


@lru_cache(maxsize=256)
def _chain(rig: Rig, base: str, end: str) -> Chain:
    return Chain(rig, base, end)
