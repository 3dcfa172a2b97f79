"""The falling family: it catches a fall, and answers trips and slips. It needs a physical body."""

from cosim.body.rig import SIDES
from dacs.analyzers.segment import SegmentAnalyzer
from dacs.anatomy.entity import ControlEntity
from dacs.anatomy.registry import Blueprint, Family, Graft, Sense
from dacs.families.falling.analyzer import FallAnalyzer
from dacs.families.falling.catching import CatchEffector
from dacs.families.falling.senses import FootingSensor, GroundSensor, VestibularSensor
from dacs.families.falling.stumbling import StumbleEffector
from dacs.nodes.node import Sensor


def _skin(name: str, sensor: Sensor) -> ControlEntity:
    return ControlEntity(name, SegmentAnalyzer(), sensors=[sensor])


def _labyrinth() -> tuple[str, ControlEntity]:
    touch = [_skin(f"{side}_palm", GroundSensor(f"{side}_hand")) for side in SIDES]
    touch.append(_skin("seat", GroundSensor("pelvis")))
    return "head", ControlEntity(
        "labyrinth", FallAnalyzer(), sensors=[VestibularSensor()], children=touch, reports=False
    )


def _feet() -> tuple[str, ControlEntity]:
    soles = [_skin(f"{side}_sole", FootingSensor(f"{side}_foot")) for side in SIDES]
    return "trunk", ControlEntity("gait", FallAnalyzer(), children=soles, reports=False)


def _grafts(body: Blueprint, arms: bool = True) -> list[Graft]:
    """Without `arms`, they stay at the sides, as if bound."""
    return [("labyrinth", CatchEffector(arms)), ("gait", StumbleEffector(arms))]


PROVIDES = (
    Sense("vestibular", "m/s", organ=_labyrinth, scripted=False, physical=True, rank=6),
    Sense("footing", "m/s", organ=_feet, scripted=False, physical=True, rank=7),
    Family("falling", _grafts, physical=True, rank=4),
)
