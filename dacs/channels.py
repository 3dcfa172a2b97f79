"""Named values that travel beside a signal and pass every gate, such as the brain's gains."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Record, Records
from cosim.errors import InputError
from cosim.jit import helper
from dacs.signals import CHANNELS, STEPS

_RESERVED = 9  # the slots that the built-in channels share


class Channel(NamedTuple):
    """A value that nodes send each other by name. It is 0 until a sender writes it.

    A node lists the channels that it uses in its `channels`, and each gets a slot in the signals'
    field "gains" when the tree is built.

    Attributes:
        name: Channels with the same name are the same channel.
        slot: Leave it out. The built-in channels keep the slots that version 0.1 gave them.
    """

    name: str
    slot: int = -1

    def resolve(self, slots: Mapping[str, int]) -> int:
        """Return its slot, given a `View`'s `slots`."""
        if self.slot >= 0:
            return self.slot
        if self.name not in slots:
            raise InputError(f"no node lists the channel {self.name!r} in its `channels`")
        return slots[self.name]

    def read(self, signals: Records, slots: Mapping[str, int]) -> Floats:
        """Return its value in each of some signals."""
        return np.asarray(signals["gains"][..., self.resolve(slots)], float)

    def write(self, out: Records, slots: Mapping[str, int], values: ArrayLike) -> None:
        """Set its (A,) values in a node's output. They are rounded to 1/256."""
        gains = out["gains"][:, self.resolve(slots)]
        rounded = np.floor(np.multiply(values, STEPS) + 0.5) / STEPS
        if not np.all(np.abs(rounded) < math.inf):
            raise InputError(f"the channel {self.name!r} needs finite values")
        out["revision"] += gains != rounded
        gains[:] = rounded


# From the brain. A gain is the share by which the next reaction grows, and -1 suppresses it.
ARM_GAINS = (Channel("left_arm_gain", 0), Channel("right_arm_gain", 1))
BODY_GAIN = Channel("body_gain", 2)
STRESS = Channel("stress", 5)
BUSY = (Channel("left_arm_busy", 7), Channel("right_arm_busy", 8))
"""1 while that arm holds something or withdraws."""

# From the muscles, and on from the brain.
EXERTION = Channel("exertion", 6)

# From a limb.
HELD = Channel("held", 0)
"""1 while the limb is held clear of a hazard."""
MILD_REACTIONS = Channel("mild_reactions", 1)
"""The count of its reactions that were weak enough to habituate to."""
SUPPORT = Channel("support", 2)
"""How much of the weight a leg takes for the other."""
WANTS_TO_LIFT = Channel("wants_to_lift", 3)


def assign_slots(channels: Iterable[Channel]) -> dict[str, int]:
    """Give a slot to each channel of a tree that has none."""
    names = dict.fromkeys(channel.name for channel in channels if channel.slot < 0)
    if len(names) > (free := CHANNELS - _RESERVED):
        raise InputError(f"a nervous system can add {free} channels, not {', '.join(names)}")
    return {name: slot for slot, name in enumerate(names, start=_RESERVED)}


@helper
def busy_arm(signal: Record, side: int) -> float:
    """Return the channel BUSY of the left (0) or the right (1) arm."""
    return float(signal["gains"][BUSY[0].slot + side])
