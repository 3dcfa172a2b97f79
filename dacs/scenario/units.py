"""Numbers with units, such as "168 cm"."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from cosim.errors import InputError, unknown

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_QUANTITY = re.compile(rf"\s*({_NUMBER})\s*(\S*)\s*")
_LARGEST = 1e9


@dataclass(frozen=True)
class Quantity:
    """A kind of value.

    Attributes:
        name: Such as "length".
        units: Each unit's size in the internal unit.
        zeros: For scales that start elsewhere, their reading at the internal zero.
    """

    name: str
    units: dict[str, float]
    zeros: dict[str, float] = field(default_factory=dict)

    def parse(self, value: object, bare: float | None = 1.0) -> float:
        """Return a value in the internal unit. `bare` is the unit of a plain number, if allowed."""
        number, unit = split(value, self.name)
        if not unit:
            if bare is None and number:
                example = " or ".join(f"'{number:g}{unit}'" for unit in list(self.units)[:2])
                raise InputError(f"this {self.name} needs a unit, as in {example}")
            return number * (bare or 0.0)
        if unit not in self.units:
            raise InputError(unknown(f"{self.name} unit", unit, self.units))
        return (number - self.zeros.get(unit, 0.0)) * self.units[unit]

    def schema(self, bare: bool = True, names: Collection[str] = ()) -> dict[str, Any]:
        """Return the JSON Schema of such a value, or of one of some names."""
        escaped = (re.sub(r"[][\\^$.*+?(){}|]", r"\\\g<0>", unit) for unit in self.units)
        written = rf"{_NUMBER} *(?:{'|'.join(escaped)}){'?' * bare}"
        in_words = f"{self.name.capitalize()} in {', '.join(self.units)}"
        return {
            "description": in_words + (f"; or {', '.join(names)}" if names else ""),
            "type": ["number", "string"],
            "pattern": f"^(?:{'|'.join([written, *names])})$",
            # Zero is the same in all units.
            **({} if bare else {"anyOf": [{"type": "string"}, {"const": 0}]}),
        }


def split(value: object, name: str) -> tuple[float, str]:
    """Return a finite number and the unit that follows it, if any."""
    text = str(value)[:200]
    match = _QUANTITY.fullmatch(text) if type(value) in (int, float, str) else None
    if match is None or match[2].startswith(","):
        hint = "; write decimals with a point" if re.search(r"\d,\d", text) else ""
        raise InputError(f"a {name} must be a finite number, got {text[:40]!r}{hint}")
    if not abs(number := float(match[1])) <= _LARGEST:
        raise InputError(f"a {name} must be within ±{_LARGEST:g}, got {text[:40]!r}")
    return number, match[2]


LENGTH = Quantity("length", {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048})
TIME = Quantity("time", {"s": 1.0, "ms": 0.001, "min": 60.0})
ANGLE = Quantity("angle", {"deg": math.pi / 180, "rad": 1.0, "°": math.pi / 180})
FORCE = Quantity("force", {"N": 1.0, "kN": 1000.0, "lbf": 4.448222})
IMPULSE_UNITS = ("N s", "Ns", "N·s")
SPEED = Quantity("speed", {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704})
MASS = Quantity("mass", {"kg": 1.0, "g": 0.001, "lb": 0.45359237})
LEVEL = Quantity("sound level", {"dB": 1.0})
RATE = Quantity("rate", {"Hz": 1.0, "fps": 1.0})
TEMPERATURE = Quantity(
    "temperature",
    {"C": 1.0, "°C": 1.0, "F": 5 / 9, "°F": 5 / 9, "K": 1.0},
    {"F": 32.0, "°F": 32.0, "K": 273.15},
)
