"""Checks the arguments of a co-simulator."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Ints
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.errors import InputError
from cosim.scene.scene import Scene


def check_batch(
    size: int,
    scene: Scene,
    rate: float,
    names: Sequence[str],
    worlds: Ints,
    seeds: Sequence[int],
    delays: ArrayLike,
) -> None:
    """Raise unless the arguments fit a batch of `size` bodies in a scene."""
    if not 0 < rate < math.inf:
        raise InputError(f"the rate must be above 0 frames a second, got {rate}")
    if len(names) != size or worlds.shape != (size,):
        raise InputError(f"{size} bodies need {size} names and {size} worlds")
    if worlds.min() < 0 or worlds.max() >= len(scene.solids):
        raise InputError(f"the scene has the worlds 0 to {len(scene.solids) - 1}")
    if len(seeds) not in (0, len(scene.solids)):
        raise InputError(f"the scene needs a seed for each of its {len(scene.solids)} worlds")
    if np.shape(delays) not in ((), (size,)) or not np.all(np.asarray(delays) >= 0):
        raise InputError(f"{size} bodies need one delay or {size}, of 0 s or more")


def checked_pose(rig: Rig, pose: Pose) -> Pose:
    """Return a pose with its rotations normalised, or raise if the bodies cannot take it."""
    shape = rig.stance.data.shape
    if pose.data.shape != shape:
        raise InputError(f"the pose has the shape {pose.data.shape}, not {shape}")
    if pose.broken_rows() is not None:
        raise InputError("the pose holds NaN or infinity, or a rotation of no length")
    return pose.normalised()
