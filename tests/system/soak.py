"""The soak test: `make soak` injects random faults into runs on two hosts. It needs root."""

import json
import sys
import tempfile
from pathlib import Path

from system.two_hosts import on_the_head

if __name__ == "__main__":
    count, seed = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        found = on_the_head("soaking.py", Path(folder), count, seed, timeout=4 * 3600)
    print(*map(json.dumps, found["runs"]), f"left behind: {found['left']}", sep="\n")
    sys.exit(bool(found["left"]) or not all(own["same"] for own in found["runs"]))
