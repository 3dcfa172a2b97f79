"""The gates and delay lines on one node's inputs."""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Record, Records, record
from cosim.body.rig import Rig
from cosim.body.scalar import ZERO, store, vec
from cosim.jit import helper, kernel
from dacs.circuit.buffer import SignalBuffer
from dacs.circuit.wiring import Link
from dacs.signals import SIGNAL

LINE = record(delay=float, first=int, count=int, last=SIGNAL)


class DelayLines:
    """A ring buffer of signal changes for each link and avatar.

    Attributes:
        arrived: (N, A) the signals as they have reached the node.
        is_busy: Whether any signal is on its way.
    """

    def __init__(self, links: Sequence[Link], slots: Sequence[int], rig: Rig, rate: float) -> None:
        """Create empty lines for links whose senders write to these rows of the buffer."""
        shape = (len(links), len(rig))
        self._slots = np.array(slots, dtype=np.int64)
        self._thresholds = np.array([link.gate.threshold for link in links], dtype=float)
        self._lines = np.zeros(shape, LINE)
        for line, link in zip(self._lines, links, strict=True):
            line["delay"] = link.nerve.delay(rig)
        room = math.ceil(self._lines["delay"].max(initial=0.0) * rate) + 4
        self._queues = np.zeros((*shape, room), SIGNAL)
        self.arrived: Records = np.zeros(shape, SIGNAL)
        self._queued = np.zeros(len(links), np.int64)
        self._pending = np.zeros(shape, bool)  # apart from the lines, so that it is quick to scan
        # With a single index, itemgetter would not return a tuple.
        self._of_senders, self.is_busy = itemgetter(*slots, *slots[:1] or [0]), False

    @property
    def arrays(self) -> list[Records]:
        """The mutable state."""
        return [self._lines, self._queues, self.arrived, self._queued]

    def load(self, saved: Sequence[Records]) -> None:
        """Restore saved `arrays`. Those from another version may have had other delays."""
        lines, queues, *rest = saved
        if (size := queues.shape[2]) != (room := self._queues.shape[2]):
            queues = np.take_along_axis(queues, (lines["first"][..., None] + range(room)) % size, 2)
            lines = lines.copy()
            lines["first"], lines["delay"] = 0, self._lines["delay"]
        for array, content in zip(self.arrays, (lines, queues, *rest), strict=True):
            array[...] = content
        self.is_busy, self._pending[:] = True, self._lines["count"] > 0

    def carry(self, buffer: SignalBuffer, now: float) -> bool:
        """Queue the changes in the buffer, deliver those due, and return whether any were."""
        if not (self.is_busy or any(self._of_senders(buffer.fresh.tobytes()))):
            return False
        delivered, self.is_busy = _carry(
            buffer.signals,
            buffer.fresh,
            buffer.changed,
            self._slots,
            self._thresholds,
            self._lines,
            self._queues,
            self._queued,
            self._pending,
            now,
            self.arrived,
        )
        return delivered


@kernel
def _carry(
    buffer: Records,
    fresh: Mask,
    changed: Mask,
    slots: Ints,
    thresholds: Floats,
    lines: Records,
    queues: Records,
    queued: Ints,
    pending: Mask,
    now: float,
    arrived: Records,
) -> tuple[bool, bool]:
    room, delivered, busy = queues.shape[2], False, False
    for link in range(len(slots)):
        if not (fresh[slots[link]] or queued[link]):
            continue
        queued[link] = 0
        for row in range(lines.shape[1]):
            if not (pending[link, row] or (fresh[slots[link]] and changed[slots[link], row])):
                continue
            line, sent = lines[link, row], buffer[slots[link], row]
            is_open = sent["intensity"] >= thresholds[link]
            if _has_changed(sent, is_open, line["last"]):
                entry = queues[link, row, (line["first"] + line["count"]) % room]
                stamped = line["last"]["time"] != sent["time"] and sent["time"] <= now
                _copy(sent, is_open, line["last"])
                _copy(sent, is_open, entry)
                entry["time"] = (sent["time"] if stamped else now) + line["delay"]
                entry["lag"] += line["delay"]
                line["count"] += 1
            while line["count"] and queues[link, row, line["first"]]["time"] <= now:
                entry, signal = queues[link, row, line["first"]], arrived[link, row]
                rises = entry["intensity"] > signal["intensity"]
                _copy(entry, True, signal)
                delivered = True
                line["first"], line["count"] = (line["first"] + 1) % room, line["count"] - 1
                # Defer the falling edge of a pulse shorter than a frame, or it would be missed.
                if rises and queues[link, row, line["first"]]["intensity"] < signal["intensity"]:
                    break
            queued[link] += line["count"]
            pending[link, row] = line["count"] > 0
        busy |= queued[link] > 0
    return delivered, busy


@helper
def _has_changed(sent: Record, is_open: bool, last: Record) -> bool:
    if sent["threat"] != last["threat"] or sent["revision"] != last["revision"]:
        return True
    if sent["ache"] != last["ache"]:
        return True
    if not is_open:
        return bool(last["intensity"] != 0.0 or last["episode"] != 0)
    return bool(
        sent["intensity"] != last["intensity"]
        or sent["episode"] != last["episode"]
        or (sent["intensity"] > 0.0 and vec(sent["vector"]) != vec(last["vector"]))
        or (sent["intensity"] > 0.0 and sent["site"] != last["site"])
    )


@helper
def _copy(source: Record, is_open: bool, target: Record) -> None:
    target["time"], target["lag"], target["site"] = source["time"], source["lag"], source["site"]
    target["threat"], target["ache"] = source["threat"], source["ache"]
    target["revision"] = source["revision"]
    store(target["gains"], source["gains"])
    target["intensity"] = source["intensity"] if is_open else 0.0
    target["episode"] = source["episode"] if is_open else 0
    store(target["vector"], vec(source["vector"]) if is_open else ZERO)
