"""Ends a private Ray after the process that started it has been killed.

Ray's agents outlive their parents. This runs as a script beside them, and waits for its input to
close. It knows Ray's first processes by their home folder, which was made for that one Ray. The
agents overwrite their environment, so it notes them while they still have parents.
"""

import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

# Between two looks at the processes [s]. The agents start early, so later looks can be rare.
_SHORTEST, _LONGEST = 0.3, 10.0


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


def _watch(home: str) -> None:
    driver, known = psutil.Process().parent(), set[psutil.Process]()
    reader = threading.Thread(target=sys.stdin.read)
    reader.start()
    pause = _SHORTEST
    while driver and reader.is_alive():
        with suppress(psutil.Error):
            for child in driver.children():
                if child in known or _has_home(child, home):
                    known |= {child, *child.children(recursive=True)}
        reader.join(pause := min(1.15 * pause, _LONGEST))
    for process in known:
        with suppress(psutil.Error):
            process.kill()  # psutil refuses if another process has taken its id
    shutil.rmtree(home, ignore_errors=True)


def _has_home(process: psutil.Process, home: str) -> bool:
    try:
        return process.environ().get("HOME") == home
    except psutil.Error:
        return False


if __name__ == "__main__":
    _watch(sys.argv[1])
