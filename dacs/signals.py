"""The signal and motor records that nodes output.

A signal keeps its value until the sender changes it, and is stamped with the time of that change.
So a delay need not be a whole number of frames, and results hardly depend on the frame rate.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosim.arrays import Record, Records, record
from cosim.body.scalar import ZERO, Vec, add, store, vec
from cosim.jit import helper

__all__ = ["OUTPUT", "RED", "SIGNAL", "ZONES", "emit", "set_channel", "set_signal", "zone_of"]

ZONES = ("green", "yellow", "red")
RED = 1.0
"""The intensity at which the red zone begins. Yellow begins above 0."""

CHANNELS, STEPS = 18, 256.0
"""The number of channel slots in a signal, and the quantisation steps per unit of a channel."""

# The slots by number, as programs for version 0.1 name them. See `dacs.channels`.
LEFT_ARM, RIGHT_ARM, ELSEWHERE, STARTLE, PROTECTION = range(5)
STRESS, EXERTION, LEFT_BUSY, RIGHT_BUSY = range(5, 9)
HOLDING, HARMLESS, SUPPORT, WANTING = range(4)

SIGNAL = record(
    # Change detection reads the first five fields, so they share a cache line.
    intensity=float,  # 0 up to the threshold, 1 where red begins
    threat=int,  # 1 while the planned pose would meet a hazard
    episode=int,  # counts a limb's reactions; 0 while it is not held
    ache=float,  # slow pain intensity (C fibres); no gate blocks it
    revision=int,  # counts changes of the channels
    time=float,  # time of the last change [s]; if the sender does not set it, the current time
    lag=float,  # accumulated nerve delay since the sensor [s]
    vector=3,  # escape direction in world space; its length is at most the intensity
    site=int,  # the most stimulated site, as an index into `cosim.body.rig.SITES`
    gains=np.dtype((np.float32, CHANNELS)),  # the channels; exact in single precision
)
_REPORT = record(
    told=int,  # counts the node's own events; see `emit`
    what=int,
    levels=4,  # the values that its `levels` name
)
OUTPUT = np.dtype(SIGNAL.descr + _REPORT.descr)
"""The output of a sensor or an analyzer: a signal, plus fields for events and the trace."""


@cache
def motor(joints: int, muscles: int, grips: int = 0) -> np.dtype[np.void]:
    """Return the dtype of an effector's output, the motor record."""
    # Rotation offsets: each right-multiplies its joint's local rotation.
    turns = record(turns=(joints, 4))
    return np.dtype(turns.descr + _motor(muscles).descr + _closures(grips))


@cache
def posture_motor(muscles: int, grips: int = 0) -> np.dtype[np.void]:
    """Return the dtype of a posture effector's output, which whole-body IK applies."""
    offsets = record(
        shift=3,  # pelvis translation in world space [m]
        bends=(3, 3),  # world-space rotation vectors of pelvis, chest and head; cumulative
        feet=(2, 4),  # each foot's world-space translation [m] and plantar flexion [rad]
        # Each wrist's IK target: a point in a joint's space [m], that joint, the weight, and a
        # weight for the hand's orientation.
        hands=(2, 6),
        swings=2,  # how far each hanging arm swings forward [rad]
        drift=3,  # the permanent root offset left by recovery steps [m]
    )
    # New fields go last, so that earlier checkpoints fit.
    more = record(
        palms=(2, 4),  # each hand's orientation in that joint's space; zero keeps the planned one
        shrugs=2,  # how far each clavicle is raised [rad]
    )
    return np.dtype(offsets.descr + _motor(muscles).descr + more.descr + _closures(grips))


def _closures(grips: int) -> list[Any]:
    """Each hand's blend from the planned finger pose to a fist (1) or to spread fingers (-1)."""
    return record(closures=(grips,)).descr if grips else []


def _motor(muscles: int) -> np.dtype[np.void]:
    own = record(
        activations=(muscles,),  # from 0 to 1
        claim=float,  # 1 while the offsets apply, otherwise 0
        episode=int,  # counts reactions; the next four fields are about the latest
        time=float,  # when it reached the muscles [s]
        lag=float,
        intensity=float,
        site=int,
        bounces=int,  # counts rebounds from joint limits
        secondary=int,  # 1 if it only accompanies another effector's reaction
    )
    return np.dtype(own.descr + _REPORT.descr)


def grade(intensity: ArrayLike) -> NDArray[np.int8]:
    """Return each intensity's zone as an index into ZONES."""
    values = np.asarray(intensity)
    return np.asarray((values > 0).astype(np.int8) + (values >= RED), dtype=np.int8)


def zone_of(intensity: float) -> str:
    """Return one intensity's zone."""
    return ZONES[2 if intensity >= RED else 1 if intensity > 0 else 0]


@helper
def strength_of(intensity: float) -> float:
    """Map an intensity to a response strength, which saturates at 1."""
    return 1.0 - math.exp(-intensity)


class SignalSum(NamedTuple):
    """The combination of several signals."""

    vector: Vec
    total: float  # the sum of the intensities
    strongest: float
    site: int  # of the strongest
    lag: float  # of the strongest
    threat: int
    time: float  # of the latest change
    ache: float  # the largest; `site` is its site if there is no other stimulus


@helper
def add_up(signals: Records, row: int) -> SignalSum:
    """Combine one avatar's column of (N, A) signals, in their declared order."""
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
    """Set a signal's content, and stamp it with `time` if it changed.

    `signal` is one avatar's record, such as `out[row]`, and `vector` is a tuple of three numbers.
    """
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
    """Emit the event with index `what` in the node's `events`."""
    out["told"], out["what"] = out["told"] + 1, what


say, set_gain, tell = set_signal, set_channel, emit  # their names in version 0.1
