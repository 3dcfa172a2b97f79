"""A named tree of joints."""

from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints in depth-first order, so that a parent comes before its children.

    Attributes:
        names: The joints' names, as their file has them.
        parents: (J,) index of each joint's parent; -1 for the root.
        offsets: (J, 3) each joint's position in its parent's space [m].
        tips: (J, 3) where a joint's end site lies in its own space [m]; zero without one.
    """

    names: tuple[str, ...]
    parents: Ints
    offsets: Floats
    tips: Floats

    def index(self, name: str) -> int:
        """Return the index of the joint with this name."""
        if name not in self.names:
            raise InputError(unknown("joint", name, self.names))
        return self.names.index(name)

    def lineage(self, joint: int) -> list[int]:
        """Return the joints from the root down to `joint`."""
        line = []
        while joint >= 0:
            line.append(joint)
            joint = int(self.parents[joint])
        return line[::-1]

    def descendants(self, joint: int) -> list[int]:
        """Return every joint below `joint`."""
        found = {joint}
        for child in range(joint + 1, len(self.names)):
            if self.parents[child] in found:
                found.add(child)
        return sorted(found - {joint})

    def matches(self, other: "Skeleton") -> bool:
        """Say whether two skeletons have the same names and tree, whatever their sizes."""
        return self.names == other.names and np.array_equal(self.parents, other.parents)

    def zero_pose(self) -> Pose:
        """Return the pose with identity rotations, which need not be a natural posture."""
        return Pose.of(rot.IDENTITY, self.offsets[None])
