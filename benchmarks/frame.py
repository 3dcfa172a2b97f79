"""Times a whole frame (sense, analyze, IK, co-simulate) beside one mink step.

Every avatar holds its left hand over the stove's burner, and is reacting in all the frames that
count. It has two arms that feel heat and force, or the whole body with every sense and the default
families, or that with the spontaneous family too.
Rounds of the two alternate, so that a change in the machine's load reaches both.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable

from peer import mink_step

import dacs

WHOLE = {
    "limbs": ["left_arm", "right_arm", "left_leg", "right_leg", "trunk", "head"],
    "senses": ["heat", "force", "sound", "sight", "sway", "effort"],
    "reflexes": ["withdrawal", "startle", "protection", "balance"],
}
BODIES = {
    "arms": {"limbs": ["left_arm", "right_arm"], "senses": ["heat", "force"]},
    "whole": WHOLE,
    "idle": WHOLE | {"reflexes": [*WHOLE["reflexes"], "spontaneous"]},
}
TARGETS = {("arms", 1): 1.0, ("arms", 180): 1 / 40, ("whole", 1): 1.0, ("whole", 180): 1 / 20}
TARGETS |= {("idle", 1): math.inf, ("idle", 180): math.inf}
"""For each body and number of avatars, the most mink steps that one may cost."""
ROUNDS, FRAMES = 9, 100
_BURNT = 62  # the first frame in which the arm moves


def median_time(call: Callable[[], object]) -> float:
    """Return the median time [s] of FRAMES calls."""
    times = []
    for _ in range(FRAMES):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def reacting(body: str, count: int) -> dacs.Simulation:
    """Return the stove at the moment when its avatars begin to move."""
    overrides = {"placement": "inline", "meet": False, "avatars.worker.count": count}
    overrides["avatars.worker.dynamics"] = "kinematic"
    overrides |= {f"avatars.worker.{key}": value for key, value in BODIES[body].items()}
    simulation = dacs.Simulation(dacs.load_scenario("stove", overrides))
    events = [event for _ in range(_BURNT) for event in simulation.step()]
    assert sum(event.type == "reflex" for event in events) == count
    return simulation


def main() -> int:
    """Print the table, and return 1 if a target is missed."""
    peer, missed = mink_step(), False
    print("body   avatars  frame, ms  mink step, ms  steps an avatar  target")
    for (body, count), target in TARGETS.items():
        rounds = []
        for _ in range(ROUNDS):
            with reacting(body, count) as simulation:
                rounds.append((median_time(simulation.step), median_time(peer)))
        frame, step = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        ratio = statistics.median(ours / theirs for ours, theirs in rounds) / count
        print(f"{body:5}  {count:7}  {frame:9.3f}  {step:13.3f}  {ratio:15.4f}  {target:6.3f}")
        missed |= ratio > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
