"""Waiting for a message that is about to come."""

import os
import time
from collections.abc import Callable

EAGER = 0.001
"""How long to stay awake for it [s]. Waking a thread takes longer than most frames."""

_give_way = getattr(os, "sched_yield", lambda: None)


def soon(has_come: Callable[[], object]) -> bool:
    """Ask again and again for a moment, and say whether it has come."""
    until = time.perf_counter() + EAGER
    while not has_come():
        if time.perf_counter() > until:
            return False
        _give_way()
    return True
