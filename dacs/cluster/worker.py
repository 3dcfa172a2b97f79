"""The worker that runs part of a nervous system inside one Ray actor.

Every message is `[epoch, frame, sender, content]`. The driver sends the view, each cell sends its
output to the workers that need it, and each worker ends the frame with a report to the driver.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import zmq

from cosim import wire
from cosim.body.rig import Rig
from dacs.circuit.circuit import Circuit
from dacs.circuit.wiring import Cell
from dacs.cluster.links import Keys, Links, Socket
from dacs.nodes.view import View

DRIVER = ""
_GLANCE = 100  # how often a waiting worker checks whether its epoch is over [ms]


class _OverError(Exception):
    """The epoch has ended."""


class NodeWorker:
    """Runs some cells of a nervous system on a thread, so that Ray calls are not blocked."""

    def __init__(
        self,
        name: str,
        cells: Sequence[Cell],
        homes: Mapping[str, str],
        rig: Rig,
        rate: float,
        keys: Keys,
    ) -> None:
        """Get ready to run the cells whose home is `name`."""
        self._name, self._cells, self._homes, self._keys = name, cells, homes, keys
        self._own = [cell for cell, home in homes.items() if home == name]
        self._new_circuit: Callable[[], Circuit] = lambda: Circuit(cells, rig, rate, self._own)
        self._links, self._awaited, self._over = Links(keys), DRIVER, False
        self._thread: threading.Thread | None = None
        self._between_frames = threading.Lock()

    def listen(self) -> tuple[str, str]:
        """End the epoch, and return the addresses of a new inbox and outbox on this host."""
        import ray

        self._over = True
        if self._thread:
            self._thread.join()
        self._links.close()
        self._links, host = Links(self._keys), ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
        self._inbox, inbox = self._links.listen(zmq.PULL, host)
        self._outbox, outbox = self._links.listen(zmq.PUSH, host)
        self._inbox.rcvtimeo = self._outbox.sndtimeo = _GLANCE
        return inbox, outbox

    def serve(self, epoch: int, inboxes: Mapping[str, str], checkpoint: bytes | None) -> None:
        """Begin an epoch, from the packed states and outputs of all cells or from the start."""
        self._circuit = self._new_circuit()
        if checkpoint is not None:
            self._circuit.load(*wire.unpack(checkpoint))
        sockets: dict[str, Socket] = {}
        self._hearers: dict[str, list[Socket]] = {cell: [] for cell in self._own}
        for cell in self._cells:
            home = self._homes[cell.name]
            for link in cell.below + cell.late:
                if link.source in self._hearers and home != self._name:
                    if home not in sockets:
                        sockets[home] = self._links.connect(zmq.PUSH, inboxes[home])
                    if sockets[home] not in self._hearers[link.source]:
                        self._hearers[link.source].append(sockets[home])
        self._mail: dict[tuple[int, str], Any] = {}
        self._epoch, self._over, self._awaited = epoch, False, DRIVER
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def awaited(self) -> str:
        """Return the cell whose output it is waiting for, if any."""
        return self._awaited

    def save(self) -> bytes:
        """Return the state of its cells."""
        with self._between_frames:
            return wire.pack(self._circuit.save())

    def _serve(self) -> None:
        frame = 0
        with suppress(_OverError):
            while True:
                view = View(*wire.unpack(self._take(frame := frame + 1, DRIVER)))
                with self._between_frames:
                    report = self._frame(frame, view)
                    self._mail = {key: own for key, own in self._mail.items() if key[0] > frame}
                self._patiently(
                    self._outbox.send, wire.pack([self._epoch, frame, self._name, report])
                )

    def _frame(self, frame: int, view: View) -> dict[str, Any]:
        """Step each cell. One that fails still sends, so that no other worker is left waiting."""
        buffer, outputs, failures = self._circuit.buffer, {}, {}
        self._circuit.begin_frame(view)
        for runner in self._circuit.runners:
            name = runner.cell.name
            for link in runner.cell.below:
                self._hear(frame, link.source)
            try:
                runner.step(view)
            except Exception as error:
                failures[name] = str(error)
            outputs[name] = buffer.read(name)
            for socket in self._hearers[name]:
                socket.send(wire.pack([self._epoch, frame, name, outputs[name]]))
        for runner in self._circuit.runners:
            for link in runner.cell.late:
                self._hear(frame, link.source)
        self._circuit.end_frame()
        return {"outputs": outputs, "failures": failures}

    def _hear(self, frame: int, source: str) -> None:
        if source not in self._hearers:
            self._awaited = source
            self._circuit.buffer.write(source, self._take(frame, source))
            self._awaited = DRIVER

    def _take(self, frame: int, sender: str) -> Any:
        while (frame, sender) not in self._mail:
            epoch, *key, content = wire.unpack(self._patiently(self._inbox.recv))
            if epoch == self._epoch:
                self._mail[key[0], key[1]] = content
        return self._mail[frame, sender]

    def _patiently(self, call: Callable[..., Any], *arguments: bytes) -> Any:
        while not self._over:
            with suppress(zmq.Again):
                return call(*arguments)
        raise _OverError
