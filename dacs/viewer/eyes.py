"""The mannequin's eyes, which blink and look. They show events, and take no part in a run.

The blink's latency is within the 30 to 60 ms that are reported after a loud sound. All other times
are estimates.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SITES, parent_site
from dacs.viewer.skin import Skin

# From a stimulus: when a movement begins, is full, begins to fade and is over [s].
BLINK, WINCE, _GLANCE = (0.04, 0.1, 0.16, 0.36), (0.1, 0.25, 0.8, 1.8), (0.15, 0.22, 2.2, 2.6)
STARTLING, PAINLESS = ("sound", "sight"), ("sway", "effort", "vestibular", "ground", "footing")
LONGEST = _GLANCE[-1]
_EVERY, _RANGE = 4.3, 0.6  # between spontaneous blinks [s]; of the eyes [rad]
_HEAD, _CHEST = SITES.index("head"), SITES.index("chest")


def envelope(since: Floats, begin: float, full: float, fading: float, over: float) -> Floats:
    """Return a movement's weight at some times after its cause [s]."""
    rise = rot.ease((since - begin) / max(full - begin, 0.01))
    return np.asarray(rise * rot.ease((over - since) / (over - fading)))


def eyes_of(
    skin: Skin, world: Floats, times: Floats, events: Iterable[Mapping[str, Any]], number: int
) -> Floats:
    """Return (K, 3) how far the lids are closed, and the eyes turned to the left and up.

    Args:
        skin: The avatar's figure.
        world: Its (K, J, 7) world poses.
        times: Their (K,) times [s].
        events: Its events, as they are written to files.
        number: Avatars with different numbers blink at different times.
    """
    joints = skin.carriers[[_HEAD, _CHEST]]
    head, chest = rot.multiply(world[:, joints, :4], rot.inverse(skin.rest[joints, :4])).swapaxes(
        0, 1
    )
    # The eyes lead wherever the head has turned.
    look = -0.5 * rot.rotate(rot.multiply(rot.inverse(head), chest), rot.FORWARD)[:, :2]
    closed = envelope((times + 1.0 + 1.7 * number) % _EVERY, 0.0, 0.07, 0.1, 0.24)
    for own in events:
        if own["type"] != "stimulus" or own.get("sense") in PAINLESS:
            continue
        since, site = times - own["time"], parent_site(str(own.get("site")))
        if own.get("sense") in STARTLING:
            closed = np.maximum(closed, envelope(since, *BLINK))
        elif site in SITES:
            closed = np.maximum(closed, 0.55 * (own.get("zone") == "red") * envelope(since, *WINCE))
            way = world[:, skin.carriers[SITES.index(site)], 4:] - world[:, joints[0], 4:]
            way = rot.unit(rot.rotate(rot.inverse(head), way))[:, :2]
            look += (way - look) * envelope(since, *_GLANCE)[:, None]
    return np.column_stack([closed, np.tanh(look / _RANGE) * (1.0, 0.45)])
