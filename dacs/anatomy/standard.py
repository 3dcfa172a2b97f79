"""The default nervous system."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from cosim.body.rig import ARMS, LEGS, SIDES, SITES, parent_site
from cosim.body.sites import Site
from cosim.errors import InputError, unknown
from dacs.analyzers.brain import Brain
from dacs.analyzers.leg import LegAnalyzer
from dacs.analyzers.limb import LimbAnalyzer
from dacs.analyzers.segment import SegmentAnalyzer
from dacs.anatomy import registry
from dacs.anatomy.entity import ACROSS, ROOT, ControlEntity
from dacs.anatomy.registry import Blueprint, Family, Graft, Sense
from dacs.channels import ARM_GAINS, Channel
from dacs.effectors.arm import ArmEffector
from dacs.nodes.nerve import Gate, Nerve
from dacs.nodes.node import Analyzer, Effector, Sensor
from dacs.signals import RED

LIMBS = (*(f"{side}_{limb}" for limb in ("arm", "leg") for side in SIDES), "trunk", "head")
ARM_SITES, LEG_SITES = ARMS, LEGS
SPEEDS = ("latched", "proportional")
_TRUNK = ("left_shoulder", "right_shoulder", "pelvis", "abdomen", "chest")
# Nerves between the legs, and from trunk and head to the brain. In humans the crossed extensor
# reflex lags the withdrawal by 5 to 15 ms. The second delay is an estimate.
_CROSSED, _TO_BRAIN = Nerve(pause=0.012), Nerve(pause=0.035)
_DEFAULTS: Sequence[Any] = []  # sentinel for the defaults that are registered at call time
_Skin = Callable[..., list[ControlEntity]]


def standard_body(
    limbs: Sequence[str] = LIMBS,
    senses: Sequence[str | Sense | Callable[[str], Sensor]] = _DEFAULTS,
    reflexes: Sequence[Any] = _DEFAULTS,
    *,
    source: str = "surface",
    speed: str = "latched",
    analyzer: str | Callable[..., Analyzer] = "limb",
    effector: str | Callable[[str], Effector] = "arm",
    gloves: str = "none",
    shoes: str = "none",
    brain: Brain | None = None,
    balance: Effector | None = None,
    parameters: Mapping[str, Mapping[str, Any]] | None = None,
    sites: Sequence[Site] | None = None,
    physical: bool = False,
) -> ControlEntity:
    """Build the standard tree: an entity per limb, with one per site and sense organ below it.

    Names are those that are registered, or of entry points in the groups "dacs.sensors",
    "dacs.analyzers" and "dacs.effectors".

    Args:
        limbs: The limbs to wire. Eyes and ears are in the head; sway and effort in the trunk.
        senses: Names, `Sense` objects, or sensor classes that take a site. By default those that
            are registered as defaults.
        reflexes: The families that it has: names, `Family` objects or `ReflexArc` classes. By
            default those that are registered as defaults.
        source: Heat comes from an object's "surface", or from a "point" at its centre.
        speed: "latched", or "proportional" to the present intensity. With a point source, that
            is the model of Gutierrez et al.
        analyzer: Each arm's analyzer: a name or a class.
        effector: Each arm's effector: a name, or a class that takes a side.
        gloves: What the hands wear: one of `heat.COVERS`.
        shoes: The same for the feet.
        brain: The root analyzer, which sets temperament and variation.
        balance: A `BalanceEffector`, which sets the root motion after a stagger.
        parameters: By the name of a family or a sense, the values of its parameters.
        sites: Additional sites, which get every skin sense. By default the registered ones.
        physical: Whether the defaults include what only a physical body needs, such as "falling".
    """
    for kind, names, known in (("speed model", [speed], SPEEDS), ("limb", limbs, LIMBS)):
        for name in (name for name in names if name not in known):
            raise InputError(unknown(kind, name, known))
    latched = speed == "latched"
    arm = _find("effector", effector, {"arm": partial(ArmEffector, proportional=not latched)})
    own: dict[str, Mapping[str, Any]] = {
        "heat": {"source": source, "gloves": gloves, "shoes": shoes},
        "withdrawal": {"_arm": arm},
        "startle": {"_variation": float(brain.variation if brain else 0.0)},
        "balance": {"_effector": balance},
    }
    own |= {name: {**own.get(name, {}), **given} for name, given in (parameters or {}).items()}
    added = list(registry.all_of(Site).values()) if sites is None else sites
    senses = registry.defaults(Sense, physical) if senses is _DEFAULTS else senses
    skin, organs = _senses(senses, own, added)
    make = _find("analyzer", analyzer, {"limb": partial(LimbAnalyzer, latch=latched)})
    children = [*_arms(make, skin), *_legs(limbs, skin), *_trunk_and_head(skin)]
    body = ControlEntity(
        ROOT,
        Brain(),
        children=[c for c in children if c.name in limbs],
        nerve=ACROSS,
        sites=tuple(added),
    )
    body = _grafted(body, organs)
    families = map(
        _family, registry.defaults(Family, physical) if reflexes is _DEFAULTS else reflexes
    )
    for family in sorted({own.name: own for own in families}.values(), key=lambda own: own.rank):
        blueprint = Blueprint(
            tuple(limbs), body.named_sensors(), _organ_gains(body), body.families()
        )
        grafts = list(family.grafts(blueprint, **own.get(family.name, {})))
        body = _grafted(body, grafts)
        _check_grafts(family.name, grafts, body)
    return _with_brain(body, brain or Brain())


def _senses(
    wanted: Sequence[Any], parameters: Mapping[str, Mapping[str, Any]], added: Sequence[Site]
) -> tuple[_Skin, list[Graft]]:
    """Return a factory for the entities of skin sites, and the sense organs."""
    found = [_find("sensor", own, registry.all_of(Sense)) for own in wanted]
    makers = [
        partial(own.sensor_at, **parameters.get(own.name, {})) if isinstance(own, Sense) else own
        for own in found
        if not getattr(own, "organ", None)
    ]

    def skin(*sites: str) -> list[ControlEntity]:
        sites += tuple(own.name for own in added if parent_site(own.name) in sites)
        each = ([make(site) for make in makers] for site in sites if makers)
        return [ControlEntity(own[0].site, SegmentAnalyzer(), sensors=own) for own in each]

    organs = sorted(
        {own for own in found if getattr(own, "organ", None)}, key=lambda own: (own.rank, own.name)
    )
    return skin, [own.organ() for own in organs]


def _organ_gains(body: ControlEntity) -> dict[str, Channel]:
    return {
        name: analyzer.gain
        for entity in body.walk()
        if isinstance(analyzer := entity.analyzer, LimbAnalyzer)
        and analyzer.habituation
        and isinstance(analyzer.gain, Channel)
        for name in entity.named_sensors()
    }


def _limb(name: str, analyzer: Analyzer, **more: Any) -> ControlEntity:
    return ControlEntity(name, analyzer, gate=Gate(RED), listens=True, **more)


def _arms(analyzer: Callable[[], Analyzer], skin: _Skin) -> Iterator[ControlEntity]:
    for side, gain in zip(SIDES, ARM_GAINS, strict=True):
        own = analyzer()
        own = replace(own, gain=gain) if isinstance(own, LimbAnalyzer) else own
        sites = skin(*(f"{side}_{part}" for part in ("hand", "forearm", "upper_arm")))
        yield _limb(f"{side}_arm", own, children=sites)


def _legs(limbs: Sequence[str], skin: _Skin) -> Iterator[ControlEntity]:
    for side, other in (SIDES, SIDES[::-1]):
        sites = skin(*(f"{side}_{part}" for part in ("foot", "shin", "thigh")))
        peers = [(f"{other}_leg", Gate())] * (f"{other}_leg" in limbs)
        analyzer = LegAnalyzer(first=side == "right")
        yield _limb(f"{side}_leg", analyzer, children=sites, peers=peers, nerve=_CROSSED)


def _trunk_and_head(skin: _Skin) -> Iterator[ControlEntity]:
    skull = [replace(own, name="skull") if own.name == "head" else own for own in skin("head")]
    for name, names, sites in (("trunk", _TRUNK, skin(*_TRUNK)), ("head", ("head",), skull)):
        analyzer = LimbAnalyzer(joins_in=True, sites=names)
        yield _limb(name, analyzer, children=sites, nerve=_TO_BRAIN)


def _grafted(body: ControlEntity, grafts: Iterable[Graft]) -> ControlEntity:
    def onto(entity: ControlEntity, name: str, new: ControlEntity | Effector) -> ControlEntity:
        if entity.name != name:
            return replace(entity, children=[onto(own, name, new) for own in entity.children])
        if isinstance(new, ControlEntity):
            return replace(entity, children=[*entity.children, new])
        return replace(entity, effectors=[*entity.effectors, new])

    for graft in grafts:
        body = onto(body, *graft)
    return body


def _check_grafts(family: str, grafts: Sequence[Graft], body: ControlEntity) -> None:
    """Refuse a graft that could never act as part of its family."""
    known = {*LIMBS, *SITES, "skull", *(own.name for own in body.walk())}
    for name, new in grafts:
        if name not in known:
            known |= {own.organ()[1].name for own in registry.all_of(Sense).values() if own.organ}
        if name not in known:
            raise InputError(
                f"the family {family!r} names {unknown('entity', name, sorted(known))}"
            )
        found = new.families() if isinstance(new, ControlEntity) else [new.family]
        if Effector.family in found and family != Effector.family:
            raise InputError(f"the effectors of {family!r} need the attribute family = {family!r}")


def _with_brain(body: ControlEntity, brain: Brain) -> ControlEntity:
    """Install the brain, and make every entity that lists it as a peer its peer in turn."""
    peers = [own.name for own in body.walk() if any(name == ROOT for name, _ in own.peers)]
    return replace(body, analyzer=brain, peers=[(own, Gate()) for own in peers])


def _family(wanted: Any) -> Family:
    if isinstance(wanted, str):
        return registry.find(Family, wanted)
    return wanted if isinstance(wanted, Family) else wanted.as_family()


def _find(kind: str, wanted: Any, known: Mapping[str, Any]) -> Any:
    if not isinstance(wanted, str):
        return wanted
    if wanted in known:
        return known[wanted]
    plugged = entry_points(group=f"dacs.{kind}s")
    if wanted not in plugged.names:
        raise InputError(unknown(kind, wanted, [*known, *sorted(plugged.names)]))
    return plugged[wanted].load()
