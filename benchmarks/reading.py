"""Reading a long BVH file, beside upc-pymotion and bvhio. Each read has a process of its own."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import cosim

READERS = {
    "dacs, parsing": ("from cosim.formats.bvh_reader import read_bvh", "read_bvh(path)"),
    "dacs, with the rig": ("from cosim import Character", "Character.read(path)"),
    "upc-pymotion": (
        "from pymotion.io.bvh import BVH",
        "(own := BVH()).load(path); own.get_data()",
    ),
    "bvhio": ("import bvhio", "bvhio.readAsBvh(str(path))"),
}
SCRIPT = """import pathlib, sys, time
{0}
for path in map(pathlib.Path, sys.argv[1:]):
    began = time.perf_counter()
    {1}
peak = pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(time.perf_counter() - began, int(peak) / 1000)"""


def write(path: Path, megabytes: float) -> None:
    """Write the built-in body, shaking, with four decimals as captures have them."""
    character = cosim.Character.of(cosim.hanim())
    bvh = character.animated(character.rig.stance, 120)
    frames = round(megabytes * 1e6 / (7.5 * bvh.values.shape[1]))
    noise = np.random.default_rng(0).normal(size=(frames, bvh.values.shape[1]))
    replace(bvh, values=np.round(bvh.values + noise, 4)).write(path)


def main() -> None:
    """Print a table."""
    print(f"{'reader':<20}{'file, MB':>9}{'time, s':>9}{'peak, MB':>10}")
    with tempfile.TemporaryDirectory() as folder:
        write(first := Path(folder, "first.bvh"), 0.1)
        for size in (10, 100):
            write(path := Path(folder, "long.bvh"), size)
            for name, code in READERS.items():
                command = [sys.executable, "-c", SCRIPT.format(*code), first, path]
                seconds, peak = map(float, subprocess.check_output(command).split())
                print(f"{name:<20}{path.stat().st_size / 1e6:>9.0f}{seconds:>9.2f}{peak:>10.0f}")


if __name__ == "__main__":
    main()
