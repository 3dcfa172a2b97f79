"""Pinning a hand at a position."""

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Mask
from cosim.body import rotations as rot
from cosim.body.rig import SIDES
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.mmu import MMU, State
from cosim.core.result import Result
from cosim.core.workspace import way_in, within_reach
from cosim.errors import InputError, unknown

PALMS = ("down", "up", "in", "forward")
_STRETCHING = 0.15  # only in this last fraction of its path may a goal leave the arm's reach
# To clear a table's edge, a hand first rises close to the body, this much higher [m]. Then the
# fractions of its time at which it is up, and at which it starts forward.
_ABOVE, _RISEN, _SETTING_OUT = 0.06, 0.7, 0.5


class Hold(MMU):
    """Pins a hand at a world position. It aborts if the body moves out of reach of it.

    Args:
        hand: "left" or "right".
        at: Where the middle of the palm should be [m], for all rows or (A, 3) for each. By
            default the hand stays as it is when the instruction starts.
        palm: The direction that the palm faces at `at`: "down", "up", "in" or "forward".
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
        """Allocate each avatar's goal."""
        super().initialize(context)
        self._goals = np.zeros((len(context.rig), 7))
        self._over, self._sent = np.zeros(len(context.rig), bool), False

    def assign_instruction(self, state: State) -> None:
        """Compute the wrist's goal position and rotation."""
        self._goals[state.rows] = self._goal(state)
        self._over[state.rows] = self.at is not None and self._is_beyond_an_edge(state)
        self._sent = False

    def do_step(self, state: State) -> Result:
        """Fade the constraint in. After that it persists in the constraint store."""
        if self._sent:
            return Result()
        progress = np.where(state.started > 0, state.elapsed / max(self.ease, 1e-9), 1.0)
        over = self._over[state.rows]
        weight = rot.ease(progress / np.where(over, _RISEN, 1.0))
        self._sent = bool(progress.min() >= 1)
        goals = self._goals[state.rows]
        role, place, turn = f"{self.hand}_wrist", goals[:, 4:], goals[:, :4]
        if self.at is not None and not self._sent:
            world = state.frame_context.initial_world[state.rows]
            pulled = within_reach(state.rig, self.hand, world, place)
            way = way_in(state.rig, self.hand, world, place + pulled)
            share = weight[:, None]
            late = rot.ease((progress[:, None] - _SETTING_OUT) / (1 - _SETTING_OUT))
            share, out = np.where(over[:, None], (late, late), (share, share**2))
            way += _ABOVE * over[:, None] * rot.UP
            place = place + pulled * rot.ease((1 - share) / _STRETCHING) + way * (1 - out)
        return Result(constraints=[Constraint(role, place, turn, weight=weight, lasting=False)])

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore a checkpoint, including an older one without the edge flags."""
        super().restore_checkpoint(checkpoint)
        vars(self).setdefault("_over", np.zeros(len(self._goals), bool))

    def _is_beyond_an_edge(self, state: State) -> Mask:
        """Return (R,) where a hand that rose straight to its goal would meet an object."""
        context, arm, rows = self.context, state.rig.arm(self.hand), state.rows
        start = state.frame_context.initial_world.positions[rows, arm["wrist"][0]]
        way = self._goals[rows, 4:] - start
        points = start[:, None] + way[:, None] * np.linspace(0.1, 0.7, 5)[:, None]
        gaps = context.scene.gaps(points, context.worlds[rows]).min(axis=(1, 2), initial=np.inf)
        return np.asarray((way[:, 1] > 0) & (gaps < 0.6 * arm["hand_length"]))

    def _goal(self, state: State) -> Floats:
        # Without `at`, the goal is the hand's current pose, so the constraints must be solved.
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
