"""How much of an impact moves a kinematic body, and when."""

import math

from cosim.arrays import Floats, Record
from cosim.body.scalar import ease
from cosim.body.tissue import MASS, STIFFNESS
from cosim.jit import helper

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
