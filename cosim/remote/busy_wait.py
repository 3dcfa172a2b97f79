"""Waiting for a message that is about to come."""

import os
import time
from collections.abc import Callable

import zmq

EAGER = 0.001
"""How long to stay awake for it [s]. Waking a thread takes longer than most frames."""

_READABLE = int(zmq.POLLIN)
_give_way = getattr(os, "sched_yield", lambda: None)


def has_message(socket: "zmq.Socket[bytes]") -> bool:
    """Say so at once, and several times faster than `socket.poll`."""
    return bool(zmq.zmq_poll([(socket, _READABLE)], 0))


def soon(has_come: Callable[[], object]) -> bool:
    """Ask again and again for a moment, and say whether it has come."""
    until = time.perf_counter() + EAGER
    while not has_come():
        if time.perf_counter() > until:
            return False
        _give_way()
    return True
