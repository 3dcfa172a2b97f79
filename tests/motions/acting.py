"""Runs a few instructions, and keeps what the tests measure."""

from dataclasses import dataclass

import numpy as np

import cosim


@dataclass
class Acted:
    rig: cosim.Rig
    motion: np.ndarray  # (F, A, J, 7)
    solids: np.ndarray  # (F, O)
    events: list

    @property
    def frames(self):
        return cosim.Pose(np.ascontiguousarray(self.motion[:, 0]))

    @property
    def troubles(self):
        kinds = ("error", "abort", "warning", "stuck", "unreachable", "overridden")
        return [event for event in self.events if event.type in kinds]

    def place(self, name):
        """Return the (F, 3) path of a site or a role."""
        world = self.rig.to_world(self.frames)
        if name.endswith("hand"):
            return self.rig.locate(name, world)
        return world.positions[:, self.rig.joint(name)]


def act(rig, seconds, *plan, **objects):
    """Run instructions, or MMUs one after the other under the ids "a", "b" and so on."""
    plan = [
        own
        if isinstance(own, cosim.Instruction)
        else cosim.Instruction(chr(97 + k), own, start=f"{chr(96 + k)}:end" if k else 0.0)
        for k, own in enumerate(plan)
    ]
    scene, motion, solids, events = cosim.Scene(objects), [], [], []
    with cosim.CoSimulator(rig, scene, instructions=plan) as simulator:
        for _ in range(round(100 * seconds) + 1):
            events += simulator.step()
            motion.append(simulator.pose.data)
            solids.append(scene.solids[0].copy())
    return Acted(rig, np.array(motion), np.array(solids), events)


def box(size, at, **heat):
    return cosim.SceneObject(cosim.Box(*size), at, **heat)
