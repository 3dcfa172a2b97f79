"""Nodding and shaking the head. Angles and times are estimates."""

import math
from typing import ClassVar

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.core.constraints import Constraint
from cosim.core.mmu import State
from cosim.errors import InputError
from cosim.mmus.aiming import base_pose, turn_neck
from cosim.mmus.gesture import POINTS, Gesture, Sync, check_amount

MOST_REPETITIONS = 100
_EDGE = 0.1  # before and after the stroke [s]
_MOST_HASTE = 2.5  # above this speed-up, the amplitude is reduced


class Nod(Gesture):
    """Nods, additively on top of the head's other motion.

    Args:
        repetitions: The number of nods.
        amount: The amplitude, from 0 to 1.
        duration: From start to end [s].
        sync: The times of any sync points [s]. "stroke" is the first turning point.
    """

    priority, pauses, quickest = 35, False, 0.05
    _axis: ClassVar[Floats] = rot.LEFT
    _angle, _limit = math.radians(18), math.radians(65)
    _period, _peak = 0.5, 0.5  # [s], and where in it the first turning point is

    def __init__(
        self,
        repetitions: int = 1,
        amount: float = 1.0,
        duration: float | None = None,
        *,
        sync: Sync | None = None,
    ) -> None:
        if repetitions not in range(1, MOST_REPETITIONS + 1):
            raise InputError(f"repetitions must be from 1 to {MOST_REPETITIONS}, got {repetitions}")
        self.repetitions, self.amount = repetitions, check_amount(amount)
        peak, last = (_EDGE + self._period * cycles for cycles in (self._peak, repetitions))
        natural = dict(zip(POINTS, (_EDGE, _EDGE, peak, last, last, last + _EDGE), strict=True))
        super().__init__(natural, duration, sync)
        self._size = self.amount * self._angle * min(1.0, _MOST_HASTE / self.haste())

    def move(self, state: State, clock: Floats, weight: Floats) -> list[Constraint]:
        """Rotate the head about one of its own axes."""
        rig, pose = state.rig, base_pose(state)
        world = rig.to_world(pose)
        head = rig.facing(world, "head")
        cycles = np.clip((self.progress(clock) - _EDGE) / self._period, 0, self.repetitions)
        window = rot.ease(np.minimum(cycles, self.repetitions - cycles) / self._peak)
        # Near a joint limit, shift the oscillation's centre to keep its full amplitude.
        seen = rot.rotate(rot.inverse(rig.facing(world, "chest")), rot.rotate(head, rot.FORWARD))
        now = np.arctan2(seen @ np.cross(self._axis, rot.FORWARD), seen[:, 2])
        excess = np.clip(np.abs(now) + self._size - self._limit, 0, self._size) * np.sign(now)
        angle = self._size * self._wave(cycles, window) - window * excess
        return turn_neck(rig, pose, world, rot.about(rot.rotate(head, self._axis), angle), weight)

    def _wave(self, cycles: Floats, window: Floats) -> Floats:
        return np.asarray(np.sin(np.pi * cycles) ** 2)


class Shake(Nod):
    """Shakes the head, first to the left. It takes the same arguments as `Nod`."""

    _axis = rot.UP
    _angle, _limit = math.radians(20), math.radians(68)
    _period, _peak = 0.6, 0.25

    def _wave(self, cycles: Floats, window: Floats) -> Floats:
        return np.asarray(np.sin(2 * np.pi * cycles) * window)
