"""Keeps the intent continuous in the frame in which a plan takes over a stagger's steps."""

import numpy as np

from cosim.arrays import Mask
from cosim.body.pose import Pose
from cosim.core.limb_solver import SolveRequest, WarmStart
from cosim.ik.tracking import History

_JOLT = 0.01  # a smaller change in the root's displacement per frame is ignored [m]


def moved_along(
    plain: WarmStart, offset: WarmStart, apart: Mask, request: SolveRequest
) -> tuple[WarmStart, Mask | None]:
    """Translate the history of each plan that has just jumped to where a stagger left its body.

    The body itself does not jump then, so a limb with a goal must not jump to compensate. The
    rows are returned too, or None.
    """
    pose = request.given
    leap, left = (
        (pose.translations[:, 0] - 2 * last.translations[:, 0] + before.translations[:, 0])[:, ::2]
        for before, last in (plain.past.given, offset.past.targets)
    )
    size = np.hypot(*leap.T)
    if not (rows := apart & (size > _JOLT) & (np.hypot(*left.T) < 0.5 * size)).any():
        return plain, None

    def moved(own: Pose) -> Pose:
        own = own.copy()
        own.translations[rows, 0, ::2] += leap[rows]
        return own

    plain = plain._replace(past=History(*((moved(a), moved(b)) for a, b in plain.past)))
    return retargeted(plain, rows, request.target), rows


def retargeted(last: WarmStart, rows: Mask, target: Pose) -> WarmStart:
    """Give some rows' last target the new pose, so that they catch up without a jolt."""
    before, latest = last.past.targets
    latest = latest.copy()
    latest.data[rows] = target.data[rows]
    return last._replace(past=last.past._replace(targets=(before, latest)))
