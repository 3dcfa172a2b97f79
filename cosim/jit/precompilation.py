"""Compiles the kernels that a run will need on all cores, when the first of them is missing.

A kernel's signature is known only once it is called. So a forked process rehearses the run with the
missing kernels as plain Python, and notes their calls. A pool then compiles them into the cache.
"""

import io
import multiprocessing
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from pkgutil import resolve_name
from typing import Any, TypeAlias

from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from cosim import threads
from cosim.jit.cache import KernelCache

Rehearsal: TypeAlias = Callable[[], object]
Signatures: TypeAlias = dict[str, list[tuple[Any, ...]]]
"""The argument types of kernels, by "module:name"."""
ProgressBar: TypeAlias = Callable[[], AbstractContextManager[Callable[[int, int], object]]]
"""Opens a bar, and yields what tells it how many kernels are done, and of how many."""

_PATIENCE = 600.0  # [s]; a pool waits for ever for a worker that was killed
_expected: ContextVar[Sequence[Rehearsal]] = ContextVar("rehearsals", default=())
progress_bar: ContextVar[ProgressBar] = ContextVar("bar", default=lambda: nullcontext(max))
_rehearsals: list[Rehearsal] = []  # in a worker


def expect(*rehearsals: Rehearsal) -> None:
    """Give short trials that call the kernels which this thread needs next.

    They run only if a kernel is missing. They must have no effect outside their process.
    """
    _expected.set(rehearsals)


def compile_expected() -> None:
    """Compile what the expected rehearsals call, once. What they miss is compiled on demand."""
    rehearsals = _expected.get()
    _expected.set(())
    if not rehearsals or threads.THREADS < 2 or multiprocessing.current_process().daemon:
        return
    # With the lock, no other thread is inside the compiler when the workers are forked.
    with (
        suppress(OSError, multiprocessing.TimeoutError),
        global_compiler_lock,
        multiprocessing.get_context("fork").Pool(threads.THREADS, _enlist, [rehearsals]) as pool,
        progress_bar.get()() as show,
    ):
        missing: Signatures = {}
        for found in pool.map_async(_rehearse, range(len(rehearsals)), 1).get(_PATIENCE):
            for name, signatures in found.items():
                missing[name] = [*dict.fromkeys(missing.get(name, []) + signatures)]
        finished = pool.imap_unordered(_compile, missing.items())
        for done in range(len(missing)):
            show(done, len(missing))
            finished.next(_PATIENCE)


def missing_kernels(rehearsal: Rehearsal) -> Signatures:
    """Run a rehearsal with the kernels that are not cached as plain Python, and return those."""
    missing: Signatures = {}
    dispatcher: Any = Dispatcher
    load, is_inside = dispatcher._compile_for_args, False

    def call(kernel: Any, *arguments: object) -> Any:
        nonlocal is_inside
        is_inside = True
        try:
            return kernel.py_func(*arguments)
        finally:
            is_inside = False

    def interpret(kernel: Any, *arguments: object) -> Any:
        if is_inside:  # it will be compiled with the kernel that calls it
            return kernel.py_func
        cache, signature = kernel._cache, tuple(map(kernel.typeof_pyval, arguments))
        is_shared = isinstance(cache, KernelCache) and cache.cache_path
        if not is_shared or "<" in kernel.__qualname__ or cache.holds(signature):
            return load(kernel, *arguments)
        signatures = missing.setdefault(f"{kernel.__module__}:{kernel.__qualname__}", [])
        if signature not in signatures:
            signatures.append(signature)
        return partial(call, kernel)

    dispatcher._compile_for_args = interpret
    try:
        with suppress(Exception):  # the run itself meets any error, and reports it
            rehearsal()
    finally:
        dispatcher._compile_for_args = load
    return missing


def _enlist(rehearsals: Sequence[Rehearsal]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stdout = sys.stderr = io.StringIO()  # the run itself prints what there is to say
    _rehearsals[:], threads.THREADS = rehearsals, 1


def _rehearse(number: int) -> Signatures:
    return missing_kernels(_rehearsals[number])


def _compile(task: tuple[str, list[tuple[Any, ...]]]) -> None:
    with suppress(Exception):  # the run itself meets any error, and reports it
        for signature in task[1]:
            resolve_name(task[0]).compile(signature)
