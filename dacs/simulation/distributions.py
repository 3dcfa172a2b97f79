"""Distributions, for the people of a crowd and the trials of a study."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # its parts are slow to import, and load on first use

from cosim.arrays import Floats
from cosim.digests import digest
from cosim.errors import InputError, unknown

KINDS = ("normal", "uniform", "loguniform", "choice")
_TAIL = 4.0  # a normal distribution is truncated at this many standard deviations


@dataclass(frozen=True)
class Distribution:
    """A probability distribution of one of KINDS.

    Attributes:
        kind: Its name.
        values: A mean and a standard deviation, two ends, or the values to choose from.
        bounds: Where a normal distribution is cut off.
    """

    kind: str
    values: tuple[Any, ...]
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def read(cls, data: Any, number: Callable[[Any], float]) -> "Distribution":
        """Check a map such as `{normal: [169 cm, 9 cm], min: 150 cm}`. `number` reads a value."""
        keys = list(data) if isinstance(data, dict) else []
        for key in keys:
            if key not in (*KINDS, "min", "max"):
                raise InputError(unknown("distribution", key, KINDS))
        kinds = [kind for kind in KINDS if kind in keys]
        if len(kinds) != 1 or not isinstance(values := data[kinds[0]], list) or not values:
            raise InputError(f"a distribution has one of {', '.join(KINDS)}, with a list")
        if (kind := kinds[0]) != "normal" and len(data) > 1:
            raise InputError("only a normal distribution takes min and max")
        if kind == "choice":
            return cls(kind, tuple(values))
        if len(values) != 2:
            raise InputError(f"{kind} takes two values, not {len(values)}")
        first, second = map(number, values)
        if kind != "normal":
            if not (first <= second and (kind == "uniform" or first > 0)):
                raise InputError(f"{kind} takes the lower end first{', above 0' * ('log' in kind)}")
            return cls(kind, (first, second))
        low = max(number(data["min"]) if "min" in data else -np.inf, first - _TAIL * second)
        high = min(number(data["max"]) if "max" in data else np.inf, first + _TAIL * second)
        if not (second > 0 and low < high):
            raise InputError("normal takes a mean and a deviation above 0, and room between bounds")
        return cls(kind, (first, second), (low, high))

    def at(self, shares: Floats) -> Any:
        """Evaluate the inverse CDF at (N,) quantiles. A choice gives a list, others an array."""
        if self.kind == "choice":
            places = np.minimum(shares * len(self.values), len(self.values) - 1).astype(int)
            return [self.values[k] for k in places]
        first, second = self.values
        if self.kind == "normal":
            low, high = scipy.special.ndtr(np.subtract(self.bounds, first) / second)
            return first + second * scipy.special.ndtri(low + shares * (high - low))
        if self.kind == "uniform":
            return first + shares * (second - first)
        return first * (second / first) ** shares


def key_of(*parts: object) -> int:
    """Return a seed below 2⁶³ that depends on nothing but some numbers and names."""
    return digest(" ".join(map(str, parts)), 8) >> 1
