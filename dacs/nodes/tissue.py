"""Impact mechanics of each site: tissue stiffness, effective mass and impulse."""

import math

import numpy as np

from cosim.arrays import Floats, Record
from cosim.body.rig import SITES, part_of
from cosim.body.scalar import ease
from cosim.jit import helper

# Stiffness [N/mm] and effective mass [kg] are ISO/TS 15066's, through a secondary source; the
# foot has de Leva's mass and the shin's stiffness.
# The share of an impact that reaches the trunk is an estimate.
_PARTS = {
    "upper_arm": (30, 3.0, 0.6),
    "forearm": (40, 2.0, 0.2),
    "hand": (75, 0.6, 0.1),
    "thigh": (50, 75.0, 0.6),
    "shin": (60, 75.0, 0.25),
    "foot": (60, 1.0, 0.05),
    "shoulder": (35, 40.0, 1.0),
    "pelvis": (25, 40.0, 1.0),
    "abdomen": (10, 40.0, 1.0),
    "chest": (25, 40.0, 1.0),
    "head": (150, 4.4, 0.7),
}
_TABLE = np.array([_PARTS[part_of(site)] for site in SITES])
STIFFNESS, MASS, TO_TRUNK = np.ascontiguousarray((_TABLE * (1000, 1, 1)).T)
"""Indexed like SITES: stiffness [N/m], effective mass [kg], and fraction passed to the trunk."""
RESISTED = 40.0
"""The force that muscle tone resists without any movement [N]; an estimate."""


@helper
def yielding(force: float) -> float:
    """Return the share of a force [N] that moves the body."""
    return ease(force / RESISTED - 1.0)


def blow_of(force: float, site: int) -> tuple[float, float]:
    """Return a hit's effective force [N], and the equivalent impact speed [m/s]."""
    push = force * yielding(force)
    return push, push / math.sqrt(STIFFNESS[site] * MASS[site])


@helper
def widen(times: Floats, blow: Record, now: float, dt: float) -> tuple[float, float]:
    """Extend this frame's (2,) impact interval [s] to cover an impact, and return it."""
    start, end = max(blow["start"], now - dt), min(blow["end"], now)
    if times[1] > times[0]:
        start, end = min(start, times[0]), max(end, times[1])
    times[0], times[1] = start, end
    return start, end


@helper
def share_of(times: Floats, start: float, dt: float) -> float:
    """Return the fraction of the impact interval that falls within a time step."""
    within = min(times[1], start + dt) - max(times[0], start)
    return float(max(within, 0.0) / max(times[1] - times[0], 1e-9))


@helper
def impulse_of(blow: Record, now: float, dt: float) -> float:
    """Return the impulse of a STIMULUS record in the frame that ends now [N s]."""
    return float(blow["push"] * max(min(blow["end"], now) - max(blow["start"], now - dt), 0.0))
