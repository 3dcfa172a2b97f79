"""What a node can know of a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Records, record

STIMULUS = record(
    row=int,
    site=int,  # a place in SITES
    value=float,  # in the sense's unit; 0 in the one frame that reports the touch's end
    direction=3,  # the way that it pushes, in the world; zero for straight into the skin
    edge=float,  # when it began or ended, if that was in this frame [s]; otherwise -inf
    start=float,  # [s]
    end=float,
    push=float,  # for a blow, the force that moves the body in that time [N]
    speed=float,  # and how fast it drives the struck part [m/s]
    added=int,  # 0 on the site itself, or the number of the added site that belongs to it
)
_NO_TOUCHES = np.zeros(0, STIMULUS)
_NO_MARKS = np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False, slots=True)
class View:
    """One frame of a batch of avatars. Nodes only read it.

    Attributes:
        time: The time of the frame [s].
        dt: The time since the frame before [s].
        felt: The same as `previous`.
        planned: (A, J, 7) this frame's pose in the world, without reflexes.
        solids: (W, O) the scene's SOLID records.
        worlds: (A,) the world that each avatar is in.
        scripted: The STIMULUS records of scripted stimuli and of contacts, by sense.
        holders: (A,) each avatar's mark on the solids that it holds.
        keys: (A,) for random draws, from the seed and each avatar's name.
        temperaments: (A,) each avatar's factor on its reactions.
        near: The broad phase's (C, K) solids, each avatar's row of them, and their places in the
            scene; None where the scene is small. Read it through `around`.
        properties: By name, the (W, O) values that the objects have of further senses.
        slots: The slot of each channel that the tree's nodes add, for `Channel.read` and `write`.
    """

    time: float
    dt: float
    felt: Floats
    planned: Floats
    solids: Records
    worlds: Ints
    scripted: Mapping[str, Records]
    holders: Ints = field(default_factory=_NO_MARKS.copy)
    keys: Ints = field(default_factory=_NO_MARKS.copy)
    temperaments: Floats = field(default_factory=lambda: np.zeros(0))
    near: Sequence[Any] | None = None
    properties: Mapping[str, Floats] = field(default_factory=dict)
    slots: Mapping[str, int] = field(default_factory=dict)

    @property
    def previous(self) -> Floats:
        """(A, J, 7) the last frame's final pose in the world, reflexes included."""
        return self.felt

    @property
    def around(self) -> tuple[Records, Ints]:
        """Like `solids` and `worlds`, without what cannot touch, warm or come at an avatar."""
        return (self.near[0], self.near[1]) if self.near else (self.solids, self.worlds)

    def stimuli(self, sense: str) -> Records:
        """Return the STIMULUS records of one sense, for all avatars and sites."""
        return self.scripted.get(sense, _NO_TOUCHES)

    touches = stimuli  # its name in version 0.1
