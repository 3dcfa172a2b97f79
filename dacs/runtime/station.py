"""What runs inside one Ray actor.

Every message is `[epoch, frame, sender, content]`. The driver sends the view, each cell sends its
output to the stations that hear it, and each station ends the frame with a report to the driver.
"""

import copy
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import ray
import zmq

from cosim import wire
from cosim.body.rig import Rig
from dacs.nodes.view import View
from dacs.runtime.circuit import Circuit
from dacs.runtime.links import Keys, Links, Socket
from dacs.runtime.wiring import Cell

DRIVER = ""


class Station:
    """Some cells of a nervous system, served by a thread so that Ray's calls stay free."""

    def __init__(
        self,
        name: str,
        cells: Sequence[Cell],
        homes: Mapping[str, str],
        rig: Rig,
        rate: float,
        keys: Keys,
    ) -> None:
        """Build the cells whose home is `name`, and listen on this host's Ray address."""
        self._name, self._cells, self._homes = name, cells, homes
        own = [cell for cell, home in homes.items() if home == name]
        # Arrays that come through Ray are read-only.
        self._circuit = Circuit(cells, copy.deepcopy(rig), rate, own)
        self._links = Links(keys)
        self._host = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
        self._inbox, self._inbox_address = self._links.listen(zmq.PULL, self._host)
        self._outbox, self._outbox_address = self._links.listen(zmq.PUSH, self._host)
        self._hearers: dict[str, list[Socket]] = {cell: [] for cell in own}
        self._mail: dict[tuple[int, int, str], Any] = {}
        self._awaited = DRIVER
        self._between_frames = threading.Lock()

    def describe(self) -> dict[str, Any]:
        """Say where this is, and which cell it is waiting to hear from."""
        return {
            "pid": os.getpid(),
            "host": self._host,
            "inbox": self._inbox_address,
            "outbox": self._outbox_address,
            "awaited": self._awaited,
        }

    def serve(self, inboxes: Mapping[str, str]) -> None:
        """Connect to the stations that hear this one's cells, and begin to serve frames."""
        sockets: dict[str, Socket] = {}
        for cell in self._cells:
            home = self._homes[cell.name]
            for link in cell.below + cell.late:
                if link.source in self._hearers and home != self._name:
                    if home not in sockets:
                        sockets[home] = self._links.connect(zmq.PUSH, inboxes[home])
                    if sockets[home] not in self._hearers[link.source]:
                        self._hearers[link.source].append(sockets[home])
        threading.Thread(target=self._serve, daemon=True).start()

    def save(self) -> bytes:
        """Return the state of its cells."""
        with self._between_frames:
            return wire.pack(self._circuit.save())

    def load(self, checkpoint: bytes) -> None:
        """Go back to the packed states and outputs of a whole nervous system."""
        with self._between_frames:
            self._circuit.load(*wire.unpack(checkpoint))

    def _serve(self) -> None:
        while True:
            while not (views := [key for key in self._mail if key[2] == DRIVER]):
                self._receive()
            epoch, frame, _ = views[0]
            with self._between_frames:
                report = self._frame(epoch, frame, View(*self._mail.pop(views[0])))
                self._mail = {k: v for k, v in self._mail.items() if k[:2] > (epoch, frame)}
            self._outbox.send(wire.pack([epoch, frame, self._name, report]))

    def _frame(self, epoch: int, frame: int, view: View) -> dict[str, Any]:
        """Step each cell. One that fails still sends, so that no other station is left waiting."""
        board, outputs, failures = self._circuit.board, {}, {}
        for unit in self._circuit.units:
            name = unit.cell.name
            for link in unit.cell.below:
                self._hear(epoch, frame, link.source)
            try:
                unit.step(view)
            except Exception as error:
                failures[name] = str(error)
            outputs[name] = board.read(name)
            for socket in self._hearers[name]:
                socket.send(wire.pack([epoch, frame, name, outputs[name]]))
        for unit in self._circuit.units:
            for link in unit.cell.late:
                self._hear(epoch, frame, link.source)
        self._circuit.end_frame()
        return {"outputs": outputs, "failures": failures}

    def _hear(self, epoch: int, frame: int, source: str) -> None:
        if source not in self._hearers:
            self._awaited = source
            while (epoch, frame, source) not in self._mail:
                self._receive()
            self._circuit.board.write(source, self._mail[epoch, frame, source])
            self._awaited = DRIVER

    def _receive(self) -> None:
        epoch, frame, sender, content = wire.unpack(self._inbox.recv())
        self._mail[epoch, frame, sender] = content
