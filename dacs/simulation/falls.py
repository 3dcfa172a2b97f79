"""The falls of a run, as its events tell them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cosim import Event
from cosim.core.body import GOT_UP, LOST
from cosim.core.body_events import FLOOR

HIPS = ("pelvis", "left_thigh", "right_thigh")
HANDS = ("left_hand", "right_hand")
_TRUNK = ("pelvis", "abdomen", "chest", "head", "left_shoulder", "right_shoulder")
_MECHANICAL = ("force", "sway", "footing")
_STAGGER = 3.0  # a disturbance that is older than this is not the cause [s]


@dataclass(frozen=True)
class Fall:
    """One fall. Times are in seconds, and NaN for what has not happened.

    Attributes:
        avatar: Who fell.
        imbalance: When the blow, the trip or the slip began. In a faint, it is the descent.
        descent: When no step could save the body any more.
        rest: When it lay still.
        up: When it stood again.
        landings: Its contacts with the floor until the rest, in order.
    """

    avatar: str
    imbalance: float
    descent: float
    rest: float
    up: float
    landings: Sequence[Event]

    @property
    def impact(self) -> float:
        """When the trunk or the head first landed, or else anything but a foot."""
        first = self.time_of(*_TRUNK)
        return self.time_of() if math.isnan(first) else first

    def time_of(self, *sites: str) -> float:
        """Return when the first of some sites landed; by default of all."""
        return min((own.time or 0.0 for own in self._of(sites)), default=math.nan)

    def speed_of(self, *sites: str) -> float:
        """Return the fastest vertical speed at which one of some sites landed, or 0 [m/s]."""
        return float(max((own.details["speed"] for own in self._of(sites)), default=0.0))

    def _of(self, sites: Sequence[str]) -> Iterator[Event]:
        return (own for own in self.landings if not sites or own.details["site"] in sites)


def falls_in(events: Sequence[Event]) -> list[Fall]:
    """Return the falls among a run's events, in order."""
    by_avatar = defaultdict(list)
    for event in events:
        by_avatar[event.avatar].append(event)
    return [_fall(own, by_avatar[own.avatar]) for own in events if own.type == LOST]


def _fall(lost: Event, events: Sequence[Event]) -> Fall:
    """Return the fall that a loss of balance begins, given its avatar's events."""
    descent = lost.time or 0.0
    rest, up = (_next(events, type, descent) for type in ("fallen", GOT_UP))
    causes = [own.time or 0.0 for own in events if _disturbs(own)]
    began = min((t for t in causes if 0 <= descent - t < _STAGGER), default=descent)
    floor = [own for own in events if own.details.get("object") == FLOOR]
    until = math.inf if math.isnan(rest) else rest
    landings = [own for own in floor if descent <= (own.time or 0.0) <= until]
    return Fall(lost.avatar, began, descent, rest, up, landings)


def _next(events: Sequence[Event], type: str, after: float) -> float:
    times = (own.time or 0.0 for own in events if own.type == type)
    return next((time for time in times if time >= after), math.nan)


def _disturbs(event: Event) -> bool:
    if event.type == "stimulus":
        return event.details.get("sense") in _MECHANICAL
    return event.type in ("trip", "slip", "contact") and event.details.get("object") != FLOOR
