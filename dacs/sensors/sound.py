"""Hearing a sudden noise."""

from dataclasses import dataclass

from dacs.nodes.nerve import Nerve
from dacs.nodes.touch import TouchSensor


@dataclass(frozen=True)
class SoundSensor(TouchSensor):
    """The level at the ear [dB]. A startle grows evenly from 80 dB; the red level is an estimate."""

    site: str = "head"
    threshold: float = 80.0
    red: float = 110.0
    sense, unit, family = "sound", "dB", "startle"

    @property
    def nerve(self) -> Nerve:
        """Through the brain stem, timed so that the neck's muscles start after 62 ms."""
        return Nerve(pause=0.055)
