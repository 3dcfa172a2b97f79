"""How fast a body travels over the floor, for nodes that follow it from frame to frame."""

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body.scalar import Vec, norm, origin, store, sub, vec
from cosim.jit import helper
from dacs.nodes.physique import PELVIS

_PACE = record(seen=int, place=3, velocity=3)
_SMOOTHING, _FASTEST = 0.15, 12.0  # [s]; anything faster is a jump to another place [m/s]


def pace_state(count: int) -> Records:
    """Return (A,) records for `travel`."""
    return np.zeros(count, _PACE)


@helper
def travel(pace: Record, sites: Records, planned: Floats, dt: float) -> Vec:
    """Take up one avatar's next frame, and return its level velocity [m/s]."""
    place, velocity = origin(planned[sites[PELVIS]["segment"]["joint"]]), pace["velocity"]
    way = sub(place, vec(pace["place"]))
    if pace["seen"] and norm(way) < _FASTEST * dt:
        for k in (0, 2):
            velocity[k] += (way[k] - velocity[k] * dt) / (_SMOOTHING + dt)
    store(pace["place"], place)
    pace["seen"] = 1
    return vec(velocity)
