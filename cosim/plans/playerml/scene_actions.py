"""Script MMUs that move no body: scene actions, queries and cue events."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cosim.arrays import Floats, Mask, Records
from cosim.body import rotations as rot
from cosim.body.clip import ground_frame
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.manipulations import Change, Manipulation, Move
from cosim.core.mmu import MMU, State
from cosim.core.result import Result
from cosim.mmus.targets import locate
from cosim.scene.scene import AMBIENT

OFFSTAGE = 1000.0
"""How far a hidden object is moved down, out of range of sensors and collisions [m]."""


class Span(MMU):
    """Lasts until its end condition, or for one frame without one. By itself it does nothing."""

    def do_step(self, state: State) -> Result:
        """Apply a subclass's scene changes for the progress so far, and its first-frame events."""
        left = state.remaining if state.instruction.end is not None else 0.0 * state.elapsed
        share = np.where(left > 1e-9, state.elapsed / np.maximum(state.elapsed + left, 1e-9), 1.0)
        manipulations = self._manipulate(state, share)
        events = [
            Event(type, row, details, time)
            for k in np.flatnonzero(self._new[state.rows]).tolist()
            for row, time in [(int(state.rows[k]), float(state.started[k]))]
            for type, details in self._announce(state, k)
        ]
        self._new[state.rows] = False
        return Result(
            manipulations=manipulations, events=events, done=state.instruction.end is None
        )

    def initialize(self, context: Context) -> None:
        """Allocate the per-row state."""
        super().initialize(context)
        self._new = np.zeros(len(context.rig), dtype=bool)

    def assign_instruction(self, state: State) -> None:
        """Mark the first frame."""
        self._new[state.rows] = True

    def _manipulate(self, state: State, share: Floats) -> Sequence[Manipulation]:
        return ()

    def _announce(self, state: State, index: int) -> Sequence[tuple[str, Mapping[str, Any]]]:
        return ()


class Cue(Span):
    """Sends one event as it starts."""

    def __init__(self, type: str, details: dict[str, Any]) -> None:
        self.type, self.details = type, details

    def _announce(self, state: State, index: int) -> Sequence[tuple[str, Mapping[str, Any]]]:
        return [(self.type, self.details)]


class Glide(Span):
    """Moves an object to a position [m] along a straight line. A hidden one stays hidden."""

    def __init__(self, object: str, to: Sequence[float]) -> None:
        self.object, self.to = object, np.array(to)

    def initialize(self, context: Context) -> None:
        """Allocate the start positions."""
        super().initialize(context)
        self._from = np.zeros((len(context.rig), 3))

    def assign_instruction(self, state: State) -> None:
        """Record the start position."""
        super().assign_instruction(state)
        self._from[state.rows] = _onstage(locate(self.object, state))

    def _manipulate(self, state: State, share: Floats) -> Sequence[Manipulation]:
        now, eased = locate(self.object, state), rot.ease(share)[:, None]
        place = (1 - eased) * self._from[state.rows] + eased * self.to
        return [Move(self.object, place + (now - _onstage(now)))]


class Fade(Span):
    """Shows an object at the start, or hides it at the end."""

    def __init__(self, object: str, on: bool) -> None:
        self.object, self.on = object, on

    def _manipulate(self, state: State, share: Floats) -> Sequence[Manipulation]:
        now = locate(self.object, state)
        due = (self._new[state.rows] if self.on else share == 1) & (_hidden(now) == self.on)
        place = now + rot.UP * (OFFSTAGE if self.on else -OFFSTAGE)
        return [Move(self.object, place, where=due)] if due.any() else []


class Warm(Span):
    """Ramps an object's temperature linearly to a target [°C]."""

    def __init__(self, object: str, to: float) -> None:
        self.object, self.to = object, to

    def initialize(self, context: Context) -> None:
        """Allocate the start temperatures."""
        super().initialize(context)
        self._from = np.zeros(len(context.rig))

    def assign_instruction(self, state: State) -> None:
        """Record the start temperature."""
        super().assign_instruction(state)
        solids = self.context.scene[self.object][self.context.worlds[state.rows]]
        self._from[state.rows] = _temperature(solids, state.time)

    def _manipulate(self, state: State, share: Floats) -> Sequence[Manipulation]:
        value = (1 - share) * self._from[state.rows] + share * self.to
        return [Change(self.object, "temperature", value), Change(self.object, "heat_from", 0.0)]


class Query(Span):
    """Sends an "answer" event about the frame in which it starts.

    Args:
        subject: An object, or None for the avatar itself.
        target: An object or avatar whose distance is included in the answer.
        known: Values known at compile time, also included in the answer.
    """

    def __init__(self, subject: str | None, target: str | None, known: dict[str, Any]) -> None:
        self.subject, self.target, self.known = subject, target, known

    def do_step(self, state: State) -> Result:
        """Wait until that frame has been computed, unless the query has no duration."""
        if np.all((state.elapsed < state.dt - 1e-9) & (state.remaining > 0)):
            return Result()
        return super().do_step(state)

    def _announce(self, state: State, index: int) -> Sequence[tuple[str, Mapping[str, Any]]]:
        state = state.only(state.rows[[index]])
        values = self._avatar(state) if self.subject is None else self._object(self.subject, state)
        if self.target is not None:
            own = self.subject or self.context.names[state.rows[0]]
            here, there = (_onstage(locate(name, state))[0] for name in (own, self.target))
            values["distance"] = round(math.hypot(*(there - here)[::2]), 6)
        return [("answer", values | self.known)]

    def _avatar(self, state: State) -> dict[str, Any]:
        context, row = self.context, state.rows[0]
        heading, place = ground_frame(state.rig, state.initial)
        held = context.scene.solids[context.worlds[row]]["holder"] == context.holders[row]
        return {
            "name": context.names[row],
            "position": place[0].round(6).tolist(),
            "facing": round(math.degrees(heading[0]), 3),
            "holds": [name for name, own in zip(context.scene.objects, held, strict=True) if own],
        }

    def _object(self, name: str, state: State) -> dict[str, Any]:
        solids, now = self.context.scene[name][self.context.worlds[state.rows]], locate(name, state)
        return {
            "name": name,
            "position": _onstage(now)[0].round(6).tolist(),
            "temperature": float(_temperature(solids, state.time)[0]),
            "visible": not _hidden(now)[0],
        }


def _temperature(solids: Records, time: float) -> Floats:
    return np.where(solids["heat_from"] <= time + 1e-9, solids["temperature"], AMBIENT)


def _hidden(places: Floats) -> Mask:
    return np.asarray(places[:, 1] < -OFFSTAGE / 2)


def _onstage(places: Floats) -> Floats:
    return np.asarray(places + np.outer(_hidden(places), OFFSTAGE * rot.UP))
