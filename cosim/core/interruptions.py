"""Handles instructions whose constraints a claim has suspended."""

import numpy as np

from cosim.arrays import Ints, Mask
from cosim.core.abandonment import count_tries, note_contacts, yield_limbs
from cosim.core.events import Event
from cosim.core.frame_context import FrameContext
from cosim.core.goal_release import follow_body
from cosim.core.lifecycle import Lifecycle
from cosim.core.merged import MergedFrame
from cosim.core.task import RUNNING, WAITING, Task

_HAND = 0.25  # how far a hand may reach beyond its wrist [m]


def handle_interruptions(plan: Lifecycle, frame_context: FrameContext, merged: MergedFrame) -> None:
    """Notify the owners of newly suspended constraints, and apply their `on_interrupt`.

    Instructions that have lost their goals for good are ended here too.
    """
    follow_body(plan, frame_context, merged)
    note_contacts(plan)
    now: dict[str, dict[str, Mask]] = {}
    poses = (merged.pose, frame_context.initial, frame_context.initial_world)
    struck, kept_from = [], []
    for entry, rows, claimant in plan.store.review(plan.time, merged.claims, *poses):
        key, chosen = entry.key, rows.nonzero()[0]
        # A lean only helps a hand, which still meets its goal.
        if not key.leaning and (not key.ended or (entry.is_hand and key.lasting)):
            kept_from.append((entry, chosen))
        if not (key.ended or key.leaning):
            task, own = plan.schedule[key.owner], now.setdefault(key.owner, {})
            new = rows
            for known in (task.suspended.get(key.inner), earlier := own.get(key.inner)):
                new = new if known is None else new > known
            for row in new.nonzero()[0].tolist():
                plan.notify(task, Event("interrupted", row, {"by": claimant}, source=key.inner))
            own[key.inner] = rows if earlier is None else rows | earlier
            struck.append((task, chosen, entry.joint))
    for task in plan.schedule.tasks:
        task.suspended = now.get(task.id, {})
        if task.instruction.on_interrupt == "retry":
            _unbar(plan, task, merged)
    for entry, chosen in kept_from:
        count_tries(plan, entry, chosen)
    for interruption in struck:
        _interrupt(plan, *interruption, frame_context)
    yield_limbs(plan, merged)


def _interrupt(
    plan: Lifecycle, task: Task, rows: Ints, joint: int, frame_context: FrameContext
) -> None:
    answer = task.instruction.on_interrupt
    if answer == "resume" or not (rows := rows[task.phase[rows] == RUNNING]).size:
        return
    plan.abort(task, rows, answer)
    if (rows := rows[task.phase[rows] == WAITING]).size:
        retry = task.retry
        retry["due"][rows], retry["barred"][rows], retry["joint"][rows] = 1, 1, joint
        retry["place"][rows] = frame_context.initial_world.positions[rows, joint]


def _unbar(plan: Lifecycle, task: Task, merged: MergedFrame) -> None:
    """Allow a retry where the limb is unclaimed, and its position is no longer near heat."""
    if (rows := np.flatnonzero(task.retry["barred"])).size:
        retry, scene = task.retry[rows], plan.context.scene
        barred = scene.near_heat(retry["place"], plan.context.worlds[rows], _HAND, plan.time)
        for claim in (claim for claim in merged.claims if claim.rank > task.rank):
            barred |= claim.weights[rows, retry["joint"]] > 0
        task.retry["barred"][rows] = barred
