"""Checks a plug-in's parameters against its signature, and reads their units."""

import inspect
import math
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, create_model

from cosim.errors import InputError
from dacs.scenario import fields as f
from dacs.scenario import units
from dacs.scenario.document import Document, Place
from dacs.scenario.fields import Entry, Rule
from dacs.scenario.frame import Frame

_QUANTITIES = (
    units.LENGTH,
    units.TIME,
    units.ANGLE,
    units.FORCE,
    units.SPEED,
    units.MASS,
    units.TEMPERATURE,
)
_BY_UNIT = {unit: quantity for quantity in _QUANTITIES for unit in quantity.units}


def _in_si(value: Any) -> Any:
    """Return a number with a known unit in the internal unit, and anything else as it is."""
    with suppress(InputError):
        if isinstance(value, str) and (quantity := _BY_UNIT.get(units.split(value, "value")[1])):
            return quantity.parse(value)
    return value


Number = Annotated[float, Rule(BeforeValidator(_in_si), {"type": ["number", "string"]})]
_Anything = Annotated[Any, BeforeValidator(_in_si)]
_PLAIN: dict[Any, Any] = {
    float: Number,
    float | None: Number | None,
    int: int,
    bool: bool,
    str: str,
}
# Unit markers for lower layers, which cannot import this package's annotations.
_MARKED = ((Annotated[float, "s"], f.Time), (Annotated[float, "1"], float))
_OWN = (f.Length, f.Point, f.Time, f.Angle, f.Force, f.Speed, f.Mass, f.Temperature, f.Site)


@lru_cache(256)
def model_of(function: Callable[..., Any], skipped: int = 0) -> type[Entry]:
    """Return the entry that holds a function's parameters, but for its first few.

    One whose name begins with an underscore cannot be given in a file.
    """
    fields: dict[str, Any] = {}
    extra: Any = "forbid"
    for number, (name, own) in enumerate(list(_signature(function).parameters.items())[skipped:]):
        if own.kind is own.VAR_KEYWORD:
            extra = "allow"
        elif own.kind is not own.VAR_POSITIONAL and not name.startswith("_"):
            shown = own.default if _is_plain(own.default) else None
            field = Field(... if own.default is own.empty else shown, alias=name)
            fields[f"parameter{number}"] = (_kind_of(own), field)
    base = type(
        "Parameters", (Entry,), {"model_config": ConfigDict(extra=extra), "__module__": __name__}
    )
    model: type[Entry] = create_model("Parameters", __base__=base, **fields)
    if not fields:
        model.hint = (
            f" Parameters are the further arguments of {getattr(function, '__name__', 'it')}."
        )
    return model


def read_parameters(
    function: Callable[..., Any],
    skipped: int,
    data: Any,
    document: Document,
    place: Place,
    frame: Frame,
) -> dict[str, Any]:
    """Return the values that a file gives for a function's parameters, in the internal units."""
    entry = model_of(function, skipped).read(data, document, place, frame.unit)
    found, signature = dict(entry.model_extra or {}), _signature(function)
    for key, field in type(entry).model_fields.items():
        if key in entry.model_fields_set and (name := field.alias) is not None:
            value, kind = getattr(entry, key), _without_none(signature.parameters[name].annotation)
            if value is not None and kind in (f.Length, f.Point):
                value = frame.point(value) if kind == f.Point else value * frame.unit
            found[name] = value
    return found


@lru_cache(256)
def _signature(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function, eval_str=True)
    except NameError:  # an annotation that only a type checker imports
        return inspect.signature(function)


def _kind_of(parameter: inspect.Parameter) -> Any:
    kind = parameter.annotation
    if _without_none(kind) in _OWN:
        return kind
    for marked, own in _MARKED:
        if _without_none(kind) == marked:
            return own
    if kind is parameter.empty and isinstance(parameter.default, str | float):
        return Any if isinstance(parameter.default, str) else Number
    return next((own for plain, own in _PLAIN.items() if plain == kind), _Anything)


def _without_none(kind: Any) -> Any:
    options = typing.get_args(kind) if typing.get_origin(kind) is typing.Union else ()
    return options[0] if options[1:] == (type(None),) else kind


def _is_plain(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, int | float) and math.isfinite(value))
