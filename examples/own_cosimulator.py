"""Adds the reflex to a co-simulator built by hand, beside an MMU of your own.

A hand wipes a bench until it meets a hot pan. The reflex takes the arm and holds it clear for as
long as the wiping would lead into the pan; the wiping hears that it was interrupted, and waits.
When the pan is taken away, the arm comes back and the wiping goes on.
"""

import numpy as np

import cosim
import dacs


class Wipe(cosim.MMU):
    """Moves the left wrist from side to side."""

    def initialize(self, context: cosim.Context) -> None:
        super().initialize(context)
        self.phase = np.zeros(len(context.rig))

    def do_step(self, state: cosim.State) -> cosim.Result:
        self.phase[state.rows] += np.where(state.interrupted, 0.0, 2.0 * state.dt)
        across = 0.15 - 0.15 * np.cos(self.phase[state.rows])
        wrist = np.outer(across, (1, 0, 0)) + np.array([0.0, 1.05, 0.28])
        return cosim.Result(constraints=[cosim.Constraint("left_wrist", wrist)])


pan = cosim.SceneObject(
    cosim.Cylinder(0.1, 0.04), at=(0.33, 0.96, 0.42), temperature=140, heat_radius=0.03
)
bench = cosim.SceneObject(cosim.Box(1.2, 0.94, 0.6), at=(0, 0.47, 0.55))
scene = cosim.Scene({"bench": bench, "pan": pan})
plan = [cosim.Instruction("wipe", Wipe()), cosim.Instruction("reflex", dacs.Reflex())]

with cosim.CoSimulator(cosim.hanim(), scene, instructions=plan) as simulator:
    while simulator.time < 6:
        if simulator.frame == 300:
            scene["pan"]["transform"][:, 4] += 1.0
        for event in simulator.step():
            print(f"{event.time:5.2f} s  {event.source:6}  {event.type}")
