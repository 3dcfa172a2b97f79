"""Ends a private Ray after the process that started it has been killed.

Ray's agents outlive their parents. This runs as a script beside them, and waits for its input to
close. It knows them by their home folder, which was made for that one Ray.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

_ROUNDS, _PAUSE = 3, 0.5  # a process may be starting just then [s]


@contextmanager
def watched(home: str) -> Iterator[None]:
    """Run the watchdog for the processes with this home folder, for the duration of a block."""
    # In a session of its own, it outlives a signal to the whole process group.
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [sys.executable, "-P", __file__, home], start_new_session=True, **options
    ) as own:  # type: ignore[call-overload]
        try:
            yield
        finally:
            own.kill()


def _end(home: str) -> None:
    for _ in range(_ROUNDS):
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == home:
                    for own in (*process.children(recursive=True), process):
                        own.kill()
        time.sleep(_PAUSE)
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    _end(sys.argv[1])
