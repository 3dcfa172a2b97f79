"""One avatar's part of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cosim import Character, Pose
from cosim.arrays import Floats, Records
from cosim.body.scalar import place, store, vec
from cosim.jit import kernel
from dacs.nodes.node import Sensor


@dataclass(frozen=True, eq=False)
class Take:
    """F frames of one avatar.

    Attributes:
        name: The avatar's name.
        character: Its body.
        rate: Frames a second.
        motion: Its poses, one row a frame.
        planned: (F, N, 3) where the plan had each of SITES, and then each added site [m].
        sensors: Its sensors, by their names as nodes.
        intensities: (F,) the output of every sensor and analyzer, by name.
        gates: (F,) whether each entity's signal passed on to its parent, by the entity's name.
        activations: (F,) by effector and muscle, as in "left_arm.effector.elbow_flexor".
        levels: (F,) the other values that nodes report, as in "left_hand.heat.skin".
        leads: (F,) for each effector, the place in SITES of the site that led it.
        first: The number of its first frame in the run.
        shifts: The frames in which the plan jumps to where catching steps have left the body.
    """

    name: str
    character: Character
    rate: float
    motion: Pose
    planned: Floats
    sensors: dict[str, Sensor]
    intensities: dict[str, Floats]
    gates: dict[str, NDArray[np.bool_]]
    activations: dict[str, NDArray[np.float32]]
    leads: dict[str, NDArray[np.int8]]
    levels: dict[str, NDArray[np.float32]]
    first: int = 0
    shifts: Sequence[int] = ()

    @property
    def times(self) -> Floats:
        """(F,) the time of each frame [s]."""
        return (self.first + np.arange(len(self.motion))) / self.rate

    def path(self, site: str) -> Floats:
        """Return a site's (F, 3) positions [m]."""
        rig = self.character.rig
        return locate_sites(rig.site(site)[None], rig.to_world(self.motion).data)[:, 0]

    def offset(self, site: str) -> Floats:
        """Return the (F, 3) vectors from where a site would have been to where it was [m].

        The way that a stagger has gone stays in them, though the plan goes on from its end.
        """
        planned = self.planned[:, self.character.rig.site_place(site)].copy()
        for frame in self.shifts:
            # The plan's own step in that frame is hidden in the jump, so its last one stands in.
            step = planned[frame - 1] - planned[max(frame - 2, 0)]
            planned[frame:] -= planned[frame] - planned[frame - 1] - step
        return self.path(site) - planned

    departure = offset  # its name in version 0.1


def locate_sites(sites: Records, worlds: Floats) -> Floats:
    """Return (A, N, 3) where (A, N) or (1, N) SITE records are in (A, J, 7) world poses."""
    found = np.empty((len(worlds), sites.shape[1], 3))
    _locate(sites, worlds, found)
    return found


@kernel
def _locate(sites: Records, worlds: Floats, found: Floats) -> None:
    for row in range(len(worlds)):
        own = sites[min(row, len(sites) - 1)]
        for k in range(len(own)):
            store(
                found[row, k], place(worlds[row, own[k]["segment"]["joint"]], vec(own[k]["point"]))
            )
