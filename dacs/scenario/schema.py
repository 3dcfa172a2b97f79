"""The scenario file, versions 1 and 2. Lengths and positions are in the file's own frame."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from cosim.core.injuries import JOINTS
from cosim.dynamics.interface import DYNAMICS
from cosim.errors import InputError, unknown
from cosim.scene.changes import NO_MATERIAL
from cosim.scene.materials import MATERIALS
from cosim.scene.scene import AMBIENT
from dacs.anatomy.standard import LIMBS, SPEEDS
from dacs.families.balance.effector import ROOT_MOTIONS
from dacs.runtime.system import PLACEMENTS
from dacs.scenario import fields as f
from dacs.scenario.fields import Entry, PartError, check_version, items, one_of
from dacs.scenario.motions.step import Motion, StepEntry
from dacs.scenario.robots import MAX_ROBOTS, RobotEntry
from dacs.scenario.units import LENGTH, TIME
from dacs.sensors.heat import COVERS, SOURCES
from dacs.simulation.crowd import LAYOUTS
from dacs.simulation.scenario import ATTENTIONS
from dacs.stimuli import BRIEF, IMPULSIVE, ORIGINS

VERSION = 2
"""The latest version. Unlike in version 1, avatars are physical and alert by default, and meet."""
MAX_AVATARS, MAX_ENTRIES, MAX_RATE, MAX_SCRIPTS, MAX_SENSES = 10_000, 2_000, 2_000, 20, 16
SHAPES = ("box", "sphere", "capsule", "cylinder", "mesh")
PRESETS = {"older": (0.75, 1.16)}
"""By name, a strength and a factor on the reaction time. docs/falls.md gives their sources."""
SENSE_FIELD = "sense_"
"""How the fields begin that `senses.file_model` adds for further senses."""


class FrameEntry(Entry):
    """The conventions of bare lengths and of positions."""

    up: Annotated[str, one_of("up axis", "yz")] = "y"
    length: Annotated[str, one_of("length unit", LENGTH.units)] = "m"


class SenseEntry(Entry):
    """A sense on all of the skin. Its name is a key of stimuli and objects."""

    unit: str = ""
    threshold: float | str = 0.0
    red: float | str


class _Sensed(Entry):
    """An entry that may have a value for each further sense."""

    hint = " A new sense needs an entry in 'senses', or --plugin."

    @classmethod
    def further_senses(cls) -> dict[str, str]:
        """Return their fields by their names."""
        fields = cls.model_fields.items()
        return {own.alias or "": key for key, own in fields if key.startswith(SENSE_FIELD)}

    @property
    def values(self) -> dict[str, float]:
        """Those that it has, by sense."""
        found = {name: getattr(self, key) for name, key in self.further_senses().items()}
        return {name: own for name, own in found.items() if own is not None}


class WithdrawalEntry(Entry):
    """The model of the withdrawal reflex."""

    source: Annotated[str, one_of("heat source model", SOURCES)] = "surface"
    speed: Annotated[str, one_of("speed model", SPEEDS)] = "latched"
    analyzer: str = "limb"
    effector: str = "arm"


class BrainEntry(Entry):
    """What kind of person it is."""

    temperament: f.Temperament = "average"
    variation: Annotated[float, Field(ge=0, le=1)] = 0.0
    retreats: bool = False
    reaction_time: f.ReactionTime | None = None


class InjuryEntry(Entry):
    """What is left of a joint."""

    locked: bool = False
    range: Annotated[f.Angle, Field(ge=0)] | None = None
    strength: Annotated[float, Field(ge=0, le=1)] = 1.0


class SiteEntry(Entry):
    """A further place that can feel: a capsule on a joint."""

    joint: str | None = None
    start: f.Point = [0.0, 0.0, 0.0]
    end: f.Point | None = None
    to: str | None = None
    radius: f.Size | None = None

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        if self.end is not None and self.to is not None:
            raise PartError("to", "a site goes 'to' a joint or has an 'end', but not both")
        return self


class AvatarEntry(Entry):
    """One avatar, or a crowd."""

    body: str = "hanim"
    stature: f.Statures | None = None
    mass: f.Mass | None = None
    dynamics: Annotated[str, one_of("dynamics", DYNAMICS)] | None = None
    preset: Annotated[str, one_of("preset", PRESETS)] | None = None
    strength: Annotated[float, Field(ge=0.2, le=2)] | None = None
    gets_up: bool | None = None
    attention: Annotated[str, one_of("attention", ATTENTIONS)] | None = None
    at: f.Point = [0.0, 0.0, 0.0]
    facing: f.Angle = 0.0
    count: Annotated[int, Field(ge=1, le=MAX_AVATARS)] = 1
    layout: Annotated[str, one_of("layout", LAYOUTS)] | None = None
    spacing: f.Size | None = None
    start: f.Times = 0.0
    limbs: list[Annotated[str, one_of("limb", LIMBS)]] = list(LIMBS)
    senses: list[str] | None = None
    reflexes: list[str] | None = None
    acting: bool | None = None
    sites: dict[str, SiteEntry] | None = None
    nerves: str | None = None
    parameters: dict[str, dict[str, Any] | None] = {}
    withdrawal: WithdrawalEntry = WithdrawalEntry()
    brain: BrainEntry = BrainEntry()
    gloves: Annotated[str, one_of("cover", COVERS)] = "none"
    shoes: Annotated[str, one_of("cover", COVERS)] = "none"
    root_motion: Annotated[str, one_of("root motion", ROOT_MOTIONS)] = "auto"
    injuries: dict[Annotated[str, one_of("joint", JOINTS)], InjuryEntry] = {}


class ChangeEntry(Entry):
    """New values for an object, from a time on."""

    time: f.Time
    temperature: f.Temperature | None = None
    material: Annotated[str, one_of("material", [*MATERIALS, NO_MATERIAL])] | None = None
    at: f.Point | None = None
    velocity: Annotated[list[f.Speed], items(3, "x, y, z")] | None = None


class ObjectEntry(_Sensed):
    """A solid of one of SHAPES."""

    box: Annotated[list[f.Size], items(3, "x, y, z")] | None = None
    sphere: f.Size | None = None
    capsule: Annotated[list[f.Size], items(2, "radius, length")] | None = None
    cylinder: Annotated[list[f.Size], items(2, "radius, length")] | None = None
    mesh: str | None = None
    scale: Annotated[float, Field(gt=0)] = 1.0
    tolerance: f.Size | None = None
    at: f.Point = [0.0, 0.0, 0.0]
    rotation: Annotated[list[f.Angle], items(3, "about x, y, z")] = [0.0, 0.0, 0.0]
    temperature: f.Temperature = AMBIENT
    heat_from: f.Time = 0.0
    heat_radius: f.Distance = 0.0
    heat_falloff: f.Distance = 0.0
    track: str | None = None
    speed: Annotated[float, Field(gt=0)] = 1.0
    loop: bool = False
    impacts: bool | None = None
    mass: f.Mass | None = None
    material: Annotated[str, one_of("material", MATERIALS)] | None = None
    friction: Annotated[float, Field(ge=0.01, le=2)] | None = None
    velocity: Annotated[list[f.Speed], items(3, "x, y, z")] | None = None
    thrown_at: f.Time = 0.0
    changes: Annotated[list[ChangeEntry], Field(max_length=MAX_ENTRIES)] = []

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(getattr(self, shape) is not None for shape in SHAPES) != 1:
            raise InputError(f"an object needs exactly one of: {', '.join(SHAPES)}")
        if self.mesh is None and (self.scale != 1 or self.tolerance is not None):
            raise PartError("scale" if self.scale != 1 else "tolerance", "only a mesh has this")
        if self.mesh is not None and self.velocity is not None:
            raise PartError("velocity", "a mesh cannot be thrown; give it a track")
        if self.mesh is not None and any(own.at or own.velocity for own in self.changes):
            raise PartError("changes", "a mesh cannot be put elsewhere; give it a track")
        if self.loop and self.track is None:
            raise PartError("loop", "only a track can loop")
        return self


class StimulusEntry(_Sensed):
    """A touch of heat, a hit, a sound, or a value of a further sense."""

    heat: f.Temperature | None = None
    hit: f.Blow | None = None
    sound: f.Level | None = None
    site: f.Site | None = None
    at: f.Point | None = None
    avatar: str | None = None
    origin: Any = Field(None, alias="from")
    start: f.Time = 0.0
    duration: f.Duration = BRIEF
    sweep: f.Time = 0.0
    along: Annotated[list[float], items(3, "x, y, z")] = [1.0, 0.0, 0.0]

    @model_validator(mode="before")
    @classmethod
    def _impulse(cls, data: Any) -> Any:
        """Turn an impulse into the force that gives it over the hit's duration."""
        if not (isinstance(data, dict) and f.is_impulse(data.get("hit"))):
            return data
        data = {"duration": IMPULSIVE} | {key: own for key, own in data.items() if own is not None}
        key = "duration"
        try:
            if not (duration := TIME.parse(data[key])) > 0:
                raise InputError("a hit must last more than 0 s")
            key = "hit"
            return data | {key: f.parse_impulse(data[key]) / duration}
        except InputError as error:
            raise PartError(key, str(error)) from error

    @field_validator("origin")
    @classmethod
    def _direction(cls, value: Any) -> Any:
        if isinstance(value, list) and len(value) == 3 and {*map(type, value)} <= {int, float}:
            return value
        if value is not None and not (isinstance(value, str) and value in ORIGINS):
            raise InputError(f"{unknown('direction', value, ORIGINS)} Or give [x, y, z].")
        return value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (
            sum(own is not None for own in (self.heat, self.hit, self.sound)) + len(self.values)
            != 1
        ):
            kinds = ", ".join(["heat", "hit", "sound", *self.further_senses()])
            raise InputError(f"a stimulus needs exactly one of: {kinds}")
        if self.sound is None and self.site is None:
            raise InputError("the key 'site' is missing")
        if self.sound is None and self.at is not None:
            raise PartError("at", "only a sound has a place; a touch has a site")
        if self.sound is not None and self.site not in (None, "head"):
            raise PartError("site", "a sound is heard by the head")
        return self


