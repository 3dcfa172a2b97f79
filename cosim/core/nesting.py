"""Runs a plan as one MMU of an outer co-simulator."""

import math

import numpy as np

from cosim.core.mmu import State
from cosim.core.plan import Plan
from cosim.core.result import Result
from cosim.core.task import RUNNING, WAITING


def step_nested(plan: Plan, state: State) -> Result:
    """Run a frame of a nested plan, and return its instructions' merged results as one."""
    rows = state.rows
    merged = plan.run(state.frame_context, state.cue)
    if merged.offsets and merged.claimed() is not None:
        # A result's claims are either all additive or all not, so bake the offsets.
        merged.bake(plan.frame_context(state.frame_context, merged).with_offsets(merged.offsets))
    claims = merged.claimed(additive=merged.offsets is not None)
    constraints = plan.store.constraints(plan.time, merged.claims)
    posed = merged.posed is not state.frame_context.posed
    moved = merged.offsets is not None and merged.planned is not merged.pose
    busy = np.zeros(len(rows), dtype=bool)
    for task in plan.schedule.tasks:
        needless = task.stuck[rows] & task.instruction.optional
        busy |= (task.phase[rows] == RUNNING) | ((task.phase[rows] == WAITING) & ~needless)
    return Result(
        None if merged.pose is state.frame_context.current else merged.pose[rows],
        constraints=[constraint.select(rows) for constraint in constraints],
        complete=True,
        release={role: where[rows] for role, where in merged.released.items()},
        claims=None if claims is None else claims[rows],
        planned=merged.planned[rows] if merged.claims and (posed or moved) else None,
        offsets=merged.offsets and merged.offsets.select(rows),
        manipulations=[manipulation.select(rows) for manipulation in merged.manipulations],
        forces=merged.forces,
        controls=merged.controls,
        events=plan.take_events(),
        done=~busy,
    )


def has_ended(plan: Plan) -> bool:
    """Say whether a nested plan has begun for every row, and no instruction waits or runs."""
    schedule = plan.schedule
    begun = bool(np.all(schedule.began < math.inf))
    return begun and not any(np.isin(t.phase, (WAITING, RUNNING)).any() for t in schedule.tasks)
