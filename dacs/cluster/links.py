"""Authenticated, encrypted ZeroMQ links."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import zmq
from zmq.auth.thread import ThreadAuthenticator

Socket: TypeAlias = "zmq.Socket[bytes]"
_KeyPair: TypeAlias = tuple[bytes, bytes]


@dataclass(frozen=True)
class Keys:
    """One run's CURVE key pairs, each public then secret. They travel only through Ray."""

    server: _KeyPair = field(default_factory=zmq.curve_keypair, repr=False)
    client: _KeyPair = field(default_factory=zmq.curve_keypair, repr=False)

    def callback(self, domain: str, key: bytes) -> bool:
        """Tell the authenticator whether a client's public key is this run's."""
        return key == self.client[0]


class Links:
    """The sockets of one process."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._context: zmq.Context[Any] = zmq.Context()
        self._sockets: list[Socket] = []
        self._authenticator: ThreadAuthenticator | None = None

    def listen(self, kind: int, host: str) -> tuple[Socket, str]:
        """Bind a socket that admits only holders of the keys, and return its address too."""
        if self._authenticator is None:
            # Without this, CURVE would encrypt but let in anyone who knows the public key.
            self._authenticator = ThreadAuthenticator(self._context)
            self._authenticator.start()
            self._authenticator.configure_curve_callback(credentials_provider=self._keys)
        socket = self._socket(kind, self._keys.server)
        socket.curve_server = True
        socket.ipv6 = ":" in host
        address = f"tcp://[{host}]" if ":" in host else f"tcp://{host}"
        return socket, f"{address}:{socket.bind_to_random_port(address)}"

    def connect(self, kind: int, *addresses: str) -> Socket:
        """Connect one socket to listeners of the same run."""
        socket = self._socket(kind, self._keys.client)
        socket.curve_serverkey = self._keys.server[0]
        for address in addresses:
            socket.ipv6 = "[" in address
            socket.connect(address)
        return socket

    def close(self) -> None:
        """Close every socket."""
        for socket in self._sockets:
            socket.close()
        if self._authenticator is not None:
            self._authenticator.stop()
        self._sockets, self._authenticator = [], None
        self._context.term()

    def _socket(self, kind: int, pair: _KeyPair) -> Socket:
        socket: Socket = self._context.socket(kind)
        socket.linger = 0
        socket.curve_publickey, socket.curve_secretkey = pair
        self._sockets.append(socket)
        return socket
