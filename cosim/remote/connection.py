"""The client side of the protocol."""

import math
from pathlib import Path
from typing import Any, Self

import zmq

from cosim.body.clip import Clip
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.errors import InputError
from cosim.remote import messages, security
from cosim.remote.bodies import write_clip, write_rig
from cosim.remote.busy_wait import has_message, soon
from cosim.remote.contexts import write_context
from cosim.remote.messages import Fields, RemoteError
from cosim.remote.results import write_constraints

TIMEOUT = 10.0


class Connection:
    """One session with a server. It connects at the first call.

    Args:
        address: "HOST:PORT".
        timeout: How long to wait for each reply [s].
        keys: A folder with `client.key_secret` and the server's public `server.key`.

    Attributes:
        lost: Why the session ended, or "" while it is open. Once set, every call fails at once.
    """

    def __init__(
        self, address: str, *, timeout: float = TIMEOUT, keys: str | Path | None = None
    ) -> None:
        if not 0 < timeout < 1e6:
            raise InputError(f"a timeout must be above 0 s and below 1,000,000 s, got {timeout}")
        self.address, self.timeout, self.lost = security.endpoint(address, keys), timeout, ""
        self._keys: tuple[bytes, ...] = ()
        if keys is not None:
            server = security.public_key(Path(keys) / "server.key")
            self._keys = (*security.key_pair(Path(keys) / "client.key_secret"), server)
        self._socket: zmq.Socket[bytes] | None = None
        self._count = 0

    def call(self, method: str, /, **params: Any) -> dict[str, Any]:
        """Call any method. Parameters may hold poses, rigs, clips, constraints and contexts.

        Raises:
            InputError: The server rejected the parameters.
            RemoteError: The server failed, or did not reply in time.
        """
        return self.request(method, plain(params)).data

    def request(self, method: str, params: dict[str, Any]) -> Fields:
        """Call a method with serialised parameters, and return the result as `Fields`."""
        if self.lost:
            raise RemoteError(self.lost)
        self._count += 1
        request = messages.write_message(self._count, method=method, params=params)
        socket = self._socket or self._connect()
        try:
            socket.send(request)
            soon(lambda: has_message(socket))
            reply = messages.read_message(socket.recv())
            messages.check_version(reply)
            if reply.get("id", int, None) not in (self._count, None):
                raise InputError("it is the reply to another request")
            if "error" not in reply:
                return Fields(reply.get("result", dict), "result")
            code, cause = (reply.map("error").get(key, str) for key in ("code", "message"))
        except zmq.Again:
            self.close(f"{self.address} did not answer {method!r} within {self.timeout:g} s")
            raise RemoteError(self.lost) from None
        except InputError as error:
            self.close(f"{self.address} answered {method!r} with something else: {error}")
            raise RemoteError(self.lost) from error
        except BaseException:
            self.close(f"a call to {self.address} was cut short")
            raise
        if code in ("input", "malformed"):
            raise InputError(f"{self.address}: {cause}")
        raise RemoteError(f"{self.address}: {cause}", code)

    def close(self, reason: str = "the connection is closed") -> None:
        """End the session. The server then disposes of its MMU."""
        if self._socket is not None:
            self._socket.close()
        self._socket, self.lost = None, self.lost or reason

    def reopen(self) -> None:
        """Let the next call begin a new session."""
        self.close()
        self.lost = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> "zmq.Socket[bytes]":
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        socket.linger, socket.maxmsgsize = 0, 4 * messages.MAX_BYTES
        socket.rcvtimeo = socket.sndtimeo = math.ceil(1000 * self.timeout)
        socket.ipv6, self._socket = "[" in self.address, socket
        if self._keys:
            socket.curve_publickey, socket.curve_secretkey, socket.curve_serverkey = self._keys
        try:
            socket.connect(self.address)
        except zmq.ZMQError as error:
            self.close(f"cannot connect to {self.address}: {error.strerror}")
            raise RemoteError(self.lost) from error
        return socket


def plain(value: Any) -> Any:
    """Serialise a value to the protocol's plain data."""
    match value:
        case dict():
            return {key: plain(own) for key, own in value.items()}
        case list() | tuple():
            return [plain(own) for own in value]
        case Pose():
            return value.data
        case Rig():
            return write_rig(value)
        case Clip():
            return write_clip(value)
        case Context():
            return write_context(value)
        case Constraint():
            return write_constraints([value])[0]
    return value
