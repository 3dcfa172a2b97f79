"""The withdrawal family: heat and force senses, and each limb's withdrawal reflex."""

from collections.abc import Callable, Iterator

from cosim.body.rig import SIDES
from dacs.anatomy.registry import Blueprint, Family, Graft, Sense
from dacs.effectors.arm import ArmEffector
from dacs.effectors.head import HeadEffector
from dacs.effectors.leg import LegEffector
from dacs.effectors.trunk import TrunkEffector
from dacs.nodes.node import Effector
from dacs.sensors.force import ForceSensor
from dacs.sensors.heat import HeatSensor
from dacs.stimuli import Heat, Hit


def _heat(
    site: str, source: str = "surface", gloves: str = "none", shoes: str = "none"
) -> HeatSensor:
    cover = {"hand": gloves, "foot": shoes}.get(site.partition("_")[2], "none")
    return HeatSensor(site, source=source, cover=cover)


def _grafts(body: Blueprint, _arm: Callable[[str], Effector] = ArmEffector) -> Iterator[Graft]:
    for side in SIDES:
        yield f"{side}_arm", _arm(side)
        yield f"{side}_leg", LegEffector(side)
    yield "trunk", TrunkEffector()
    yield "head", HeadEffector()


PROVIDES = (
    Sense("heat", "°C", sensor=_heat, stimulus=Heat, scripted=False, rank=0),
    Sense("force", "N", sensor=ForceSensor, stimulus=Hit, scripted=False, rank=1),
    Family("withdrawal", _grafts, rank=0),
)
