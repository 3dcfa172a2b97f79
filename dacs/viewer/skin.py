"""A character's figure, and the capsules of the sites under its skin."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cosim import Character
from cosim.arrays import Floats, Ints, Record
from cosim.body import transforms as tf
from cosim.formats.figures import Surface
from dacs.viewer.figure import mannequin
from dacs.viewer.meshes import Mesh, tapered
from dacs.viewer.pieces import SKIN, Piece

MOST_VERTICES, MOST_SURFACES = 200_000, 200
"""A mesh with more is shown as a mannequin."""


class Capsules(NamedTuple):
    """The skin of N sites: (..., N, 2, 3) the ends of their axes, and (..., N) radii [m]."""

    ends: Floats
    radii: Floats

    def nearest(self, points: Floats) -> Floats:
        """Return each axis's (..., N, 3) point that is nearest to (..., 1, 3) points."""
        start, bone = self.ends[..., 0, :], self.ends[..., 1, :] - self.ends[..., 0, :]
        shares = np.sum((points - start) * bone, -1) / np.maximum(np.sum(bone**2, -1), 1e-12)
        return np.asarray(start + shares.clip(0, 1)[..., None] * bone)


@dataclass(frozen=True, eq=False)
class Skin:
    """What is drawn of a character.

    Attributes:
        pieces: Its own mesh, or a mannequin.
        rest: (J, 7) their bind pose, in world space.
        carriers: (N,) the joint that carries each of SITES.
        local: Their capsules, in those joints' spaces.
    """

    pieces: list[Piece]
    rest: Floats
    carriers: Ints
    local: Capsules

    @classmethod
    def of(cls, character: Character) -> "Skin":
        """Return a character's skin."""
        figure, rig = character.figure(""), character.rig
        count = sum(len(surface.vertices) for surface in figure.surfaces)
        if 0 < count <= MOST_VERTICES and len(figure.surfaces) <= MOST_SURFACES:
            pieces, rest = [*map(_piece, figure.surfaces)], rig.to_world(figure.rest).data[0]
        else:
            pieces, rest = mannequin(rig), rig.to_world(rig.stance).data[0]
        pieces += [_capsule(own[0]["segment"], rest) for own in rig.added.values()]
        sites = rig.sites[0]["segment"]
        local = Capsules(np.stack([sites["start"], sites["end"]], axis=1), sites["radius"].copy())
        return cls(pieces, rest, sites["joint"].copy(), local)

    def capsules(self, world: Floats, sizes: Floats) -> Capsules:
        """Return the capsules of bodies of (A,) sizes, in (A, J, 7) world poses."""
        ends = tf.apply(world[:, self.carriers, None], sizes[:, None, None, None] * self.local.ends)
        return Capsules(ends, np.outer(sizes, self.local.radii))


def _capsule(segment: Record, rest: Floats) -> Piece:
    """An added site is drawn whole, since it may be a tool that the body's mesh lacks."""
    joint, radius = int(segment["joint"]), float(segment["radius"])
    start, end = (tf.apply(rest[joint], segment[key]) for key in ("start", "end"))
    return Piece.rigid(tapered(start, end, (radius, radius), 16), SKIN, joint)


def _piece(surface: Surface) -> Piece:
    joints = np.unique(surface.joints[surface.weights > 0])
    weights = np.stack([np.sum(surface.weights * (surface.joints == k), axis=1) for k in joints], 1)
    red, green, blue = (255 * surface.colour).astype(int).tolist()
    return Piece(
        Mesh(surface.vertices, surface.faces), (red, green, blue), joints.tolist(), weights
    )
