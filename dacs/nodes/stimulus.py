"""How a sensor takes in scripted touches."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body.rig import SITE, Rig, site_index
from cosim.body.scalar import ZERO, Vec, along, norm, quat, rotate, scale, store, vec
from cosim.jit import helper, kernel
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.view import View
from dacs.signals import set_signal

SKIN = record(
    site=SITE,
    index=int,
    threshold=float,
    span=float,  # from the threshold to red
    vector=3,  # the rest is gathered during a frame
    intensity=float,
    edge=float,
    added=int,  # as in a TOUCH record
)


@dataclass(frozen=True)
class StimulusSensor(Sensor):
    """Feels the touches of its sense at its site, and nothing else."""

    def create_state(self, rig: Rig) -> NodeState:
        """Lay the sensor on each body's skin."""
        return {"skin": skin_of(self, rig), "silent": np.zeros(1, np.int64)}

    def rests(self, state: NodeState, view: View) -> bool:
        """It does while it is silent and untouched, unless a subclass does more."""
        plain = type(self).step is StimulusSensor.step
        return plain and is_left_alone(state, view.stimuli(self.sense))

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Report the touches that are under way."""
        state["silent"][0] = _sense(
            state["skin"], view.stimuli(self.sense), view.planned, view.time, out
        )


def is_left_alone(state: NodeState, touches: Records) -> bool:
    """Say whether a sensor with a "skin" was "silent" in all rows, and no touch is at its site."""
    return bool(state["silent"][0]) and not (len(touches) and _is_at(touches, state["skin"]))


@kernel
def _is_at(touches: Records, skins: Records) -> bool:
    found = False
    for k in range(len(touches)):
        found |= touches[k]["site"] == skins[0]["index"]
    return found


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
    """Return the way that a touch on a site pushes, in one avatar's (J, 7) world pose."""
    direction = vec(touch["direction"])
    return direction if direction != ZERO else inward(site, world)


@helper
def feel(skin: Record, value: float, direction: Vec) -> None:
    """Add one stimulus to what the skin feels in this frame."""
    intensity = (value - skin["threshold"]) / skin["span"]
    if intensity > 0.0:
        store(skin["vector"], along(vec(skin["vector"]), direction, intensity))
        skin["intensity"] = max(skin["intensity"], intensity)


@helper
def feel_stimuli(skins: Records, touches: Records, planned: Floats) -> None:
    """Add the touches that are at this site."""
    for k in range(len(touches)):
        touch = touches[k]
        skin = skins[touch["row"]]
        if touch["site"] == skin["index"] and touch["added"] == skin["added"]:
            feel(skin, touch["value"], push_direction(touch, skin["site"], planned[touch["row"]]))
            skin["edge"] = max(skin["edge"], touch["edge"])


@helper
def report(skin: Record, threat: int, now: float, out: Record) -> None:
    """Send what was gathered, and begin afresh."""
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
