"""The nervous system that an avatar has unless it is given another."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from cosim.body.rig import SIDES
from cosim.errors import InputError, unknown
from dacs import signals
from dacs.analyzers.brain import Brain
from dacs.analyzers.leg import LegAnalyzer
from dacs.analyzers.limb import LimbAnalyzer
from dacs.analyzers.segment import SegmentAnalyzer
from dacs.anatomy.entity import ControlEntity
from dacs.effectors.arm import ArmEffector
from dacs.effectors.balance import BalanceEffector
from dacs.effectors.guard import GuardEffector
from dacs.effectors.head import HeadEffector
from dacs.effectors.idle import IdleEffector
from dacs.effectors.leg import LegEffector
from dacs.effectors.protect import ProtectEffector
from dacs.effectors.sag import SagEffector
from dacs.effectors.startle import PARTS, StartleEffector
from dacs.effectors.trunk import TrunkEffector
from dacs.nodes.nerve import Gate, Nerve
from dacs.nodes.node import Analyzer, Effector, Sensor
from dacs.sensors.effort import EffortSensor
from dacs.sensors.force import ForceSensor
from dacs.sensors.heat import HeatSensor
from dacs.sensors.sight import SightSensor
from dacs.sensors.sound import SoundSensor
from dacs.sensors.sway import SwaySensor
from dacs.signals import RED

LIMBS = (*(f"{side}_{limb}" for limb in ("arm", "leg") for side in SIDES), "trunk", "head")
SENSES = ("heat", "force", "sight", "sound", "sway", "effort")
FAMILIES = ("withdrawal", "startle", "protection", "balance", "spontaneous")
PROTECTIVE = FAMILIES[:4]
"""The families that an avatar has unless it lists its own."""
SPEEDS = ("latched", "proportional")
_TRUNK = ("left_shoulder", "right_shoulder", "pelvis", "abdomen", "chest")
_ORGANS = ("sight", "sound", "sway", "effort")
_SHUT = Gate(math.inf)
# Between an entity and the brain or a peer. The crossed reflex is 5 to 15 ms behind the withdrawal
# in people. The others are estimates, each over a frame at 60 Hz so that the rate does not matter.
_CROSSED, _ACROSS, _TO_BRAIN = (Nerve(pause=pause) for pause in (0.012, 0.017, 0.035))


def standard_body(
    limbs: Sequence[str] = LIMBS,
    senses: Sequence[str | Callable[[str], Sensor]] = SENSES,
    reflexes: Sequence[str] = PROTECTIVE,
    *,
    source: str = "surface",
    speed: str = "latched",
    analyzer: str | Callable[..., Analyzer] = "limb",
    effector: str | Callable[[str], Effector] = "arm",
    gloves: str = "none",
    shoes: str = "none",
    brain: Brain | None = None,
    balance: BalanceEffector | None = None,
) -> ControlEntity:
    """Build a body with an entity for each limb, and one for each site and organ below that.

    Names are those of built-in nodes, or of entry points in the groups "dacs.sensors",
    "dacs.analyzers" and "dacs.effectors".

    Args:
        limbs: The limbs to wire. Eyes and ears are in the head; sway and effort in the trunk.
        senses: Names, or classes that take a site. All but the organs' lie on every site.
        reflexes: The families whose effectors it has.
        source: Heat comes from an object's "surface", or from a "point" at its centre.
        speed: "latched", or "proportional" to the present intensity. With a point source, that
            is the model of Gutierrez et al.
        analyzer: Each arm's analyzer: a name or a class.
        effector: Each arm's effector: a name, or a class that takes a side.
        gloves: What the hands wear: one of `heat.COVERS`.
        shoes: The same for the feet.
        brain: Its temperament and so on.
        balance: What it does after a stagger.
    """
    for kind, names, known in (
        ("speed model", [speed], SPEEDS),
        ("limb", limbs, LIMBS),
        ("reflex family", reflexes, FAMILIES),
    ):
        for name in names:
            if name not in known:
                raise InputError(unknown(kind, name, known))
    covers, latched = {"hand": gloves, "foot": shoes}, speed == "latched"

    def heat(site: str) -> Sensor:
        return HeatSensor(site, source=source, cover=covers.get(site.partition("_")[2], "none"))

    built_in = {"heat": heat, "force": ForceSensor} | dict.fromkeys(_ORGANS)
    on_skin = [make for sense in senses if (make := _find("sensor", sense, built_in))]

    def sites(*names: str) -> list[ControlEntity]:
        own = ([make(site) for make in on_skin] for site in names if on_skin)
        return [ControlEntity(s[0].site, SegmentAnalyzer(), sensors=s) for s in own]

    make_analyzer = _find("analyzer", analyzer, {"limb": partial(LimbAnalyzer, latch=latched)})
    make_effector = _find(
        "effector", effector, {"arm": partial(ArmEffector, proportional=not latched)}
    )
    organs = {sense: own for sense, own in _organs(balance or BalanceEffector()) if sense in senses}
    children = [
        *_arms(make_analyzer, make_effector, sites),
        *_legs(limbs, sites),
        *_trunk_and_head(sites, organs),
    ]
    children = [_only(own, reflexes) for own in children if own.name in limbs]
    peers = [own.name for child in children for own in child.children if own.gate == _SHUT]
    return ControlEntity(
        "body",
        replace(brain or Brain(), hears=(*(own.name for own in children), *peers)),
        effectors=[IdleEffector(), GuardEffector()] * ("spontaneous" in reflexes),
        children=children,
        nerve=_ACROSS,
        peers=[(name, Gate()) for name in peers],
    )


def _limb(name: str, analyzer: Analyzer, effector: Effector, **more: Any) -> ControlEntity:
    return ControlEntity(name, analyzer, effectors=[effector], gate=Gate(RED), listens=True, **more)


def _arms(
    analyzer: Callable[[], Analyzer], effector: Callable[[str], Effector], sites: Callable[..., Any]
) -> Iterator[ControlEntity]:
    for side, gain in zip(SIDES, (signals.LEFT_ARM, signals.RIGHT_ARM), strict=True):
        own = analyzer()
        own = replace(own, gain=gain) if isinstance(own, LimbAnalyzer) else own
        skin = sites(*(f"{side}_{part}" for part in ("hand", "forearm", "upper_arm")))
        yield _limb(f"{side}_arm", own, effector(side), children=skin)


def _legs(limbs: Sequence[str], sites: Callable[..., Any]) -> Iterator[ControlEntity]:
    for side, other in (SIDES, SIDES[::-1]):
        skin = sites(*(f"{side}_{part}" for part in ("foot", "shin", "thigh")))
        peers = [(f"{other}_leg", Gate())] * (f"{other}_leg" in limbs)
        own = (LegAnalyzer(first=side == "right"), LegEffector(side))
        yield _limb(f"{side}_leg", *own, children=skin, peers=peers, nerve=_CROSSED)


def _trunk_and_head(
    sites: Callable[..., Any], organs: Mapping[str, ControlEntity]
) -> Iterator[ControlEntity]:
    skull = [replace(own, name="skull") for own in sites("head")]
    for name, effector, names, skin, senses in (
        ("trunk", TrunkEffector(), _TRUNK, sites(*_TRUNK), ("sway", "effort")),
        ("head", HeadEffector(), ("head",), skull, ("sound", "sight")),
    ):
        children = [*skin, *(organs[sense] for sense in senses if sense in organs)]
        analyzer = LimbAnalyzer(joins_in=True, sites=names)
        yield _limb(name, analyzer, effector, children=children, nerve=_TO_BRAIN)


def _organs(balance: BalanceEffector) -> Iterator[tuple[str, ControlEntity]]:
    """Each has reflexes of its own. It speaks with the brain, not with the limb that holds it."""
    startles = [StartleEffector(part) for part in PARTS]
    paths: list[tuple[str, Sensor, Analyzer, Sequence[Effector]]] = [
        ("ears", SoundSensor(), LimbAnalyzer(gain=signals.STARTLE), startles),
        ("eyes", SightSensor(), LimbAnalyzer(gain=signals.PROTECTION), [ProtectEffector()]),
        ("posture", SwaySensor(), LimbAnalyzer(), [balance]),
        ("muscles", EffortSensor(), LimbAnalyzer(latch=False), [SagEffector()]),
    ]
    for name, sensor, analyzer, effectors in paths:
        links: dict[str, Any] = {"gate": _SHUT, "nerve": _ACROSS, "peers": [("body", Gate())]}
        yield (
            sensor.sense,
            ControlEntity(name, analyzer, sensors=[sensor], effectors=effectors, **links),
        )


def _only(entity: ControlEntity, families: Sequence[str]) -> ControlEntity:
    """Leave out the effectors of other families."""
    effectors = [own for own in entity.effectors if own.family in families]
    return replace(
        entity, effectors=effectors, children=[_only(c, families) for c in entity.children]
    )


def _find(kind: str, wanted: Any, built_in: Mapping[str, Any]) -> Any:
    if not isinstance(wanted, str):
        return wanted
    if wanted in built_in:
        return built_in[wanted]
    plugged = entry_points(group=f"dacs.{kind}s")
    if wanted not in plugged.names:
        raise InputError(unknown(kind, wanted, [*built_in, *sorted(plugged.names)]))
    return plugged[wanted].load()
