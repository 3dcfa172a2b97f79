"""The pose that a reflex builds on where it takes joints from constraints only in part."""

import numpy as np

from cosim.arrays import Floats
from cosim.body.pose import Pose
from cosim.core.state import Moment


def underlay(moment: Moment, claims: Floats) -> Pose | None:
    """Return the pose to build on under (A, J) claims, or None if that is `moment.constrained`.

    A constraint of weight w is met again after a claim c, with the weight w (1 − c). Meeting it
    first with w c / (1 − w + w c) makes the two add up to w, so a limb does not jump when it is
    claimed while a gesture fades in or out.
    """
    constraints, changed = list(moment.constraints), False
    for index, own in enumerate(constraints):
        weight = np.asarray(own.weight)
        if own.leaning or not (fading := (weight > 0.0) & (weight < 1.0)).any():
            continue
        claim = claims[:, own.joints(moment.context.rig)].max(axis=1)
        if (shared := fading & (claim > 0.0) & (claim < 1.0)).any():
            first = weight * claim / np.where(shared, 1.0 - weight + weight * claim, 1.0)
            constraints[index], changed = own.weighted(np.where(shared, first, weight)), True
    return moment.context.solve(moment.current, constraints, final=False) if changed else None
