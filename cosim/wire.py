"""Scalars, lists, maps and arrays as msgpack: signals, remote calls and checkpoints.

An array is extension type 1, whose body is the msgpack list `[dtype, shape, bytes]`. The dtype
is JSON in NumPy's `descr` notation. A tuple is extension type 2 in front of its items, in a list.
Nothing is pickled.
"""

import json
from functools import lru_cache
from typing import Any

import msgpack
import numpy as np

from cosim.errors import InputError

_ARRAY = 1
_TUPLE = msgpack.ExtType(2, b"")


def pack(value: Any) -> bytes:
    """Encode a value, or raise TypeError if it holds anything but plain data."""
    return bytes(msgpack.packb(value, default=_pack_other, strict_types=True))


def unpack(data: bytes) -> Any:
    """Decode what `pack` wrote. Arrays are writable copies."""
    try:
        return msgpack.unpackb(
            data, ext_hook=_unpack_array, list_hook=_unpack_list, strict_map_key=False
        )
    except (ValueError, TypeError, RecursionError, msgpack.UnpackException) as error:
        raise InputError(f"not a valid message: {error}") from error


def _pack_other(value: Any) -> Any:
    if type(value) is tuple:
        return [_TUPLE, *value]
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"cannot store a value of type {type(value).__name__}")
    body = [_describe(value.dtype), value.shape, value.tobytes()]
    return msgpack.ExtType(_ARRAY, msgpack.packb(body))


def _unpack_list(items: list[Any]) -> Any:
    return tuple(items[1:]) if items and items[0] is _TUPLE else items


def _unpack_array(code: int, data: bytes) -> Any:
    if code == _TUPLE.code:
        return _TUPLE
    if code != _ARRAY:
        raise ValueError(f"unknown extension type {code}")
    description, shape, content = msgpack.unpackb(data)
    return np.frombuffer(bytearray(content), _dtype(description)).reshape(shape)


@lru_cache(maxsize=256)
def _describe(dtype: np.dtype[Any]) -> str:
    return json.dumps(np.lib.format.dtype_to_descr(dtype))


@lru_cache(maxsize=256)
def _dtype(description: str) -> np.dtype[Any]:
    return np.lib.format.descr_to_dtype(json.loads(description))
