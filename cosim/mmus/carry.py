"""Lifting a held object to the body."""

import numpy as np

from cosim.arrays import Ints, Mask
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.clip import ground_frame
from cosim.body.pose import Pose
from cosim.body.rig import SIDES
from cosim.core.constraints import UNCHECKED, Constraint
from cosim.core.context import Context
from cosim.core.manipulations import Detach
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.mmus.hand_motion import frame_of, warnings_for
from cosim.mmus.hand_path import duration_of, sample_path
from cosim.mmus.hands import arm_joints, minimum_jerk
from cosim.mmus.holding import Holding
from cosim.mmus.pick_planning import at_chest, plan_lift
from cosim.mmus.rehearsal import Rehearsal
from cosim.mmus.transit import coming_back


class Carry(Holding):
    """Lifts a held object to the body, and ends. The arms keep it there, even while walking.

    Args:
        object: The object; by default the one that the avatar holds. It aborts if it holds none.
        duration: The duration of the lift [s]; by default a natural pace.
    """

    def initialize(self, context: Context) -> None:
        """Allocate each object's initial transform."""
        super().initialize(context)
        self._lay = np.zeros((len(context.rig), 7))

    def assign_instruction(self, state: State) -> None:
        """Choose the carrying position, and the path to it."""
        rig, rows, solids = state.rig, state.rows, self.take(state)
        heading, _ = ground_frame(rig, state.recent[1])
        turn, start = rot.about(rot.UP, heading), solids["transform"].copy()
        turns = rot.multiply(rot.inverse(turn), self.upright(state, solids))
        chest = frame_of(rig, rig.to_world(state.recent[1]), "chest")
        self._ends[rows] = at_chest(rig, solids, turns, self._hands[rows])
        self._lay[rows], self._starts[rows] = start, tf.relative(chest, start)
        end, paces = tf.compose(chest, self._ends[rows]), np.ones(len(rows))
        self.lay_way(state, solids, start, end)
        for k in np.flatnonzero(self._hands[rows].any(axis=1)):
            row = rows[k]
            rehearsal = Rehearsal.of(state.only(rows[[k]]), self._hands[row]).holding(solids[[k]])
            usual = (self._wrists[row], turns[k], self._arcs[[row]], self._postures[row, 0])
            lift = plan_lift(rehearsal, *usual)
            self._ends[row], paces[k] = tf.relative(chest[k], lift.ends[0]), self.adopt(row, lift)
        self.begin(state, 1.1 * paces * duration_of(start, end) + self.squatting(rows))

    def do_step(self, state: State) -> Result:
        """Move the object, and at the end switch the arms to local rotation constraints."""
        rig, rows, progress = state.rig, state.rows, self.advance(state)
        chest = frame_of(rig, rig.to_world(state.current), "chest")
        # Once it is off its support, it goes along with the body.
        lay, along = self._lay[rows], tf.compose(chest, self._starts[rows])
        start = Pose(lay[:, None]).blend(Pose(along[:, None]), rot.ease(2 * progress)[:, None])
        end = tf.compose(chest, self._ends[rows])
        places = sample_path(start.data[:, 0], end, self._arcs[rows], minimum_jerk(progress))
        lost, done = self.lost(state), (self.overtime(state) >= state.dt) & ~state.interrupted
        result = self.hands_on(state, places, coming_back(progress, lay, np.where(done, 0.0, 1.0)))
        if done.any():
            result.constraints = [*result.constraints, *self._posture(state, done)]
        empty = self._hands[rows].sum(axis=1) == 0
        result.events = warnings_for(state, empty, "it holds nothing to carry")
        result.done, result.aborted = done, lost
        # What cannot be lifted is left where it lies.
        result.manipulations = [*result.manipulations, *self._leaving(rows)]
        return self.unless_refused(state, self.unless_held_up(state, result), "it cannot lift this")

    def _leaving(self, rows: Ints) -> list[Detach]:
        names, refused = list(self.context.scene.objects), self._refusals[rows] != 0
        return [
            Detach(names[index], falls=True, where=refused & (self._objects[rows] == index))
            for index in np.unique(self._objects[rows[refused]]).tolist()
        ]

    def _posture(self, state: State, done: Mask) -> list[Constraint]:
        """Return constraints that hold the arms' last planned rotations, without sag under load."""
        rig, frame_context, constraints = state.rig, state.frame_context, []
        last = self.context.solve(frame_context.recent[1], frame_context.constraints, final=False)[
            state.rows
        ]
        for k, side in enumerate(SIDES):
            kept = done & self._hands[state.rows, k]
            for name in arm_joints(rig, side) if kept.any() else ():
                turn = last.rotations[:, rig.joint(name)]
                constraints.append(
                    Constraint(name, rotation=turn, weight=UNCHECKED, local=True, where=kept)
                )
        return constraints
