"""The optimiser stage: solvers that make a merged pose meet its constraints."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np

from cosim.body.pose import Pose
from cosim.core.constraints import Constraint
from cosim.ik.hands import place_hand

if TYPE_CHECKING:
    from cosim.core.state import Context


class Solver(Protocol):
    """One step of the optimiser."""

    def __call__(self, context: "Context", pose: Pose, constraints: Sequence[Constraint]) -> None:
        """Change `pose` in place. The constraints have a row for every avatar, weakest first."""


def solve_constraints(context: "Context", pose: Pose, constraints: Sequence[Constraint]) -> None:
    """Meet each constraint in turn, by IK or by setting the joint."""
    rig = context.rig
    for constraint in constraints:
        weight, joint = np.asarray(constraint.weight), constraint.joint(rig)
        if constraint.local:
            wanted, weights = pose.copy(), np.zeros(pose.data.shape[:2])
            wanted.rotations[:, joint], weights[:, joint] = constraint.rotation, weight
            pose.data[:] = pose.blend(wanted, weights).data
            continue
        position = constraint.position
        if position is None:
            position = rig.to_world(pose).positions[:, joint].copy()
        side = constraint.role.partition("_")[0]
        place_hand(rig, pose, side, position, constraint.rotation, weight)
