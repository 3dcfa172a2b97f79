"""Nerves, which take time, and gates, which take strength."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats
from cosim.body.rig import ARMS, LEGS, SEGMENTS, Rig, parent_site, site_index
from cosim.errors import InputError

# Conduction speeds [m/s], as measured in humans.
PAIN_FIBRE, SLOW_FIBRE, TOUCH_FIBRE, MOTOR_FIBRE = 13.0, 0.8, 55.0, 52.0
SYNAPSE = 0.001
"""The time to cross a synapse [s]; a textbook figure."""
COUPLING = 0.02
"""From a muscle's excitation to its first force [s]; an estimate."""
_RIBS = SEGMENTS.index("ribs")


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


def motor_nerve(site: str) -> Nerve:
    """Return the way to the muscles at a site, with the time that they take to pull."""
    return Nerve(site, MOTOR_FIBRE, SYNAPSE + COUPLING)


@dataclass(frozen=True)
class Gate:
    """Passes a signal only from this intensity on. A warning of a threat always passes."""

    threshold: float = 0.0

    def __post_init__(self) -> None:
        if not self.threshold >= 0:
            raise InputError(f"Gate.threshold must be 0 or more, got {self.threshold}")


def _path_length(rig: Rig, site: str) -> Floats:
    """Measure along the bones: to a leg from the small of the back, and otherwise from the neck."""
    world, side = rig.to_world(rig.stance), site.partition("_")[0]
    parent = parent_site(site)
    line = rig.skeleton.lineage(rig.site(parent)["segment"]["joint"][0])
    start, joints = world.positions[:, rig.joint("neck")], []
    if parent in LEGS:
        start = world.locate(rig.segments["joint"][0, _RIBS], rig.segments["start"][:, _RIBS])
        start, joints = start * (0, 1, 1), line[line.index(rig.joint(f"{side}_hip")) :]
    elif parent in ARMS:
        joints = line[line.index(rig.joint(f"{side}_shoulder")) :]
    ends = (start[:, None], world.positions[:, joints], rig.locate(site, world)[:, None])
    return np.asarray(np.linalg.norm(np.diff(np.hstack(ends), axis=1), axis=-1).sum(axis=1))
