"""Base classes for walks, steps and jumps, which pose the whole body from where it stands."""

from typing import ClassVar

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.clip import ground_frame
from cosim.body.pose import Pose
from cosim.body.rig import SIDES
from cosim.core.constraints import is_left_over
from cosim.core.context import Context
from cosim.core.mmu import MMU, State
from cosim.core.result import Result
from cosim.gait.footstep_plan import CHANNELS, STEP, FootstepPlan
from cosim.gait.poser import POSTURE, build_of, pose_gait
from cosim.gait.sitting import RISING, SEAT, lower, seats_of
from cosim.gait.standing import footing_at
from cosim.gait.stride import WALK, settle, stride
from cosim.ik.grounding import soles
from cosim.ik.inertialization import (
    apply_inertialization,
    begin_inertialization,
    inertialization_state,
)
from cosim.scene.paths import KERB
from cosim.threads import by_rows

TRANSITION = 0.5
"""The duration of the transition from the previous motion [s]."""
_MOVING = 0.3  # [m/s]


class Locomotion(MMU):
    """A whole-body motion that starts by inertialization, and releases leftover hand goals.

    Someone who sits stands up first.
    """

    priority, gradual = 10, True
    added_state: ClassVar[tuple[str, ...]] = ("_seats", "_base_floors")

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's inertialization state."""
        super().initialize(context)
        self._joins, self._joined = inertialization_state(context.rig), 0.0
        self._began, self._ends, self._base_floors = np.zeros((3, len(context.rig)))
        self._seats = np.zeros(len(context.rig), SEAT)

    def assign_instruction(self, state: State) -> None:
        """Plan the motion."""
        rows, rig, time = state.rows, state.rig, state.time
        heading, place = ground_frame(rig, state.recent[1])
        feet = [soles(rig, rig.to_world(pose)) for pose in state.recent]
        speeds = np.linalg.norm(feet[1] - feet[0], axis=-1).min(axis=2) / state.dt
        lowest = feet[1][..., 1].min(axis=(1, 2))
        place[:, 1] = np.where((np.abs(lowest) > KERB) & (speeds.min(axis=1) < _MOVING), lowest, 0)
        velocity = (place - ground_frame(rig, state.recent[0])[1])[:, ::2] / state.dt
        velocity *= np.linalg.norm(velocity, axis=1, keepdims=True) > _MOVING
        scene, worlds = self.context.scene, self.context.worlds[rows]
        seated, stands, self._seats[rows] = seats_of(
            rig, rig.to_world(state.recent[1]), scene, worlds
        )
        place[seated, ::2], velocity[seated] = stands[seated, ::2], 0.0
        footing = footing_at(scene, worlds, np.column_stack([place[:, 0], lowest, place[:, 2]]))
        place[footing.borne, 1] = footing.heights[footing.borne]
        self._base_floors[rows] = np.where(footing.borne, footing.floors, place[:, 1])
        self._began[rows] = began = time + RISING * seated
        self._ends[rows] = began + self.plan(state, place, heading, velocity, speeds.argmax(axis=1))
        new = (self._pose(state, time), self._pose(state, time + state.dt))
        self._joins[rows] = begin_inertialization(
            rig, state.recent, new, time, state.dt, TRANSITION
        )
        # From the neutral stance no transition is needed, and one would delay the first step.
        apart = np.abs(new[0].data - state.recent[1].data).max(axis=(1, 2)) > 1e-3
        self._joins["window"][rows] *= apart
        self._joined = time + TRANSITION

    def do_step(self, state: State) -> Result:
        """Pose the bodies."""
        rows, time = state.rows, state.time
        if (uncovered := state.uncovered).any():
            self.assign_instruction(state.only(rows[uncovered]))
        release = _left_reaching(state) if self._joins["began"][rows].max() == time else {}
        return Result(self._eased_pose(state), release=release, done=time >= self._ends[rows])

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Plan from (R, 3) floor positions and (R, 2) velocities. Return (R,) durations [s]."""
        raise NotImplementedError

    def postures(self, rows: Ints, time: float) -> Records:
        """Return the (R,) POSTURE records at a time [s]."""
        raise NotImplementedError

    def seated(self, rows: Ints, time: float) -> Floats:
        """Return (R,) from 0 to 1 how far each body is on its seat at a time [s]."""
        return np.maximum(self._began[rows] - time, 0.0) / RISING

    def _eased_pose(self, state: State) -> Pose:
        pose, rows, time = self._pose(state, state.time), state.rows, state.time
        if time < self._joined:
            apply_inertialization(state.rig, self._joins, rows, pose, time, state.dt, limited=True)
        return pose

    def _pose(self, state: State, time: float) -> Pose:
        postures, shares = self.postures(state.rows, time), self.seated(state.rows, time)
        if shares.any():
            lower(postures, build_of(state.rig), self._seats[state.rows], shares)
        return pose_gait(state.rig, postures)


class Stepping(Locomotion):
    """Procedural locomotion that follows footstep plans."""

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's footstep plan."""
        super().initialize(context)
        size = len(context.rig)
        self._walks = np.zeros(size, WALK)
        self._tracks, self._steps = np.zeros((size, 0, len(CHANNELS))), np.zeros((size, 0), STEP)

    def follow(self, state: State, floors: Floats, plans: list[FootstepPlan]) -> Floats:
        """Start a footstep plan for each row, and return their durations [s]."""
        self._tracks = widened(self._tracks, max(len(own.track) for own in plans))
        self._steps = widened(self._steps, max(len(own.steps) for own in plans))
        for row, floor, own in zip(state.rows, floors, plans, strict=True):
            counts = len(own.track), len(own.steps)
            self._walks[row] = (self._began[row], own.duration, floor, own.first, *counts)
            settle(build_of(self.context.rig)[[row]], self._walks[[row]], own.track, own.steps)
            self._tracks[row, : counts[0]], self._steps[row, : counts[1]] = own.track, own.steps
        return np.array([own.duration for own in plans])

    def postures(self, rows: Ints, time: float) -> Records:
        """Return the (R,) POSTURE records at a time [s]."""
        postures, builds = np.zeros(len(rows), POSTURE), build_of(self.context.rig)
        walks = (builds, self._walks, self._tracks, self._steps)
        by_rows(lambda some: stride(*walks, rows[some], time, postures[some]), len(rows))
        return postures


def widened(table: Records, width: int) -> Records:
    """Return a table with at least so many columns."""
    if width <= table.shape[1]:
        return table
    wider = np.zeros((len(table), width, *table.shape[2:]), table.dtype)
    wider[:, : table.shape[1]] = table
    return wider


def _left_reaching(state: State) -> dict[str, Mask]:
    """Return, by role, the rows that still have a hand position goal from an ended instruction."""
    release: dict[str, Mask] = {}
    for own in state.constraints:
        side, _, part = own.role.partition("_")
        if side in SIDES and part in ("wrist", "shoulder") and own.position is not None:
            left_over = is_left_over(own) & (np.asarray(own.weight) > 0)
            release[own.role] = release.get(own.role, np.zeros(len(state.rows), bool)) | left_over
    return release