class ScriptEntry(Motion, do="playerml"):
    """A PlayerML script. It becomes a step for each of its acts, and one for the whole."""

    file: str

    @model_validator(mode="after")
    def _left_to_the_script(self) -> Self:
        if self.avatar is not None:
            raise PartError("avatar", "a script names its own characters")
        if self.end is not None:
            raise PartError("end", "a script ends by itself; a story's route can cut it short")
        return self


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


def _weighted(value: Any) -> Any:
    names = _listed(value)
    return dict.fromkeys(names, 1.0) if all(isinstance(own, str) for own in names) else value


def _entries(value: Any) -> Any:
    if isinstance(value, dict) and len(value) > MAX_ENTRIES:
        raise InputError(f"{len(value):,} entries; the limit is {MAX_ENTRIES:,}")
    return {} if value is None else value


def _senses(value: Any) -> Any:
    if isinstance(value, dict) and len(value) > MAX_SENSES:
        raise InputError(f"{len(value):,} senses; the limit is {MAX_SENSES}")
    return _remaining(value)


def _remaining(value: Any) -> Any:
    """Leave out what has been set to null."""
    value = _entries(value)
    return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


_Steps = Annotated[dict[f.Id, StepEntry], BeforeValidator(_remaining)]


class RouteEntry(Entry):
    """A way from some acts to one, which may be drawn from several."""

    origin: Annotated[list[str], BeforeValidator(_listed)] = Field(alias="from")
    to: Annotated[dict[str, Annotated[float, Field(ge=0)]], BeforeValidator(_weighted)]
    when: f.When | None = None


