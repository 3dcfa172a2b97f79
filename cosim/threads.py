"""Spreads a kernel over the cores, by rows. Rows are independent, so no result depends on it.

`OMP_NUM_THREADS` limits the number of threads. Ray sets it to 1 in its workers.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numba

Value = TypeVar("Value")
FEWEST_ROWS = 128
"""For fewer rows in each thread, waking it costs more than it saves."""


def _allowed() -> int:
    stated = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(int(stated), 1) if stated.isdecimal() else int(numba.config.NUMBA_NUM_THREADS)


THREADS = _allowed()


def by_rows(work: Callable[[slice], Value], count: int, fewest: int = 0) -> list[Value]:
    """Call `work` with slices that cover `count` rows, and return its results.

    It should call a `threaded_kernel`, with scratch arrays of its own. Give `fewest` for
    rows that each take long, in place of FEWEST_ROWS.
    """
    if (parts := min(THREADS, count // (fewest or FEWEST_ROWS))) < 2:
        return [work(slice(0, count))]
    first, *rest = (slice(*ends) for ends in pairwise(count * k // parts for k in range(parts + 1)))
    futures = [_pool(os.getpid()).submit(work, rows) for rows in rest]
    try:
        return [work(first), *(own.result() for own in futures)]
    finally:
        wait(futures)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, and so needs a pool of its own."""
    return ThreadPoolExecutor(THREADS - 1, "rows")
