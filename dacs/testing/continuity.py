"""The continuity law: motion never jumps. It is measured on the recorded poses."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dacs.anatomy.entity import ControlEntity
from dacs.simulation.jumps import clip_frames, falling_frames, jumps, speeds, without_reflexes
from dacs.simulation.play import play
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import Scenario
from dacs.testing import ranges
from dacs.testing.case import Case, scenario_of

RISE = 1.2
"""Peak speeds at 400 frames per second stay under this multiple of those at 100."""
_RATE, _FINE = 100.0, 400.0
_PAST, _FORCED = math.radians(1), math.radians(10)  # the second is for a fall


def continuous(subject: Scenario | ControlEntity, case: Case | None = None) -> None:
    """Assert that no joint jumps or leaves its range, in a scenario or for a tree and a case.

    The scenario runs at 100 and 400 frames per second, and at its own rate. While a user's clip
    plays, only what the reflexes add to it counts. From a loss of balance until the body lies
    still, the wider bounds of a fall apply instead.
    """
    if isinstance(subject, ControlEntity):
        assert case is not None, "a nervous system needs a case"
        subject = scenario_of(subject, [case], duration=(case.touch.start or 0.0) + 3.0)
    rates = dict.fromkeys((_RATE, _FINE, subject.rate))
    results = [play(replace(subject, rate=rate)) for rate in rates]
    found = [fault for result in results for fault in faults(result)]
    if found := found + list(rises(results[0], results[1])):
        raise AssertionError("; ".join(found))


def faults(result: RunResult) -> list[str]:
    """Describe a run's worst violation of each speed limit and joint range."""
    return [*jumps(result), *overruns(result)]


def overruns(result: RunResult) -> Iterator[str]:
    """Describe each joint's worst violation of its range."""
    calm = without_reflexes(result)
    for name, take in result.takes.items():
        rig = take.character.rig
        allowed, clip = (
            ranges.whole_excess(rig, calm.takes[name].motion),
            clip_frames(result, take)[:, None],
        )
        where = f"{name} at {take.rate:g} frames a second"
        for joint_name, excess in ranges.whole_excess(rig, take.motion).items():
            past = excess - clip * np.maximum(allowed[joint_name], 0.0)
            past *= ~falling_frames(result, take)[:, None] | (past > _FORCED)
            if past.max() > _PAST:
                angle, time = math.degrees(past.max()), take.times[past.max(axis=1).argmax()]
                yield f"{where}: {joint_name} went {angle:.1f}° past its range at {time:.3f} s"


def rises(coarse: RunResult, fine: RunResult) -> Iterator[str]:
    """Describe peak speeds that grow with the frame rate, which indicates a discontinuity."""
    for name in coarse.takes:
        lows, highs = _peaks(coarse, name), _peaks(fine, name)
        for low, high, unit in zip(lows, highs, ("rad/s", "m/s"), strict=True):
            if high >= RISE * low + 1e-6:
                yield f"{name}: the peak rose with the rate, from {low:.2f} to {high:.2f} {unit}"


def _peaks(result: RunResult, name: str) -> list[float]:
    """Return an avatar's peak angular [rad/s] and linear speed [m/s], outside clips and falls."""
    take = result.takes[name]
    skipped = clip_frames(result, take) | falling_frames(result, take)
    return [values[~skipped].max(initial=0.0) for values in speeds(take)[:2]]
