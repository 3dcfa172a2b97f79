"""The segment analyzer: sums the sensors of one body segment."""

from dataclasses import dataclass

from cosim.arrays import Records
from cosim.body.scalar import norm
from cosim.jit import kernel
from dacs.nodes.node import Analyzer, Inputs, NodeState
from dacs.nodes.view import View
from dacs.signals import add_up, set_signal


@dataclass(frozen=True)
class SegmentAnalyzer(Analyzer):
    """Sums stimulus vectors. The intensity is the sum's length, but at least the largest input."""

    only_answers = True

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the sum."""
        _add(inputs.below, out)


@kernel
def _add(below: Records, out: Records) -> None:
    for row in range(len(out)):
        felt, signal = add_up(below, row), out[row]
        intensity = max(felt.strongest, norm(felt.vector) * (1.0 - 1e-12))
        set_signal(signal, felt.vector, intensity, felt.threat, felt.time)
        signal["site"], signal["lag"], signal["ache"] = felt.site, felt.lag, felt.ache
