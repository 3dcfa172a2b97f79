"""The JSON Schema of scenario files, for completion and validation in editors.

It covers keys, names, units and bounds. Checks across entries or files are left to the loader.
"""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any, TypeAlias

from pydantic.json_schema import models_json_schema

from dacs.anatomy import registry
from dacs.anatomy.registry import Family, Sense, Tree
from dacs.scenario.fields import Entry
from dacs.scenario.motions.step import StepEntry, plugged_motions
from dacs.scenario.parameters import model_of
from dacs.scenario.schema import SHAPES, VERSION, ScenarioFile
from dacs.scenario.senses import file_model, scripted_senses
from dacs.scenario.units import ANGLE
from dacs.stimuli import ORIGINS

Schema: TypeAlias = dict[str, Any]
_HOME = "#/definitions/"
_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_TEXT, _NULL = {"type": "string"}, {"type": "null"}
_NAME = _TEXT | {"pattern": "^[^0-9.+-]"}
_DIRECTION = {"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 3}


def scenario_schema() -> Schema:
    """Return the schema, in draft 7. All that plug-ins have added is in it."""
    models: list[type[Entry]] = [file_model(scripted_senses()), *StepEntry.kinds.values()]
    _, found = models_json_schema(
        [(model, "validation") for model in models], ref_template=f"{_HOME}{{model}}"
    )
    entries = {name: _tidied(own) for name, own in found["$defs"].items()}
    _add_short_forms(entries)
    _add_choices(entries)
    _add_nerves(entries)
    for entry in entries.values():
        if not {"required", "anyOf"} & entry.keys():
            entry["type"] = ["object", "null"]  # as in `worker:`, with nothing after it
    file = entries.pop(ScenarioFile.__name__)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "dacs scenario",
        **file,
        "description": f"A scenario of dacs, up to version {VERSION}.",
        **_declared_senses(entries),
        "definitions": entries,
    }


def _tidied(schema: Schema) -> Schema:
    """Drop titles, which repeat the keys, and give the bounds of parsed values their keywords."""
    tidied = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            value = {key: _tidied(own) for key, own in value.items()}
        elif keyword == "anyOf":
            value = [_tidied(own) for own in value]
        elif keyword in ("items", "additionalProperties") and isinstance(value, dict):
            value = _tidied(value)
        if keyword != "title" and (keyword, value) != ("default", None):
            tidied[_BOUNDS.get(keyword, keyword)] = value
    return tidied


def _add_short_forms(entries: dict[str, Schema]) -> None:
    """Allow what validators take beside a key's own type: one item for a list, and the like."""
    file, story, route, stimulus = (
        entries[name]["properties"]
        for name in ("ScenarioFile", "StoryEntry", "RouteEntry", "StimulusEntry")
    )
    motions = {do: entries[kind.__name__]["properties"] for do, kind in StepEntry.kinds.items()}
    walk, act = motions["walk"], story["acts"]["additionalProperties"]
    times = file["inputs"]["additionalProperties"]
    for listed in (times, file["playerml"], route["from"], motions["swing"]["arcs"]):
        _widen(listed, listed["items"])
    _widen(walk["speed"], walk["speed"]["anyOf"][0]["items"])
    _widen(route["to"], _TEXT, {"type": "array", "items": _TEXT})
    for target in (walk["to"], *(motions[do]["target"] for do in ("reach", "gaze", "point"))):
        _widen(target, _TEXT)
    for key in ("facing", "heading"):
        _widen(walk[key], ANGLE.schema(bare=False), _NAME)
    stimulus["from"] = {"anyOf": [{"enum": [*ORIGINS]}, _DIRECTION, _NULL]}
    sections = [file["stimuli"], file["plan"], file["inputs"], file["senses"], story["routes"], act]
    for section in sections:
        _widen(section["additionalProperties"], _NULL)  # which leaves that entry out
    for section in (*sections, file["avatars"], file["scene"], story["acts"]):
        section["type"] = ["object", "null"]


