"""Letting go, and lowering the hands."""

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.rig import SIDES
from cosim.core.constraints import UNCHECKED
from cosim.core.context import Context
from cosim.core.manipulations import Detach
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.mmus.hand_motion import (
    HandMotion,
    among_objects,
    engaged,
    frame_of,
    has_goal,
    held_by,
    last_world,
    posture_of,
    start_of_reach,
)
from cosim.mmus.hand_path import duration_of, hand_arcs, sample_path
from cosim.mmus.hands import minimum_jerk, sides_of, whole_arm
from cosim.mmus.path_search import Move
from cosim.mmus.rehearsal import Rehearsal
from cosim.mmus.transit import TAKING_OVER, in_posture, letting_go

_AWAY = 0.1  # how far a hand first retracts from what it touched [m]
_ON = 0.015  # a palm this near to an object touches it [m]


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
        self._hands, self._leant = np.zeros((2, *shape), dtype=bool)

    def assign_instruction(self, state: State) -> None:
        """Choose the return paths."""
        rig, rows, scene = state.rig, state.rows, self.context.scene
        beneath = rig.to_world(state.recent[1])
        starts = np.stack([start_of_reach(state, side) for side in self.sides])
        ends = np.stack([frame_of(rig, beneath, f"{side}_wrist") for side in self.sides])
        self._starts[:, rows] = tf.relative(frame_of(rig, beneath, "chest"), starts)
        for k, side in enumerate(self.sides):
            self._hands[k, rows], arm = engaged(state, side), rig.arm(side)
            leans = [c for c in state.constraints if c.leaning and c.role == f"{side}_shoulder"]
            self._leant[k, rows] = np.any(
                [np.asarray(c.weight) >= UNCHECKED for c in leans], axis=0
            )
            away = rot.rotate(starts[k, :, :4], _AWAY * arm["side"][:, None] * rot.LEFT)
            sides, worlds = np.hstack([away, 0 * away]), self.context.worlds[rows]
            self._arcs[k, rows] = hand_arcs(scene, worlds, (starts[k], ends[k]), sides, arm)
        hands = np.zeros((len(rows), 2), bool)
        hands[:, [SIDES.index(side) for side in self.sides]] = used = self._hands[:, rows].T
        self._postures[rows], paces = 0.0, np.ones(len(rows))
        self._postures[rows, 0] = posture_of(state, hands)
        for k in np.flatnonzero(hands.any(axis=1) & among_objects(state)).tolist():
            paces[k] = self._plan(state.only(rows[[k]]), hands[k], starts[:, k], ends[:, k])
        needed = np.maximum([*map(duration_of, starts, ends)], 0.4) * paces + self.squatting(rows)
        # An interrupted instruction gives up the hand at the end of this frame.
        least = 1.5 * state.dt * np.any([has_goal(state, side) for side in self.sides], axis=0)
        self.begin(state, np.maximum((needed * used.T).max(axis=0), least))

    def do_step(self, state: State) -> Result:
        """Let go at once, and move the hands."""
        self._take_over(state)
        rig, rows, progress = state.rig, state.rows, self.advance(state)
        beneath, constraints = rig.to_world(state.current), []
        for k, side in enumerate(self.sides):
            start = tf.compose(frame_of(rig, beneath, "chest"), self._starts[k, rows])
            end = frame_of(rig, beneath, f"{side}_wrist")
            goals = sample_path(start, end, self._arcs[k, rows], minimum_jerk(progress))
            transit = letting_go(progress, start)
            # It goes on from the lean that it finds, and fades in the rest.
            taken = np.maximum(rot.ease(progress / TAKING_OVER), self._leant[k, rows])
            transit = transit._replace(lean=transit.lean * taken)
            give = transit.give(rig, last_world(state), side, goals[:, 4:])
            own = transit.constraints(side, goals, give, lasting=False)
            own += in_posture(side, self._postures[rows], progress, lasting=False)
            constraints += [part.weighted(part.weight * self._hands[k, rows]) for part in own]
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

    def _plan(self, state: State, hands: Mask, starts: Floats, ends: Floats) -> float:
        """Rehearse one row, and return the factor on its duration."""
        row, rehearsal = state.rows[0], Rehearsal.of(state, hands)
        held, used, world = held_by(state)[1][0], self._hands[:, row], last_world(state)
        palms = np.stack([state.rig.locate(f"{side}_hand", world) for side in rehearsal.sides], 1)
        gaps = self.context.scene.gaps(palms, self.context.worlds[[row]])[0]
        rehearsal.touched |= gaps.min(axis=0) < _ON
        rehearsal.obstacles |= rehearsal.touched & held
        way = (starts[used], ends[used], self._arcs[used, row], self._postures[row].copy())
        usual = Move(rehearsal, *way, letting_go, False)
        best = usual.planned()
        self._arcs[used, row], self._postures[row] = best.arcs, best.postures
        return best.pace()

    def _take_over(self, state: State) -> None:
        """Restart where another instruction has handed over a wrist since the first frame."""
        if (second := self._clock[state.rows] == state.dt).any():
            now = np.array([engaged(state, side) for side in self.sides])
            if (second := second & (now > self._hands[:, state.rows]).any(axis=0)).any():
                self.assign_instruction(state.only(state.rows[second]))
