"""Scripted stimuli."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from cosim.arrays import Floats
from cosim.body.rig import site_index
from cosim.body.scalar import Vec
from cosim.errors import InputError, unknown

BRIEF = 0.15
"""How long a touch lasts unless it says so [s]."""
FORCES = {"light": 80.0, "medium": 160.0, "heavy": 300.0}
"""Named forces [N]; estimates."""
ORIGINS: dict[str, Vec] = {
    "front": (0.0, 0.0, 1.0),
    "back": (0.0, 0.0, -1.0),
    "left": (1.0, 0.0, 0.0),
    "right": (-1.0, 0.0, 0.0),
    "above": (0.0, 1.0, 0.0),
    "below": (0.0, -1.0, 0.0),
}
LOUDEST = 194.0  # [dB]


@dataclass(frozen=True)
class Stimulus:
    """A value on a site for a while. Subclass it to feed a sense of your own.

    Attributes:
        site: Where, such as "right_hand".
        value: How much, in the sense's unit.
        start: When [s]; by default in the next frame.
        duration: For how long [s].
        origin: Where it comes from: a key of ORIGINS, relative to the body's heading at the
            start, or a direction in the world. By default it meets the skin squarely.
        avatar: The avatar's name; by default all.
        wave: It comes later by a x + b y + c z + d seconds to an avatar that began at x, y, z.
    """

    site: str
    value: float
    _: KW_ONLY
    start: float | None = None
    duration: float = BRIEF
    origin: str | Vec | None = None
    avatar: str | None = None
    wave: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    sense: ClassVar[str]

    def __post_init__(self) -> None:
        site_index(self.site)
        if not (math.isfinite(self.value) and 0 <= (self.start or 0) < math.inf):
            raise InputError("a stimulus needs a finite value, and a start of 0 s or later")
        if not self.duration > 0:
            raise InputError(f"a stimulus must last more than 0 s, got {self.duration:g}")
        if isinstance(self.origin, str):
            if self.origin not in ORIGINS:
                raise InputError(unknown("direction", self.origin, ORIGINS))
        elif self.origin is not None and not (
            len(self.origin) == 3 and 0 < math.hypot(*self.origin) < math.inf
        ):
            raise InputError("a direction needs three finite numbers, not all 0")

    def delays(self, places: Floats) -> Floats:
        """Return how much later it comes to avatars that began at (A, 3) places [s]."""
        return np.asarray(np.sum(places * self.wave[:3], axis=1) + self.wave[3]).clip(min=0.0)


@dataclass(frozen=True, kw_only=True)
class SkinStimulus(Stimulus):
    """A stimulus of a named sense, such as `SkinStimulus("left_hand", 20, sense="shock")`."""

    sense: str  # type: ignore[misc]


@dataclass(frozen=True)
class Heat(Stimulus):
    """A touch of something at a temperature [°C]."""

    sense = "heat"


@dataclass(frozen=True, kw_only=True)
class Hit(Stimulus):
    """A blow of a force [N], from the front unless it says otherwise."""

    origin: str | Vec | None = "front"
    sense = "force"


@dataclass(frozen=True, kw_only=True)
class Sound(Stimulus):
    """A sudden noise of a level [dB].

    Attributes:
        at: Where it is made [m]; its level is then that at 1 m. By default, that at the ear.
    """

    site: str = "head"
    at: Vec | None = None
    sense = "sound"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.value <= LOUDEST or not math.isfinite(sum(self.at or ())):
            raise InputError(f"a sound needs a level of 0 to {LOUDEST:g} dB, and a finite place")


@dataclass(frozen=True)
class Directive(Stimulus):
    """An order to the brain to keep an arm where it is, with a strength from 0 to 1."""

    sense = "directive"
