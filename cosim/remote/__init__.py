"""MMUs in other processes, over ZeroMQ and msgpack."""

from cosim.remote.catalogue import Description, read_descriptions
from cosim.remote.connection import Connection
from cosim.remote.messages import RemoteError
from cosim.remote.proxy import Remote, RemoteCoSimulator
from cosim.remote.security import make_keys
from cosim.remote.server import Server
from cosim.remote.spawned import Spawned

__all__ = [
    "Connection",
    "Description",
    "Remote",
    "RemoteCoSimulator",
    "RemoteError",
    "Server",
    "Spawned",
    "make_keys",
    "read_descriptions",
]
