"""The shipped crowd at several sizes and in two shards, and the stove study, beside a mink step.

Each size has a process of its own, so that its memory can be told. A frame's time is the median of
the whole scenario, and the mink step is timed between its frames.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from frame import median_time
from peer import mink_step

import dacs
from cosim import threads

SIZES = (1, 10, 180, 1800, 10_000)
MOST_STEPS, MOST_GROWTH, MOST_MEGABYTES, LEAST_GAIN, MOST_TRIAL_STEPS = 1 / 45, 1.25, 0.5, 1.6, 0.1
MOST_STEPS_ON_ONE_CORE = 1 / 30


def crowd(count: int) -> dacs.Scenario:
    """Return the shipped crowd at a size."""
    return dacs.load_scenario("crowd", {"avatars.person.count": count})


def measure(count: int) -> dict[str, float]:
    """Return a frame's median, mean and worst second, the mink step [s], and the memory [MB]."""
    peer, frames, steps, scenario = mink_step(), [], [], crowd(count)
    with dacs.Simulation(scenario) as simulation:
        for frame in range(scenario.frames):
            began = time.perf_counter()
            simulation.step()
            frames.append(time.perf_counter() - began)
            steps += [median_time(peer)] if frame % 50 == 0 else []
    seconds = [statistics.median(frames[k : k + 100]) for k in range(1, len(frames), 100)]
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    found = {"median": statistics.median(frames), "mean": statistics.mean(frames[1:])}
    return found | {
        "busiest": max(seconds),
        "step": statistics.median(steps),
        "MB": int(peak) / 1000,
    }


def measure_apart(count: int, **variables: str) -> dict[str, float]:
    """Return what `measure` finds in a new process, with more environment variables."""
    command = [sys.executable, __file__, str(count)]
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


def main() -> int:
    """Print the tables, and return 1 if a target is missed."""
    found, costs = {}, {}
    # Compiling a kernel would count as time and as memory.
    for size in SIZES[:3]:
        measure_apart(size)
    print("avatars  frame, ms  mink step, ms  steps an avatar: median  mean  busiest  MB an avatar")
    for size in SIZES:
        own = found[size] = measure_apart(size)
        costs[size], mean, busiest = (
            own[k] / own["step"] / size for k in ("median", "mean", "busiest")
        )
        own["each"] = (own["MB"] - found[1]["MB"]) / size
        times = f"{1000 * own['median']:9.2f}  {1000 * own['step']:13.3f}"
        steps = f"{costs[size]:23.4f}  {mean:.4f}  {busiest:.4f}"
        print(f"{size:7}  {times}  {steps}  {own['each']:11.2f}")
    missed = costs[1800] > MOST_STEPS or max(costs[1800], costs[10_000]) > MOST_GROWTH * costs[180]
    missed |= max(found[size]["each"] for size in SIZES[-2:]) > MOST_MEGABYTES
    alone = measure_apart(1800, OMP_NUM_THREADS="1")
    cost = alone["median"] / alone["step"] / 1800
    print(f"avatars in a mink step, of 1800: {1 / costs[1800]:.1f}, on one thread {1 / cost:.1f}")
    missed |= cost > MOST_STEPS_ON_ONE_CORE

    frames, threads.THREADS = [], 1  # as in a shard
    for shards in (1, 2):
        began = time.perf_counter()
        frames.append(dacs.run(replace(crowd(1800), shards=shards)).frame_ms["median"])
        seconds = time.perf_counter() - began
        print(f"1800 in {shards}: {frames[-1]:.1f} ms a frame, {seconds:.0f} s in all")
    print(f"two shards are {frames[0] / frames[1]:.2f} times as fast")

    study, step, began = dacs.Study("stove-study"), median_time(mink_step()), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        dacs.sweep(study, folder, workers=2)
    seconds = time.perf_counter() - began
    each = 2 * seconds / (len(study) * study.base.frames) / step
    print(f"the stove study: {seconds:.0f} s, {each:.3f} steps for a trial's frame on each core")
    return int(missed or frames[0] < LEAST_GAIN * frames[1] or each > MOST_TRIAL_STEPS)


if __name__ == "__main__":
    sys.exit(print(json.dumps(measure(int(sys.argv[1])))) if sys.argv[1:] else main())
