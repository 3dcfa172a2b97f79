"""Starts a local-only Ray or joins a running cluster, and cleans up afterwards.

Left to its defaults, Ray asks cloud metadata addresses where it is, routes toward a public DNS
server to pick an address to listen on, and reports usage.
"""

import logging
import os
import secrets
import signal
import site
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from cosim.errors import InputError, RunError
from dacs.cluster.watchdog import watched

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_IGNORE_UNHANDLED_ERRORS": "1",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, on Linux too
_OBJECT_STORE = 256 * 2**20

_shared = ExitStack()
_users = 0
_address: str | None = None


@contextmanager
def ray_session(address: str | None) -> Iterator[None]:
    """Keep Ray running. Sessions share one Ray, and one that the caller started is left alone."""
    global _users, _address
    if not _users:
        if not ("ray" in sys.modules and sys.modules["ray"].is_initialized()):
            _shared.enter_context(_joined(address) if address else _embedded())
        _address = address
    elif address != _address:
        raise InputError(f"this process already uses Ray at {_address or 'this machine'}")
    _users += 1
    try:
        yield
    finally:
        _users -= 1
        if not _users:
            with _uninterrupted():
                _shared.close()


@contextmanager
def _embedded() -> Iterator[None]:
    import ray

    with tempfile.TemporaryDirectory(prefix="dacs-") as home, watched(home), _private_settings():
        others, started = set(psutil.Process().children()), []
        try:
            with _uninterrupted(), _moved_home(Path(home)), _own_signals():
                try:
                    ray.init(
                        address="local",
                        include_dashboard=False,
                        num_cpus=0,
                        num_gpus=0,
                        object_store_memory=_OBJECT_STORE,
                        logging_level=logging.ERROR,
                        log_to_driver=False,
                    )
                except Exception as error:
                    raise RunError(f"Ray did not start: {error}") from error
                finally:
                    started = [p for p in psutil.Process().children() if p not in others]
            yield
        finally:
            with _uninterrupted():
                processes = _with_descendants(started)
                ray.shutdown()
                _end(processes)


@contextmanager
def _private_settings() -> Iterator[None]:
    """Keep Ray on loopback with a token of its own. It caches both settings in this process."""
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    before, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        with _environment(_QUIET | _LOOPBACK | token):
            AuthenticationTokenLoader.instance().reset_cache()
            yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = before
        AuthenticationTokenLoader.instance().reset_cache()


def _moved_home(home: Path) -> AbstractContextManager[None]:
    """Ray asks for cloud metadata unless it finds this file in the home folder."""
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    # Workers must still find the user's packages and the compiled kernels.
    cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    kept = {"PYTHONUSERBASE": site.getuserbase(), "XDG_CACHE_HOME": cache}
    return _environment(kept | {"HOME": str(home)})


@contextmanager
def _joined(address: str) -> Iterator[None]:
    _check_reachable(address)
    with _environment(_QUIET):
        import ray

        try:
            with _own_signals():
                ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:
            ray.shutdown()
            raise RunError(f"cannot join the Ray cluster at {address}: {error}") from error
        try:
            yield
        finally:
            ray.shutdown()


def _check_reachable(address: str) -> None:
    """Fail fast on an unreachable address, which Ray would retry for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"a Ray address is HOST:PORT or 'auto', got {address[:80]!r}")
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError as error:
        raise RunError(f"no Ray cluster answers at {address}: {error}") from error


def _with_descendants(processes: list[psutil.Process]) -> list[psutil.Process]:
    found = list(processes)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += process.children(recursive=True)
    return found


def _end(processes: list[psutil.Process]) -> None:
    """Kill the processes, because Ray's workers are slow to notice a shutdown."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=3)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _own_signals() -> Iterator[None]:
    """Restore the SIGTERM handler that Ray replaces."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Defer Ctrl-C, which would leave Ray half started or half stopped."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if caught:
            signal.raise_signal(signal.SIGINT)
