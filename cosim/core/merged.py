"""What the instructions of a frame have made so far."""

from dataclasses import dataclass, field, replace

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.pose import Pose
from cosim.core.constraints import rows_of
from cosim.core.manipulations import Manipulation
from cosim.core.register import Claim
from cosim.core.result import Overlay, Result
from cosim.core.task import Task


@dataclass(eq=False)
class Merged:
    """A frame in the making, for all rows. Its arrays are replaced, never changed.

    Attributes:
        pose: The merged pose, before the optimiser.
        planned: The same without what was done to claimed joints.
        posed: (A,) where the host or an instruction has made it.
        claims: The claims, lowest first.
        manipulations: What is to be done to the scene, in order.
        released: (A,) by role, where constraints were released.
    """

    pose: Pose
    planned: Pose
    posed: Mask
    claims: list[Claim] = field(default_factory=list)
    manipulations: list[Manipulation] = field(default_factory=list)
    released: dict[str, Mask] = field(default_factory=dict)

    def claimed(self) -> Floats:
        """Return the (A, J) strongest claim on each joint."""
        weights = self.claims[0].weights
        for claim in self.claims[1:]:
            weights = np.maximum(weights, claim.weights)
        return weights

    def add(self, task: Task, rows: Ints, result: Result) -> None:
        """Lay a task's result for some rows on top."""
        size, joints, _ = self.pose.data.shape
        if result.claims is not None:
            weights = np.zeros((size, joints))
            weights[rows] = np.minimum(np.maximum(result.claims, 0.0), 1.0)
            self.claims.append(Claim(task.id, task.rank, weights))
        if result.planned is not None:
            self.planned = _over(self.planned, rows, result.planned)
        if (
            isinstance(result, Overlay)
            and result.pose
            and len(rows) == size
            and result.planned is None
        ):
            self.pose = result.pose
        elif result.pose is not None:
            self.pose = pose = _over(self.pose, rows, result.pose)
            self.planned = pose.blend(self.planned, self.claimed() > 0) if self.claims else pose
            if result.claims is None or result.planned is not None:
                task.posed[rows] = True
                self.posed = self.posed | task.posed
        for own in result.manipulations:
            where, places = np.zeros(size, dtype=bool), np.zeros(size, dtype=int)
            where[rows], places[rows] = rows_of(own.where, len(rows), 0, "where"), range(len(rows))
            source = f"{task.id}.{own.source}" if own.source else task.id
            self.manipulations.append(replace(own.select(places), where=where, source=source))
        for role, chosen in result.releases(len(rows)).items() if result.release else ():
            self.released.setdefault(role, np.zeros(size, dtype=bool))[rows[chosen]] = True


def _over(pose: Pose, rows: Ints, own: Pose) -> Pose:
    if len(rows) == len(pose):
        return own.normalised()
    pose = pose.copy()
    pose.data[rows] = own.normalised().data
    return pose
