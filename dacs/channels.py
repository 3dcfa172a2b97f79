"""Channels: named values in a signal that no gate blocks, such as the brain's gains."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Record, Records
from cosim.errors import InputError
from cosim.jit import helper
from dacs.signals import CHANNELS, STEPS

__all__ = [
    "ARM_GAINS",
    "BODY_GAIN",
    "BUSY",
    "EXERTION",
    "HELD",
    "MILD_REACTIONS",
    "STRESS",
    "SUPPORT",
    "WANTS_TO_LIFT",
]

_RESERVED = 9  # the slots that the built-in channels share


class Channel(NamedTuple):
    """A named value that nodes send each other. It is 0 until a sender writes it.

    A node lists the channels that it uses in `channels`. When the tree is built, each channel gets
    a slot in the signal's "gains" field.

    Attributes:
        name: Channels with the same name are the same channel.
        slot: Do not set this. The built-in channels keep their slots from version 0.1.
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
        """Return the channel's value in each of the signals."""
        return np.asarray(signals["gains"][..., self.resolve(slots)], float)

    def write(self, out: Records, slots: Mapping[str, int], values: ArrayLike) -> None:
        """Set its (A,) values in a node's output. They are rounded to 1/256."""
        gains = out["gains"][:, self.resolve(slots)]
        rounded = np.floor(np.multiply(values, STEPS) + 0.5) / STEPS
        if not np.all(np.abs(rounded) < math.inf):
            raise InputError(f"the channel {self.name!r} needs finite values")
        out["revision"] += gains != rounded
        gains[:] = rounded


# From the brain. A gain scales the next reaction by 1 + gain, so -1 suppresses it.
ARM_GAINS = (Channel("left_arm_gain", 0), Channel("right_arm_gain", 1))
BODY_GAIN = Channel("body_gain", 2)
STRESS = Channel("stress", 5)
BUSY = (Channel("left_arm_busy", 7), Channel("right_arm_busy", 8))
"""1 while that arm holds something or withdraws."""

# From the effort sensor to the brain, which relays it.
EXERTION = Channel("exertion", 6)

# From a limb.
HELD = Channel("held", 0)
"""1 while the limb is held clear of a hazard."""
MILD_REACTIONS = Channel("mild_reactions", 1)
"""The number of the limb's reactions that were weak enough to cause habituation."""
SUPPORT = Channel("support", 2)
"""How much weight a leg takes over from the other, from 0 to 1."""
WANTS_TO_LIFT = Channel("wants_to_lift", 3)


def assign_slots(channels: Iterable[Channel]) -> dict[str, int]:
    """Assign a slot to each channel that has no fixed one."""
    names = dict.fromkeys(channel.name for channel in channels if channel.slot < 0)
    if len(names) > (free := CHANNELS - _RESERVED):
        raise InputError(f"a nervous system can add {free} channels, not {', '.join(names)}")
    return {name: slot for slot, name in enumerate(names, start=_RESERVED)}


@helper
def busy_arm(signal: Record, side: int) -> float:
    """Return the channel BUSY of the left (0) or the right (1) arm."""
    return float(signal["gains"][BUSY[0].slot + side])
