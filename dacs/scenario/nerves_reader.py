"""Builds the nervous systems that a scenario file describes."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from cosim.body.rig import Rig
from cosim.body.sites import Site, add_sites
from cosim.errors import InputError, unknown
from dacs.analyzers.brain import Brain
from dacs.anatomy import registry
from dacs.anatomy.entity import ControlEntity
from dacs.anatomy.registry import Family, Sense, Tree
from dacs.anatomy.standard import standard_body
from dacs.families.balance.effector import BalanceEffector
from dacs.families.pain import VARIATION
from dacs.scenario.document import Document, Place
from dacs.scenario.frame import Frame
from dacs.scenario.parameters import read_parameters
from dacs.scenario.schema import AvatarEntry

_OF_STANDARD_BODY = (
    *("limbs", "senses", "sites", "withdrawal"),
    *("gloves", "shoes", "root_motion", "acting"),
)
# A study builds the same tree for thousands of trials.
_body: Callable[..., ControlEntity] = lru_cache(64)(standard_body)


class NervesReader:
    """Builds the trees of one file, which may declare senses, and gives a default `dynamics`."""

    def __init__(
        self, document: Document, frame: Frame, senses: Mapping[str, Sense], dynamics: str
    ) -> None:
        self._document, self._frame, self._dynamics = document, frame, dynamics
        self._senses = registry.all_of(Sense) | dict(senses)

    def is_physical(self, entry: AvatarEntry) -> bool:
        """Say whether an entry has a physical body."""
        return (entry.dynamics or self._dynamics) == "physical"

    def completed(self, entry: AvatarEntry) -> AvatarEntry:
        """Return an entry with the senses and the reflexes that it has by default."""
        physical = self.is_physical(entry)
        senses = [n for n, own in self._senses.items() if own.default and physical >= own.physical]
        found = {"senses": senses, "reflexes": registry.defaults(Family, physical)}
        missing: dict[str, Any] = {
            key: own for key, own in found.items() if getattr(entry, key) is None
        }
        if entry.acting:
            listed = missing.get("reflexes", entry.reflexes or ())
            missing["reflexes"] = list(dict.fromkeys([*listed, "pain"]))
            if "variation" not in entry.brain.model_fields_set:
                missing["brain"] = entry.brain.model_copy(update={"variation": VARIATION})
        return entry if entry.nerves else entry.model_copy(update=missing)

    def read(self, entry: AvatarEntry, place: Place, rig: Rig) -> ControlEntity:
        """Return an entry's tree, for a body."""
        if entry.nerves is not None:
            return self._own_tree(entry, entry.nerves, place)
        whole = self.completed(entry)
        # Any other name may be that of an entry point.
        senses = tuple(self._senses.get(name, name) for name in dict.fromkeys(whole.senses or ()))
        with self._document.blame(*place, "senses"):
            _body(tuple(entry.limbs), senses, (), sites=())
        sites = self._sites(entry, place, rig)
        families = []
        for index, name in enumerate(whole.reflexes or ()):
            with self._document.blame(*place, "reflexes", index):
                families.append(registry.find(Family, name))
        makers: dict[str, Callable[..., Any]]
        makers = {own.name: own.sensor for own in senses if isinstance(own, Sense) and own.sensor}
        makers |= {own.name: own.grafts for own in families}
        parameters, mind = self._parameters(entry, place, makers, skipped=1), whole.brain
        named = mind.temperament if isinstance(mind.temperament, str) else "average"
        with self._document.blame(*place, _blamed(entry)):
            body = (standard_body if parameters else _body)(
                tuple(entry.limbs),
                senses,
                tuple(families),
                gloves=entry.gloves,
                shoes=entry.shoes,
                brain=Brain(temperament=named, variation=mind.variation, retreats=mind.retreats),
                balance=BalanceEffector(entry.root_motion),
                parameters=parameters or None,
                sites=sites,
                **entry.withdrawal.model_dump(),
            )
        # A user who leaves out limbs or senses expects to lose their reflexes.
        if entry.reflexes or (entry.senses is None and entry.limbs == AvatarEntry().limbs):
            present = body.families()
            for own in (own for own in registry.added() if own in families):
                if own.name not in present:
                    felt = {sensor.sense: None for sensor in body.named_sensors().values()}
                    cause = f"{own.name!r} cannot act: the body lacks the limb or the sense for it"
                    cause += f". It has the senses: {', '.join(felt) or 'none'}"
                    self._document.warn((*place, "reflexes"), cause)
        return body

    def _sites(self, entry: AvatarEntry, place: Place, rig: Rig) -> tuple[Site, ...]:
        """Return the registered sites and the entry's own, which take their place."""
        sites, frame = registry.all_of(Site), self._frame
        for name, own in (entry.sites or {}).items():
            with self._document.blame(*place, "sites", name):
                end = own.to if own.end is None else frame.point(own.end)
                radius = Site.radius if own.radius is None else own.radius * frame.unit
                start = frame.point(own.start)
                sites[name] = Site(name, joint=own.joint, start=start, end=end, radius=radius)
                add_sites(rig, [sites[name]])
        with self._document.blame(*place, "sites" if entry.sites else "body"):
            add_sites(rig, list(sites.values()))
        return tuple(sites.values())

    def _own_tree(self, entry: AvatarEntry, name: str, place: Place) -> ControlEntity:
        for key in _OF_STANDARD_BODY:
            if getattr(entry, key) != getattr(AvatarEntry(), key):
                cause = "this key shapes the standard body, which 'nerves' replaces"
                raise self._document.error((*place, key), cause)
        with self._document.blame(*place, "nerves"):
            build = registry.find(Tree, name).build
        parameters = self._parameters(entry, place, {name: build}, skipped=0)
        with self._document.blame(*place, "nerves"):
            body = build(**parameters.get(name, {}))
            if not isinstance(body, ControlEntity):
                raise InputError(f"{name!r} must return a ControlEntity, not {body!r:.40}")
        for index, own in enumerate(entry.reflexes or ()):
            if own not in body.families():
                cause = unknown("reflex family", own, body.families())
                raise self._document.error((*place, "reflexes", index), cause)
        return body

    def _parameters(
        self,
        entry: AvatarEntry,
        place: Place,
        makers: Mapping[str, Callable[..., Any]],
        skipped: int,
    ) -> dict[str, dict[str, Any]]:
        """Return the values for each maker. One that the file does not name may need none."""
        for name in (name for name in entry.parameters if name not in makers):
            cause = unknown("family, sense or tree with parameters", name, makers)
            raise self._document.error((*place, "parameters", name), cause)
        found = {}
        for name, make in makers.items():
            given, where = entry.parameters.get(name), (*place, "parameters", name)
            if own := read_parameters(make, skipped, given, self._document, where, self._frame):
                found[name] = own
        return found


def _blamed(entry: AvatarEntry) -> str:
    """Return the key that is most likely at fault if a body cannot be built."""
    if entry.parameters:
        return "parameters"
    return "withdrawal" if "withdrawal" in entry.model_fields_set else "reflexes"
