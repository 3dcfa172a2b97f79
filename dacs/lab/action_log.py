"""The log of the user's actions by frame, in the scenario file's format.

The live simulation and the saved scenario both read this, so they cannot differ.
"""

from collections import defaultdict
from typing import Any, TypeAlias

from cosim.errors import InputError
from dacs.scenario.schema import MAX_ENTRIES

Values: TypeAlias = dict[str, Any]
MOST_ACTIONS = MAX_ENTRIES // 2
"""The limit on stimuli, and on each object's changes. The scenario gets the other half."""


class ActionLog:
    """The user's actions.

    Attributes:
        stimuli: By frame, entries of `stimuli` without their start.
        changes: By object and frame, entries of its `changes` without their time.
        places: By object and frame, where it was dragged to.
    """

    def __init__(self) -> None:
        self.stimuli: dict[int, list[Values]] = {}
        self.changes: dict[str, dict[int, Values]] = defaultdict(dict)
        self.places: dict[str, dict[int, list[float]]] = defaultdict(dict)

    def stimulate(self, frame: int, entry: Values) -> None:
        """Add a stimulus."""
        _check(sum(map(len, self.stimuli.values())), "pokes and bangs")
        self.stimuli.setdefault(frame, []).append(entry)

    def change(self, frame: int, name: str, entry: Values) -> None:
        """Record a change to an object. Within a frame, the last value wins."""
        _check(len(self.changes[name]), f"changes of {name}")
        self.changes[name].setdefault(frame, {}).update(entry)

    def cut(self, frame: int) -> None:
        """Discard the actions after a frame."""
        tables: list[dict[int, Any]] = [self.stimuli, *self.changes.values(), *self.places.values()]
        for table in tables:
            for later in [own for own in table if own > frame]:
                del table[later]


def _check(count: int, what: str) -> None:
    if count >= MOST_ACTIONS:
        raise InputError(f"that makes over {MOST_ACTIONS:,} {what}; save, and start again")
