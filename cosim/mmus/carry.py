"""Lifting a held object to the body."""

import numpy as np

from cosim.arrays import Mask
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.clip import ground_frame
from cosim.body.pose import Pose
from cosim.body.rig import SIDES
from cosim.core.constraints import UNCHECKED, Constraint
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.mmus.grips import extents
from cosim.mmus.hand_motion import frame_of, warnings_for
from cosim.mmus.hand_path import duration_of, sample_path
from cosim.mmus.hands import arm_joints, minimum_jerk
from cosim.mmus.holding import Holding
from cosim.mmus.transit import coming_back

# As shares of stature: the object's underside and near side, and one hand's place to the side.
_UNDERSIDE, _BEFORE, _ASIDE, _FOREARM = 0.575, 0.085, 0.09, 0.17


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
        solids["transform"][:, :4] = rot.multiply(rot.inverse(turn), self.upright(state, solids))
        depth, height = extents(solids, rot.FORWARD), extents(solids, rot.UP)
        aside, size = self._hands[rows] @ np.array([1.0, -1.0]), rig.stature
        ahead = np.maximum(_BEFORE * size + depth, _FOREARM * size)
        place = np.column_stack([aside * _ASIDE * size, _UNDERSIDE * size + height, ahead])
        stance = frame_of(rig, rig.to_world(rig.stance), "chest")
        self._ends[rows] = tf.relative(stance, tf.of(solids["transform"][:, :4], place))
        chest = frame_of(rig, rig.to_world(state.recent[1]), "chest")
        self._lay[rows], self._starts[rows] = start, tf.relative(chest, start)
        end = tf.compose(chest, self._ends[rows])
        self.lay_way(state, solids, start, end)
        self.begin(state, 1.1 * duration_of(start, end))

    def do_step(self, state: State) -> Result:
        """Move the object, and at the end switch the arms to local rotation constraints."""
        rig, rows, progress = state.rig, state.rows, self.advance(state)
        chest = frame_of(rig, rig.to_world(state.current), "chest")
        # Once it is off its support, it goes along with the body.
        lay, carried = self._lay[rows], tf.compose(chest, self._starts[rows])
        start = Pose(lay[:, None]).blend(Pose(carried[:, None]), rot.ease(2 * progress)[:, None])
        end = tf.compose(chest, self._ends[rows])
        places = sample_path(start.data[:, 0], end, self._arcs[rows], minimum_jerk(progress))
        lost, done = self.lost(state), (self.overtime(state) >= state.dt) & ~state.interrupted
        constraints = self.hands_on(
            state, places, coming_back(progress, lay, np.where(done, 0.0, 1.0))
        )
        if done.any():
            constraints += self._posture(state, done)
        empty = self._hands[rows].sum(axis=1) == 0
        events = warnings_for(state, empty, "it holds nothing to carry")
        result = Result(constraints=constraints, events=events, done=done, aborted=lost)
        return self.unless_held_up(state, result)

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
