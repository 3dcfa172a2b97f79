"""An interactive simulation that can be rewound to any frame."""

from collections import deque
from contextlib import suppress

import numpy as np

from cosim import CosimError, Event
from cosim.arrays import Floats
from cosim.body.scalar import vec
from cosim.errors import InputError
from dacs.lab.action_log import ActionLog, Values
from dacs.lab.setup import PARKED, Setup, in_file
from dacs.scenario.load import change_of
from dacs.scenario.schema import ChangeEntry
from dacs.simulation.recording import FrameReader
from dacs.simulation.result import event_fields
from dacs.simulation.simulation import Simulation
from dacs.stimuli import Hit, Sound, Stimulus
from dacs.viewer.avatar_group import AvatarGroup
from dacs.viewer.frame_buffer import FrameBuffer
from dacs.viewer.gauges import Meter
from dacs.viewer.meshes import solid_mesh
from dacs.viewer.stage import colours_of

EASE, FASTEST = 0.06, 2.0
"""A dragged object follows the pointer with this lag [s], at no more than this speed [m/s]."""
# The checkpoint interval [s], the number kept, and the most avatars for which saving one does not
# make the lab stutter.
_EVERY, _KEPT, _FEW = 5.0, 24, 8


class Experiment:
    """Steps a simulation and buffers its frames. Actions take effect in the next frame.

    Attributes:
        setup: The initial setup.
        log: The user's actions.
        frame_buffer: The latest frames.
        simulation: The running simulation.
        goals: By name, where objects are being dragged to [m].
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, self.log, scenario = setup, ActionLog(), setup.scenario
        self.goals: dict[str, Floats] = {}
        self._leaps: dict[str, list[Floats]] = {}
        self._checkpoints: deque[tuple[int, bytes]] = deque(maxlen=_KEPT)
        self._begin()
        batches = self.simulation.batches
        self._meters = [
            Meter(scenario.members[camera.columns.avatars[0]][0].nerves, camera.columns)
            for camera in self._readers
        ]
        groups = [
            AvatarGroup.of(id, avatar, meter.gauges)
            for id, avatar in scenario.avatars.items()
            for batch, meter in zip(batches, self._meters, strict=True)
            if id in batch.rows
        ]
        meshes = map(solid_mesh, self.simulation.scene.solids[0])
        props = dict(zip(scenario.scene, meshes, strict=True))
        self.frame_buffer = FrameBuffer(
            scenario.name, scenario.rate, groups, props, scenario.frames
        )
        self.step()

    @property
    def frame(self) -> int:
        """The index of the last simulated frame."""
        return self.simulation.frame

    def step(self) -> None:
        """Simulate and buffer the next frame."""
        frame, scenario = self.frame + 1, self.setup.scenario
        if frame >= scenario.frames:
            raise InputError(f"the lab goes on for {scenario.duration:g} s; save, or start again")
        self._follow(frame)
        self._keep(self._make(frame))
        if frame % max(round(_EVERY * scenario.rate), 1) == 0 and len(scenario.members) <= _FEW:
            # Without a checkpoint, rewinding replays from the start.
            with suppress(CosimError):
                self._checkpoints.append((frame, self.simulation.create_checkpoint()))

    def go_back(self, frame: int) -> None:
        """Rewind to an earlier frame, and discard all later frames and actions."""
        self.log.cut(frame)
        self.goals, self._leaps = {}, {}
        while self._checkpoints and self._checkpoints[-1][0] > frame:
            self._checkpoints.pop()
        if self._checkpoints and frame:
            self.simulation.restore_checkpoint(self._checkpoints[-1][1])
        else:
            self.simulation.close()
            self._begin()
        if frame == 0:  # the frame buffer may no longer hold it
            self.frame_buffer.cut(-1)
            self.step()
        self.frame_buffer.cut(frame)
        while self.frame < frame:
            self._make(self.frame + 1)

    def stimulate(self, entry: Values) -> None:
        """Apply a stimulus, given as an entry of a scenario's `stimuli`."""
        touch, members = self._touch(entry, 0), self.setup.scenario.members
        chosen = [members[touch.avatar]] if touch.avatar else members.values()
        if not any(avatar.reflexes and avatar.feels(touch) for avatar, _ in chosen):
            site = touch.site.replace("_", " ")
            raise InputError(f"there is no {touch.sense} sensor on the {site} to feel that")
        self.log.stimulate(self.frame + 1, entry)

    def change(self, name: str, entry: Values) -> None:
        """Change an object, as an entry of its `changes` would."""
        change_of(ChangeEntry.read({"time": 0} | entry, self.setup.document), self.setup.frame)
        self.log.change(self.frame + 1, name, entry)

    def drag(self, name: str, goal: Floats) -> None:
        """Move an object smoothly to a position [m]."""
        self._check_movable(name)
        self.goals[name] = goal

    def put(self, name: str, place: Floats) -> None:
        """Teleport an object to a position [m], without passing through any avatar."""
        self._check_movable(name)
        self.goals.pop(name, None)
        # Both jumps are too long to count as continuous motion.
        self._leaps[name] = [np.array(PARKED), place]

    def close(self) -> None:
        """End the simulation."""
        self.simulation.close()

    def _begin(self) -> None:
        self.simulation = Simulation(self.setup.scenario)
        self._readers = [FrameReader(batch) for batch in self.simulation.batches]

    def _check_movable(self, name: str) -> None:
        if name not in self.setup.movable or self.simulation.scene[name]["off_track"][0]:
            raise InputError(f"{name} is moved by the scenario, so it cannot be dragged")

    def _follow(self, frame: int) -> None:
        """Log the positions of the dragged objects for the next frame."""
        dt, units = 1 / self.setup.scenario.rate, self.setup.frame
        for name, goal in list(self.goals.items()):
            solid = self.simulation.scene[name][0]
            way = goal - solid["transform"][4:]
            left = float(np.linalg.norm(way))
            step = min(left * -np.expm1(-dt / EASE) + 3e-4, FASTEST * dt)
            if step >= left or solid["off_track"]:
                del self.goals[name]
            place = solid["transform"][4:] + way * min(step / max(left, 1e-9), 1.0)
            self.log.places[name][frame] = in_file(units, place)
        for name, leaps in self._leaps.items():
            if leaps:
                self.log.places[name][frame] = in_file(units, leaps.pop(0))

    def _make(self, frame: int) -> list[Event]:
        scene, units, log = self.simulation.scene, self.setup.frame, self.log
        for name, changes in log.changes.items():
            if frame in changes:
                entry = {"time": frame / self.setup.scenario.rate} | changes[frame]
                change_of(ChangeEntry.read(entry, self.setup.document), units).apply(scene[name])
        for name, places in log.places.items():
            if frame in places:
                scene.lead(name, units.point(places[frame]))
        touches = [self._touch(entry, frame) for entry in log.stimuli.get(frame, ())]
        return self.simulation.step(stimuli=touches)

    def _touch(self, entry: Values, frame: int) -> Stimulus:
        start = frame / self.setup.scenario.rate
        if "sound" in entry:
            return Sound(entry["sound"], start=start)
        origin = vec(self.setup.frame.directions(entry["from"]))
        options: Values = {"start": start, "origin": origin, "avatar": entry["avatar"]}
        for name, sense in self.setup.scenario.senses.items():
            if name in entry:
                return sense.make_stimulus(entry["site"], entry[name], **options)
        return Hit(entry["site"], entry["hit"], **options)

    def _keep(self, events: list[Event]) -> None:
        solids = self.simulation.scene.solids[0]
        kept = {"poses": solids["transform"], "colours": colours_of(solids, self.simulation.time)}
        each = zip(self.simulation.batches, self._readers, self._meters, strict=True)
        for batch, camera, meter in each:
            readings = meter.read(frame := camera.frame(), batch.cosim.context.rig)
            for id in self.setup.scenario.avatars.keys() & batch.rows:
                rows = slice(batch.rows[id][0], batch.rows[id][-1] + 1)
                kept[f"{id}.motion"], kept[f"{id}.readings"] = frame["motion"][rows], readings[rows]
        self.frame_buffer.append(kept)
        self.frame_buffer.note(self.frame, map(event_fields, events))
