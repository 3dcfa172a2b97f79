"""Merges a row's solution with offsets back into the one without, once they converge."""

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body.pose import blend_joint
from cosim.core.limb_solver import WarmStart
from cosim.jit import helper, kernel

# Within this distance of the motion without offsets, a pose converges to it at this rate [1/s].
_NEAR, _REJOINING = 0.05, 0.2


def rejoin(memory: WarmStart, planned: WarmStart, rows: Mask, dt: float) -> Mask:
    """Blend some rows' solutions toward the planned ones, and return the rows that now match.

    Friction may hold a limb slightly off its planned pose. `memory` is modified in place.
    """
    back = rows.copy()
    poses = [tuple(pose.data for pair in own.past for pose in pair) for own in (memory, planned)]
    if _rejoin(poses[0], poses[1], dt, back):
        for own, wanted in zip(memory.arrays()[6:], planned.arrays()[6:], strict=True):
            own[back] = wanted[back]
    return np.asarray(back)


@kernel
def _rejoin(own: tuple[Floats, ...], planned: tuple[Floats, ...], dt: float, back: Mask) -> bool:
    found = False
    for row in range(len(back)):
        if not back[row]:
            continue
        answer, wanted = own[-1][row], planned[-1][row]
        gap = _gap(answer, wanted)
        for joint in range(len(answer) * (0.0 < gap < _NEAR)):
            blend_joint(
                answer[joint], wanted[joint], min(_REJOINING * dt / gap, 1.0), answer[joint]
            )
        for k in range(len(own)):
            back[row] = back[row] and _gap(own[k][row], planned[k][row]) == 0.0
        found |= back[row]
    return found


@helper
def _gap(first: Floats, second: Floats) -> float:
    gap = 0.0
    for joint in range(len(first)):
        for k in range(7):
            gap = max(gap, abs(first[joint, k] - second[joint, k]))
    return gap