class StoryEntry(Entry):
    """Acts, each like a plan, and routes."""

    acts: Annotated[dict[f.Id, _Steps], BeforeValidator(_entries)]
    routes: Annotated[dict[f.Id, RouteEntry], BeforeValidator(_remaining)] = {}


class SensesEntry(Entry):
    """What has to be read first, because it adds keys."""

    senses: Annotated[dict[f.Id, SenseEntry], BeforeValidator(_senses)] = {}


class ScenarioFile(SensesEntry):
    """The whole file. Each entry of the plan is checked again by its own kind."""

    version: int
    duration: f.Duration
    rate: Annotated[f.Rate, Field(ge=1, le=MAX_RATE)] = 100.0
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    placement: Annotated[str, one_of("placement", PLACEMENTS)] = "inline"
    link_timeout: f.Duration = 10.0
    handover: bool = True
    meet: bool | None = None
    frame: FrameEntry = FrameEntry()
    avatars: dict[f.Id, AvatarEntry] = {}
    scene: dict[f.Id, ObjectEntry] = {}
    robots: Annotated[dict[f.Id, RobotEntry], Field(max_length=MAX_ROBOTS)] = Field(
        {}, exclude_if=lambda robots: not robots
    )
    stimuli: dict[f.Id, StimulusEntry] = {}
    plan: _Steps = {}
    story: StoryEntry | None = None
    inputs: dict[str, Annotated[list[f.Time], BeforeValidator(_listed)]] = {}
    playerml: Annotated[list[str], BeforeValidator(_listed), Field(max_length=MAX_SCRIPTS)] = []

    _all = field_validator("avatars", "scene", mode="before")(_entries)
    _some = field_validator("robots", "stimuli", "inputs", mode="before")(_remaining)

    @model_validator(mode="before")
    @classmethod
    def _this_version(cls, data: Any) -> Any:
        check_version(data, VERSION)
        return data

    @model_validator(mode="after")
    def _some_avatars(self) -> Self:
        if not self.playerml and "avatars" not in self.model_fields_set:
            raise InputError("the key 'avatars' is missing")
        total = sum(avatar.count for avatar in self.avatars.values())
        if not (total or self.playerml) or total > MAX_AVATARS:
            raise PartError("avatars", f"{total:,} avatars; a run takes 1 to {MAX_AVATARS:,}")
        if len({name.casefold() for name in self.avatars}) < len(self.avatars):
            raise PartError("avatars", "two names differ only in case, so their files would clash")
        if shared := [id for id in self.robots if id in (*self.avatars, *self.scene, *self.plan)]:
            raise PartError(
                "robots", f"an avatar, an object or a step has the id {shared[0]!r} too"
            )
        return self
