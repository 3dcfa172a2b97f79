"""Moves a simulation's robots, and lets them sense its people."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cosim import Event, Scene
from cosim.arrays import Floats, Ints, Records
from cosim.body.rig import SITES
from cosim.body.scalar import along, store, sub
from cosim.errors import InputError
from cosim.jit import kernel
from cosim.scene.shapes import may_reach, segment_distance
from dacs.nodes.physique import ends_of
from dacs.physics.impact import DRIVE
from dacs.physics.pressing import APART, TOUCHING
from dacs.robots.robot import RobotState, thing_of
from dacs.robots.servo import Servo
from dacs.simulation.batch import Batch
from dacs.simulation.scenario import Scenario

_NEAR, _CLOSING = 0.1, 15.0  # no contact comes from further [m], or closes faster [m/s]


class Robots:
    """The robots of all worlds.

    Their events are "slow", "stop" and "resume". Each is of the avatar that is nearest.
    """

    def __init__(self, worlds: Sequence[Scenario], batches: Sequence[Batch], scene: Scene) -> None:
        self._batches, self._scene, self._dt = batches, scene, 1 / worlds[0].rate
        self._servos = {
            (id, world): Servo(id, robot)
            for world, own in enumerate(worlds)
            for id, robot in own.robots.items()
        }
        names = list(scene.objects)
        self._parts = {
            id: slice(first := names.index(f"{id}.{parts[0].name}"), first + len(parts))
            for id, robot in worlds[0].robots.items()
            for parts in [robot.model.parts]
        }
        self._rows = [[np.flatnonzero(b.worlds == k) for b in batches] for k in range(len(worlds))]
        self._drives = np.zeros(scene.solids.shape, DRIVE)
        # Which robots made a contact in the last frame, and whether it clamped.
        self._struck: dict[tuple[str, int], bool] = {}
        for batch in batches:
            if batch.system:
                batch.system.contacts.drives = self._drives

    def state(self, id: str, world: int, time: float) -> RobotState:
        """Return what a robot knows at the time of the latest frame [s]."""
        return self._servos[id, world].state(time)

    def move(self, time: float) -> list[tuple[int, Event]]:
        """Move every robot to a time [s], and return their events with their worlds."""
        events = []
        self._drives[:] = 0
        for (id, world), servo in self._servos.items():
            parts, guard, before = self._parts[id], servo.safeguard, servo.safeguard.cause
            person = self._sense(servo, world, self._scene.solids[world, parts])
            touches = servo.separation < (APART if before in ("clamp", "contact") else TOUCHING)
            struck, clamps = (id, world) in self._struck, self._struck.pop((id, world), False)
            guard.update(time, self._dt, servo.separation, touches or struck, clamps)
            self._scene.solids["transform"][world, parts] = servo.move(time, self._dt)
            if servo.separation < _NEAR + _CLOSING * self._dt:
                servo.linkage.write_drives(
                    servo.heading, servo.force_limit, self._drives[world, parts]
                )
            if (kind := _kind(guard.cause)) != _kind(before):
                details = {"reason": guard.cause} if kind == "stop" else {}
                more = {"separation": round(servo.separation, 4)}
                events.append((world, Event(kind, person[0], details | more, time, id, person[1])))
        return events

    def feel(self, events: Sequence[Event], worlds: Ints) -> None:
        """Tell the robots of their contacts, given a batch's events and (A,) its rows' worlds."""
        for event in (own for own in events if own.type == "contact"):
            key = thing_of(str(event.details.get("object"))), int(worlds[event.row])
            if key in self._servos:
                self._struck[key] = "against" in event.details or self._struck.get(key, False)

    def save(self) -> list[object]:
        """Return the state as plain data."""
        return [[own.save(), self._struck.get(key)] for key, own in self._servos.items()]

    def load(self, saved: list[Any]) -> None:
        """Restore a saved state."""
        if len(saved) != len(self._servos):
            raise InputError("the checkpoint is of another scenario")
        self._struck.clear()
        for (key, servo), (own, struck) in zip(self._servos.items(), saved, strict=True):
            servo.load(own)
            if struck is not None:
                self._struck[key] = struck

    def _sense(self, servo: Servo, world: int, parts: Records) -> tuple[int, str]:
        """Measure a robot's separation, and return the row and the name of who is nearest."""
        found = []
        for batch, rows in zip(self._batches, self._rows[world], strict=True):
            cosim, point = batch.cosim, np.zeros(3)
            bodies = (cosim.context.rig.sites, cosim.world.data, rows)
            gap, row = _nearest(parts[servo.linkage.moving], *bodies, point)
            found.append((gap, cosim.context.names[row], row, point))
        servo.separation, name, row, servo.nearest = min(found, key=lambda own: own[:2])
        return row, name


def _kind(cause: str | None) -> str:
    return {None: "resume", "nearness": "slow"}.get(cause, "stop")


@kernel
def _nearest(
    parts: Records, sites: Records, poses: Floats, rows: Ints, point: Floats
) -> tuple[float, int]:
    """Return the least distance from the parts to the rows' skin [m], and that row."""
    least, nearest = math.inf, rows[0]
    for row in rows:
        for site in range(len(SITES)):
            (start, end), radius = (
                ends_of(sites[row, site], poses[row]),
                sites[row, site]["segment"]["radius"],
            )
            for k in range(len(parts)):
                if may_reach(parts[k], start, end, least + radius):
                    distance, _, share = segment_distance(parts[k], start, end)
                    if distance - radius < least:
                        least, nearest = distance - radius, row
                        store(point, along(start, sub(end, start), share))
    return least, nearest
