"""The sway sensor, which detects pushes on the whole body."""

from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body.rig import Rig
from cosim.body.scalar import along, level, norm, store, unit, vec
from cosim.jit import kernel
from dacs.nodes.nerve import Nerve
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.stimulus import feel, push_direction, report, skin_of
from dacs.nodes.tissue import TO_TRUNK
from dacs.nodes.view import View


@dataclass(frozen=True)
class SwaySensor(Sensor):
    """Senses the horizontal force that reaches the trunk [N]. Both thresholds are estimates."""

    site: str = "pelvis"
    threshold: float = 10.0
    red: float = 200.0
    sense, unit, family = "sway", "N", "balance"
    also_feels = ("force",)

    @property
    def nerve(self) -> Nerve:
        """The long-loop delay, set so that the legs respond after about 100 ms (PMC4059204)."""
        return Nerve(pause=0.07)

    def create_state(self, rig: Rig) -> NodeState:
        """Return the sensor's initial state for each body."""
        return {"skin": skin_of(self, rig), "sites": rig.sites, "sum": np.zeros((len(rig), 3))}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Report the sum of the pushes."""
        own = (state["skin"], state["sites"], state["sum"])
        _sense(*own, view.stimuli("force"), view.planned, view.time, out)


@kernel
def _sense(
    skins: Records,
    sites: Records,
    sums: Floats,
    blows: Records,
    planned: Floats,
    now: float,
    out: Records,
) -> None:
    for k in range(len(blows)):
        blow, row = blows[k], blows[k]["row"]
        way = level(push_direction(blow, sites[row, blow["site"]], planned[row]))
        push = min(blow["push"], blow["value"]) * TO_TRUNK[blow["site"]]
        store(sums[row], along(vec(sums[row]), way, push))
        skins[row]["edge"] = max(skins[row]["edge"], blow["edge"])
    for row in range(len(out)):
        feel(skins[row], norm(vec(sums[row])), unit(vec(sums[row])))
        report(skins[row], 0, now, out[row])
        sums[row] = 0.0
