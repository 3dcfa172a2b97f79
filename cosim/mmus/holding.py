"""The base class for carrying and positioning: the hands follow the object's path."""

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.rig import SIDES
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.errors import InputError, unknown
from cosim.mmus.hand_motion import (
    HandMotion,
    frame_of,
    held_by,
    last_world,
    palms_on,
    start_of_reach,
)
from cosim.mmus.hand_path import choose_arcs
from cosim.mmus.transit import Transit
from cosim.scene.ballistics import hull_points

_HELPING = 0.015  # the other palm is on the object when it is this near [m]
_CLEAR = 0.025  # an object's clearance from the scene along its path [m]


class Holding(HandMotion):
    """Moves an object that the avatar holds, with one hand or both.

    Args:
        object: The object; by default the one that the avatar holds.
        duration: The duration of the movement [s]; by default a natural pace.
    """

    def __init__(self, object: str | None = None, duration: float | None = None) -> None:
        super().__init__(duration)
        self.object = object

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's object, hands and path."""
        super().initialize(context)
        if not context.scene.objects or self.object not in (None, *context.scene.objects):
            raise InputError(unknown("object", self.object or "to hold", context.scene.objects))
        size = len(context.rig)
        self._objects, self._hands = np.zeros(size, dtype=int), np.zeros((size, 2), dtype=bool)
        self._wrists, self._arcs = np.zeros((size, 2, 7)), np.zeros((size, 8))
        self._starts, self._ends = np.zeros((2, size, 7))

    def find(self, state: State) -> tuple[Ints, Records, Mask]:
        """Return (R,) each row's object, its record, and whether the row holds it."""
        (solids, held), rows = held_by(state), np.arange(len(state.rows))
        objects = held.argmax(axis=1)
        if self.object is not None:
            objects[:] = list(self.context.scene.objects).index(self.object)
        return objects, solids[rows, objects], held[rows, objects]

    def take(self, state: State) -> Records:
        """Record which hands are on the objects, and their relative transforms.

        Returns:
            The (R,) objects' records, at their start transforms.
        """
        rig, rows, world = state.rig, state.rows, last_world(state)
        self._objects[rows], solids, held = self.find(state)
        hands = palms_on(state, self._objects[rows], _HELPING)
        self._hands[rows] = (hands | (solids["joint"][:, None] == rig.arms["hand"])) & held[:, None]
        for k, side in enumerate(SIDES):
            wrist = frame_of(rig, world, f"{side}_wrist")
            self._wrists[rows, k] = tf.relative(solids["transform"], wrist)
        for k, side in enumerate(SIDES):
            if (own := held & (solids["joint"] == rig.arms["hand"][:, k])).any():
                grip = tf.relative(frame_of(rig, world, f"{side}_wrist"), solids["transform"])
                solids["transform"][own] = tf.compose(start_of_reach(state, side), grip)[own]
        return solids

    def lost(self, state: State) -> Mask:
        """Return (R,) where the object is not held."""
        return np.asarray(~held_by(state)[1][np.arange(len(state.rows)), self._objects[state.rows]])

    def upright(self, state: State, solids: Records) -> Floats:
        """Return (R, 4) the objects' rotations without the tilt that the hands have given them."""
        places = self.context.worlds[state.rows], self._objects[state.rows]
        given = rot.unit(self.context.scene.given[places][:, :4])
        turned = rot.heading(rot.multiply(solids["transform"][:, :4], rot.inverse(given)))
        return rot.multiply(rot.about(rot.UP, turned), given)

    def lay_way(self, state: State, solids: Records, start: Floats, end: Floats) -> None:
        """Choose the arcs between (R, 7) transforms of the objects."""
        rows, count = state.rows, len(state.rows)
        fingers = np.multiply.outer(state.rig.arms["hand_length"], -rot.UP)
        tips = tf.apply(self._wrists[rows], fingers) * self._hands[rows, :, None]
        points = np.concatenate([hull_points(solids), tips], axis=1)
        around = (np.zeros((count, 6)), points, np.full(count, _CLEAR), self._objects[rows])
        worlds = self.context.worlds[rows]
        self._arcs[rows] = choose_arcs(self.context.scene, worlds, (start, end), *around)

    def hands_on(self, state: State, places: Floats, transit: Transit) -> list[Constraint]:
        """Return the wrist constraints that put the objects at (R, 7) transforms."""
        hands, give = self._hands[state.rows], np.zeros((len(places), 3))
        goals = tf.compose(places[:, None], self._wrists[state.rows])
        used = np.flatnonzero(hands.any(axis=0))
        for k in used:  # both hands yield alike, since the object lies between them
            give += transit.give(state, SIDES[k], goals[:, k, 4:] + give) * hands[:, [k]]
        constraints = []
        for k in used:
            own = transit._replace(low=transit.low + goals[:, k, 5] - places[:, 5])
            parts = own.constraints(SIDES[k], goals[:, k], give)
            constraints += [part.weighted(part.weight * hands[:, k]) for part in parts]
        return constraints
