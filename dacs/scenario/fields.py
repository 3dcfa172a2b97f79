"""The field types of a scenario file, and the base class of its entries."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from cosim.body.rig import SITES, site_index
from cosim.core.conditions import Condition
from cosim.core.mmu import ID
from cosim.errors import InputError, unknown
from dacs.analyzers.brain import TEMPERAMENTS
from dacs.circuit.wiring import Latency
from dacs.scenario import units
from dacs.scenario.document import Document, Place
from dacs.simulation.distributions import KINDS, Distribution
from dacs.stimuli import FORCES


class PartError(InputError):
    """A fault in one key of the entry that is being checked."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


class Entry(BaseModel):
    """A map with known keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )
    hint: ClassVar[str] = ""  # added to the message about an unknown key

    @classmethod
    def read(cls, data: Any, document: Document, place: Place = (), unit: float = 1.0) -> Self:
        """Check part of a document whose bare lengths are in a unit [m]."""
        try:
            return cls.model_validate(data, context=unit)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            place += tuple(key for key in first["loc"] if key != "[key]")
            if isinstance(cause, PartError):
                place += (cause.key,)
            elif first["type"] == "missing":
                place, cause = place[:-1], f"the key {place[-1]!r} is missing"
            elif cause is None:
                cause = first["msg"].replace("Input should", "it should").replace(" valid ", " ")
                cause = cause.partition(" or instance")[0].replace("dictionary", "map of keys")
                cause = (
                    f"{cause.replace('a integer', 'a whole number')}, got {first['input']!r:.40}"
                )
            raise document.error(place, str(cause)) from error

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(data, dict) and cls.model_config["extra"] == "forbid":
            for key in data:
                if key not in keys:
                    raise PartError(key, unknown("key", key, keys) + cls.hint)
        return {} if data is None else data


def check_version(data: Any, known: int) -> None:
    """Refuse a file of a later version, before any of its keys is blamed."""
    if (version := data.get("version", known)) not in range(1, known + 1):
        versions = f"versions 1 to {known}" if known > 1 else "version 1"
        raise PartError("version", f"this dacs reads {versions}, not {version!r:.40}")


@dataclass(frozen=True, eq=False)
class Rule:
    """A validator, and the same in JSON Schema.

    Attributes:
        validator: What checks a value when a file is read.
        schema: Keywords to add to the type's schema, or what makes a new schema of that.
    """

    validator: AfterValidator | BeforeValidator | WrapValidator
    schema: dict[str, Any] | Callable[[dict[str, Any]], dict[str, Any]]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return self.validator.__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        plain = handler(core)
        return self.schema(plain) if callable(self.schema) else plain | self.schema


def one_of(kind: str, choices: Iterable[str]) -> Rule:
    """Allow only some names, and offer the nearest for any other."""
    known = tuple(choices)

    def check(name: str) -> str:
        if name not in known:
            raise InputError(unknown(kind, name, known))
        return name

    return Rule(AfterValidator(check), {"enum": list(known)})


def items(count: int, meaning: str) -> Rule:
    """Allow only a list of a length."""

    def check(value: Any) -> Any:
        if not (isinstance(value, list) and len(value) == count):
            raise InputError(f"expected a list of {count}: [{meaning}], got {value!r:.40}")
        return value

    keywords = {"minItems": count, "maxItems": count, "description": f"[{meaning}]"}
    return Rule(BeforeValidator(check), keywords)


def parsed(quantity: units.Quantity, parse: Callable[[Any], float] | None = None) -> Rule:
    """Allow a number with one of a quantity's units."""
    return Rule(BeforeValidator(lambda value: (parse or quantity.parse)(value)), quantity.schema())


def _length(value: Any, info: ValidationInfo) -> float:
    """Lengths stay in the file's own unit, so that the resolved scenario can be run again."""
    unit = info.context or 1.0
    number, written = units.split(value, "length")
    return units.LENGTH.parse(value) / unit if written else number


def parse_force(value: Any, bare: float | None = 1.0) -> float:
    """Read a force [N], or the name of one."""
    if isinstance(value, str) and value.isalpha():
        if value not in FORCES:
            raise InputError(unknown("force", value, FORCES))
        return FORCES[value]
    if (force := units.FORCE.parse(value, bare)) < 0:
        raise InputError(f"a force must be 0 N or more, got {force:g}")
    return force


def is_impulse(value: Any) -> bool:
    """Say whether a value is written as an impulse, such as "12 N s"."""
    return isinstance(value, str) and value.rstrip().endswith(units.IMPULSE_UNITS)


def parse_impulse(value: str) -> float:
    """Read an impulse [N s]."""
    impulse, unit = units.split(value.rpartition("N")[0], "value of an impulse")
    if unit or impulse < 0:
        raise InputError(f"an impulse is a number of 0 N s or more, got {value[:40]!r}")
    return impulse


def parse_temperature(value: Any, bare: float | None = 1.0) -> float:
    """Read a temperature [°C]."""
    if (temperature := units.TEMPERATURE.parse(value, bare)) < -273.15:
        raise InputError(f"{temperature:g} °C is below absolute zero")
    return temperature


