"""How the hot loops are compiled.

There is no fastmath, so results repeat exactly. Compiled code allocates nothing: it works on
tuples and fills its caller's buffers, which lets Numba leave out reference counting.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from cosim.jit.cache import KernelCache
from cosim.jit.precompilation import compile_expected

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_types: dict[object, Any] = {}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, py_func: Callable[..., Any], **settings: Any) -> None:
        super().__init__(py_func, **settings)
        self._cache = KernelCache(py_func, self.targetoptions)

    def typeof_pyval(self, value: Any) -> Any:
        """Remember the types of arrays. For one of records, Numba takes a millisecond."""
        if type(value) is tuple:
            found = types.BaseTuple.from_types([*map(self.typeof_pyval, value)])
            return _types.setdefault(found, found)  # the dispatcher holds no reference to it
        if type(value) is not np.ndarray:
            return super().typeof_pyval(value)
        key = (value.dtype, value.dtype.isalignedstruct, value.ndim, value.flags.num)
        if key not in _types:
            _types[key] = super().typeof_pyval(value)
        return _types[key]

    def compile(self, signature: Any) -> Any:
        if signature in self.overloads or self._cache.holds(signature):
            return super().compile(signature)
        compile_expected()
        # In this order, because the workers of another thread may be waiting for the file.
        with global_compiler_lock, self._cache.locked():
            return super().compile(signature)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls with Numba, and cache the result on disk if it can."""
    return cast(Function, _Kernel(function, targetoptions=_OPTIONS | {"nopython": True}))


def threaded_kernel(function: Function) -> Function:
    """Compile a kernel that lets other threads run, for `cosim.threads.by_rows`."""
    options = _OPTIONS | {"nopython": True, "nogil": True}
    return cast(Function, _Kernel(function, targetoptions=options))


def helper(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))
