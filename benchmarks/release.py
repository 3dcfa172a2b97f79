"""Times commands and a crowd beside those of version 0.1.0, and gives the rate of fall trials.

It installs that version from the git history, so it needs a package index. Give it a folder to
keep the install in.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from frame import median_time
from peer import mink_step

RELEASE, ROOT = "fb3691a", Path(__file__).parents[1]
ROUNDS, CROWDS, FALLS = 5, 3, 96
WALK = """version: 1
duration: 5 s
rate: 30
avatars: {walker: {reflexes: []}}
plan: {go: {do: walk, by: [0, 0, 8]}}
"""
RUN = "run thrown-ball --overwrite --out run"
REACT = "react walk/walker.bvh --hit chest:300N@1.0s --out hit.bvh"
STUDY = "sweep stove-study --workers 2 --overwrite --out study"
CROWD = """import statistics, timeit, dacs
scenario = dacs.load_scenario("crowd", {"avatars.person.count": 1800})
with dacs.Simulation(scenario) as simulation:
    print(statistics.median(timeit.repeat(simulation.step, number=1, repeat=scenario.frames)))
"""


def install(folder: Path) -> Path:
    """Install the release at its own pinned versions, unless it is there, and return its Python."""
    if not (folder / "bin" / "dacs").exists():
        venv.create(folder, with_pip=True)
        pins = subprocess.check_output(["git", "show", f"{RELEASE}:constraints.txt"], cwd=ROOT)
        (folder / "constraints.txt").write_bytes(pins)
        source = f"git+{ROOT.as_uri()}@{RELEASE}"
        pip = [folder / "bin" / "pip", "install", "--quiet", "-c", folder / "constraints.txt"]
        subprocess.run([*pip, source], check=True)
    return folder / "bin" / "python"


class Version:
    """One install of dacs, with a working folder and an empty cache of kernels."""

    def __init__(self, python: Path, folder: Path) -> None:
        self._python, self._folder = python, folder
        folder.mkdir()
        (folder / "walk.yaml").write_text(WALK)

    def seconds(self, command: str) -> float:
        """Run a command of dacs, and return how long it took."""
        start = time.perf_counter()
        self._run("-m", "dacs", *command.split())
        return time.perf_counter() - start

    def crowd_frame(self) -> float:
        """Return the median time of a frame of 1,800 walkers [s]."""
        return float(self._run("-c", CROWD))

    def _run(self, *arguments: str) -> bytes:
        own = {"NUMBA_CACHE_DIR": str(self._folder / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.run(
            [self._python, *arguments],
            cwd=self._folder,
            env=os.environ | own,
            check=True,
            capture_output=True,
        ).stdout


def main() -> int:
    """Print the table, and return 1 if a target is missed."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        old = Version(install(Path(*sys.argv[1:] or [folder, "venv"]).absolute()), folder / "old")
        new, step, missed = Version(Path(sys.executable), folder / "new"), mink_step(), False

        def compare(name: str, command: str, rounds: int, target: float) -> None:
            nonlocal missed
            pairs = [(old.seconds(command), new.seconds(command)) for _ in range(rounds)]
            then, now = map(statistics.median, zip(*pairs, strict=True))
            times = f"{then:8.1f}  {now:6.1f}  {now / then:5.2f}  {target:6.2f}"
            print(f"{name:24}  {times}  {1000 * median_time(step):13.2f}", flush=True)
            missed |= now > target * then

        print(f"{'command':24}  0.1.0, s  now, s  ratio  target  mink step, ms")
        compare("first run thrown-ball", RUN, 1, 1.0)
        compare("next run thrown-ball", RUN, ROUNDS, 0.4)
        for version in (old, new):
            for command in ("run walk.yaml --out walk", REACT, f"{STUDY} --set trials=64"):
                version.seconds(command)
        compare("react, a clip of 5 s", REACT, ROUNDS, 0.4)
        compare("sweep stove-study", STUDY, 1, 0.5)

        frames = [(old.crowd_frame(), new.crowd_frame()) for _ in range(CROWDS)]
        then, now = (1000 * statistics.median(each) for each in zip(*frames, strict=True))
        peer = f"mink step {1000 * median_time(step):.2f} ms"
        print(f"a frame of 1800 walkers: {then:.1f} ms, now {now:.1f} ms, {now / then:.2f}; {peer}")

        falls = "sweep fall-study --workers 2 --overwrite --out falls --set trials="
        new.seconds(f"{falls}1 --workers 0")
        # The study runs each trial in six variants and two presets.
        seconds = new.seconds(f"{falls}{FALLS // 12}")
        print(f"fall-study: {FALLS} trials in {seconds:.0f} s, {FALLS / seconds:.1f} a second")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
