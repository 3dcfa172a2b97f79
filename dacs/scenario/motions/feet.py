"""Entries that move the whole body."""

from functools import partial
from typing import Annotated, Any

from pydantic import WrapValidator

import cosim
from cosim.mmus.step import DIRECTIONS
from dacs.scenario import fields as f
from dacs.scenario import units
from dacs.scenario.fields import one_of
from dacs.scenario.motions.step import Maker, Motion, NameOrPoint, Reading


def _angle_or_target(value: Any, target: Any) -> Any:
    """A name begins with a letter, and an angle does not."""
    if isinstance(value, list) or str(value)[:1].isalpha():
        return target(value)
    units.ANGLE.parse(value, bare=None)
    return value


class WalkEntry(Motion, do="walk"):
    """Walking or running."""

    to: NameOrPoint | None = None
    path: list[f.Point] | None = None
    by: f.Point | None = None
    speed: f.Speed | None = None
    facing: Annotated[NameOrPoint, WrapValidator(_angle_or_target)] | None = None
    distance: f.Distance | None = None

    def maker(self, reading: Reading) -> Maker:
        facing: Any = self.facing
        if isinstance(facing, str) and not facing[:1].isalpha():
            facing = units.ANGLE.parse(facing, bare=None)
        elif facing is not None:
            facing = reading.target("facing", facing)
        return partial(
            cosim.Walk,
            None if self.to is None else reading.target("to", self.to),
            path=None if self.path is None else [reading.frame.point(own) for own in self.path],
            by=None if self.by is None else reading.frame.point(self.by),
            speed=self.speed,
            facing=facing,
            distance=reading.length(self.distance),
        )


class SideStepEntry(Motion, do="step"):
    """Stepping in any direction, or turning on the spot."""

    direction: Annotated[str, one_of("direction", DIRECTIONS)] = "front"
    distance: f.Distance | None = None
    turn: f.Angle = 0.0

    def maker(self, reading: Reading) -> Maker:
        return partial(cosim.Step, self.direction, reading.length(self.distance), self.turn)


class JumpEntry(Motion, do="jump"):
    """Jumping with both feet."""

    height: f.Size | None = None
    distance: f.Distance | None = None

    def maker(self, reading: Reading) -> Maker:
        given = self.model_dump(include={"height", "distance"}, exclude_none=True)
        return partial(cosim.Jump, **{key: own * reading.frame.unit for key, own in given.items()})


class CrouchEntry(Motion, do="crouch"):
    """Crouching."""

    depth: f.Size | None = None
    duration: f.Duration | None = None
    ease: f.Duration = 0.8

    def maker(self, reading: Reading) -> Maker:
        depth = {} if self.depth is None else {"depth": self.depth * reading.frame.unit}
        return partial(cosim.Crouch, **depth, duration=self.duration, ease=self.ease)
