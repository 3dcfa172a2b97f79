"""The sway sensor, which detects pushes on the whole body."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body.rig import Rig
from cosim.body.scalar import along, level, norm, scale, store, unit, vec
from cosim.body.tissue import TO_TRUNK
from cosim.jit import kernel
from cosim.scene.ballistics import GRAVITY
from dacs.nodes.nerve import Nerve
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.physique import physique_of
from dacs.nodes.stimulus import feel, push_direction, report, skin_of
from dacs.nodes.view import View

_ADAPTING = 0.5  # the time constant with which a sensed peak fades [s]; an estimate


@dataclass(frozen=True)
class SwaySensor(Sensor):
    """Senses the horizontal force that reaches the trunk [N]. Both thresholds are estimates.

    On a physical body it senses the motion of the centre of mass, as the force that would stop it.
    """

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
        own = {"sum": np.zeros((len(rig), 3)), "body": physique_of(rig)}
        return {"skin": skin_of(self, rig), "sites": rig.sites, **own}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Report the sum of the pushes, or the sway."""
        if len(view.bodies):
            own = (state["skin"], state["body"], state["sum"])
            _sense_motion(*own, view.bodies, view.time, view.dt, out)
            return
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


@kernel
def _sense_motion(
    skins: Records,
    bodies: Records,
    peaks: Floats,
    sensed: Records,
    now: float,
    dt: float,
    out: Records,
) -> None:
    for row in range(len(out)):
        body, peak = bodies[row], scale(vec(peaks[row]), math.exp(-dt / _ADAPTING))
        force = scale(vec(sensed[row]["velocity"]), body["mass"] * math.sqrt(GRAVITY / body["leg"]))
        # The peak outlasts the moments in which the body turns round.
        peak = force if norm(force) > norm(peak) else peak
        store(peaks[row], scale(peak, 1.0 * (norm(peak) > 1e-3)))
        feel(skins[row], norm(peak), unit(peak))
        skins[row]["edge"] = now - dt
        report(skins[row], 0, now, out[row])
