"""Nerves, which delay signals, and gates, which block those below a threshold."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats
from cosim.body.rig import ARMS, LEGS, SEGMENTS, Rig, parent_site, site_index
from cosim.errors import InputError

# Conduction velocities [m/s], as measured in humans.
PAIN_FIBRE, SLOW_FIBRE, TOUCH_FIBRE, MOTOR_FIBRE = 13.0, 0.8, 55.0, 52.0
SYNAPSE = 0.001
"""The synaptic delay [s]; a textbook figure."""
COUPLING = 0.02
"""The electromechanical delay, from muscle excitation to force [s]; an estimate."""
_RIBS = SEGMENTS.index("ribs")


@dataclass(frozen=True)
class Nerve:
    """A conduction delay between the spinal cord and a site: length / speed + pause.

    Attributes:
        site: The peripheral end, or None for zero length.
        speed: The conduction velocity [m/s].
        pause: An additional fixed delay, such as for synapses [s].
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
    """Return the motor nerve to a site, including the electromechanical delay."""
    return Nerve(site, MOTOR_FIBRE, SYNAPSE + COUPLING)


@dataclass(frozen=True)
class Gate:
    """Passes a signal only at or above a threshold intensity. Threats and channels always pass."""

    threshold: float = 0.0

    def __post_init__(self) -> None:
        if not self.threshold >= 0:
            raise InputError(f"Gate.threshold must be 0 or more, got {self.threshold}")


def _path_length(rig: Rig, site: str) -> Floats:
    """Return the length along the bones: from the lower back for a leg, else from the neck."""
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
