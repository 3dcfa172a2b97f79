"""The body stage: tracks the solved target pose (the intent) and alone writes the final pose."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.scalar import dot, origin, quat, sub
from cosim.core.context import Context
from cosim.jit import kernel

MAX_ANGULAR_SPEED, MAX_VELOCITY_CHANGE = 29.0, 3.8
"""A joint's angular speed limit [rad/s], and the limit on its velocity change in a frame of 10 ms
or less [m/s]. An impact doubles both for `AFTER_BLOW` [s]."""
AFTER_BLOW = 0.045
LOST, GOT_UP = "balance_lost", "got_up"
"""The events between which a physical body is down."""
_STIFFNESS = 14.0  # natural frequency of the spring that decays the offset from the intent [1/s]
_CLOSED = 1e-5  # [rad, m]
_OWN = 1.5  # a joint may exceed the input pose's motion by this factor, so its jumps pass through


class Commands(NamedTuple):
    """What a body gets in a frame, besides the intent."""

    time: float  # [s]
    struck: Mask | bool = False  # (A,) or one value: where an impact acts
    plan: Pose | None = None  # the intent without offsets, if they had an effect
    offset: Mask | None = None  # (A,) where there are offsets
    forces: Sequence[Records] = ()  # FORCE records
    controls: Sequence[Records] = ()  # (A,) CONTROL records


class BodyEvent(NamedTuple):
    """Something that has happened to the body in a row."""

    type: str
    row: int
    details: dict[str, Any]


class Body(Protocol):
    """Owns the position and the velocity of a batch of avatars.

    Attributes:
        pose: The last frame's final pose.
        world: The same in world space.
    """

    pose: Pose
    world: WorldPose

    def place(self, pose: Pose, rows: Mask | bool = True) -> None:
        """Put some rows into a pose, at rest."""

    def follow(self, intent: Pose, given: Pose, commands: Commands) -> list[BodyEvent]:
        """Advance a frame, and return what happened to the body.

        Args:
            intent: The target pose.
            given: The same before constraints and offsets.
            commands: Forces, and the commands to muscles.
        """

    def save(self) -> list[Any]:
        """Return the state as plain data."""

    def load(self, saved: Sequence[Any]) -> None:
        """Go back to a saved state."""


class KinematicBody:
    """A body without dynamics, which copies the intent.

    As a last resort it limits the speed and acceleration of what was added to the input pose. The
    resulting offset decays by inertialization, with a critically damped spring.
    """

    pose: Pose
    world: WorldPose
    _given: tuple[Pose, Pose]  # in the last two frames
    _before: tuple[Pose, WorldPose]  # the frame before the last
    _gaps: Floats | None  # (2, A, J, 6) each joint's offset from the intent, and its velocity
    _bounded: Mask  # (A,) where a limit was active in the last frame
    _shaken: Floats  # (A,) how much longer an impact raises the limits [s]

    def __init__(self, context: Context) -> None:
        rig, rate = context.rig, context.rate
        self._rig, self._dt, self._world_of = rig, 1 / rate, context.world_of
        self._kick = MAX_VELOCITY_CHANGE * max(100 / rate, 1.0) / rate  # as a second difference [m]
        self._excess: Floats = np.zeros(len(rig))
        self._joints: Ints = np.zeros(len(rig), np.int64)
        self.load([rig.stance.data] * 4 + [None, np.zeros(len(rig), bool), np.zeros(len(rig))])

    def place(self, pose: Pose, rows: Mask | bool = True) -> None:
        """Put some rows into a pose, at rest."""
        *poses, gaps, bounded, shaken = self.save()
        chosen = np.broadcast_to(rows, len(pose))
        poses = [np.where(chosen[:, None, None], pose.data, own) for own in poses]
        gaps = None if gaps is None else gaps * ~chosen[:, None, None]
        self.load([*poses, gaps, bounded & ~chosen, shaken])

    def follow(self, intent: Pose, given: Pose, commands: Commands) -> list[BodyEvent]:
        """Advance a frame, and return an event for each limit that becomes active."""
        pose = intent if self._gaps is None else self._closing(intent, self._gaps)
        world, began = self._world_of(pose), list[tuple[int, int]]()
        if pose is not given or self.pose is not self._given[1]:
            self._shaken = np.where(commands.struck, AFTER_BLOW, self._shaken - self._dt)
            pose, world, began = self._bounded_pose(intent, pose, world, given)
        self._before, self._given = (self.pose, self.world), (self._given[1], given)
        self.pose, self.world = pose, world
        names = self._rig.skeleton.names
        return [BodyEvent("bounded", row, {"joint": names[joint]}) for row, joint in began]

    def save(self) -> list[Any]:
        """Return the state as plain data."""
        poses = (self.pose, self._before[0], *self._given)
        return [*(own.data for own in poses), self._gaps, self._bounded, self._shaken]

    def load(self, saved: Sequence[Any]) -> None:
        """Go back to a saved state."""
        self.pose, before, *given = (Pose(data) for data in saved[:4])
        self.world, self._given = self._rig.to_world(self.pose), (given[0], given[1])
        self._before = before, self._rig.to_world(before)
        self._gaps, self._bounded, self._shaken = saved[4:]

    def _bounded_pose(
        self, intent: Pose, pose: Pose, world: WorldPose, given: Pose
    ) -> tuple[Pose, WorldPose, list[tuple[int, int]]]:
        was, over = self._bounded, np.zeros(len(pose), bool)
        if self._exceeds(self.pose, pose, self._before[1], self.world, world):
            excess, joints = self._excess.copy(), self._joints.copy()
            self._exceeds(self._given[1], given, *map(self._rig.to_world, (*self._given, given)))
            allowed = np.maximum(1.0 + (self._shaken > 0.0), _OWN * self._excess)
            over = (excess > allowed) & (pose.data != given.data).any(axis=(1, 2))
        self._bounded = over
        if not over.any():
            return pose, world, []
        # Blend from the extrapolated last pose toward the intent, as far as the limits allow.
        step = _difference(self.pose, self._before[0])
        coasting = _displaced(self.pose, 0.9 * step)
        share = np.where(over, 0.5 * allowed / np.maximum(excess, 1.0), 1.0)
        added = (pose.data != given.data) | (self.pose.data != self._given[1].data)
        pose = coasting.blend(pose, np.where(added.any(axis=2), share[:, None], 1.0))
        gaps = np.zeros((2, *step.shape)) if self._gaps is None else self._gaps.copy()
        gaps[0, over], gaps[1, over] = _difference(pose, intent)[over], 0.0
        self._gaps, rows = gaps, np.flatnonzero(over > was).tolist()
        return pose, self._rig.to_world(pose), [(row, int(joints[row])) for row in rows]

    def _exceeds(self, last: Pose, pose: Pose, *worlds: WorldPose) -> bool:
        """Say whether a frame exceeds a limit, given the last three world poses."""
        places, turn = (
            (worlds[0].data, worlds[1].data, worlds[2].data),
            MAX_ANGULAR_SPEED * self._dt,
        )
        return _measure(last.data, pose.data, *places, turn, self._kick, self._excess, self._joints)

    def _closing(self, intent: Pose, gaps: Floats) -> Pose:
        """Advance the spring in closed form, and return the intent plus the remaining offset."""
        (gap, velocity), time = gaps, _STIFFNESS * self._dt
        slope = (velocity + _STIFFNESS * gap) * self._dt
        gaps = np.stack([gap + slope, velocity - _STIFFNESS * slope]) * np.exp(-time)
        gaps[:, np.abs(gaps).max(axis=(0, 2, 3)) < _CLOSED] = 0.0
        self._gaps = gaps if gaps.any() else None
        open_rows = gaps.any(axis=(0, 2, 3))[:, None, None]
        return Pose(np.where(open_rows, _displaced(intent, gaps[0]).data, intent.data))


def _difference(pose: Pose, start: Pose) -> Floats:
    """Return (A, J, 6) the rotation vectors and translations from `start` to `pose`."""
    turns = rot.multiply(pose.rotations, rot.inverse(start.rotations))
    axes = rot.unit(turns[..., 1:] * np.copysign(1.0, turns[..., :1]))
    angles = rot.angle_between(pose.rotations, start.rotations)[..., None]
    return np.concatenate([axes * angles, pose.translations - start.translations], axis=2)


def _displaced(pose: Pose, by: Floats) -> Pose:
    turns = rot.from_rotvec(by[..., :3])
    return Pose.of(rot.multiply(turns, pose.rotations), pose.translations + by[..., 3:])


@kernel
def _measure(
    last: Floats,
    pose: Floats,
    world2: Floats,
    world1: Floats,
    world: Floats,
    turn: float,
    kick: float,
    excess: Floats,
    joints: Ints,
) -> bool:
    """Write each row's worst joint and its ratio to the limit. Say whether any is over 1."""
    found, least = False, np.sin(0.5 * min(turn, np.pi)) ** 2
    for row in range(len(pose)):
        worst = 0.0
        for j in range(pose.shape[1]):
            a, b, middle = quat(last[row, j]), quat(pose[row, j]), origin(world1[row, j])
            cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
            bend = sub(sub(origin(world[row, j]), middle), sub(middle, origin(world2[row, j])))
            squared = max((1.0 - cosine * cosine) / least, dot(bend, bend) / (kick * kick))
            if squared > worst:
                worst, joints[row] = squared, j
        excess[row], found = np.sqrt(worst), found or worst > 1.0
    return found
