"""Which hands are free for pain behaviour."""

from typing import Any

from cosim.arrays import Floats, Ints, Records
from cosim.dynamics.interface import FALLING
from cosim.jit import helper
from dacs.nodes.physique import LEFT_HAND, RIGHT_HAND, is_holding
from dacs.nodes.view import View

Circumstances = tuple[Records, Records, Ints, Ints]
"""Proprioception, the solids near by, each avatar's row of them, and its id as a holder."""


def circumstances(view: View) -> Any:
    """Return a frame's `Circumstances`."""
    return view.bodies, *view.around, view.holders


@helper
def is_down(around: Circumstances, row: int) -> bool:
    """Say whether a body falls, lies or gets up."""
    return bool(len(around[0]) > 0 and around[0][row]["mode"] >= FALLING)


@helper
def is_free(around: Circumstances, row: int, side: int, sites: Records, world: Floats) -> bool:
    """Say whether a hand neither holds nor leans on anything, and is not needed in a fall."""
    sensed, solids, worlds, holders = around
    if is_down(around, row) or (len(sensed) > 0 and sensed[row]["held"][side] > 0.0):
        return False
    hand = sites[(LEFT_HAND, RIGHT_HAND)[side]]
    return not is_holding(hand, world, solids[worlds[row]], holders[row])
