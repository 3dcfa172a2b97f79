"""Scene manipulations by MMUs. They are applied after the solvers, lowest priority first."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Self

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.pose import WorldPose
from cosim.body.rig import SIDES
from cosim.body.scalar import mul, origin, place, quat, store
from cosim.core.constraints import FARTHEST, broken_places, rows_of, some
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.errors import InputError, unknown
from cosim.jit import kernel
from cosim.scene.ballistics import drop

PROPERTIES = ("temperature", "heat_from", "heat_radius", "heat_falloff")
# The fields that may have a value for each row, and how many axes one such value has.
_AXES = {"where": 0, "value": 0, "position": 1, "rotation": 1, "velocity": 1, "angle": 0}


@dataclass(frozen=True, eq=False)
class Manipulation:
    """A change to one object, in the world of each of the MMU's rows.

    Attributes:
        object: The object's name.
        where: (R,) the rows that it applies to.
        source: The id of the instruction that made it, which the co-simulator fills in.
    """

    object: str
    _: KW_ONLY
    where: Mask | bool = True
    source: str = ""

    def broken_rows(self, context: Context, count: int) -> Mask:
        """Return (R,) where its numbers are invalid, or raise if it has an unknown name."""
        context.scene[self.object]  # raises if there is no such object
        where = rows_of(self.where, count, 0, "a manipulation's rows")
        return np.asarray(self._broken(context, count) & where, dtype=bool)

    def select(self, rows: Ints) -> Self:
        """Return some of its rows."""
        names = [field.name for field in fields(self) if field.name in _AXES]
        return replace(self, **{n: some(getattr(self, n), _AXES[n], rows) for n in names})

    def apply(self, context: Context, rows: Ints, world: WorldPose) -> list[Event]:
        """Apply it for these rows of the batch, whose final pose is `world`."""
        raise NotImplementedError

    def _broken(self, context: Context, count: int) -> Mask:
        return np.zeros(count, dtype=bool)


@dataclass(frozen=True, eq=False)
class Move(Manipulation):
    """Puts an object at (R, 3) positions [m] and (R, 4) rotations. It leaves its track or hand.

    With (R, 3) velocities [m/s], it then flies ballistically.
    """

    position: Floats | None = None
    rotation: Floats | None = None
    velocity: Floats | None = None

    def apply(self, context: Context, rows: Ints, world: WorldPose) -> list[Event]:
        """Move it."""
        solids, worlds = context.scene[self.object], context.worlds[rows]
        events = _let_go(context, self.object, worlds)
        if self.position is not None:
            solids["transform"][worlds, 4:] = self.position
        if self.rotation is not None:
            solids["transform"][worlds, :4] = rot.unit(self.rotation)
        if self.velocity is not None:
            solids["velocity"][worlds], solids["flying"][worlds] = self.velocity, 1
            solids["thrown_at"][worlds] = 0.0
        solids["off_track"][worlds] = 1
        return events

    def _broken(self, context: Context, count: int) -> Mask:
        broken = broken_places(self.position, self.rotation, count, "a move")
        return broken | broken_places(self.velocity, None, count, "a move's velocity")


@dataclass(frozen=True, eq=False)
class Attach(Manipulation):
    """Attaches an object to a role's segment, such as "left_wrist", keeping its relative pose."""

    role: str

    def apply(self, context: Context, rows: Ints, world: WorldPose) -> list[Event]:
        """Attach it, taking it from any holder. Of several rows in one world, the last wins."""
        solids, joint = context.scene[self.object], context.rig.frame(self.role)[0]
        worlds, last = np.unique(context.worlds[rows][::-1], return_index=True)
        rows = rows[::-1][last]
        new = (solids["holder"][worlds] != context.holders[rows]) | (
            solids["joint"][worlds] != joint
        )
        if not new.any():
            return []
        rows, worlds = rows[new], worlds[new]
        events = _let_go(context, self.object, worlds)
        solids["grip"][worlds] = tf.relative(world.data[rows, joint], solids["transform"][worlds])
        solids["holder"][worlds], solids["row"][worlds] = context.holders[rows], rows
        solids["joint"][worlds], solids["off_track"][worlds] = joint, 1
        details = {"object": self.object, "role": self.role}
        return events + [Event("attached", row, details) for row in rows.tolist()]

    def _broken(self, context: Context, count: int) -> Mask:
        context.rig.joint(self.role)  # raises if there is no such joint
        return np.zeros(count, dtype=bool)


