"""The top of the tree."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body.rig import Rig
from cosim.errors import InputError
from cosim.jit import kernel
from dacs.nodes.node import Analyzer, Inputs, NodeState
from dacs.nodes.view import View
from dacs.signals import add_up, say


@dataclass(frozen=True)
class BodyAnalyzer(Analyzer):
    """Hears of what passes the limbs' gates, and puts every limb on its guard for a while.

    Attributes:
        boost: By what share a reaction right afterwards is more intense. An estimate.
        half_life: The time in which that share halves [s]. An estimate.
    """

    boost: float = 0.2
    half_life: float = 5.0

    def __post_init__(self) -> None:
        if not (0 <= self.boost < math.inf and self.half_life > 0):
            raise InputError("BodyAnalyzer needs a boost of 0 or more, and a half-life above 0 s")

    def create_state(self, rig: Rig) -> NodeState:
        """Start unalarmed."""
        return {"alarmed": np.full(len(rig), -math.inf)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Send the sum, and the boost."""
        _analyze(state["alarmed"], self.boost, self.half_life, inputs.below, view.time, out)


@kernel
def _analyze(
    alarmed: Floats, boost: float, half_life: float, below: Records, now: float, out: Records
) -> None:
    for row in range(len(out)):
        heard, signal = add_up(below, row), out[row]
        say(signal, heard.vector, heard.total, 0, heard.time)
        signal["site"], signal["lag"] = heard.site, heard.lag
        if heard.total > 0.0:
            alarmed[row] = now
        halvings = (now - alarmed[row]) / half_life
        signal["boost"] = boost * 0.5**halvings if halvings < 10.0 else 0.0
