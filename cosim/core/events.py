"""Events that instructions and the co-simulator emit."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from cosim.errors import InputError

ENDINGS = ("end", "abort", "error")
_RESERVED = ("start", "done", *ENDINGS)


def heard_as(type: str) -> tuple[str, ...]:
    """Return the types by which a condition may wait for an event.

    Any ending satisfies a condition on "end". Only a normal end satisfies "done".
    """
    if type not in ENDINGS:
        return (type,)
    return type, "done" if type == "end" else "end"


@dataclass(frozen=True)
class Event:
    """Something that happened to one avatar.

    Attributes:
        type: What happened, such as "start" or "interrupted".
        row: The avatar's row in its batch.
        details: Further information, as plain data.
        time: When [s]. An MMU may leave it out for the time of the frame.
        source: The instruction's id, which the co-simulator fills in.
        avatar: The avatar's name, which the co-simulator fills in.
    """

    type: str
    row: int
    details: Mapping[str, Any] = field(default_factory=dict)
    time: float | None = None
    source: str = ""
    avatar: str = ""

    def check(self, size: int) -> Self:
        """Validate an MMU's event for a batch of this size, and return it."""
        if not (isinstance(self.type, str) and isinstance(self.source, str) and self.type):
            raise InputError("an event's type and source must be text")
        if self.type in _RESERVED and not self.source:
            raise InputError(f"only the co-simulator sends {self.type!r}; name the event otherwise")
        if not 0 <= operator.index(self.row) < size:
            raise InputError(f"the row of an event must be from 0 to {size - 1}")
        if not isinstance(self.details, Mapping) or not math.isfinite(self.time or 0.0):
            raise InputError("an event needs a map of details and a finite time")
        return self

    def plain(self) -> dict[str, Any]:
        """Return its fields as plain data."""
        return {**vars(self), "details": dict(self.details)}
