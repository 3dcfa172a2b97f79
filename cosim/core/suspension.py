"""Suspends the plan of a body that has fallen, until it is on its feet again."""

import numpy as np

from cosim.arrays import Ints, Mask
from cosim.body.pose import WorldPose
from cosim.core.lifecycle import Lifecycle
from cosim.core.manipulations import Detach
from cosim.core.task import RUNNING, Task


def suspend_plan(plan: Lifecycle, row: int, world: WorldPose) -> None:
    """Have a row's instructions wait to be tried again, and drop what it holds."""
    context, rows = plan.context, np.array([row])
    for task in plan.schedule.tasks:
        if task.phase[row] == RUNNING and not _goes_on(task):
            plan.abort(task, rows, "abort" if task.instruction.on_interrupt == "abort" else "retry")
            task.retry["due"][row] = 1
    held = context.scene.solids["holder"][context.worlds[row]] == context.holders[row]
    for name in np.array([*context.scene.objects])[held]:
        Detach(str(name), falls=True).apply(context, rows, world)


def is_suspended(plan: Lifecycle, task: Task, rows: Ints) -> Mask:
    """Return (R,) where an instruction cannot start, since the body is down or still recovers."""
    if plan.context.bodies is None or _goes_on(task):
        return np.zeros(len(rows), bool)
    found = plan.context.is_down(rows)
    for own in plan.schedule.tasks:
        if own.mmu.while_down and own.running.size:
            found |= own.phase[rows] == RUNNING
    return found


def _goes_on(task: Task) -> bool:
    return task.mmu.gives_offsets or task.mmu.while_down
