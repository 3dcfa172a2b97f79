"""The registry of senses, sites, reflex families, trees, motions and controllers, by name.

The built-in ones are the modules of `dacs.families`, and register just as a plug-in does.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from importlib.metadata import entry_points
from typing import Any, TypeVar

from cosim.body.sites import Site
from cosim.core.mmu import ID, MMU
from cosim.errors import InputError, unknown
from dacs.anatomy.entity import ControlEntity
from dacs.channels import Channel
from dacs.nodes.node import Effector, Sensor
from dacs.sensors.surface import SkinSensor
from dacs.stimuli import SkinStimulus, Stimulus

PLUGINS = "dacs.plugins"
"""The group of entry points whose modules are imported before anything is looked up."""
_LAST = 100

Graft = tuple[str, ControlEntity | Effector]
"""The name of an entity, and a child or an effector to attach to it."""


@dataclass(frozen=True)
class Blueprint:
    """The partly built standard body, as passed to a family's `grafts`.

    Attributes:
        limbs: The limbs that are wired.
        sensors: Its sensors by node name, such as "left_hand.heat".
        gains: For the sensor of each organ that habituates, the channel of that organ's gain.
        families: The families that it has so far.
    """

    limbs: tuple[str, ...]
    sensors: Mapping[str, Sensor]
    gains: Mapping[str, Channel] = field(default_factory=dict)
    families: Sequence[str] = ()


@dataclass(frozen=True)
class _Named:
    name: str

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and ID.fullmatch(self.name)):
            raise InputError(f"{self.name!r:.80} is no name: use letters, digits, _ and -")


@dataclass(frozen=True)
class Sense(_Named):
    """A sensory modality. A name, a unit and two thresholds define one that covers all the skin.

    Attributes:
        unit: The unit of its values, such as "mA".
        threshold: The value up to which nothing is felt.
        red: The value at which the red zone begins.
        sensor: Creates a custom sensor for a site, in place of a `SkinSensor`.
        stimulus: A custom class for its scripted stimuli, in place of `SkinStimulus`.
        organ: For a sense that is not on the skin, returns the limb's name and the organ's entity.
        scripted: Whether its name is a key of a scenario's stimuli and objects.
        default: Whether an avatar has it without listing it.
        physical: Whether it is a default only for physical bodies.
        rank: Lower ones come first in the tree.
    """

    unit: str = ""
    threshold: float = 0.0
    red: float = 1.0
    _: KW_ONLY
    sensor: Callable[..., Sensor] | None = None
    stimulus: type[Stimulus] | None = None
    organ: Callable[[], tuple[str, ControlEntity]] | None = None
    scripted: bool = True
    default: bool = True
    physical: bool = False
    rank: int = _LAST

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(own.isspace() for own in self.unit) or self.unit[:1].isdigit():
            raise InputError(
                f"a unit has no spaces and begins with no digit, got {self.unit!r:.40}"
            )
        if not 0 <= self.threshold < self.red < float("inf"):
            levels = f"{self.threshold:g} and {self.red:g}"
            raise InputError(f"a sense needs 0 <= threshold < red, got {levels}")

    def sensor_at(self, site: str, /, **parameters: Any) -> Sensor:
        """Return its sensor for a site."""
        if self.sensor is not None:
            return self.sensor(site, **parameters)
        return SkinSensor(site, self.threshold, self.red, sense=self.name, unit=self.unit)

    def make_stimulus(self, site: str, value: float, **options: Any) -> Stimulus:
        """Return a scripted stimulus. The options are those of `Stimulus`."""
        if self.stimulus is not None:
            return self.stimulus(site=site, value=value, **options)
        return SkinStimulus(site, value, sense=self.name, **options)


@dataclass(frozen=True)
class Family(_Named):
    """A family of reflexes, which one MMU applies.

    Attributes:
        grafts: Takes a `Blueprint` and any parameters, and returns pairs of an entity's name and a
            child or effector to attach to it. Those for entities that the body lacks are skipped.
        default: Whether an avatar has it without listing it.
        physical: Whether it is a default only for physical bodies.
        ambient: Whether it moves the body without any stimulus.
        rank: Lower ones come first in a frame.
    """

    grafts: Callable[..., Iterable[Graft]]
    _: KW_ONLY
    default: bool = True
    physical: bool = False
    ambient: bool = False
    rank: int = _LAST


@dataclass(frozen=True)
class Tree(_Named):
    """A whole nervous system. `build` takes any parameters, and returns its root."""

    build: Callable[..., ControlEntity]


@dataclass(frozen=True)
class Motion(_Named):
    """A motion type for plans. `make` takes the plan entry's other keys, and returns its MMU."""

    make: Callable[..., MMU]


