"""A viser server that never contacts another host."""

import io
import socket
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import viser

from cosim.errors import InputError

LOOPBACK = "127.0.0.1"


class _Unshared(viser.ViserServer):
    """Disables viser's public tunnel, which hiding the share button would leave reachable."""

    def request_share_url(self, verbose: bool = True) -> None:
        return None


@contextmanager
def serving(host: str = LOOPBACK, port: int = 0) -> Iterator[viser.ViserServer]:
    """Serve on the first free port from `port` on, or with 0 on any."""
    if not 0 <= port <= 64_000:
        raise InputError(f"the port must be from 0 to 64000, got {port}")
    try:
        # Viser waits for ever if it cannot listen.
        socket.create_server((host, 0)).close()
    except (OSError, TypeError) as error:
        raise InputError(
            f"cannot listen on {host[:80]!r}: give an IPv4 address of this host"
        ) from error
    with redirect_stdout(io.StringIO()):
        server = _Unshared(host=host, port=port, verbose=False)
    try:
        server.gui.configure_theme(show_share_button=False, show_logo=False)
        yield server
    finally:
        with redirect_stdout(io.StringIO()):
            server.stop()
