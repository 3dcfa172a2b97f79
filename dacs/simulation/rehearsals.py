"""Short warm-up scenarios, which compile the kernels that a given scenario will need."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from cosim import Box, Character, Faint, SceneObject, Track, Walk, hanim
from cosim.mmus.navigation import Navigating
from dacs.simulation.scenario import Avatar, PlanStep, Scenario
from dacs.stimuli import Hit

FRAMES = 8
_WALL = SceneObject(Box(2.0, 2.0, 0.2), (0.0, 1.0, -0.2))
_PUSH = Hit("chest", 2000.0, start=0.0)


def _sensing(scenario: Scenario) -> Scenario:
    """Use the scenario's own avatars, because kernels are compiled for their nodes' dtypes."""
    kinds = {
        (own.dynamics, *own.reflexes, id(own.nerves)): own for own in scenario.avatars.values()
    }
    avatars = {
        f"kind{k}": replace(own, count=min(own.count, 2), people=None)
        for k, own in enumerate([*kinds.values()][:4])
    }
    return Scenario(avatars=avatars, scene=scenario.scene, senses=scenario.senses, duration=1.0)


def _waking(scenario: Scenario) -> Scenario | None:
    """Push bodies without a nervous system against a wall, if anything in the run may push one."""
    moves = any(own.track or own.velocity or own.changes for own in scenario.scene.values())
    hits = any(own.sense == Hit.sense for own in scenario.stimuli)
    if not (_has_mass(scenario) and (moves or hits or scenario.robots)):
        return None
    pair = Avatar(Character.of(hanim()), count=2, dynamics="physical", reflexes=())
    return Scenario(avatars={"a": pair}, scene={"wall": _WALL}, stimuli=[_PUSH], duration=1.0)


def _moving(scenario: Scenario) -> Scenario | None:
    walks = any(isinstance(step.make(), Navigating) for step in scenario.steps().values())
    if (scenario.meet and len(scenario.members) > 1) or (scenario.scene and walks):
        return _climbing()
    return _walking() if walks else None


def _falling(scenario: Scenario) -> Scenario | None:
    if not _has_mass(scenario):
        return None
    pair = Avatar(Character.of(hanim()), count=2, dynamics="physical")
    scene = {"wall": _WALL, "spill": SceneObject(Box(2.0, 0.002, 2.0), friction=0.1)}
    plan = {"faint": PlanStep(Faint, start=0.04)}
    return Scenario(avatars={"a": pair}, scene=scene, stimuli=[_PUSH], plan=plan, duration=1.0)


def _dodging(scenario: Scenario) -> Scenario | None:
    watches = any(avatar.attention == "alert" for avatar in scenario.avatars.values())
    return _climbing() if scenario.scene and watches else None


Shortening: TypeAlias = Callable[[Scenario], Scenario | None]
"""Returns the short scenario for one stage of a given scenario, or None if it lacks that."""
LIKELY: tuple[Shortening, ...] = (_sensing, _waking, _moving)
POSSIBLE = (_sensing, _falling, _moving, _dodging)


def _has_mass(scenario: Scenario) -> bool:
    return any(avatar.is_physical for avatar in scenario.avatars.values())


def _climbing() -> Scenario:
    body = Character.of(hanim())
    avatars = {
        name: Avatar(body, at=(x, 0.0, 0.0), attention="alert") for x, name in enumerate("ab")
    }
    cart = SceneObject(
        Box(1.0, 1.0, 1.0),
        track=Track(np.arange(2.0), np.array([(x, 0.5, -5.0) for x in (0, 1)]), None),
    )
    scene = {"kerb": SceneObject(Box(9.0, 0.15, 2.0), (0.0, 0.075, 2.0)), "cart": cart}
    plan = {"go": PlanStep(partial(Walk, (0.0, 0.15, 2.0)))}
    return Scenario(avatars=avatars, scene=scene, plan=plan, meet=True, duration=1.0)


def _walking() -> Scenario:
    plan = {"go": PlanStep(partial(Walk, (0.0, 0.0, 2.0)))}
    return Scenario(avatars={"a": Avatar(Character.of(hanim()))}, plan=plan, duration=1.0)
