"""Playing recorded motion."""

from collections.abc import Sequence

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.clip import Clip, ground_frame
from cosim.body.masks import mask
from cosim.body.pose import Pose
from cosim.core.constraints import Constraint, posture
from cosim.core.context import Context
from cosim.core.mmu import MMU, Instruction, State
from cosim.core.result import Result
from cosim.core.solvers import InverseKinematics
from cosim.errors import InputError, unknown
from cosim.ik.inertialization import (
    apply_inertialization,
    begin_inertialization,
    check_window,
    inertialization_state,
    root_alignment,
)
from cosim.ik.retarget import retarget_clip

ENDINGS = ("end", "hold", "loop")
BLENDS = ("inertial", "linear")
_LOOKS = 12  # look-ahead samples for finding the foot that stays planted longest


class PlayClip(MMU):
    """Plays a clip. One that was made for another skeleton is retargeted.

    Args:
        clip: The motion.
        at_end: "end" the instruction, "hold" the last frame, or "loop".
        from_here: Align the clip to the avatar's position, heading and size. Otherwise the clip
            plays exactly as recorded.
        ease: The time [s] to blend in from the motion before. At time 0 there is no blend.
        ease_out: The time [s] before its end in which it blends to the next instruction's start
            posture, or else to the base pose. By default a partial-body clip uses `ease`, and a
            whole-body clip leaves the transition to the next motion.
        parts: The parts of the body to play, as `cosim.mask` names them.
        blend: "inertial" is inertialization, without foot sliding; "linear" is a crossfade.
    """

    priority = 10

    def __init__(
        self,
        clip: Clip,
        at_end: str = "end",
        from_here: bool = True,
        ease: float = 0.5,
        *,
        ease_out: float | None = None,
        parts: Sequence[str] = ("body",),
        blend: str = "inertial",
    ) -> None:
        if at_end not in ENDINGS:
            raise InputError(unknown("ending", at_end, ENDINGS))
        if blend not in BLENDS:
            raise InputError(unknown("blend", blend, BLENDS))
        self.clip, self.at_end, self.from_here, self.blend = clip, at_end, from_here, blend
        self.parts = [parts] if isinstance(parts, str) else list(parts)
        if not self.parts:
            raise InputError("a clip needs at least one part of the body to play")
        self.ease = check_window("ease", ease)
        ease_out = ease * ("body" not in self.parts) if ease_out is None else ease_out
        self.ease_out = check_window("ease_out", ease_out)

    def initialize(self, context: Context) -> None:
        """Fit the clip to the bodies, and allocate each avatar's root alignment."""
        super().initialize(context)
        rig = context.rig
        self._mask = mask(rig, *self.parts)
        self._clip = self.clip if self.clip.fits(rig) else retarget_clip(self.clip, rig)
        if self.at_end == "loop":
            self._lap, self._lap_turn, self._lap_shift = self._clip.lap()
        self._size = (rig.stature / self._clip.rig.stature)[:, None]
        # The user's own bones, with whatever the clip does to their lengths.
        stance = self._clip.rig.stance.translations
        self._bones = rig.stance.translations - self._size[..., None] * stance
        self._bones[:, 0] = 0.0
        self._first, self._joins = rig.stance.copy(), inertialization_state(rig)
        self._turn, self._shift = np.tile(rot.IDENTITY, (len(rig), 1)), np.zeros((len(rig), 3))
        self._joined = 0.0
        if context.bodies is not None:
            # The clip's time at which each row began, and the one that it has reached [s].
            self._resumed, self._reached = np.zeros((2, len(rig)))

    def abort(self, instruction: Instruction, rows: Ints) -> None:
        """After a fall it goes on where it was."""
        if self.context.bodies is not None:
            self._reached[rows] *= self.context.is_down(rows)

    def get_boundary_constraints(self, instruction: Instruction) -> list[Constraint]:
        """Ask for the clip's first posture, in the parts that it plays."""
        rig, rows = self.context.rig, np.arange(len(self.context.rig))
        wanted = posture(rig, self._sample(rows, np.zeros(len(rig))), placed=not self.from_here)
        return [own for own in wanted if self._mask[rig.joint(own.role)]]

    def assign_instruction(self, state: State) -> None:
        """Align the clip's first frame with the avatar."""
        self._first.data[state.rows] = state.current.data
        self._joins["window"][state.rows] = 0.0
        if self.context.bodies is not None:
            self._resumed[state.rows] = self._reached[state.rows]
        if self.from_here:
            self._place(state, state.current, self._time(state) - state.elapsed)
        if (later := state.started > 0).any():
            self._join(state.only(state.rows[later]))

    def do_step(self, state: State) -> Result:
        """Sample the clip at each avatar's own time."""
        rows, elapsed, whole = state.rows, state.elapsed, self._mask.all()
        if self.ease > 0 and (uncovered := state.uncovered).any():
            self._go_on(state.only(rows[uncovered]))
        pose = self._sample(rows, time := self._time(state))
        if state.time < self._joined:
            on_feet = bool(self._mask[0])
            apply_inertialization(state.rig, self._joins, rows, pose, state.time, state.dt, on_feet)
        if self.blend == "linear" and (early := (elapsed < self.ease) & (state.started > 0)).any():
            before = self._first[rows].blend(state.current, state.posed[:, None])
            pose = before.blend(pose, np.where(early, elapsed / self.ease, 1.0)[:, None])
        if self.ease_out > 0:
            pose = self._leave(state, pose)
        done = self.at_end == "end" and time >= self._clip.duration - 1e-9
        if self.context.bodies is not None:
            self._reached[rows] = np.where(done, 0.0, time)
        return Result(pose if whole else state.current.blend(pose, self._mask), done=done)

    def _time(self, state: State) -> Floats:
        """Return (R,) the clip's own time [s]."""
        return state.elapsed + (0.0 if self.context.bodies is None else self._resumed[state.rows])

    def _sample(self, rows: Ints, times: Floats) -> Pose:
        if self.at_end == "loop":
            laps, times = np.divmod(times, self._lap.duration)
            pose = self._lap.sample(times)
            if (first := (laps == 0) & (times < self._clip.duration)).any():
                pose.data[first] = self._clip.sample(times[first]).data
            pose = pose.moved(*_repeated(self._lap_turn, self._lap_shift, laps))
        else:
            pose = self._clip.sample(times)
        if not self.from_here:
            return pose
        pose.translations[:] = pose.translations * self._size[rows, None] + self._bones[rows]
        return pose.moved(self._turn[rows], self._shift[rows])

    def _place(self, state: State, here: Pose, times: Floats) -> None:
        """Align the clip's root at some times with the position and heading of a pose."""
        rig, rows = state.rig, state.rows
        heading, place = ground_frame(rig, here)
        own_heading, own_place = ground_frame(rig, self._sample(rows, times))
        turn = rot.about(rot.UP, heading - own_heading)
        self._turn[rows] = rot.multiply(turn, self._turn[rows])
        self._shift[rows] = place + rot.rotate(turn, self._shift[rows] - own_place)

    def _join(self, state: State) -> None:
        if self.blend != "inertial" or self.ease <= 0:
            return
        rig, rows, elapsed, dt = state.rig, state.rows, self._time(state), state.dt
        if self.from_here and self._mask[0]:
            ahead = [self._sample(rows, elapsed + t) for t in np.linspace(0, self.ease, _LOOKS + 1)]
            self._shift[rows] += root_alignment(rig, state.recent, ahead, dt, self.ease)
        new = (self._sample(rows, elapsed), self._sample(rows, elapsed + dt))
        self._joins[rows] = begin_inertialization(rig, state.recent, new, state.time, dt, self.ease)
        self._joined = state.time + self.ease

    def _go_on(self, state: State) -> None:
        """Resume after a higher-priority motion, with a transition if the pose has changed."""
        last, before = state.recent[1], np.maximum(self._time(state) - state.dt, 0.0)
        gaps = np.abs(last.data - self._sample(state.rows, before).data).max(axis=2) * self._mask
        if not (apart := gaps.max(axis=1) > 1e-6).any():
            return
        if self.from_here and (away := gaps[:, 0] > 1e-6).any():
            self._place(state.only(state.rows[away]), last[away], before[away])
        self._join(state.only(state.rows[apart]))

    def _leave(self, state: State, pose: Pose) -> Pose:
        """Blend out to the next instruction's start posture, or to the base pose."""
        left = state.remaining
        if self.at_end == "end":
            left = np.minimum(left, np.maximum(self._clip.duration - self._time(state), 0.0))
        window = np.minimum(self.ease_out, np.maximum(left + state.elapsed, 1e-9))
        share = np.maximum(1 - left / window, 0.0)
        if not share.any():
            return pose
        asked = np.zeros(len(pose), dtype=bool)
        for own in state.boundary:
            asked |= np.asarray(own.weight) > 0
        end = pose.blend(state.current, (state.posed & ~asked)[:, None])
        InverseKinematics().solve(state.rig, end, state.boundary)
        return pose.blend(end, (share if self.blend == "linear" else rot.ease(share))[:, None])


def _repeated(turn: Floats, shift: Floats, times: Floats) -> tuple[Floats, Floats]:
    """Return (A, 4) rotations and (A, 3) shifts that repeat a yaw and a shift `times` times."""
    half = 0.5 * np.angle(np.exp(1j * turn))
    length = times * np.sinc(times * half / np.pi) / np.sinc(half / np.pi)
    shifts = length[:, None] * rot.rotate(rot.about(rot.UP, (times - 1) * half), shift)
    return rot.about(rot.UP, 2 * times * half), shifts
