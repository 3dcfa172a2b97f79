"""User overrides for the automatic detection of a character's rig."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from cosim.arrays import Floats
from cosim.body.roles import ROLES
from cosim.errors import InputError, unknown
from cosim.files import is_file, read_text

UNITS = {"m": 1.0, "dm": 0.1, "cmu": 0.056444, "inch": 0.0254, "cm": 0.01, "mm": 0.001}
"""The standard units [m]."""
VERSION = 1
_KEYS = ("version", "unit", "up", "facing", "neutral", "roles", "hinges")
_FACINGS = tuple(sign + axis for axis in "xyz" for sign in "+-")
_HINGES = tuple(role for role in ROLES if role.endswith(("elbow", "knee")))


@dataclass(frozen=True)
class RigHints:
    """Overrides for rig detection. Any field that is left out is detected automatically.

    Attributes:
        unit: The file's unit: a key of UNITS, or its length [m].
        up: The file's up axis, "y" or "z".
        roles: The names of joints, by role.
        facing: The axis that the body faces in its first frame, such as "-z".
        neutral: The frame in which it stands straight, or "zero" for its zero pose.
        hinges: For an elbow or a knee, the axis about which it flexes, in the space of the
            shoulder or hip.
    """

    unit: str | float | None = None
    up: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    facing: str | None = None
    neutral: int | str | None = None
    hinges: Mapping[str, Sequence[float]] = field(default_factory=dict)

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
        if self.facing not in (None, *_FACINGS):
            raise InputError(unknown("facing", str(self.facing), _FACINGS))
        if not (self.neutral >= 0 if type(self.neutral) is int else self.neutral in (None, "zero")):
            raise InputError(f'neutral must be a frame or "zero", got {self.neutral!r:.40}')
        if not isinstance(self.hinges, Mapping) or not all(map(_is_axis, self.hinges.values())):
            raise InputError("hinges must each be an axis, as in left_knee = [1, 0, 0]")
        for role in self.hinges.keys() - _HINGES:
            raise InputError(unknown("hinge", role, _HINGES))

    @property
    def ahead(self) -> Floats | None:
        """(3,) the facing direction as a unit vector, if given."""
        if self.facing is None:
            return None
        return np.asarray(np.eye(3)["xyz".index(self.facing[1])] * int(f"{self.facing[0]}1"))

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
        return cls.read(own) if is_file(own) else cls()

    def __or__(self, other: "RigHints") -> "RigHints":
        given = {key: own for key, own in vars(other).items() if own is not None}
        given |= {"roles": {**self.roles, **other.roles}, "hinges": {**self.hinges, **other.hinges}}
        return replace(self, **given)


def _is_axis(values: object) -> bool:
    if not isinstance(values, list | tuple) or {*map(type, values)} - {int, float}:
        return False
    return len(values) == 3 and 0 < max(map(abs, values)) < 1e9 and math.isfinite(sum(values))
