"""What an MMU asks the optimiser to keep."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.errors import InputError, unknown

END_EFFECTORS = ("left_wrist", "right_wrist")


@dataclass(frozen=True, eq=False)
class Constraint:
    """A goal for one joint. It stays until it is replaced, or its instruction ends.

    Arrays have one row for each of the MMU's rows, or one value for all.

    Attributes:
        role: The joint, such as "left_wrist".
        position: (R, 3) where it should be in the world [m].
        rotation: (R, 4) its segment's anatomical frame in the world; with `local`, the joint's
            own rotation in its parent's space.
        weight: (R,) from 0 to 1. At 0 the constraint is gone.
        local: Whether it sets any joint's rotation, and not an end effector's place.
        lasting: Whether it outlives its instruction, until another overwrites or releases it.
            Otherwise it fades out then.
        name: Tells apart several constraints of one MMU on one joint.
    """

    role: str
    position: Floats | None = None
    rotation: Floats | None = None
    _: KW_ONLY
    weight: Floats | float = 1.0
    local: bool = False
    lasting: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        if self.local and (self.rotation is None or self.position is not None):
            raise InputError("a local constraint takes a rotation and no position")
        if not self.local and self.role not in END_EFFECTORS:
            raise InputError(unknown("end effector", self.role, END_EFFECTORS))
        if self.position is None and self.rotation is None:
            raise InputError("a constraint needs a position or a rotation")

    def joints(self, rig: Rig) -> list[int]:
        """Return the joints that a solver moves for it."""
        if self.local:
            return [self.joint(rig)]
        side = self.role.partition("_")[0]
        return [rig.joint(f"{side}_{part}") for part in ("shoulder", "elbow", "wrist")]

    def joint(self, rig: Rig) -> int:
        """Return the joint itself. A local constraint may also use the skeleton's name for it."""
        if self.role in rig.skeleton.names and self.role not in rig.roles:
            return rig.skeleton.index(self.role)
        return rig.joint(self.role)

    def measure(self, rig: Rig, pose: Pose, world: WorldPose) -> Floats:
        """Return the (A, 7) rotation and position that it is about, as they are in a pose."""
        if self.local:
            return pose.data[:, self.joint(rig)].copy()
        arm = rig.arm(self.role.partition("_")[0])
        now = world.data[:, self.joint(rig)].copy()
        now[:, :4] = rot.multiply(world.rotations[:, arm["hand"][0]], arm["hand_frame"])
        return now

    def weighted(self, weight: Floats | float) -> "Constraint":
        """Return it with another weight."""
        return replace(self, weight=weight)

    def broken_rows(self, count: int) -> Mask:
        """Return (R,) where it holds NaN or infinity."""
        broken = ~np.isfinite(np.broadcast_to(self.weight, count))
        for values, width in ((self.position, 3), (self.rotation, 4)):
            if values is not None:
                broken |= ~np.isfinite(np.broadcast_to(values, (count, width))).all(axis=1)
        return np.asarray(broken)

    def select(self, rows: Ints) -> "Constraint":
        """Return some of its rows."""

        def some(values: Any, batched: int) -> Any:
            return (
                np.asarray(values)[rows]
                if np.ndim(values) == batched and len(values) > 1
                else values
            )

        position, rotation = some(self.position, 2), some(self.rotation, 2)
        return replace(self, position=position, rotation=rotation, weight=some(self.weight, 1))
