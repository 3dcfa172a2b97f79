"""Aborts interrupted instructions that keep hitting an object, or have lost their limb."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from cosim.arrays import Ints
from cosim.body.per_rig import per_rig
from cosim.body.rig import SIDES, Rig
from cosim.core.events import Event
from cosim.core.lifecycle import Lifecycle
from cosim.core.merged import MergedFrame
from cosim.core.stored_constraint import FADE, StoredConstraint
from cosim.core.task import RUNNING, Task

TRIES = 3
"""An instruction gives up when the same object has interrupted it this many times."""
_CAUSE = 0.3  # an interruption this soon after a contact is attributed to it [s]
_FORGOTTEN = 6.0  # the count of tries resets after this long without an interruption [s]


def give_up(plan: Lifecycle, entry: StoredConstraint, rows: Ints, details: dict[str, Any]) -> None:
    """Emit a warning, then abort the goal's instruction or, if that has ended, fade the goal."""
    task = plan.schedule[entry.key.owner]
    if not entry.key.ended:
        rows = rows[task.phase[rows] == RUNNING]
    for row in rows.tolist():
        event = Event("warning", row, {"role": entry.key.role} | details, source=entry.key.inner)
        plan.emit(task, event)
    if entry.key.ended:
        plan.store.let_go(entry, rows, plan.time)
    else:
        plan.abort(task, rows)


def note_contacts(plan: Lifecycle) -> None:
    """Remember the objects that this frame's `contact` events name."""
    for event in plan.events:
        name = event.details.get("object") if event.type == "contact" else None
        if isinstance(name, str) and name in plan.context.scene.objects:
            plan.schedule.contacts[event.row] = name, plan.time


def count_tries(plan: Lifecycle, entry: StoredConstraint, rows: Ints) -> None:
    """Count an interruption of a goal for some rows, and give up after the last try."""
    task, time = plan.schedule[entry.key.owner], plan.time
    free = time - task.interrupted[rows]
    task.interrupted[rows] = time
    if not (new := (free > 1.5 / plan.context.rate).nonzero()[0]).size:
        return
    for row, seconds in zip(rows[new].tolist(), free[new].tolist(), strict=True):
        if seconds > _FORGOTTEN and task.instruction.on_interrupt != "retry":
            task.tries.pop(row, None)
        name, when = plan.schedule.contacts.get(row, ("", -math.inf))
        if time - when > _CAUSE or not _is_at_fault(plan, task, row, name):
            continue
        (tries := task.tries.setdefault(row, [])).append(name)
        if tries.count(name) >= TRIES:
            del task.tries[row]
            why = f"it gives up, since it has run into {name} {TRIES} times"
            details = {"reason": "blocked", "object": name, "message": why}
            give_up(plan, entry, np.array([row]), details)


def yield_limbs(plan: Lifecycle, merged: MergedFrame) -> None:
    """Abort each interrupted instruction whose arm or leg a later one has taken."""
    for source, where in plan.outer.suspended.items() if plan.outer else ():
        if (id := source.partition(".")[0]) in plan.schedule:
            plan.schedule[id].interrupted[where] = plan.time
    owners = {entry.key.owner for entry in plan.store.entries if not entry.key.ended}
    rivalled = [
        task for task in plan.schedule.tasks if merged.released or len(owners) > (task.id in owners)
    ]
    for task, rows, limb in list(_interrupted(plan, rivalled)):
        for other, taken in _takers(plan, task, rows, limb, merged):
            if other is not task and other.rank[0] >= task.rank[0]:
                taken = task.active(taken)
                for row in taken.tolist():
                    plan.emit(task, Event("superseded", row, {"by": other.id}))
                if taken.size:
                    plan.abort(task, taken)


def _is_at_fault(plan: Lifecycle, task: Task, row: int, name: str) -> bool:
    """Count a contact only with a static object, or for an instruction that retries."""
    solid = plan.context.scene[name][plan.context.worlds[row]]
    is_still = np.array_equal(solid["was"], solid["before"])
    return is_still or task.instruction.on_interrupt == "retry"


def _interrupted(plan: Lifecycle, tasks: list[Task]) -> Iterator[tuple[Task, Ints, int]]:
    """Yield each task's recently interrupted rows, with a limb that it uses."""
    limb_of = _limbs(plan.context.rig)
    for task in tasks:
        if task.instruction.on_interrupt == "retry":
            rows = np.flatnonzero(task.retry["due"])
            limbs = limb_of[task.retry["joint"][rows]]
            yield from ((task, rows[limbs == k], k) for k in np.unique(limbs[limbs >= 0]).tolist())
        if not task.running.size or not (entries := plan.store.entries.of(task.id)):
            continue
        if (rows := task.running[task.interrupted[task.running] >= plan.time - FADE]).size:
            # A nested plan gives up its instructions one by one.
            entries = [own for own in entries if not (own.key.ended or own.key.inner)]
            # A task with position goals poses other limbs only incidentally, as a crouch does arms.
            placed = [own for own in entries if own.key.placed and not own.key.leaning]
            for own in placed or entries:
                if (limb := int(limb_of[own.joint])) >= 0:
                    yield task, rows[own.goals["weight"][rows] > 0], limb


def _takers(
    plan: Lifecycle, task: Task, rows: Ints, limb: int, merged: MergedFrame
) -> Iterator[tuple[Task, Ints]]:
    """Yield instructions that began after a task, and where they have taken a limb."""
    schedule, rig = plan.schedule, plan.context.rig
    limb_of = _limbs(rig)
    for entry in plan.store.entries.near(rows):
        key = entry.key
        if limb_of[entry.joint] == limb and key.owner != task.id and not key.ended:
            source = f"{key.owner}.{key.inner}" if key.inner else key.owner
            began = schedule.times(source, "start")[rows]
            later = (began > schedule.times(task.id, "start")[rows]) & (began < math.inf)
            yield schedule[key.owner], rows[later & (entry.goals["weight"][rows] > 0)]
    # One that begins by releasing the limb takes it too, though it may set no goal.
    if released := [
        own for role, own in merged.released.items() if limb_of[rig.joint(role)] == limb
    ]:
        freed = set(rows[np.any(released, axis=0)[rows]].tolist())
        for event in [own for own in plan.events if own.type == "start" and own.row in freed]:
            yield schedule[event.source.partition(".")[0]], np.array([event.row])


@per_rig
def _limbs(rig: Rig) -> Ints:
    """Return (J,) the number of the arm or leg that each joint is part of, or -1."""
    roots = [rig.joint(f"{side}_{part}") for part in ("shoulder", "hip") for side in SIDES]
    lines = [rig.skeleton.lineage(joint) for joint in range(len(rig.skeleton.names))]
    return np.array([next((k for k, r in enumerate(roots) if r in own), -1) for own in lines])
