"""Whole-body IK: the trunk first, then each limb by itself.

Separate groups keep one goal from disturbing the rest of the body. The result depends only on the
pose and the goals, continuously, and a goal that is met already changes nothing.
"""

import numpy as np

from cosim.arrays import Floats, Ints, Records
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.errors import InputError
from cosim.ik.goals import ENDS, MIDDLES, TOES, Goals, weight_of
from cosim.ik.groups import solve_limb
from cosim.ik.layout import layout_of
from cosim.ik.prior import Prior, shipped_prior
from cosim.ik.spine import solve_trunk
from cosim.jit import threaded_kernel
from cosim.threads import by_rows

SOFTNESS = 0.02
"""The soft IK zone for a moving hand, as a fraction of the arm's length; an estimate."""


def solve_body(
    rig: Rig,
    pose: Pose,
    goals: Goals,
    *,
    prior: Prior | None = None,
    clavicles: bool = True,
    softness: float = 0.0,
) -> None:
    """Move every row of a pose toward its goals, in place. Unreachable goals are approached.

    Args:
        rig: The bodies.
        pose: Their poses.
        goals: Their goals.
        prior: Which way elbows and knees point; by default the shipped one.
        clavicles: Whether shoulders may rise and go forward.
        softness: The soft IK zone, as a fraction of the arm's length. In it the arm approaches full
            extension asymptotically instead of snapping straight.
    """
    if pose.data.shape != rig.stance.data.shape or len(goals.data) != len(rig):
        raise InputError(f"{len(rig)} bodies need a pose and goals for {len(rig)} such bodies")
    layout, weights = layout_of(rig), (prior or shipped_prior()).weights
    shared = (layout.parents, layout.order, weights, clavicles, softness)

    def solve(rows: slice) -> None:
        world = np.empty(pose.data.shape[1:])
        _solve(
            layout.bodies[rows],
            layout.limbs[rows],
            *shared,
            pose.data[rows],
            goals.data[rows],
            world,
        )

    by_rows(solve, len(rig))


@threaded_kernel
def _solve(
    bodies: Records,
    limbs: Records,
    parents: Ints,
    order: Ints,
    prior: Floats,
    clavicles: bool,
    softness: float,
    poses: Floats,
    all_goals: Floats,
    world: Floats,
) -> None:
    for row in range(len(poses)):
        body, local, goals, most = bodies[row], poses[row], all_goals[row], 0.0
        for slot in range(len(goals)):
            most = max(most, weight_of(goals[slot]))
        if most == 0.0:
            continue
        solve_trunk(body, limbs[row], parents, order, local, world, goals)
        for k in range(limbs.shape[1]):
            end, hint, toe = goals[ENDS + k], goals[MIDDLES + k], goals[TOES + k]
            style = (prior, clavicles, softness)
            solve_limb(limbs[row, k], parents, order, *style, local, world, end, hint, toe)
