"""What a node can know of a frame."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Ints, Records, record

TOUCH = record(
    row=int,
    site=int,
    value=float,  # in the sense's unit; 0 in the one frame that reports the touch's end
    direction=3,  # the way that it pushes, in the world; zero for straight into the skin
    edge=float,  # when it began or ended, if that was in this frame [s]; otherwise -inf
)
_NO_TOUCHES = np.zeros(0, TOUCH)


@dataclass(frozen=True, eq=False, slots=True)
class View:
    """One frame of a batch of avatars. Nodes only read it.

    Attributes:
        time: The time of the frame [s].
        dt: The time since the frame before [s].
        felt: (A, J, 7) the last frame's final pose in the world, reflexes included.
        planned: (A, J, 7) this frame's pose in the world, without reflexes.
        solids: (W, O) the scene's SOLID records.
        worlds: (A,) the world that each avatar is in.
        scripted: The TOUCH records of scripted stimuli, by sense.
    """

    time: float
    dt: float
    felt: Floats
    planned: Floats
    solids: Records
    worlds: Ints
    scripted: Mapping[str, Records]

    def touches(self, sense: str) -> Records:
        """Return the TOUCH records of one sense, for all avatars and sites."""
        return self.scripted.get(sense, _NO_TOUCHES)
