"""The co-simulator (Gaisbauer et al.): merges MMUs into one motion, frame by frame."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Ints, Mask
from cosim.body.clip import ground_frame
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.core import checkpoints
from cosim.core.arguments import check_batch, checked_pose
from cosim.core.body import GOT_UP, LOST, Body, Commands, KinematicBody
from cosim.core.conditions import Condition
from cosim.core.constraints import Constraint, rows_of
from cosim.core.context import Context, Solver
from cosim.core.deadlocks import find_waiting
from cosim.core.events import ENDINGS, Event
from cosim.core.frame_context import FrameContext
from cosim.core.intent import Intent
from cosim.core.manipulations import Manipulation, carry
from cosim.core.merged import MergedFrame
from cosim.core.mmu import MMU, Instruction, State
from cosim.core.nesting import has_ended, step_nested
from cosim.core.plan import Plan
from cosim.core.result import Result
from cosim.core.solvers import SOLVERS
from cosim.core.suspension import suspend_plan
from cosim.core.task import ABSENT, RUNNING
from cosim.dynamics.interface import PROPRIOCEPTION, Dynamics, dynamics_of
from cosim.errors import InputError, RunError
from cosim.formats.figures import Limit
from cosim.scene.scene import Scene

BODY = "body"
"""The source of the body's own events."""


