"""Describes the public names, the commands and the scenario's keys as plain data."""

import dataclasses
import importlib
import inspect

import typer

import cosim
import dacs
from dacs.cli.main import app

PACKAGES = ("cosim", "cosim.remote", "dacs", "dacs.testing")
# Whatever else a stock motion or node has is its own business.
_BASES = (cosim.MMU, dacs.Sensor, dacs.Analyzer, dacs.Effector)
_OPEN = (*_BASES, cosim.CoSimulator, dacs.PostureEffector)


def public_names():
    """Return the parameters of every public name and member; None for what is not called."""
    found = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}:{name}"
            found[path] = parameters(value)
            if inspect.isclass(value) and (value in _OPEN or not issubclass(value, _BASES)):
                found |= {f"{path}.{key}": parameters(own) for key, own in members(value).items()}
    return found


def members(kind):
    ours = [own for own in kind.__mro__ if own.__module__.startswith(PACKAGES)]
    found = {key: getattr(kind, key) for own in ours for key in vars(own) if key[0] != "_"}
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return found | {field.name: None for field in fields if field.name[0] != "_"}


def parameters(value):
    """Return each parameter as "name", "name=default" or "name=...", after "*" if by keyword."""
    if not callable(value):
        return None
    try:
        given = inspect.signature(value).parameters.values()
    except ValueError:
        return None
    stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
    found = []
    for own in given:
        if own.kind is own.KEYWORD_ONLY and "*" not in found:
            found.append("*")
        plain = isinstance(own.default, bool | int | float | str | None)
        default = "" if own.default is own.empty else f"={own.default!r}" if plain else "=..."
        found.append(f"{stars.get(own.kind.name, '')}{own.name}{default}")
    return found


def flags(command=None, path="dacs"):
    """Return the flags and arguments of every command, with "=" after those that take a value."""
    command = command or typer.main.get_command(app)
    own = (
        name + "=" * (not getattr(option, "is_flag", False)) if name[0] == "-" else "ARGUMENT"
        for option in command.params
        for name in option.opts
    )
    found = {path: list(own)}
    for name, inner in getattr(command, "commands", {}).items():
        found |= flags(inner, f"{path} {name}")
    return found


def schema_words(schema):
    """Return every key and every listed value of a JSON Schema."""
    if isinstance(schema, list):
        return {word for own in schema for word in schema_words(own)}
    if not isinstance(schema, dict):
        return set()
    own = {*schema.get("properties", ()), *map(str, schema.get("enum", ()))}
    return own | schema_words(list(schema.values()))
