"""A scenario as Python objects, ready to be simulated."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cosim.arrays import Records
from cosim.body.rig import Rig
from cosim.body.scalar import ZERO, Vec
from cosim.body.sites import add_sites
from cosim.core.cosimulator import BODY
from cosim.core.injuries import Injury
from cosim.core.mmu import ID
from cosim.dynamics.interface import Dynamics, dynamics_of
from cosim.errors import InputError, unknown
from cosim.formats.character import Character
from cosim.plans.playerml.replies import Credit
from cosim.plans.playerml.setting import Actor, Animation, Setting
from cosim.plans.step import PlanStep as PlanStep
from cosim.plans.story import Story
from cosim.scene.scene import SceneObject
from dacs.analyzers.brain import Brain
from dacs.anatomy import registry
from dacs.anatomy.entity import ROOT, ControlEntity
from dacs.anatomy.registry import Family, Sense
from dacs.anatomy.standard import standard_body
from dacs.circuit.wiring import Latency
from dacs.robots.robot import Robot, RobotPart, thing_of
from dacs.simulation.crowd import alike
from dacs.simulation.inputs import INPUT
from dacs.stimuli import Hit, Stimulus

MAX_FRAMES = 1_000_000
MAX_JOINT_FRAMES = 50_000_000
"""The limit on joints × frames of a motion that is held in memory, at 56 bytes each."""
MAX_AVATAR_FRAMES = 200_000_000

RETREAT = "retreat"
"""The id of the built-in instruction that steps away from a hazard."""
GET_UP = "get_up"
"""And of the one that gets a fallen body onto its feet."""
DODGE, ORIENT = "dodge", "orient"
"""And of those that step out of a vehicle's way, and look at what happens to others."""
ATTENTIONS = ("alert", "distracted")
_STANDARD = ControlEntity(ROOT, Brain())  # stands for the standard body that suits an avatar


class EveryFamily(tuple[str, ...]):
    """Marks the default list of reflex families, which an avatar extends with those of its tree."""


@dataclass(frozen=True, eq=False)
class Avatar:
    """A character with a nervous system, or a crowd of such.

    Attributes:
        character: The body, and the form in which its motion is written.
        at: Its initial position [m].
        facing: Its angle about +Y [rad]; 0 faces +Z.
        count: The number of people.
        people: (count,) PERSON records for those who differ. By default all are alike.
        nerves: Its tree of control entities; by default the standard body.
        reflexes: The families that may move it, if its nerves have their effectors. By default all
            may.
        injuries: By role, its joints that are locked, narrowed or weak.
        exaggerate: A factor on its reflexes' offsets.
        latency: A change to its nerves' delays.
        dynamics: "kinematic", "physical", or the `cosim.Dynamics` of a physical body.
        mass: Each person's mass [kg]; by default 23 kg/m² times the stature squared.
        gets_up: Whether a physical body gets up after a fall.
        attention: An "alert" person avoids the vehicles and the people that they see. A
            "distracted" one does not.
    """

    character: Character
    _: KW_ONLY
    at: Vec = ZERO
    facing: float = 0.0
    count: int = 1
    people: Records | None = None
    nerves: ControlEntity = field(default_factory=lambda: _STANDARD)
    reflexes: Sequence[str] = field(default_factory=lambda: EveryFamily(registry.all_of(Family)))
    injuries: Mapping[str, Injury] = field(default_factory=dict)
    exaggerate: float = 1.0
    latency: Latency = field(default_factory=Latency)
    dynamics: str | Dynamics = "kinematic"
    mass: float | None = None
    gets_up: bool = True
    attention: str = "distracted"

    def __post_init__(self) -> None:
        if self.attention not in ATTENTIONS:
            raise InputError(unknown("attention", self.attention, ATTENTIONS))
        dynamics_of(self.dynamics)
        if self.nerves is _STANDARD:
            object.__setattr__(self, "nerves", standard_body(physical=self.is_physical))
        if self.count < 1 or len(self.each) != self.count:
            raise InputError("an avatar needs a count of 1 or more, and as many people")
        if isinstance(self.reflexes, EveryFamily):
            every = EveryFamily(dict.fromkeys((*self.reflexes, *self.nerves.families())))
            object.__setattr__(self, "reflexes", every)

    @cached_property
    def each(self) -> Records:
        """The (count,) PERSON records of its people."""
        if self.people is not None:
            return self.people
        return alike(self.count, self.character.rig.stature[0], self.at, self.facing)

    @property
    def rig(self) -> Rig:
        """The rig, with one row per person."""
        rig = self.character.rig[np.zeros(self.count, int)].scaled(self.each["stature"])
        rig = rig if self.mass is None else rig.weighing(self.mass)
        return add_sites(rig, self.nerves.added_sites())

    @property
    def is_physical(self) -> bool:
        """Whether it has a physical body."""
        return self.dynamics != "kinematic"

    def names(self, id: str) -> list[str]:
        """Return each person's name, given the entry's id."""
        return [id if number < 0 else f"{id}.{number}" for number in self.each["number"].tolist()]

    def feels(self, touch: Stimulus) -> bool:
        """Return whether it has a sensor for a stimulus."""
        sensors = (sensor for entity in self.nerves.walk() for sensor in entity.sensors)
        return any(
            (s.site, s.sense) == (touch.site, touch.sense) or touch.sense in s.also_feels
            for s in sensors
        )


