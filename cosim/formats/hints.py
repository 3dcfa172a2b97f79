"""What a user says about a character, in place of what would be worked out."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cosim.body.roles import ROLES
from cosim.errors import InputError, unknown
from cosim.files import read_text

UNITS = {"m": 1.0, "dm": 0.1, "cmu": 0.056444, "inch": 0.0254, "cm": 0.01, "mm": 0.001}
"""The standard units [m]."""
VERSION = 1
_KEYS = ("version", "unit", "up", "roles")


@dataclass(frozen=True)
class RigHints:
    """Any of these may be left out.

    Attributes:
        unit: The file's unit: a key of UNITS, or its length [m].
        up: The file's up axis, "y" or "z".
        roles: The names of joints, by role.
    """

    unit: str | float | None = None
    up: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.unit, str) and self.unit not in UNITS:
            raise InputError(f"{unknown('unit', self.unit, UNITS)} Or give its length in metres.")
        is_length = type(self.unit) in (int, float) and 0 < float(self.unit or 0) < math.inf
        if not (self.unit is None or isinstance(self.unit, str) or is_length):
            raise InputError(f"a unit must be a length above 0, got {self.unit!r:.40}")
        if self.up not in (None, "y", "z"):
            raise InputError(unknown("up axis", str(self.up), ("y", "z")))
        if not isinstance(self.roles, Mapping) or {*map(type, self.roles.values())} - {str}:
            raise InputError('roles must each name a joint, as in left_wrist = "Hand.L"')
        for role in self.roles.keys() - ROLES:
            raise InputError(unknown("role", role, ROLES))

    @property
    def metres_per_unit(self) -> float | None:
        """The unit's length [m]."""
        return UNITS[self.unit] if isinstance(self.unit, str) else self.unit

    @classmethod
    def read(cls, path: str | Path) -> "RigHints":
        """Read a rig file."""
        text = read_text(path := Path(path), 100_000)
        try:
            data = tomllib.loads(text)
            for key in data.keys() - _KEYS:
                raise InputError(unknown("key", key, _KEYS))
            if data.pop("version", None) != VERSION:
                raise InputError(f"a rig file needs the line: version = {VERSION}")
            return cls(**data)
        except (tomllib.TOMLDecodeError, InputError) as error:
            raise InputError(str(error), path) from error

    @classmethod
    def beside(cls, path: Path) -> "RigHints":
        """Read `walk.rig.toml` for `walk.bvh`, if there is one."""
        own = path.parent / f"{path.stem}.rig.toml"
        return cls.read(own) if own.is_file() else cls()

    def __or__(self, other: "RigHints") -> "RigHints":
        return RigHints(other.unit or self.unit, other.up or self.up, {**self.roles, **other.roles})
