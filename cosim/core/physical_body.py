"""The physical back end of the body stage: a body with mass, which sleeps while undisturbed."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.pose import Pose, WorldPose
from cosim.core.body import GOT_UP, LOST, BodyEvent, Commands, KinematicBody
from cosim.core.body_events import ground_events
from cosim.core.context import Context
from cosim.core.injuries import Injuries
from cosim.dynamics import contacts, falls, obstacles, sleep, stepping
from cosim.dynamics.engine import Engine, Sources
from cosim.dynamics.interface import (
    ASLEEP,
    CONTROL,
    FALLEN,
    FALLING,
    FORCE,
    PINNABLE,
    RISING,
    UPRIGHT,
    Dynamics,
)
from cosim.dynamics.links import CHEST, LINKS, links_of
from cosim.dynamics.muscles import LONGEST_STEP, muscles_of
from cosim.dynamics.state import BUILD, FREE, STATE, STEP, WORLD
from cosim.errors import RunError
from cosim.ik.ranges import ranges_of
from cosim.threads import by_rows

_EVENTS = {(UPRIGHT, FALLING): LOST, (ASLEEP, FALLING): LOST, (FALLING, FALLEN): "fallen"}
_EVENTS |= {(RISING, ASLEEP): GOT_UP}
FEWEST_BODIES = 12
"""In each thread. Fewer would spend more time waiting for the interpreter than they save."""
_NO_FORCES = np.zeros(0, FORCE)


class PhysicalBody:
    """A body whose muscles track the intent exactly, and on which forces act.

    Muscles supply whatever the intent itself needs, as in computed-torque control. MuJoCo simulates
    the deviation from it. While that is zero the body sleeps, and is the kinematic one.
    """

    pose: Pose
    world: WorldPose

    def __init__(self, context: Context, options: Dynamics) -> None:
        rig, size = context.rig, len(context.rig)
        assert context.bodies is not None
        self._context, self._kinematic, self._senses = (
            context,
            KinematicBody(context),
            context.bodies,
        )
        self._dt, self._links, self._ranges = 1 / context.rate, links_of(rig), ranges_of(rig)
        self._states, self._steps = np.zeros(size, STATE), np.zeros(size, STEP)
        self._states["pins"]["anchor"], self._modes = FREE, self._states["mode"]
        self._sources, self._controls = Sources(self._steps), np.zeros(size, CONTROL)
        self._matted = self._steps["matted"]
        self._builds = builds = np.zeros(size, BUILD)
        builds["mass"], builds["stature"] = rig.masses, rig.stature
        builds["world"], builds["holder"] = context.worlds, context.holders
        builds["falls"], builds["gain"] = options.falls, options.exaggerate
        builds["strength"] = self._senses["strength"] = options.strength
        self._is_numb = not options.exaggerate
        anchors = {"world": WORLD, "body": CHEST, "": FREE}
        self._wanted = np.array([anchors[options.pins.get(site, "")] for site in PINNABLE])
        injuries = Injuries.among(context.solvers)
        joints = injuries.ranges(rig)[0]
        # A joint that has lost part of its range is guarded, and does not give way.
        guarded = joints[[own.range < math.pi for own in injuries.injuries.values()]].any(axis=0)
        self._muscles = muscles_of(
            rig, options.strength * injuries.strengths(rig), np.asarray(guarded)
        )
        self._engines: dict[tuple[int, bytes], Engine] = {}  # by thread and build
        self._keys: dict[int, bytes] = {}
        self._scratch, self._pelvis = np.zeros((len(LINKS), 7)), rig.joint("pelvis")
        self._last_intents: dict[int, Floats] = {}  # of the bodies that have collapsed
        self.pose, self.world = self._kinematic.pose, self._kinematic.world
        self._plan = self.world

    def place(self, pose: Pose, rows: Mask | bool = True) -> None:
        """Put some rows into a pose, at rest and asleep."""
        chosen = np.broadcast_to(rows, len(pose))
        self._kinematic.place(pose, chosen)
        self._modes[chosen], self._senses[chosen] = ASLEEP, 0
        self._states["feet"][chosen], self._senses["strength"] = 0, self._builds["strength"]
        self._last_intents = {r: own for r, own in self._last_intents.items() if not chosen[r]}
        self.pose = self.pose.blend(pose, chosen[:, None])
        self.world, self._plan = self._context.rig.to_world(self.pose), self._kinematic.world

    def follow(self, intent: Pose, given: Pose, commands: Commands) -> list[BodyEvent]:
        """Advance a frame, and return what happened to the body."""
        context, kinematic = self._context, self._kinematic
        before = kinematic.world, self._plan
        events = kinematic.follow(intent, given, commands)
        events = [own for own in events if own.row not in self._last_intents]
        self.pose, self.world = kinematic.pose, kinematic.world
        self._plan = self.world if commands.plan is None else context.world_of(commands.plan)
        if self._is_numb:
            return events
        rows = np.zeros(len(intent), bool) if commands.offset is None else commands.offset.copy()
        forces = np.concatenate(commands.forces) if commands.forces else _NO_FORCES
        if commands.forces:
            rows[forces["row"]] = True
        for own in commands.controls:
            rows |= own["faints"] > 0
        scene = (context.scene.solids, context.scene.frictions)
        if sleep.may_wake(self._builds, self._pelvis, self.world.data, *scene, self._modes, rows):
            events += self._simulate(rows, forces, commands, before)
        return events

    def save(self) -> list[Any]:
        """Return the state as plain data."""
        fallen = [*self._last_intents.items()]
        own = [self._states, self._senses, self.pose.data, self._plan.data, fallen]
        return [*self._kinematic.save(), own]

    def load(self, saved: Sequence[Any]) -> None:
        """Go back to a saved state."""
        self._kinematic.load(saved[:-1])
        self._states[:], self._senses[:], pose, plan, fallen = saved[-1]
        self.pose, self._plan, self._last_intents = Pose(pose), WorldPose(plan), dict(fallen)
        self.world = self._context.rig.to_world(self.pose)

    def _simulate(
        self, marked: Mask, forces: Records, commands: Commands, before: tuple[WorldPose, WorldPose]
    ) -> list[BodyEvent]:
        rig, scene, intent, world = self._context.rig, self._context.scene, self.pose, self.world
        if self._last_intents:
            intent = intent.copy()
            intent.data[list(self._last_intents)] = list(self._last_intents.values())
            world = rig.to_world(intent)
        self._combine(commands.controls)
        bodies = (
            self._states,
            self._steps,
            self._links,
            self._builds,
            self._controls,
            self._senses,
        )
        worlds = (world.data, self._plan.data, before[0].data, before[1].data)
        joints: Any = (self._ranges, rig.arms, self._wanted)
        modes, ground = self._modes.copy(), (scene.solids, scene.frictions)
        sleep.begin_frame(bodies, joints, worlds, *ground, forces, marked, self._scratch, self._dt)
        if not len(rows := marked.nonzero()[0]):
            return []
        self.pose, self.world, modes = intent.copy(), world.copy(), modes[rows]
        joints = (self._ranges, rig.arms, self._muscles, rig.skeleton.parents)
        poses, count = (
            (intent.data, self.pose.data, self.world.data),
            math.ceil(self._dt / LONGEST_STEP),
        )
        dt, around = self._dt / count, (scene.solids, scene.given, scene.frictions)

        def integrate(some: slice) -> None:
            own = rows[some]
            acting = forces if len(own) == len(rows) else forces[np.isin(forces["row"], own)]
            for step in range(count):
                start = commands.time - self._dt + step * dt
                stepping.predict(bodies, joints, poses, around, acting, own, start, dt)
                self._solve(own, dt)
                stepping.correct(bodies, joints, poses, own, dt)

        by_rows(integrate, len(rows), FEWEST_BODIES)
        stepping.end_frame(bodies, forces, rows)
        if self._last_intents:
            down = np.array([*self._last_intents])
            falls.rebase(self._states, self._steps, self._links, intent.data, self.pose.data, down)
            self._last_intents = dict(zip(self._last_intents, intent.data[down], strict=True))
        if (broken := self.pose.broken_rows()) is not None:
            raise RunError(
                f"the body of {self._context.names[broken.argmax()]} has become unstable"
            )
        changed = self._modes[rows] != modes
        events = [*ground_events(self._steps, rows, [*scene.objects])]
        return events + self._mode_events(rows[changed], modes[changed], intent)

    def _combine(self, controls: Sequence[Records]) -> None:
        """Add up the MMUs' commands. Tone and fatigue saturate later."""
        total = self._controls.view(float)
        total[:] = 0.0
        for own in controls:
            total += own.view(float)

    def _solve(self, rows: Ints, dt: float) -> None:
        """Have MuJoCo find each body's accelerations."""
        steps, sources, stiffness = self._steps, self._sources, -1.0 / (dt * dt)
        pinned = steps["eq_active"][rows, 2:].any(axis=1)
        each = (rows, steps["near"][rows] > 0, self._modes[rows], pinned)
        for row, near, mode, holds in zip(*(own.tolist() for own in each), strict=True):
            engine = self._engine(row)
            engine.linearise(sources, row, near, mode)
            data = engine.data
            goals = np.multiply(data.efc_pos, stiffness, out=data.efc_aref)
            if data.ncon:
                self._stabilise(engine, row, dt, goals)
            engine.solve(sources, row)
            if near or holds:
                self._feel(engine, row, dt)

    def _feel(self, engine: Engine, row: int, dt: float) -> None:
        body = (self._states, self._steps, self._links, self._senses, row)
        contacts.feel(*body, *engine.contacts(), engine.data.efc_force, dt)

    def _stabilise(self, engine: Engine, row: int, dt: float, goals: Floats) -> None:
        scene, world, data = self._context.scene, self._context.worlds[row], engine.data
        own = (self._states, self._steps, self._links, row, scene.solids[world], scene.given[world])
        contacts.stabilise(
            *own, *engine.contacts(), data.efc_pos, data.efc_vel, (self._dt, dt), goals
        )
        if self._matted[row]:
            (geoms, _, points, _), factors = engine.contacts(), np.empty(data.ncon)
            around = (scene.solids[world], scene.frictions[world])
            obstacles.cover_floor(self._states, row, around, geoms, points, factors)
            engine.scale_friction(factors)

    def _engine(self, row: int) -> Engine:
        if row not in self._keys:
            self._keys[row] = self._links[row].tobytes()
        if (key := (threading.get_ident(), self._keys[row])) not in self._engines:
            self._engines[key] = Engine(self._links[row])
        return self._engines[key]

    def _mode_events(self, rows: Ints, before: Ints, intent: Pose) -> list[BodyEvent]:
        """Act on the bodies whose mode has changed, and return their events."""
        events = []
        for row, was, mode in zip(rows.tolist(), before, self._modes[rows], strict=True):
            if mode == FALLING:
                self._last_intents[row] = intent.data[row].copy()
            elif mode == ASLEEP and was == UPRIGHT:
                self.pose.data[row] = intent.data[row]
                self.world.data[row] = self._kinematic.world.data[row]
            if (was, mode) in _EVENTS:
                events.append(BodyEvent(_EVENTS[was, mode], row, {}))
        return events