def affects(touch: Stimulus, avatar: Avatar) -> bool:
    """Say whether an avatar feels a stimulus, or has a body that it would push."""
    return avatar.feels(touch) or (avatar.is_physical and isinstance(touch, Hit))


@dataclass(frozen=True, eq=False, kw_only=True)
class Scenario:
    """The description of a run: avatars, scene, planned motions and stimuli.

    Attributes:
        duration: The time of the last frame [s].
        rate: Frames per second.
        scene: The objects. The parts of the robots are added to it.
        robots: The robots.
        story: Acts and routes, which run beside the plan.
        inputs: By name, the times at which the user gives an input [s].
        animations: By avatar and name, what PlayerML scripts can play.
        credits: By id, the action of a script that a step stands for.
        placement: Where the nodes run: "inline", "limb" or "node".
        address: A running Ray cluster for the actors.
        shards: The number of Ray actors that its avatars are spread over, if more than 1.
        link_timeout: How long an actor may be silent before it is replaced [s].
        handover: As in `cosim.CoSimulator`.
        meet: Whether its avatars see, hear and touch each other.
        senses: The custom senses that its stimuli and objects can have values for.
        resolved: The file's content with every default and override, if it came from one.
    """

    avatars: Mapping[str, Avatar]
    duration: float
    name: str = "scenario"
    rate: float = 100.0
    seed: int = 0
    scene: Mapping[str, SceneObject] = field(default_factory=dict)
    robots: Mapping[str, Robot] = field(default_factory=dict)
    stimuli: Sequence[Stimulus] = ()
    plan: Mapping[str, PlanStep] = field(default_factory=dict)
    story: Story | None = None
    inputs: Mapping[str, Sequence[float]] = field(default_factory=dict)
    animations: Mapping[tuple[str, str], Animation] = field(default_factory=dict)
    credits: Mapping[str, Credit] = field(default_factory=dict)
    placement: str = "inline"
    address: str | None = None
    shards: int = 1
    link_timeout: float = 10.0
    handover: bool = True
    meet: bool = False
    senses: Mapping[str, Sense] = field(default_factory=dict)
    resolved: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self.avatars and 0 <= self.duration < math.inf and 0 < self.rate < math.inf):
            raise InputError("a scenario needs an avatar, a duration and a rate above 0")
        if self.shards < 1 or (self.shards > 1 and self.placement != "inline"):
            raise InputError("shards must be 1 or more, and several need the placement 'inline'")
        if self.frames > MAX_FRAMES:
            raise InputError(f"that is {self.frames:,} frames; the limit is {MAX_FRAMES:,}")
        if (size := self.frames * sum(a.count for a in self.avatars.values())) > MAX_AVATAR_FRAMES:
            raise InputError(f"frames × avatars is {size:,}; the limit is {MAX_AVATAR_FRAMES:,}")
        object.__setattr__(self, "scene", with_robots(self.scene, self.robots))
        taken = {*self.avatars, *self.plan, *reserved(self.avatars)}
        for id in self.robots:
            if id in taken or not ID.fullmatch(id):
                raise InputError(f"a robot needs an id of its own, without dots, unlike {id!r:.80}")
        if self.story:
            self.story.check(
                [*self.plan, *self.robots, *reserved(self.avatars)], self.setting().actors
            )

    @property
    def frames(self) -> int:
        """How many frames a run has, frame 0 included."""
        return math.floor(self.duration * self.rate + 1e-6) + 1

    @cached_property
    def members(self) -> dict[str, tuple[Avatar, int]]:
        """Every avatar by name, in order: its entry, and its index within that."""
        entries = self.avatars.items()
        return {name: (own, k) for id, own in entries for k, name in enumerate(own.names(id))}

    def character_of(self, name: str) -> Character:
        """Return one avatar's body, at its own height."""
        avatar, place = self.members[name]
        character, stature = avatar.character, float(avatar.each["stature"][place])
        if stature != character.rig.stature[0]:
            character = character.scaled(stature)
        return character.with_sites(avatar.nerves.added_sites())

    def steps(self) -> dict[str, PlanStep]:
        """Return the steps of the plan and of every act, by their ids in events."""
        steps = dict(self.plan)
        if story := self.story:
            for act in story.acts:
                steps |= story.steps(act, _families(self.avatars))
        return steps

    def sources(self) -> list[str]:
        """Return the other ids that events come from: inputs, acts, robots and reflexes."""
        families = (family for avatar in self.avatars.values() for family in avatar.reflexes)
        acts, physical = self.story.acts if self.story else (), _physical(self.avatars)
        return [
            INPUT,
            *acts,
            *self.robots,
            *dict.fromkeys(families),
            RETREAT,
            *physical,
            *_watchful(self.avatars),
        ]

    def setting(self) -> Setting:
        """Return what a PlayerML script can name."""
        return replace(setting_of(self.avatars, self.scene), animations=dict(self.animations))


