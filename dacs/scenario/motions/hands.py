"""Plan entries that manipulate objects."""

from functools import partial
from typing import Annotated

import cosim
from cosim.mmus.grips import PALMS
from cosim.mmus.hands import HANDS
from cosim.mmus.reach import MODELS
from dacs.scenario import fields as f
from dacs.scenario.fields import one_of
from dacs.scenario.motions.step import Maker, Motion, NameOrPoint, Reading

Hand = Annotated[str, one_of("hand", HANDS)]
Palm = Annotated[str, one_of("palm direction", PALMS)]
Model = Annotated[str, one_of("model", MODELS)]


class ReachEntry(Motion, do="reach"):
    """Bringing a palm to a point or an object."""

    target: NameOrPoint
    hand: Hand = "right"
    palm: Palm = "auto"
    duration: f.Duration | None = None
    model: Model = "procedural"

    def maker(self, reading: Reading) -> Maker:
        options = self.model_dump(include={"palm", "duration", "model"})
        return partial(cosim.Reach, reading.target("target", self.target), self.hand, **options)


class GraspEntry(Motion, do="grasp"):
    """Taking hold of an object."""

    target: str
    hand: Hand = "right"
    support: bool = False
    palm: Palm = "auto"
    duration: f.Duration | None = None
    model: Model = "procedural"

    def maker(self, reading: Reading) -> Maker:
        options = self.model_dump(include={"support", "palm", "duration", "model"})
        return partial(cosim.Grasp, reading.object("target", self.target), self.hand, **options)


class CarryEntry(Motion, do="carry"):
    """Lifting a held object to the body."""

    object: str | None = None
    duration: f.Duration | None = None

    def maker(self, reading: Reading) -> Maker:
        return partial(
            cosim.Carry, self.object and reading.object("object", self.object), self.duration
        )


class PositionEntry(Motion, do="position"):
    """Bringing a held object to a place."""

    at: f.Point | None = None
    on: str | None = None
    object: str | None = None
    duration: f.Duration | None = None

    def maker(self, reading: Reading) -> Maker:
        return partial(
            cosim.Position,
            None if self.at is None else reading.frame.point(self.at),
            on=self.on and reading.object("on", self.on),
            object=self.object and reading.object("object", self.object),
            duration=self.duration,
        )


class ReleaseEntry(Motion, do="release"):
    """Letting go."""

    hand: Hand = "both"
    duration: f.Duration | None = None

    def maker(self, reading: Reading) -> Maker:
        return partial(cosim.Release, self.hand, duration=self.duration)


class PickUpEntry(Motion, do="pick_up"):
    """Reaching, grasping and lifting."""

    target: str
    hand: Hand = "right"
    palm: Palm = "auto"

    def maker(self, reading: Reading) -> Maker:
        return partial(
            cosim.PickUp, reading.object("target", self.target), self.hand, palm=self.palm
        )
