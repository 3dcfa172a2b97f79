"""Lets an MMU be written for one avatar."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cosim import wire
from cosim.arrays import Ints, Mask
from cosim.core.constraints import Constraint
from cosim.core.mmu import MMU, Instruction
from cosim.core.state import Context, Result, State


class PerAvatar(MMU):
    """Gives each avatar its own instance of an MMU, which sees a state of one row.

    Its state can then be plain numbers. The price is a Python loop over avatars.
    """

    def __init__(self, make: Callable[[], MMU]) -> None:
        self._make = make
        self._units = [make()]
        self.priority = self._units[0].priority

    def initialize(self, context: Context) -> None:
        """Make and initialise the instances."""
        super().initialize(context)
        self._units += [self._make() for _ in range(len(context.rig) - 1)]
        for unit in self._units:
            unit.initialize(context)

    def check_prerequisites(self, state: State) -> Mask:
        """Ask each instance."""
        return np.array([np.all(unit.check_prerequisites(one)) for unit, one in self._each(state)])

    def assign_instruction(self, state: State) -> None:
        """Start each instance."""
        for unit, one in self._each(state):
            unit.assign_instruction(one)

    def do_step(self, state: State) -> Result:
        """Step each instance and join the results."""
        results = [unit.do_step(one) for unit, one in self._each(state)]
        pose, claims = state.current, np.zeros(state.current.data.shape[:2])
        for index, result in enumerate(results):
            if result.pose is not None:
                pose.data[[index]] = result.pose.data
            if result.claims is not None:
                claims[[index]] = result.claims
        own = zip(state.rows.tolist(), results, strict=True)
        return Result(
            pose,
            constraints=[_for_row(c, row, state.rows) for row, r in own for c in r.constraints],
            release=sorted({role for result in results for role in result.release}),
            claims=claims if claims.any() else None,
            events=[event for result in results for event in result.events],
            done=np.array([np.all(result.done) for result in results]),
        )

    def abort(self, instruction: Instruction, rows: Ints) -> None:
        """Stop the instances of some rows."""
        for row in rows:
            self._units[row].abort(instruction, np.array([row]))

    def create_checkpoint(self) -> bytes:
        """Save every instance."""
        return wire.pack([unit.create_checkpoint() for unit in self._units])

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore every instance."""
        for unit, saved in zip(self._units, wire.unpack(checkpoint), strict=True):
            unit.restore_checkpoint(saved)

    def dispose(self) -> None:
        """Dispose of every instance."""
        for unit in self._units:
            unit.dispose()

    def _each(self, state: State) -> list[tuple[MMU, State]]:
        return [(self._units[row], state.only(np.array([row]))) for row in state.rows]


def _for_row(constraint: Constraint, row: int, rows: Ints) -> Constraint:
    weight = np.where(rows == row, constraint.weight, 0.0)
    return replace(constraint, weight=weight, name=f"{constraint.name}#{row}")
