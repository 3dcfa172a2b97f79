"""The nervous system that an avatar has unless it is given another."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from cosim.body.rig import SIDES
from cosim.errors import InputError, unknown
from dacs.analyzers.body import BodyAnalyzer
from dacs.analyzers.limb import LimbAnalyzer
from dacs.analyzers.segment import SegmentAnalyzer
from dacs.anatomy.entity import ControlEntity
from dacs.effectors.arm import ArmEffector
from dacs.nodes.nerve import Gate
from dacs.nodes.node import Analyzer, Effector, Sensor
from dacs.sensors.force import ForceSensor
from dacs.sensors.heat import HeatSensor
from dacs.signals import RED

LIMBS = tuple(f"{side}_arm" for side in SIDES)
SENSES = ("heat", "force")
FAMILIES = ("withdrawal",)
SPEEDS = ("latched", "proportional")
_SEGMENTS = ("hand", "forearm", "upper_arm")


def standard_body(
    limbs: Sequence[str] = LIMBS,
    senses: Sequence[str | Callable[[str], Sensor]] = SENSES,
    *,
    source: str = "surface",
    speed: str = "latched",
    analyzer: str | Callable[[], Analyzer] = "limb",
    effector: str | Callable[[str], Effector] = "arm",
) -> ControlEntity:
    """Build a body with an entity for each limb, and one for each segment below that.

    Names are those of built-in nodes, or of entry points in the groups "dacs.sensors",
    "dacs.analyzers" and "dacs.effectors".

    Args:
        limbs: The limbs to wire.
        senses: The sensors on every segment: names, or classes that take a site.
        source: Heat comes from an object's "surface", or from a "point" at its centre.
        speed: "latched", or "proportional" to the present intensity. With a point source, that
            is the model of Gutierrez et al.
        analyzer: Each limb's analyzer: a name or a class.
        effector: Each limb's effector: a name, or a class that takes a side.
    """
    if speed not in SPEEDS:
        raise InputError(unknown("speed model", speed, SPEEDS))
    for limb in limbs:
        if limb not in LIMBS:
            raise InputError(unknown("limb", limb, LIMBS))
    latched = speed == "latched"
    sensors = {"heat": partial(HeatSensor, source=source), "force": ForceSensor}
    make_sensors = [_find("sensor", sense, sensors) for sense in senses]
    make_analyzer = _find("analyzer", analyzer, {"limb": partial(LimbAnalyzer, latch=latched)})
    arm = partial(ArmEffector, proportional=not latched)
    make_effector = _find("effector", effector, {"arm": arm})

    def segment(site: str) -> ControlEntity:
        return ControlEntity(site, SegmentAnalyzer(), sensors=[make(site) for make in make_sensors])

    children = [
        ControlEntity(
            f"{side}_arm",
            make_analyzer(),
            effectors=[make_effector(side)],
            children=[segment(f"{side}_{part}") for part in _SEGMENTS],
            gate=Gate(RED),
            listens=True,
        )
        for side in SIDES
        if f"{side}_arm" in limbs
    ]
    return ControlEntity("body", BodyAnalyzer(), children=children)


def _find(kind: str, wanted: Any, built_in: Mapping[str, Any]) -> Any:
    if not isinstance(wanted, str):
        return wanted
    if wanted in built_in:
        return built_in[wanted]
    plugged = entry_points(group=f"dacs.{kind}s")
    if wanted not in plugged.names:
        raise InputError(unknown(kind, wanted, [*built_in, *sorted(plugged.names)]))
    return plugged[wanted].load()
