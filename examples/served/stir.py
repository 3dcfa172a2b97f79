"""An MMU to serve with `dacs serve examples/served`. `../node/stir.js` is the same in Node.js."""

import numpy as np
from scipy.spatial.transform import Rotation

import cosim

RADIUS, EASE = 0.08, 0.6  # [m], [s]


class Stir(cosim.MMU):
    """Stirs a pot in front of the body with the right hand."""

    priority = 20

    def __init__(self, laps: float = 3, period: float = 1.2) -> None:
        if not (laps > 0 and period > 0):
            raise ValueError("laps and period must be above 0")
        self.laps, self.period = laps, period

    def initialize(self, context: cosim.Context) -> None:
        super().initialize(context)
        self.stirred = np.zeros(len(context.rig))  # in laps

    def assign_instruction(self, state: cosim.State) -> None:
        self.stirred[state.rows] = 0.0

    def do_step(self, state: cosim.State) -> cosim.Result:
        before = self.stirred[state.rows]
        now = before + np.where(state.interrupted, 0.0, 1 / (self.context.rate * self.period))
        self.stirred[state.rows] = now
        events = [
            cosim.Event("lap", state.rows[k], {"number": int(now[k])})
            for k in np.flatnonzero(np.floor(now) > np.floor(before))
        ]
        angle, root = 2 * np.pi * now, state.current.data[:, 0]
        offset = RADIUS * np.column_stack([np.cos(angle), 0 * angle, np.sin(angle)])
        turn = Rotation.from_quat(root[:, :4], scalar_first=True)
        place = root[:, 4:] + turn.apply(offset + np.array([-0.12, 0.28, 0.3]))
        share = np.minimum(state.elapsed / EASE, 1.0)
        weight = share * share * (3 - 2 * share)
        wrist = cosim.Constraint("right_wrist", place, weight=weight, lasting=False)
        return cosim.Result(constraints=[wrist], events=events, done=now >= self.laps)
