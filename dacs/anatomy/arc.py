"""Declarative reflexes: a sense, a latency and a response posture."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar

from cosim.body.rig import SIDES, SITES, parent_site, site_index
from cosim.errors import InputError, unknown
from dacs.analyzers.limb import LimbAnalyzer
from dacs.anatomy.entity import ACROSS, ROOT, ControlEntity
from dacs.anatomy.registry import Blueprint, Family, Graft
from dacs.effectors.synergy import (
    ARM_TERMS,
    AXIAL_TERMS,
    STIMULATED_SITE,
    ArmSynergy,
    PostureSynergy,
)

TERMS = (*ARM_TERMS, *AXIAL_TERMS)
_LIMITS = {"latency": (0.0, 2.0), "quickness": (0.1, 4.0), "fade": (0.05, 60.0), "size": (0.0, 3.0)}


class ReflexArc:
    """A reflex family that responds to one sense with a posture. Subclass and register it.

    A stimulus on one side moves that side's arm and foot, and one on the midline both arms. The
    body goes further toward the posture as the stimulus grows, and all the way in the red zone.

    Attributes:
        family: The family's name.
        answers: The name of the sense that triggers it.
        sites: Its receptive field; by default all sites. A site includes those added to it.
        latency: The delay from the signal's arrival at the spinal cord to muscle force [s].
        posture: Values for any of TERMS.
        hand_to: A site that a hand goes to, or "stimulus", or None.
        arms: The sides whose arms it moves.
        turns_away: Whether positive rotations and side bends go away from the stimulus, and not to
            the left.
        quickness: A factor on the natural frequency of the muscles.
        fade: The time for the posture to fade out after release [s].
        default: Whether an avatar has it without listing it.
    """

    family: ClassVar[str]
    answers: ClassVar[str]
    sites: ClassVar[Sequence[str]] = SITES
    latency: ClassVar[float] = 0.03
    posture: ClassVar[Mapping[str, float]] = {}
    hand_to: ClassVar[str | None] = None
    arms: ClassVar[Sequence[str]] = SIDES
    turns_away: ClassVar[bool] = False
    quickness: ClassVar[float] = 1.0
    fade: ClassVar[float] = 0.6
    default: ClassVar[bool] = True

    @classmethod
    def as_family(cls) -> Family:
        """Check the class, and return its family."""
        for name in (name for name in ("family", "answers") if not hasattr(cls, name)):
            raise InputError(f"{cls.__name__} needs the attribute {name!r}")
        known = [*ReflexArc.__annotations__]
        for name in (name for name in vars(cls) if name not in known):
            if get_close_matches(name, known, cutoff=0.8):
                raise InputError(f"{cls.__name__} has {unknown('attribute', name, known)}")
        for term, value in cls.posture.items():
            if term not in TERMS:
                raise InputError(f"{cls.__name__}.posture: {unknown('term', term, TERMS)}")
            if not (isinstance(value, int | float) and abs(value) <= math.pi):
                raise InputError(f"{cls.__name__}.posture: {term} is {value!r}; angles are radians")
        if not (cls.posture or cls.hand_to):
            raise InputError(f"{cls.__name__} needs a 'posture' or a 'hand_to'")
        _check(latency=cls.latency, quickness=cls.quickness, fade=cls.fade)
        sites = (cls.sites,) if isinstance(cls.sites, str) else tuple(cls.sites)
        for site in (*sites, *{cls.hand_to} - {None, STIMULATED_SITE}):
            site_index(site or "")
        arms = (cls.arms,) if isinstance(cls.arms, str) else tuple(cls.arms)
        for side in (side for side in arms if side not in SIDES):
            raise InputError(f"{cls.__name__}.arms: {unknown('side', side, SIDES)}")
        own = (cls.family, cls.answers, sites, tuple(cls.posture.items()), cls.hand_to, arms)
        grafts = _Grafts(*own, bool(cls.turns_away), cls.latency, cls.quickness, cls.fade)
        return Family(cls.family, grafts, default=cls.default)


def _check(**values: object) -> None:
    for name, value in values.items():
        low, high = _LIMITS[name]
        if not (isinstance(value, int | float) and low <= value <= high):
            raise InputError(f"a {name} is a plain number from {low:g} to {high:g}, not {value!r}")


@dataclass(frozen=True)
class _Grafts:
    family: str
    answers: str
    sites: tuple[str, ...]
    posture: tuple[tuple[str, float], ...]
    hand_to: str | None
    arms: tuple[str, ...]
    turns_away: bool
    latency: float
    quickness: float
    fade: float

    def __call__(
        self,
        body: Blueprint,
        latency: Annotated[float, "s"] | None = None,
        size: Annotated[float, "1"] = 1.0,
    ) -> Iterator[Graft]:
        """Yield an entity for the trunk and for each side, if it has sensors and effectors."""
        sensors = body.sensors.items()
        heard = {
            n: own.site
            for n, own in sensors
            if own.sense == self.answers and {own.site, parent_site(own.site)} & {*self.sites}
        }
        posture = tuple((term, size * value) for term, value in self.posture)
        own = replace(self, posture=posture, latency=self.latency if latency is None else latency)
        _check(latency=own.latency, size=size)
        # An organ's habituation weakens every reflex that answers it.
        gain = next((body.gains[name] for name in heard if name in body.gains), None)
        analyzer, joins_in = LimbAnalyzer(gain=gain) if gain else LimbAnalyzer(), False
        for side, other in (("", " "), SIDES, SIDES[::-1]):
            names = [name for name, site in heard.items() if not site.startswith(other)]
            if names and side in ("", *self.arms) and (effectors := own._effectors(side, joins_in)):
                name, joins_in = "_".join(filter(None, (self.family, side))), joins_in or not side
                links: dict[str, Any] = {"listens": True, "reports": False, "nerve": ACROSS}
                yield (
                    ROOT,
                    ControlEntity(name, analyzer, effectors=effectors, hears=names, **links),
                )

    def _effectors(self, side: str, joins_in: bool) -> list[ArmSynergy | PostureSynergy]:
        own: dict[str, Any] = {"family": self.family, "side": side, "latency": self.latency}
        own |= {"quickness": self.quickness, "fade": self.fade}
        arm, rest = (
            tuple(pair for pair in self.posture if pair[0] in terms)
            for terms in ((ARM_TERMS, ()) if side else ((), AXIAL_TERMS))
        )
        found: list[ArmSynergy | PostureSynergy] = []
        if arm:
            found.append(ArmSynergy(posture=arm, secondary=joins_in, **own))
        if (hand_to := self.hand_to if side else None) or rest:
            secondary = joins_in or bool(arm)
            own |= {"hand_to": hand_to, "turns_away": self.turns_away}
            own["paired"] = len({*self.arms}) > 1
            found.append(PostureSynergy(posture=rest, secondary=secondary, **own))
        return found
