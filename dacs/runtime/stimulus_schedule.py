"""The schedule of scripted stimuli."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Records, record
from cosim.body import rotations as rot
from cosim.body.pose import WorldPose
from cosim.body.rig import Rig, site_index
from cosim.mmus.targets import heads
from dacs.nodes.tissue import blow_of
from dacs.nodes.view import STIMULUS
from dacs.stimuli import ORIGINS, Hit, Sound, Stimulus

_SLACK = 1e-9  # [s]
SCHEDULED = record(
    touch=STIMULUS, start=float, end=float, relative=int, begun=int, placed=int, at=3
)


class StimulusSchedule:
    """The scripted stimuli that have not ended yet.

    Attributes:
        pending: Their records, by sense.
        physical: Whether the bodies are physical, so that even the slightest hit acts in full.
    """

    def __init__(self) -> None:
        self.physical = False
        self.pending: dict[str, Records] = {}

    def add(
        self, touch: Stimulus, rig: Rig, rows: Sequence[int], now: float, delays: ArrayLike
    ) -> None:
        """Schedule a stimulus for some rows, for the frame at `now` at the earliest."""
        new = np.zeros(len(rows), SCHEDULED)
        origin = ORIGINS[touch.origin] if isinstance(touch.origin, str) else touch.origin
        new["touch"]["row"], new["touch"]["site"] = rows, site_index(touch.site)
        new["touch"]["value"], new["touch"]["added"] = touch.value, rig.added_number(touch.site)
        new["touch"]["direction"] = 0.0 if origin is None else -rot.unit(origin)
        new["start"] = np.add(now if touch.start is None else touch.start, delays)
        new["end"], new["relative"] = new["start"] + touch.duration, isinstance(touch.origin, str)
        new["touch"]["start"], new["touch"]["end"] = new["start"], new["end"]
        if touch.sense == Hit.sense:
            push, speed = blow_of(touch.value, site_index(touch.site))
            new["touch"]["push"] = touch.value if self.physical else push
            new["touch"]["speed"] = speed
        if isinstance(touch, Sound) and touch.at is not None:
            new["placed"], new["at"] = 1, touch.at
        self.pending[touch.sense] = np.concatenate([self.pending.get(touch.sense, new[:0]), new])

    def advance(self, now: float, dt: float, rig: Rig, planned: WorldPose) -> dict[str, Records]:
        """Return this frame's STIMULUS records by sense. Even the shortest gets one frame."""
        found = {}
        for sense, pending in list(self.pending.items()):
            due = pending["start"] <= now + _SLACK
            if not due.any():
                continue
            touches, begun = pending["touch"], pending["begun"] == 1
            touches["edge"] = -math.inf
            if (new := due > begun).any():
                touches["edge"][new] = np.clip(pending["start"][new], now - dt, now)
                pending["begun"][new] = 1
                if (turned := new & (pending["relative"] == 1)).any():
                    turns = rot.about(rot.UP, rig.heading(planned)[touches["row"][turned]])
                    touches["direction"][turned] = rot.rotate(turns, touches["direction"][turned])
                if (placed := new & (pending["placed"] == 1)).any():
                    way = heads(rig, planned)[touches["row"][placed]] - pending["at"][placed]
                    touches["direction"][placed] = rot.unit(way)
                    far = np.maximum(np.linalg.norm(way, axis=1), 0.1)
                    touches["value"][placed] -= 20 * np.log10(far)
            if (over := begun & (pending["end"] <= now + _SLACK)).any():
                touches["edge"][over] = np.clip(pending["end"][over], now - dt, now)
                touches["value"][over] = 0.0
                self.pending[sense] = pending[~over]
                if over.all():
                    del self.pending[sense]
            found[sense] = touches[due]
        return found
