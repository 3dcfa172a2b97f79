"""MMU description files, which declare the MMUs that a server offers."""

import importlib
import importlib.util
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from cosim.core.mmu import ID, MMU, Instruction
from cosim.errors import InputError, unknown
from cosim.files import read_text
from cosim.remote.bodies import read_clip
from cosim.remote.messages import Fields
from cosim.remote.states import READS, read_instruction

PATTERN = "*.mmu.json"
MAX_INSTRUCTIONS, MAX_DEPTH = 2_000, 50
_MOST_BYTES = 2**20
_PLAIN = {"number": float, "integer": int, "boolean": bool, "text": str, "list": list, "map": dict}
_STRICT = ConfigDict(extra="forbid", frozen=True, strict=True)


class Parameter(BaseModel):
    """One argument of an MMU's constructor."""

    model_config = _STRICT

    type: Literal[
        "number", "integer", "boolean", "text", "list", "map", "array", "clip", "plan", "any"
    ]
    description: str = ""
    required: bool = False


class Description(BaseModel):
    """The description of an MMU that a server offers, read from a `*.mmu.json` file.

    Attributes:
        entry: Its factory: "file.py:Class" beside the description, or "package.module:Class".
        reads: The optional parts of the state that it needs.
    """

    model_config = _STRICT

    format: Literal[1]
    name: Annotated[str, Field(pattern=f"^{ID.pattern}$")]
    entry: Annotated[str, Field(pattern=r"^.+:\w+$", exclude=True)]
    description: str = ""
    version: str = ""
    author: str = ""
    parameters: dict[str, Parameter] = {}
    events: list[str] = []
    reads: list[Literal[READS]] = list(READS)  # type: ignore[valid-type]
    _make: Callable[..., MMU] = PrivateAttr()

    @staticmethod
    def read(path: Path) -> "Description":
        """Read a description, and import the code that it names."""
        try:
            described = Description.model_validate(json.loads(read_text(path, _MOST_BYTES)))
        except json.JSONDecodeError as error:
            raise InputError(f"this is not JSON: {error.msg}", path, error.lineno) from error
        except RecursionError as error:
            raise InputError("it is nested too deeply", path) from error
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the file"
            raise InputError(f"{place}: {first['msg']}", path) from error
        try:
            described._make = _load(described.entry, path.parent)
        except Exception as error:
            raise InputError(f"entry: cannot load {described.entry}: {error!r}", path) from error
        return described


def read_descriptions(*places: str | Path) -> list[Description]:
    """Read MMU descriptions from files, and from folders recursively."""
    paths = []
    for place in map(Path, places):
        if not (found := sorted(place.rglob(PATTERN)) if place.is_dir() else [place]):
            raise InputError(f"there is no {PATTERN} file in this folder or below it", place)
        paths += found
    return [Description.read(path) for path in dict.fromkeys(paths)]


class Catalogue:
    """The built-in and additional MMUs, by name. Clients can name only these, never code."""

    def __init__(self, more: Iterable[Description] = ()) -> None:
        self.descriptions: dict[str, Description] = {}
        for own in (*read_descriptions(Path(__file__).with_name("stock")), *more):
            if self.descriptions.setdefault(own.name, own) is not own:
                raise InputError(f"two MMUs are called {own.name!r}")

    def make(self, fields: Fields, depth: int = 0) -> MMU:
        """Make the MMU that a message names with its parameters."""
        name, given = fields.get("mmu", str), fields.map("parameters", {})
        if name not in self.descriptions:
            raise InputError(unknown("MMU", name, self.descriptions))
        described = self.descriptions[name]
        if extra := [key for key in given.names() if key not in described.parameters]:
            raise InputError(f"{name} has {unknown('parameter', extra[0], described.parameters)}")
        parameters: Mapping[str, Any] = {
            key: self._value(Fields(given.data, name), key, own.type, depth)
            for key, own in described.parameters.items()
            if own.required or key in given
        }
        try:
            mmu = described._make(**parameters)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name}: {error}") from error
        if not isinstance(mmu, MMU):
            raise InputError(f"the entry of {name} makes a {type(mmu).__name__}, not an MMU")
        return mmu

    def instruction(self, fields: Fields, depth: int = 0) -> Instruction:
        """Make an instruction of a served co-simulator."""
        return read_instruction(fields, self.make(fields, depth))

    def _value(self, given: Fields, key: str, kind: str, depth: int) -> Any:
        if kind in _PLAIN:
            return given.get(key, _PLAIN[kind])
        if kind == "any":
            return given.data.get(key)
        if kind == "array":
            return given.rows(key, float)
        if kind == "clip":
            return read_clip(given.map(key))
        if len(given.get(key, list)) > MAX_INSTRUCTIONS or depth >= MAX_DEPTH:
            raise given.fault(key, f"may have {MAX_INSTRUCTIONS:,} items, nested {MAX_DEPTH} deep")
        return [self.instruction(own, depth + 1) for own in given.maps(key)]


def _load(entry: str, folder: Path) -> Any:
    home, _, name = entry.rpartition(":")
    if not home.endswith(".py"):
        return getattr(importlib.import_module(home), name)
    path = (folder / home).resolve()
    if (key := f"served:{path}") not in sys.modules:
        spec = importlib.util.spec_from_file_location(key, path)
        assert spec is not None
        assert spec.loader is not None
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # so that it can import the modules beside it
        sys.modules[key] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[key])
        except BaseException:
            del sys.modules[key]
            raise
    return getattr(sys.modules[key], name)
