"""Times physical bodies beside kinematic ones and one mink step, asleep, staggering and falling.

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
FALLING = 0.5
"""The same for one of 100 that fall."""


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
    blow = [dacs.Hit("chest", 1600, start=0.0)]
    rounds_down = [frame_time(100, "physical", blow) / median_time(peer) for _ in range(ROUNDS)]
    falling = statistics.median(rounds_down) / 100
    print(f"100 falling: {falling:.3f} steps an avatar; the target is {FALLING}")
    return int(missed or falling > FALLING)


if __name__ == "__main__":
    sys.exit(main())