@dataclass(frozen=True)
class Controller(_Named):
    """A controller for robots. `control` takes a `RobotState`, and returns joint velocities."""

    control: Callable[[Any], Any]


Kind = TypeVar("Kind", bound=_Named | Site)
Registered = TypeVar("Registered")
_WORDS = {
    Sense: "sense",
    Family: "reflex family",
    Tree: "nervous system",
    Motion: "motion",
    Controller: "controller",
    Site: "site",
}
_known: dict[tuple[type, str], Any] = {}
_built_in: set[tuple[type, str]] = set()
_adopted: set[tuple[type, str]] = set()
_loaded: list[bool] = []


def register(item: Registered) -> Registered:
    """Let scenarios and commands use an item. It returns the item, and so works as a decorator.

    The item is a `Sense`, `Site`, `Family`, `Tree`, `Motion`, `Controller` or `ReflexArc`.
    """
    _load()
    own: Any = item.as_family() if isinstance(item, type) and hasattr(item, "as_family") else item
    if (kind := type(own)) not in _WORDS:
        raise InputError(
            "register takes a Sense, Site, Family, Tree, Motion, Controller or ReflexArc, "
            f"not {item!r}"
        )
    if _known.setdefault(key := (kind, own.name), own) != own and key not in _adopted:
        raise InputError(f"there already is a {_WORDS[kind]} {own.name!r}")
    return item


def all_of(kind: type[Kind]) -> dict[str, Kind]:
    """Return the registered items of one kind by name, in order of rank."""
    _load()
    found = [own for (key, _), own in _known.items() if key is kind]
    return {own.name: own for own in sorted(found, key=lambda own: getattr(own, "rank", _LAST))}


def defaults(kind: type[Sense] | type[Family], physical: bool = False) -> list[str]:
    """Return the names of the senses or the families that an avatar has unless it lists its own."""
    found: Mapping[str, Sense | Family] = all_of(kind)
    return [name for name, own in found.items() if own.default and physical >= own.physical]


def ambient() -> list[str]:
    """Return the names of the families that move a body without any stimulus."""
    return [name for name, own in all_of(Family).items() if own.ambient]


def find(kind: type[Kind], name: str) -> Kind:
    """Look up an item by name, or raise an error that lists the known names."""
    if name not in (known := all_of(kind)):
        raise InputError(unknown(_WORDS[kind], name, known))
    return known[name]


def added() -> list[Any]:
    """Return all registered items that are not built in."""
    _load()
    return [own for key, own in _known.items() if key not in _built_in]


def adopt(items: Iterable[Any]) -> None:
    """Register another process's items. Its plug-ins may then still be imported here."""
    _load()
    _known.update(new := {(type(own), own.name): own for own in items})
    _adopted.update(new)


@contextmanager
def isolated() -> Iterator[None]:
    """Restore the registry on exit."""
    _load()
    before = dict(_known)
    try:
        yield
    finally:
        _known.clear()
        _known.update(before)


def _load() -> None:
    if _loaded:
        return
    _loaded.append(True)
    families = importlib.import_module("dacs.families")
    for module in pkgutil.iter_modules(families.__path__, "dacs.families."):
        for own in importlib.import_module(module.name).PROVIDES:
            _built_in.add((type(register(own)), own.name))
    for point in entry_points(group=PLUGINS):
        try:
            point.load()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"the installed plug-in {point.name!r} failed: {cause}") from error
