"""Serves the lab's page, and talks to its browsers over a WebSocket."""

import json
import logging
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from errno import EADDRINUSE
from http import HTTPStatus
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from cosim.errors import InputError

LOOPBACK = "127.0.0.1"
_PORTS, _LONGEST = 100, 4096  # how many are tried; of a command [bytes]
_SILENT = logging.Logger("lab", logging.CRITICAL)  # a page's request counts as a failed handshake


@dataclass(eq=False)
class _Client:
    connection: ServerConnection
    sender: ThreadPoolExecutor
    is_ready: bool = True
    known: dict[str, Any] = field(default_factory=dict)


class Server:
    """A browser gets the latest state whenever it has drawn the last, so none falls behind.

    Attributes:
        page: The HTML that it serves.
        url: Its address.
        is_local: Whether it listens on loopback only.
    """

    def __init__(self, host: str, port: int) -> None:
        if not 0 <= port <= 64_000:
            raise InputError(f"the port must be from 0 to 64000, got {port}")
        self.page, self._clients, self._commands = "", list[_Client](), SimpleQueue[str | bytes]()
        self.is_local = host == "localhost" or host.startswith("127.")
        options: dict[str, Any] = {"compression": None, "max_size": _LONGEST, "logger": _SILENT}
        options |= {"process_request": self._answer, "close_timeout": 1, "ping_interval": None}
        for own in range(port, port + _PORTS):
            try:
                self._server = serve(self._talk, host, own, **options)
                break
            except (OSError, TypeError, UnicodeError) as error:
                if getattr(error, "errno", 0) != EADDRINUSE:
                    cause = "give an IPv4 address of this host, and a port that you may use"
                    raise InputError(f"cannot listen on {host[:80]!r}: {cause}") from error
        else:
            raise InputError(f"the ports from {port} to {own} are all in use")
        self.url = f"http://{host}:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def is_visited(self) -> bool:
        """Whether a browser is connected."""
        return bool(self._clients)

    @property
    def is_awaited(self) -> bool:
        """Whether a browser is ready for the next picture."""
        return any(own.is_ready for own in self._clients)

    def take(self) -> Iterator[str | bytes]:
        """Remove and yield the commands that have come so far."""
        for _ in range(self._commands.qsize()):
            yield self._commands.get()

    def publish(self, state: Mapping[str, Any], texels: bytes) -> None:
        """Send each browser that is ready the values that it lacks, and a picture."""
        for client in [own for own in self._clients if own.is_ready]:
            news = {key: own for key, own in state.items() if client.known.get(key) != own}
            if news or client.known.get("") != texels:
                client.is_ready, client.known = False, {**state, "": texels}
                with suppress(RuntimeError):  # it has just left
                    for message in (json.dumps(news), texels):
                        client.sender.submit(client.connection.send, message)

    def close(self) -> None:
        """Stop listening, and disconnect the browsers."""
        self._server.shutdown()
        for client in list(self._clients):
            client.connection.close()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """Serve the page, or accept its WebSocket. Pages of other sites are refused."""
        host, origins = "".join(request.headers.get_all("Host")), request.headers.get_all("Origin")
        name = urlsplit(f"//{host}").hostname
        is_foreign = self.is_local and name not in (
            "localhost",
            "::1",
            connection.local_address[0],
        )
        if is_foreign or any(urlsplit(own).netloc != host for own in origins):
            return connection.respond(HTTPStatus.FORBIDDEN, "Open the address that dacs printed.")
        if "Upgrade" in request.headers:
            return None
        response = connection.respond(HTTPStatus.OK, self.page)
        del response.headers["Content-Type"]
        response.headers.update(
            {"Content-Type": "text/html; charset=utf-8", "X-Frame-Options": "DENY"}
        )
        return response

    def _talk(self, connection: ServerConnection) -> None:
        with ThreadPoolExecutor(1) as sender, suppress(ConnectionClosed):
            self._clients.append(client := _Client(connection, sender))
            try:
                for message in connection:
                    if message == "drawn":
                        client.is_ready = True
                    else:
                        self._commands.put(message)
            finally:
                self._clients.remove(client)


@contextmanager
def serving(host: str, port: int) -> Iterator[Server]:
    """Serve on the first free port from `port` on, or with 0 on any."""
    server = Server(host, port)
    try:
        yield server
    finally:
        server.close()
