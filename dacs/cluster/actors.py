"""Drives a nervous system whose cells live in Ray actors.

Ray places, starts and monitors the actors. A Ray call costs a millisecond, so each frame's signals
go from actor to actor over ZeroMQ. When an actor fails, all roll back to the last checkpoint under
a new epoch, and the frames since then are replayed.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from functools import partial
from typing import Any, TypeVar

import zmq

from cosim import wire
from cosim.body.rig import Rig
from cosim.errors import CosimError
from dacs.circuit.buffer import SignalBuffer
from dacs.circuit.wiring import Cell
from dacs.cluster.links import Keys, Links
from dacs.cluster.status import Actor
from dacs.cluster.supervisor import Lost, Supervisor
from dacs.cluster.worker import DRIVER, NodeWorker
from dacs.nodes.view import View

_PATIENCE = 200  # poll timeout before checking that the actors are alive [ms]
_MOST_FRAMES, _MOST_BYTES = 300, 32 * 2**20  # limits on the replay log between checkpoints
_Answer = TypeVar("_Answer")


class ActorCircuit:
    """A circuit distributed over Ray actors, with the interface of `Circuit`.

    Args:
        cells: The nervous system.
        homes: For each cell, the name of its actor.
        rig: The bodies.
        rate: Frames per second.
        address: A running cluster, or None to start a local Ray.
        link_timeout: How long a frame may take before an actor is replaced [s].
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        homes: Mapping[str, str],
        rig: Rig,
        rate: float,
        address: str | None,
        link_timeout: float,
    ) -> None:
        self.buffer, self._homes, self._keys = SignalBuffer(cells, len(rig)), homes, Keys()
        self._names = list(dict.fromkeys(homes.values()))
        self._epoch = self._sent = self._frame = 0
        self._checkpoint: bytes | None = None
        self._views: list[bytes] = []
        with ExitStack() as stack:
            self._supervisor = stack.enter_context(
                Supervisor("NodeWorker", address, link_timeout, len(self._names))
            )
            self.recoveries, self._links = self._supervisor.recoveries, Links(self._keys)
            stack.callback(lambda: self._links.close())
            setup = (cells, homes, rig, rate, self._keys)
            self._supervisor.spawn(
                {name: partial(NodeWorker, name, *setup) for name in self._names}
            )
            self._with_recovery(self._begin_epoch)
            self._open = stack.pop_all()

    @property
    def actors(self) -> list[Actor]:
        """The live actors, each with the nodes that it runs."""
        return [
            replace(
                own, nodes=tuple(cell for cell, home in self._homes.items() if home == own.name)
            )
            for own in self._supervisor.actors.values()
        ]

    def step(self, view: View) -> None:
        """Advance one frame, and write every cell's output to the signal buffer."""
        self._frame = round(view.time / view.dt)
        packed = wire.pack([getattr(view, field.name) for field in fields(view)])
        failures = self._with_recovery(partial(self._make, packed))
        self._views.append(packed)
        if len(self._views) >= min(_MOST_FRAMES, _MOST_BYTES // len(packed)):
            self.save()
        if failures:
            raise CosimError(next(failures[cell] for cell in self._homes if cell in failures))

    def save(self) -> dict[str, Any]:
        """Return each cell's state by name. It is the new checkpoint too."""
        states: dict[str, Any] = {}
        for packed in self._with_recovery(partial(self._supervisor.ask, "save")).values():
            states |= wire.unpack(packed)
        outputs = {cell: self.buffer.read(cell) for cell in self._homes}
        self._checkpoint, self._views = wire.pack([states, outputs]), []
        return {cell: states[cell] for cell in self._homes}

    def load(self, states: Mapping[str, Any], outputs: Mapping[str, bytes]) -> None:
        """Roll every cell back."""
        self._checkpoint, self._views = wire.pack([states, outputs]), []
        self._with_recovery(self._begin_epoch)
        for name, data in outputs.items():
            self.buffer.write(name, data)

    def close(self) -> None:
        """End the actors, and Ray too if it was started for them."""
        self._open.close()

    def _with_recovery(self, action: Callable[[], _Answer]) -> _Answer:
        """Run an action. If an actor is lost, replace it, replay the frames and retry."""
        behind = False
        while True:
            try:
                if behind:
                    self._begin_epoch()
                    for view in self._views:
                        self._make(view)
                return action()
            except Lost as lost:
                self._supervisor.replace(lost, self._frame)
                behind = True

    def _begin_epoch(self) -> None:
        """Give all actors the checkpoint, and new sockets so that no stale message can arrive."""
        self._epoch, self._sent, supervisor = self._epoch + 1, 0, self._supervisor
        self._links.close()
        self._links = links = Links(self._keys)
        places = supervisor.ask("listen", timeout=supervisor.start_timeout)
        inboxes = {name: inbox for name, (inbox, _) in places.items()}
        supervisor.ask(
            "serve", self._epoch, inboxes, self._checkpoint, timeout=supervisor.start_timeout
        )
        self._inboxes = [links.connect(zmq.PUSH, inbox) for inbox in inboxes.values()]
        self._reports = links.connect(zmq.PULL, *(outbox for _, outbox in places.values()))

    def _make(self, view: bytes) -> dict[str, str]:
        """Run one frame on the actors, and return the error messages by cell."""
        self._sent += 1
        message = wire.pack([self._epoch, self._sent, DRIVER, view])
        for inbox in self._inboxes:
            inbox.send(message)
        waiting, failures, began = set(self._names), dict[str, str](), time.monotonic()
        while waiting:
            if not self._reports.poll(_PATIENCE):
                self._check(waiting, time.monotonic() - began)
                continue
            epoch, frame, name, report = wire.unpack(self._reports.recv())
            if (epoch, frame) == (self._epoch, self._sent):
                waiting.discard(name)
                failures |= report["failures"]
                for cell, data in report["outputs"].items():
                    self.buffer.write(cell, data)
        return failures

    def _check(self, waiting: set[str], waited: float) -> None:
        """Raise Lost for actors that have died, or that respond to Ray but stall the frame."""
        supervisor = self._supervisor
        supervisor.watch()
        # A node that is stepped for the first time may have to compile.
        most = supervisor.timeout if self._sent > 1 else supervisor.start_timeout
        if waited > most + 1.0:
            awaited = supervisor.ask("awaited", timeout=supervisor.timeout)
            late = [name for name in self._names if name in waiting]
            stuck = [name for name in late if awaited[name] == DRIVER] or late[:1]
            raise Lost(dict.fromkeys(stuck, f"made no frame in {most:g} s"))
