"""The root offset: how far recovery steps have moved bodies from their planned positions."""

from collections.abc import Sequence

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body.pose import Pose
from cosim.dynamics.interface import RISING


class RootOffset:
    """The total displacement from recovery steps, minus what the plans have absorbed.

    Attributes:
        offsets: (A, 3) for each body [m], or None while all are zero.
        family: The reflex family whose steps these are. Its MMU applies them.
        applied: (A, 2, 3) the offset that this frame's plan has absorbed, and that added to it [m].
    """

    def __init__(self, size: int) -> None:
        self.offsets: Floats | None = None
        self.family = ""
        self._drifts: list[tuple[str, Floats, float]] = []
        self._roots, self._handed_over = np.zeros((2, size, 3))
        self.applied = np.zeros((size, 2, 3))

    def follow(self, family: str, motors: Sequence[Records], gain: float) -> None:
        """Track the "drift" field of the (A,) motor records of a family's posture effectors."""
        others = [own for own in self._drifts if own[0] != family]
        self._drifts = others + [(family, own["drift"], gain) for own in motors]

    def update(self) -> None:
        """Recompute the offsets from the tracked records."""
        self.offsets = None
        if moved := [own for own in self._drifts if np.count_nonzero(own[1])]:
            self.family = moved[0][0]
            left = sum(gain * drift for _, drift, gain in moved) - self._handed_over
            self.offsets = left * (np.abs(left) > 1e-9) if np.abs(left).max() > 1e-9 else None

    def hand_over(self, current: Pose, bodies: Records | None) -> None:
        """Mark the offset as absorbed where the plan has continued from the displaced position.

        It will do so wherever `bodies`, the PROPRIOCEPTION records, show one that is getting up.
        """
        roots = current.translations[:, 0]
        if self.offsets is not None:
            left = np.linalg.norm(roots - self._roots - self.offsets, axis=1)
            taken = left < 0.5 * np.linalg.norm(self.offsets, axis=1)
            taken |= bodies is not None and bodies["mode"] == RISING
            self._handed_over[taken] += self.offsets[taken]
            self._apply()
        if self._drifts:
            self._roots[:] = roots

    def carried(self, pose: Pose) -> Pose:
        """Return a pose of all rows, moved by the offsets."""
        pose = pose.copy()
        pose.translations[:, 0] += 0.0 if self.offsets is None else self.offsets
        return pose

    def save(self) -> list[Floats]:
        """Return the state as plain data."""
        return [self._roots, self._handed_over]

    def load(self, saved: Sequence[Floats]) -> None:
        """Restore a saved state. Restore the effectors first."""
        self._roots, self._handed_over = saved
        self._apply()

    def _apply(self) -> None:
        self.update()
        added = np.zeros_like(self._roots) if self.offsets is None else self.offsets
        self.applied = np.stack([self._handed_over, added], axis=1)
