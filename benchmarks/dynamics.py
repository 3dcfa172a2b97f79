"""Times physical bodies beside kinematic ones and one mink step, asleep and staggering.

Rounds of all three alternate, so that a change in the machine's load reaches each.
"""

import statistics
import sys

from frame import median_time
from peer import mink_step

import cosim
import dacs

ROUNDS = 9
ASLEEP = 1.1
"""The most that a sleeping body may cost, as a multiple of a kinematic one."""
STAGGERING = {1: 2.5, 100: 0.25}
"""For each number of avatars, the most mink steps that a staggering one may cost."""


def frame_time(count: int, dynamics: str, hits: list[dacs.Hit]) -> float:
    """Return the median time [s] of the frames in the second after any hits."""
    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()), count=count, dynamics=dynamics)
    scenario = dacs.Scenario(avatars={"person": avatar}, stimuli=hits, duration=2)
    with dacs.Simulation(scenario) as simulation:
        for _ in range(10):
            simulation.step()
        return median_time(simulation.step)


def main() -> int:
    """Print the table, and return 1 if a target is missed."""
    peer, missed, shove = mink_step(), False, [dacs.Hit("chest", 300, start=0.05)]
    print("avatars  asleep, times kinematic  target  staggering, steps an avatar  target")
    for count, target in STAGGERING.items():
        rounds = [
            (
                frame_time(count, "physical", []) / frame_time(count, "kinematic", []),
                frame_time(count, "physical", shove) / median_time(peer) / count,
            )
            for _ in range(ROUNDS)
        ]
        asleep, staggering = map(statistics.median, zip(*rounds, strict=True))
        print(f"{count:7}  {asleep:23.3f}  {ASLEEP:6}  {staggering:27.3f}  {target:6}")
        missed |= asleep > ASLEEP or staggering > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
