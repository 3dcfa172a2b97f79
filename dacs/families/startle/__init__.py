"""The startle family: hearing, and the acoustic startle reflex."""

from collections.abc import Iterator

from dacs.analyzers.habituation import Habituation
from dacs.analyzers.limb import LimbAnalyzer
from dacs.anatomy.entity import ControlEntity, organ
from dacs.anatomy.registry import Blueprint, Family, Graft, Sense
from dacs.channels import Channel
from dacs.families.startle.effector import PARTS, StartleEffector
from dacs.families.startle.sound import SoundSensor
from dacs.stimuli import Sound


def _ears() -> tuple[str, ControlEntity]:
    # People habituate in a few trials, and fear makes a startle 1.5 to 2 times as large.
    habituation = Habituation(rate=0.27, stress=0.12, graded=True, potentiation=0.65)
    analyzer = LimbAnalyzer(gain=Channel("startle_gain", 3), habituation=habituation)
    return "head", organ("ears", SoundSensor(), analyzer)


def _grafts(body: Blueprint, _variation: float = 0.0) -> Iterator[Graft]:
    return (("ears", StartleEffector(part, _variation)) for part in PARTS)


PROVIDES = (
    Sense("sound", "dB", organ=_ears, stimulus=Sound, scripted=False, rank=2),
    Family("startle", _grafts, rank=1),
)
