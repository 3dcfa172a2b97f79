"""The balance family: senses of sway and effort, push recovery, and sagging under a load."""

from dacs.analyzers.limb import LimbAnalyzer
from dacs.anatomy.entity import ControlEntity, organ
from dacs.anatomy.registry import Blueprint, Family, Graft, Sense
from dacs.families.balance.effector import BalanceEffector
from dacs.families.balance.effort import EffortSensor
from dacs.families.balance.sag import SagEffector
from dacs.families.balance.sway import SwaySensor


def _posture() -> tuple[str, ControlEntity]:
    return "trunk", organ("posture", SwaySensor(), LimbAnalyzer())


def _muscles() -> tuple[str, ControlEntity]:
    return "trunk", organ("muscles", EffortSensor(), LimbAnalyzer(latch=False))


def _grafts(body: Blueprint, _effector: BalanceEffector | None = None) -> list[Graft]:
    return [("posture", _effector or BalanceEffector()), ("muscles", SagEffector())]


PROVIDES = (
    Sense("sway", "N", organ=_posture, scripted=False, rank=4),
    Sense("effort", "%", organ=_muscles, scripted=False, rank=5),
    Family("balance", _grafts, rank=3),
)
