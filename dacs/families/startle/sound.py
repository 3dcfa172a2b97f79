"""The sound sensor."""

from dataclasses import dataclass

from dacs.nodes.nerve import Nerve
from dacs.nodes.stimulus import StimulusSensor


@dataclass(frozen=True)
class SoundSensor(StimulusSensor):
    """Senses sound level at the ear [dB]. Intensity is linear from 80 dB; red is an estimate."""

    site: str = "head"
    threshold: float = 80.0
    red: float = 110.0
    sense, unit, family = "sound", "dB", "startle"

    @property
    def nerve(self) -> Nerve:
        """The brain stem delay, set so that the neck responds after 62 ms (PMC2277050)."""
        return Nerve(pause=0.055)
