"""Recorded motion on a rig."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.rig import STATURE, Rig

SEAM = 0.3
"""Time [s] over which the jump from a clip's end to its start is smoothed."""


@dataclass(frozen=True, eq=False)
class Clip:
    """Motion in metres with +Y up.

    Attributes:
        rig: The body that it was made for.
        frames: One row a frame.
        fps: Frames a second.
    """

    rig: Rig
    frames: Pose
    fps: float

    @property
    def duration(self) -> float:
        """The time of the last frame [s]."""
        return (len(self.frames) - 1) / self.fps

    def fits(self, rig: Rig) -> bool:
        """Say whether a rig's first body is the clip's own, at whatever size."""
        if not rig.skeleton.matches(self.rig.skeleton):
            return False
        own, other = (body.stance.translations[0, 1:] / body.stature[0] for body in (self.rig, rig))
        return bool(np.abs(own - other).max() < 2e-3)

    def sample(self, times: Floats) -> Pose:
        """Return the poses at (A,) times [s], held beyond both ends and exact on frames."""
        place = np.minimum(np.maximum(times * self.fps, 0.0), len(self.frames) - 1)
        before = (place + 1e-6).astype(np.int64)
        share = place - before
        if share.max() < 1e-6:
            return self.frames[before]
        share[share < 1e-6] = 0.0
        after = np.minimum(before + 1, len(self.frames) - 1)
        return self.frames[before].blend(self.frames[after], share[:, None])

    def placement(self, frame: int) -> tuple[Floats, Floats]:
        """Return the heading [rad] and the point on the floor under the pelvis in one frame."""
        return footing(self.rig, self.frames[[frame]])

    def lap(self) -> tuple["Clip", Floats, Floats]:
        """Return what is needed to play the clip again after its last frame.

        Returns:
            The clip with its start eased out of its own end, and with one frame more that
            leads into the next lap; then the turn [rad] and the shift [m] from lap to lap.
        """
        count = len(self.frames)
        (start_heading, start), (end_heading, end) = self.placement(0), self.placement(-1)
        turn = end_heading - start_heading
        stride = end - self.placement(max(count - 2, 0))[1]
        spin = rot.about(rot.UP, turn)
        shift = end + stride - rot.rotate(spin, start)

        # The gap between the last frame and the first decays, so the new lap moves at once.
        last = self.frames[[-1]].moved(rot.IDENTITY, stride - shift).moved(rot.inverse(spin), 0.0)
        first = self.frames[[0]]
        gap = rot.multiply(last.rotations, rot.inverse(first.rotations))
        closed = Pose.of(
            rot.multiply(gap, self.frames.rotations),
            self.frames.translations + last.translations - first.translations,
        )
        progress = np.arange(count) / min(SEAM * self.fps, max(count - 1, 1))
        eased = closed.blend(self.frames, rot.ease(progress)[:, None])
        frames = Pose(np.concatenate([eased.data, eased[[0]].moved(spin, shift).data]))
        return replace(self, frames=frames), turn, shift

    def looped(self, laps: int) -> "Clip":
        """Return the clip played several times, each lap going on from where the last ended."""
        again, turn, shift = self.lap()
        parts, lap = [self.frames.data], again.frames[:-1]
        for _ in range(laps - 1):
            lap = lap.moved(rot.about(rot.UP, turn), shift)
            parts.append(lap.data)
        return replace(self, frames=Pose(np.concatenate(parts)))


def footing(rig: Rig, pose: Pose) -> tuple[Floats, Floats]:
    """Return (A,) headings [rad] and the (A, 3) points at height 0 between the hips."""
    world = rig.to_world(pose)
    hips = world.positions[:, [rig.joint("left_hip"), rig.joint("right_hip")]].mean(axis=1)
    return rig.heading(world), hips * np.array([1.0, 0.0, 1.0])


def starts_with_calibration(rig: Rig, frames: Pose, fps: float) -> bool:
    """Say whether the body jumps from the first frame to the second as no body can."""
    if len(frames) < 3:
        return False
    places = rig.to_world(frames[: math.ceil(fps / 10) + 3]).positions
    steps = np.linalg.norm(np.diff(places, axis=0), axis=-1).max(axis=1)
    least = max(0.1, 8.0 / fps) * rig.stature[0] / STATURE
    return bool(steps[0] > max(least, 4 * np.median(steps[1:])))
