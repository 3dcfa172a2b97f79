"""Scheduled changes to scene objects."""

import math
from dataclasses import KW_ONLY, dataclass

from cosim.arrays import Records
from cosim.body.scalar import Vec
from cosim.errors import InputError, unknown
from cosim.scene.materials import MATERIALS
from cosim.scene.shapes import FASTEST

NO_MATERIAL = "none"


@dataclass(frozen=True)
class TimedChange:
    """New values for an object, from the first frame at or after a time [s]. None keeps a value.

    Attributes:
        temperature: [°C].
        material: One of MATERIALS, or "none".
        at: The position that it is teleported to [m].
        velocity: With which it is thrown [m/s].
    """

    time: float
    _: KW_ONLY
    temperature: float | None = None
    material: str | None = None
    at: Vec | None = None
    velocity: Vec | None = None

    def __post_init__(self) -> None:
        numbers = (self.time, self.temperature or 0.0, *(self.at or ()))
        if not all(map(math.isfinite, numbers)) or self.time < 0:
            raise InputError("a change needs finite numbers, and a time of 0 s or later")
        if self.material not in (None, NO_MATERIAL, *MATERIALS):
            raise InputError(unknown("material", self.material, [*MATERIALS, NO_MATERIAL]))
        if not math.hypot(*self.velocity or ()) < FASTEST:
            raise InputError(f"a throw needs under {FASTEST:g} m/s")

    @property
    def moves(self) -> bool:
        """Whether it teleports or throws the object."""
        return self.at is not None or self.velocity is not None

    def apply(self, solids: Records) -> None:
        """Change the object's (W,) SOLID records. What is held stays in the hand."""
        if self.temperature is not None:
            solids["temperature"] = self.temperature
        if self.material is not None:
            solids["effusivity"], solids["emissivity"] = MATERIALS.get(self.material, (0.0, 0.0))
        if not self.moves:
            return
        free = solids["holder"] == 0
        if self.at is not None:
            # Reset the previous transform, so that the teleport causes no impact velocity.
            solids["transform"][free, 4:] = self.at
            solids["was"][free] = solids["transform"][free]
        solids["flying"][free], solids["thrown_at"][free] = self.velocity is not None, self.time
        solids["velocity"][free], solids["fall"][free] = self.velocity or 0.0, 0.0
