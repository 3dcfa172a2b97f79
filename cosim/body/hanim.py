"""The built-in body: an H-Anim humanoid with the LOA-2 spine and limbs and H-Anim 2 names."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cosim.body.rig import STATURE, Rig
from cosim.body.rigging import build_rig
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError

# Joint centres [m] after the H-Anim specification's sample figure, with its left side mirrored
# to make it symmetric. Each chain starts at the joint named first and ends in an end site.
_ROOT = (0.0, 0.824, 0.0277)
_PELVIS = {"sacroiliac": (0.0, 0.9149, 0.0016)}
_LEG = {
    "hip": (0.0961, 0.9124, -0.0001),
    "knee": (0.104, 0.4867, 0.0308),
    "talocrural": (0.1101, 0.0656, -0.0736),
    "tarsometatarsal_2": (0.1086, 0.035, -0.02),
    "metatarsophalangeal_2": (0.1086, 0.015, 0.0568),
    "tarsal_distal_interphalangeal_2": (0.1086, 0.01, 0.1),
}
_SPINE = {
    "vl5": (0.0, 1.0568, -0.0776),
    "vl3": (0.0, 1.1276, -0.0796),
    "vl1": (0.0, 1.1912, -0.0805),
    "vt10": (0.0, 1.2848, -0.0822),
    "vt6": (0.0, 1.3866, -0.08),
    "vt1": (0.0, 1.4951, -0.0387),
}
_NECK = {"vc4": (0.0, 1.5662, -0.0084), "vc2": (0.0, 1.5928, -0.0103)}
_HEAD = {"skullbase": (0.0, 1.6209, 0.0036)}
_ARM = {
    "sternoclavicular": (0.082, 1.4488, -0.0353),
    "acromioclavicular": (0.0962, 1.4269, -0.0424),
    "shoulder": (0.1968, 1.4376, -0.0387),
    "elbow": (0.1968, 1.1357, -0.0387),
    "radiocarpal": (0.1968, 0.8663, -0.0387),
}
_FIRST_LEVEL = {"sacroiliac", "hip", "knee", "talocrural", "metatarsophalangeal_2", "vl5"}
_FIRST_LEVEL |= {"skullbase", "shoulder", "elbow", "radiocarpal"}
_TOE_TIP, _HAND_TIP, _SKULL_TIP = (0.0, 0.0, 0.03), (0.0, -0.189, 0.0), (0.0, 0.114, 0.0)


def hanim(stature: ArrayLike = STATURE, loa: int = 2) -> Rig:
    """Return the built-in body at a height [m], or a batch of them for several heights.

    At level of articulation (`loa`) 1 it has only 18 joints.
    """
    if loa not in (1, 2):
        raise InputError(f"the level of articulation is 1 or 2, not {loa}")
    heights = np.atleast_1d(stature)
    return _standard(loa)[np.zeros(len(heights), dtype=int)].scaled(heights)


@cache
def _standard(loa: int) -> Rig:
    names, parents, centres, tips = ["humanoid_root"], [-1], [_ROOT], {}

    def attach(parent: str, chain: dict[str, tuple[float, float, float]], side: str = "") -> None:
        for name, (x, y, z) in chain.items():
            if loa == 1 and name not in _FIRST_LEVEL:
                continue
            parents.append(names.index(parent))
            names.append(parent := side + name)
            centres.append((-x if side == "r_" else x, y, z))

    attach("humanoid_root", _PELVIS)
    for side in ("l_", "r_"):
        attach("sacroiliac", _LEG, side)
        tips[names[-1]] = _TOE_TIP
    attach("humanoid_root", _SPINE | _NECK | _HEAD)
    tips[names[-1]] = _SKULL_TIP
    for side in ("l_", "r_"):
        attach("vl5" if loa == 1 else "vt1", _ARM, side)
        tips[names[-1]] = _HAND_TIP

    offsets = np.array(centres)
    offsets[1:] -= offsets[parents[1:]]
    ends = np.array([tips.get(name, (0.0, 0.0, 0.0)) for name in names])
    return build_rig(Skeleton(tuple(names), np.array(parents), offsets, ends), stature=STATURE)