def with_robots(
    scene: Mapping[str, SceneObject], robots: Mapping[str, Robot]
) -> Mapping[str, SceneObject]:
    """Return a scene whose last objects are the parts of these robots, and of no others."""
    own = {name: item for name, item in scene.items() if not isinstance(item, RobotPart)}
    if clash := [name for name in own if thing_of(name) in robots]:
        raise InputError(f"the object {clash[0]!r} has the id of a robot")
    return own | {
        name: part for id, robot in robots.items() for name, part in robot.parts(id).items()
    }


def reserved(avatars: Mapping[str, Avatar]) -> dict[str, str]:
    """Return the ids that no plan may use, and whose they are."""
    own = {INPUT: "the user's inputs", RETREAT: "the brain's own step back"}
    return (
        own
        | _physical(avatars)
        | _watchful(avatars)
        | dict.fromkeys(_families(avatars), "that family of reflexes")
    )


def _physical(avatars: Mapping[str, Avatar]) -> dict[str, str]:
    if any(avatar.is_physical for avatar in avatars.values()):
        return {BODY: "the physical body", GET_UP: "a fallen body's own getting up"}
    return {}


def _watchful(avatars: Mapping[str, Avatar]) -> dict[str, str]:
    if any(avatar.is_physical or avatar.attention == "alert" for avatar in avatars.values()):
        return {DODGE: "a step out of a vehicle's way", ORIENT: "a look at others"}
    return {}


def _families(avatars: Mapping[str, Avatar]) -> list[str]:
    physical = {name for name, own in registry.all_of(Family).items() if own.physical}
    names = [*registry.all_of(Family), *(name for own in avatars.values() for name in own.reflexes)]
    return [name for name in names if name not in physical or _physical(avatars)]


def setting_of(avatars: Mapping[str, Avatar], scene: Mapping[str, SceneObject]) -> Setting:
    """Return avatars and objects as a PlayerML script knows them."""
    actors: dict[str, Actor] = {}
    for id, own in avatars.items():
        actors |= dict.fromkeys((*own.names(id), id), Actor(own.character, own.at, own.facing))
    return Setting(actors, dict(scene))
