"""Sight, and ducking or blocking what is seen coming."""

from dacs import signals
from dacs.analyzers.limb import LimbAnalyzer
from dacs.anatomy.entity import ControlEntity, organ
from dacs.anatomy.registry import Blueprint, Family, Graft, Sense
from dacs.families.protection.effector import ProtectEffector
from dacs.families.protection.sight import SightSensor


def _eyes() -> tuple[str, ControlEntity]:
    return "head", organ("eyes", SightSensor(), LimbAnalyzer(gain=signals.PROTECTION))


def _grafts(body: Blueprint) -> list[Graft]:
    return [("eyes", ProtectEffector())]


PROVIDES = (
    Sense("sight", "/s", organ=_eyes, scripted=False, rank=3),
    Family("protection", _grafts, rank=2),
)
