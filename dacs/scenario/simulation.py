"""Plays a scenario frame by frame, alone or inside a host's loop."""

import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Self

import numpy as np

from cosim import CoSimulator, Event, Instruction, Pose, Rig, Scene, wire
from cosim.arrays import Floats
from cosim.body.scalar import Vec, scale
from cosim.errors import InputError, unknown
from cosim.mmus.targets import heads
from dacs.mmus.reflex import Reflex
from dacs.runtime.stimuli import Hit, Touch
from dacs.runtime.system import NervousSystem
from dacs.scenario.scenario import Avatar, Scenario

CHECKPOINT_FORMAT = 1


@dataclass(frozen=True)
class Contact:
    """A force that a host's physics puts on a site during one frame.

    Attributes:
        site: Where, such as "left_forearm".
        force: The force on the body, in the world [N].
        avatar: The avatar's name; by default all.
    """

    site: str
    force: Vec
    _: KW_ONLY
    avatar: str | None = None


class Batch:
    """Avatars with the same joints and the same nervous system, in one co-simulator.

    Attributes:
        rows: The rows of each entry's id, and of each avatar's name.
        cosim: Their co-simulator.
        system: Their nervous system, or None if they have no reflexes.
    """

    def __init__(self, avatars: Mapping[str, Avatar], scenario: Scenario, scene: Scene) -> None:
        names = [name for id, avatar in avatars.items() for name in avatar.names(id)]
        self.rows = {name: [row] for row, name in enumerate(names)}
        self.rows |= {id: [self.rows[n][0] for n in a.names(id)] for id, a in avatars.items()}
        each = [avatar for avatar in avatars.values() for _ in range(avatar.count)]
        rig = Rig.stack([avatar.character.rig for avatar in each])
        plan = [
            step.instruction(id, rows)
            for id, step in scenario.plan.items()
            if (rows := self.rows_of(step.avatar)) != []
        ]
        self.system: NervousSystem | None = None
        if families := each[0].reflexes:
            where = (scenario.placement, scenario.address, scenario.link_timeout)
            self.system = NervousSystem(each[0].nerves, *where)
            plan += [Instruction(family, Reflex(self.system, family)) for family in families]
        pose = rig.standing([a.at for a in each], [a.facing for a in each])
        others = [own for id, own in scenario.avatars.items() if id not in avatars]
        elsewhere = [family for own in others for family in own.reflexes]
        elsewhere += [id for id, s in scenario.plan.items() if self.rows_of(s.avatar) == []]
        self.cosim = CoSimulator(
            rig,
            scene,
            rate=scenario.rate,
            instructions=plan,
            pose=pose,
            names=names,
            elsewhere=elsewhere,
            handover=scenario.handover,
        )

    def rows_of(self, name: str | None) -> list[int] | None:
        """Return the rows that a name means here, or None for all."""
        return None if name is None else self.rows.get(name, [])


