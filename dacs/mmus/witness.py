"""Turns changes in a nervous system's outputs into events."""

from collections.abc import Iterator, Sequence

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.rig import SITES
from cosim.core.events import Event
from cosim.core.state import State
from cosim.jit import kernel
from dacs.nodes.node import Sensor
from dacs.runtime.system import NervousSystem
from dacs.signals import RED, ZONES, grade

MOTOR_EVENTS = ("reflex", "escalated", "bounce", "recovered")


class Witness:
    """Watches the sensors, and the effectors of one family.

    Attributes:
        seen: What it saw last: (N, A) each sensor's zone, and (E, A, 4) each effector's
            count for each of MOTOR_EVENTS.
    """

    def __init__(self, system: NervousSystem, effectors: Sequence[str]) -> None:
        self._board, self._effectors = system.board, effectors
        cells = system.cells
        self._sensors = {cell.name: cell.node for cell in cells if isinstance(cell.node, Sensor)}
        self._slots = np.array([self._board.slots[name] for name in self._sensors], dtype=np.int64)
        size = self._board.signals.shape[1]
        self.seen = [np.zeros((len(self._slots), size)), np.zeros((len(effectors), size, 4))]
        self._risen = np.zeros((len(self._slots), size))
        self._changed = np.zeros((size, 4))
        _rises(self._board.signals, self._slots, self.seen[0], self._risen)
        for name, seen in zip(effectors, self.seen[1], strict=True):
            _changes(self._board.outputs[name], seen, self._changed)

    def events(self, state: State) -> list[Event]:
        """Return what has happened to the state's rows since the last call."""
        found: list[Event] = []
        if _rises(self._board.signals, self._slots, self.seen[0], self._risen):
            found += self._stimuli(state)
        for index, name in enumerate(self._effectors):
            motors = self._board.outputs[name]
            if _changes(motors, self.seen[1][index], self._changed):
                for row, change in zip(*np.nonzero(self._changed), strict=True):
                    found.append(_motor_event(name, int(row), int(change), motors[row]))
        if found and len(state.rows) < len(self._changed):
            rows = set(state.rows.tolist())
            return [event for event in found if event.row in rows]
        return found

    def _stimuli(self, state: State) -> Iterator[Event]:
        sensors = list(self._sensors.values())
        for index, row in zip(*np.nonzero(self._risen), strict=True):
            sensor, signal = sensors[index], self._board.signals[self._slots[index], row]
            details = {
                "sense": sensor.sense,
                "site": sensor.site,
                "zone": ZONES[grade(signal["intensity"])],
                "value": round(sensor.value(float(signal["intensity"])), 6),
                "unit": sensor.unit,
            }
            stamped = state.time - 1.001 * state.dt <= signal["time"] <= state.time
            yield Event("stimulus", int(row), details, float(signal["time"]) if stamped else None)


def _motor_event(name: str, row: int, change: int, motor: Record) -> Event:
    details: dict[str, str | float] = {"effector": name, "site": SITES[motor["site"]]}
    details["zone"] = ZONES[grade(motor["intensity"])]
    if change:
        return Event(MOTOR_EVENTS[change], row, details)
    details["stimulus_time"] = round(float(motor["time"] - motor["lag"]), 9)
    return Event("reflex", row, details, float(motor["time"]))


@kernel
def _rises(signals: Records, slots: Ints, zones: Floats, risen: Floats) -> bool:
    """Mark where a sensor has entered a higher zone."""
    any_risen = False
    for k in range(len(slots)):
        for row in range(signals.shape[1]):
            intensity = signals[slots[k], row]["intensity"]
            zone = 2.0 if intensity >= RED else 1.0 if intensity > 0.0 else 0.0
            risen[k, row] = zone > zones[k, row]
            any_risen |= zone > zones[k, row]
            zones[k, row] = zone
    return any_risen


@kernel
def _changes(motors: Records, seen: Floats, changed: Floats) -> bool:
    """Mark where each of MOTOR_EVENTS has happened."""
    any_changed = False
    for row in range(len(motors)):
        motor = motors[row]
        red = 1.0 if motor["intensity"] >= RED else 0.0
        now = (float(motor["episode"]), red, float(motor["bounces"]), -np.sign(motor["claim"]))
        for k in range(4):
            # A reaction that begins red has not escalated.
            happened = now[k] > seen[row, k] and not (k == 1 and changed[row, 0])
            changed[row, k], seen[row, k] = happened, now[k]
            any_changed |= happened
    return any_changed
