"""Pushes a varied population of physical bodies, and measures it as the captures of people were."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

import cosim
from cosim.arrays import Floats
from cosim.body import rotations as rot
from dacs.simulation.crowd import alike
from dacs.simulation.play import play
from dacs.simulation.scenario import Avatar, Scenario
from dacs.simulation.take import Take
from dacs.stimuli import Hit

PUSH = 0.74
"""The duration of a push [s]."""
SPEEDS = (0.0, 0.3, 0.7, 1.2, 1.8, 2.8)
"""The bounds of the classes of peak pelvis speed [m/s]."""
_START, _WATCHED = 0.05, 1.8  # the longest capture is this long [s]
_MOVING, _STRIDING, _STEP = 0.1, 0.4, 0.08  # of the pelvis and of a toe [m/s]; the least step [m]
_STATURES, _TEMPERAMENTS = (1.55, 1.9), (0.7, 1.4)


class Recovery(NamedTuple):
    """The measures of one push from behind. Without a step, two of them are NaN."""

    speed: float  # the pelvis's peak [m/s]
    steps: int  # that begin before the pelvis has stopped
    toe_off: float  # from when the pelvis began to move [s]
    first_step: float  # [m]
    travel: float  # of the pelvis, until it stopped [m]
    lean: float  # added to the trunk [deg]


def push(impulses: Floats, origin: str) -> tuple[list[Take], set[str]]:
    """Push a person by each of some impulses [N s/kg]. Return the takes, and who stepped."""
    random, people = np.random.default_rng(0), alike(len(impulses), 1.75, (0.0, 0.0, 0.0), 0.0)
    people["stature"] = random.uniform(*_STATURES, len(people))
    people["temperament"] = random.uniform(*_TEMPERAMENTS, len(people))
    body = cosim.Character.of(cosim.hanim())
    crowd = Avatar(body, count=len(people), people=people, dynamics="physical")
    each = zip(crowd.names("a"), impulses * crowd.rig.masses / PUSH, strict=True)
    when: dict[str, Any] = {"start": _START, "duration": PUSH}
    hits = [Hit("chest", force, origin=origin, avatar=name, **when) for name, force in each]
    result = play(Scenario(avatars={"a": crowd}, stimuli=hits, duration=_START + _WATCHED + 0.4))
    return [*result.takes.values()], {e.avatar for e in result.events if e.type == "step"}


def stepping_impulse(origin: str) -> float:
    """Return the impulse at which half of the people step [N s/kg], by the Spearman-Kärber rule."""
    impulses = np.linspace(0.1, 0.7, 25)
    stayed = len(impulses) - len(push(impulses, origin)[1])
    return float(impulses[0] + (stayed - 0.5) * (impulses[1] - impulses[0]))


@cache
def recoveries() -> list[Recovery]:
    """Return the measures of pushes from behind that span all of SPEEDS."""
    return [recovery_of(take) for take in push(np.linspace(0.33, 1.58, 48) ** 2, "back")[0]]


def median_of(measure: str, speeds: int) -> float:
    """Return the median of a field of Recovery in one class of SPEEDS, counted from 0."""
    low, high = SPEEDS[speeds : speeds + 2]
    return float(np.nanmedian([getattr(r, measure) for r in recoveries() if low <= r.speed < high]))


def recovery_of(take: Take) -> Recovery:
    """Measure a body that faces +Z."""
    rig, rate = take.character.rig, take.rate
    places = rig.to_world(take.motion).positions
    pelvis = places[:, rig.joint("pelvis")]
    speeds = np.gradient(pelvis[:, 2]) * rate
    began, peak = int(np.argmax(speeds > _MOVING)), int(speeds.argmax())
    ended = min(peak + int(np.argmax(np.r_[speeds[peak:], 0] < _MOVING)), round(_WATCHED * rate))
    steps = sorted(
        step
        for side in ("left", "right")
        for step in _steps(places[:, rig.joint(f"{side}_toe"), 2], rate)
        if step[0] < ended
    )
    trunk = rot.unit(places[: ended + 1, rig.joint("neck")] - pelvis[: ended + 1])
    lean = np.degrees(np.arccos(np.minimum(trunk @ trunk[0], 1.0)).max())
    toe_off, first = ((steps[0][0] - began) / rate, steps[0][1]) if steps else (np.nan, np.nan)
    travel = pelvis[: ended + 1, 2].max() - pelvis[0, 2]
    return Recovery(float(speeds[peak]), len(steps), toe_off, first, float(travel), float(lean))


def _steps(toe: Floats, rate: float) -> list[tuple[int, float]]:
    """Return the first frame and the length [m] of each step of a toe's (F,) forward positions."""
    edges = np.flatnonzero(np.diff(np.r_[False, np.diff(toe) * rate > _STRIDING, False]))
    found = [(int(a), float(toe[b] - toe[a])) for a, b in edges.reshape(-1, 2)]
    return [step for step in found if step[1] > _STEP]
