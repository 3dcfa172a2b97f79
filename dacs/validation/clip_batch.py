"""Clips that play side by side, one to each row of a co-simulator."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cosim import SOLVERS, Character, CoSimulator, Instruction, Pose, Rig, RunError, Solver
from cosim.arrays import Ints

ROWS = 32


class ClipBatch:
    """A batch of clips with the same joints and frame rate.

    Attributes:
        rig: Their bodies.
        fps: Their rate.
        lengths: (A,) how many frames each has.
    """

    def __init__(self, characters: Sequence[Character]) -> None:
        clips = [character.clip() for character in characters]
        self.rig, self.fps = Rig.stack([clip.rig for clip in clips]), clips[0].fps
        self.lengths = np.array([len(clip.frames) for clip in clips])
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._frames = Pose(np.concatenate([clip.frames.data for clip in clips]))

    def at(self, rows: Ints, frames: Ints | int) -> Pose:
        """Return a frame of each of some rows' clips; past its end, its last."""
        return self._frames[self._starts[rows] + np.minimum(frames, self.lengths[rows] - 1)]

    def frames(self, row: int) -> Pose:
        """Return one clip."""
        return self._frames[self._starts[row] : self._starts[row] + self.lengths[row]]

    def play(self, plan: Iterable[Instruction], solvers: Sequence[Solver] = SOLVERS) -> list[Pose]:
        """Run a plan from the stance, and return each row's motion for the length of its clip."""
        with CoSimulator(self.rig, rate=self.fps, instructions=plan, solvers=solvers) as simulator:
            return self.collect(_poses(simulator))

    def collect(self, poses: Iterator[Pose]) -> list[Pose]:
        """Return each row's motion for the length of its clip, from a pose for each frame."""
        made = np.empty(self._frames.data.shape)
        for frame in range(self.lengths.max()):
            rows = np.flatnonzero(frame < self.lengths)
            made[self._starts[rows] + frame] = next(poses).data[rows]
        return [Pose(own) for own in np.split(made, self._starts[1:])]


def _poses(simulator: CoSimulator) -> Iterator[Pose]:
    while True:
        step(simulator)
        yield simulator.pose


def step(simulator: CoSimulator) -> None:
    """Step one frame, and raise if an instruction fails, so that it cannot skew a figure."""
    for event in simulator.step():
        if event.type in ("error", "stuck"):
            raise RunError(f"{event.source} failed: {event.details['message']}")


def clip_batches(characters: Iterable[Character]) -> Iterator[list[Character]]:
    """Group clips that can share a batch, holding only the unfinished groups in memory."""
    groups: list[list[Character]] = []
    for character in characters:
        alike = (g for g in groups if g[0].bvh.fps == character.bvh.fps)
        group = next((g for g in alike if g[0].rig.matches(character.rig)), None)
        if group is None:
            groups.append(group := [])
        group.append(character)
        if len(group) == ROWS:
            groups = [other for other in groups if other is not group]
            yield group
    yield from groups
