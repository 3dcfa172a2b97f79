"""Digests of all that a kernel's machine code depends on.

Numba's own cache notices changes in the kernel's file only, and not in the helpers or the constants
that it takes from other files.
"""

from collections.abc import Iterator
from enum import Enum
from functools import cache
from opcode import EXTENDED_ARG, opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from cosim.digests import digest

_LOAD_GLOBAL = opmap["LOAD_GLOBAL"]


@cache
def code_digest(function: FunctionType) -> int:
    """Return a digest of a function's bytecode, and of the functions and constants that it uses."""
    codes = list(_nested(function.__code__))
    names = [name for code in codes for name in code.co_names]
    used = [function.__globals__.get(name) for code in codes for name in _globals(code)]
    modules = [vars(own) for own in used if isinstance(own, ModuleType) and own is not np]
    used += [module[name] for module in modules for name in names if name in module]
    used += [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    used += [(code.co_code, code.co_consts, code.co_varnames) for code in codes]
    return digest(repr([names, *(_described(own) for own in used if own is not function)]), 8)


def types_digest(signature: tuple[Any, ...]) -> int:
    """Return a digest of the Numba types of a call's arguments."""
    return digest(repr([*map(_named, signature)]), 8)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for own in code.co_consts:
        if isinstance(own, CodeType):
            yield from _nested(own)


def _globals(code: CodeType) -> list[str]:
    """Return the global names that code loads. It runs at each start, so it does without `dis`."""
    found, high = set(), 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == _LOAD_GLOBAL:
            found.add(code.co_names[(high | low) >> 1])
        high = (high | low) << 8 if operation == EXTENDED_ARG else 0
    return sorted(found)


def _described(value: Any) -> object:
    """Return a form of a value whose `repr` is complete, and the same in every process."""
    match value:
        case Dispatcher():
            return code_digest(value.py_func)
        case FunctionType():
            return code_digest(value)
        case tuple():
            return getattr(value, "_fields", ()), [*map(_described, value)]
        case np.ndarray():
            return value.dtype, value.shape, value.tobytes()
        case frozenset():
            return sorted(map(repr, value))
        case Enum() | int() | float() | str() | bytes() | np.generic() | np.dtype() | None:
            return value
    return [getattr(value, name, None) for name in ("__name__", "_fields", "_field_defaults")]


def _named(type: Any) -> object:
    """A named tuple's type does not show its fields in its name."""
    return type.name, getattr(type, "fields", ()), [*map(_named, getattr(type, "types", ()))]
