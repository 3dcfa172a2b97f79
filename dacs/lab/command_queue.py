"""Passes UI commands from viser's thread to the simulation thread."""

from collections.abc import Callable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any


def set_value(handle: Any, value: object) -> None:
    """Give a control a value. Type checkers take viser's property to be read-only."""
    handle.value = value


class CommandQueue:
    """A thread-safe FIFO queue of the user's commands."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def later(self, call: Callable[[Any], object]) -> Callable[[Any], Any]:
        """Return a viser callback that queues `call` with the event."""

        # Viser keeps the order only of callbacks that are coroutines.
        async def callback(event: Any) -> None:
            # Without a client, it is the echo of a value that the lab has set.
            if event.client is not None:
                self._calls.put(partial(call, event))

        return callback

    def on_value(self, handle: Any, call: Callable[[Any], object]) -> None:
        """Queue `call` with each value that the user gives a control."""

        @handle.on_update  # type: ignore[untyped-decorator]
        async def _(event: Any) -> None:
            if event.client is not None:
                self._calls.put(partial(call, handle.value))

    def take(self) -> Iterator[Callable[[], object]]:
        """Remove and yield the calls queued so far."""
        for _ in range(self._calls.qsize()):
            yield self._calls.get()
