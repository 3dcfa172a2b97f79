"""How far catching steps have carried bodies beyond their plans."""

from collections.abc import Sequence

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body.pose import Pose


class Drift:
    """What the steps of some effectors add up to, less what the plans have taken over.

    Attributes:
        offsets: (A, 3) for each body [m], or None while all are zero.
        applied: (A, 2, 3) what this frame's plan has taken over, and what is added to it [m].
    """

    def __init__(self, size: int) -> None:
        self.offsets: Floats | None = None
        self._drifts: list[Floats] = []
        self._gain = 1.0
        self._roots, self._handed_over = np.zeros((2, size, 3))
        self.applied = np.zeros((size, 2, 3))

    def follow(self, motors: Sequence[Records], gain: float) -> None:
        """Count the "drift" of some posture effectors' (A,) records, which an MMU applies."""
        self._drifts, self._gain = [own["drift"] for own in motors], gain

    def update(self) -> None:
        """Read those records again."""
        self.offsets = None
        if any(map(np.count_nonzero, self._drifts)):
            left = self._gain * sum(self._drifts) - self._handed_over
            self.offsets = left * (np.abs(left) > 1e-9) if np.abs(left).max() > 1e-9 else None

    def hand_over(self, current: Pose) -> None:
        """A plan that has gone on from where the steps led has the drift in it already."""
        roots = current.translations[:, 0]
        if self.offsets is not None:
            left = np.linalg.norm(roots - self._roots - self.offsets, axis=1)
            taken = left < 0.5 * np.linalg.norm(self.offsets, axis=1)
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
        """Go back to a saved state, once the effectors have."""
        self._roots, self._handed_over = saved
        self._apply()

    def _apply(self) -> None:
        self.update()
        added = np.zeros_like(self._roots) if self.offsets is None else self.offsets
        self.applied = np.stack([self._handed_over, added], axis=1)
