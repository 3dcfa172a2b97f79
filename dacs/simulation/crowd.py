"""Crowd layout, and variation between the people of a crowd."""

import math
from collections.abc import Mapping

import numpy as np

from cosim.arrays import Floats, Records, record
from cosim.body import rotations as rot
from cosim.body.scalar import Vec
from dacs.simulation.distributions import Distribution, key_of

LAYOUTS = ("none", "grid", "line", "circle", "scatter")
PERSON = record(
    number=int,  # the suffix of its name; -1 if not in a crowd
    stature=float,  # [m]
    at=3,  # [m]
    facing=float,  # [rad]
    temperament=float,  # a factor on its reactions
    start=float,  # the time from which its plan counts [s]
)
_JITTER = 0.3  # of a scattered person's position, relative to the spacing


def alike(count: int, stature: float, at: Vec, facing: float) -> Records:
    """Return (A,) PERSON records of people who are all the same."""
    people = np.zeros(count, PERSON)
    people["number"], people["stature"] = np.arange(count) if count > 1 else -1, stature
    people["at"], people["facing"], people["temperament"] = at, facing, 1.0
    return people


def vary(people: Records, traits: Mapping[str, float | Distribution], seed: int, id: str) -> None:
    """Set or sample traits. A person's values do not depend on the size of the crowd."""
    for name, trait in traits.items():
        if isinstance(trait, Distribution):
            people[name] = trait.at(_shares(len(people), seed, id, name))
        else:
            people[name] = trait


def lay_out(people: Records, layout: str, spacing: float, seed: int, id: str) -> None:
    """Arrange people around their common position. In a circle they face the centre."""
    count, numbers = len(people), np.arange(len(people))
    if layout == "none" or count == 1:
        return
    if layout == "circle":
        angles = 2 * math.pi * numbers / count
        places = -np.column_stack([np.sin(angles), np.cos(angles)]) / (2 * math.sin(angles[1] / 2))
    else:
        columns = count if layout == "line" else math.ceil(math.sqrt(count))
        angles, places = 0 * numbers, np.column_stack([numbers % columns, -(numbers // columns)])
        places = places - (places.max(axis=0) + places.min(axis=0)) / 2
    if layout == "scatter":
        places += _JITTER * (2 * _shares(2 * count, seed, id, "at").reshape(-1, 2) - 1)
    turns = rot.about(rot.UP, people["facing"])
    people["at"] += rot.rotate(turns, spacing * np.insert(places, 1, 0.0, axis=1))
    people["facing"] += angles


def _shares(count: int, *key: object) -> Floats:
    return np.random.default_rng(key_of(*key)).random(count)
