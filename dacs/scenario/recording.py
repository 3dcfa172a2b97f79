"""Keeps what a simulation does, frame by frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cosim import Character, Pose
from cosim.arrays import Floats
from cosim.body.pose import WorldPose
from cosim.body.rig import SITES
from dacs.nodes.node import Effector, Sensor
from dacs.scenario.scenario import Scenario
from dacs.scenario.simulation import Batch


@dataclass(frozen=True, eq=False)
class Take:
    """One avatar's part of a run of F frames.

    Attributes:
        name: The avatar's name.
        character: Its body.
        rate: Frames a second.
        motion: Its poses, one row a frame.
        planned: (F, N, 7) where the joint of each of SITES would have been without reflexes.
        sensors: Its sensors, by their names as nodes.
        intensities: (F,) the output of every sensor and analyzer, by name.
        gates: (F,) whether each entity's signal passed on to its parent, by the entity's name.
        activations: (F,) by effector and muscle, as in "left_arm.effector.elbow_flexor".
        levels: (F,) the other values that nodes report, as in "left_hand.heat.skin".
        leads: (F,) for each effector, the place in SITES of the site that led it.
    """

    name: str
    character: Character
    rate: float
    motion: Pose
    planned: Floats
    sensors: dict[str, Sensor]
    intensities: dict[str, Floats]
    gates: dict[str, NDArray[np.bool_]]
    activations: dict[str, NDArray[np.float32]]
    leads: dict[str, NDArray[np.int8]]
    levels: dict[str, NDArray[np.float32]]

    @property
    def times(self) -> Floats:
        """(F,) the time of each frame [s]."""
        return np.arange(len(self.motion)) / self.rate

    def path(self, site: str) -> Floats:
        """Return a site's (F, 3) positions [m]."""
        rig = self.character.rig
        return rig.locate(site, rig.to_world(self.motion))

    def departure(self, site: str) -> Floats:
        """Return the (F, 3) vectors from where a site would have been to where it was [m]."""
        point = self.character.rig.site(site)["point"]
        return self.path(site) - WorldPose(self.planned).locate(SITES.index(site), point)


class Recorder:
    """Records one batch."""

    def __init__(self, batch: Batch, frames: int) -> None:
        self._batch, self._count = batch, 0
        rig, system = batch.cosim.context.rig, batch.system
        self._cells = system.cells if system else ()
        self._effectors = {c.name: c.node for c in self._cells if isinstance(c.node, Effector)}
        self._site_joints = rig.sites["segment"]["joint"][0]
        size = len(rig)
        # Avatars come first, so that each one's motion is a single block.
        self._poses = np.empty((size, frames, *rig.stance.data.shape[1:]))
        self._planned = np.empty((size, frames, len(SITES), 7))
        self._intensities = np.zeros((frames, len(self._cells), size))
        self._leads = np.zeros((frames, len(self._effectors), size), np.int8)
        self._reporting = [
            k for k, c in enumerate(self._cells) if c.node.levels and c.name not in self._effectors
        ]
        self._levels = np.zeros((frames, len(self._reporting), size, 4), np.float32)
        self._activations = [
            np.zeros((frames, size, len(node.muscles)), np.float32)
            for node in self._effectors.values()
        ]

    def record(self) -> None:
        """Keep the frame that was just made."""
        frame, cosim, system = self._count, self._batch.cosim, self._batch.system
        planned = cosim.world if system is None or system.planned is None else system.planned
        self._poses[:, frame] = cosim.pose.data
        self._planned[:, frame] = planned.data[:, self._site_joints]
        if system:
            self._intensities[frame] = system.board.signals["intensity"][: len(self._cells)]
            self._levels[frame] = system.board.signals["levels"][self._reporting]
            for index, name in enumerate(self._effectors):
                motor = system.board.outputs[name]
                self._activations[index][frame] = motor["activations"]
                self._leads[frame, index] = motor["site"]
        self._count += 1

    def takes(self, scenario: Scenario) -> list[Take]:
        """Return the frames so far, by avatar."""
        return [
            self._take(name, self._batch.rows[name][0], avatar.character)
            for id, avatar in scenario.avatars.items()
            if id in self._batch.rows
            for name in avatar.names(id)
        ]

    def _take(self, name: str, row: int, character: Character) -> Take:
        made, system = slice(self._count), self._batch.system
        intensities = {
            cell.name: self._intensities[made, slot, row]
            for slot, cell in enumerate(self._cells)
            if cell.name not in self._effectors
        }
        gates = {}
        for entity in list(system.body.walk())[:-1] if system else ():
            sent = intensities[f"{entity.name}.analyzer"]
            gates[entity.name] = (sent > 0) & (sent >= entity.gate.threshold)
        return Take(
            name,
            character,
            self._batch.cosim.context.rate,
            Pose(self._poses[row, made]),
            self._planned[row, made],
            {cell.name: cell.node for cell in self._cells if isinstance(cell.node, Sensor)},
            intensities,
            gates,
            {
                f"{effector}.{muscle}": values[made, row, k]
                for (effector, node), values in zip(
                    self._effectors.items(), self._activations, strict=True
                )
                for k, muscle in enumerate(node.muscles)
            },
            {name: self._leads[made, k, row] for k, name in enumerate(self._effectors)},
            {
                f"{self._cells[slot].name}.{level}": self._levels[made, k, row, index]
                for k, slot in enumerate(self._reporting)
                for index, level in enumerate(self._cells[slot].node.levels)
            },
        )
