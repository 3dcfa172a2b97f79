"""Looking at something. Ranges and times are estimates."""

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.errors import InputError, unknown
from cosim.mmus import aiming
from cosim.mmus.gesture import POINTS, Gesture, Sync
from cosim.mmus.targets import check_target, heads, locate, target_of

INFLUENCES = ("head", "waist")
# How far the face turns to the left, right, up and down, and the spine's share of that.
_LIMITS = {"head": np.radians([68, 68, 50, 55]), "waist": np.radians([110, 110, 62, 68])}
_SPINE = np.array([0.38, 0.2])  # of yaw and of pitch
_SPEED = 5.0  # the top speed of target tracking [rad/s]


class Gaze(Gesture):
    """Turns the head toward a target and tracks it, within the neck's range of motion.

    Args:
        target: A point, an object, an avatar, a part of the body, or "hazard".
        duration: From start to end [s], or infinity. By default it lasts until its end condition,
            or without one for 1.5 s.
        offset: How far to look to the left of the target and above it [rad].
        influence: "head" moves only neck and head; "waist" also turns the spine.
        sync: The times of any sync points [s]. All but "relax" come as the face arrives.
    """

    priority, holds, pauses, quickest = 30, True, False, 0.15

    def __init__(
        self,
        target: str | ArrayLike,
        duration: float | None = None,
        *,
        offset: ArrayLike = (0.0, 0.0),
        influence: str = "head",
        sync: Sync | None = None,
    ) -> None:
        if influence not in INFLUENCES:
            raise InputError(unknown("influence", influence, INFLUENCES))
        self.target, self.influence = target_of(target), influence
        self.offset = np.array(offset, dtype=float)
        if self.offset.shape != (2,) or not np.abs(self.offset).max() <= np.pi / 2:
            raise InputError("an offset is two angles, to the left and up, of at most 90°")
        there = 0.4 if influence == "head" else 0.55
        natural = dict(zip(POINTS, [there] * 4 + [1.0, 1.5], strict=True))
        super().__init__(natural, duration, sync)

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's yaw, pitch and tracking weight."""
        super().initialize(context)
        check_target(self.target, context)
        self._looks = np.zeros((len(context.rig), 3))

    def assign_instruction(self, state: State) -> None:
        """Reset the tracking filter."""
        super().assign_instruction(state)
        self._looks[state.rows] = np.nan

    def move(self, state: State, clock: Floats, weight: Floats) -> list[Constraint]:
        """Rotate the neck, and with the influence "waist" also the spine."""
        rig, pose, rows = state.rig, aiming.base_pose(state), state.rows
        world = rig.to_world(pose)
        chest = rig.facing(world, "chest")
        wanted = self._wanted(state, chest)
        self._looks[rows] = look = aiming.follow(self._looks[rows], wanted, state.dt, _SPEED)
        weight, face, constraints = weight * look[:, 2], _upright(look), []
        if self.influence == "waist":
            spine, face = _shared(
                look, rot.multiply(rot.inverse(rig.facing(world, "pelvis")), chest)
            )
            face, turned = rot.multiply(rot.inverse(spine), face), rot.multiply(chest, spine)
            constraints.append(Constraint("chest", None, turned, weight=weight, lasting=False))
        turn = rot.multiply(rot.multiply(chest, face), rot.inverse(rig.facing(world, "head")))
        return constraints + aiming.turn_neck(rig, pose, world, turn, weight)

    def _wanted(self, state: State, chest: Floats) -> Floats:
        eyes = heads(self.context.rig, state.frame_context.initial_world)[state.rows]
        seen = aiming.bearing(rot.rotate(rot.inverse(chest), locate(self.target, state) - eyes))
        reached = aiming.limited(seen + self.offset, _LIMITS[self.influence])
        x, y, z = rot.rotate(aiming.turn_to(reached), rot.FORWARD).T
        return np.column_stack([np.arctan2(x, z), np.arcsin(y), aiming.interest(seen)])


def _shared(look: Floats, trunk: Floats) -> tuple[Floats, Floats]:
    """Split a gaze into spine and head rotations, given the chest's rotation on the pelvis."""
    yaw, pitch = (_SPINE * look[:, :2]).T
    # A spine that is already twisted has less range left.
    yaw = yaw - rot.heading(trunk) * np.abs(yaw) / (_SPINE[0] * _LIMITS["waist"][0])
    most = _LIMITS["head"][0]
    face = np.column_stack([np.clip(look[:, 0], yaw - most, yaw + most), look[:, 1]])
    return _upright(np.column_stack([yaw, pitch])), _upright(face)


def _upright(look: Floats) -> Floats:
    """Return the rotation for a yaw and a pitch, without roll."""
    return rot.multiply(rot.about(rot.UP, look[:, 0]), rot.about(rot.LEFT, -look[:, 1]))
