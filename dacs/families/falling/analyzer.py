"""Passes on the strongest signal of a fall or a stumble, and tells its other inputs apart."""

from dataclasses import dataclass

from cosim.arrays import Records
from cosim.jit import kernel
from dacs.nodes.node import Analyzer, Inputs, NodeState
from dacs.nodes.view import View
from dacs.signals import add_up, set_channel, set_signal


@dataclass(frozen=True)
class FallAnalyzer(Analyzer):
    """Sums its inputs. Channel slot k is 1 while input k fires, or -1 if that points down."""

    family, only_answers = "falling", True

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the sum and the signs."""
        _add(inputs.below, out)


@kernel
def _add(below: Records, out: Records) -> None:
    for row in range(len(out)):
        felt, signal = add_up(below, row), out[row]
        set_signal(signal, felt.vector, felt.strongest, 0, felt.time)
        signal["site"], signal["lag"] = felt.site, felt.lag
        for k in range(len(below)):
            own = below[k, row]
            set_channel(
                signal, k, (own["intensity"] > 0.0) * (-1.0 if own["vector"][1] < 0 else 1.0)
            )
