"""Times what `dacs serve` adds to a frame of one avatar, beside one mink step.

The server is another process on loopback. Rounds of the three alternate, so that a change in the
machine's load reaches all.
"""

import statistics
import subprocess
import sys

from frame import ROUNDS, median_time
from peer import mink_step

import cosim
import dacs
from cosim.remote import Remote, RemoteCoSimulator

TARGET = 1.0
"""The most mink steps that it may add to an MMU."""
_BURNT = 62  # the first frame in which the arm moves


def frame_time(reflex: cosim.MMU) -> float:
    """Return the median time [s] of the stove's frames while the arm reacts."""
    hold = cosim.Hold("left", (0.19, 0.974, 0.33))
    plan = [cosim.Instruction("hold", hold), cosim.Instruction("reflex", reflex)]
    scene = cosim.Scene(dacs.load_scenario("stove").scene)
    with cosim.CoSimulator(cosim.hanim(1.7), scene, instructions=plan) as simulator:
        events = [event.type for _ in range(_BURNT) for event in simulator.step()]
        assert "reflex" in events
        return median_time(simulator.step)


def measure(address: str) -> bool:
    """Print the table, and say whether the target is met."""
    served = [cosim.Instruction("inner", Remote(address, "reflex"))]
    pairs = {
        "MMU": (dacs.Reflex, lambda: Remote(address, "reflex")),
        "co-simulator": (
            lambda: cosim.CoSimulator(instructions=[cosim.Instruction("inner", dacs.Reflex())]),
            lambda: RemoteCoSimulator(address, instructions=served),
        ),
    }
    peer, met = mink_step(), True
    print("served        local, ms  remote, ms  mink step, ms  steps added")
    for name, makers in pairs.items():
        rounds = [
            (*(frame_time(make()) for make in makers), median_time(peer)) for _ in range(ROUNDS)
        ]
        here, there, step = (1000 * statistics.median(own) for own in zip(*rounds, strict=True))
        added = statistics.median((far - near) / unit for near, far, unit in rounds)
        print(f"{name:12}  {here:9.3f}  {there:10.3f}  {step:13.3f}  {added:11.2f}")
        met &= name != "MMU" or added <= TARGET
    return met


def main() -> int:
    """Start a server, and return 1 if the target is missed."""
    command = [sys.executable, "-m", "dacs", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stdout if line.startswith("Serving on"))
            return int(not measure(line.split()[2]))
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main())
