"""Serves MMUs and services to several clients, each in a thread of its own.

The threads share one socket under a lock. A thread that has just replied polls for the next request
itself, which saves two thread switches a frame. Otherwise the server's own thread polls.
"""

import logging
import selectors
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import zmq
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from cosim.errors import InputError
from cosim.remote import security
from cosim.remote.busy_wait import has_message, soon
from cosim.remote.catalogue import Catalogue, Description
from cosim.remote.messages import MAX_BYTES, write_error
from cosim.remote.session import Session

MAX_CLIENTS, MAX_PENDING = 256, 16
_GRACE = 5.0  # for an MMU to finish its frame and dispose of itself when the server closes [s]
_BUSY_PAUSE, _IDLE_PAUSE = 0.005, 0.1  # between polls by the server's own thread [s]
_MORE = int(zmq.SNDMORE)
_log = logging.getLogger("cosim")


@dataclass
class _Client:
    descriptor: object  # of its TCP connection
    requests: SimpleQueue[tuple[list[bytes], bytes] | None] = field(default_factory=SimpleQueue)


class Server:
    """A server of MMUs and services, which runs in background threads until it is closed.

    Args:
        address: "HOST:PORT" to listen on. Port 0 picks a free port.
        mmus: Descriptions of MMUs to offer in addition to the built-in ones.
        keys: A folder with `server.key_secret` and each admitted client's public `*.key`.

    Attributes:
        address: The bound "HOST:PORT".
        descriptions: The descriptions of all offered MMUs, by name.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:0",
        mmus: Iterable[Description] = (),
        *,
        keys: str | Path | None = None,
    ) -> None:
        wanted = security.endpoint(address, keys)
        self._catalogue = Catalogue(mmus)
        self.descriptions = self._catalogue.descriptions
        self._clients: dict[bytes, _Client] = {}
        self._workers: list[threading.Thread] = []
        self._connected: set[int] = set()
        self._lock = threading.Lock()
        self._closed, self._unattended = threading.Event(), threading.Event()
        self._unattended.set()
        self._authenticator: ThreadAuthenticator | None = None
        self._zmq: zmq.Context[Any] = zmq.Context()
        self._zmq.setsockopt(zmq.LINGER, 0)
        self._socket = self._zmq.socket(zmq.ROUTER)
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        try:
            self._listen(wanted, keys)
        except BaseException:
            self._release()
            raise
        self.address = self._socket.get_string(zmq.LAST_ENDPOINT).removeprefix("tcp://")
        self._thread = threading.Thread(target=self._watch, name="cosim server", daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Block until it is closed."""
        self._closed.wait()

    def close(self) -> None:
        """Stop listening, and dispose of every client's MMU."""
        with self._lock:
            if self._closed.is_set():
                return
            self._closed.set()
        self._thread.join()
        self._release()
        for client in self._clients.values():
            client.requests.put(None)
        for worker in self._workers:
            worker.join(_GRACE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listen(self, address: str, keys: str | Path | None) -> None:
        socket = self._socket
        socket.maxmsgsize, socket.rcvhwm, socket.tcp_keepalive = 4 * MAX_BYTES, MAX_PENDING, 1
        socket.ipv6 = "[" in address
        if keys is not None:
            pair = security.key_pair(Path(keys) / "server.key_secret")
            admitted = security.Admitted(Path(keys))
            # Without this, CURVE would encrypt but let in anyone who knows the public key.
            self._authenticator = ThreadAuthenticator(self._zmq)
            self._authenticator.start()
            self._authenticator.configure_curve_callback(credentials_provider=admitted)
            (socket.curve_publickey, socket.curve_secretkey), socket.curve_server = pair, True
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            raise InputError(f"cannot listen: {error.strerror}") from error

    def _release(self) -> None:
        if self._authenticator is not None:
            self._authenticator.stop()
        self._socket.disable_monitor()
        self._zmq.destroy()

    def _watch(self) -> None:
        with selectors.DefaultSelector() as selector:
            for socket in (self._socket, self._monitor):
                selector.register(socket.fileno(), selectors.EVENT_READ)
            while not self._closed.is_set():
                with self._lock:
                    self._follow_connections()
                if self._fetch():
                    continue
                if self._unattended.is_set():
                    selector.select(_IDLE_PAUSE)
                else:
                    self._unattended.wait(_BUSY_PAUSE)

    def _work(self, client: _Client) -> None:
        """Answer one connection's requests in order, so that a slow MMU holds up no other."""
        session = Session(self._catalogue)
        for envelope, request in iter(client.requests.get, None):
            reply = session.answer(request)
            with self._lock:
                if not self._closed.is_set():
                    self._send(envelope, reply)
            self._unattended.clear()
            if not soon(lambda: not client.requests.empty() or self._fetch()):
                self._unattended.set()
        self._unattended.set()
        try:
            session.close()
        except Exception:
            _log.warning("an MMU failed to dispose of itself", exc_info=True)

    def _fetch(self) -> bool:
        """Hand a request to its client's thread, and say whether there was one."""
        with self._lock:
            if self._closed.is_set() or not has_message(self._socket):
                return False
            frames = self._socket.recv_multipart(copy=False)
            parts = [frame.bytes for frame in frames]
            # A REQ socket puts an empty frame before the message, and wants it back.
            envelope = parts[: 2 if len(parts) > 2 and not parts[1] else 1]
            client = self._clients.get(parts[0]) or self._admit(parts[0], frames[-1])
            if len(parts) != len(envelope) + 1:
                self._refuse(envelope, "malformed", "a message is one frame")
            elif client is None:
                self._refuse(envelope, "busy", f"the server has {MAX_CLIENTS} clients")
            elif client.requests.qsize() >= MAX_PENDING:
                self._refuse(envelope, "busy", f"{MAX_PENDING} requests are waiting already")
            else:
                client.requests.put((envelope, parts[-1]))
            return True

    def _admit(self, identity: bytes, frame: zmq.Frame) -> _Client | None:
        """Start a session, unless the server is full or the client has already disconnected."""
        self._follow_connections()
        self._workers = [worker for worker in self._workers if worker.is_alive()]
        client = _Client(frame.get(zmq.SRCFD))
        if client.descriptor not in self._connected or len(self._workers) >= MAX_CLIENTS:
            return None
        self._clients[identity] = client
        self._workers.append(threading.Thread(target=self._work, args=[client], daemon=True))
        self._workers[-1].start()
        return client

    def _refuse(self, envelope: list[bytes], code: str, cause: str) -> None:
        self._send(envelope, write_error(None, code, cause))

    def _send(self, envelope: list[bytes], reply: bytes) -> None:
        for frame in envelope:
            self._socket.send(frame, _MORE)
        self._socket.send(reply)

    def _follow_connections(self) -> None:
        """Track connections, and end the sessions of clients that have disconnected."""
        while self._monitor.poll(0):
            news = recv_monitor_message(self._monitor)
            if news["event"] == zmq.EVENT_ACCEPTED:
                self._connected.add(news["value"])
                continue
            self._connected.discard(news["value"])
            for key in [k for k, own in self._clients.items() if own.descriptor == news["value"]]:
                self._clients.pop(key).requests.put(None)
