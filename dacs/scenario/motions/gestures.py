"""Plan entries for gaze, gestures, speech, facial expressions and BML files."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

import cosim
from cosim.mmus.gaze import INFLUENCES
from cosim.mmus.hands import HANDS
from cosim.mmus.nod import MOST_REPETITIONS
from cosim.mmus.point import POINTING_HANDS
from cosim.mmus.swing import ARCS
from dacs.scenario import fields as f
from dacs.scenario.fields import items, one_of
from dacs.scenario.motions.step import Maker, Motion, NameOrPoint, Reading

Amount = Annotated[float, Field(ge=0, le=1)]
Arcs = Annotated[
    list[Annotated[str, one_of("arc", ARCS)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class TimedEntry(Motion):
    """A behaviour with sync points."""

    duration: f.Duration | None = None
    sync: dict[str, f.Time] = {}

    def timed(
        self, reading: Reading, kind: Callable[..., cosim.MMU], *given: Any, **named: Any
    ) -> Maker:
        """Return a maker, which is tried once so that a fault is reported with its line."""
        make = partial(kind, *given, duration=self.duration, sync=self.sync, **named)
        with reading.document.blame(*reading.place):
            make()
        return make


class GazeEntry(TimedEntry, do="gaze"):
    """Looking at something."""

    target: NameOrPoint
    offset: Annotated[list[f.Angle], items(2, "left, up")] = [0.0, 0.0]
    influence: Annotated[str, one_of("influence", INFLUENCES)] = "head"

    def maker(self, reading: Reading) -> Maker:
        target = reading.target("target", self.target)
        return self.timed(reading, cosim.Gaze, target, offset=self.offset, influence=self.influence)


class PointEntry(TimedEntry, do="point"):
    """Pointing at something."""

    target: NameOrPoint
    hand: Annotated[str, one_of("hand", POINTING_HANDS)] = "nearest"

    def maker(self, reading: Reading) -> Maker:
        return self.timed(reading, cosim.Point, reading.target("target", self.target), self.hand)


class NodEntry(TimedEntry, do="nod"):
    """Nodding."""

    repetitions: Annotated[int, Field(ge=1, le=MOST_REPETITIONS)] = 1
    amount: Amount = 1.0

    def maker(self, reading: Reading) -> Maker:
        return self.timed(reading, cosim.Nod, self.repetitions, self.amount)


class ShakeEntry(NodEntry, do="shake"):
    """Shaking the head."""

    def maker(self, reading: Reading) -> Maker:
        return self.timed(reading, cosim.Shake, self.repetitions, self.amount)


class SwingEntry(TimedEntry, do="swing"):
    """Swinging a hand through arcs."""

    arcs: Arcs = ["horizontal"]
    hand: Annotated[str, one_of("hand", HANDS)] = "right"

    def maker(self, reading: Reading) -> Maker:
        return self.timed(reading, cosim.Swing, self.arcs, self.hand)


class SayEntry(TimedEntry, do="say"):
    """Speaking."""

    text: str
    marks: dict[str, int] = {}

    def maker(self, reading: Reading) -> Maker:
        return self.timed(reading, cosim.Say, self.text, marks=self.marks)


class FaceEntry(TimedEntry, do="face"):
    """Making a face."""

    lexeme: str
    amount: Amount = 0.5

    def maker(self, reading: Reading) -> Maker:
        return self.timed(reading, cosim.Face, self.lexeme, self.amount)


class BMLEntry(Motion, do="bml"):
    """A file of BML blocks."""

    file: str

    def maker(self, reading: Reading) -> Maker:
        return partial(cosim.BML, reading.document.path.parent.absolute() / self.file)
