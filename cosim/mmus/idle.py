"""Standing still."""

from cosim.body import rotations as rot
from cosim.body.clip import footing
from cosim.core.mmu import MMU
from cosim.core.state import Context, Result, State


class Idle(MMU):
    """Eases into a relaxed stance where the avatar is, and stays so.

    Args:
        ease: The time to get there [s].
    """

    def __init__(self, ease: float = 0.5) -> None:
        self.ease = ease

    def initialize(self, context: Context) -> None:
        """Make room for each avatar's first and last pose."""
        super().initialize(context)
        self._first, self._stance = context.rig.stance.copy(), context.rig.stance.copy()
        self._settled = 0.0

    def assign_instruction(self, state: State) -> None:
        """Stand where the avatar is and as it faces."""
        rig, current = state.rig, state.current
        heading, place = footing(rig, current)
        # The floor is as far below the lower ankle as it is in the stance.
        ankles = [rig.joint("left_ankle"), rig.joint("right_ankle")]
        now, flat = (rig.to_world(pose).positions[:, ankles, 1] for pose in (current, rig.stance))
        place[:, 1] = now.min(axis=1) - flat.min(axis=1)
        self._first.data[state.rows] = current.data
        self._stance.data[state.rows] = rig.standing(place, heading).data
        self._settled = state.time + self.ease

    def do_step(self, state: State) -> Result:
        """Return the stance, or the way to it."""
        stance = self._stance[state.rows]
        if state.time >= self._settled:
            return Result(stance)
        weight = rot.ease(state.elapsed / self.ease)
        return Result(self._first[state.rows].blend(stance, weight[:, None]))
