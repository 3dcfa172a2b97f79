"""Poses of a batch of avatars, and forward kinematics."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Mask
from cosim.body import rotations
from cosim.body.scalar import along, mul, normalised, origin, place, quat, slerp, store, sub
from cosim.jit import helper, kernel, threaded_kernel
from cosim.threads import by_rows


@dataclass(frozen=True, eq=False, slots=True)
class Transforms:
    """A rotation and a translation for every joint of every row.

    Attributes:
        data: (A, J, 7) a quaternion `wxyz`, then `xyz` [m]. Rows are avatars, or a clip's frames.
    """

    data: Floats

    @property
    def rotations(self) -> Floats:
        """An (A, J, 4) view of the rotations."""
        return self.data[..., :4]

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: Any) -> Self:
        """Select rows by a slice, a list or a mask."""
        return type(self)(np.ascontiguousarray(self.data[rows]))

    def copy(self) -> Self:
        """Return a copy that is free to change."""
        return type(self)(self.data.copy())


class WorldPose(Transforms):
    """Every joint in world space."""

    __slots__ = ()

    @property
    def positions(self) -> Floats:
        """An (A, J, 3) view of the positions [m]."""
        return self.data[..., 4:]

    def locate(self, joint: int, point: ArrayLike) -> Floats:
        """Return the (A, 3) world positions of a point given in one joint's space."""
        return self.positions[:, joint] + rotations.rotate(self.rotations[:, joint], point)


class Pose(Transforms):
    """A local pose: every joint in its parent's space, and the root in world space."""

    __slots__ = ()

    @classmethod
    def of(cls, rotations: Floats, translations: Floats) -> Self:
        """Build a pose from (A, J, 4) rotations and (A, J, 3) translations, which broadcast."""
        data = np.empty((*np.broadcast_shapes(rotations.shape[:-1], translations.shape[:-1]), 7))
        data[..., :4], data[..., 4:] = rotations, translations
        return cls(data)

    @property
    def translations(self) -> Floats:
        """An (A, J, 3) view of the translations [m]."""
        return self.data[..., 4:]

    def to_world(self, parents: Ints) -> WorldPose:
        """Run forward kinematics."""
        world = np.empty(self.data.shape)
        local = self.data
        by_rows(lambda rows: _forward(local[rows], parents, world[rows]), len(local))
        return WorldPose(world)

    def moved(self, turn: Floats, shift: ArrayLike) -> "Pose":
        """Rotate each body about the world origin by (A, 4), then translate it by (A, 3)."""
        pose = self.copy()
        pose.rotations[:, 0] = rotations.multiply(turn, self.rotations[:, 0])
        pose.translations[:, 0] = rotations.rotate(turn, self.translations[:, 0]) + np.asarray(
            shift
        )
        return pose

    def blend(self, other: "Pose", weight: ArrayLike) -> "Pose":
        """Interpolate toward `other` by a weight that broadcasts to (A, J). 0 and 1 are exact."""
        out, weights = np.empty(self.data.shape), np.empty(self.data.shape[:2])
        weights[:] = weight
        _blend(self.data, other.data, weights, out)
        return Pose(out)

    def broken_rows(self) -> Mask | None:
        """Return an (A,) mask of the rows with NaN, infinity or a zero rotation, or None."""
        broken = np.empty(len(self.data), dtype=bool)
        return broken if _broken(np.ascontiguousarray(self.data, dtype=float), broken) else None

    def normalised(self) -> "Pose":
        """Return a copy with unit quaternions. Those already of unit length are unchanged."""
        data = np.array(self.data, dtype=float, order="C")
        _normalise(data)
        return Pose(data)


@helper
def forward_kinematics(local: Floats, parent: int, joint: int, world: Floats) -> None:
    """Compute one joint's world transform from a (J, 7) local pose. Its parent must be done."""
    own = local[joint]
    if parent < 0:
        store(world[joint], quat(own) + origin(own))
    else:
        above = world[parent]
        store(world[joint], mul(quat(above), quat(own)) + place(above, origin(own)))


@helper
def batch_kinematics(local: Floats, parents: Ints, world: Floats) -> None:
    """Run forward kinematics for one avatar."""
    for joint in range(len(parents)):
        forward_kinematics(local, parents[joint], joint, world)


@helper
def blend_joint(first: Floats, second: Floats, weight: float, out: Floats) -> None:
    """Interpolate two (7,) transforms by slerp and lerp. A weight of 0 or 1 is exact."""
    if weight == 0.0 or weight == 1.0:
        store(out, first if weight == 0.0 else second)
    else:
        point = along(origin(first), sub(origin(second), origin(first)), weight)
        store(out, slerp(quat(first), quat(second), weight) + point)


@threaded_kernel
def _forward(local: Floats, parents: Ints, world: Floats) -> None:
    # Each joint depends on its parent, so interleave four bodies to keep the CPU's pipeline full.
    for first in range(0, len(local), 4):
        for joint in range(len(parents)):
            for row in range(first, min(first + 4, len(local))):
                forward_kinematics(local[row], parents[joint], joint, world[row])


@kernel
def _blend(first: Floats, second: Floats, weights: Floats, out: Floats) -> None:
    for row in range(first.shape[0]):
        for joint in range(first.shape[1]):
            blend_joint(first[row, joint], second[row, joint], weights[row, joint], out[row, joint])


@kernel
def _broken(data: Floats, broken: Mask) -> bool:
    found = False
    for row in range(data.shape[0]):
        sound = True
        for joint in range(data.shape[1]):
            w, x, y, z = quat(data[row, joint])
            size, (px, py, pz) = w * w + x * x + y * y + z * z, origin(data[row, joint])
            sound &= (size > 1e-12) & (size + abs(px) + abs(py) + abs(pz) < math.inf)
        broken[row] = not sound
        found |= not sound
    return found


@kernel
def _normalise(data: Floats) -> None:
    for row in range(data.shape[0]):
        for joint in range(data.shape[1]):
            w, x, y, z = quat(data[row, joint])
            if abs(w * w + x * x + y * y + z * z - 1.0) > 1e-9:
                store(data[row, joint], normalised((w, x, y, z)))
