"""The low-pass filtered horizontal velocity of the pelvis."""

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body.scalar import Vec, norm, origin, store, sub, vec
from cosim.jit import helper
from dacs.nodes.physique import PELVIS

_PACE = record(seen=int, place=3, velocity=3)
_SMOOTHING, _FASTEST = 0.15, 12.0  # time constant [s]; anything faster is a teleport [m/s]


def pace_state(count: int) -> Records:
    """Return (A,) records for `travel`."""
    return np.zeros(count, _PACE)


@helper
def travel(pace: Record, sites: Records, planned: Floats, dt: float) -> Vec:
    """Update one avatar's filter, and return its horizontal velocity [m/s]."""
    place, velocity = origin(planned[sites[PELVIS]["segment"]["joint"]]), pace["velocity"]
    way = sub(place, vec(pace["place"]))
    if pace["seen"] and norm(way) < _FASTEST * dt:
        for k in (0, 2):
            velocity[k] += (way[k] - velocity[k] * dt) / (_SMOOTHING + dt)
    store(pace["place"], place)
    pace["seen"] = 1
    return vec(velocity)
