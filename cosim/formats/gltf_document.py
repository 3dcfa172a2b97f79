"""Builds pygltflib's model of a document from its JSON.

pygltflib's own reader resolves a class's type hints again for every object. That takes many seconds
for an animation library, which has tens of thousands of objects.
"""

import json
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from typing import Any, Union, get_args, get_origin, get_type_hints

import pygltflib


def read_document(text: str) -> Any:
    """Return what `pygltflib.GLTF2.from_json` does."""
    document = _reader(pygltflib.GLTF2)(json.loads(text))
    for primitive in (own for mesh in document.meshes for own in mesh.primitives):
        if isinstance(primitive.attributes, dict):
            primitive.attributes = pygltflib.Attributes(**primitive.attributes)
    return document


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """Return a converter from a JSON value to a type. Keys without a field are dropped."""
    if get_origin(kind) is Union:
        return _reader(get_args(kind)[0])
    if get_origin(kind) is list:
        read = _reader(get_args(kind)[0])
        return lambda values: [read(value) for value in values]
    if get_origin(kind) is dict:
        return dict
    if kind in (bool, int, float, str):
        return kind  # type: ignore[no-any-return]
    if not (is_dataclass(kind) and isinstance(kind, type)):
        return lambda value: value
    fields = {name: _reader(own) for name, own in get_type_hints(kind).items()}

    def build(values: dict[str, Any]) -> Any:
        known = ((name, value) for name, value in values.items() if name in fields)
        return kind(**{name: None if own is None else fields[name](own) for name, own in known})

    return build
