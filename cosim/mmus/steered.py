"""The base class for data-driven locomotion that is steered at run time."""

from pathlib import Path

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.gait import controller
from cosim.gait.control import command
from cosim.gait.generators import by_blending, by_network
from cosim.gait.model import GaitModel, shipped_model
from cosim.gait.poser import build_of
from cosim.gait.state import LEG, RATE, SIZE, postures_of
from cosim.mmus.locomotion import Locomotion
from cosim.scene.track import Track

STEPPERS = {"neural": by_network, "blend": by_blending}


class Steered(Locomotion):
    """Data-driven locomotion that tracks a target root, which a subclass gives in `wanted`.

    The root is moved only by the gait's own root motion.

    Attributes:
        model: One of STEPPERS.
        locking: Whether to lock the feet during stance.
    """

    model, locking = "neural", True
    _weights: GaitModel

    def use(self, weights: GaitModel | str | Path | None) -> None:
        """Set the gait model: a model, its file, or None for the shipped one."""
        own = shipped_model() if weights is None else weights
        self._weights = own if isinstance(own, GaitModel) else GaitModel.read(own)

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's gait state."""
        super().initialize(context)
        self._gaits = np.zeros(len(context.rig), controller.GAIT)
        self._floors = np.zeros(len(context.rig))
        self._sizes = build_of(context.rig)["leg"] / LEG

    def set_out(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> None:
        """Start the gaits from the bodies' current positions and velocities."""
        rows, sizes = state.rows, self._sizes[state.rows, None]
        roots = np.column_stack([place[:, ::2] / sizes, heading])
        starts = self._weights.arrays["starts"]
        gaits = controller.begin(starts, roots, velocity / sizes, free_foot, state.time)
        if self.model == "blend":
            # A blend takes only its speed from the last state, and would pop from a captured one.
            going_on = np.column_stack([velocity / sizes, heading])
            controller.replace_start(
                gaits, by_blending(self._weights, gaits, gaits["state"], going_on)
            )
        self._gaits[rows], self._floors[rows] = gaits, place[:, 1]

    def wanted(self, rows: Ints, times: Floats, roots: Floats) -> tuple[Floats, Floats, Mask]:
        """Return (R, 3) the target roots at `times` and after PREVIEW, and (R,) which stop."""
        raise NotImplementedError

    def given(self, rows: Ints, gaits: Records) -> Floats:
        """Return the (R, SIZE) input states from which the next are predicted."""
        return np.asarray(gaits["state"])

    def postures(self, rows: Ints, time: float) -> Records:
        """Return the (R,) POSTURE records at a time [s], advancing the gaits as needed."""
        while (late := rows[self._gaits["tick"][rows] < round(time * RATE) + 1]).size:
            self._tick(late)
        found = controller.at(self._gaits[rows], time)
        roots = found[:, SIZE:].copy()
        roots[:, :2] *= self._sizes[rows, None]
        return postures_of(build_of(self.context.rig)[rows], found, roots, self._floors[rows])

    def _tick(self, rows: Ints) -> None:
        gaits, units = self._gaits[rows], self._sizes[rows, None] ** (1, 1, 0)
        roots = gaits["trail"][:, -1]
        now, ahead, still = self.wanted(rows, gaits["tick"] / RATE, roots * units)
        now, ahead = (np.where(still[:, None], roots, own / units) for own in (now, ahead))
        commands = command(gaits["state"], gaits["trail"], now, ahead)
        states = STEPPERS[self.model](self._weights, gaits, self.given(rows, gaits), commands)
        controller.move_on(gaits, states, still, self._weights.arrays["starts"][0], self.locking)
        self._gaits[rows] = gaits

    def _changing(self) -> dict[str, object]:
        fixed = GaitModel | Track
        return {k: own for k, own in super()._changing().items() if not isinstance(own, fixed)}