@dataclass(frozen=True, eq=False)
class Pivot(Manipulation):
    """Lets the palm that holds an object turn on it by (R,) angles about the hand's +X [rad]."""

    angle: Floats | float

    def apply(self, context: Context, rows: Ints, world: WorldPose) -> list[Event]:
        """Turn the object back in the hand."""
        solids, rig = context.scene[self.object], context.rig
        for side in SIDES:
            arms, held = rig.arm(side)[rows], solids[context.worlds[rows]]
            own = (held["holder"] == context.holders[rows]) & (held["joint"] == arms["hand"])
            turn = rot.about(rot.rotate(arms["hand_frame"], rot.LEFT), np.negative(self.angle))
            palms, worlds = rig.site(f"{side}_hand")["point"][rows], context.worlds[rows[own]]
            grips = tf.compose(tf.of(turn, palms - rot.rotate(turn, palms)), held["grip"])
            solids["grip"][worlds] = grips[own]
            solids["transform"][worlds] = tf.compose(world.data[rows, arms["hand"]], grips)[own]
        return []

    def _broken(self, context: Context, count: int) -> Mask:
        return np.asarray(~np.isfinite(rows_of(self.angle, count, 0, "a pivot's angle")))


@dataclass(frozen=True, eq=False)
class Detach(Manipulation):
    """Releases an object that the avatar holds. It stays where it is, unless it `falls`."""

    falls: bool = False

    def apply(self, context: Context, rows: Ints, world: WorldPose) -> list[Event]:
        """Let go."""
        worlds = context.worlds[rows]
        held = context.scene[self.object]["holder"][worlds] == context.holders[rows]
        events = _let_go(context, self.object, worlds[held])
        if self.falls and held.any():
            scene = context.scene
            drop(scene.solids, worlds[held], list(scene.objects).index(self.object), scene.time)
        return events


@dataclass(frozen=True, eq=False)
class Change(Manipulation):
    """Sets one of an object's PROPERTIES to (R,) values."""

    property: str
    value: Floats | float

    def apply(self, context: Context, rows: Ints, world: WorldPose) -> list[Event]:
        """Set it."""
        context.scene[self.object][self.property][context.worlds[rows]] = self.value
        return []

    def _broken(self, context: Context, count: int) -> Mask:
        if self.property not in PROPERTIES:
            raise InputError(unknown("property", self.property, PROPERTIES))
        values = rows_of(self.value, count, 0, "a change's value")
        least = -273.15 if self.property == "temperature" else 0.0
        return np.asarray(~((least <= values) & (values < FARTHEST)))


@kernel
def carry(solids: Records, worlds: Ints, holders: Ints, world: Floats) -> None:
    """Move the (W, O) objects that a batch holds along with their joints in the final pose."""
    for index in range(solids.shape[0]):
        for k in range(solids.shape[1]):
            solid = solids[index, k]
            row, grip = solid["row"], solid["grip"]
            if 0 <= row < len(holders) and solid["holder"] == holders[row] and worlds[row] == index:
                joint = world[row, solid["joint"] % world.shape[1]]
                store(solid["transform"], mul(quat(joint), quat(grip)) + place(joint, origin(grip)))


def _let_go(context: Context, name: str, worlds: Ints) -> list[Event]:
    solids = context.scene[name]
    losers = np.isin(context.worlds, worlds) & (solids["holder"][context.worlds] == context.holders)
    solids["holder"][worlds], solids["fall"][worlds], solids["flying"][worlds] = 0, 0.0, 0
    return [Event("detached", row, {"object": name}) for row in np.flatnonzero(losers).tolist()]
