"""The senses of a fall: the head's motion, the ground on the skin, and a foot that fails.

They read a physical body's proprioception, and are silent on a kinematic one. Thresholds are
estimates.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body.rig import SIDES, Rig, site_index
from cosim.body.scalar import scale, vec
from cosim.dynamics.interface import FALLING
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
        """Skip the step while it is silent and no body is awake."""
        return not (view.awake or state["heard"][0])

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, in silence."""
        return {"heard": np.zeros(1, np.int64)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Report the measure."""
        values, ways = self.measure(state, view) if len(view.bodies) else (0.0, 0.0)
        intensities, vectors = np.zeros(len(out)), np.zeros((len(out), 3))
        intensities[:], vectors[:] = (values - self.threshold) / (self.red - self.threshold), ways
        state["heard"][0] = _report(intensities, vectors, view.time - view.dt, out)

    @abstractmethod
    def measure(self, state: NodeState, view: View) -> tuple[Floats, Floats | float]:
        """Return (A,) values in its unit, and (A, 3) their directions."""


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
        own = {"joint": np.array([rig.joint("head")]), "place": np.full((len(rig), 3), np.nan)}
        return super().create_state(rig) | own

    def measure(self, state: NodeState, view: View) -> tuple[Floats, Floats]:
        """Return the speed of each falling head, and its direction."""
        place = view.previous[:, state["joint"][0], 4:]
        velocity = np.nan_to_num(place - state["place"]) / view.dt
        state["place"][:] = np.where(view.bodies["mode"][:, None] > 0, place, np.nan)
        speed = np.linalg.norm(velocity, axis=1)
        return speed * (view.bodies["mode"] == FALLING), velocity / np.maximum(speed, 1e-9)[:, None]


@dataclass(frozen=True)
class GroundSensor(_BodySensor):
    """Senses that a site of a falling body is on the floor or on an object."""

    red: float = 2.0
    sense = "ground"

    def measure(self, state: NodeState, view: View) -> tuple[Floats, float]:
        """Return 1 where it is."""
        bodies = view.bodies
        return bodies["touching"][:, site_index(self.site)] * (bodies["mode"] == FALLING), 0.0


@dataclass(frozen=True)
class FootingSensor(_BodySensor):
    """Senses how fast a foot slides, or that an obstacle holds it back [m/s]."""

    threshold: float = 0.15
    red: float = 1.0
    sense, unit = "footing", "m/s"

    def measure(self, state: NodeState, view: View) -> tuple[Floats, Floats]:
        """Return the speed. The direction is up for a caught foot, and down for one that slides."""
        side = SIDES.index(self.site.partition("_")[0])
        caught = view.bodies["caught"][:, side] != 0
        speeds = np.where(caught, _CAUGHT, view.bodies["slipping"][:, side])
        return speeds, np.outer(2.0 * caught - 1.0, (0, 1, 0))


@kernel
def _report(intensities: Floats, ways: Floats, time: float, out: Records) -> bool:
    heard = False
    for row in range(len(out)):
        intensity = max(intensities[row], 0.0)
        set_signal(out[row], scale(vec(ways[row]), intensity), intensity, 0, time)
        heard |= intensity > 0.0
    return heard
