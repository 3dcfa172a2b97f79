"""Recognises a clip that walks in place."""

import numpy as np

from cosim.arrays import Floats
from cosim.body.clip import Clip
from cosim.body.rig import SIDES

_SLOWEST = 0.3  # [m/s]


def ground_velocity(clip: Clip) -> Floats:
    """Return the (3,) root velocity that would cancel the stance feet's sliding [m/s].

    It is zero unless the stance foot slides steadily in one direction while the root stays put.
    """
    rig, none = clip.rig, np.zeros(3)
    if clip.duration < 0.4:
        return none
    places = rig.to_world(clip.frames).positions
    feet = places[:, [rig.roles.get(f"{s}_toe", rig.joint(f"{s}_ankle")) for s in SIDES]]
    heights = feet[1:, :, 1]
    down = heights < np.percentile(heights, 5) + 0.015 * rig.stature[0]
    slides = (np.diff(feet, axis=0) * (1, 0, 1) * clip.fps)[down]
    velocity = -np.median(slides, axis=0)
    speed, scatter = np.linalg.norm(velocity), np.median(np.linalg.norm(slides + velocity, axis=1))
    travel = np.linalg.norm(np.ptp(places[:, 0, ::2], axis=0)) / clip.duration
    return velocity if speed > _SLOWEST and max(scatter, travel) < 0.4 * speed else none
