"""Fells, trips and slips a varied population of physical bodies."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

import cosim
from cosim.arrays import Floats, Mask
from dacs.anatomy.registry import Family, defaults
from dacs.anatomy.standard import standard_body
from dacs.simulation.crowd import alike
from dacs.simulation.falls import HANDS, HIPS, Fall, falls_in
from dacs.simulation.play import play, play_together
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import Avatar, PlanStep, Scenario
from dacs.stimuli import Hit

BLOW = 0.15
"""The duration of a blow [s]."""
_STATURES, _SETTING_OUT = (1.55, 1.9), 1.5  # [m]; a walk is steady after this time [s]


def population(statures: Floats, arms: bool = True, limp: bool = False) -> Avatar:
    """Return people who stay down. Those who are `limp` lack the reflexes of a fall."""
    people, body = alike(len(statures), 1.75, (0.0, 0.0, 0.0), 0.0), cosim.hanim()
    people["stature"] = statures
    families = [own for own in defaults(Family, physical=True) if not (limp and own == "falling")]
    nerves = standard_body(reflexes=families, physical=True, parameters={"falling": {"arms": arms}})
    options: dict[str, Any] = {"nerves": nerves, "dynamics": "physical", "gets_up": False}
    return Avatar(cosim.Character.of(body), count=len(people), people=people, **options)


def strike(
    crowd: Avatar,
    impulses: Floats,
    origins: Sequence[Any],
    walking: bool = False,
    watched: float = 3.0,
) -> list[Fall | None]:
    """Strike each person's chest with an impulse [N s/kg], and return their falls."""
    starts = np.linspace(_SETTING_OUT, _SETTING_OUT + 1.1, crowd.count) if walking else 0.05
    each = np.broadcast_arrays(impulses * crowd.rig.masses / BLOW, starts)
    hits = [
        Hit("chest", force, origin=origin, avatar=name, start=start, duration=BLOW)
        for name, origin, force, start in zip(crowd.names("a"), origins, *each, strict=True)
    ]
    plan = {"go": PlanStep(partial(cosim.Walk, by=(0, 0, 10.0)))} if walking else {}
    duration = np.max(starts) + watched
    result = play(Scenario(avatars={"a": crowd}, stimuli=hits, plan=plan, duration=duration))
    falls = {own.avatar: own for own in falls_in(result.events)}
    return [falls.get(name) for name in crowd.names("a")]


@cache
def barely_felled(origin: str, limp: bool = False) -> list[Fall]:
    """Return the falls of six people, each struck up to 20% harder than they can withstand."""
    statures, least = _thresholds(origin)
    impulses = np.outer(least, (1.0, 1.1, 1.2)).ravel()
    crowd = population(np.repeat(statures, 3), limp=limp)
    return [own for own in strike(crowd, impulses, [origin] * crowd.count) if own]


@cache
def _thresholds(origin: str) -> tuple[Floats, Floats]:
    """Return six statures [m], and by bisection the least impulse that fells each [N s/kg]."""
    statures = np.random.default_rng(0).uniform(*_STATURES, 6)
    low, high = np.full(6, 0.8), np.full(6, 4.0)
    for _ in range(4):
        middle = (low + high) / 2
        fell = [
            bool(own) for own in strike(population(statures), middle, [origin] * 6, watched=1.8)
        ]
        low, high = np.where(fell, low, middle), np.where(fell, middle, high)
    return statures, high


def _all_falls() -> list[Fall]:
    """Return forward, sideways and backward falls."""
    return [own for origin in ("back", "left", "front") for own in barely_felled(origin)]


def mean_speed(*sites: str) -> float:
    """Return the mean impact speed of some sites, over the falls in which they land [m/s]."""
    speeds = [own.speed_of(*sites) for own in _all_falls()]
    return float(np.mean([own for own in speeds if own]))


def head_share() -> float:
    """Return the share of falls in which the head strikes, and is not just laid down [%]."""
    landed = [own.speed_of("head") > 1.0 for own in _all_falls()]
    return 100 * float(np.mean(landed))


