"""A reference range for people, and how to measure it on the model."""

from collections.abc import Callable
from typing import NamedTuple

FITTED, IMPLIED, PREDICTED = "fitted", "implied", "predicted"


class Figure(NamedTuple):
    """A row of the validation before it is measured."""

    name: str
    measure: Callable[[], float]
    low: float
    high: float
    source: str
    kind: str
