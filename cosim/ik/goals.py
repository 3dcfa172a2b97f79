"""Position and rotation goals for whole-body IK."""

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints
from cosim.body.rig import SIDES
from cosim.body.scalar import Quat, Vec, along, normalised, origin, quat, slerp, store, sub, vec
from cosim.errors import InputError, unknown
from cosim.jit import helper, kernel

SLOTS = (
    *("pelvis", "chest", "head"),
    *(f"{side}_{part}" for part in ("wrist", "ankle", "elbow", "knee", "toe") for side in SIDES),
)
"""The roles that can have a goal."""
PELVIS, CHEST, HEAD = range(3)
ENDS, MIDDLES, TOES = 3, 7, 9
"""Add a limb's index in LIMBS to get the slot of its end, its middle joint or its toe."""
PLACED, TURNED = 7, 8
"""The indices of a goal's position weight and rotation weight."""

_NO_ROWS = np.zeros((0, 1))


class Goals:
    """Goals for a batch of bodies.

    Attributes:
        data: (A, S, 9) for each of SLOTS a rotation, a position [m] and their two weights.
    """

    def __init__(self, size: int) -> None:
        self.data = np.zeros((size, len(SLOTS), 9))

    def add(
        self,
        role: str,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        weight: ArrayLike = 1.0,
    ) -> None:
        """Blend a goal over the existing ones. Each value is shared, or given per row.

        Args:
            role: One of SLOTS. An elbow or knee goal is only a pole target, which applies while the
                limb's end effector has a goal.
            position: Where the joint should be in the world [m].
            rotation: The anatomical frame of its segment in the world. A toe's is the foot's.
            weight: From 0 to 1.
        """
        if role not in SLOTS:
            raise InputError(unknown("role that can have a goal", role, SLOTS))
        values = (self._rows(position, 3), self._rows(rotation, 4), self._rows(weight, 1))
        _add(self.data, SLOTS.index(role), *values)

    def add_all(self, slots: Ints, goals: Floats) -> None:
        """Blend (G, A, 9) goals over the existing ones, at (G,) indices in SLOTS; -1 skips one."""
        _add_all(self.data, slots, goals)

    def _rows(self, values: ArrayLike | None, width: int) -> Floats:
        if values is None:
            return _NO_ROWS
        array = np.array(values, dtype=float, order="C")
        if array.size not in (width, width * len(self.data)):
            raise InputError(f"expected {width} values, or {width} for each avatar")
        return array.reshape(-1, width)


@helper
def weight_of(goal: Floats) -> float:
    """Return the greater of a goal's two weights."""
    return float(max(goal[PLACED], goal[TURNED]))


@kernel
def _add(goals: Floats, slot: int, positions: Floats, rotations: Floats, weights: Floats) -> None:
    for row in range(len(goals)):
        goal, weight = goals[row, slot], min(weights[row % len(weights), 0], 1.0)
        if weight <= 0.0:
            continue
        if len(positions):
            blend_position(goal, vec(positions[row % len(positions)]), weight)
        if len(rotations):
            blend_rotation(goal, quat(rotations[row % len(rotations)]), weight)


@kernel
def _add_all(goals: Floats, slots: Ints, added: Floats) -> None:
    for index in range(len(slots)):
        if slots[index] < 0:
            continue
        for row in range(len(goals)):
            goal, own = goals[row, slots[index]], added[index, row]
            if own[PLACED] > 0.0:
                blend_position(goal, origin(own), own[PLACED])
            if own[TURNED] > 0.0:
                blend_rotation(goal, quat(own), own[TURNED])


@helper
def blend_position(goal: Floats, point: Vec, weight: float) -> None:
    """Blend a position over a goal's, in place."""
    total = weight + goal[PLACED] * (1 - weight)
    store(goal[4:], along(point, sub(origin(goal), point), 1.0 - weight / total))
    goal[PLACED] = total


@helper
def blend_rotation(goal: Floats, rotation: Quat, weight: float) -> None:
    """Blend a rotation over a goal's, in place."""
    total, turn = weight + goal[TURNED] * (1 - weight), normalised(rotation)
    store(goal, turn if total == weight else slerp(quat(goal), turn, weight / total))
    goal[TURNED] = total
