"""Requests and replies, and checked access to their fields.

Compiled kernels check neither indices nor shapes, so all data from a peer is validated first.
"""

import math
from typing import Any

import numpy as np

from cosim import wire
from cosim.core.constraints import FARTHEST
from cosim.errors import CosimError, InputError

VERSION = 1
MAX_BYTES = 64 * 2**20
"""A larger message gets an error. Past four times as much, ZeroMQ drops the connection unread."""

_REQUIRED: Any = object()
_ACCEPTED = {float: "fiu", int: "iu", bool: "b"}
_KINDS = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}
_KINDS |= {bytes: "bytes", list: "a list", dict: "a map"}


class RemoteError(CosimError):
    """A peer failed, timed out, or sent an invalid reply.

    Attributes:
        code: The code in the peer's error reply, or "lost" if there was none.
    """

    def __init__(self, cause: str, code: str = "lost") -> None:
        super().__init__(cause)
        self.code = code


class MessageError(InputError):
    """A message that violates the protocol. `code` is the error code for the reply."""

    def __init__(self, cause: str, code: str = "malformed") -> None:
        super().__init__(cause)
        self.code = code


class Fields:
    """Validated access to a map from a peer. Unknown keys are ignored, and nil means absent."""

    def __init__(self, data: Any, place: str = "message") -> None:
        if type(data) is not dict:
            raise MessageError(f"{place} must be a map")
        self.data, self.place = data, place

    def __contains__(self, key: str) -> bool:
        return self.data.get(key) is not None

    def fault(self, key: object, cause: str) -> MessageError:
        """Return the error for one field."""
        return MessageError(f"{self.place}.{key!s:.80} {cause}")

    def get(self, key: str, kind: type, default: Any = _REQUIRED) -> Any:
        """Return a value of a type. A number must be finite."""
        if (value := self.data.get(key)) is None:
            return self._default(key, default)
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind or (type(value) is float and not math.isfinite(value)):
            raise self.fault(key, f"must be {_KINDS[kind]}")
        return value

    def within(self, key: str, kind: type, low: float, high: float) -> Any:
        """Return a number from `low` to `high`."""
        if not low <= (value := self.get(key, kind)) <= high:
            raise self.fault(key, f"must be from {low:g} to {high:g}")
        return value

    def map(self, key: str, default: Any = _REQUIRED) -> "Fields":
        """Return a map."""
        return Fields(self.get(key, dict, default), f"{self.place}.{key}")

    def maps(self, key: str) -> list["Fields"]:
        """Return a list of maps, which may be absent."""
        items = enumerate(self.get(key, list, ()))
        return [Fields(item, f"{self.place}.{key}[{index}]") for index, item in items]

    def texts(self, key: str, default: Any = _REQUIRED) -> Any:
        """Return a list of strings."""
        if (items := self.get(key, list, default)) and {*map(type, items)} != {str}:
            raise self.fault(key, "must be a list of texts")
        return items

    def names(self) -> list[str]:
        """Return its keys, which must be strings."""
        if not all(type(key) is str for key in self.data):
            raise MessageError(f"the keys of {self.place} must be texts")
        return list(self.data)

    def array(self, key: str, kind: type, *shape: int | None) -> Any:
        """Return an array of a shape, in which None is any length. It may hold NaN or infinity."""
        array = self._array(key, kind)
        if array.shape != shape and (
            array.ndim != len(shape)
            or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True))
        ):
            wanted = ", ".join("any" if size is None else str(size) for size in shape)
            raise self.fault(key, f"has the shape {list(array.shape)}, not [{wanted}]")
        return array

    def finite(self, key: str, *shape: int | None, below: float = FARTHEST) -> Any:
        """Return a float array whose magnitudes are all under `below`."""
        array = self.array(key, float, *shape)
        if array.size and not np.abs(array).max() < below:
            raise self.fault(key, f"must hold finite numbers below {below:g}")
        return array

    def indices(self, key: str, count: int, *shape: int | None) -> Any:
        """Return an array of whole numbers below `count`."""
        array = self.array(key, int, *shape)
        if array.size and not 0 <= array.min() <= array.max() < count:
            raise self.fault(key, f"must hold numbers from 0 to {count - 1}")
        return array

    def rows(self, key: str, kind: type, default: Any = _REQUIRED) -> Any:
        """Return one value for all rows, or an array whose shape the caller must check."""
        if key not in self:
            return self._default(key, default)
        array = self._array(key, kind)
        return array if array.ndim else array.item()

    def _array(self, key: str, kind: type) -> Any:
        if (value := self.data.get(key)) is None:
            raise self.fault(key, "is missing")
        try:
            array = np.asarray(value)
            if array.dtype.kind in _ACCEPTED[kind] or (type(value) is list and not array.size):
                return array.astype(kind, copy=False)
        except (ValueError, TypeError, OverflowError):
            pass
        raise self.fault(key, f"must be an array in which each value is {_KINDS[kind]}")

    def _default(self, key: str, default: Any) -> Any:
        if default is _REQUIRED:
            raise self.fault(key, "is missing")
        return default


def write_message(id: int | None, **content: Any) -> bytes:
    """Encode a request or a reply."""
    return _sized(wire.pack({"version": VERSION, "id": id, **content}))


def write_error(id: int | None, code: str, cause: str) -> bytes:
    """Encode the reply to a request that failed."""
    text = cause[:2000].encode(errors="backslashreplace").decode()
    return write_message(id, error={"code": code, "message": text})


def read_message(data: bytes) -> Fields:
    """Decode a request or a reply. Check its version before anything but its id."""
    _sized(data)
    try:
        return Fields(wire.unpack(data))
    except InputError as error:
        raise MessageError(str(error)) from error


def check_version(message: Fields) -> None:
    """Raise a MessageError unless the message has this protocol version."""
    if (version := message.get("version", int)) != VERSION:
        raise MessageError(f"the protocol's version is {VERSION}, not {version}", "version")


def _sized(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise MessageError(f"a message of {len(data):,} bytes; the limit is {MAX_BYTES:,}", "size")
    return data
