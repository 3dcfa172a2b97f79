"""Keeps kernels' machine code on disk, in one file for each kernel and signature."""

import fcntl
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

from cosim.digests import digest
from cosim.files import replacing
from cosim.jit.dependencies import code_digest, types_digest

_folders: dict[str, Path | None] = {}


class KernelCache(NullCache):  # type: ignore[misc]
    """Takes the place of Numba's cache, and does less to load a kernel.

    It does not set up the compiler, because a kernel needs none of Numba's runtime. It parses a
    kernel's bitcode only if another kernel is compiled against it.
    """

    def __init__(self, function: Any, options: Mapping[str, Any]) -> None:
        self._function, self._options = function, sorted(options.items())
        self._name = f"{function.__module__}.{function.__qualname__}-{sys.implementation.cache_tag}"

    @property
    def cache_path(self) -> Path | None:
        """The folder that Numba would choose, or None if none can be written."""
        if (source := self._function.__code__.co_filename) not in _folders:
            try:
                locator = CompileResultCacheImpl(self._function).locator
                _folders[source] = Path(locator.get_cache_path())
            except RuntimeError:
                _folders[source] = None
        return _folders[source]

    def holds(self, signature: tuple[Any, ...]) -> bool:
        """Say whether the kernel is on disk for these argument types."""
        return self.cache_path is not None and self._file(signature).exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other process that is compiling this kernel."""
        with ExitStack() as stack:
            if self.cache_path:
                with suppress(OSError):  # without the lock, both compile it
                    file = stack.enter_context((self.cache_path / f"{self._name}.lock").open("w"))
                    fcntl.lockf(file, fcntl.LOCK_EX)
            yield

    def load_overload(self, signature: tuple[Any, ...], context: Any) -> Any:
        """Return the compiled kernel, or None."""
        if not self.holds(signature):
            return None
        try:
            stored = pickle.loads(self._file(signature).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):  # it is compiled again
            return None
        (name, kind, (code, bitcode)), entry, *rest = stored
        context.codegen()._engine._defined_symbols.add(entry.llvm_cpython_wrapper_name)
        result = CompileResult._rebuild(context, (name, kind, (code, _no_bitcode())), entry, *rest)
        result.library._get_module_for_linking = partial(llvm.parse_bitcode, bitcode)
        return result

    def save_overload(self, signature: tuple[Any, ...], result: Any) -> None:
        """Store a compiled kernel, and delete its outdated files."""
        if self.cache_path is None or result.library.has_dynamic_globals:
            return
        stored = pickle.dumps(result._replace(type_annotation="")._reduce())
        with suppress(OSError):  # a full disk need not end the run
            for old in self.cache_path.glob(f"{self._name}-*.nbc"):
                if not old.name.startswith(self._stem):
                    old.unlink(missing_ok=True)
            with replacing(self._file(signature)) as draft:
                draft.write_bytes(stored)

    @cached_property
    def _stem(self) -> str:
        source = f"{numba.__version__} {self._options} {code_digest(self._function)}"
        return f"{self._name}-{digest(source, 6):x}"

    def _file(self, signature: tuple[Any, ...]) -> Path:
        # Hosts with different processors may share the folder.
        target = f"{cpu_target.target_context.codegen().magic_tuple()} {types_digest(signature)}"
        assert self.cache_path is not None
        return self.cache_path / f"{self._stem}-{digest(target, 8):x}.nbc"


@cache
def _no_bitcode() -> bytes:
    return bytes(llvm.parse_assembly("").as_bitcode())
