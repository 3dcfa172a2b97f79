"""Commands on machines and at moments that are not ideal."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import ROOT, can_make_namespaces, require, sealed, shell

DACS = [sys.executable, "-m", "dacs"]


def test_it_runs_from_a_read_only_install_with_a_read_only_home(tmp_path, clip):
    require(can_make_namespaces(), "the right to make namespaces")
    (home := tmp_path / "home").mkdir()
    lock = 'for own in "$1" "$2"; do mount --bind -o ro "$own" "$own"; done; shift 2; exec "$@"'
    environment = {k: v for k, v in os.environ.items() if "CACHE" not in k} | {"HOME": str(home)}
    words = [*DACS, "convert", clip, "out.glb"]
    ended = shell(
        ["unshare", "--mount", "sh", "-ec", lock, "sh", ROOT, home, *words],
        env=environment,
        cwd=tmp_path,
    )
    assert (ended.returncode, "Traceback" in ended.stderr) == (0, False), ended.stderr
    assert (tmp_path / "out.glb").stat().st_size > 10_000


@pytest.mark.parametrize(
    "words",
    [
        "run crowd --shards 2 --set avatars.person.count=4 --set duration=600",
        "sweep stove-study --workers 1 --set trials=50000",
    ],
)
def test_a_killed_command_leaves_no_process_and_the_next_run_sweeps_its_draft(command, words):
    driver = psutil.Popen(sealed([*DACS, *words.split()]), stderr=subprocess.DEVNULL)

    def is_actor(process):
        try:
            return " ".join(process.cmdline()).startswith(("ray::Shard", "ray::Worker"))
        except psutil.Error:
            return False

    while not any(map(is_actor, started := driver.children(recursive=True))):
        assert driver.poll() is None
        time.sleep(0.2)
    driver.kill()
    driver.wait()

    def left():
        return [own for own in started if own.is_running() and own.status() != psutil.STATUS_ZOMBIE]

    deadline = time.monotonic() + 25
    while left() and time.monotonic() < deadline:
        time.sleep(0.5)
    alive = left()
    for own in alive:
        own.kill()
    assert not alive
    assert bool(list(Path("runs").glob("*/.draft-*"))) == words.startswith("run")
    assert command("run", "stove", "--placement", "inline").status == 0
    assert not list(Path("runs").glob("*/.draft-*"))
