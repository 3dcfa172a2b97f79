"""Pointing at something. Ranges and times are estimates."""

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SIDES
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.mmus import aiming
from cosim.mmus.gesture import POINTS, Gesture, Sync
from cosim.mmus.hands import HANDS, curl, sides_of
from cosim.mmus.targets import check_target, locate, target_of

POINTING_HANDS = (*HANDS, "nearest")
_NATURAL = dict(zip(POINTS, (0.55, 0.55, 0.75, 0.75, 1.4, 2.1), strict=True))
_LIMITS = np.radians([110, 35, 85, 75])  # outward, across the chest, up and down
_PALM = np.array([-0.7, -0.7, 0.0])
_RAISING, _READY, _STRETCHED = 0.6, 0.87, 0.96  # the wrist from the shoulder [arm lengths]
_GAP = 0.1  # that the fingertip leaves to a near target [m]
_SPEED = 3.0  # the top speed of target tracking [rad/s]


class Point(Gesture):
    """Points arm and index finger at a target, and tracks it within the shoulder's range.

    Args:
        target: A point, an object, an avatar, a part of the body, or "hazard".
        hand: "left", "right", "both", or "nearest" for the side that the target is on at first.
        duration: From start to end [s], or infinity. By default it lasts until its end condition,
            or without one for 2.1 s.
        sync: The times of any sync points [s]. The stroke stretches the raised arm.
    """

    priority, holds = 20, True

    def __init__(
        self,
        target: str | ArrayLike,
        hand: str = "nearest",
        duration: float | None = None,
        *,
        sync: Sync | None = None,
    ) -> None:
        sides_of(hand, POINTING_HANDS)
        self.target, self.hand = target_of(target), hand
        super().__init__(_NATURAL, duration, sync)

    def initialize(self, context: Context) -> None:
        """Allocate each arm's bearing, reach and tracking weight."""
        super().initialize(context)
        check_target(self.target, context)
        self._aims = np.zeros((2, len(context.rig), 4))
        self._used = np.zeros((2, len(context.rig)), dtype=bool)

    def assign_instruction(self, state: State) -> None:
        """Choose the hand."""
        super().assign_instruction(state)
        self._aims[:, state.rows] = np.nan
        if self.hand == "nearest":
            left = self._seen(state, "left")[:, 0] > self._seen(state, "right")[:, 0] + 0.1
            self._used[:, state.rows] = left, ~left
        else:
            self._used[:, state.rows] = [[side in sides_of(self.hand)] for side in SIDES]

    def move(self, state: State, clock: Floats, weight: Floats) -> list[Constraint]:
        """Aim each arm that is in use."""
        rig, rows, constraints = state.rig, state.rows, []
        began = self.times["stroke_start"]
        length = self.times["stroke"] - self.times["stroke_start"]
        stretch = _READY + (_STRETCHED - _READY) * rot.ease((clock - began) / max(length, 1e-9))
        for side, aims, used in zip(SIDES, self._aims, self._used[:, rows], strict=True):
            if not used.any():
                continue
            seen = self._seen(state, side)
            bearing, spare = aiming.bearing(seen), rig.arm(side)["hand_length"] + _GAP
            room = (np.linalg.norm(seen, axis=1) - spare) / aiming.arm_base(rig, side)[2]
            reach = np.clip(room, _RAISING, stretch)
            wanted = [aiming.limited(bearing, _LIMITS), reach, aiming.interest(bearing)]
            aims[rows] = aim = aiming.follow(aims[rows], np.column_stack(wanted), state.dt, _SPEED)
            turn, own = aiming.turn_to(aim[:, :2]), weight * aim[:, 3]
            # The elbow bends on the way up and down, as it does in people.
            reach = _RAISING + (aim[:, 2] - _RAISING) * own**2
            place = rot.rotate(turn, rot.FORWARD) * reach[:, None]
            hand = rot.multiply(turn, aiming.hand_frame(rot.FORWARD, _PALM))
            constraints += aiming.pose_arm(rig, side, place, hand, own, used)
            constraints += curl(rig, side, 1.0, own, pointing=True, where=used)
        return constraints

    def _seen(self, state: State, side: str) -> Floats:
        """Return (R, 3) the target relative to a shoulder last frame, mirrored to the left."""
        rig, world = state.rig, state.frame_context.initial_world[state.rows]
        chest, shoulder, _ = aiming.arm_base(rig, side)
        joint = rig.joint("chest")
        shoulder = shoulder - rig.to_world(rig.stance).positions[:, joint]
        back = rot.inverse(rig.facing(world, "chest"))
        seen = rot.rotate(back, locate(self.target, state) - world.positions[:, joint])
        seen -= rot.rotate(rot.inverse(chest), shoulder)
        return np.asarray(seen * (1 if side == "left" else -1, 1, 1))
