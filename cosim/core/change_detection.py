"""Notices when a frame brings nothing new, so that work can be left out."""

from collections.abc import Sequence
from operator import is_


class ChangeDetector:
    """Compares objects that are replaced, never changed, with those of the last call."""

    def __init__(self) -> None:
        self._last: Sequence[object] = ()
        self._count = 0

    def count(self, objects: Sequence[object]) -> int:
        """Return how many calls in a row before this one had the very same objects."""
        same = len(objects) == len(self._last) and all(map(is_, objects, self._last))
        self._last, self._count = objects, self._count + 1 if same else 0
        return self._count

    def forget(self) -> None:
        """Count from nothing again."""
        self._last = ()
