"""Bringing a palm to a point or an object."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Mask
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.pose import Pose
from cosim.body.rig import SIDES
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.mmu import Instruction, State
from cosim.core.result import Result
from cosim.errors import InputError, unknown
from cosim.mmus import grips
from cosim.mmus.end_poses import Taking
from cosim.mmus.hand_motion import (
    TOO_FAR,
    HandMotion,
    ahead_to,
    among_objects,
    approach,
    arrival,
    engaged,
    floor_under,
    frame_of,
    held_by,
    last_world,
    palms_on,
    posture_of,
    start_of_reach,
)
from cosim.mmus.hand_path import duration_of, hand_arcs, sample_path
from cosim.mmus.hands import minimum_jerk, sides_of
from cosim.mmus.path_search import Move
from cosim.mmus.pick_planning import lift_after, plan_reach
from cosim.mmus.position import Position
from cosim.mmus.reach_model import SAMPLES, along_ways, chord_axes, shipped_reaches
from cosim.mmus.rehearsal import Frames, Rehearsal
from cosim.mmus.targets import check_target, locate, target_of
from cosim.mmus.transit import in_posture, rehearsed, setting_out

MODELS = ("procedural", "statistical")
_BOW = 0.06  # the most that a sampled path deviates from the collision-free one [m]
_RAMP = 0.2  # the blend-in time from a swinging arm [s]
_FROM_OUTSIDE = 0.1  # the length of the approach along the surface normal [m]
_WARY = 0.05  # the distance that a retry keeps from heat [m]
_THERE = 0.02  # a wrist this near to its goal goes straight [m]
_LARGEST = 0.5  # an object of a greater radius is touched where it is nearest [m]


class Reach(HandMotion):
    """Places a palm on an object or at a point, and keeps it there until a release or a walk.

    It waits until the target is in range, so it may be started with the walk that leads there.

    Args:
        target: An object, whose motion it follows, or a point.
        hand: "left", "right", or "both" for the two sides of an object.
        palm: The direction that the palm faces: "down", "up", "in", "forward", or "auto" to choose
            by the object's shape.
        duration: The duration of the movement [s]; by default a natural pace.
        model: "procedural" for a minimum-jerk reach, or "statistical" to sample path and timing
            from a model of motion capture.
    """

    takes, lifts = False, False  # whether the hands are to hold the target, and to carry it

    def __init__(
        self,
        target: str | ArrayLike,
        hand: str = "right",
        *,
        palm: str = "auto",
        duration: float | None = None,
        model: str = "procedural",
    ) -> None:
        super().__init__(duration)
        if palm not in grips.PALMS:
            raise InputError(unknown("palm direction", palm, grips.PALMS))
        if model not in MODELS:
            raise InputError(unknown("model", model, MODELS))
        self.model = model
        self.target, self.sides = target_of(target), sides_of(hand)
        self.palm = "in" if hand == "both" and palm == "auto" else palm

    def initialize(self, context: Context) -> None:
        """Check the target, and allocate each hand's path."""
        super().initialize(context)
        check_target(self.target, context)
        objects, shape = list(context.scene.objects), (len(self.sides), len(context.rig))
        is_object = isinstance(self.target, str) and self.target in objects
        self._object = objects.index(str(self.target)) if is_object else -1
        if len(self.sides) > 1 and not is_object:
            raise InputError("both hands need an object as their target")
        # Starts are in the chest's frame, and ends in the object's.
        self._starts, self._ends, self._arcs = (np.zeros((*shape, k)) for k in (7, 7, 8))
        self._anchors = np.tile([1.0, 0, 0, 0, 0, 0, 0], (shape[1], 1))
        self._halt = np.zeros(shape[1])  # the progress at which the hand stops
        self._drawn = np.zeros((*shape, SAMPLES * (self.model == "statistical"), 3))
        self._ramps, self._wary = np.zeros(shape), np.zeros(shape[1], dtype=bool)

    def check_prerequisites(self, state: State) -> Mask:
        """Wait until the target is in range. A retry also waits while it is hot."""
        points = self._nearest(state)
        worlds, scene = self.context.worlds[state.rows], self.context.scene
        hot = self._wary[state.rows] & scene.near_heat(points, worlds, _WARY, state.time)
        return np.asarray(approach(state, points)[0] & ~hot)

    def assign_instruction(self, state: State) -> None:
        """Choose each hand's grip, and its path there."""
        rig, rows, scene = state.rig, state.rows, self.context.scene
        chest = frame_of(rig, rig.to_world(state.recent[1]), "chest")
        _, spans, way = approach(state, points := self._nearest(state))
        arrived = arrival(state, points, way)
        starts, ends = np.zeros((2, len(self.sides), len(rows), 7))
        for k, side in enumerate(self.sides):
            start = start_of_reach(state, side)
            self._starts[k, rows] = tf.relative(chest, start)
            start[:, 4:] += way  # from where the walk will have brought it
            end, normals = self._grip(state, side, arrived)
            if self._object >= 0:
                there = palms_on(state, np.full(len(rows), self._object))[:, SIDES.index(side)]
                end[there], spans[there] = start_of_reach(state, side)[there], 0.0
                start[there] = end[there]
            starts[k], ends[k] = start, end
            far = np.linalg.norm(end[:, 4:] - start[:, 4:], axis=1, keepdims=True)
            outside = normals * np.minimum(_FROM_OUTSIDE, 0.3 * far) * (self._object >= 0)
            sides = np.hstack([0 * outside, outside])
            arcs = hand_arcs(scene, self.context.worlds[rows], (start, end), sides, rig.arm(side))
            self._arcs[k, rows] = arcs * (far > _THERE)
            self._ramps[k, rows] = _RAMP * ~engaged(state, side)
        self._postures[rows], self._refusals[rows], self._halt[rows] = 0.0, 0, np.inf
        self._postures[rows, ::2] = posture_of(state, self._hands()[None])[:, None]
        paces = np.zeros(len(rows))
        moving = np.linalg.norm((ends - starts)[..., 4:], axis=2).max(axis=0) > _THERE
        for k in np.flatnonzero(moving & among_objects(state)).tolist():
            paces[k] = self._plan(state.only(rows[[k]]), arrived[[k]], starts[:, k], ends[:, k])
        self._ends[:, rows] = tf.relative(self._anchor(state), ends)
        self.begin(state, np.maximum(spans, self._durations(state, starts, ends, paces)))

    def do_step(self, state: State) -> Result:
        """Move the wrists' goals along their paths."""
        rig, rows = state.rig, state.rows
        progress = np.minimum(self.advance(state), self._halt[rows])
        chest, anchor = frame_of(rig, rig.to_world(state.current), "chest"), self._anchor(state)
        constraints = []
        for k, side in enumerate(self.sides):
            start = tf.compose(chest, self._starts[k, rows])
            end = tf.compose(anchor, self._ends[k, rows])
            goals = self._goals(k, rows, start, end, progress)
            ramp = np.minimum(self._ramps[k, rows], self._span[rows])
            weight = rot.ease(self._clock[rows] / np.maximum(ramp, 1e-9))
            transit = setting_out(progress, end, self._ramps[k, rows] == 0, weight)
            give = transit.give(rig, last_world(state), side, goals[:, 4:])
            constraints += transit.constraints(side, goals, give)
            constraints += in_posture(side, self._postures[rows], progress)
        result = self.unless_held_up(state, Result(constraints=constraints, done=progress >= 1))
        what = self.target if isinstance(self.target, str) else "its target"
        return self.unless_refused(state, result, f"the hand cannot reach {what}")

    def taking(self, state: State, arrived: Pose | None = None) -> Taking | None:
        """Return the choice of a grip for one row, if the target is small and stands still."""
        rehearsal = Rehearsal.of(state, self._hands(), arrived)
        if self._object < 0 or not rehearsal.obstacles[self._object]:
            return None
        rehearsal.touched[self._object], load = True, rehearsal.solids[[self._object]]
        load["mass"] *= self.takes
        return Taking(rehearsal, load, self.palm) if load["bound"] < _LARGEST else None

    def suits(self, state: State, taking: Taking, frames: Frames) -> bool:
        """Say whether the grip of a frame can set the target down where the plan next wants it."""
        later = [mmu for mmu, running in state.cue.find_others(int(state.rows[0])) if not running]
        puts = [
            own for own in later if isinstance(own, Position) and own.object in (None, self.target)
        ]
        return not (puts and self.takes) or puts[0].allows(state, taking, frames)

    def abort(self, instruction: Instruction, rows: Ints) -> Sequence[Event] | None:
        """Make a retry wait while the target is hot."""
        self.beware(rows)
        return None

    def beware(self, rows: Ints) -> None:
        """Make some rows wait while their target is hot."""
        self._wary[rows] = True

    def _hands(self) -> Mask:
        return np.isin(SIDES, self.sides)

    def _plan(self, state: State, arrived: Pose, starts: Floats, ends: Floats) -> float:
        """Rehearse one row, and change its (H, 7) ends and its path unless they are clean.

        Returns:
            The factor on its duration for a detour, or 0 if the usual movement stays.
        """
        row, taking = state.rows[0], self.taking(state, arrived)
        rehearsal = taking.rehearsal if taking else Rehearsal.of(state, self._hands(), arrived)
        gaps = self.context.scene.gaps(self._nearest(state)[None], self.context.worlds[[row]])
        rehearsal.touched |= (gaps[0, 0] < _THERE) & (taking is None)
        if self._object >= 0 and not rehearsal.obstacles[self._object]:
            return 0.0  # a moving target cannot be planned for
        posture = taking.usual(ends[None, [0, -1]])[0] if taking else np.zeros(3)
        way = (
            starts,
            ends.copy(),
            self._arcs[:, row],
            np.vstack([self._postures[row, :2], posture]),
        )
        usual = Move(rehearsal, *way, partial(rehearsed, engaged=self._ramps[0, row] == 0), True)
        best = (
            plan_reach(usual, taking, partial(self.suits, state, taking))
            if taking
            else usual.planned()
        )
        refusal = best.refusal()
        if taking and self.lifts and not refusal and rehearsal.settled:
            refusal = lift_after(best, taking.load).refusal()
        # A reach that takes nothing goes as far as it can, as long as it strikes nothing.
        self._refusals[row] = refusal * (self.takes or refusal != TOO_FAR)
        ends[:], self._arcs[:, row], self._postures[row] = best.ends, best.arcs, best.postures
        return 0.0 if best is usual else best.pace()

    def _durations(self, state: State, starts: Floats, ends: Floats, paces: Floats) -> Floats:
        """Return (R,) how long the hands need [s], and sample the statistical model's paths."""
        rows, spans = state.rows, np.zeros(len(state.rows))
        for k, (start, end) in enumerate(zip(starts, ends, strict=True)):
            needed = duration_of(start, end) * np.maximum(paces, 1.0) + self.squatting(rows)
            if self._drawn.size:
                keys = self.context.keys(rows, state.instruction.id)
                far = np.linalg.norm(end[:, 4:] - start[:, 4:], axis=1)
                self._drawn[k, rows], drawn = shipped_reaches().draw(keys, far)
                self._drawn[k, rows[paces > 0], :, 1:] = 0.0  # a detour leaves no room to vary
                # The captures have no stooping, hand rotation or contact, which all take time.
                needed = np.maximum(drawn, (0.8 if self._object < 0 else 1.15) * needed)
            spans = np.maximum(spans, needed)
        return spans

    def _goals(self, k: int, rows: Ints, start: Floats, end: Floats, progress: Floats) -> Floats:
        """Return (R, 7) the current goals of hand `k` along its path."""
        if not self._drawn.size:
            return sample_path(start, end, self._arcs[k, rows], minimum_jerk(progress))
        way, chords = along_ways(self._drawn[k, rows], progress), (end - start)[:, 4:]
        goals = sample_path(start, end, self._arcs[k, rows], way[:, 0])
        bows = way[:, 1:] * np.linalg.norm(chords, axis=1, keepdims=True)
        bows = _BOW * np.tanh(bows / _BOW) * (1, 1 if self.sides[k] == "left" else -1)
        bows[:, 0] = bows[:, 0].clip(min=0.0)
        # The approach to the object is left as it was chosen.
        bows *= rot.ease((0.9 - way[:, :1]) / 0.5)
        goals[:, 4:] += np.einsum("rk,rki->ri", bows, chord_axes(chords)[:, 1:])
        return goals

    def _anchor(self, state: State) -> Floats:
        """Return (R, 7) what the goals are fixed to: the object, unless it follows this hand."""
        if self._object >= 0:
            solids, held = held_by(state)
            solids, held = solids[:, self._object], held[:, self._object]
            hands = [state.rig.arm(side)["hand"][0] for side in self.sides]
            free = ~(held & np.isin(solids["joint"], hands))
            self._anchors[state.rows[free]] = solids["transform"][free]
        return np.asarray(self._anchors[state.rows])

    def _nearest(self, state: State) -> Floats:
        """Return (R, 3) the target, or for a large object the part of it that is nearest."""
        if self._object < 0:
            return locate(self.target, state)
        solids = self.context.scene.solids[self.context.worlds[state.rows], self._object]
        chests = last_world(state).positions[:, state.rig.joint("chest")]
        return grips.contacts(solids, np.tile(rot.UP, (len(chests), 1)), chests)[0]

    def _grip(self, state: State, side: str, pose: Pose) -> tuple[Floats, Floats]:
        """Return the (R, 7) wrist goals and the (R, 3) normals, as of when the avatar arrives."""
        rig, points = state.rig, self._nearest(state)
        shoulders = rig.to_world(pose).positions[:, rig.joint(f"{side}_shoulder")]
        ahead, bottom = ahead_to(state, points), floor_under(rig, pose)
        if self._object < 0:
            normals = grips.normals_for(self.palm, side, ahead, np.zeros(len(rig), bool))
        else:
            solids = self.context.scene.solids[self.context.worlds[state.rows], self._object]
            half = grips.extents(solids, rot.UP)
            tall, bottom = 2 * half > grips.TALL, solids["transform"][:, 5] - half
            tall &= grips.extents(solids, np.cross(rot.UP, ahead)) < 0.3
            wanted = grips.normals_for(self.palm, side, ahead, tall)
            points, normals = grips.contacts(solids, wanted, shoulders)
        return grips.wrist_at(rig, pose, side, points, normals, points[:, 1] - bottom), normals
