"""The avatars of one entry, as the lab draws them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cosim import Pose
from cosim.arrays import Floats, Ints
from dacs.simulation.scenario import Avatar
from dacs.viewer.gauges import Gauges
from dacs.viewer.skin import Capsules, Skin


@dataclass(frozen=True, eq=False)
class AvatarGroup:
    """Avatars who differ only in size.

    Attributes:
        id: Their entry.
        names: The A avatars.
        gauges: What is shown of their nervous system.
        skin: The figure at size 1.
        parents: (J,) each joint's parent.
        sizes: (A,) the factor on each avatar's figure.
    """

    id: str
    names: list[str]
    gauges: Gauges
    skin: Skin
    parents: Ints
    sizes: Floats

    @classmethod
    def of(cls, id: str, avatar: Avatar, gauges: Gauges, most: int | None = None) -> "AvatarGroup":
        """Build the group for an entry's avatars, or for the first `most` of them."""
        rig, skin = (
            avatar.character.rig,
            Skin.of(avatar.character.with_sites(avatar.nerves.added_sites())),
        )
        sizes = avatar.each["stature"][:most] / rig.stature[0]
        return cls(id, avatar.names(id)[:most], gauges, skin, rig.skeleton.parents, sizes)

    def world(self, motion: ArrayLike) -> Floats:
        """Return the (A, J, 7) world poses of local ones."""
        return Pose(np.array(motion, dtype=float, order="C")).to_world(self.parents).data

    def capsules(self, motion: ArrayLike) -> Capsules:
        """Return all avatars' capsules in (A, J, 7) local poses."""
        return self.skin.capsules(self.world(motion), self.sizes)
