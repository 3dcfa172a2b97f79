"""Detects frames whose inputs are unchanged, so that work can be skipped."""

from collections.abc import Sequence
from operator import is_


class ChangeDetector:
    """Compares immutable objects by identity with those of the previous call."""

    def __init__(self) -> None:
        self._last: Sequence[object] = ()
        self._count = 0

    def count(self, objects: Sequence[object]) -> int:
        """Return how many consecutive earlier calls had the same objects."""
        same = len(objects) == len(self._last) and all(map(is_, objects, self._last))
        self._last, self._count = objects, self._count + 1 if same else 0
        return self._count

    def forget(self) -> None:
        """Reset the count."""
        self._last = ()
