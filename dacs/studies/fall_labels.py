"""What a data set of falls has for each clip: virtual IMUs, and the labels of its first fall."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import cosim
from cosim.body.rig import SITES
from dacs.output.imu import WORN, imu_readings
from dacs.simulation.falls import falls_in
from dacs.simulation.result import RunResult

STAGES = ("imbalance", "descent", "impact", "rest", "up")
ARRAYS = {
    "accelerometers": "(N, F, U, 3) the specific force at each of `imus`, in its own axes [m/s²]",
    "gyroscopes": "(N, F, U, 3) their angular velocity, likewise [rad/s]",
    "fell": "(N,) whether the person lost their balance",
    "stumbled": "(N,) whether they tripped, slipped or took a catching step, and did not fall",
    "fall_times": "(N, 5) when each of `fall_stages` began [s]; NaN if it did not",
    "fall_phase": "(N, F) how many of those have begun",
    "impact_speeds": "(N, S) how fast each of `sites` hit the floor [m/s]; 0 if it did not",
}
ABOUT = {"imus": [*WORN], "fall_stages": STAGES, "sites": SITES}


def blank_labels(frames: int) -> dict[str, NDArray[Any]]:
    """Return the arrays of a clip in which nothing happens."""
    return {
        "accelerometers": np.zeros((frames, len(WORN), 3), np.float32),
        "gyroscopes": np.zeros((frames, len(WORN), 3), np.float32),
        "fell": np.array(False),
        "stumbled": np.array(False),
        "fall_times": np.full(len(STAGES), np.nan, np.float32),
        "fall_phase": np.zeros(frames, np.int8),
        "impact_speeds": np.zeros(len(SITES), np.float32),
    }


def fall_labels(result: RunResult) -> dict[str, NDArray[Any]]:
    """Return the arrays of a run with one avatar."""
    (take,), falls = result.takes.values(), falls_in(result.events)
    found, played = (
        blank_labels(len(take.motion)),
        cosim.Clip(take.character.rig, take.motion, take.rate),
    )
    found["accelerometers"][:], found["gyroscopes"][:] = imu_readings(played)
    if not falls:
        found["stumbled"][...] = any(own.type in ("trip", "slip", "step") for own in result.events)
        return found
    times = np.array([getattr(falls[0], stage) for stage in STAGES])
    now = (np.arange(len(take.motion))[:, None] + 1e-3) / take.rate
    found["fell"][...], found["fall_times"][:] = True, times
    found["fall_phase"][:] = ((times <= now) * np.arange(1, len(STAGES) + 1)).max(axis=1)
    found["impact_speeds"][:] = [falls[0].speed_of(site) for site in SITES]
    return found
