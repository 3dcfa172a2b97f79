"""Constraints: the joint goals that an MMU asks the solvers to meet."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.per_rig import per_rig
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.errors import InputError
from cosim.ik.layout import PARTS

FARTHEST = 1e9
"""A larger number is treated as infinite, since its square could overflow."""
UNCHECKED = 1 - 1e-6
"""A weight that acts like 1, except that a missed goal is not reported."""
SLIGHT = 1e-9
"""A claim this weak suspends nothing. It only keeps a change out of the next frame's base pose."""
QUIET = 1 - 1e-9
"""A claim of exactly this weight suspends like 1, but interrupts no instruction."""
LEFT_OVER = "~"
"""The suffix on the name of a constraint whose instruction has ended."""
POSTURE = "posture"
"""The name of a leaning constraint on an elbow whose position is the posture that this arm works
in: the trunk's tilt to the left [rad], a squat from 0 to 1, and the trunk's tilt ahead [rad]."""

_LEANING = ("left_shoulder", "right_shoulder", "left_elbow", "right_elbow")


@dataclass(frozen=True, eq=False)
class Constraint:
    """A position or rotation goal for one joint. It persists until it is replaced or released.

    Arrays have one row for each of the MMU's rows, or one value for all.

    Attributes:
        role: The joint, by a role such as "left_wrist" or by the skeleton's name for it.
        position: (R, 3) where it should be in the world [m].
        rotation: (R, 4) its segment's anatomical frame in the world; with `local`, the joint's
            own rotation in its parent's space.
        weight: (R,) from 0 to 1. At 0 the constraint has no effect.
        local: Whether it sets the joint's own rotation, with no IK.
        leaning: For a shoulder: bend the trunk and legs until the position is within that arm's
            reach. It is not an IK goal for the arm, so an arm reflex does not suspend it. The arms
            keep hanging down, except one whose elbow has a leaning constraint, at any position.
        lasting: Whether it outlives an instruction that ends normally. Otherwise, and after an
            abort or an error, it fades out.
        where: (R,) the rows that it applies to. The others keep their current constraint.
        name: Distinguishes several constraints of one MMU on one joint.
        source: The id of the instruction that set it, which the co-simulator fills in.
    """

    role: str
    position: Floats | None = None
    rotation: Floats | None = None
    _: KW_ONLY
    weight: Floats | float = 1.0
    local: bool = False
    leaning: bool = False
    lasting: bool = True
    where: Mask | bool = True
    name: str = ""
    source: str = ""

    def __post_init__(self) -> None:
        if self.local and (self.rotation is None or self.position is not None):
            raise InputError("a local constraint takes a rotation and no position")
        if self.position is None and self.rotation is None:
            raise InputError("a constraint needs a position or a rotation")
        if self.leaning and (self.role not in _LEANING or self.rotation is not None):
            raise InputError("a leaning constraint takes a shoulder, a position and no rotation")

    def joints(self, rig: Rig) -> list[int]:
        """Return the joints that a solver rotates to meet it."""
        if self.local:
            return [rig.joint(self.role)]
        return turned_for(rig, "chest" if self.leaning else self.role)

    def measure(self, rig: Rig, pose: Pose, world: WorldPose) -> Floats:
        """Return the (A, 7) rotation and position of its joint in a pose."""
        if self.local:
            return pose.data[:, rig.joint(self.role)].copy()
        now = world.data[:, rig.joint(self.role)].copy()
        now[:, :4] = rig.facing(world, self.role)
        return now

    def weighted(self, weight: Floats | float) -> "Constraint":
        """Return it with another weight."""
        return replace(self, weight=weight)

    def broken_rows(self, count: int) -> Mask:
        """Return (R,) where it holds NaN, infinity or a zero quaternion."""
        broken = ~np.isfinite(rows_of(self.weight, count, 0, "a constraint's weight"))
        broken |= broken_places(self.position, self.rotation, count, "a constraint")
        return np.asarray(broken & rows_of(self.where, count, 0, "a constraint's rows"))

    def select(self, rows: Ints) -> "Constraint":
        """Return some of its rows."""
        places = {
            "position": some(self.position, 1, rows),
            "rotation": some(self.rotation, 1, rows),
        }
        weight, where = some(self.weight, 0, rows), some(self.where, 0, rows)
        return replace(self, **places, weight=weight, where=where)


def posture(rig: Rig, pose: Pose, *, placed: bool = True) -> list[Constraint]:
    """Return constraints that specify a full pose: every joint's rotation, and the pelvis.

    Args:
        rig: The bodies.
        pose: Their poses.
        placed: Whether to constrain the pelvis's world position and rotation too.
    """
    own = zip(rig.skeleton.names[1:], pose.rotations.swapaxes(0, 1)[1:], strict=True)
    constraints = [Constraint(name, rotation=turns, local=True) for name, turns in own]
    if placed:
        pelvis = Constraint("pelvis", np.zeros(3)).measure(rig, pose, rig.to_world(pose))
        constraints.append(Constraint("pelvis", pelvis[:, 4:], pelvis[:, :4]))
    return constraints


def is_left_over(constraint: Constraint) -> bool:
    """Say whether the instruction that set a constraint has ended."""
    return constraint.name.endswith(LEFT_OVER)


def is_posture(constraint: Any) -> bool:
    """Say whether a constraint, or its key in the store, gives a POSTURE."""
    return bool(constraint.leaning and constraint.name.startswith(POSTURE))


def some(values: Any, axes: int, rows: Ints) -> Any:
    """Select rows of values that have `axes` axes in each row, unless one value stands for all."""
    return np.asarray(values)[rows] if np.ndim(values) > axes and len(values) > 1 else values


def rows_of(values: Any, count: int, width: int, what: str) -> Any:
    """Broadcast values to (count, width), or to (count,) for a width of 0, or raise."""
    shape, given = (count, width) if width else (count,), np.shape(values)
    if given not in (shape, shape[1:], (1, *shape[1:])):
        raise InputError(f"{what} has the shape {given}, not {shape}")
    return values if given == shape and type(values) is np.ndarray else np.full(shape, values)


def broken_places(position: Floats | None, rotation: Floats | None, count: int, of: str) -> Mask:
    """Return (R,) where an optional position or rotation cannot be used."""
    broken = np.zeros(count, dtype=bool)
    if position is not None:
        broken |= ~(np.abs(rows_of(position, count, 3, f"{of}'s position")).max(axis=1) < FARTHEST)
    if rotation is not None:
        size = np.abs(rows_of(rotation, count, 4, f"{of}'s rotation")).max(axis=1)
        broken |= ~((size > 1e-6) & (size < FARTHEST))
    return broken


@per_rig
def turned_for(rig: Rig, role: str) -> list[int]:
    """Return the joints that IK rotates for a role's world-space goal."""
    skeleton, (side, _, part) = rig.skeleton, role.partition("_")
    line = skeleton.lineage(rig.joint(role))
    if role in rig.roles:
        for parts in PARTS.values():
            if part in parts[1:] or (part == "toe" and "ankle" in parts):
                return [rig.joint(f"{side}_{own}") for own in parts]
        if role == "pelvis":
            return line
        if role in ("chest", "head"):
            above = skeleton.lineage(rig.joint("pelvis" if role == "chest" else "chest"))
            return [joint for joint in line if joint not in above] or line[-1:]
    # Any other joint is positioned by its ancestors, up to where the skeleton branches.
    first = max(len(line) - 2, min(len(line) - 1, 1))
    while first > 1 and np.count_nonzero(skeleton.parents == line[first - 1]) == 1:
        first -= 1
    return line[first:]
