"""The senses of a fall: the head's motion, the ground on the skin, and a foot that fails.

They read a physical body's proprioception, and are silent on a kinematic one. Thresholds are
estimates.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body.rig import SIDES, Rig, site_index
from cosim.body.scalar import ZERO, norm, origin, scale, store, sub, unit, vec
from cosim.dynamics.interface import ASLEEP, FALLING
from cosim.jit import kernel
from dacs.nodes.nerve import Nerve
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.view import View
from dacs.signals import set_signal

_CAUGHT = 2.0  # a caught foot counts as one that slides at this speed [m/s]


@dataclass(frozen=True)
class _BodySensor(Sensor):
    """A sensor that has nothing to report while every body sleeps."""

    family = "falling"

    def rests(self, state: NodeState, view: View) -> bool:
        """Skip the step once no body is awake."""
        return not (view.awake or state["awake"][0])

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, in silence."""
        return {"awake": np.zeros(1, np.int64), "vectors": np.zeros((len(rig), 3))}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Report the measure."""
        if len(view.bodies):
            vectors, when = state["vectors"], view.time - view.dt
            self.measure(state, view, vectors)
            _report(vectors, self.threshold, self.red, when, out)
        state["awake"][0] = view.awake

    @abstractmethod
    def measure(self, state: NodeState, view: View, out: Floats) -> None:
        """Write (A, 3) vectors whose lengths are the values in its unit."""


@dataclass(frozen=True)
class VestibularSensor(_BodySensor):
    """Senses the head's speed in a fall [m/s]. A movement that the person makes is not reported."""

    site: str = "head"
    threshold: float = 0.3
    red: float = 2.0
    sense, unit = "vestibular", "m/s"

    @property
    def nerve(self) -> Nerve:
        """The delay through the brainstem; an estimate."""
        return Nerve(pause=0.05)

    def create_state(self, rig: Rig) -> NodeState:
        """Add the head's joint, and its last place."""
        own = {"joint": np.array([rig.joint("head")]), "place": np.zeros((len(rig), 3))}
        return super().create_state(rig) | own

    def measure(self, state: NodeState, view: View, out: Floats) -> None:
        """Write the velocity of each falling head."""
        _head_velocity(view.bodies, view.previous, state["joint"][0], state["place"], view.dt, out)


@dataclass(frozen=True)
class GroundSensor(_BodySensor):
    """Senses that a site of a falling body is on the floor or on an object."""

    red: float = 2.0
    sense = "ground"

    def measure(self, state: NodeState, view: View, out: Floats) -> None:
        """Write a push upward where it is."""
        _touch(view.bodies, site_index(self.site), out)


@dataclass(frozen=True)
class FootingSensor(_BodySensor):
    """Senses how fast a foot slides, or that an obstacle holds it back [m/s]."""

    threshold: float = 0.15
    red: float = 1.0
    sense, unit = "footing", "m/s"

    def measure(self, state: NodeState, view: View, out: Floats) -> None:
        """Write the speed, upward for a caught foot and downward for one that slides."""
        _footing(view.bodies, SIDES.index(self.site.partition("_")[0]), out)


@kernel
def _head_velocity(
    bodies: Records, world: Floats, head: int, places: Floats, dt: float, out: Floats
) -> None:
    for row in range(len(out)):
        place, was = origin(world[row, head]), vec(places[row])
        falls = bodies[row]["mode"] == FALLING and was != ZERO
        store(out[row], scale(sub(place, was), falls / dt))
        store(places[row], ZERO if bodies[row]["mode"] == ASLEEP else place)


@kernel
def _touch(bodies: Records, site: int, out: Floats) -> None:
    for row in range(len(out)):
        out[row, 1] = bodies[row]["touching"][site] * (bodies[row]["mode"] == FALLING)


@kernel
def _footing(bodies: Records, side: int, out: Floats) -> None:
    for row in range(len(out)):
        out[row, 1] = _CAUGHT if bodies[row]["caught"][side] else -bodies[row]["slipping"][side]


@kernel
def _report(vectors: Floats, threshold: float, red: float, time: float, out: Records) -> None:
    for row in range(len(out)):
        intensity = max((norm(vec(vectors[row])) - threshold) / (red - threshold), 0.0)
        set_signal(out[row], scale(unit(vec(vectors[row])), intensity), intensity, 0, time)
