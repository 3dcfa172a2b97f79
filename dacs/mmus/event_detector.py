"""Turns changes in a nervous system's outputs into events."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.body.rig import SITES
from cosim.body.tissue import HEAD_REGIONS
from cosim.core.events import Event
from cosim.core.manipulations import Move
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.jit import helper, kernel
from dacs.nodes.node import Effector, Node, Sensor
from dacs.runtime.system import NervousSystem
from dacs.signals import RED, zone_of

MOTOR_EVENTS = ("reflex", "escalated", "bounce", "recovered")
_BEGUN, _ESCALATED, _RECOVERED = 0, 1, 3  # indices into MOTOR_EVENTS
_OWED = 5  # index in an effector's `seen` of 1 + the site of a reflex that has not recovered
_RISEN, _TOLD = 1, 2  # bit flags: a signal's zone rose; its node emitted an event


class EventDetector:
    """Detects one family's events. The first also covers families that have no effector.

    Attributes:
        seen: What it saw last: (N, A, 2) each sensor's or analyzer's zone and count of events, and
            (E, A, 6) each effector's count for each of MOTOR_EVENTS and for its own, and its entry
            at _OWED.
        claims: Whether each effector has a claim in any row.
    """

    def __init__(self, system: NervousSystem, family: str, is_first: bool) -> None:
        self._buffer, size = system.buffer, system.buffer.signals.shape[1]
        watched = {
            cell.name: cell.node
            for cell in system.cells
            if cell.node.family == family or (is_first and cell.node.family not in system.families)
        }
        self._effectors = {name: n for name, n in watched.items() if isinstance(n, Effector)}
        self._nodes = [
            (name, node)
            for name, node in watched.items()
            if name not in self._effectors and (isinstance(node, Sensor) or node.events)
        ]
        self._slots = np.array(
            [self._buffer.slots[name] for name, _ in self._nodes], dtype=np.int64
        )
        self.claims, self._missed = [False] * len(self._effectors), False
        self._watched = self._slots.tolist()
        self.seen = [
            np.zeros((len(self._slots), size, 2)),
            np.zeros((len(self._effectors), size, _OWED + 1)),
        ]
        self._news = np.zeros((len(self._slots), size), np.int8)
        self._changed = np.zeros((size, 5), bool)
        # Start from the present outputs. This also compiles the kernels for each motor's dtype.
        self._look()
        for name, seen in zip(self._effectors, self.seen[1], strict=True):
            _changes(self._buffer.outputs[name], seen, self._changed)
            _stirs(self._buffer.outputs[name], self.seen[1], 0)

    @property
    def moving(self) -> bool:
        """Whether any of the effectors has a claim."""
        return any(self.claims)

    def catch_up(self) -> None:
        """Read every node at the next call of `events`, after frames that it has not seen."""
        self.claims, self._missed = [True] * len(self._effectors), True

    def is_quiet(self) -> bool:
        """Say whether there are no events and no claims, as there were none in the last frame."""
        buffer = self._buffer
        fresh = buffer.fresh.tobytes()
        if self.moving or any(map(fresh.__getitem__, self._watched)):
            return False
        return not any(
            fresh[buffer.slots[name]] and _stirs(buffer.outputs[name], self.seen[1], index)
            for index, name in enumerate(self._effectors)
        )

    def events(self, state: State) -> list[Event]:
        """Return the events of the state's rows since the last call."""
        found: list[Event] = []
        if self._look():
            found += self._from_signals(state)
        for index, (name, node) in enumerate(self._effectors.items()):
            if not (self.claims[index] or self._buffer.fresh[self._buffer.slots[name]]):
                continue
            motors, seen = self._buffer.outputs[name], self.seen[1][index]
            changed, self.claims[index] = _changes(motors, seen, self._changed)
            for row, change in np.argwhere(self._changed).tolist() if changed else ():
                found += _from_motor(name, node, row, change, motors[row], seen[row])
        if found and len(state.rows) < len(self._changed):
            rows = set(state.rows.tolist())
            return [event for event in found if event.row in rows]
        return found

    def _look(self) -> bool:
        buffer, missed, self._missed = self._buffer, self._missed, False
        fresh = np.ones_like(buffer.fresh) if missed else buffer.fresh
        return _signals(buffer.signals, fresh, self._slots, self.seen[0], self._news)

    def _from_signals(self, state: State) -> Iterator[Event]:
        for index, row in np.argwhere(self._news != 0).tolist():
            (name, node), signal = self._nodes[index], self._buffer.signals[self._slots[index], row]
            if self._news[index, row] & _RISEN and isinstance(node, Sensor):
                details = {
                    "sense": node.sense,
                    "site": _site_of(node, signal),
                    "zone": zone_of(signal["intensity"]),
                    "value": round(node.value(float(signal["intensity"]), signal["levels"]), 6),
                    "unit": node.unit,
                }
                stamped = state.time - 1.001 * state.dt <= signal["time"] <= state.time
                yield Event("stimulus", row, details, float(signal["time"]) if stamped else None)
            if self._news[index, row] & _TOLD:
                yield _told(name, node, row, signal)


