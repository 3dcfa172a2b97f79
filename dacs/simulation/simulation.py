"""Steps a scenario frame by frame, alone or inside a host application's loop."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from cosim import Event, Pose, Scene, wire
from cosim.arrays import Floats
from cosim.body.rig import SITES
from cosim.core.manipulations import Manipulation
from cosim.errors import InputError, unknown
from cosim.jit.precompilation import expect
from cosim.mmus.targets import heads
from cosim.plans.playerml import Reply
from cosim.plans.playerml.script import read_script
from cosim.plans.story_runner import StoryRunner
from cosim.scene.people import People
from dacs.cluster.status import Actor, Recovery
from dacs.robots.robot import RobotState
from dacs.simulation.batch import Batch, batch_groups
from dacs.simulation.encounters import Encounters, check_apart
from dacs.simulation.host import Contact, base_pose, hit_of
from dacs.simulation.inputs import UserInputs, check_input
from dacs.simulation.player import Player
from dacs.simulation.rehearsals import FRAMES, LIKELY, POSSIBLE, Shortening
from dacs.simulation.scenario import PlanStep, Scenario
from dacs.simulation.worlds import check_worlds
from dacs.stimuli import Stimulus

if TYPE_CHECKING:
    from dacs.simulation.robots import Robots

CHECKPOINT_FORMAT = 1
_SAVED = {"batches", "story", "inputs", "scripts"}


class Simulation:
    """A running scenario. Close it, or use it in a `with` block, to stop its actors.

    Additional scenarios run alongside the first as independent worlds. They have one avatar each,
    and may differ from it in seed, stimuli, the objects' values, the robots' settings, and that
    avatar's PERSON record.

    Attributes:
        scenario: The first scenario.
        worlds: All scenarios, one per world.
        scene: The objects. Change `scene[name]` between frames to move or heat one.
        batches: Its avatars, grouped by co-simulator.
        replies: The last frame's replies to PlayerML scripts.
    """

    def __init__(self, scenario: Scenario, *others: Scenario) -> None:
        if scenario.shards > 1:
            raise InputError("a simulation that is stepped has no shards; use dacs.run")
        check_worlds(scenario, others)
        expect(*(partial(_rehearse, shorten, scenario) for shorten in LIKELY))
        self.worlds = worlds = (scenario, *others)
        self.scenario, self.scene = scenario, Scene.of([own.scene for own in worlds])
        self.batches: list[Batch] = []
        self.replies: list[Reply] = []
        self._inputs, self._story_runner = UserInputs(scenario.inputs, scenario.rate), None
        # Where avatars meet, their order in the file must not decide who comes first.
        avatars = dict(sorted(scenario.avatars.items())) if scenario.meet else scenario.avatars
        groups, meet = list(batch_groups(avatars)), scenario.meet and len(scenario.members) > 1
        if meet:
            check_apart(avatars)
        if len(groups) > 1:
            # An avatar can then be the target of one in another co-simulator.
            self.scene.marks |= {name: partial(self._head, name) for name in scenario.members}
        with ExitStack() as stack:
            for group in groups:
                self.batches.append(Batch(group, worlds, self.scene))
                stack.callback(self.batches[-1].cosim.dispose)
            self._encounters = Encounters(self.batches, self.scene) if meet else None
            self._robots = _robots(worlds, self.batches, self.scene) if scenario.robots else None
            for step in scenario.steps().values():
                self._check(step.avatar)
            for world, own in enumerate(worlds):
                for touch in own.stimuli:
                    self.stimulate(touch, world)
            self._player = Player(scenario, self.batches)
            if scenario.story:
                crowds = {n: id for id, own in scenario.avatars.items() for n in own.names(id)}
                simulators = [batch.cosim for batch in self.batches]
                self._story_runner = StoryRunner(scenario.story, simulators, scenario.seed, crowds)
            self._open = stack.pop_all()

    @property
    def frame(self) -> int:
        """The number of the latest frame; -1 before the first."""
        return self.batches[0].cosim.frame

    @property
    def time(self) -> float:
        """The time of the latest frame [s]."""
        return self.batches[0].cosim.time

    @property
    def act(self) -> str | None:
        """The story's current act, or None before the first and after the last."""
        return self._story_runner.act if self._story_runner else None

    @property
    def actors(self) -> list[Actor]:
        """The Ray actors that run it now."""
        return [own for batch in self.batches if batch.system for own in batch.system.actors]

    @property
    def recoveries(self) -> list[Recovery]:
        """The actors that have been replaced so far."""
        return [own for batch in self.batches if batch.system for own in batch.system.recoveries]

    def world_of(self, event: Event) -> int:
        """Return the number of the world that an event is from."""
        if len(self.worlds) == 1:
            return 0
        batch = next((own for own in self.batches if event.avatar in own.rows), self.batches[0])
        return int(batch.worlds[event.row])

    def stimulate(self, touch: Stimulus, world: int | None = None) -> None:
        """Schedule a stimulus for the next frame or its start time, in one world or in all."""
        self._check(touch.avatar, world)
        sites = [*SITES, *(name for own in self.batches for name in own.cosim.context.rig.added)]
        if touch.site not in sites:
            raise InputError(unknown("site", touch.site, sites))
        for batch in self.batches:
            batch.stimulate(touch, world)

    def assign(self, id: str, step: PlanStep, world: int | None = None) -> None:
        """Add a step to the plan, in one world or in all. Its id must be new."""
        self._check(step.avatar, world)
        for batch in self.batches:
            batch.assign(id, step, world)

    def input(self, name: str) -> None:
        """Queue a user input for the next frame. Conditions refer to it as "input:name"."""
        self._inputs.queued.append(check_input(name))

    def send(self, script: str | bytes | Path, start: float | str | None = None) -> str:
        """Play a PlayerML script alongside the plan, and return the id used in its replies.

        Args:
            script: A file, or XML whose paths are relative to the working directory.
            start: A time [s] or a condition, such as "s1:end"; by default now.
        """
        name, folder = "<script>", Path.cwd()
        if isinstance(script, Path):
            name, folder = str(script), script.absolute().parent
            script = read_script(script)
        return self._player.send(script, name, str(folder), start or 0.0, self.time)

    def step(
        self,
        pose: Pose | Mapping[str, Pose] | None = None,
        contacts: Iterable[Contact] = (),
        stimuli: Iterable[Stimulus] = (),
    ) -> list[Event]:
        """Advance one frame, and return its events. The first call computes frame 0.

        Args:
            pose: The host's base pose, on which the plan and the reflexes are layered; by avatar if
                there are several. An avatar without one continues from its last pose.
            contacts: The forces on the bodies in this frame.
            stimuli: Stimuli that begin in this frame or at their start time, in every world.
        """
        poses = self._by_name(pose)
        for contact in contacts:
            if hit := hit_of(contact, 1 / self.scenario.rate):
                self.stimulate(hit, contact.world)
        for touch in stimuli:
            self.stimulate(touch)
        bases = [base_pose(batch, poses) for batch in self.batches]
        events = self._story_runner.begin() if self._story_runner and self.frame < 0 else []
        news = self._inputs.take(self.frame + 1)
        self._share(news, None)
        for world, event in (
            self._robots.move((self.frame + 1) / self.scenario.rate) if self._robots else ()
        ):
            self._share([event], None, world)
            news.append(event)
        moved: Iterable[list[Manipulation]] = (
            own.cosim.move_bodies(base) for own, base in zip(self.batches, bases, strict=True)
        )
        moved = list(moved) if self._encounters else moved  # all then see the same objects
        found = [own.finish(changes) for own, changes in zip(self.batches, moved, strict=True)]
        if self._encounters:
            self._encounters.observe(1 / self.scenario.rate if self.frame else math.inf)
            self._encounters.spread(found, self.time)
        for batch, own in zip(self.batches, found, strict=True):
            self._share(own, batch)
            news += own
            if self._robots:
                self._robots.feel(own, batch.worlds)
        events += news + self._story_runner.follow(news, self.time) if self._story_runner else news
        self.replies = self._player.replies(events)
        return events

    def waiting(self) -> list[Event]:
        """Return an event for each instruction of each avatar that has not started, saying why."""
        return [event for batch in self.batches for event in batch.cosim.waiting()]

    def pose(self, avatar: str | None = None) -> Pose:
        """Return a copy of the last frame's pose, of the one avatar entry or of the one named."""
        name = avatar or self._only()
        self._check(name)
        batch = next(batch for batch in self.batches if name in batch.rows)
        return batch.cosim.pose[batch.rows[name]]

    def robot(self, id: str, world: int = 0) -> RobotState:
        """Return a robot's state in the last frame."""
        self._check(None, world)
        if self._robots is None or id not in self.scenario.robots:
            raise InputError(unknown("robot", id, self.scenario.robots))
        return self._robots.state(id, world, self.time)

    def create_checkpoint(self) -> bytes:
        """Save the whole state between two frames. It can be restored under any placement."""
        saved = {
            "batches": [batch.cosim.create_checkpoint() for batch in self.batches],
            "story": self._story_runner.save() if self._story_runner else None,
            "inputs": self._inputs.queued,
            "scripts": self._player.sent,
        }
        shared = {name: own.save() for name, own in self._shared().items()}
        return wire.seal(CHECKPOINT_FORMAT, saved | shared)

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore a checkpoint of the same scenario, including the scripts sent before it."""
        saved = wire.unseal(CHECKPOINT_FORMAT, checkpoint, "a simulation's checkpoint")
        if not isinstance(saved, dict) or saved.keys() - {"people", "robots"} != _SAVED:
            raise InputError("not a simulation's checkpoint")
        own = (len(self.batches), bool(self._story_runner), set(self._shared()))
        if (len(saved["batches"]), bool(saved["story"]), saved.keys() - _SAVED) != own:
            raise InputError("the checkpoint is of another scenario")
        if self._story_runner:
            self._story_runner.load(saved["story"])
        self._player.match(saved["scripts"])
        for batch, state in zip(self.batches, saved["batches"], strict=True):
            batch.cosim.restore_checkpoint(state)
        for name, shared in self._shared().items():
            shared.load(saved[name])
        self._inputs.queued, self.replies = saved["inputs"], []

    def close(self) -> None:
        """Dispose of every MMU, which ends the actors."""
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _shared(self) -> "dict[str, People | Robots]":
        found = {"people": self.scene.people, "robots": self._robots}
        return {name: own for name, own in found.items() if own}

    def _share(self, events: list[Event], origin: Batch | None, world: int = 0) -> None:
        for batch in self.batches:
            if batch is not origin:
                for event in events:
                    batch.cosim.hear(event, world)

    def _head(self, name: str) -> Floats:
        if people := self.scene.people:
            return np.asarray(people.records["eyes"][people.names.index(name)])
        batch = next(batch for batch in self.batches if name in batch.rows)
        head: Floats = heads(batch.cosim.context.rig, batch.cosim.world)[batch.rows[name][0]]
        return head

    def _check(self, name: str | None, world: int | None = None) -> None:
        if world is not None and not 0 <= world < len(self.worlds):
            raise InputError(f"there are the worlds 0 to {len(self.worlds) - 1}, and no {world}")
        if name is not None and not any(name in batch.rows for batch in self.batches):
            raise InputError(unknown("avatar", name, self.scenario.avatars))

    def _only(self) -> str:
        if len(self.scenario.avatars) > 1:
            raise InputError(f"say which avatar: {', '.join(self.scenario.avatars)}")
        return next(iter(self.scenario.avatars))

    def _by_name(self, pose: Pose | Mapping[str, Pose] | None) -> Mapping[str, Pose]:
        poses = {self._only(): pose} if isinstance(pose, Pose) else pose or {}
        for name in poses:
            self._check(name)
        return poses


def warm_up(scenario: Scenario) -> None:
    """Compile or load the kernels that a run would otherwise first need in its course."""
    for shorten in POSSIBLE:
        _rehearse(shorten, scenario)


def _rehearse(shorten: Shortening, scenario: Scenario) -> None:
    if short := shorten(scenario):
        with Simulation(short) as simulation:
            for _ in range(FRAMES):
                simulation.step()


def _robots(worlds: Sequence[Scenario], batches: Sequence[Batch], scene: Scene) -> "Robots":
    from dacs.simulation.robots import Robots  # MuJoCo is slow to import

    return Robots(worlds, batches, scene)
