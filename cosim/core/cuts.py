"""Detects cuts: pose discontinuities that an MMU intends, which must not be smoothed.

The solve passes a cut through, as it does a host's pose. An MMU that is `gradual`, as the built-in
ones are, never asks for one.
"""

from collections.abc import Sequence

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body.per_rig import per_rig
from cosim.body.rig import Rig
from cosim.core.constraints import UNCHECKED, Constraint
from cosim.core.context import Context
from cosim.core.limb_solver import SolveRequest
from cosim.ik.goals import ENDS, MIDDLES, SLOTS
from cosim.ik.joint_groups import GROUPS, limb_masks, moved_groups
from cosim.ik.layout import layout_of
from cosim.ik.tracking import FAR, History

_FASTEST, _LEAST = 8.0, 0.05  # a goal has jumped if it exceeds this speed [m/s] and distance [m]
_MET = 0.02  # [m]


def find_cuts(
    context: Context,
    request: SolveRequest,
    past: History,
    leapt: Mask,
    constraints: Sequence[Constraint],
    claims: Floats | None,
) -> Mask:
    """Return (A,) the rows in which one of the target's (A, GROUPS) jumps is intended.

    A jump is intended if a constraint starts at full weight on a free limb, if such a goal jumps,
    if a claim returns a limb to the input pose, or if that pose has been teleported.
    """
    rig = context.rig
    asked = np.zeros_like(leapt)
    for own in constraints:
        if not own.leaning:
            asked |= np.outer(np.asarray(own.weight) >= UNCHECKED, _groups_for(rig, own.role))
    cuts = leapt & asked & ~moved_groups(rig, past.given[1], past.targets[1])
    if claims is not None:
        joints = [layout_of(rig).limbs[part][0] for part in ("root", "middle", "end")]
        claimed = claims[:, joints].max(axis=1) >= UNCHECKED
        freed = leapt & ~moved_groups(rig, request.given, request.target)
        cuts[:, :4] |= claimed & freed[:, :4]
    places = np.stack([rig.to_world(own).positions for own in (past.targets[1], request.target)])
    for own in constraints:
        if own.role in SLOTS[ENDS:MIDDLES] and own.position is not None:
            joint, limb = rig.joint(own.role), SLOTS.index(own.role) - ENDS
            was, miss = np.linalg.norm(places[:, :, joint] - own.position, axis=2)
            moved = (was > max(_FASTEST / context.rate, _LEAST)) & (miss < _MET)
            cuts[:, limb] |= leapt[:, limb] & moved & (np.asarray(own.weight) >= UNCHECKED)
    way = request.given.translations[:, 0] - past.given[1].translations[:, 0]
    return np.asarray(cuts.any(axis=1) | (np.linalg.norm(way, axis=1) > FAR))


@per_rig
def _groups_for(rig: Rig, role: str) -> Mask:
    """Return (GROUPS,) the limb that a joint is part of; for any other joint, legs and trunk."""
    limbs = limb_masks(rig)[:, rig.joint(role)] > 0.0
    return np.append(limbs, False) if limbs.any() else np.arange(GROUPS) >= 2
