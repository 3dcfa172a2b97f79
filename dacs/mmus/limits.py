"""Keeps joints within their ranges when several reflexes, IK and keep-out have all had a say."""

from collections.abc import Mapping, Sequence

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.body import arm as arms
from cosim.body import rotations as rot
from cosim.body.arm import ELBOW, FREEDOMS, Posture
from cosim.body.arm_limits import SHOULDER_STOPS, shoulder_excess
from cosim.body.pose import Pose, hang_all
from cosim.body.scalar import (
    clamp,
    dot,
    from_rotvec,
    inverse,
    mul,
    quat,
    rotate,
    scale,
    store,
    to_rotvec,
    vec,
)
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.formats.figures import Limit
from cosim.jit import helper, kernel
from dacs.nodes.node import PostureEffector
from dacs.runtime.system import NervousSystem

_SLACK = 5e-4  # [rad]


class Limits:
    """A solver for avatars whose reflexes act. What the plan itself asks for is always allowed.

    Args:
        system: Their nervous system.
        given: What their file allows some joints, beside the ranges of the arms.
    """

    runs = "final"

    def __init__(self, system: NervousSystem, given: Mapping[int, Limit]) -> None:
        self._system, self._given = system, given
        # An arm's own effector keeps to the ranges by itself.
        self._names = [own.name for own in system.cells if isinstance(own.node, PostureEffector)]

    def __call__(self, context: Context, pose: Pose, constraints: Sequence[Constraint]) -> None:
        """Change `pose` in place."""
        system, rig = self._system, context.rig
        acted, system.acted = system.acted, False
        if not acted or system.planned is None:
            return
        if self._names:
            rows = np.zeros(len(rig), bool)
            for name in self._names:
                _mark(system.board.outputs[name], rows)
            worlds = (rig.skeleton.parents, np.empty(pose.data.shape[1:]), system.planned.data)
            _limit(rig.arms, rows, *worlds, pose.data, np.empty(FREEDOMS))
        planned = system.planned.rotations
        for joint, limit in self._given.items():
            if (above := rig.skeleton.parents[joint]) >= 0:
                turns = rot.multiply(rot.inverse(planned[:, above]), planned[:, joint])
                _clamp(*limit, turns, pose.data[:, joint])


@kernel
def _clamp(frame: Floats, low: Floats, high: Floats, planned: Floats, local: Floats) -> None:
    for row in range(len(local)):
        x, y, z = now = rotate(inverse(quat(frame)), to_rotvec(quat(local[row])))
        given = rotate(inverse(quat(frame)), to_rotvec(quat(planned[row])))
        x = clamp(x, min(low[0], given[0] - _SLACK), max(high[0], given[0] + _SLACK))
        y = clamp(y, min(low[1], given[1] - _SLACK), max(high[1], given[1] + _SLACK))
        z = clamp(z, min(low[2], given[2] - _SLACK), max(high[2], given[2] + _SLACK))
        if (x, y, z) != now:
            store(local[row], from_rotvec(rotate(quat(frame), (x, y, z))))


@kernel
def _mark(motors: Records, rows: Mask) -> None:
    for row in range(len(rows)):
        rows[row] |= motors[row]["claim"] > 0.0


@kernel
def _limit(
    records: Records,
    rows: Mask,
    parents: Ints,
    world: Floats,
    planned: Floats,
    poses: Floats,
    offset: Floats,
) -> None:
    for row in range(len(rows)):
        if rows[row]:
            hang_all(poses[row], parents, world)
        for side in range(2 * rows[row]):
            arm = records[row, side]
            space = arms.space_of(arm, world)
            posture = arms.read_posture(arm, space, world)
            if not _is_past(arm, posture):
                continue
            given = arms.read_posture(arm, arms.space_of(arm, planned[row]), planned[row])
            _write_way_back(arm, posture, given, offset)
            chains = arms.chain_of(posture), arms.chain_of(arms.shifted(posture, offset, 1.0))
            turns = arms.joint_turns(arm, space, world, chains[0], chains[1])
            for k, joint in enumerate((arm["shoulder"], arm["elbow"], arm["wrist"])):
                store(poses[row, joint], mul(quat(poses[row, joint]), turns[k]))


@helper
def _is_past(arm: Record, posture: Posture) -> bool:
    worst = 0.0
    for k in range(FREEDOMS - ELBOW):
        worst = max(worst, posture.hinges[k] - arm["high"][k], arm["low"][k] - posture.hinges[k])
    for stop in range(SHOULDER_STOPS):
        worst = max(worst, shoulder_excess(arm, posture.shoulder, stop)[0])
    return worst > _SLACK


@helper
def _write_way_back(arm: Record, posture: Posture, given: Posture, offset: Floats) -> None:
    offset[:] = 0.0
    for k in range(FREEDOMS - ELBOW):
        low, high = min(arm["low"][k], given.hinges[k]), max(arm["high"][k], given.hinges[k])
        offset[ELBOW + k] = clamp(posture.hinges[k], low, high) - posture.hinges[k]
    for attempt in range(8 * SHOULDER_STOPS):
        stop = attempt % SHOULDER_STOPS
        excess, gradient = shoulder_excess(arm, arms.shifted(posture, offset, 1.0).shoulder, stop)
        excess -= max(0.0, shoulder_excess(arm, given.shoulder, stop)[0])
        if excess > 0.0:
            way = scale(gradient, -min(excess, 0.2) / (dot(gradient, gradient) + 1e-9))
            store(offset, to_rotvec(mul(from_rotvec(way), from_rotvec(vec(offset)))))
