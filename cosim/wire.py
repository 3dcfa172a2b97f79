"""Scalars, lists, maps and arrays as msgpack: signals, remote calls and checkpoints.

An array is extension type 1, whose body is the msgpack list `[dtype, shape, bytes]`. The dtype
is JSON in NumPy's `descr` notation. A tuple is extension type 2 in front of its items, in a list.
Nothing is pickled.
"""

import json
import math
import re
import zlib
from functools import lru_cache
from typing import Any

import msgpack
import numpy as np

from cosim.errors import InputError

_ARRAY = 1
_NUMBER = re.compile(r"<[iuf][248]|<c(8|16)|\|[biu]1|<U[0-9]{1,4}")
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
    except (ValueError, TypeError, RecursionError, OverflowError, msgpack.UnpackException) as error:
        raise InputError(f"not a valid message: {error}") from error


def seal(format: int, value: Any) -> bytes:
    """Encode a value to be stored, with the version of its format and a checksum."""
    body = pack(value)
    return pack({"format": format, "crc32": zlib.crc32(body), "body": body})


def unseal(format: int, data: bytes, what: str, oldest: int | None = None) -> Any:
    """Decode what `seal` wrote in a format from `oldest` to `format`. Errors call it `what`."""
    outer = unpack(data)
    if not isinstance(outer, dict) or not isinstance(body := outer.get("body"), bytes):
        raise InputError(f"not {what}")
    if type(outer.get("format")) is not int or not (oldest or format) <= outer["format"] <= format:
        raise InputError(f"not {what} of format {format}")
    if type(outer.get("crc32")) is not int or outer["crc32"] != zlib.crc32(body):
        raise InputError(f"{what} is damaged")
    return unpack(body)


def _pack_other(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return msgpack.ExtType._make((_ARRAY, _header(value.dtype, value.shape) + value.tobytes()))
    if type(value) is tuple:
        return [_TUPLE, *value]
    if isinstance(value, np.number | np.bool_):
        return value.item()
    raise TypeError(f"cannot store a value of type {type(value).__name__}")


def _unpack_list(items: list[Any]) -> Any:
    return tuple(items[1:]) if items and items[0] is _TUPLE else items


def _unpack_array(code: int, data: bytes) -> Any:
    if code == _TUPLE.code:
        return _TUPLE
    if code != _ARRAY:
        raise ValueError(f"unknown extension type {code}")
    description, shape, content = msgpack.unpackb(data)
    return np.frombuffer(bytearray(content), _dtype(description)).reshape(shape)


@lru_cache(maxsize=1024)
def _header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    """Return an array's body up to its bytes."""
    if dtype.kind not in "biufcUV" or dtype.hasobject:
        raise TypeError(f"cannot store an array of {dtype}")
    size, description = dtype.itemsize * math.prod(shape), np.lib.format.dtype_to_descr(dtype)
    body: bytes = msgpack.packb([json.dumps(description), shape, bytes(size)])
    return body[: len(body) - size]


@lru_cache(maxsize=256)
def _dtype(description: str) -> np.dtype[Any]:
    return _plain(json.loads(description))


def _plain(description: Any) -> np.dtype[Any]:
    """Build a dtype of plain numbers, or of named fields of such."""
    if isinstance(description, str):
        if not _NUMBER.fullmatch(description):
            raise ValueError(f"no array may have the type {description[:20]!r}")
        return np.dtype(description)
    return np.dtype([(name, _plain(own), *map(tuple, shape)) for name, own, *shape in description])
