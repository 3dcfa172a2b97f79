"""Euler channels that stay continuous from frame to frame."""

from typing import Any, cast

import numpy as np

from cosim.arrays import Floats, Mask


def follow_euler(axes: str, rotations: Floats, known: Floats, changed: Mask) -> Floats:
    """Convert rotations to intrinsic Euler angles, avoiding jumps between frames.

    Every rotation has two sets of angles, each up to whole turns. A changed frame takes the set
    nearest to the frame before it, starting from the known angles.

    Args:
        axes: The three axes in order, as in "ZYX".
        rotations: (F, 4) rotations.
        known: (F, 3) the angles that the frames had [deg].
        changed: (F,) the frames whose rotation is no longer that of `known`.

    Returns:
        (F, 3) angles [deg].
    """
    from scipy.spatial.transform import Rotation  # slow to import, and only writers need it

    turned = Rotation.from_quat(rotations[changed], scalar_first=True)
    first = turned.as_euler(cast(Any, axes), degrees=True, suppress_warnings=True)
    choices = np.stack([first, first * [1, -1, 1] + 180.0], axis=1)
    angles = known.copy()
    for frame, both in zip(np.flatnonzero(changed), choices, strict=True):
        carried = frame > 0 and changed[frame - 1]
        near = angles[frame - 1] if carried else known[frame]
        steps = (both - near + 180.0) % 360.0 - 180.0
        angles[frame] = near + steps[np.argmin(np.abs(steps).sum(axis=1))]
    return angles
