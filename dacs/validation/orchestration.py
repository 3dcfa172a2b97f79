"""Cuts clips into MMUs, in time and by part of the body, and puts them together again.

These are sections 5.1.2, 5.1.3 and the second half of 5.1.4 of Gaisbauer et al.
"""

from collections.abc import Sequence

import numpy as np

import cosim
from cosim import MMU, Constraint, Context, Instruction, Result, State
from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from dacs.validation.clip_batch import ClipBatch

SHORTEST, LONGEST = 0.5, 5.0
"""The length of a piece [s]."""
WINDOWS = (0.5, 1.0, 1.5)
"""The times of the linear blend [s]."""
_ARMS = ("left_arm", "right_arm")


def orchestrate(clip_batch: ClipBatch, random: np.random.Generator) -> dict[str, Floats]:
    """Return each frame's mean error [deg] for "temporal", "hierarchical" and "linear_<time>"."""
    cuts = [cut(length, clip_batch.fps, random) for length in clip_batch.lengths]
    whole, upper, lower = (
        cosim.mask(clip_batch.rig, p) for p in ("body", "upper_body", "lower_body")
    )
    left, right = (cosim.mask(clip_batch.rig, arm) for arm in _ARMS)
    # As in the paper, each layer writes an idle pose to the joints that higher layers override.
    layers = [(whole, lower), (upper, upper - left - right), (left, left), (right, right)]
    plans = {"temporal": _plan(clip_batch, cuts, [(whole, whole)], 0.0)}
    plans["hierarchical"] = _plan(clip_batch, cuts, layers, 0.0)
    plans |= {f"linear_{time}": _plan(clip_batch, cuts, [(whole, whole)], time) for time in WINDOWS}
    return {key: _errors(clip_batch, clip_batch.play(plan)) for key, plan in plans.items()}


def cut(length: int, fps: float, random: np.random.Generator) -> list[int]:
    """Return the frames at which at least two pieces begin, and then the clip's last frame."""
    cuts, last = [0], length - 1
    shortest, longest = max(min(round(SHORTEST * fps), last // 2), 1), max(round(LONGEST * fps), 2)
    while len(cuts) == 1 or last - cuts[-1] > longest:
        most = min(longest, last - cuts[-1] - shortest)
        cuts.append(cuts[-1] + int(random.integers(shortest, most + 1)))
    return [*cuts, last]


class _Piece(MMU):
    """Plays a stretch of each row's clip by the co-simulator's clock."""

    def __init__(
        self, clip_batch: ClipBatch, spans: Ints, masks: tuple[Floats, Floats], window: float
    ) -> None:
        self._clip_batch, self._spans, self._window = clip_batch, spans, window
        self._writes, self._knows = masks

    def initialize(self, context: Context) -> None:
        super().initialize(context)
        self._end, self._blends = context.rig.stance.copy(), np.zeros(len(context.rig))

    def get_boundary_constraints(self, instruction: Instruction) -> list[Constraint]:
        first = self._clip_batch.at(np.arange(len(self._spans)), self._spans[:, 0])
        return cosim.posture(self.context.rig, first)

    def assign_instruction(self, state: State) -> None:
        if self._window and state.boundary:
            end, _ = cosim.solve_ik(state.rig, state.current, state.boundary)
            weights = np.array([own.weight for own in state.boundary])
            self._end.data[state.rows], self._blends[state.rows] = end.data, weights.max(axis=0)

    def do_step(self, state: State) -> Result:
        rows, (first, last) = state.rows, self._spans[state.rows].T
        frames = first + np.rint(state.elapsed / state.dt).astype(np.int64)
        pose = self._clip_batch.at(rows, frames)
        if self._window:
            window = np.minimum(self._window / state.dt, last - first)
            share = np.maximum(1 - (last - frames) / window, 0.0) * self._blends[rows]
            pose = pose.blend(self._end[rows], share[:, None])
        if not self._knows.all():
            pose = self.context.rig.stance[rows].blend(pose, self._knows)
            pose = state.current.blend(pose, self._writes)
        return Result(pose, done=frames >= last)


def _plan(
    clip_batch: ClipBatch,
    cuts: list[list[int]],
    layers: Sequence[tuple[Floats, Floats]],
    window: float,
) -> list[Instruction]:
    plan = []
    for k in range(max(map(len, cuts)) - 1):
        rows = [row for row, own in enumerate(cuts) if k < len(own) - 1]
        spans = np.zeros((len(cuts), 2), dtype=np.int64)
        spans[rows] = [cuts[row][k : k + 2] for row in rows]
        for layer, masks in enumerate(layers):
            start = f"piece{k - 1}-{layer}:end" if k else 0.0
            piece = _Piece(clip_batch, spans, masks, window)
            plan.append(
                Instruction(f"piece{k}-{layer}", piece, priority=layer, start=start, rows=rows)
            )
    return plan


def _errors(clip_batch: ClipBatch, made: list[cosim.Pose]) -> Floats:
    angles = [
        rot.angle_between(own.rotations, clip_batch.frames(k).rotations)
        for k, own in enumerate(made)
    ]
    return np.asarray(np.degrees(np.concatenate(angles)).mean(axis=1))
