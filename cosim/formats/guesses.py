"""Heuristics for what a character file omits: its unit, up axis and reliable channels."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from cosim.body import rotations as rot
from cosim.body.axes import Roles, middle
from cosim.body.pose import WorldPose
from cosim.errors import InputError, InputWarning
from cosim.formats.bvh import POSITIONS, Bvh
from cosim.formats.hints import UNITS

_ADULT, _ASSUMED_STATURE = (1.25, 2.15), 1.7  # [m]


def guess_unit(stature: float) -> float:
    """Return the standard unit [m] that makes a body of this many units an adult."""
    if not stature > 1e-9:
        raise InputError("the legs and the trunk have no length")
    for unit in UNITS.values():
        if _ADULT[0] <= stature * unit <= _ADULT[1]:
            return unit
    warnings.warn(
        f"no standard unit fits a body {stature:.3g} units tall; "
        f"taking it to be {_ASSUMED_STATURE} m",
        InputWarning,
        stacklevel=2,
    )
    return _ASSUMED_STATURE / stature


def guess_up(world: WorldPose, roles: Roles, unit: float) -> str:
    """Return "y" or "z" for some frames in the file's own axes, whose unit is so many metres."""
    ankles = middle(world, roles, "ankle")
    along_z = np.median(rot.unit(middle(world, roles, "shoulder") - ankles)[:, 2]) > 0.7
    # A body lying in a Y-up file also runs along Z, but its feet are not on the Z = 0 floor.
    heights = world.positions[..., 1] * unit
    lying = heights.min() > -0.05 and np.median(heights) < 0.3
    on_floor = abs(np.median(ankles[:, 2])) * unit < 0.2
    return "z" if along_z and (on_floor or not lying) else "y"


def uncollapsed(bvh: Bvh, path: Path) -> Bvh:
    """Return the file with position channels ignored, if they would shrink its bones.

    Some exporters fill those channels with zeros, or with numbers of another scale.
    """
    parents, offsets = bvh.skeleton.parents, bvh.skeleton.offsets
    forks = np.flatnonzero(np.bincount(parents[1:], minlength=1) > 1)
    # Down to the first branching joint, position channels move the whole body.
    moved = [k for k, own in enumerate(bvh.channels) if {*own} & {*POSITIONS}]
    bones = [joint for joint in moved if len(forks) and joint > forks[0]]
    if not (bones and len(bvh.values) and offsets[bones].any()):
        return bvh
    sample = replace(bvh, values=bvh.values[:: len(bvh.values) // 20 + 1]).poses()
    lengths = np.linalg.norm(sample.translations[:, bones], axis=2).sum(axis=1)
    share = np.median(lengths) / np.linalg.norm(offsets[bones], axis=1).sum()
    if share > 0.6:
        return bvh
    warnings.warn(
        f"{path}: its position channels would shrink the bones to {share:.0%} of their offsets; "
        "using the offsets",
        InputWarning,
        stacklevel=2,
    )
    return replace(bvh, rigid=frozenset(bones))
