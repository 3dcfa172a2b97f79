"""Solves the timing constraints on sync points as a linear program.

Behaviours keep their natural lengths as far as they can, and start as early as they can.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cosim.arrays import Floats

Key: TypeAlias = tuple[str, str]
"""A behaviour's id and one of its sync points."""


class Phase(NamedTuple):
    """The interval from the previous sync point to this one.

    Attributes:
        point: The sync point.
        natural: Its default duration [s].
        least: Its minimum duration [s].
        stiffness: The cost per second of stretching or compressing it.
    """

    point: str
    natural: float
    least: float
    stiffness: float


class Gap(NamedTuple):
    """`first - second` is, or is at most, some seconds. None stands for time 0."""

    first: Key | None
    second: Key | None
    seconds: float
    exact: bool


def solve(phases: Mapping[str, Sequence[Phase]], gaps: Sequence[Gap]) -> dict[Key, float] | None:
    """Return the time of every sync point [s], or None if the constraints are infeasible."""
    from scipy.optimize import linprog  # slow to import
    from scipy.sparse import coo_array

    keys = [(id, name) for id, own in phases.items() for name in ("start", *(p.point for p in own))]
    index: dict[Key | None, int] = {None: 0} | {key: k + 1 for k, key in enumerate(keys)}
    # An early start matters less than any length, however many behaviours it would bring forward.
    costs = [0.0, *(0.05 / len(phases) * (name == "start") for _, name in keys)]
    bounds: list[tuple[float, float | None]] = [(0.0, 0.0), *[(0.0, None)] * len(keys)]
    terms: list[tuple[int, int, float]] = []
    sums: list[float] = []

    def equation(total: float, *parts: tuple[int, float]) -> None:
        terms.extend((len(sums), *part) for part in parts)
        sums.append(total)

    def slack(cost: float, most: float | None) -> int:
        costs.append(cost)
        bounds.append((0.0, most))
        return len(costs) - 1

    for id, own in phases.items():
        for point, natural, least, stiffness in own:
            longer = slack(stiffness, None)
            shorter = slack(stiffness, natural - least)
            at = index[id, point]
            equation(natural, (at, 1), (at - 1, -1), (longer, -1), (shorter, 1))
    for first, second, seconds, exact in gaps:
        spare = slack(0.0, 0.0 if exact else None)
        equation(seconds, (index[first], 1), (index[second], -1), (spare, 1))
    if not sums:
        return {}
    rows, columns, values = zip(*terms, strict=True)
    matrix: Any = coo_array((np.array(values, float), (rows, columns)), (len(sums), len(costs)))
    found = linprog(costs, A_eq=matrix, b_eq=sums, bounds=bounds)
    if found.x is None or not found.success:
        return None
    times: Floats = np.round(found.x, 7) + 0.0
    return dict(zip(keys, times[1:].tolist(), strict=False))
