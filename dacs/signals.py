"""What nodes say to each other.

A signal holds until its sender changes it, and carries the time of that change. So a delay need
not be a whole number of frames, and the frame rate hardly matters.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosim.arrays import Record, Records, record
from cosim.body.scalar import ZERO, Vec, add, store, vec
from cosim.jit import helper

ZONES = ("green", "yellow", "red")
RED = 1.0
"""The intensity at which the red zone begins. Yellow begins above 0."""

SIGNAL = record(
    time=float,  # since when this holds [s]; a sender that leaves it alone means "since now"
    lag=float,  # how long the news has been on its way from the skin [s]
    vector=3,  # the way to escape, in the world; no longer than the intensity
    intensity=float,  # 0 up to the threshold, 1 where red begins
    boost=float,  # from above: by what share the next reaction is to be stronger
    site=int,  # the most stimulated site, as a place in `cosim.body.rig.SITES`
    threat=int,  # 1 while the pose without the reflex would meet a hazard
    episode=int,  # counts a limb's reactions; 0 while it is not held
)


def motor(joints: int, muscles: int) -> np.dtype[np.void]:
    """Return the record that an effector fills."""
    return record(
        turns=(joints, 4),  # each joint's offset: multiply its local rotation by it, on the right
        activations=(muscles,),  # from 0 to 1
        claim=float,  # 1 while the turns apply, otherwise 0
        episode=int,  # counts reactions; the next four fields are about the latest
        time=float,  # when it reached the muscles [s]
        lag=float,
        intensity=float,
        site=int,
        bounces=int,  # counts rebounds from joint limits
    )


def grade(intensity: ArrayLike) -> NDArray[np.int8]:
    """Return places in ZONES."""
    values = np.asarray(intensity)
    return np.asarray((values > 0).astype(np.int8) + (values >= RED), dtype=np.int8)


@helper
def strength_of(intensity: float) -> float:
    """Return how hard a limb answers an intensity, from 0 toward 1."""
    return 1.0 - math.exp(-intensity)


class Sum(NamedTuple):
    """Several signals taken together."""

    vector: Vec
    total: float  # the sum of the intensities
    strongest: float
    site: int  # of the strongest
    lag: float  # of the strongest
    threat: int
    time: float  # of the latest change


@helper
def add_up(signals: Records, row: int) -> Sum:
    """Add one avatar's (N, A) signals, in their declared order."""
    vector, total, strongest, site, lag, threat, time = ZERO, 0.0, 0.0, 0, 0.0, 0, 0.0
    for k in range(len(signals)):
        signal = signals[k, row]
        vector, total = add(vector, vec(signal["vector"])), total + signal["intensity"]
        threat, time = max(threat, signal["threat"]), max(time, signal["time"])
        if signal["intensity"] > strongest:
            strongest, site, lag = signal["intensity"], signal["site"], signal["lag"]
    return Sum(vector, total, strongest, site, lag, threat, time)


@helper
def say(signal: Record, vector: Vec, intensity: float, threat: int, time: float) -> None:
    """Set a signal's content, and stamp it with `time` if that is news."""
    old = (vec(signal["vector"]), signal["intensity"], signal["threat"])
    if old[0] != vector or old[1] != intensity or old[2] != threat:
        store(signal["vector"], vector)
        signal["intensity"], signal["threat"], signal["time"] = intensity, threat, time
