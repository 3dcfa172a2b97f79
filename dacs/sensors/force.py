"""Feeling a blow."""

from dataclasses import dataclass

from cosim.arrays import Floats, Records
from cosim.body.rig import Rig
from cosim.jit import kernel
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.touch import feel_touches, report, skin_of
from dacs.nodes.view import View


@dataclass(frozen=True)
class ForceSensor(Sensor):
    """The force of scripted hits on a site [N]. Both of its levels are estimates."""

    threshold: float = 40.0
    red: float = 200.0
    sense = "force"
    unit = "N"

    def create_state(self, rig: Rig) -> NodeState:
        """Lay the sensor on each body's skin."""
        return {"skin": skin_of(self, rig)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Report the hits that are under way."""
        _sense(state["skin"], view.touches(self.sense), view.planned, view.time, out)


@kernel
def _sense(skins: Records, touches: Records, planned: Floats, now: float, out: Records) -> None:
    feel_touches(skins, touches, planned)
    for row in range(len(skins)):
        report(skins[row], 0, now, out[row])
