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
"""The default duration of a stimulus [s]."""
IMPULSIVE = 0.02
"""The default duration of a hit that is given as an impulse [s]."""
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
    """A scripted stimulus: a value applied to a site for a time. Subclass it for a custom sense.

    Attributes:
        site: The body site, such as "right_hand".
        value: The magnitude, in the sense's unit.
        start: The start time [s]; by default the next frame.
        duration: The duration [s].
        origin: The direction it comes from: a key of ORIGINS, relative to the body's heading at the
            start, or a world-space vector. By default it acts perpendicular to the skin.
        avatar: The avatar's name; by default all.
        wave: (a, b, c, d). It is delayed by a x + b y + c z + d seconds for an avatar that started
            at (x, y, z).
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
        """Return the wave's delay [s] for avatars with (A, 3) start positions."""
        return np.asarray(np.sum(places * self.wave[:3], axis=1) + self.wave[3]).clip(min=0.0)


@dataclass(frozen=True, kw_only=True)
class SkinStimulus(Stimulus):
    """A stimulus of a named sense, such as `SkinStimulus("left_hand", 20, sense="shock")`."""

    sense: str  # type: ignore[misc]


@dataclass(frozen=True)
class Heat(Stimulus):
    """A thermal stimulus. Its value is a temperature [°C]."""

    sense = "heat"


@dataclass(frozen=True, kw_only=True)
class Hit(Stimulus):
    """An impact. Its value is a force [N], which comes from the front by default."""

    origin: str | Vec | None = "front"
    sense = "force"


@dataclass(frozen=True, kw_only=True)
class Sound(Stimulus):
    """A sudden noise. Its value is a sound level [dB].

    Attributes:
        at: The source's position [m]. If it is given, the value is the level at 1 m from the
            source, and otherwise the level at the ear.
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
    """Voluntary suppression of an arm's withdrawal reflex, with a strength from 0 to 1."""

    sense = "directive"
