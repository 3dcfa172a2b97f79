"""Addresses, and the CURVE keys that any address but loopback needs."""

import ipaddress
import re
from pathlib import Path

import zmq
import zmq.auth
from zmq.utils import z85

from cosim.errors import InputError

PORT = 5570
_ADDRESS = re.compile(r"(?:tcp://)?(\[[0-9a-fA-F:.]+\]|[A-Za-z0-9.-]+):([0-9]{1,5})")


def endpoint(address: str, keys: str | Path | None) -> str:
    """Return "HOST:PORT" as a ZeroMQ endpoint, or raise if it needs keys and has none."""
    if not (parts := _ADDRESS.fullmatch(address)) or int(parts[2]) > 65535:
        raise InputError(f"{address[:80]!r} is no address; write HOST:PORT, as in 127.0.0.1:{PORT}")
    host = "127.0.0.1" if parts[1].lower() == "localhost" else parts[1]
    if keys is None and not _is_loopback(host):
        raise InputError(f"{host} is not loopback, so it needs CURVE keys; 'dacs keys' makes them")
    return f"tcp://{host}:{int(parts[2])}"


def make_keys(folder: str | Path) -> None:
    """Write CURVE key pairs for a server and a client into a folder that has none."""
    folder, names = Path(folder), ("server", "client")
    if found := [path for name in names for path in folder.glob(f"{name}.key*")]:
        raise InputError("there is a key already; choose another folder", found[0])
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in names:
            (folder / f"{name}.key_secret").touch(mode=0o600)
            zmq.auth.create_certificates(folder, name)
    except OSError as error:
        raise InputError(f"cannot write keys: {error.strerror}", folder) from error


class Admitted:
    """The allowlist of client public keys: every `*.key` in a folder except the server's."""

    def __init__(self, folder: Path) -> None:
        paths = [path for path in sorted(folder.glob("*.key")) if path.stem != "server"]
        if not paths:
            raise InputError("there is no client's public key, such as client.key", folder)
        self._keys = {public_key(path) for path in paths}

    def callback(self, domain: str, key: bytes) -> bool:
        """Tell the authenticator whether a client is known."""
        return key in self._keys


def public_key(path: Path) -> bytes:
    """Read the public key of a ZeroMQ certificate."""
    return _certificate(path)[0]


def key_pair(path: Path) -> tuple[bytes, bytes]:
    """Read the public and the secret key of a ZeroMQ certificate."""
    public, secret = _certificate(path)
    if secret is None:
        raise InputError("this certificate has no secret key", path)
    return public, secret


def _certificate(path: Path) -> tuple[bytes, bytes | None]:
    if not path.is_file():
        raise InputError("this key is missing", path)
    try:
        public, secret = zmq.auth.load_certificate(path)
        if any(len(z85.decode(key)) != 32 for key in (public, secret or public)):
            raise ValueError
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", path) from error
    except Exception as error:
        raise InputError("this is not a ZeroMQ certificate", path) from error
    return public, secret


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
