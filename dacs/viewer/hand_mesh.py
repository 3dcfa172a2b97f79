"""The mannequin's hands."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from cosim.arrays import Floats
from cosim.body.fingers import fingers_of
from cosim.body.rig import Rig
from dacs.viewer.meshes import Mesh, join, rounded, tapered
from dacs.viewer.pieces import SKIN, Piece

# In hand lengths, from the wrist down: height, half thickness, half width and how far forward.
_PALM = [(-0.47, 0.058, 0.205, 0.0), (-0.3, 0.075, 0.215, 0.0), (-0.14, 0.09, 0.19, 0.005)]
_PALM += [(0.0, 0.1, 0.135, 0.0)]
# From the index to the little finger: its place across the palm, its length and how it fans out.
_FINGERS = ((0.152, 0.43, 0.1), (0.051, 0.47, 0.02), (-0.051, 0.44, -0.06), (-0.15, 0.35, -0.16))
_CURL = (0.1, 0.35, 0.55)  # of a relaxed finger's three bones [rad]
_THUMB = ((0.02, -0.1, 0.09), (0.07, -0.28, 0.24), (0.11, -0.43, 0.3), (0.13, -0.55, 0.31))


def palm() -> Mesh:
    """Return a palm of length 1 that hangs from the origin, with its thumb's side toward +Z."""
    return rounded(_PALM, 16)


def relaxed_fingers(inward: float) -> Mesh:
    """Return the fingers for `palm`, curled toward +X or, if `inward` is -1, toward -X."""
    bones = [_digit(np.array(_THUMB) * (inward, 1, 1), (0.078, 0.06, 0.052, 0.044))]
    for across, length, fan in _FINGERS:
        ways = np.column_stack([inward * np.sin(_CURL), -np.cos(_CURL), np.full(3, fan)])
        steps = np.vstack([(0, -0.47, across), length * ways * [[0.45], [0.31], [0.24]]])
        bones.append(_digit(np.cumsum(steps, axis=0), (0.052, 0.049, 0.044, 0.039)))
    return join(*bones)


def jointed_fingers(rig: Rig, side: str, length: float) -> Iterator[Piece]:
    """Yield a piece for each finger bone of a rig that has them, for a hand's length [m]."""
    world, parents = rig.to_world(rig.stance), rig.skeleton.parents
    for joint in map(rig.joint, fingers_of(rig, side).names):
        start, children = world.positions[0, joint], np.flatnonzero(parents == joint)
        end = (
            world.positions[0, children[0]]
            if children.size
            else world.locate(joint, rig.tips[0, joint])[0]
        )
        mesh = tapered(start, end, (0.052 * length, 0.046 * length))
        yield Piece.rigid(mesh, SKIN, joint, "detail")


def _digit(points: Floats, radii: tuple[float, ...]) -> Mesh:
    return join(*map(tapered, points[:-1], points[1:], pairwise(radii)))
