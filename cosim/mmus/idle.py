"""Standing still."""

import numpy as np

from cosim.arrays import Floats
from cosim.body.clip import ground_frame
from cosim.core.context import Context
from cosim.core.mmu import MMU, State
from cosim.core.result import Result
from cosim.gait.sitting import seats_of
from cosim.gait.standing import standing_on
from cosim.ik.foot_transition import STANDING
from cosim.ik.grounding import soles
from cosim.ik.inertialization import (
    apply_inertialization,
    begin_inertialization,
    check_window,
    inertialization_state,
    root_alignment,
)
from cosim.mmus.hand_motion import floor_under
from cosim.scene.paths import KERB


class Idle(MMU):
    """Steps into a relaxed stance where the avatar is, and holds it. Someone who sits stays so.

    When a higher-priority motion ends, it starts again from where that left the avatar.

    Args:
        ease: The duration of the transition [s].
    """

    def __init__(self, ease: float = 0.5) -> None:
        self.ease = check_window("ease", ease)

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's stance and transition."""
        super().initialize(context)
        self._stance, self._joins = context.rig.stance.copy(), inertialization_state(context.rig)
        self._floors, self._settled = np.zeros(len(context.rig)), 0.0

    def assign_instruction(self, state: State) -> None:
        """Stand at the avatar's current position and heading."""
        rig = state.rig
        heading, place = ground_frame(rig, state.recent[1])
        place[:, 1] = self._floors[state.rows] = self._floor(state)
        scene, worlds = self.context.scene, self.context.worlds[state.rows]
        stance = standing_on(rig, scene, worlds, place, heading)
        seated = seats_of(rig, rig.to_world(state.recent[1]), scene, worlds)[0]
        stance.data[seated] = state.recent[1].data[seated]
        if self.ease > 0:
            still = (stance, stance)
            stance.translations[:, 0] += root_alignment(
                rig, state.recent, still, state.dt, self.ease
            )
            join = begin_inertialization(rig, state.recent, still, state.time, state.dt, self.ease)
            self._joins[state.rows], self._settled = join, state.time + self.ease
        self._stance.data[state.rows] = stance.data

    def do_step(self, state: State) -> Result:
        """Return the stance, or the transition to it."""
        if (uncovered := state.uncovered).any():
            self.assign_instruction(state.only(state.rows[uncovered]))
        stance = self._stance[state.rows]
        if state.time < self._settled:
            rig, rows = state.rig, state.rows
            apply_inertialization(
                rig, self._joins, rows, stance, state.time, state.dt, limited=True
            )
        return Result(stance)

    def _floor(self, state: State) -> Floats:
        """Return (R,) the floor height: the lowest sole's if it is on a new level, or the old."""
        rig, known = state.rig, self._floors[state.rows]
        before, now = (soles(rig, rig.to_world(pose)).reshape(-1, 4, 3) for pose in state.recent)
        speed = np.linalg.norm(now - before, axis=2).min(axis=1) / state.dt
        level = floor_under(rig, state.recent[1])
        # Captured feet hover and sink a little, so a body in motion must be a step above or below.
        stands = (speed == 0) | ((speed < STANDING) & (np.abs(level - known) > KERB))
        return np.where(stands, level, known)