def parse_latency(value: Any) -> Latency:
    """Read a factor on every nerve's delay, or the one time that takes their place."""
    number, unit = units.split(value, "latency")
    return Latency(0.0, units.TIME.parse(value)) if unit else Latency(number)


def _reaction_time(value: Any) -> Any:
    latency = parse_latency(value)
    return f"{latency.added:.12g} s" if latency.added else latency.factor


def _varying(number: Callable[[Any, ValidationInfo], float]) -> Rule:
    """Allow a distribution in place of a value. It is kept as a map of plain numbers."""

    def check(value: Any, single: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, dict):
            return single(value)
        plain = {
            key: [number(part, info) for part in own]
            if isinstance(own, list)
            else number(own, info)
            for key, own in value.items()
            if key in (*KINDS, "min", "max")
        }
        Distribution.read(value | plain, float)
        return plain

    def schema(single: dict[str, Any]) -> dict[str, Any]:
        # A value's bounds do not apply to a mean or a standard deviation.
        value: dict[str, Any] = {key: single[key] for key in ("type", "pattern") if key in single}
        listed = {"type": "array", "items": value, "minItems": 1}
        keys = {kind: listed | {"minItems": 2, "maxItems": 2} for kind in KINDS}
        keys |= {"choice": listed, "min": value, "max": value}
        drawn = {"type": "object", "properties": keys, "additionalProperties": False}
        return {"anyOf": [single, drawn | {"oneOf": [{"required": [kind]} for kind in KINDS]}]}

    return Rule(WrapValidator(check), schema)


def _factor(value: Any, _: object = None) -> float:
    if isinstance(value, str) and value.isalpha():
        if value not in TEMPERAMENTS:
            raise InputError(unknown("temperament", value, TEMPERAMENTS))
        return TEMPERAMENTS[value]
    if type(value) not in (int, float) or not 0 <= value <= 5:
        raise InputError(f"a temperament is a name or a factor from 0 to 5, got {value!r:.40}")
    return float(value)


def _temperament(value: Any) -> Any:
    return value if _factor(value) and isinstance(value, str) else float(value)


def _when(value: Any) -> float | str:
    is_number = type(value) in (int, float)
    when = units.TIME.parse(value) if is_number else str(value)
    Condition.parse(when)
    return when


def _site(name: str) -> str:
    site_index(name)
    return name


def _id(name: str) -> str:
    if not ID.fullmatch(name):
        raise InputError("an id has up to 64 letters, digits, _ and -, and begins with a letter")
    return name


_NUMBER_OR_TEXT = {"type": ["number", "string"]}
_TEMPERAMENT = _NUMBER_OR_TEXT | {
    "minimum": 0,
    "maximum": 5,
    "pattern": f"^({'|'.join(TEMPERAMENTS)})$",
    "examples": list(TEMPERAMENTS),
}
_SITE = {"anyOf": [{"enum": list(SITES)}, {"pattern": f"^({'|'.join(SITES)})/"}]}
_WHEN = _NUMBER_OR_TEXT | {"description": 'A time, or a condition such as "walk:end + 0.5"'}

Id = Annotated[str, AfterValidator(_id)]
Site = Annotated[str, Rule(AfterValidator(_site), _SITE)]
Length = Annotated[float, Rule(BeforeValidator(_length), units.LENGTH.schema())]
Size = Annotated[Length, Field(gt=0)]
Distance = Annotated[Length, Field(ge=0)]
Point = Annotated[list[Length], items(3, "x, y, z")]
Time = Annotated[float, parsed(units.TIME), Field(ge=0)]
Duration = Annotated[float, parsed(units.TIME), Field(gt=0)]
Speed = Annotated[float, parsed(units.SPEED)]
Mass = Annotated[float, parsed(units.MASS), Field(gt=0)]
Level = Annotated[float, parsed(units.LEVEL)]
Rate = Annotated[float, parsed(units.RATE)]
When = Annotated[float | str, Rule(BeforeValidator(_when), lambda _: dict(_WHEN))]
ReactionTime = Annotated[Any, Rule(BeforeValidator(_reaction_time), units.TIME.schema())]
_BLOW = units.Quantity(
    "force or impulse", units.FORCE.units | dict.fromkeys(units.IMPULSE_UNITS, 1)
)
Blow = Annotated[
    float, Rule(BeforeValidator(lambda value: parse_force(value)), _BLOW.schema(names=FORCES))
]
Force = Annotated[
    float, Rule(BeforeValidator(lambda value: parse_force(value)), units.FORCE.schema(names=FORCES))
]
Temperature = Annotated[float, parsed(units.TEMPERATURE, parse_temperature)]
Angle = Annotated[
    float,
    Rule(
        BeforeValidator(lambda value: units.ANGLE.parse(value, bare=None)),
        units.ANGLE.schema(bare=False),
    ),
    PlainSerializer(lambda angle: f"{math.degrees(angle):.12g} deg"),
]
AS_IT_IS = PlainSerializer(lambda value: value, return_type=Any)
# Each of these three may be a distribution, which makes its value a map.
Statures = Annotated[Size, _varying(_length), AS_IT_IS]
Times = Annotated[Time, _varying(lambda value, _: units.TIME.parse(value)), AS_IT_IS]
Temperament = Annotated[Any, Rule(BeforeValidator(_temperament), _TEMPERAMENT), _varying(_factor)]
