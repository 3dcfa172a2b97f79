"""Moving a held object to a position."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Mask, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.clip import ground_frame
from cosim.body.pose import Pose
from cosim.body.rig import SIDES
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.errors import InputError, unknown
from cosim.mmus.end_poses import ABOVE, PIVOT, Putting, Taking
from cosim.mmus.grips import extents
from cosim.mmus.hand_motion import approach, arrival, engaged, frame_of, warnings_for
from cosim.mmus.hand_path import duration_of, sample_path
from cosim.mmus.hands import arm_joints, minimum_jerk
from cosim.mmus.holding import Holding
from cosim.mmus.path_search import Move
from cosim.mmus.rehearsal import Frames, Rehearsal
from cosim.mmus.stances import stances_at
from cosim.mmus.targets import check_target, locate, target_of
from cosim.mmus.transit import rehearsed, setting_out
from cosim.scene.ballistics import way_down
from cosim.scene.shapes import BOX

_FROM_EDGE = 0.04  # [m]
_DROP = 0.01  # a load is lowered onto its support from this far above [m]


class Position(Holding):
    """Moves a held object to a position, upright, and keeps hold of it.

    It waits until the position is in range, and aborts if the avatar holds nothing.

    Args:
        at: Where the object's centre should be [m].
        on: Or the object to set it down on, at the edge that is nearest.
        object: The object to move; by default the one that the avatar holds.
        duration: The duration of the movement [s]; by default a natural pace.
    """

    def __init__(
        self,
        at: ArrayLike | None = None,
        *,
        on: str | None = None,
        object: str | None = None,
        duration: float | None = None,
    ) -> None:
        super().__init__(object, duration)
        if (at is None) == (on is None):
            raise InputError("a position needs exactly one of: at, on")
        self.at, self.on = None if at is None else target_of(at), on

    def initialize(self, context: Context) -> None:
        """Check the destination."""
        super().initialize(context)
        self._engaged = np.zeros(len(context.rig), dtype=bool)
        if self.at is not None:
            check_target(self.at, context)
        elif self.on not in context.scene.objects:
            raise InputError(unknown("object", self.on, context.scene.objects))

    def check_prerequisites(self, state: State) -> Mask:
        """Wait until the destination is in range."""
        _, solids, held = self.find(state)
        return np.asarray(approach(state, self._spot(state, solids))[0] | ~held)

    def assign_instruction(self, state: State) -> None:
        """Choose the object's final transform, and the path to it."""
        rig, rows, solids = state.rig, state.rows, self.take(state)
        start, spot = solids["transform"].copy(), self._spot(state, solids)
        chest = frame_of(rig, rig.to_world(state.recent[1]), "chest")
        self._starts[rows] = tf.relative(chest, start)
        end = tf.of(self._squared(state, solids), spot)
        if self.on is not None:
            solids["transform"] = end
            end[:, 5] += extents(solids, rot.UP)
            end = self._landed(state, end)
        _, spans, way = approach(state, spot)
        start[:, 4:] += way
        self._engaged[rows] = engaged(state, "left") | engaged(state, "right")
        self.lay_way(state, solids, start, end)
        arrived, paces = arrival(state, spot, way), np.ones(len(rows))
        for k in np.flatnonzero(self._hands[rows].any(axis=1)):
            end[k], paces[k] = self._plan(state.only(rows[[k]]), arrived[[k]], start[k], end[k])
        self._ends[rows] = end
        needed = 1.2 * paces * duration_of(start, end) + self.squatting(rows)
        self.begin(state, np.maximum(spans, needed))

    def do_step(self, state: State) -> Result:
        """Move the object."""
        rig, rows, progress = state.rig, state.rows, self.advance(state)
        start = tf.compose(frame_of(rig, rig.to_world(state.current), "chest"), self._starts[rows])
        places = sample_path(start, self._ends[rows], self._arcs[rows], minimum_jerk(progress))
        transit = setting_out(progress, self._ends[rows], self._engaged[rows], np.ones(len(rows)))
        result, hands = self.hands_on(state, places, transit), self._hands[rows]
        if (new := self._clock[rows] <= state.dt).any():
            sides = [(side, new & hands[:, k]) for k, side in enumerate(SIDES)]
            result.release = {
                name: where for side, where in sides for name in arm_joints(rig, side)
            }
        result.events = warnings_for(state, hands.sum(axis=1) == 0, "it holds nothing to position")
        result.done, result.aborted = progress >= 1, self.lost(state)
        what = f"it cannot put this {f'on {self.on}' if self.on else 'there'}"
        return self.unless_refused(state, self.unless_held_up(state, result), what)

    def putting(self, state: State, arrived: Pose | None = None) -> Putting | None:
        """Return the choice of how one row sets its object down, if it holds one."""
        solids, hands, wrists = self.grips(state)
        if not hands.any():
            return None
        heading, _ = ground_frame(state.rig, state.recent[1])
        turn = rot.multiply(rot.about(rot.UP, -heading), self.upright(state, solids))
        rehearsal = Rehearsal.of(state, hands[0], arrived).holding(solids)
        return Putting(rehearsal, solids, wrists[0], turn[0], self._destination(state))

    def allows(self, state: State, taking: Taking, frames: Frames) -> bool:
        """Say whether one row could do this from some stance, with the grip of a frame."""
        load, rehearsal = taking.load["transform"], taking.rehearsal.holding(taking.load)
        wrists, turn = tf.relative(load, frames.wrists[0]), tf.relative(frames.stances, load)[0, :4]
        putting = Putting(rehearsal, taking.load, wrists, turn, self._destination(state))
        stances = stances_at(rehearsal, putting.destination, rehearsal.stance[4:])
        return not len(stances) or putting.best(stances)[1] == 0

    def _plan(
        self, state: State, arrived: Pose, start: Floats, end: Floats
    ) -> tuple[Floats, float]:
        """Rehearse one row, and return the object's last transform and the factor on the time."""
        row, putting = state.rows[0], self.putting(state, arrived)
        assert putting is not None

        def move(end: Floats, posture: Floats, pivot: float) -> Move:
            postures = np.vstack([self._postures[row, :2], posture])
            way = (start[None], end[None], self._arcs[[row]], postures)
            transit = partial(rehearsed, engaged=self._engaged[row])
            return Move(putting.rehearsal, *way, transit, True, self._wrists[row], pivot)

        def other() -> Move:
            x, _ = putting.best()
            frames, places, _ = putting.frames(x[None])
            places = places if self.on is None else self._landed(state, places)
            return move(places[0], frames.postures[0], x[PIVOT])

        posture = putting.usual(tf.compose(end, putting.wrists)[None])[0]
        best = move(end.copy(), posture, 0.0).planned(other)
        return best.ends[0], self.adopt(row, best)

    def _destination(self, state: State) -> Records:
        """Return the first row's (3,) point, or the (R,) supports."""
        if self.at is not None:
            return np.asarray(locate(self.at, state)[0])
        return self.context.scene[str(self.on)][self.context.worlds[state.rows]]

    def _spot(self, state: State, solids: Records) -> Floats:
        """Return (R, 3) the destination, or the nearest point on top of the support."""
        if self.at is not None:
            return locate(self.at, state)
        support = self._destination(state)
        frame = support["transform"]
        place = ground_frame(state.rig, state.recent[1])[1]
        place[:, 1] = top = frame[:, 5] + extents(support, rot.UP)
        room = support["half"] - np.hypot(*solids["half"][:, ::2].T)[:, None] - _FROM_EDGE
        room = np.maximum(room, 0.0) * np.where(support["kind"] == BOX, 1.0, 0.7)[:, None]
        spot = tf.apply(frame, np.clip(tf.into(frame, place), -room, room))
        spot[:, 1] = top
        return spot

    def _squared(self, state: State, solids: Records) -> Floats:
        """Return (R, 4) upright rotations, as they will be when the avatar faces the target."""
        heading, place = ground_frame(state.rig, state.recent[1])
        spot = self._spot(state, solids)
        (x, _, z), walking = (spot - place).T, approach(state, spot)[2].any(axis=1)
        turn = rot.about(rot.UP, (np.arctan2(x, z) - heading) * walking)
        return rot.multiply(turn, self.upright(state, solids))

    def _landed(self, state: State, places: Floats) -> Floats:
        """Return (R, 7) transforms above the support, lowered until the objects rest on it."""
        places, worlds = places + _DROP * (np.arange(7) == 5), self.context.worlds[state.rows]
        places[:, 5] -= way_down(
            self.context.scene.solids, worlds, self._objects[state.rows], places
        )
        places[:, 5] += ABOVE
        return np.asarray(places)
