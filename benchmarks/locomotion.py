"""Times a co-simulator's frame with nothing but a walk in it, beside one mink step.

The network runs 30 times a second and not in every frame, so this takes the mean over a second.
It also times frames at 30 a second, each of which has a step of the network.
"""

import statistics
import sys
import time

from frame import median_time
from peer import mink_step

import cosim

TARGETS = {1: 1.0, 180: 0.1}
"""For each number of avatars, the most mink steps that one may cost with the network."""
CASES = (("procedural", 100), ("blend", 100), ("neural", 100), ("neural", 30))
ROUNDS = 7


def mean_time(simulator: cosim.CoSimulator, frames: int) -> float:
    """Return the mean time [s] of some frames."""
    start = time.perf_counter()
    for _ in range(frames):
        simulator.step()
    return (time.perf_counter() - start) / frames


def main() -> int:
    """Print the table, and return 1 if a target is missed."""
    peer, missed = mink_step(), False
    print("model       rate  avatars  frame, ms  steps an avatar")
    for model, rate in CASES:
        for count, target in TARGETS.items():
            plan = [cosim.Instruction("go", cosim.Walk(by=(0, 0, 30), model=model))]
            with cosim.CoSimulator(cosim.hanim()[[0] * count], rate=rate, instructions=plan) as own:
                mean_time(own, rate)
                rounds = [(mean_time(own, rate), median_time(peer)) for _ in range(ROUNDS)]
            frame = 1000 * statistics.median(ours for ours, _ in rounds)
            ratio = statistics.median(ours / theirs for ours, theirs in rounds) / count
            print(f"{model:10}  {rate:4}  {count:7}  {frame:9.3f}  {ratio:15.4f}")
            missed |= model == "neural" and ratio > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
