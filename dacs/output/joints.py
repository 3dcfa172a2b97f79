"""Exports simulated or recorded motion as data set arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosim import Clip
from cosim.ik.grounding import soles
from dacs.output import smpl
from dacs.output.arrays import ARRAYS_FORMAT, write_npz

_HEIGHT, _SPEED = 0.03, 0.4  # thresholds for foot contact [m, m/s]


def joint_arrays(clip: Clip, as_smpl: bool) -> dict[str, NDArray[Any]]:
    """Return (F, J, 3) `positions`, (F, J, 4) local `rotations`, and (F, 2) feet's `contacts`."""
    world = clip.rig.to_world(clip.frames)
    points = soles(clip.rig, world)
    speeds = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=-1) * clip.fps
    positions, rotations = (
        smpl.as_smpl(clip.rig, world) if as_smpl else (world.positions, clip.frames.rotations)
    )
    return {
        "positions": positions.astype(np.float32),
        "rotations": rotations.astype(np.float32),
        "contacts": ((points[..., 1] < _HEIGHT) & (speeds < _SPEED)).any(axis=2),
    }


def write_joints(path: Path, clip: Clip) -> None:
    """Write a clip as an NPZ file, in SMPL's order."""
    about = {"format": ARRAYS_FORMAT, "rate": clip.fps}
    skeleton = {"joints": smpl.JOINTS, "parents": smpl.PARENTS}
    write_npz(path, about | skeleton | joint_arrays(clip, as_smpl=True))
