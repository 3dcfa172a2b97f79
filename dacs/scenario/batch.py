"""The avatars of a scenario that one co-simulator runs."""

import math
from collections.abc import Mapping

import numpy as np

from cosim import SOLVERS, CoSimulator, Event, Injuries, Instruction, Pose, Rig, Scene
from cosim.core.events import ENDINGS
from cosim.core.task import WAITING
from dacs.anatomy.standard import FAMILIES
from dacs.mmus.directives import Retreat, Wired
from dacs.mmus.limits import Limits
from dacs.mmus.reflex import Reflex
from dacs.runtime.system import NervousSystem
from dacs.scenario.scenario import RETREAT, Avatar, Scenario, Step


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
        steps = scenario.steps()
        plan = [
            step.instruction(id, rows)
            for id, step in steps.items()
            if (rows := self.rows_of(step.avatar)) != []
        ]
        self.system: NervousSystem | None = None
        if families := each[0].reflexes:
            where = (scenario.placement, scenario.address, scenario.link_timeout)
            self.system = system = NervousSystem(
                each[0].nerves, *where, scenario.seed, each[0].latency
            )
            families = [
                own
                for own in dict.fromkeys((*FAMILIES, *families))
                if own in families and own in system.families
            ]
            plan += [Instruction(own, Reflex(system, own, each[0].exaggerate)) for own in families]
            if getattr(each[0].nerves.analyzer, "retreats", False) and families:
                plan.append(Instruction(RETREAT, Retreat(system), patience=math.inf, optional=True))
            self.system = system if families else None
        for instruction in plan:
            self._wire(instruction)
        pose = rig.standing([a.at for a in each], [a.facing for a in each])
        others = [own for id, own in scenario.avatars.items() if id not in avatars]
        elsewhere = [family for own in others for family in own.reflexes]
        elsewhere += [
            id for id in scenario.sources() if id not in (*families, *(own.id for own in plan))
        ]
        elsewhere += [id for id, step in steps.items() if self.rows_of(step.avatar) == []]
        limits = [Limits(self.system, each[0].character.limits)] if self.system else []
        injuries = [Injuries(each[0].injuries)] if each[0].injuries else []
        self.cosim = CoSimulator(
            rig,
            scene,
            rate=scenario.rate,
            instructions=plan,
            pose=pose,
            names=names,
            elsewhere=elsewhere,
            handover=scenario.handover,
            solvers=(*SOLVERS, *limits, *injuries),
        )

    def step(self, pose: Pose | None) -> list[Event]:
        """Make a frame. A retreat that has ended waits for the brain's next order."""
        events, schedule = self.cosim.step(pose), self.cosim.plan.schedule
        if rows := [e.row for e in events if e.source == RETREAT and e.type in ENDINGS]:
            schedule[RETREAT].move(np.array(rows), WAITING)
            schedule.touch()
        return events

    def assign(self, id: str, step: Step) -> None:
        """Add a step during the run, or expect its events if it is for other avatars."""
        if (rows := self.rows_of(step.avatar)) == []:
            self.cosim.plan.schedule.elsewhere.add(id)
        else:
            self.cosim.assign(self._wire(step.instruction(id, rows)))

    def rows_of(self, name: str | None) -> list[int] | None:
        """Return the rows that a name means here, or None for all."""
        return None if name is None else self.rows.get(name, [])

    def _wire(self, instruction: Instruction) -> Instruction:
        if isinstance(instruction.mmu, Wired):
            instruction.mmu.system = self.system
        return instruction


def batch_groups(avatars: Mapping[str, Avatar]) -> list[dict[str, Avatar]]:
    """Return the avatars that can share a batch."""
    groups: list[dict[str, Avatar]] = []
    for id, avatar in avatars.items():
        alike = (group for group in groups if _alike(avatar, next(iter(group.values()))))
        if (group := next(alike, None)) is None:
            groups.append(group := {})
        group[id] = avatar
    return groups


def _alike(a: Avatar, b: Avatar) -> bool:
    first, second = (
        (o.nerves, tuple(o.reflexes), o.injuries, o.exaggerate, o.latency) for o in (a, b)
    )
    limits = a.character.limits is b.character.limits or not (
        a.character.limits or b.character.limits
    )
    return first == second and limits and a.character.rig.matches(b.character.rig)
