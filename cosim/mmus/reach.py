"""Bringing a palm to a point or an object."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Mask
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.clip import ground_frame
from cosim.body.rig import SIDES
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.mmu import Instruction, State
from cosim.core.result import Result
from cosim.errors import InputError, unknown
from cosim.mmus import grips
from cosim.mmus.hand_motion import (
    HandMotion,
    approach,
    engaged,
    frame_of,
    held_by,
    last_world,
    palms_on,
    start_of_reach,
)
from cosim.mmus.hand_path import duration_of, hand_arcs, sample_path
from cosim.mmus.hands import minimum_jerk, sides_of
from cosim.mmus.reach_model import SAMPLES, along_ways, chord_axes, shipped_reaches
from cosim.mmus.targets import check_target, locate, target_of
from cosim.mmus.transit import setting_out

MODELS = ("procedural", "statistical")
_BOW = 0.06  # the most that a sampled path deviates from the collision-free one [m]
_RAMP = 0.2  # the blend-in time from a swinging arm [s]
_FROM_OUTSIDE = 0.1  # the length of the approach along the surface normal [m]
_WARY = 0.05  # the distance that a retry keeps from heat [m]
_THERE = 0.02  # a wrist this near to its goal goes straight [m]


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
        beneath = rig.to_world(state.recent[1])
        _, spans, way = approach(state, self._nearest(state))
        for k, side in enumerate(self.sides):
            start = start_of_reach(state, side)
            self._starts[k, rows] = tf.relative(frame_of(rig, beneath, "chest"), start)
            start[:, 4:] += way  # from where the walk will have brought it
            end, normals = self._grip(state, side, way)
            if self._object >= 0:
                there = palms_on(state, np.full(len(rows), self._object))[:, SIDES.index(side)]
                end[there], spans[there] = start_of_reach(state, side)[there], 0.0
                start[there] = end[there]
            self._ends[k, rows] = tf.relative(self._anchor(state), end)
            far = np.linalg.norm(end[:, 4:] - start[:, 4:], axis=1, keepdims=True)
            outside = normals * np.minimum(_FROM_OUTSIDE, 0.3 * far) * (self._object >= 0)
            sides = np.hstack([0 * outside, outside])
            arcs = hand_arcs(scene, self.context.worlds[rows], (start, end), sides, rig.arm(side))
            self._arcs[k, rows] = arcs * (far > _THERE)
            self._ramps[k, rows] = _RAMP * ~engaged(state, side)
            needed = duration_of(start, end)
            if self._drawn.size:
                keys = self.context.keys(rows, state.instruction.id)
                self._drawn[k, rows], drawn = shipped_reaches().draw(keys, far[:, 0])
                # The captures have no stooping, hand rotation or contact, which all take time.
                needed = np.maximum(drawn, (0.8 if self._object < 0 else 1.15) * needed)
            spans = np.maximum(spans, needed)
        self._halt[rows] = np.inf
        self.begin(state, spans)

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
            constraints += transit.constraints(side, goals, transit.give(state, side, goals[:, 4:]))
        return self.unless_held_up(state, Result(constraints=constraints, done=progress >= 1))

    def abort(self, instruction: Instruction, rows: Ints) -> Sequence[Event] | None:
        """Make a retry wait while the target is hot."""
        self.beware(rows)
        return None

    def beware(self, rows: Ints) -> None:
        """Make some rows wait while their target is hot."""
        self._wary[rows] = True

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

    def _grip(self, state: State, side: str, way: Floats) -> tuple[Floats, Floats]:
        """Return the (R, 7) wrist goals and the (R, 3) normals, as of when the avatar arrives."""
        rig, points = state.rig, self._nearest(state)
        heading, place = ground_frame(rig, state.recent[1])
        front = rot.rotate(rot.about(rot.UP, heading), rot.FORWARD)
        ahead = rot.unit((points - place) * (1, 0, 1) + 0.1 * front)
        arrived = rig.standing(place + way, np.arctan2(ahead[:, 0], ahead[:, 2]))
        pose = state.recent[1].blend(arrived, way.any(axis=1, keepdims=True))
        shoulders = rig.to_world(pose).positions[:, rig.joint(f"{side}_shoulder")]
        bottom = place[:, 1]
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
