"""Chooses a camera's direction, so that objects do not hide the actor."""

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.scene.shapes import BOX, CYLINDER

CAMERAS = {
    "front": (0.0, 0.12, 1.0),
    "back": (0.0, 0.12, -1.0),
    "left": (1.0, 0.12, 0.0),
    "right": (-1.0, 0.12, 0.0),
    "above": (0.25, 1.0, 0.35),
}
"""The directions to named cameras, from an actor who faces +Z."""
# In the order of preference, for an actor whose left side reacts.
_CHOICES = [(0.85, 0.3, 0.5), (1, 0.3, -0.2), (0.2, 0.3, 1), (-0.85, 0.3, 0.5), (0.6, 0.3, -0.8)]
_CHOICES += [(-0.8, 0.3, -0.6), (0.7, 0.9, 0.5), (0.1, 0.9, -0.8)]
_WORSE = 0.08  # each choice must show this much more of the actor than the one before


def clearest(heading: Floats, side: float, joints: Floats, solids: Records) -> Floats:
    """Return the direction to a camera, for (K, J, 3) joints among (K, O) solids."""
    ways = rot.rotate(heading, rot.unit(np.multiply(_CHOICES, (side, 1, 1))))
    hidden = [hidden_shares(joints, solids, way).sum(axis=1).clip(max=1).mean() for way in ways]
    return np.asarray(ways[np.argmin(hidden + _WORSE * np.sqrt(np.arange(len(ways))))])


def hidden_shares(joints: Floats, solids: Records, toward: Floats) -> Floats:
    """Return (K, O) the share of the joints behind each solid's bounding box, by the slab test."""
    poses, half = solids["transform"][:, :, None], solids["half"].copy()
    kind = solids["kind"]
    half[..., 1] += half[..., 0] * ~np.isin(kind, (BOX, CYLINDER))  # a capsule's caps
    half[..., 2] = np.where(kind == BOX, half[..., 2], half[..., 0])
    starts, way = tf.into(poses, joints[:, None]), rot.rotate(rot.inverse(poses[..., :4]), toward)
    way = np.where(np.abs(way) < 1e-9, 1e-9, way)
    near, far = (-half[:, :, None] - starts) / way, (half[:, :, None] - starts) / way
    enter, leave = np.minimum(near, far).max(axis=-1), np.maximum(near, far).min(axis=-1)
    return np.asarray(np.mean((enter < leave) & (leave > 0), axis=-1))
