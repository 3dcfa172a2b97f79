"""Euler channels that stay continuous from frame to frame."""

import math

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.jit import kernel

_LOCKED = 1e-7  # nearer than this to gimbal lock, the outer angles have only a sum or a difference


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
    angles, (i, j, k) = np.array(known, dtype=float, order="C"), map("XYZ".index, axes)
    ordered = np.ascontiguousarray(rotations[:, [0, 1 + i, 1 + j, 1 + k]], dtype=float)
    _follow(ordered, 1.0 if (j - i) % 3 == 1 else -1.0, np.ascontiguousarray(changed), angles)
    return angles


@kernel
def _follow(rotations: Floats, parity: float, changed: Mask, angles: Floats) -> None:
    """Find Tait-Bryan angles by their half sum and half difference (Bernardes and Viollet)."""
    for frame in range(len(angles)):
        if not changed[frame]:
            continue
        near = angles[frame - 1] if frame > 0 and changed[frame - 1] else angles[frame]
        x, y, z = math.radians(near[0]), math.radians(near[1]), math.radians(near[2])
        w, i, j, k = (
            rotations[frame, 0],
            rotations[frame, 1],
            rotations[frame, 2],
            parity * rotations[frame, 3],
        )
        up, down = math.hypot(w + j, i + k), math.hypot(w - j, i - k)
        plus = math.atan2(i + k, w + j) if up > _LOCKED else 0.5 * (x + parity * z)
        minus = math.atan2(i - k, w - j) if down > _LOCKED else 0.5 * (x - parity * z)
        middle, least = 2.0 * math.atan2(up, down) - 0.5 * math.pi, math.inf
        for half_turn, second in ((0.0, middle), (math.pi, math.pi - middle)):
            a = (plus + minus + half_turn - x + math.pi) % (2.0 * math.pi) - math.pi
            b = (second - y + math.pi) % (2.0 * math.pi) - math.pi
            c = (parity * (plus - minus) + half_turn - z + math.pi) % (2.0 * math.pi) - math.pi
            if abs(a) + abs(b) + abs(c) < least:
                least = abs(a) + abs(b) + abs(c)
                angles[frame, 0], angles[frame, 1] = math.degrees(x + a), math.degrees(y + b)
                angles[frame, 2] = math.degrees(z + c)
