"""Things that happened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Event:
    """Something that happened to one avatar.

    Attributes:
        type: What happened, such as "start" or "interrupted".
        row: The avatar's row in its batch.
        details: Plain values that say more.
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
