"""Times a frame of avatars that each have a plan entry of their own, for 10 and for 100 of them.

Rounds of the two alternate, so that a change in the machine's load reaches both.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import cosim
import dacs

MOTIONS: dict[str, Callable[[float], Callable[[], cosim.MMU]]] = {
    "hold": lambda x: partial(cosim.Hold, "left", (x + 0.2, 1.1, 0.3)),
    "reach": lambda x: partial(cosim.Reach, (x - 0.2, 1.1, 0.4), duration=2.0),
    "point": lambda x: partial(cosim.Point, (x, 1.5, 3.0)),
    "nod": lambda x: cosim.Nod,
    "walk": lambda x: partial(cosim.Walk, (x, 0.0, 5.0)),
}
TARGET = 12.0
"""The most that 100 may cost, in frames of 10."""
ROUNDS, FRAMES = 5, 10


def simulation(motion: str, count: int) -> dacs.Simulation:
    """Return avatars in a line, a metre apart."""
    body = cosim.Character.of(cosim.hanim())
    avatars = {f"a{k}": dacs.Avatar(body, at=(k, 0.0, 0.0)) for k in range(count)}
    plan = {f"p{k}": dacs.PlanStep(MOTIONS[motion](k), avatar=f"a{k}") for k in range(count)}
    return dacs.Simulation(dacs.Scenario(avatars=avatars, plan=plan, duration=2.0))


def frame_time(run: dacs.Simulation) -> float:
    """Return the median processor time [s] of the next FRAMES frames."""
    times = []
    for _ in range(FRAMES):
        start = time.process_time()
        run.step()
        times.append(time.process_time() - start)
    return statistics.median(times)


def main() -> int:
    """Print the table, and return 1 if the target is missed."""
    missed = False
    print("motion   10, ms  100, ms  ratio  target")
    for motion in MOTIONS:
        with simulation(motion, 10) as few, simulation(motion, 100) as many:
            rounds = [(frame_time(few), frame_time(many)) for _ in range(ROUNDS + 1)][1:]
        small, large = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        ratio = statistics.median(b / a for a, b in rounds)
        print(f"{motion:6} {small:8.2f} {large:8.2f} {ratio:6.1f} {TARGET:7.0f}")
        missed |= ratio > TARGET
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
