"""Keeping a hand at a place."""

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SIDES
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.mmu import MMU
from cosim.core.result import Result
from cosim.core.state import State
from cosim.core.workspace import way_in, within_reach
from cosim.errors import InputError, unknown

PALMS = ("down", "up", "in", "forward")
_STRETCHING = 0.15  # in this last share of its way, a goal goes out beyond the arm's reach


class Hold(MMU):
    """Keeps a hand at a place in the world. It aborts if the body leaves that place behind.

    Args:
        hand: "left" or "right".
        at: Where the middle of the palm should be [m], for all rows or (A, 3) for each. By
            default the hand stays as it is when the instruction starts.
        palm: The way that the palm faces at `at`: "down", "up", "in" or "forward".
        ease: The time to get there [s]. At time 0 the hand is there at once.
    """

    priority, gradual = 20, True

    def __init__(
        self, hand: str, at: ArrayLike | None = None, palm: str = "down", ease: float = 0.6
    ) -> None:
        if hand not in SIDES:
            raise InputError(unknown("hand", hand, SIDES))
        if palm not in PALMS:
            raise InputError(unknown("palm direction", palm, PALMS))
        self.hand, self.palm, self.ease = hand, palm, ease
        self.at = None if at is None else np.array(at, dtype=float)

    def initialize(self, context: Context) -> None:
        """Make room for each avatar's goal."""
        super().initialize(context)
        self._goals = np.zeros((len(context.rig), 7))
        self._sent = False

    def assign_instruction(self, state: State) -> None:
        """Work out where the wrist must be, and how the hand must be turned."""
        self._goals[state.rows] = self._goal(state)
        self._sent = False

    def do_step(self, state: State) -> Result:
        """Raise the constraint's weight. After that it stays by itself."""
        if self._sent:
            return Result()
        weight = np.where(state.started > 0, rot.ease(state.elapsed / max(self.ease, 1e-9)), 1.0)
        self._sent = bool(weight.min() == 1)
        goals = self._goals[state.rows]
        role, place, turn = f"{self.hand}_wrist", goals[:, 4:], goals[:, :4]
        if self.at is not None and not self._sent:
            world = state.moment.initial_world[state.rows]
            pulled = within_reach(state.rig, self.hand, world, place)
            way = way_in(state.rig, self.hand, world, place + pulled)
            share = weight[:, None]
            place = place + pulled * rot.ease((1 - share) / _STRETCHING) + way * (1 - share**2)
        return Result(constraints=[Constraint(role, place, turn, weight=weight, lasting=False)])

    def _goal(self, state: State) -> Floats:
        # Without `at` the hand itself is read, which takes the constraints so far to be solved.
        rig, pose = state.rig, state.constrained if self.at is None else state.current
        world = rig.to_world(pose)
        if self.at is None:
            return Constraint(f"{self.hand}_wrist", np.zeros(3)).measure(rig, pose, world)
        at = np.broadcast_to(self.at, (len(self._goals), 3))[state.rows]
        arm, site = rig.arm(self.hand), rig.site(f"{self.hand}_hand")
        side = arm["side"][:, None]
        ahead = rot.unit((at - world.positions[:, arm["shoulder"][0]]) * [1, 0, 1])
        below = ~ahead.any(axis=1)
        ahead[below] = rot.rotate(rot.about(rot.UP, rig.heading(world)), rot.FORWARD)[below]
        fingers, faces = {
            "down": (ahead, -rot.UP),
            "up": (ahead, rot.UP),
            "in": (ahead, side * np.cross(ahead, rot.UP)),
            "forward": (rot.UP, ahead),
        }[self.palm]
        frame = rot.frame(-np.broadcast_to(fingers, at.shape), -side * faces)
        palm = rot.rotate(rot.inverse(arm["hand_frame"]), site["point"])
        return np.concatenate([frame, at - rot.rotate(frame, palm)], axis=1)
