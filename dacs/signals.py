"""What nodes say to each other.

A signal holds until its sender changes it, and carries the time of that change. So a delay need
not be a whole number of frames, and the frame rate hardly matters.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosim.arrays import Record, Records, record
from cosim.body.scalar import ZERO, Vec, add, store, vec
from cosim.jit import helper

ZONES = ("green", "yellow", "red")
RED = 1.0
"""The intensity at which the red zone begins. Yellow begins above 0."""

CHANNELS, STEPS = 18, 256.0
"""The slots for channels in a signal, and the steps that a channel takes from 0 to 1."""

# The slots by number, as programs for version 0.1 name them. See `dacs.channels`.
LEFT_ARM, RIGHT_ARM, ELSEWHERE, STARTLE, PROTECTION = range(5)
STRESS, EXERTION, LEFT_BUSY, RIGHT_BUSY = range(5, 9)
HOLDING, HARMLESS, SUPPORT, WANTING = range(4)

SIGNAL = record(
    # The first five tell silence from news, so they share a cache line.
    intensity=float,  # 0 up to the threshold, 1 where red begins
    threat=int,  # 1 while the pose without the reflex would meet a hazard
    episode=int,  # counts a limb's reactions; 0 while it is not held
    ache=float,  # the intensity that slow fibres report; it passes every gate
    revision=int,  # counts changes of the channels
    time=float,  # since when this holds [s]; a sender that leaves it alone means "since now"
    lag=float,  # how long the news has been on its way from the skin [s]
    vector=3,  # the way to escape, in the world; no longer than the intensity
    site=int,  # the most stimulated site, as a place in `cosim.body.rig.SITES`
    gains=np.dtype((np.float32, CHANNELS)),  # the channels; single precision holds their steps
)
_REPORT = record(
    told=int,  # counts the node's own events; see `emit`
    what=int,
    levels=4,  # the values that its `levels` name
)
OUTPUT = np.dtype(SIGNAL.descr + _REPORT.descr)
"""What a sensor or an analyzer fills: a signal, and what only events and the trace get."""


@cache
def motor(joints: int, muscles: int, grips: int = 0) -> np.dtype[np.void]:
    """Return the record that an effector fills."""
    # Multiply each joint's local rotation by its turn, on the right.
    turns = record(turns=(joints, 4))
    # How far the fingers of each hand go from their plan to a fist, from 0 to 1.
    closures = record(closures=(grips,)).descr if grips else []
    return np.dtype(turns.descr + _motor(muscles).descr + closures)


@cache
def posture_motor(muscles: int) -> np.dtype[np.void]:
    """Return the record of an effector whose offsets whole-body IK carries out."""
    offsets = record(
        shift=3,  # of the pelvis, in the world [m]
        bends=(3, 3),  # rotation vectors in the world for pelvis, chest and head, each on the last
        feet=(2, 4),  # each foot's shift in the world [m], and how far its toes go down [rad]
        # For each wrist: a point in a joint's space [m], that joint, a weight, and another for
        # keeping the hand turned as it is.
        hands=(2, 6),
        swings=2,  # how far each hanging arm swings forward [rad]
        drift=3,  # how far steps have carried the body for good [m]
    )
    return np.dtype(offsets.descr + _motor(muscles).descr)


def _motor(muscles: int) -> np.dtype[np.void]:
    own = record(
        activations=(muscles,),  # from 0 to 1
        claim=float,  # 1 while the turns apply, otherwise 0
        episode=int,  # counts reactions; the next four fields are about the latest
        time=float,  # when it reached the muscles [s]
        lag=float,
        intensity=float,
        site=int,
        bounces=int,  # counts rebounds from joint limits
        secondary=int,  # 1 if it only joins in another effector's reaction
    )
    return np.dtype(own.descr + _REPORT.descr)


def grade(intensity: ArrayLike) -> NDArray[np.int8]:
    """Return places in ZONES."""
    values = np.asarray(intensity)
    return np.asarray((values > 0).astype(np.int8) + (values >= RED), dtype=np.int8)


def zone_of(intensity: float) -> str:
    """Return one intensity's zone."""
    return ZONES[2 if intensity >= RED else 1 if intensity > 0 else 0]


@helper
def strength_of(intensity: float) -> float:
    """Return how hard a limb answers an intensity, from 0 toward 1."""
    return 1.0 - math.exp(-intensity)


class SignalSum(NamedTuple):
    """Several signals taken together."""

    vector: Vec
    total: float  # the sum of the intensities
    strongest: float
    site: int  # of the strongest
    lag: float  # of the strongest
    threat: int
    time: float  # of the latest change
    ache: float  # the worst; `site` is its site while nothing else is felt


@helper
def add_up(signals: Records, row: int) -> SignalSum:
    """Add one avatar's (N, A) signals, in their declared order."""
    vector, total, strongest, site, lag, threat, time = ZERO, 0.0, 0.0, 0, 0.0, 0, 0.0
    ache = 0.0
    for k in range(len(signals)):
        signal = signals[k, row]
        vector, total = add(vector, vec(signal["vector"])), total + signal["intensity"]
        threat, time = max(threat, signal["threat"]), max(time, signal["time"])
        if signal["intensity"] > strongest:
            strongest, site, lag = signal["intensity"], signal["site"], signal["lag"]
        if signal["ache"] > ache:
            ache, site = signal["ache"], site if strongest > 0.0 else signal["site"]
    return SignalSum(vector, total, strongest, site, lag, threat, time, ache)


@helper
def set_signal(signal: Record, vector: Vec, intensity: float, threat: int, time: float) -> None:
    """Set a signal's content, and stamp it with `time` if that is news."""
    old = (vec(signal["vector"]), signal["intensity"], signal["threat"])
    if old[0] != vector or old[1] != intensity or old[2] != threat:
        store(signal["vector"], vector)
        signal["intensity"], signal["threat"], signal["time"] = intensity, threat, time


@helper
def set_channel(signal: Record, which: int, value: float) -> None:
    """Set the channel in a slot. It is quantised, so that a slow change is seldom sent."""
    value = math.floor(value * STEPS + 0.5) / STEPS
    if signal["gains"][which] != value:
        signal["gains"][which] = value
        signal["revision"] += 1


@helper
def emit(out: Record, what: int) -> None:
    """Have the event sent that has this place in the node's `events`."""
    out["told"], out["what"] = out["told"] + 1, what


say, set_gain, tell = set_signal, set_channel, emit  # their names in version 0.1
