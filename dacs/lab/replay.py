"""Simulates a setup under a log of actions, and buffers the frames."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

from cosim import CosimError, Event
from cosim.body.scalar import vec
from dacs.lab.action_log import ActionLog, Values
from dacs.lab.reopening import WALK
from dacs.lab.saving import walk_id
from dacs.lab.setup import Setup
from dacs.scenario.load import change_of
from dacs.scenario.schema import ChangeEntry
from dacs.simulation.recording import FrameReader
from dacs.simulation.result import event_fields
from dacs.simulation.simulation import Simulation
from dacs.stimuli import BRIEF, Hit, Sound, Stimulus
from dacs.viewer.avatar_group import AvatarGroup
from dacs.viewer.colours import colours_of
from dacs.viewer.frame_buffer import FrameBuffer
from dacs.viewer.gauges import Meter
from dacs.viewer.meshes import solid_mesh

# The checkpoint interval [s], the number kept, and the most avatars for which checkpoints and
# ghosts do not make the lab stutter.
_EVERY, _KEPT, _FEW = 5.0, 24, 8


class Replay:
    """A simulation, and for a few avatars a second one of their ghosts.

    A ghost follows the same plan with no reflexes and no mass, and nothing that the user does
    touches it.

    Attributes:
        setup: What it simulates.
        simulation: The running simulation.
        frame_buffer: The latest frames. It may be ahead of the simulation after a rewind.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, scenario = setup, setup.scenario
        self._is_small = len(scenario.members) <= _FEW
        self._checkpoints: deque[tuple[int, list[bytes]]] = deque(maxlen=_KEPT)
        self._begin()
        self._meters = [
            Meter(scenario.members[own.columns.avatars[0]][0].nerves, own.columns)
            for own in self._readers
        ]
        groups = [
            AvatarGroup.of(id, avatar, meter.gauges)
            for id, avatar in scenario.avatars.items()
            for batch, meter in zip(self.simulation.batches, self._meters, strict=True)
            if id in batch.rows
        ]
        props = dict(
            zip(scenario.scene, map(solid_mesh, self.simulation.scene.solids[0]), strict=True)
        )
        own = (groups, props, scenario.frames, self._is_small)
        self.frame_buffer = FrameBuffer(scenario.name, scenario.rate, *own)

    @property
    def frame(self) -> int:
        """The index of the last simulated frame."""
        return self.simulation.frame

    def step(self, log: ActionLog) -> None:
        """Simulate the next frame, and buffer it if it is new."""
        frame, rate = self.frame + 1, self.setup.scenario.rate
        if frame in log.walks:
            self._assign(frame, log.walks[frame])
            for own in self._simulations * self.setup.awaits_walks:
                own.input(WALK)
        self._move_objects(frame, log)
        events = self.simulation.step(
            stimuli=[self.stimulus(own, frame) for own in log.stimuli.get(frame, ())]
        )
        for ghost in self._simulations[1:]:
            ghost.step()
        if frame > self.frame_buffer.last:
            self._keep(events)
        if self._is_small and frame % max(round(_EVERY * rate), 1) == 0 and frame:
            # Without a checkpoint, rewinding replays from the start.
            with suppress(CosimError):
                self._checkpoints.append(
                    (frame, [own.create_checkpoint() for own in self._simulations])
                )

    def rewind(self, frame: int, log: ActionLog) -> None:
        """Discard what follows a frame. The simulation goes back to a checkpoint, or its start."""
        self.frame_buffer.cut(frame if frame >= self.frame_buffer.first else -1)
        frame = self.frame_buffer.last
        if frame >= self.frame:
            return
        while self._checkpoints and self._checkpoints[-1][0] > frame:
            self._checkpoints.pop()
        self.close()
        self._begin()
        if self._checkpoints:
            then, saved = self._checkpoints[-1]
            for start in sorted(own for own in log.walks if own <= then):
                self._assign(start, log.walks[start])
            for simulation, checkpoint in zip(self._simulations, saved, strict=True):
                simulation.restore_checkpoint(checkpoint)

    def stimulus(self, entry: Values, frame: int) -> Stimulus:
        """Return what an entry of the log's stimuli means in a frame."""
        start = frame / self.setup.scenario.rate
        if "sound" in entry:
            return Sound(entry["sound"], start=start)
        options: Values = {"start": start, "avatar": entry.get("avatar")}
        options["duration"] = entry.get("duration", BRIEF)
        if "from" in entry:
            options["origin"] = vec(self.setup.frame.directions(entry["from"]))
        for name, sense in self.setup.scenario.senses.items():
            if name in entry:
                return sense.make_stimulus(entry["site"], entry[name], **options)
        return Hit(entry["site"], entry["hit"], **options)

    def close(self) -> None:
        """End the simulations."""
        for own in self._simulations:
            own.close()

    def _begin(self) -> None:
        scenario = self.setup.scenario
        self.simulation = Simulation(scenario)
        self._readers = [FrameReader(batch) for batch in self.simulation.batches]
        self._simulations = [self.simulation]
        if self._is_small:
            numb = {
                id: replace(own, reflexes=(), dynamics="kinematic")
                for id, own in scenario.avatars.items()
            }
            self._simulations.append(Simulation(replace(scenario, avatars=numb)))

    def _assign(self, frame: int, entry: Values) -> None:
        step = self.setup.step(
            id := walk_id(frame), entry | {"start": frame / self.setup.scenario.rate}
        )
        for own in self._simulations:
            own.assign(id, step)

    def _move_objects(self, frame: int, log: ActionLog) -> None:
        scene, units = self.simulation.scene, self.setup.frame
        for name, changes in log.changes.items():
            if frame in changes:
                entry = {"time": frame / self.setup.scenario.rate} | changes[frame]
                change = ChangeEntry.read(entry, self.setup.document, unit=units.unit)
                change_of(change, units).apply(scene[name])
        for name, places in log.places.items():
            if frame in places:
                scene.lead(name, units.point(places[frame]))

    def _keep(self, events: list[Event]) -> None:
        solids, ids = self.simulation.scene.solids[0], self.setup.scenario.avatars.keys()
        kept = {"poses": solids["transform"], "colours": colours_of(solids, self.simulation.time)}
        for batch, reader, meter in zip(
            self.simulation.batches, self._readers, self._meters, strict=True
        ):
            readings = meter.read(frame := reader.frame(), batch.cosim.context.rig)
            for id in ids & batch.rows:
                rows = slice(batch.rows[id][0], batch.rows[id][-1] + 1)
                kept[f"{id}.motion"], kept[f"{id}.readings"] = frame["motion"][rows], readings[rows]
        kept |= {f"{id}.ghost": own.pose(id).data for own in self._simulations[1:] for id in ids}
        self.frame_buffer.append(kept)
        self.frame_buffer.note(self.frame, map(event_fields, events))
