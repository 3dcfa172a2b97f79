"""Busy-waiting for a message that is expected shortly."""

import os
import time
from collections.abc import Callable

import zmq

EAGER = 0.001
"""How long to spin [s]. Waking a thread takes longer than most frames."""

_READABLE = int(zmq.POLLIN)
_give_way = getattr(os, "sched_yield", lambda: None)


def has_message(socket: "zmq.Socket[bytes]") -> bool:
    """Return whether a message is waiting. Several times faster than `socket.poll`."""
    return bool(zmq.zmq_poll([(socket, _READABLE)], 0))


def soon(has_come: Callable[[], object]) -> bool:
    """Spin for up to EAGER seconds, and return whether the condition became true."""
    until = time.perf_counter() + EAGER
    while not has_come():
        if time.perf_counter() > until:
            return False
        _give_way()
    return True
