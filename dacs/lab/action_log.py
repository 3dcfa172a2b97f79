"""The log of the user's actions by frame, in the scenario file's format.

The live simulation and the saved scenario both read this, so they cannot differ.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from cosim.errors import InputError
from dacs.scenario.schema import MAX_ENTRIES

Values: TypeAlias = dict[str, Any]
MOST_ACTIONS = MAX_ENTRIES // 2
"""The limit on stimuli, on walks, and on each object's changes. The scenario gets the rest."""


@dataclass(frozen=True)
class Switches:
    """Changes to the avatars, which hold from the start.

    Attributes:
        families: The reflex families that have been switched on or off.
        physical: Whether bodies have mass; None leaves that to the scenario.
        colleague: Whether there is a second person.
    """

    families: dict[str, bool] = field(default_factory=dict)
    physical: bool | None = None
    colleague: bool = False


@dataclass
class ActionLog:
    """The user's actions.

    Attributes:
        switches: How the avatars are set up.
        end: The last frame that has been recorded.
        stimuli: By frame, entries of `stimuli` without their start.
        walks: By frame, entries of `plan` without their start.
        changes: By object and frame, entries of its `changes` without their time.
        places: By object and frame, where it was dragged to.
    """

    switches: Switches = field(default_factory=Switches)
    end: int = 0
    stimuli: dict[int, list[Values]] = field(default_factory=dict)
    walks: dict[int, Values] = field(default_factory=dict)
    changes: dict[str, dict[int, Values]] = field(default_factory=lambda: defaultdict(dict))
    places: dict[str, dict[int, list[float]]] = field(default_factory=lambda: defaultdict(dict))

    def stimulate(self, frame: int, entry: Values) -> None:
        """Add a stimulus."""
        _check(sum(map(len, self.stimuli.values())), "pokes and bangs")
        self.stimuli[frame] = [*self.stimuli.get(frame, ()), entry]

    def walk(self, frame: int, entry: Values) -> None:
        """Add a walk."""
        _check(len(self.walks), "walks")
        self.walks[frame] = entry

    def change(self, frame: int, name: str, entry: Values) -> None:
        """Record a change to an object. Within a frame, the last value wins."""
        _check(len(self.changes[name]), f"changes of {name}")
        self.changes[name][frame] = self.changes[name].get(frame, {}) | entry

    def until(self, frame: int) -> "ActionLog":
        """Return a copy without the actions after a frame."""

        def early(table: dict[int, Any]) -> dict[int, Any]:
            return {when: own for when, own in table.items() if when <= frame}

        changes, places = (
            defaultdict(dict, {name: early(own) for name, own in tables.items()})
            for tables in (self.changes, self.places)
        )
        own = (early(self.stimuli), early(self.walks), changes, places)
        return ActionLog(self.switches, min(frame, self.end), *own)

    def entries(self) -> dict[tuple[int, str, str], Any]:
        """Return every action by its frame, its kind and its object."""
        tables: dict[tuple[str, str], dict[int, Any]]
        tables = {("stimuli", ""): self.stimuli, ("walks", ""): self.walks}
        tables |= {("changes", name): own for name, own in self.changes.items()}
        tables |= {("places", name): own for name, own in self.places.items()}
        return {(when, *key): own for key, table in tables.items() for when, own in table.items()}

    def agrees_until(self, other: "ActionLog") -> int:
        """Return the last frame that is recorded alike in two logs of the same switches, or -1."""
        ours, theirs = self.entries(), other.entries()
        differing = (key[0] - 1 for key in ours | theirs if ours.get(key) != theirs.get(key))
        return min([self.end, other.end, *differing])


def _check(count: int, what: str) -> None:
    if count >= MOST_ACTIONS:
        raise InputError(f"that makes over {MOST_ACTIONS:,} {what}; save, and start again")
