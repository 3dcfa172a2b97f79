"""Times whole-body IK on five targets beside one mink step.

Pelvis, wrists and ankles each have a position and a rotation, taken from random postures, so that
they can be reached. Every call starts from the stance with other targets than the last, and must
meet them all to 1 mm. Rounds of the two alternate, so that a change in the machine's load reaches
both.
"""

import itertools
import statistics
import sys
from collections.abc import Callable

import numpy as np
from frame import ROUNDS, median_time
from peer import mink_step

import cosim
from cosim.body import rotations as rot

TARGETS = {1: 10.0, 180: 100.0}
"""For each number of avatars, how many times as fast as a mink step each must be solved."""
ROLES = ("pelvis", "left_wrist", "right_wrist", "left_ankle", "right_ankle")
POSTURES = 50
# The range of each joint's turn about its segment's X, Y and Z, on the left side [deg].
_RANGES = {
    "pelvis": ((-15, -40, -10), (15, 40, 10)),
    "shoulder": ((-110, -30, 0), (20, 30, 60)),
    "elbow": ((-110, 0, 0), (-25, 0, 0)),
    "wrist": ((-15, -40, -30), (15, 40, 30)),
    "hip": ((-70, -20, 0), (10, 20, 25)),
    "knee": ((10, 0, 0), (100, 0, 0)),
    "ankle": ((-15, -10, -10), (20, 10, 10)),
}


def random_goals(rig: cosim.Rig, random: np.random.Generator) -> list[cosim.Constraint]:
    """Return the goals that a random posture of each body meets."""
    pose = rig.stance.copy()
    pose.translations[:, 0] += random.uniform(-0.2, 0.2, (len(rig), 3))
    for role, joint in rig.roles.items():
        if (part := role.rpartition("_")[2]) in _RANGES:
            angles = np.radians(random.uniform(*_RANGES[part], (len(rig), 3)))
            turn = rot.from_euler("XYZ", angles * (1, -1, -1) if "right" in role else angles)
            frame, joint = rig.frame(role)[1], 0 if role == "pelvis" else joint
            turn = rot.multiply(frame, rot.multiply(turn, rot.inverse(frame)))
            pose.rotations[:, joint] = rot.multiply(pose.rotations[:, joint], turn)
    world = rig.to_world(pose)
    places = {role: cosim.Constraint(role, np.zeros(3)).measure(rig, pose, world) for role in ROLES}
    return [cosim.Constraint(role, p[:, 4:].copy(), p[:, :4].copy()) for role, p in places.items()]


def solving(count: int) -> tuple[Callable[[], object], float]:
    """Return a call that solves a batch for its next targets, and the worst miss of any [m]."""
    random = np.random.default_rng(0)
    rig = cosim.hanim(random.uniform(1.55, 1.95, count))
    cases, miss = [random_goals(rig, random) for _ in range(POSTURES)], 0.0
    for goals in cases:
        solved, reached = cosim.solve_ik(rig, rig.stance, goals)
        assert reached.all()
        places = rig.to_world(solved).positions[:, [rig.joint(role) for role in ROLES]]
        wanted = np.stack([goal.position for goal in goals], axis=1)
        miss = max(miss, np.linalg.norm(places - wanted, axis=2).max())
    upcoming = itertools.cycle(cases)
    return lambda: cosim.solve_ik(rig, rig.stance, next(upcoming)), miss


def main() -> int:
    """Print the table, and return 1 if a target is missed."""
    peer, missed = mink_step(), False
    print("avatars  solve, ms  mink step, ms  worst miss, mm  times as fast  target")
    for count, target in TARGETS.items():
        solve, miss = solving(count)
        rounds = [(median_time(solve), median_time(peer)) for _ in range(ROUNDS)]
        own, step = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        ratio = count * statistics.median(theirs / ours for ours, theirs in rounds)
        times = f"{count:7}  {own:9.3f}  {step:13.3f}"
        print(f"{times}  {1000 * miss:14.1e}  {ratio:13.1f}  {target:6.0f}")
        missed |= ratio < target or not miss < 1e-3
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
