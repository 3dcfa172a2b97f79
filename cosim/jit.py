"""How the hot loops are compiled.

There is no fastmath, so results repeat exactly. Compiled code allocates nothing: it works on
tuples and fills its caller's buffers, which lets Numba leave out reference counting.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_helpers_changed = 0.0


class _Cache(FunctionCache):  # type: ignore[misc]
    """Loads a kernel without setting up the compiler, which would add a second to every process.

    A kernel needs none of Numba's runtime, and a miss sets the compiler up by itself.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls with Numba, and cache the result on disk if it can."""
    return _compiled(function, nogil=False)


def threaded_kernel(function: Function) -> Function:
    """Compile a kernel that lets other threads run, for `cosim.threads.by_rows`."""
    return _compiled(function, nogil=True)


def _compiled(function: Function, nogil: bool) -> Function:
    compiled = numba.njit(nogil=nogil, **_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # no folder can be written, so each process compiles for itself
        return cast(Function, compiled)
    # Numba notices changes in the kernel's own file only, not in those of its helpers.
    name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}-*.nbi"
    for index in Path(compiled.stats.cache_path).glob(name):
        with suppress(FileNotFoundError):
            if index.stat().st_mtime < _helpers_changed:
                index.unlink()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    global _helpers_changed
    _helpers_changed = max(_helpers_changed, Path(function.__code__.co_filename).stat().st_mtime)
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))
