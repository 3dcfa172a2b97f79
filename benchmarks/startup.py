"""Times whole commands beside a Python that only imports NumPy and Numba."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from frame import BODIES


def main() -> int:
    """Print the table, and return 1 if a target is missed."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}

        def seconds(*arguments: str) -> float:
            start = time.perf_counter()
            command = [sys.executable, *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        stove = ("-m", "dacs", "run", "stove", "--overwrite", "--out", f"{folder}/run")
        peer = min(seconds("-c", "import numpy, numba") for _ in range(3))
        rows = [
            ("dacs --help", seconds("-m", "dacs", "--help"), 0.5),
            ("first stove run, inline", seconds(*stove, "--placement", "inline"), 60.0),
            ("next stove run, inline", seconds(*stove, "--placement", "inline"), 5.0),
        ]
        print(f"{'command':26} seconds  imports  target, s   (one import: {peer:.2f} s)")
        for name, taken, target in rows:
            print(f"{name:26} {taken:7.2f}  {taken / peer:7.1f}  {target:9g}")
        missed = any(taken > target for _, taken, target in rows)
        whole = [f"--set=avatars.worker.{key}={own}" for key, own in BODIES["whole"].items()]
        seconds(*stove, "--placement", "inline", *whole)  # compiles the other nodes
        for body, placement in (("stove", "limb"), ("stove", "node"), ("whole body", "limb")):
            taken = seconds(*stove, "--placement", placement, *whole * (body != "stove"))
            frame = json.loads(Path(folder, "run", "summary.json").read_text())["frame_ms"]
            times = f"frame {frame['median']:.1f} ms, p99 {frame['p99']:.1f} ms"
            print(f"{f'{body}, {placement}':26} {taken:7.2f}  {taken / peer:7.1f}  {times}")
            missed |= frame["median"] > 10
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
