"""Lets an MMU be written for one avatar."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cosim import wire
from cosim.arrays import Ints, Mask
from cosim.body.pose import Pose
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.merged import without_offsets
from cosim.core.mmu import MMU, TRAITS, Instruction, State
from cosim.core.result import Result


class PerAvatar(MMU):
    """Gives each avatar its own instance of an MMU, which sees a state of one row.

    Its state can then be plain numbers. The price is a Python loop over avatars.
    """

    def __init__(self, make: Callable[[], MMU]) -> None:
        self._make = make
        self._units = [make()]
        for name in TRAITS:
            setattr(self, name, getattr(self._units[0], name))

    def initialize(self, context: Context) -> None:
        """Make and initialise the instances."""
        super().initialize(context)
        self._units += [self._make() for _ in range(len(context.rig) - 1)]
        for unit in self._units:
            unit.initialize(context)

    def check_prerequisites(self, state: State) -> Mask:
        """Ask each instance."""
        return np.array([np.all(unit.check_prerequisites(one)) for unit, one in self._each(state)])

    def get_boundary_constraints(self, instruction: Instruction) -> list[Constraint]:
        """Ask each instance."""
        return [
            replace(own, where=np.arange(len(self._units)) == row)
            for row, unit in enumerate(self._units)
            for own in unit.get_boundary_constraints(instruction)
        ]

    def assign_instruction(self, state: State) -> None:
        """Start each instance."""
        for unit, one in self._each(state):
            unit.assign_instruction(one)

    def do_step(self, state: State) -> Result:
        """Step each instance and merge the results."""
        results = [without_offsets(one, unit.do_step(one)) for unit, one in self._each(state)]
        pose, claims = state.current, np.zeros(state.current.data.shape[:2])
        planned = Pose(pose.data.copy())
        constraints, manipulations, release = [], [], dict[str, Mask]()
        for index, result in enumerate(results):
            where = np.arange(len(results)) == index
            if result.pose is not None:
                pose.data[[index]] = result.pose.data
            if result.planned is not None:
                planned.data[[index]] = result.planned.data
            if result.claims is not None:
                claims[[index]] = result.claims
            constraints += [replace(own, where=where & own.where) for own in result.constraints]
            manipulations += [replace(own, where=where & own.where) for own in result.manipulations]
            for role, chosen in result.releases(1).items():
                release[role] = release.get(role, False) | (where & chosen)
        return Result(
            pose if any(result.pose is not None for result in results) else None,
            constraints=constraints,
            complete=all(result.complete for result in results),
            release=release,
            claims=claims if claims.any() else None,
            planned=planned if any(result.planned is not None for result in results) else None,
            manipulations=manipulations,
            forces=[own for result in results for own in result.forces],
            controls=[own for result in results for own in result.controls],
            events=[event for result in results for event in result.events],
            done=np.array([np.all(result.done) for result in results]),
            aborted=np.array([np.all(result.aborted) for result in results]),
        )

    def is_idle(self, frame: int) -> bool:
        """Say whether every instance is."""
        return all(unit.is_idle(frame) for unit in self._units)

    def abort(self, instruction: Instruction, rows: Ints) -> list[Event]:
        """Stop the instances of some rows."""
        last = (self._units[row].abort(instruction, np.array([row])) for row in rows)
        return [event for events in last for event in events or ()]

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
