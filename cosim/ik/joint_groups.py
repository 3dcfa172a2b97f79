"""The joint groups that the warm-started IK solver updates one by one."""

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body.per_rig import per_rig
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.scalar import quat
from cosim.ik.layout import layout_of
from cosim.jit import helper, kernel

GROUPS, TRUNK = 5, 4
"""The four limbs, and then the spine with the neck."""
_LEAST_LEVER = 0.08  # of the stature


def moved_groups(rig: Rig, first: Pose, second: Pose) -> Mask:
    """Return (A, GROUPS) where two poses differ."""
    moved = np.zeros((len(first), GROUPS), bool)
    _moved(layout_of(rig).order, groups_of(rig)[0], first.data, second.data, moved)
    return moved


@per_rig
def limb_masks(rig: Rig) -> Floats:
    """Return (4, J) 1 for the joints of each limb's group."""
    order, spans, joints = layout_of(rig).order, groups_of(rig)[0], range(len(rig.skeleton.names))
    return np.array([np.isin(joints, order[first:last]) for first, last in spans[:4]], float)


@per_rig
def groups_of(rig: Rig) -> tuple[Ints, Floats]:
    """Return each group's span in the layout's order, and (A, J) each joint's lever arm [m]."""
    layout, places = layout_of(rig), rig.to_world(rig.stance).positions
    body, limbs = layout.bodies[0], layout.limbs[0]
    trunk = (body["spine"], body["crown"])
    spans = np.array([*zip(limbs["first"], limbs["last"], strict=True), trunk])
    ends = [*limbs["tip"], body["head"]]
    least = _LEAST_LEVER * rig.stature[:, None]
    levers = np.zeros(places.shape[:2]) + least
    levers[:, 0] = np.linalg.norm(places[:, body["head"]] - places[:, 0], axis=1)
    for group, ((first, last), end) in enumerate(zip(spans, ends, strict=True)):
        joints = np.intersect1d(layout.order[first:last], rig.skeleton.lineage(end))
        way = np.linalg.norm(places[:, joints] - places[:, [end]], axis=2)
        levers[:, joints] = np.maximum(way + least * (group < TRUNK), least)
    return spans, levers


@kernel
def _moved(order: Ints, spans: Ints, first: Floats, second: Floats, moved: Mask) -> None:
    for row in range(len(moved)):
        for group in range(GROUPS):
            joints = order[spans[group, 0] : spans[group, 1]]
            moved[row, group] = differ(joints, first[row], second[row])


@helper
def differ(joints: Ints, first: Floats, second: Floats) -> bool:
    """Return whether any of some joints has different rotations in two (J, 7) poses."""
    found = False
    for j in joints:
        found = found or quat(first[j]) != quat(second[j])
    return found