class Simulation:
    """A scenario under way. Close it, or use it in a `with` block, to end its actors.

    Attributes:
        scenario: What it plays.
        scene: The objects. Change `scene[name]` between frames to move or heat one.
        batches: Its avatars, grouped.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.scene = scenario, Scene(scenario.scene)
        self.batches: list[Batch] = []
        groups = _groups(scenario.avatars)
        for id, avatar in scenario.avatars.items() if len(groups) > 1 else ():
            self.scene.marks |= {name: partial(self._head, name) for name in avatar.names(id)}
        with ExitStack() as stack:
            for group in groups:
                self.batches.append(Batch(group, scenario, self.scene))
                stack.callback(self.batches[-1].cosim.dispose)
            for step in scenario.plan.values():
                self._check(step.avatar)
            for touch in scenario.stimuli:
                self._stimulate(touch)
            self._open = stack.pop_all()

    @property
    def frame(self) -> int:
        """The number of the last frame made; -1 before the first."""
        return self.batches[0].cosim.frame

    @property
    def time(self) -> float:
        """The time of the last frame made [s]."""
        return self.batches[0].cosim.time

    def step(
        self,
        pose: Pose | Mapping[str, Pose] | None = None,
        contacts: Iterable[Contact] = (),
        stimuli: Iterable[Touch] = (),
    ) -> list[Event]:
        """Make the next frame, and return its events. The first call makes frame 0.

        Args:
            pose: The host's pose beneath the plan and the reflexes, by avatar where there are
                several. An avatar without one goes on from its last.
            contacts: The forces on the bodies in this frame.
            stimuli: Touches that begin in this frame, or at their own start.
        """
        poses = self._by_name(pose)
        for contact in contacts:
            if (force := math.hypot(*contact.force)) != 0:
                origin, duration = scale(contact.force, -1.0), 1 / self.scenario.rate
                self._stimulate(
                    Hit(
                        contact.site, force, origin=origin, duration=duration, avatar=contact.avatar
                    )
                )
        for touch in stimuli:
            self._stimulate(touch)
        found = [batch.cosim.step(_base(batch, poses)) for batch in self.batches]
        for own, events in zip(self.batches, found, strict=True):
            for batch in self.batches:
                for event in events if batch is not own else ():
                    batch.cosim.hear(event)
        return [event for events in found for event in events]

    def waiting(self) -> list[Event]:
        """Return an event for each instruction of each avatar that has not started, saying why."""
        return [event for batch in self.batches for event in batch.cosim.waiting()]

    def pose(self, avatar: str | None = None) -> Pose:
        """Return a copy of the last frame's pose, of the one avatar entry or of the one named."""
        name = avatar or self._only()
        self._check(name)
        batch = next(batch for batch in self.batches if name in batch.rows)
        return batch.cosim.pose[batch.rows[name]]

    def create_checkpoint(self) -> bytes:
        """Save everything between two frames. Any placement can restore it."""
        saved = [batch.cosim.create_checkpoint() for batch in self.batches]
        return wire.seal(CHECKPOINT_FORMAT, saved)

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Go back to a checkpoint of the same scenario."""
        saved = wire.unseal(CHECKPOINT_FORMAT, checkpoint, "a simulation's checkpoint")
        if not isinstance(saved, list) or len(saved) != len(self.batches):
            raise InputError("the checkpoint is of another scenario")
        for batch, own in zip(self.batches, saved, strict=True):
            batch.cosim.restore_checkpoint(own)

    def close(self) -> None:
        """Dispose of every MMU, which ends the actors."""
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _head(self, name: str) -> Floats:
        batch = next(batch for batch in self.batches if name in batch.rows)
        head: Floats = heads(batch.cosim.context.rig, batch.cosim.world)[batch.rows[name][0]]
        return head

    def _stimulate(self, touch: Touch) -> None:
        self._check(touch.avatar)
        for batch in self.batches:
            if batch.system and (rows := batch.rows_of(touch.avatar)) != []:
                batch.system.stimulate(touch, rows)

    def _check(self, name: str | None) -> None:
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


def _base(batch: Batch, poses: Mapping[str, Pose]) -> Pose | None:
    base = None
    for name, pose in poses.items():
        if rows := batch.rows.get(name):
            base = batch.cosim.planned.copy() if base is None else base
            shape = (len(rows), *base.data.shape[1:])
            if pose.data.shape not in (shape, (1, *shape[1:])):
                raise InputError(f"the pose of {name} has the shape {pose.data.shape}, not {shape}")
            base.data[np.array(rows)] = pose.data
    return base


def _groups(avatars: Mapping[str, Avatar]) -> list[dict[str, Avatar]]:
    groups: list[dict[str, Avatar]] = []
    for id, avatar in avatars.items():
        alike = (group for group in groups if _alike(avatar, next(iter(group.values()))))
        if (group := next(alike, None)) is None:
            groups.append(group := {})
        group[id] = avatar
    return groups


def _alike(a: Avatar, b: Avatar) -> bool:
    same_nerves = (a.nerves, tuple(a.reflexes)) == (b.nerves, tuple(b.reflexes))
    return same_nerves and a.character.rig.matches(b.character.rig)
