"""Letting go, and lowering the hands."""

import numpy as np

from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.core.context import Context
from cosim.core.manipulations import Detach
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.mmus.hand_motion import HandMotion, engaged, frame_of, has_goal, held_by, start_of_reach
from cosim.mmus.hand_path import duration_of, hand_arcs, sample_path
from cosim.mmus.hands import minimum_jerk, sides_of, whole_arm
from cosim.mmus.transit import TAKING_OVER, coming_back

_AWAY = 0.1  # how far a hand first retracts from what it touched [m]


class Release(HandMotion):
    """Opens a hand, and returns it to the base pose. What it held falls unless it is supported.

    Args:
        hand: "left", "right", or "both" for whichever holds or touches something.
        duration: The duration of the movement [s]; by default a natural pace.
    """

    pauses = False  # a reflex that holds the arm clear is waiting for this release

    def __init__(self, hand: str = "both", *, duration: float | None = None) -> None:
        super().__init__(duration)
        self.sides = sides_of(hand)

    def initialize(self, context: Context) -> None:
        """Allocate each hand's path."""
        super().initialize(context)
        shape = (len(self.sides), len(context.rig))
        self._starts, self._arcs = np.zeros((*shape, 7)), np.zeros((*shape, 8))
        self._hands = np.zeros(shape, dtype=bool)

    def assign_instruction(self, state: State) -> None:
        """Choose the return paths."""
        rig, rows, scene = state.rig, state.rows, self.context.scene
        beneath, spans = rig.to_world(state.recent[1]), np.zeros(len(rows))
        for k, side in enumerate(self.sides):
            start, end = start_of_reach(state, side), frame_of(rig, beneath, f"{side}_wrist")
            self._starts[k, rows] = tf.relative(frame_of(rig, beneath, "chest"), start)
            self._hands[k, rows], arm = engaged(state, side), rig.arm(side)
            away = rot.rotate(start[:, :4], _AWAY * arm["side"][:, None] * rot.LEFT)
            sides, worlds = np.hstack([away, 0 * away]), self.context.worlds[rows]
            self._arcs[k, rows] = hand_arcs(scene, worlds, (start, end), sides, arm)
            spans = np.maximum(
                spans, np.maximum(duration_of(start, end), 0.4) * self._hands[k, rows]
            )
            # An interrupted instruction gives up the hand at the end of this frame.
            spans = np.maximum(spans, 1.5 * state.dt * has_goal(state, side))
        self.begin(state, spans)

    def do_step(self, state: State) -> Result:
        """Let go at once, and move the hands."""
        self._take_over(state)
        rig, rows, progress = state.rig, state.rows, self.advance(state)
        beneath, constraints = rig.to_world(state.current), []
        for k, side in enumerate(self.sides):
            start = tf.compose(frame_of(rig, beneath, "chest"), self._starts[k, rows])
            end = frame_of(rig, beneath, f"{side}_wrist")
            goals = sample_path(start, end, self._arcs[k, rows], minimum_jerk(progress))
            transit = coming_back(progress, start, rot.ease((1 - progress) / 0.3))
            transit = transit._replace(lean=transit.lean * rot.ease(progress / TAKING_OVER))
            give, hand = transit.give(state, side, goals[:, 4:]), self._hands[k, rows]
            own = transit.constraints(side, goals, give, lasting=False)
            constraints += [part.weighted(part.weight * hand) for part in own]
        result = Result(constraints=constraints, done=progress >= 1)
        if (new := self._clock[rows] <= state.dt).any():
            solids, held = held_by(state)
            held &= np.isin(solids["joint"], [rig.arm(side)["hand"][0] for side in self.sides])
            result.release = {name: new for side in self.sides for name in whole_arm(rig, side)}
            result.manipulations = [
                Detach(name, falls=True, where=new & where)
                for name, where in zip(self.context.scene.objects, held.T, strict=True)
                if where.any()
            ]
        return result

    def _take_over(self, state: State) -> None:
        """Restart where another instruction has handed over a wrist since the first frame."""
        if (second := self._clock[state.rows] == state.dt).any():
            now = np.array([engaged(state, side) for side in self.sides])
            if (second := second & (now > self._hands[:, state.rows]).any(axis=0)).any():
                self.assign_instruction(state.only(state.rows[second]))
