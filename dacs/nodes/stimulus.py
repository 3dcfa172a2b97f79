"""The base sensor for scripted stimuli, and helpers that accumulate them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body.rig import SITE, Rig, site_index
from cosim.body.scalar import ZERO, Vec, along, norm, quat, rotate, scale, store, vec
from cosim.jit import helper, kernel
from dacs.nodes.dormancy import Dormant, Exposure, on_site
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.view import View
from dacs.signals import set_signal

SKIN = record(
    site=SITE,
    index=int,
    threshold=float,
    span=float,  # from the threshold to red
    vector=3,  # the remaining fields accumulate during a frame
    intensity=float,
    edge=float,
    added=int,  # as in a STIMULUS record
)


@dataclass(frozen=True)
class StimulusSensor(Dormant, Sensor):
    """A sensor that responds only to the STIMULUS records of its sense at its site."""

    def create_state(self, rig: Rig) -> NodeState:
        """Return the sensor's initial state for each body."""
        return {"skin": skin_of(self, rig), "silent": np.zeros(1, np.int64)}

    @classmethod
    def _exposure(cls, nodes: Sequence[Sensor], states: Sequence[NodeState]) -> Exposure:
        return on_site(nodes[0].sense, states)

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the active stimuli."""
        state["silent"][0] = _sense(
            state["skin"], view.stimuli(self.sense), view.planned, view.time, out
        )


def skin_of(sensor: Sensor, rig: Rig) -> Records:
    """Return a sensor's (A,) SKIN records."""
    skin = np.zeros(len(rig), SKIN)
    skin["site"], skin["index"] = rig.site(sensor.site), site_index(sensor.site)
    skin["added"] = rig.added_number(sensor.site)
    skin["threshold"], skin["span"] = sensor.threshold, sensor.red - sensor.threshold
    skin["edge"] = -math.inf
    return skin


@helper
def inward(site: Record, world: Floats) -> Vec:
    """Return a site's reversed skin normal in one avatar's (J, 7) world pose."""
    return scale(rotate(quat(world[site["segment"]["joint"]]), vec(site["normal"])), -1.0)


@helper
def push_direction(touch: Record, site: Record, world: Floats) -> Vec:
    """Return the direction in which a stimulus pushes, in one avatar's (J, 7) world pose."""
    direction = vec(touch["direction"])
    return direction if direction != ZERO else inward(site, world)


@helper
def feel(skin: Record, value: float, direction: Vec) -> None:
    """Accumulate one stimulus into this frame's vector and intensity."""
    intensity = (value - skin["threshold"]) / skin["span"]
    if intensity > 0.0:
        store(skin["vector"], along(vec(skin["vector"]), direction, intensity))
        skin["intensity"] = max(skin["intensity"], intensity)


@helper
def feel_stimuli(skins: Records, touches: Records, planned: Floats) -> None:
    """Accumulate the stimuli at this site."""
    for k in range(len(touches)):
        touch = touches[k]
        skin = skins[touch["row"]]
        if touch["site"] == skin["index"] and touch["added"] == skin["added"]:
            feel(skin, touch["value"], push_direction(touch, skin["site"], planned[touch["row"]]))
            skin["edge"] = max(skin["edge"], touch["edge"])


@helper
def report(skin: Record, threat: int, now: float, out: Record) -> None:
    """Output the accumulated signal, and reset the accumulators."""
    vector, intensity = vec(skin["vector"]), skin["intensity"]
    if norm(vector) > intensity:
        vector = scale(vector, intensity / norm(vector))
    set_signal(out, vector, intensity, threat, skin["edge"] if skin["edge"] > -math.inf else now)
    store(skin["vector"], ZERO)
    skin["intensity"], skin["edge"] = 0.0, -math.inf


@kernel
def _sense(skins: Records, touches: Records, planned: Floats, now: float, out: Records) -> bool:
    feel_stimuli(skins, touches, planned)
    silent = True
    for row in range(len(skins)):
        report(skins[row], 0, now, out[row])
        silent &= out[row]["intensity"] == 0.0
    return silent
