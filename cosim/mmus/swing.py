"""Arm swings along arcs. Positions and times are estimates.

They follow Algorithm 1 of "Simulating Human Physical Behavior using Unreal Engine Full Body Inverse
Kinematics" (Pescaru et al., 2024, doi:10.1109/ISETC63109.2024.10797341).
"""

from collections.abc import Sequence

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.core.constraints import Constraint
from cosim.core.mmu import State
from cosim.errors import InputError, unknown
from cosim.mmus.aiming import hand_frame, pose_arm
from cosim.mmus.gesture import POINTS, Gesture, Sync
from cosim.mmus.hands import curl, minimum_jerk, sides_of

# A left wrist from its shoulder (outward, up and forward, in arm lengths); then the directions that
# the fingers and the palm face.
_CONTROLS = {
    "outside": ((0.74, -0.12, 0.36), (0.75, 0.1, 0.65), (0, -1, 0)),
    "inside": ((-0.46, -0.1, 0.66), (-0.8, 0.1, 0.6), (0, -1, 0)),
    "high outside": ((0.52, 0.48, 0.36), (0.3, 0.9, 0.3), (-0.6, -0.1, 0.8)),
    "low inside": ((-0.36, -0.56, 0.6), (-0.6, -0.4, 0.7), (-0.6, -0.4, -0.7)),
    "low outside": ((0.52, -0.68, 0.28), (0.5, -0.5, 0.7), (-0.8, -0.2, 0.4)),
    "high inside": ((-0.36, 0.34, 0.64), (-0.6, 0.7, 0.4), (-0.7, -0.6, 0)),
    "above": ((0.1, 0.66, 0.42), (-0.1, 1, 0.1), (-1, 0, 0.2)),
    "below": ((0.0, -0.62, 0.64), (-0.1, -0.4, 0.9), (-1, 0, 0)),
    "drawn": ((0.14, -0.5, 0.2), (0, 0.15, 1), (-1, -0.2, 0)),
    "thrust": ((-0.1, -0.1, 0.93), (-0.1, 0, 1), (-0.5, -0.9, 0)),
    "lifted": ((0.08, -0.3, 0.52), (0, 0.65, 0.75), (-1, 0.1, 0)),
    "lowered": ((0.1, -0.56, 0.54), (0.05, -0.05, 1), (-1, 0.3, 0)),
}
_BOTH_WAYS = {
    "horizontal": ("outside", "inside", 0.5),
    "diagonal": ("high outside", "low inside", 0.55),
    "rising": ("low outside", "high inside", 0.55),
}
ARCS = {
    **_BOTH_WAYS,
    **{f"{name}_back": (last, first, time) for name, (first, last, time) in _BOTH_WAYS.items()},
    "vertical": ("above", "below", 0.5),
    "thrust": ("drawn", "thrust", 0.45),
    "beat": ("lifted", "lowered", 0.25),
}
"""Each arc's first and last control point, and its time [s]."""
MOST_ARCS = 100
MOST_HASTE = 1.5
"""The largest speed-up over the default timing that keeps the joints under 20 rad/s."""
_RAISE, _REPOSITION, _REST, _LOWER = 0.55, 0.55, 0.1, 0.6  # [s]


class Swing(Gesture):
    """Swings a hand through arcs about its shoulder, and repositions it between them.

    Args:
        arcs: One of ARCS, or several in order. Each emits the event "arc" as it begins.
        hand: "left" or "right", or "both" for arcs that do not cross the chest.
        duration: From start to end [s].
        sync: The times of any sync points [s]. The stroke takes in all arcs, and "stroke" is the
            middle of the first.
    """

    priority = 20

    def __init__(
        self,
        arcs: str | Sequence[str] = "horizontal",
        hand: str = "right",
        duration: float | None = None,
        *,
        sync: Sync | None = None,
    ) -> None:
        self.arcs, self.sides = [arcs] if isinstance(arcs, str) else list(arcs), sides_of(hand)
        if not 0 < len(self.arcs) <= MOST_ARCS:
            raise InputError(f"a swing has from 1 to {MOST_ARCS} arcs, not {len(self.arcs)}")
        names: list[str] = []
        knots, begins = [_RAISE], []
        for arc in self.arcs:
            if arc not in ARCS:
                raise InputError(unknown("arc", arc, ARCS))
            first, last, time = ARCS[arc]
            if hand == "both" and "inside" in first + last:
                raise InputError(f"the hands would meet in the arc {arc!r}; choose one hand")
            if names[-1:] != [first]:
                knots += [knots[-1] + (time if names[-1] == last else _REPOSITION)] if names else []
                names.append(first)
            begins.append(knots[-1])
            names.append(last)
            knots.append(knots[-1] + time)
        places, fingers, palms = np.array([_CONTROLS[name] for name in names]).swapaxes(0, 1)
        self._controls = np.concatenate([hand_frame(fingers, palms), places], axis=1)
        self._knots, stop = np.array(knots), knots[-1] + _REST
        times = (_RAISE, _RAISE, (_RAISE + knots[1]) / 2, knots[-1], stop, stop + _LOWER)
        super().__init__(dict(zip(POINTS, times, strict=True)), duration, sync)
        if self.haste() > MOST_HASTE + 1e-6:
            raise InputError(
                f"that is too quick for an arm. Unhurried, this swing takes {times[-1]:.3g} s and "
                f"its stroke {knots[-1] - _RAISE:.3g} s; it can be {MOST_HASTE:g} times as fast"
            )
        for arc, time in zip(self.arcs, self.fitted(begins), strict=True):
            self.cue(time, "arc", arc=arc)

    def move(self, state: State, clock: Floats, weight: Floats) -> list[Constraint]:
        """Put the hand between two control points."""
        way = np.interp(self.progress(clock), self._knots, np.arange(len(self._knots)))
        index = np.minimum(way.astype(int), len(self._knots) - 2)
        first, last = self._controls[index], self._controls[index + 1]
        place, turn = along_arc(first, last, minimum_jerk(way - index))
        constraints = []
        for side in self.sides:
            constraints += pose_arm(state.rig, side, place, turn, weight)
            constraints += curl(state.rig, side, 0.2 if {*self.arcs} == {"beat"} else 0.9, weight)
        return constraints


def along_arc(first: Floats, last: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Return the position and rotation at (R,) fractions between (R, 7) control points.

    The direction from the origin is interpolated spherically, and the distance linearly.
    """
    start, end = first[:, 4:], last[:, 4:]
    normal = np.cross(start, end)
    angle = np.arctan2(np.linalg.norm(normal, axis=1), np.sum(start * end, axis=1))
    near, far = np.linalg.norm([start, end], axis=2)
    scaled = start * (1 + share * (far / near - 1))[:, None]
    turn = Pose(first[:, None].copy()).blend(Pose(last[:, None].copy()), share[:, None])
    return rot.rotate(rot.about(rot.unit(normal), share * angle), scaled), turn.rotations[:, 0]