def report_contacts(system: NervousSystem, state: State, result: Result) -> None:
    """Add an event for each new contact, and make flying objects rebound."""
    context, contacts = state.frame_context.context, system.contacts.found
    added = [*system.rig.added]
    events = list(result.events)
    moves = list(result.manipulations)
    names = list(context.scene.objects)
    for contact in contacts[(contacts["new"] == 1) & np.isin(contacts["touch"]["row"], state.rows)]:
        row, name = int(contact["touch"]["row"]), names[contact["object"]]
        site, number = contact["touch"]["site"], contact["touch"]["added"]
        details: dict[str, Any] = {"site": added[number - 1] if number else SITES[site]}
        details["object"] = name
        details |= {
            "speed": round(float(contact["speed"]), 4),
            "force": round(float(contact["touch"]["value"]), 2),
        }
        if contact["against"]:
            details["against"] = names[contact["against"] - 1]
        if contact["region"]:
            details["region"] = HEAD_REGIONS[contact["region"]]
        # Only what moves has a speed and a mass that matter, and only a robot has drives.
        extra = ("object_speed", "mass", "drive")[
            : 3 if contact["drive"] else 2 * bool(contact["object_speed"])
        ]
        details |= {key: round(float(contact[key]), 4) for key in extra}
        events.append(Event("contact", row, details))
        if context.scene[name]["flying"][context.worlds[row]]:
            place, rebound = contact["place"].copy(), contact["rebound"].copy()
            moves.append(Move(name, place, velocity=rebound, where=state.rows == row))
    result.events, result.manipulations = events, moves


def _site_of(node: Node, out: Record) -> str:
    """Return an event's site. Signals name only built-in sites, so ask a sensor for its own."""
    return node.site if isinstance(node, Sensor) and node.site not in SITES else SITES[out["site"]]


def _told(name: str, node: Node, row: int, out: Record) -> Event:
    levels = {
        level: float(f"{value:.6g}")
        for level, value in zip(node.levels, out["levels"], strict=False)
    }
    return Event(
        node.events[out["what"]], row, {"node": name, "site": _site_of(node, out)} | levels
    )


def _from_motor(
    name: str, node: Node, row: int, change: int, motor: Record, seen: Floats
) -> Iterator[Event]:
    details: dict[str, str | float] = {"effector": name, "site": SITES[motor["site"]]}
    details["zone"] = zone_of(motor["intensity"])
    if change == len(MOTOR_EVENTS):
        yield _told(name, node, row, motor)
    elif change == _BEGUN:
        details["stimulus_time"] = round(float(motor["time"] - motor["lag"]), 9)
        if not motor["secondary"]:
            seen[_OWED] = 1 + motor["site"]
        yield Event(
            "spread" if motor["secondary"] else "reflex", row, details, float(motor["time"])
        )
    elif not motor["secondary"]:
        yield Event(MOTOR_EVENTS[change], row, details)
    elif change == _RECOVERED and seen[_OWED]:
        # The effector joined another part's reflex before its own had recovered.
        yield Event("recovered", row, details | {"site": SITES[int(seen[_OWED]) - 1]})
    if change == _RECOVERED:
        seen[_OWED] = 0


@kernel
def _signals(
    signals: Records, fresh: Mask, slots: Ints, seen: Floats, news: NDArray[np.int8]
) -> bool:
    """Mark where a node has entered a higher zone, and where it has emitted an event."""
    found = False
    for k in range(len(slots)):
        news[k] = 0
        for row in range(signals.shape[1] * fresh[slots[k]]):
            signal, last = signals[slots[k], row], seen[k, row]
            zone = 2.0 if signal["intensity"] >= RED else 1.0 if signal["intensity"] > 0.0 else 0.0
            news[k, row] = _RISEN * (zone > last[0]) + _TOLD * (signal["told"] > last[1])
            found |= news[k, row] > 0
            last[0], last[1] = zone, signal["told"]
    return found


@helper
def _counts(motor: Record) -> tuple[float, float, float, float, float]:
    """Return the numbers that rise with each of MOTOR_EVENTS, and with the effector's own."""
    red, claim = 1.0 if motor["intensity"] >= RED else 0.0, np.sign(motor["claim"])
    return float(motor["episode"]), red, float(motor["bounces"]), -claim, float(motor["told"])


@kernel
def _stirs(motors: Records, seen: Floats, index: int) -> bool:
    for row in range(len(motors)):
        now = _counts(motors[row])
        for k in range(len(now)):
            if now[k] != seen[index, row, k]:
                return True
    return False


@kernel
def _changes(motors: Records, seen: Floats, changed: Mask) -> tuple[bool, bool]:
    """Mark where each event occurred. Return whether any did, and whether any row has a claim."""
    any_changed, moving = False, False
    for row in range(len(motors)):
        now, moving = _counts(motors[row]), moving or motors[row]["claim"] > 0.0
        for k in range(len(now)):
            # A reaction that begins red has not escalated.
            happened = now[k] > seen[row, k] and not (k == _ESCALATED and changed[row, _BEGUN])
            # An arm that was only moved passively has no reflex to recover from.
            happened &= k != _RECOVERED or seen[row, _BEGUN] > 0.0
            changed[row, k], seen[row, k] = happened, now[k]
            any_changed |= happened
    return any_changed, moving