class CoSimulator(MMU):
    """Runs instructions by priority for a batch of avatars, then solves their constraints.

    Given a rig, drive it with `step`. Without one, it is an MMU to nest in another's plan.

    Attributes:
        frame: The number of the last frame computed; -1 before the first.
        planned: That frame's pose without constraints and reflexes, from which the next one starts.
    """

    planned: Pose
    _earlier: Pose

    def __init__(
        self,
        rig: Rig | None = None,
        scene: Scene | None = None,
        *,
        rate: float = 100.0,
        instructions: Iterable[Instruction] = (),
        pose: Pose | None = None,
        names: Sequence[str] | None = None,
        worlds: Sequence[int] | None = None,
        delays: ArrayLike = 0.0,
        seeds: Sequence[int] = (),
        solvers: Sequence[Solver] = SOLVERS,
        elsewhere: Sequence[str] = (),
        handover: bool = True,
        limits: Mapping[int, Limit] | None = None,
        dynamics: str | Dynamics = "kinematic",
        alert: ArrayLike = False,
    ) -> None:
        """Set up a batch.

        Args:
            rig: The bodies.
            scene: The objects around them.
            rate: Frames per second.
            instructions: The plan, which `assign` adds to.
            pose: The pose to start from; by default the stance.
            names: The avatars' names in events; by default their row numbers.
            worlds: The world of each avatar; by default the first.
            delays: The time from which each avatar's plan counts [s].
            seeds: One random seed per world, for stochastic MMUs.
            solvers: The constraint solvers, in order. A nested co-simulator uses the outer one's.
            elsewhere: The ids of other co-simulators' instructions, whose events it may `hear`.
            handover: Whether motion carries over between instructions. If False, the avatar snaps
                to its stance and loses all constraints whenever one ends: a baseline for
                comparison.
            limits: Joint limits for offsets, by joint index, such as a character's `limits`.
            dynamics: "kinematic" bodies take the solved pose as it is. "physical" ones have mass,
                and forces act on them. A `Dynamics` gives physical ones further options.
            alert: Whether each avatar avoids what it sees moving, when it walks.
        """
        self.frame, self._handover, self._nested = -1, handover, rig is None
        self._plan: Plan | None = None
        self._limits, self._dynamics = limits or {}, dynamics_of(dynamics)
        self._queued, self._elsewhere = list(instructions), tuple(elsewhere)
        if rig is None:
            return
        scene, size = scene or Scene(), len(rig)
        places = np.zeros(size, dtype=np.int64) if worlds is None else np.array(worlds, np.int64)
        labels = tuple(names or map(str, range(size)))
        check_batch(size, scene, rate, labels, places, seeds, delays)
        bodies = np.zeros(size, PROPRIOCEPTION) if self._dynamics else None
        own = (tuple(solvers), tuple(seeds), bodies, rows_of(alert, size, 0, "alert") != 0)
        self.initialize(Context(rig, scene, float(rate), labels, places, *own))
        self.plan.schedule.delays[:] = delays
        if pose is not None:
            self._begin(checked_pose(rig, pose))

    @property
    def priority(self) -> int:  # type: ignore[override]
        """As an MMU, it has the highest priority among its first instructions."""
        own = (i.mmu.priority if i.priority is None else i.priority for i in self._queued)
        return max(own, default=0)

    @property
    def gives_offsets(self) -> bool:  # type: ignore[override]
        """As an MMU, it gives offsets if all its first instructions do."""
        return bool(self._queued) and all(own.mmu.gives_offsets for own in self._queued)

    @property
    def gradual(self) -> bool:  # type: ignore[override]
        """As an MMU, it is gradual if all its first instructions are."""
        return bool(self._queued) and all(own.mmu.gradual for own in self._queued)

    @property
    def pose(self) -> Pose:
        """The last frame's final pose. Treat it as read-only."""
        return self._body.pose

    @property
    def world(self) -> WorldPose:
        """The same in world space."""
        return self._body.world

    @property
    def time(self) -> float:
        """The time of the last frame computed [s]."""
        return max(self.frame, 0) / self.context.rate

    @property
    def plan(self) -> Plan:
        """The instructions with their progress and constraints."""
        if self._plan is None:
            raise InputError("this co-simulator has no rig, and is not part of another one yet")
        return self._plan

    def assign(self, instruction: Instruction) -> None:
        """Add an instruction, before the run or during it."""
        if self._plan is None:
            self._queued.append(instruction)
        elif self._nested and self._is_over():
            raise InputError(f"{instruction.id!r} comes too late: this co-simulator has ended")
        else:
            self._plan.add(instruction)

    def cancel(self, id: str, rows: Sequence[int] | None = None) -> None:
        """Abort an instruction, for all avatars or some. The next frame reports it."""
        chosen = np.arange(len(self.context.rig)) if rows is None else np.array(rows, dtype=int)
        if not np.all((chosen >= 0) & (chosen < len(self.context.rig))):
            raise InputError(f"the rows must be from 0 to {len(self.context.rig) - 1}")
        self.plan.abort(self.plan.schedule[id], np.unique(chosen))

    def waiting(self) -> list[Event]:
        """Return an event for each row of each instruction that has not started, saying why."""
        plan = self.plan
        plan.schedule.refresh()
        found = [plan.stamp(task, event) for task, event in find_waiting(plan, self.time)]
        for task in plan.schedule.tasks:
            inner = task.mmu.inner_waiting() if task.running.size else ()
            found += [plan.stamp(task, own) for own in inner if task.phase[own.row] == RUNNING]
        return found

    def hear(self, event: Event, world: int = 0) -> None:
        """Receive an event from another co-simulator's avatar, for conditions that wait on it."""
        time = self.time if event.time is None else event.time
        self.plan.schedule.note(event.source, event.type, time, None, world)

    def step(self, pose: Pose | None = None) -> list[Event]:
        """Compute the next frame, and return its events. The first call computes frame 0.

        Args:
            pose: The host's base pose for this frame, beneath all instructions. By default it is
                the last frame's planned pose, without constraints and reflexes.
        """
        return self.move_objects(self.move_bodies(pose))

    def move_bodies(self, pose: Pose | None = None) -> list[Manipulation]:
        """Do the first half of `step`, which leaves the objects where they are.

        Co-simulators that share a scene all see the same one if each does this before any goes on.
        """
        plan, context = self.plan, self.context
        base = self.planned if pose is None else checked_pose(context.rig, pose)
        context.scene.check()
        if self.frame < 0:
            self._begin(base)
        self.frame += 1
        context.scene.advance(self.time)
        past = (self.pose, self.world, (self._earlier, self.planned))
        posed = np.full(len(base), pose is not None)
        merged = plan.run(
            FrameContext(context, self.frame, *past, base, posed, list, intent=self._intent)
        )
        # Frame 0 has no previous frame, so its velocity is zero.
        self._earlier, self.planned = self.planned if self.frame else merged.planned, merged.planned
        self._move(merged)
        if not self._handover:
            self._snap()
        self._report_misses()
        return merged.manipulations

    def move_objects(self, manipulations: Iterable[Manipulation]) -> list[Event]:
        """Do the second half of `step`, with what the first has returned."""
        context = self.context
        carry(context.scene.solids, context.worlds, context.holders, self.world.data)
        for manipulation in manipulations:
            self._manipulate(manipulation)
        return self.plan.take_events()

    def initialize(self, context: Context) -> None:
        """Take the bodies and the scene, and initialise the plan's MMUs."""
        super().initialize(context)
        personal = set() if context.bodies is None else {BODY}
        self._plan = Plan(context, (*self._elsewhere, *personal))
        self._plan.schedule.personal = personal
        self._intent = Intent(context, self._limits, self._plan.schedule.is_gradual)
        self._body: Body = KinematicBody(context)
        if self._dynamics and not self._nested:
            from cosim.core.physical_body import PhysicalBody  # MuJoCo is slow to import

            self._body = PhysicalBody(context, self._dynamics)
        self._begin(context.rig.stance)
        try:
            for instruction in self._queued:
                self._plan.add(instruction)
        except BaseException:
            self.dispose()
            raise

    def assign_instruction(self, state: State) -> None:
        """Begin the inner plan, whose times count from now."""
        schedule = self.plan.schedule
        if self.frame < 0:
            self.frame, schedule.began[:] = state.frame, math.inf
        schedule.restart(state.rows, state.started)

    def get_boundary_constraints(self, instruction: Instruction) -> list[Constraint]:
        """Return the boundary constraints of the instructions that start with the inner plan."""
        tasks = [task for task in self.plan.schedule.tasks if task.start == Condition()]
        return [own for task in tasks for own in self.plan.boundary(task, task.phase != ABSENT)]

    def inner_ids(self) -> list[str]:
        """Return the ids of its instructions."""
        return [own.id for own in (self._plan.schedule.tasks if self._plan else self._queued)]

    def inner_waiting(self) -> list[Event]:
        """Return what `waiting` does."""
        return self.waiting()

    def do_step(self, state: State) -> Result:
        """Run the inner plan, and pass its constraints and claims to the outer co-simulator."""
        self.frame = state.frame
        return step_nested(self.plan, state)

    def abort(self, instruction: Instruction, rows: Ints) -> list[Event]:
        """Abort the inner plan for some rows."""
        for task in self.plan.schedule.tasks:
            self.plan.abort(task, rows)
        self.plan.store.clear(rows)  # the outer plan fades its own copies
        return self.plan.take_events()

    def create_checkpoint(self) -> bytes:
        """Save the run between two frames: poses, scene, plan and every MMU."""
        poses = [self.pose.data, self.planned.data, self._earlier.data]
        saved = {"frame": self.frame, "poses": poses, "scene": self.context.scene.solids}
        saved |= {"intent": self._intent.save(), "body": self._body.save()}
        return checkpoints.seal(self.context, saved | {"plan": self.plan.save()})

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Go back to a checkpoint of this run, or of one that was set up in the same way."""
        saved = checkpoints.unseal(self.context, checkpoint)
        rig = self.context.rig
        pose, planned, earlier = (checked_pose(rig, Pose(data)) for data in saved["poses"])
        solids = self.context.scene.solids
        self.plan.load(saved["plan"])
        self.frame, self.planned, solids[:] = saved["frame"], planned, saved["scene"]
        self._earlier = earlier
        if not self._nested:
            self.context.scene.time = self.time
        self._intent = Intent(self.context, self._limits, self.plan.schedule.is_gradual)
        self._body.place(pose)
        # Without these, the next frame is solved without a warm start.
        if "intent" in saved:
            self._intent.load(saved["intent"])
            self._body.load(saved["body"])

    def dispose(self) -> None:
        """Dispose of the plan's MMUs."""
        if self._plan is not None:
            self._plan.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dispose()

    def _is_over(self) -> bool:
        return self.frame >= 0 and has_ended(self.plan)

    def _manipulate(self, manipulation: Manipulation) -> None:
        if (rows := np.flatnonzero(manipulation.where)).size:
            id, _, inner = manipulation.source.partition(".")
            for event in manipulation.select(rows).apply(self.context, rows, self.world):
                self.plan.notify(self.plan.schedule[id], replace(event, source=inner))

    def _move(self, merged: MergedFrame) -> None:
        """Solve the frame's target pose (the intent), and have the body track it."""
        context, offsets = self.context, merged.offsets
        constraints = self.plan.store.constraints(self.time, merged.claims)
        pose, cuts = self._intent.solve(merged.pose, constraints, merged.claimed(), offsets)
        pose = context.run_solvers(pose, constraints, runs=("final",))
        if pose is not merged.pose and pose.broken_rows() is not None:
            raise RunError("a solver made NaN or infinity")
        if not self.frame:
            self._body.place(pose)
        # The first two frames give no velocity to keep.
        cuts = np.ones(len(pose), bool) if self.frame == 1 else cuts
        given = merged.pose if cuts is None else merged.pose.blend(pose, cuts[:, None])
        struck, moved = (offsets.struck, offsets.rows) if offsets else (False, None)
        plan = self._intent.without_offsets
        commands = Commands(self.time, struck, plan, moved, merged.forces, merged.controls)
        for type, row, details in self._body.follow(pose, given, commands):
            self.plan.events.append(Event(type, row, details, self.time, BODY, context.names[row]))
            self.plan.schedule.note(BODY, type, self.time, row, int(context.worlds[row]))
            if type == LOST:
                suspend_plan(self.plan, row, self.world)
            elif type == GOT_UP:
                self._restart(np.arange(len(pose)) == row, self.pose)
                assert context.bodies is not None
                context.bodies["rose"][row] = self.time

    def _report_misses(self) -> None:
        """Report the goals that the plan misses, measured without the reflexes' offsets."""
        plan, pose, world = self.plan, self._intent.without_offsets, self.world
        if pose is not None and any(plan.store.entries):
            world = self.context.world_of(pose)
        for owner, event in plan.store.conflicts(self.time, pose or self.pose, world):
            plan.notify(plan.schedule[owner], event)

    def _snap(self) -> None:
        ended = {e.row for e in self.plan.events if e.type in ENDINGS and "." not in e.source}
        if rows := sorted(ended):
            heading, place = ground_frame(self.context.rig, self.planned)
            standing = self.context.rig.standing(place, heading)
            self._restart(np.isin(np.arange(len(standing)), rows), standing)

    def _restart(self, rows: Mask, pose: Pose) -> None:
        """Let the plan of some rows go on from a pose, at rest and without constraints."""
        self.plan.store.clear(rows.nonzero()[0])
        self.planned = self.planned.blend(pose, rows[:, None])
        self._earlier = self._earlier.blend(pose, rows[:, None])
        self._intent.restart(rows, pose)
        self._body.place(pose, rows)

    def _begin(self, pose: Pose) -> None:
        self._earlier = self.planned = pose
        self._body.place(pose)
