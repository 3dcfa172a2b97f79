"""Caches values that are derived from a rig, for the rig's lifetime.

A fixed-size cache would thrash in every frame under a plan with an instruction per avatar.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from cosim.body.rig import Rig

Function = TypeVar("Function", bound=Callable[..., Any])
_COPIES = 16  # the cached sub-rigs may hold this many times the rig's rows
_parts: WeakKeyDictionary[Rig, dict[tuple[int, ...], Rig]] = WeakKeyDictionary()


def per_rig(function: Function) -> Function:
    """Cache a function of a rig and hashable values. Its result must not refer to the rig."""
    caches: WeakKeyDictionary[Rig, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def cached(rig: Rig, *values: Any) -> Any:
        try:
            return caches[rig][values]
        except KeyError:
            pass
        return caches.setdefault(rig, {}).setdefault(values, function(rig, *values))

    return cast(Function, cached)


def rig_rows(rig: Rig, rows: tuple[int, ...]) -> Rig:
    """Return some rows of a rig, as the same object from frame to frame."""
    parts = _parts.setdefault(rig, {})
    if (part := parts.pop(rows, None)) is None:
        part, held = rig[rows], sum(map(len, parts))
        while held > _COPIES * len(rig):
            held -= len(parts.pop(next(iter(parts))))
    parts[rows] = part  # the most recently used comes last
    return part
