"""The recording of one avatar in a run."""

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
    """The recorded motion and nervous system trace of one avatar, over F frames.

    Attributes:
        name: The avatar's name.
        character: Its body.
        rate: Frames per second.
        motion: Its poses, one row a frame.
        planned: (F, N, 3) the planned position of each of SITES, and then of each added site [m].
        sensors: Its sensors, by node name.
        intensities: (F,) the output of every sensor and analyzer, by name.
        gates: (F,) whether each entity's signal passed on to its parent, by the entity's name.
        activations: (F,) by effector and muscle, as in "left_arm.effector.elbow_flexor".
        levels: (F,) the other values that nodes report, as in "left_hand.heat.skin".
        leads: (F,) for each effector, the index in SITES of the site that it responded to.
        first: The number of its first frame in the run.
        shifts: The frames in which the planned pose jumps to absorb the root offset.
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
        """Return the (F, 3) vectors from a site's planned to its actual position [m].

        They include the displacement from a stagger, even after the plan has absorbed it.
        """
        planned = self.planned[:, self.character.rig.site_column(site)].copy()
        for frame in self.shifts:
            # The jump hides that frame's planned displacement, so reuse the previous frame's.
            step = planned[frame - 1] - planned[max(frame - 2, 0)]
            planned[frame:] -= planned[frame] - planned[frame - 1] - step
        return self.path(site) - planned

    departure = offset  # its name in version 0.1


def locate_sites(sites: Records, worlds: Floats) -> Floats:
    """Return the (A, N, 3) positions of (A, N) or (1, N) SITE records in (A, J, 7) poses."""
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
