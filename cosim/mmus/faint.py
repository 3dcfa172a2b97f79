"""Fainting."""

import numpy as np

from cosim.core.context import Context
from cosim.core.mmu import MMU, State
from cosim.core.result import Result
from cosim.dynamics.interface import CONTROL
from cosim.errors import InputError


class Faint(MMU):
    """Makes a physical body collapse, and keeps it limp and without reflexes until it ends.

    Args:
        duration: How long it lasts [s]; by default until its instruction's end.
    """

    while_down = True

    def __init__(self, duration: float | None = None) -> None:
        if duration is not None and not duration > 0:
            raise InputError(f"a faint must last more than 0 s, got {duration:g}")
        self.duration = duration

    def initialize(self, context: Context) -> None:
        """Refuse kinematic bodies."""
        super().initialize(context)
        if context.bodies is None:
            raise InputError("only a physical body can faint")

    def do_step(self, state: State) -> Result:
        """Switch the muscles off."""
        controls = np.zeros(len(self.context.rig), CONTROL)
        controls["faints"][state.rows] = 1.0
        return Result(controls=[controls], done=state.elapsed >= (self.duration or np.inf))
