"""An index of the constraint store's entries, by owner and by row."""

from collections.abc import Iterable, Iterator

import numpy as np

from cosim.arrays import Ints
from cosim.core.stored_constraint import ConstraintKey, StoredConstraint


class ConstraintIndex:
    """Entries in order of rank. Those of one instruction keep their insertion order."""

    def __init__(self, size: int) -> None:
        self._lists: list[dict[ConstraintKey, StoredConstraint]] = []
        self._columns: dict[str, int] = {}
        self._rows = np.zeros((size, 8), dtype=bool)  # for each owner, where it may have goals
        self._all: list[StoredConstraint] | None = []

    def __iter__(self) -> Iterator[StoredConstraint]:
        if self._all is None:
            self._all = self._ranked(range(len(self._lists)))
        return iter(self._all)

    def get(self, key: ConstraintKey) -> StoredConstraint | None:
        """Return the entry that has a key."""
        return self._lists[self._column(key.owner)].get(key)

    def of(self, owner: str) -> list[StoredConstraint]:
        """Return an instruction's entries."""
        return list(self._lists[self._columns[owner]].values()) if owner in self._columns else []

    def near(self, rows: Ints) -> list[StoredConstraint]:
        """Return every entry of the owners that may have goals for some rows."""
        if len(rows) == len(self._rows):
            return list(self)
        return self._ranked(np.flatnonzero(self._rows[rows].any(axis=0)).tolist())

    def add(self, entry: StoredConstraint, rows: Ints) -> None:
        """Add an entry if it is new, and record the rows that it has goals for."""
        column = self._column(entry.key.owner)
        self._rows[rows, column] = True
        if entry.key not in self._lists[column]:
            self._lists[column][entry.key], self._all = entry, None

    def keep(self, owner: str, entries: list[StoredConstraint]) -> None:
        """Replace an instruction's entries with these, in this order."""
        if entries != self.of(owner):
            column = self._column(owner)
            self._lists[column], self._all = {entry.key: entry for entry in entries}, None
            self._rows[:, column] &= bool(entries)

    def _column(self, owner: str) -> int:
        if owner not in self._columns:
            self._columns[owner] = len(self._lists)
            self._lists.append({})
            if len(self._lists) > self._rows.shape[1]:
                self._rows = np.hstack([self._rows, np.zeros_like(self._rows)])
        return self._columns[owner]

    def _ranked(self, columns: Iterable[int]) -> list[StoredConstraint]:
        found = [entry for column in columns for entry in self._lists[column].values()]
        return sorted(found, key=lambda entry: entry.rank)
