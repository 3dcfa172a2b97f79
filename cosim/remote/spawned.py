"""Runs a built-in MMU in its own server process, which lives as long as the MMU does."""

import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from cosim.remote.connection import Connection
from cosim.remote.messages import RemoteError
from cosim.remote.proxy import Remote

_COMPILING = 180.0  # reply timeout, long enough for JIT compilation [s]
# The server exits when its stdin closes, and so also if this process is killed.
_SERVE = """import sys, cosim.remote
with cosim.remote.Server("127.0.0.1:0") as server:
    print(server.address, flush=True)
    sys.stdin.read()
"""


class Spawned(Remote):
    """A `Remote` that starts its own server process on loopback when first needed."""

    def __init__(self, name: str, parameters: Mapping[str, Any] | None = None) -> None:
        super().__init__("127.0.0.1:1", name, parameters)
        self._server: subprocess.Popen[str] | None = None

    def dispose(self) -> None:
        """End the session and the server."""
        if self._server:
            super().dispose()
            self._server.kill()
            self._server.communicate()
            self._server = None

    def _create(self) -> None:
        if self._server is None:
            command, pipe = [sys.executable, "-P", "-c", _SERVE], subprocess.PIPE
            self._server = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
            assert self._server.stdout is not None
            if not (address := self._server.stdout.readline().strip()):
                raise RemoteError("its server did not start")
            self._link = Connection(address, timeout=_COMPILING)
        super()._create()
