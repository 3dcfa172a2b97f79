"""Hearing, and the startle at a sudden noise."""

from collections.abc import Iterator

from dacs import signals
from dacs.analyzers.limb import LimbAnalyzer
from dacs.anatomy.entity import ControlEntity, organ
from dacs.anatomy.registry import Blueprint, Family, Graft, Sense
from dacs.families.startle.effector import PARTS, StartleEffector
from dacs.families.startle.sound import SoundSensor
from dacs.stimuli import Sound


def _ears() -> tuple[str, ControlEntity]:
    return "head", organ("ears", SoundSensor(), LimbAnalyzer(gain=signals.STARTLE))


def _grafts(body: Blueprint) -> Iterator[Graft]:
    return (("ears", StartleEffector(part)) for part in PARTS)


PROVIDES = (
    Sense("sound", "dB", organ=_ears, stimulus=Sound, scripted=False, rank=2),
    Family("startle", _grafts, rank=1),
)
