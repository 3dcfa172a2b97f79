"""The avatars of one entry, as the lab draws them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosim import Pose
from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.rig import SITES, parent_site
from dacs.simulation.scenario import Avatar
from dacs.viewer.figure import Piece
from dacs.viewer.gauges import Gauges
from dacs.viewer.skin import pieces_of


class Capsules(NamedTuple):
    """The skin of N sites: (..., N, 2, 3) the ends of their axes, and (..., N) radii [m]."""

    ends: Floats
    radii: Floats


@dataclass(frozen=True, eq=False)
class AvatarGroup:
    """Avatars who differ only in size.

    Attributes:
        id: Their entry.
        names: The A avatars.
        gauges: What is shown of their nervous system.
        pieces: The figure at size 1.
        rest: (J, 7) the figure's bind pose, in world space.
        parents: (J,) each joint's parent.
        carriers: (N,) the joint that carries each of SITES.
        skin: Their capsules at size 1, in those joints' spaces.
        sizes: (A,) the factor on each avatar's figure.
    """

    id: str
    names: list[str]
    gauges: Gauges
    pieces: list[Piece]
    rest: Floats
    parents: Ints
    carriers: Ints
    skin: Capsules
    sizes: Floats

    @classmethod
    def of(cls, id: str, avatar: Avatar, gauges: Gauges, most: int | None = None) -> "AvatarGroup":
        """Build the group for an entry's avatars, or for the first `most` of them."""
        rig, skin = avatar.character.rig, avatar.character.rig.sites[0]["segment"]
        sensed = dict.fromkeys(SITES[site] for *_, site in gauges.sensors)
        added = avatar.nerves.added_sites()
        pieces, rest = pieces_of(
            avatar.character.with_sites(added), [*sensed, *(own.name for own in added)]
        )
        # The readings of an added site are shown as its parent's.
        pieces = [replace(own, site=own.site and parent_site(own.site)) for own in pieces]
        return cls(
            id,
            avatar.names(id)[:most],
            gauges,
            pieces,
            rest,
            rig.skeleton.parents,
            skin["joint"].copy(),
            Capsules(np.stack([skin["start"], skin["end"]], axis=1), skin["radius"].copy()),
            avatar.each["stature"][:most] / rig.stature[0],
        )

    def world(self, motion: ArrayLike) -> Floats:
        """Return the (A, J, 7) world poses of local ones."""
        return Pose(np.array(motion, dtype=float, order="C")).to_world(self.parents).data

    def moves(self, world: Floats) -> Floats:
        """Return the (A, J, 7) skinning transforms from each scaled bind pose to a world pose."""
        turns = rot.multiply(world[..., :4], rot.inverse(self.rest[:, :4]))
        pivots = self.sizes[:, None, None] * self.rest[:, 4:]
        return tf.of(turns, world[..., 4:] - rot.rotate(turns, pivots))

    def capsules(self, world: Floats) -> Capsules:
        """Return all avatars' capsules in a world pose."""
        ends = self.sizes[:, None, None, None] * self.skin.ends
        carriers = world[:, self.carriers, None]
        return Capsules(tf.apply(carriers, ends), np.outer(self.sizes, self.skin.radii))
