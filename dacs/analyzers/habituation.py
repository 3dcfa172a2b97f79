"""Habituation and fear potentiation of a sense organ's reflex."""

from dataclasses import astuple, dataclass
from functools import cache
from typing import TypeAlias

import numpy as np

from cosim.arrays import Record, Records, record
from cosim.errors import InputError
from cosim.jit import helper
from dacs.channels import Channel
from dacs.signals import strength_of

HABIT = record(level=float, episodes=int)  # from 0 to 1; the organ's last reaction count
_ORGAN = record(
    line=int, slot=int, rate=float, stress=float, graded=int, fear=float, potentiation=float
)


@dataclass(frozen=True, kw_only=True)
class Habituation:
    """How a sense organ's reactions affect stress, fear and the organ's own reflex gain.

    Attributes:
        rate: The fraction of the gain that is lost with each reaction.
        stress: How far each reaction raises stress toward 1.
        graded: Whether the rise in stress scales with the stimulus's strength.
        fear: The fear that a stimulus of full strength arouses.
        potentiation: The fraction by which full fear raises the gain.
    """

    rate: float
    stress: float = 0.0
    graded: bool = False
    fear: float = 0.0
    potentiation: float = 0.0

    def __post_init__(self) -> None:
        if not all(0 <= value <= 1 for value in astuple(self)):
            raise InputError(f"each value of a habituation must be from 0 to 1, got {self}")


Organs: TypeAlias = tuple[tuple[int, Channel, Habituation], ...]
"""For each organ that habituates: its index among the brain's peers, gain channel and settings."""


@cache
def organs_of(organs: Organs, *slots: int) -> Records:
    """Return the organs as records for a kernel, given the slots of their gains."""
    each = zip(organs, slots, strict=True)
    return np.array([(line, slot, *astuple(how)) for (line, _, how), slot in each], _ORGAN)


@helper
def hear_organs(mind: Record, habits: Records, organs: Records, beside: Records, row: int) -> None:
    """Update one avatar's fear, stress and HABIT records from its peers' signals."""
    for k in range(len(organs)):
        organ, habit, signal = organs[k], habits[k], beside[organs[k]["line"], row]
        strength = strength_of(signal["intensity"])
        mind["fear"] = max(mind["fear"], organ["fear"] * strength)
        if signal["episode"] > habit["episodes"]:
            stress = organ["stress"] * (strength if organ["graded"] else 1.0)
            mind["stress"] += stress * (1.0 - mind["stress"])
            mind["reactions"] += 1
            habit["episodes"] = signal["episode"]
            habit["level"] += organ["rate"] * (1.0 - habit["level"])


@helper
def organ_gain(organ: Record, habit: float, temperament: float, fear: float) -> float:
    """Return the gain to send to an organ."""
    return float(temperament * (1.0 + organ["potentiation"] * fear) * (1.0 - habit) - 1.0)
