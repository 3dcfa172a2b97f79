"""Property-based tests for reflexes: invariants ("laws") and Hypothesis strategies.

Install the extra `dacs[testing]`. Each law takes a tree of control entities and a case, and raises
AssertionError if it is broken. `continuous` also takes a whole scenario.
"""

from dacs.testing.case import Case, Load, Loom, simulate
from dacs.testing.check import check
from dacs.testing.continuity import continuous
from dacs.testing.laws import (
    LAWS,
    alone_as_in_a_batch,
    checkpoint_continues,
    frame_rates_agree,
    mirrors,
    more_is_never_slower,
    moves_away,
    stays_whole,
    still_below_threshold,
)
from dacs.testing.random_scenarios import scenarios
from dacs.testing.strategies import KINDS, cases

__all__ = [
    "KINDS",
    "LAWS",
    "Case",
    "Load",
    "Loom",
    "alone_as_in_a_batch",
    "cases",
    "check",
    "checkpoint_continues",
    "continuous",
    "frame_rates_agree",
    "mirrors",
    "more_is_never_slower",
    "moves_away",
    "scenarios",
    "simulate",
    "stays_whole",
    "still_below_threshold",
]
