"""Recorded motion on a rig."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.rig import STATURE, Rig

SEAM = 0.3
"""The time [s] over which a loop's discontinuity, from last frame to first, is blended out."""
# The gap from the last frame to the first, in frames of motion: up to `_REPEATS` the last is a
# duplicate, and up to `_LEADS` the clip loops without blending.
_REPEATS, _LEADS = 0.5, 1.5
_UNSEEN = 0.003  # a gap this small counts as a duplicate, however slow the motion is [m]


@dataclass(frozen=True, eq=False)
class Clip:
    """An animation clip, in metres with +Y up.

    Attributes:
        rig: The body that it was made for.
        frames: One row per frame.
        fps: Frames per second.
    """

    rig: Rig
    frames: Pose
    fps: float

    @property
    def duration(self) -> float:
        """The time of the last frame [s]."""
        return (len(self.frames) - 1) / self.fps

    def fits(self, rig: Rig) -> bool:
        """Say whether a rig's first body has the clip's skeleton and proportions, at any scale."""
        if not rig.skeleton.matches(self.rig.skeleton):
            return False
        own, other = (body.stance.translations[0, 1:] / body.stature[0] for body in (self.rig, rig))
        return bool(np.abs(own - other).max() < 2e-3)

    def sample(self, times: Floats) -> Pose:
        """Interpolate poses at (A,) times [s], clamped at both ends and exact on frames."""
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
        return ground_frame(self.rig, self.frames[[frame]])

    @property
    def period(self) -> int:
        """The loop's length in frames: one fewer if the last frame duplicates the first."""
        return len(self.frames) - (self._seam()[0] <= _REPEATS)

    def lap(self) -> tuple["Clip", Floats, Floats]:
        """Return one cycle of the looped clip, and its root motion.

        Returns:
            One cycle, whose last frame is the first of the next; a discontinuity at the seam is
            blended out after the start. Then the root's yaw [rad] and translation [m] per cycle.
        """
        gap, turn, shift, stride = self._seam()
        spin, frames = rot.about(rot.UP, turn), self.frames
        if not _REPEATS < gap <= _LEADS:
            last = frames[[-1]].moved(rot.IDENTITY, stride - shift).moved(rot.inverse(spin), 0.0)
            frames = self._eased_from(last)
        own = frames.data[: len(frames) - (gap <= _REPEATS)]
        frames = Pose(np.concatenate([own, frames[[0]].moved(spin, shift).data]))
        return replace(self, frames=frames), turn, shift

    def looped(self, laps: int) -> "Clip":
        """Return the clip looped `laps` times, accumulating its root motion."""
        again, turn, shift = self.lap()
        parts, lap = [self.frames.data], again.frames
        repeats = int(len(lap) == len(self.frames))
        for _ in range(laps - 1):
            lap = lap.moved(rot.about(rot.UP, turn), shift)
            parts.append(lap.data[repeats : len(self.frames)])
        return replace(self, frames=Pose(np.concatenate(parts)))

    def _seam(self) -> tuple[float, Floats, Floats, Floats]:
        """Compare the last frame with the first.

        Returns:
            The gap between them, in frames of motion; the yaw [rad] and translation [m] per cycle;
            and the translation [m] from the last frame to the start of the next cycle.
        """
        count, none = len(self.frames), np.zeros(3)
        ends = self.frames[[0, min(1, count - 1), max(count - 2, 0), -1]]
        headings, places = ground_frame(self.rig, ends)
        joints = self.rig.to_world(ends).positions
        shapes = joints - places[:, None]
        step = max(_apart(shapes[0], shapes[1]), _apart(shapes[2], shapes[3]), 1e-9)
        turn, stride = headings[3:] - headings[:1], places[3:] - places[2:3]
        spin = rot.about(rot.UP, turn)
        # An in-place or straight cycle must not accumulate the hips' sway as yaw.
        straight = (0.0 * turn, places[3:] - places[:1])
        turning = (turn, places[3:] - rot.rotate(spin, places[:1]))
        for own, shift in ((0.0 * turn, none[None]), straight, turning):
            first = rot.rotate(rot.about(rot.UP, own), joints[0]) + shift
            gap = _apart(first, joints[3]) / step if count > 1 else math.inf
            if gap <= max(_REPEATS, _UNSEEN / step):
                return 0.0, own, shift, none
        if count > 1 and _apart(joints[0], joints[3]) <= _LEADS * step:
            return _LEADS, 0.0 * turn, none[None], none
        return gap, turn, turning[1] + stride, stride

    def _eased_from(self, start: Pose) -> Pose:
        """Return the frames offset to begin at `start`. The offset decays during playback."""
        count, first = len(self.frames), self.frames[[0]]
        gap = rot.multiply(start.rotations, rot.inverse(first.rotations))
        closed = Pose.of(
            rot.multiply(gap, self.frames.rotations),
            self.frames.translations + start.translations - first.translations,
        )
        progress = np.arange(count) / min(SEAM * self.fps, max(count - 1, 1))
        return closed.blend(self.frames, rot.ease(progress)[:, None])


def _apart(first: Floats, second: Floats) -> float:
    """Return the root mean square distance between two sets of (J, 3) points [m]."""
    return float(np.sqrt(np.square(first - second).sum(axis=1).mean()))


def ground_frame(rig: Rig, pose: Pose) -> tuple[Floats, Floats]:
    """Return (A,) headings [rad] and the (A, 3) points at height 0 between the hips."""
    world = rig.to_world(pose)
    hips = world.positions[:, [rig.joint("left_hip"), rig.joint("right_hip")]].mean(axis=1)
    return rig.heading(world), hips * np.array([1.0, 0.0, 1.0])


def starts_with_calibration(rig: Rig, frames: Pose, fps: float) -> bool:
    """Say whether the first frame is a calibration pose, judged by an impossible jump after it."""
    if len(frames) < 3:
        return False
    places = rig.to_world(frames[: math.ceil(fps / 10) + 3]).positions
    steps = np.linalg.norm(np.diff(places, axis=0), axis=-1).max(axis=1)
    least = max(0.1, 8.0 / fps) * rig.stature[0] / STATURE
    return bool(steps[0] > max(least, 4 * np.median(steps[1:])))
