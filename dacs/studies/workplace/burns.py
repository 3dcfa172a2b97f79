"""How long skin touches hot objects, and how long it could before it burns."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Mask, Records
from cosim.body.rig import SITES
from cosim.jit import kernel
from cosim.scene.scene import HOT
from dacs.sensors.heat import COVERS, HeatSensor
from dacs.sensors.skin import BURNS, LAYERS, conduct
from dacs.simulation.take import Take
from dacs.studies.workplace.space import gaps_between

LONGEST = 60.0
"""The cap on the time to a burn [s]."""
_TOUCHING, _STEP = 0.002, 0.005  # contact distance, as for skin sensors [m]; time step [s]


class HotTouch(NamedTuple):
    """A continuous contact: its `duration` [s], and its `burn_time` [s] if it were sustained.

    An object without a material cannot burn, and has None for that.
    """

    duration: float
    burn_time: float | None


def hot_touches(take: Take, ends: Floats, radii: Floats, solids: Records) -> list[HotTouch]:
    """Return the longest contact of each capsule with each of (F, O) solids while it is hot."""
    hot = (solids["temperature"] > HOT) & (solids["heat_from"] <= take.times[:, None] + 1e-9)
    solids, hot = solids[:, hot.any(axis=0)], hot[:, hot.any(axis=0)]
    touching = (gaps_between(ends, radii, solids) <= _TOUCHING) & hot[:, None]
    covers = {own.site: own.cover for own in take.sensors.values() if isinstance(own, HeatSensor)}
    found = []
    for site, k in np.argwhere(touching.any(axis=0)):
        first, frames = _longest(touching[:, site, k])
        solid, cover = solids[first, k], COVERS[covers.get(SITES[site], "none")]
        heat = float(solid["temperature"]), float(solid["effusivity"])
        found.append(HotTouch(frames / take.rate, burn_time(*heat, cover) if heat[1] else None))
    return found


@cache
def burn_time(temperature: float, effusivity: float, insulation: float) -> float:
    """Return how long skin takes to a first-degree burn [s]; the arguments are `conduct`'s."""
    return round(_burn_time(np.zeros(1, LAYERS), temperature, effusivity, insulation), 6)


def _longest(touching: Mask) -> tuple[int, int]:
    """Return the first frame and the length of the longest run."""
    starts, stops = np.flatnonzero(np.diff(touching, prepend=False, append=False)).reshape(-1, 2).T
    longest = int(np.argmax(stops - starts))
    return int(starts[longest]), int(stops[longest] - starts[longest])


@kernel
def _burn_time(skin: Records, temperature: float, effusivity: float, insulation: float) -> float:
    for step in range(round(LONGEST / _STEP)):
        conduct(skin[0], temperature, effusivity, insulation, 0.0, _STEP)
        if skin[0]["burn"] >= BURNS[0]:
            return (step + 1) * _STEP
    return LONGEST
