"""Playing recorded motion."""

import numpy as np

from cosim.body import rotations as rot
from cosim.body.clip import Clip, footing
from cosim.body.pose import Pose
from cosim.core.mmu import MMU
from cosim.core.state import Context, Result, State
from cosim.errors import InputError, unknown

ENDINGS = ("end", "hold", "loop")


class PlayClip(MMU):
    """Plays a clip that was made for the avatars' joints.

    Args:
        clip: The motion.
        at_end: "end" the instruction, "hold" the last frame, or "loop".
        from_here: Start from where the avatar stands and faces, at its size. Otherwise the clip
            plays exactly as recorded.
        ease: The time [s] to blend in from the pose before. At time 0 there is no blend.
    """

    priority = 10

    def __init__(
        self, clip: Clip, at_end: str = "end", from_here: bool = True, ease: float = 0.3
    ) -> None:
        if at_end not in ENDINGS:
            raise InputError(unknown("ending", at_end, ENDINGS))
        self.clip, self.at_end, self.from_here, self.ease = clip, at_end, from_here, ease

    def initialize(self, context: Context) -> None:
        """Check the joints, and make room for each avatar's placement."""
        super().initialize(context)
        rig = context.rig
        if not rig.skeleton.matches(self.clip.rig.skeleton):
            raise InputError("the clip has other joints than the avatar; use its file as the body")
        if self.at_end == "loop":
            self._lap, self._lap_turn, self._lap_shift = self.clip.lap()
        self._size = (rig.stature / self.clip.rig.stature)[:, None]
        # The user's own bones, with whatever the clip does to their lengths.
        self._bones = (
            rig.stance.translations - self._size[..., None] * self.clip.rig.stance.translations
        )
        self._bones[:, 0] = 0.0
        self._first = rig.stance.copy()
        self._turn, self._shift = np.tile(rot.IDENTITY, (len(rig), 1)), np.zeros((len(rig), 3))
        self._laps = np.zeros(len(rig), dtype=int)

    def assign_instruction(self, state: State) -> None:
        """Lay the clip's first frame over the avatar."""
        rows = state.rows
        self._first.data[rows], self._laps[rows] = state.current.data, 0
        if self.from_here:
            heading, place = footing(state.rig, state.current)
            own_heading, own_place = self.clip.placement(0)
            self._turn[rows] = rot.about(rot.UP, heading - own_heading)
            self._shift[rows] = place - rot.rotate(self._turn[rows], own_place * self._size[rows])

    def do_step(self, state: State) -> Result:
        """Sample the clip at each avatar's own time."""
        rows, elapsed = state.rows, state.elapsed
        pose = self._looping(state) if self.at_end == "loop" else self.clip.sample(elapsed)
        if self.from_here:
            pose.translations[:] = pose.translations * self._size[rows, None] + self._bones[rows]
        if self.from_here or self.at_end == "loop":
            pose = pose.moved(self._turn[rows], self._shift[rows])
        if (blending := (elapsed < self.ease) & (state.started > 0)).any():
            weight = np.where(blending, rot.ease(elapsed / self.ease), 1.0)
            pose = self._first[rows].blend(pose, weight[:, None])
        return Result(pose, done=self.at_end == "end" and elapsed >= self.clip.duration - 1e-9)

    def _looping(self, state: State) -> Pose:
        rows, period = state.rows, self._lap.duration
        times = state.elapsed - self._laps[rows] * period
        while (over := times >= period).any():
            lapped = rows[over]
            shift = self._lap_shift * self._size[lapped]
            self._shift[lapped] += rot.rotate(self._turn[lapped], shift)
            self._turn[lapped] = rot.multiply(self._turn[lapped], rot.about(rot.UP, self._lap_turn))
            self._laps[lapped] += 1
            times[over] -= period
        pose = self._lap.sample(times)
        if (first := (self._laps[rows] == 0) & (times < self.clip.duration)).any():
            pose.data[first] = self.clip.sample(times[first]).data
        return pose
