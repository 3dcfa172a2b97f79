"""A body that has lost its balance: its collapse, its landings, and its coming to rest."""

from cosim.arrays import Record, Records
from cosim.body.scalar import norm, origin, sub
from cosim.dynamics.interface import FALLING
from cosim.dynamics.kinematics import capsule_of
from cosim.dynamics.links import FEET, FREEDOMS
from cosim.dynamics.supports import sole_height
from cosim.jit import helper

RESTED = 0.3
"""A body has fallen once it has lain still for this long [s]."""
_STILL = 0.05  # the speed of every link then [m/s]
_TOUCHING, _APART = 0.005, 0.03  # a link lands below the first height, and leaves above the second


@helper
def collapse(state: Record, step: Record, links: Records) -> None:
    """Leave the body to gravity. The intent stops here, so its velocity becomes the body's own."""
    state["mode"], state["calm"] = FALLING, 0.0
    soles = sole_height(links, state["links"], 0), sole_height(links, state["links"], 1)
    state["floor"], state["descents"][:], state["down"][:] = min(soles[0], soles[1], 0.0), 0.0, 0.0
    for k in range(FREEDOMS):
        state["velocity"][k] += step["intended"][k]


@helper
def watch_fall(state: Record, step: Record, links: Records, dt: float) -> None:
    """Note the links that land in a step, and for how long the body has been at rest."""
    fastest = 0.0
    for k in range(len(links)):
        now, before = step["predicted"][k], state["links"][k]
        fastest = max(fastest, norm(sub(origin(now), origin(before))))
        (a, b), (c, d) = capsule_of(links[k], now), capsule_of(links[k], before)
        low, descent = min(a[1], b[1]), (min(c[1], d[1]) - min(a[1], b[1])) / dt
        down = low - links[k]["radius"] - state["floor"] < (
            _APART if state["down"][k] else _TOUCHING
        )
        if down and not state["down"][k] and k not in FEET:
            # The step in which it lands has already been cut short.
            step["landings"][k] = max(descent, state["descents"][k])
        state["down"][k], state["descents"][k] = down, descent
    state["calm"] = state["calm"] + dt if fastest < _STILL * dt else 0.0