def time_to_hips(stage: str) -> float:
    """Return the mean time from the "imbalance" or the "descent" until a hip lands [ms]."""
    falls = _all_falls()
    return 1000 * float(np.nanmean([own.time_of(*HIPS) - getattr(own, stage) for own in falls]))


def hand_lead() -> float:
    """Return for sideways falls how long before the hip a hand lands [ms]."""
    leads = [own.time_of(*HIPS) - own.time_of(*HANDS) for own in barely_felled("left")]
    return 1000 * float(np.nanmean(leads))


def hand_share() -> float:
    """Return the share of sideways falls in which a hand lands [%]."""
    return 100 * float(np.mean([own.speed_of(*HANDS) > 0 for own in barely_felled("left")]))


def _walks(
    hazards: Sequence[cosim.SceneObject], statures: Floats, arms: bool = True
) -> list[RunResult]:
    """Walk one person toward each hazard."""
    plan = {"go": PlanStep(partial(cosim.Walk, path=[(0, 0, z) for z in (0, 3, 6, 9)]))}
    trial = partial(Scenario, plan=plan, duration=4.5)
    people = ({"a": population(own[None], arms)} for own in statures)
    each = zip(people, hazards, strict=True)
    return play_together([trial(avatars=own, scene={"hazard": hazard}) for own, hazard in each])


@cache
def trips() -> tuple[Floats, Mask]:
    """Trip the left foot. Return each trip's share of the swing, and where it was lifted over."""
    places = np.linspace(2.0, 3.45, 30)
    blocks = [cosim.SceneObject(cosim.Box(0.2, 0.15, 0.02), (0.14, 0.075, z)) for z in places]
    clear = cosim.SceneObject(blocks[0].shape, (9.0, 0.0, 0.0))
    calm, *results = _walks([clear, *blocks], np.full(len(places) + 1, 1.75))
    take, found = calm.takes["a"], []
    toe = take.character.rig.to_world(take.motion).positions[
        :, take.character.rig.joint("left_toe")
    ]
    edges = np.flatnonzero(np.diff(np.r_[False, np.diff(toe[:, 2]) * take.rate > 0.2, False]))
    for result in results:
        told = [own for own in result.events if own.type in ("trip", "elevating", "lowering")]
        if len(told) > 1 and (k := np.searchsorted(edges, (told[0].time or 0.0) * take.rate)) % 2:
            share = ((told[0].time or 0.0) * take.rate - edges[k - 1]) / (edges[k] - edges[k - 1])
            found.append((share, told[1].type == "elevating"))
    phases, lifted = np.transpose(found)
    return phases, lifted > 0


def elevating_share(first: float, last: float) -> float:
    """Return how often a foot that is tripped in a part of its swing is lifted over [%]."""
    phases, lifted = trips()
    return 100 * float(lifted[(first <= phases) & (phases < last)].mean())


@cache
def slips(arms: bool = True) -> tuple[Floats, Mask]:
    """Walk people onto soap or oil. Return how far each slid [m], and who fell."""
    random, count = np.random.default_rng(0), 48
    each = zip(random.uniform(2.4, 3.1, count), np.linspace(0.03, 0.09, count), strict=True)
    spills = [cosim.SceneObject(cosim.Box(2, 0.002, 1.2), (0, 0, z), friction=f) for z, f in each]
    results = _walks(spills, random.uniform(*_STATURES, count), arms)
    slid = [
        max((e.details["distance"] for e in r.events if e.type == "slip"), default=0.0)
        for r in results
    ]
    return np.array(slid), np.array([bool(falls_in(own.events)) for own in results])


def slip_ordering() -> float:
    """Return how often a slip that ends in a fall is longer than one that does not [%]."""
    slid, fell = slips()
    return 100 * float(np.mean(slid[fell, None] > slid[~fell & (slid > 0)]))


def bound_over_free() -> float:
    """Return how many times as often the same slips end in a fall with the arms bound."""
    return float(slips(False)[1].sum() / slips()[1].sum())
