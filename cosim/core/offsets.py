"""Additive offsets that an MMU layers on the planned motion, without solving IK itself."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.scalar import clamp, ease, mul, quat, store
from cosim.core.constraints import FARTHEST
from cosim.errors import InputError
from cosim.ik.posture import POSTURE
from cosim.jit import kernel

_LETTING_GO, _TAKING_HOLD = 0.1, 0.5  # to release a hand's goal, and to regain it [s]; estimates


@dataclass(frozen=True, eq=False)
class Offsets:
    """An additive layer on the pose that the plan and its constraints give, for R rows.

    The offsets of all MMUs are combined in one solve, and none carries over to the next frame.

    Attributes:
        rows: (R,) where there are any.
        turns: Pairs of (N,) joints and (R, N, 4) quaternions that right-multiply their local
            rotations. A zero quaternion means no change.
        postures: (R,) POSTURE records.
        struck: (R,) where an impact or a contact may change velocities instantly.
        limited: Whether joint limits apply.
    """

    rows: Mask
    turns: list[tuple[Ints, Floats]] = field(default_factory=list)
    postures: list[Records] = field(default_factory=list)
    struck: Mask | bool = False
    limited: bool = True

    def __add__(self, other: "Offsets") -> "Offsets":
        lists = (self.turns + other.turns, self.postures + other.postures)
        flags = (self.struck | other.struck, self.limited and other.limited)
        return Offsets(self.rows | other.rows, *lists, *flags)

    @cached_property
    def layers(self) -> Records:
        """The postures as one (L, R) array."""
        # NumPy concatenates records slowly, and bytes are quick to join.
        joined = bytearray().join([own.tobytes() for own in self.postures])
        return np.frombuffer(joined, POSTURE).reshape(len(self.postures), len(self.rows))

    def taken(self, rig: Rig, before: Floats, dt: float) -> tuple[Floats, Floats]:
        """Advance (R, 2) how far each hand's goal is released. Return it raw and eased.

        A goal is released while offsets rotate that arm or give the hand another target.
        """
        turned, (after, eased) = np.zeros(before.shape, bool), np.zeros((2, *before.shape))
        for joints, turns in self.turns:
            _turned_arms(rig.arms, joints, turns, turned)
        _let_go(self.rows, self.layers, turned, before, dt, after, eased)
        return after, eased

    def select(self, rows: Ints) -> "Offsets":
        """Return some of its rows."""
        turns = [(joints, own[rows]) for joints, own in self.turns]
        struck = self.struck if isinstance(self.struck, bool) else self.struck[rows]
        postures = [own[rows] for own in self.postures]
        return Offsets(self.rows[rows], turns, postures, struck, self.limited)

    def spread(self, rows: Ints, size: int) -> "Offsets":
        """Scatter it into some rows of a larger batch."""
        if len(rows) == size:
            return self
        spread = self.select(np.zeros(size, int))
        for own, whole in zip(self._arrays(), spread._arrays(), strict=True):
            whole[:] = 0
            whole[rows] = own
        return spread

    def turned(self, pose: Pose) -> Pose:
        """Return a copy of a pose with the rotations in `turns` applied."""
        pose = pose.copy()
        for joints, turns in self.turns:
            _turn(joints, turns, pose.data)
        return pose

    def broken_rows(self, count: int, joints: int) -> Mask | None:
        """Return (R,) where it holds NaN or infinity, or None. Raise if its form is wrong."""
        if {*map(len, self._arrays())} != {count}:
            raise InputError(f"the offsets must have {count} rows")
        if any(own.dtype is not POSTURE and own.dtype != POSTURE for own in self.postures):
            raise InputError("the offsets' postures must be POSTURE records")
        broken, found = np.zeros(count, bool), False
        for named, turns in self.turns:
            known = range(joints).__contains__
            if turns.shape[1:] != (len(named), 4) or not all(map(known, named.tolist())):
                raise InputError(f"offsets turn the joints 0 to {joints - 1} by a quaternion each")
            found |= _mark_broken(turns.reshape(count, -1), joints, 0, broken)
        for own in self.postures:
            found |= _mark_broken(own.view(float).reshape(count, -1), joints, _HANDS, broken)
        return broken if found else None

    def _arrays(self) -> list[Records]:
        struck = [] if isinstance(self.struck, bool) else [self.struck]
        return [self.rows, *(own for _, own in self.turns), *self.postures, *struck]


_HANDS = dict(POSTURE.fields or ())["hands"][1] // 8  # its index in the record, as floats


@kernel
def _mark_broken(values: Floats, joints: int, hands: int, broken: Mask) -> bool:
    """Mark rows with a number out of range, or with an invalid joint in a hand's goal."""
    for row in range(len(values)):
        for value in values[row]:
            broken[row] |= not abs(value) < FARTHEST
        for k in range(2 * (hands > 0)):
            broken[row] |= not 0 <= values[row, hands + 6 * k + 3] < joints
    found = False
    for own in broken:
        found |= own
    return found


@kernel
def _turned_arms(arms: Records, joints: Ints, turns: Floats, turned: Mask) -> None:
    for row in range(len(turns)):
        for k in range(len(joints)):
            for side in range(2):
                turned[row, side] |= (
                    joints[k] == arms[0, side]["shoulder"] and turns[row, k, 0] != 0.0
                )


@kernel
def _let_go(
    rows: Mask,
    layers: Records,
    turned: Mask,
    before: Floats,
    dt: float,
    after: Floats,
    eased: Floats,
) -> None:
    for row in range(len(rows)):
        for side in range(2 * rows[row]):
            taken = turned[row, side]
            for own in layers[:, row]:
                taken |= own["active"] > 0.0 and own["hands"][side, 4] > 0.0
            rate = 1.0 / _LETTING_GO if taken else -1.0 / _TAKING_HOLD
            after[row, side] = clamp(before[row, side] + rate * dt, 0.0, 1.0)
            eased[row, side] = ease(after[row, side])


@kernel
def _turn(joints: Ints, turns: Floats, pose: Floats) -> None:
    for row in range(len(turns)):
        for k in range(len(joints)):
            if quat(turns[row, k]) != (0.0, 0.0, 0.0, 0.0):
                store(pose[row, joints[k]], mul(quat(pose[row, joints[k]]), quat(turns[row, k])))
