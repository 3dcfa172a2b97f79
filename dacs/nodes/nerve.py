"""Nerves, which take time, and gates, which take strength."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats
from cosim.body.rig import Rig, site_index
from cosim.errors import InputError

# Conduction speeds [m/s], as measured in humans.
PAIN_FIBRE, TOUCH_FIBRE, MOTOR_FIBRE = 13.0, 55.0, 52.0
SYNAPSE = 0.001
"""The time to cross a synapse [s]; a textbook figure."""


@dataclass(frozen=True)
class Nerve:
    """A path between the spinal cord and a site.

    Attributes:
        site: Its far end, or None for a path of no length.
        speed: Its conduction speed [m/s].
        pause: Further time, for synapses and the like [s].
    """

    site: str | None = None
    speed: float = TOUCH_FIBRE
    pause: float = SYNAPSE

    def __post_init__(self) -> None:
        if self.site is not None:
            site_index(self.site)
        if not (0.1 <= self.speed < math.inf and 0 <= self.pause <= 10):
            raise InputError("a nerve needs a speed of 0.1 m/s or more, and a pause of 0 to 10 s")

    def delay(self, rig: Rig) -> Floats:
        """Return each body's (A,) delay [s]."""
        if self.site is None:
            return np.full(len(rig), self.pause)
        return _path_length(rig, self.site) / self.speed + self.pause


@dataclass(frozen=True)
class Gate:
    """Passes a signal only from this intensity on. A warning of a threat always passes."""

    threshold: float = 0.0

    def __post_init__(self) -> None:
        if not self.threshold >= 0:
            raise InputError(f"Gate.threshold must be 0 or more, got {self.threshold}")


def _path_length(rig: Rig, site: str) -> Floats:
    """Measure from the base of the neck to the shoulder, and along the bones to the site."""
    world = rig.to_world(rig.stance)
    line = rig.skeleton.lineage(rig.site(site)["segment"]["joint"][0])
    shoulder = rig.joint(f"{site.partition('_')[0]}_shoulder")
    joints = [rig.joint("neck"), *line[line.index(shoulder) :]]
    points = np.concatenate([world.positions[:, joints], rig.locate(site, world)[:, None]], axis=1)
    return np.asarray(np.linalg.norm(np.diff(points, axis=1), axis=-1).sum(axis=1))