def _add_choices(entries: dict[str, Schema]) -> None:
    """Add what depends on another key, or on the plug-ins."""
    file, step = entries["ScenarioFile"], entries["StepEntry"]
    file["properties"]["version"] = {"enum": list(range(1, VERSION + 1))}
    needs = {
        "ScenarioFile": ("avatars", "playerml"),
        "ObjectEntry": SHAPES,
        "StimulusEntry": ("heat", "hit", "sound", "site"),
    }
    for name, keys in needs.items():
        entries[name]["anyOf"] = [{"required": [key]} for key in keys]
    kinds = dict(sorted(StepEntry.kinds.items()))
    common = StepEntry.model_fields
    step["properties"]["do"] = {"enum": [*kinds, *plugged_motions()]}
    step["allOf"] = []
    for do, kind in kinds.items():
        is_kind = {"properties": {"do": {"const": do}}, "required": ["do"]}
        step["allOf"].append({"if": is_kind, "then": {"$ref": f"{_HOME}{kind.__name__}"}})
        # The common step schema already defines these keys.
        entries[kind.__name__]["properties"] |= dict.fromkeys(common, True)
    for do, load in plugged_motions().items():
        own = _parameters(load(), 0)
        own["properties"] |= dict.fromkeys(common, True)
        step["allOf"].append(
            {"if": {"properties": {"do": {"const": do}}, "required": ["do"]}, "then": own}
        )


def _add_nerves(entries: dict[str, Schema]) -> None:
    """Add the registered families and trees, and the parameters of those that are not built in."""
    avatar, trees = entries["AvatarEntry"], registry.all_of(Tree)
    keys, makers = avatar["properties"], {}
    for key, kind in (("senses", Sense), ("reflexes", Family)):
        keys[key] = {
            "type": ["array", "null"],
            "items": _TEXT,
            "default": registry.defaults(kind, True),
        }
    keys["nerves"] = {"enum": [*trees, None]}
    # A custom nervous system has its own reflex families.
    avatar["if"] = {"type": "object", "required": ["nerves"]}
    avatar["else"] = {"properties": {"reflexes": {"items": {"enum": [*registry.all_of(Family)]}}}}
    for own in registry.added():
        if make := getattr(own, "grafts", None) or getattr(own, "sensor", None):
            makers[own.name] = _parameters(make, 1)
    keys["parameters"]["properties"] = makers | {
        n: _parameters(t.build, 0) for n, t in trees.items()
    }


def _parameters(make: Callable[..., Any], skipped: int) -> Schema:
    return _tidied(model_of(make, skipped).model_json_schema())


def _declared_senses(entries: dict[str, Schema]) -> Schema:
    """Return the rule that only a file with `senses` has further keys and names of senses."""
    strict: Schema = {}
    for section, name in (("scene", "ObjectEntry"), ("stimuli", "StimulusEntry")):
        entries[name]["additionalProperties"] = {"type": ["number", "string", "null"]}
        strict[section] = {"propertyNames": {"enum": [*entries[name]["properties"]]}}
    kinds = ("heat", "hit", "sound", *scripted_senses())
    strict["stimuli"]["anyOf"] = [{"required": [key]} for key in kinds]
    plugged = sorted(entry_points(group="dacs.sensors").names)
    senses = {"items": {"enum": [*registry.all_of(Sense), *plugged]}}
    strict["avatars"] = {"properties": {"senses": senses}}
    sections = {key: {"additionalProperties": own} for key, own in strict.items()}
    return {"if": {"required": ["senses"]}, "else": {"properties": sections}}


def _widen(schema: Schema, *others: Schema) -> None:
    forms = {key: schema.pop(key) for key in [*schema] if key != "default"}
    schema["anyOf"] = [*(forms["anyOf"] if [*forms] == ["anyOf"] else [forms]), *others]
