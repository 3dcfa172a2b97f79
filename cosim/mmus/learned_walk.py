"""A walk whose gait comes from the network, or from blended captures."""

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body import rotations as rot
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.gait.features import PREVIEW
from cosim.gait.footstep_plan import BEFORE, TICK, FootstepPlan
from cosim.mmus.locomotion import widened
from cosim.mmus.steered import Steered
from cosim.mmus.targets import Target, locate

_THERE, _FACING = 0.06, 0.2  # [m], [rad]
_PATIENCE, LATEST = 1.2, 6.0  # after the plan's end: when it stops anyway, and when it ends [s]
_EARLY = 0.2  # a body that has arrived may stop this long before it is due [s]
_NOW_AND_AHEAD = np.array([[0.0], [PREVIEW]])


class PlanTracking(Steered):
    """Steers a learned gait along the root trajectory of a footstep plan.

    Attributes:
        heading: The angle [rad] or the target to face while walking; by default along the path.
    """

    heading: "float | Target | None"

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's root trajectory."""
        super().initialize(context)
        self._ways = np.zeros((len(context.rig), 0, 3))
        self._lengths = np.zeros(len(context.rig), int)
        self._due, self._arrived = np.zeros(len(context.rig)), np.zeros(len(context.rig), bool)
        self._held = np.zeros((len(context.rig), 3))

    def track(self, state: State, plans: list[FootstepPlan]) -> Floats:
        """Store each root trajectory, and return the longest time that it may take [s]."""
        self._ways = widened(self._ways, max(len(own.track) for own in plans))
        for row, (track, *_) in zip(state.rows, plans, strict=True):
            self._ways[row, : len(track)], self._lengths[row] = track[:, :3], len(track)
            moving = np.abs(track[:, :3] - track[-1, :3]).max(axis=1) > 0.01
            self._due[row] = (
                self._began[row] + np.flatnonzero(moving).max(initial=0) * TICK - BEFORE
            )
        self._arrived[state.rows] = False
        self._look(state)
        return np.maximum(self._due[state.rows] - self._began[state.rows], 0.0) + LATEST

    def do_step(self, state: State) -> Result:
        """Pose the bodies. Those that have come to rest are done."""
        self._look(state)
        result = super().do_step(state)
        result.done = result.done | (self._gaits["resting"][state.rows] >= 1.0)
        return result

    def wanted(self, rows: Ints, times: Floats, roots: Floats) -> tuple[Floats, Floats, Mask]:
        """Sample the plan. A body stops near its end, or after a timeout."""
        now, ahead = self.roots_at(rows, times + _NOW_AND_AHEAD)
        if self.heading is not None:
            ahead[:, 2] = (
                self.heading
                if isinstance(self.heading, float)
                else np.arctan2(*(self._held[rows, ::2] - ahead[:, :2]).T)
            )
        if (late := times - self._due[rows]).max() > -_EARLY:
            turn = np.abs(rot.wrapped(ahead[:, 2] - roots[:, 2]))
            gap = np.hypot(*(ahead - roots)[:, :2].T)
            patience = np.interp(gap, (_THERE, 3 * _THERE), (_PATIENCE, 3 * _PATIENCE))
            there = (gap < _THERE) & (turn < _FACING)
            self._arrived[rows] |= late > np.where(there, -_EARLY, patience)
        return now, ahead, self._arrived[rows]

    def _look(self, state: State) -> None:
        if not (self.heading is None or isinstance(self.heading, float)):
            self._held[state.rows] = locate(self.heading, state)

    def roots_at(self, rows: Ints, times: Floats) -> Floats:
        """Return (..., R, 3) the x, z and heading to be at, for (..., R) times [s]."""
        place = ((times - self._began[rows] + BEFORE) / TICK).clip(0.0, self._lengths[rows] - 1.001)
        first, second = (self._ways[rows, place.astype(int) + k] for k in (0, 1))
        return np.asarray(first + (second - first) * (place % 1)[..., None])
