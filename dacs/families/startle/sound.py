"""Hearing a sudden noise."""

from dataclasses import dataclass

from dacs.nodes.nerve import Nerve
from dacs.nodes.stimulus import StimulusSensor


@dataclass(frozen=True)
class SoundSensor(StimulusSensor):
    """The level at the ear [dB]. A startle grows evenly from 80 dB; red is an estimate."""

    site: str = "head"
    threshold: float = 80.0
    red: float = 110.0
    sense, unit, family = "sound", "dB", "startle"

    @property
    def nerve(self) -> Nerve:
        """Through the brain stem, timed so that the neck starts after 62 ms (PMC2277050)."""
        return Nerve(pause=0.055)
