"""Adds keys to the scenario format for extra senses, from the file itself or plug-ins."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field, create_model

from cosim.errors import InputError
from dacs.anatomy import registry
from dacs.anatomy.registry import Sense
from dacs.scenario import fields as f
from dacs.scenario.document import Document
from dacs.scenario.schema import SENSE_FIELD, ObjectEntry, ScenarioFile, SensesEntry, StimulusEntry
from dacs.scenario.units import Quantity

_TAKEN = {
    field.alias or name
    for entry in (ObjectEntry, StimulusEntry)
    for name, field in entry.model_fields.items()
}


def scripted_senses() -> dict[str, Sense]:
    """Return the registered senses whose names are keys of stimuli and objects."""
    found = {name: own for name, own in registry.all_of(Sense).items() if own.scripted}
    for name in found.keys() & _TAKEN:
        raise InputError(
            f"a plug-in's sense cannot be called {name!r}, which is a key of scenarios"
        )
    return found


def read_senses(document: Document) -> dict[str, Sense]:
    """Return those, and the senses that a file declares. A file's own take their place."""
    found = scripted_senses()
    declared = SensesEntry.read({"senses": document.data.get("senses")}, document).senses
    for name, entry in declared.items():
        with document.blame("senses", name):
            if name in _TAKEN or (name in registry.all_of(Sense) and name not in found):
                raise InputError(f"the name {name!r} is taken by a built-in sense or another key")
            levels = [
                quantity_of(name, entry.unit).parse(own) for own in (entry.threshold, entry.red)
            ]
            found[name] = Sense(name, entry.unit, *levels)
    return found


def quantity_of(name: str, unit: str) -> Quantity:
    """Return how a sense's values are written."""
    return Quantity(name, {unit: 1.0} if unit else {})


def file_model(senses: Mapping[str, Sense]) -> type[ScenarioFile]:
    """Return the model of a file whose stimuli and objects may have a value of some senses."""
    return _file_model(tuple((name, own.unit) for name, own in senses.items()))


@lru_cache(64)
def _file_model(senses: tuple[tuple[str, str], ...]) -> type[ScenarioFile]:
    if not senses:
        return ScenarioFile
    fields: dict[str, Any] = {
        f"{SENSE_FIELD}{k}": (
            Annotated[float, f.parsed(quantity_of(name, unit)), Field(ge=0)] | None,
            Field(None, alias=name),
        )
        for k, (name, unit) in enumerate(senses)
    }
    thing: Any = create_model(ObjectEntry.__name__, __base__=ObjectEntry, **fields)
    stimulus: Any = create_model(StimulusEntry.__name__, __base__=StimulusEntry, **fields)
    sections: dict[str, Any] = {
        "scene": (dict[f.Id, thing], {}),
        "stimuli": (dict[f.Id, stimulus], {}),
    }
    return create_model(ScenarioFile.__name__, __base__=ScenarioFile, **sections)
