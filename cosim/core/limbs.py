"""The warm-started part of the solve: speed limits, collisions and joint limits for each limb."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.core.constraints import drawn_in
from cosim.core.context import Context
from cosim.core.injuries import Injuries
from cosim.core.solvers import KeepOut
from cosim.ik.goals import Goals
from cosim.ik.joint_limits import limit_arms
from cosim.ik.knees import brake_knees
from cosim.ik.tracking import (
    GROUPS,
    History,
    Tracked,
    bound_pushes,
    limb_masks,
    moved_groups,
    track,
)
from cosim.ik.whole_body import solve_body
from cosim.scene.depths import arm_depths, sweep_arms
from cosim.scene.keep_out import SKIN, keep_out

_LONGEST = 0.01  # of a step with a contact [s]
_STUCK = 0.15  # an arm this far from a target that is clear goes round the object [rad]
_DRAWING, _EXTENDING = 0.25, 0.35  # the times of that detour [s]; estimates


class Memory(NamedTuple):
    """What the solve keeps of one motion.

    Attributes:
        past: Its last two frames.
        blocked: (A, GROUPS) where the scene held an arm back from a target that is clear.
        detours: (A, 2) how far each hand is drawn in to get round an object, from 0 to 1.
        settled: Whether the last answer was the given pose.
    """

    past: History
    blocked: Mask
    detours: Floats
    settled: bool = False

    @staticmethod
    def at_rest(given: Pose, target: Pose, answer: Pose) -> "Memory":
        """Return that of a body which has not moved."""
        past = History((given, given), (target, target), (answer, answer))
        return Memory(past, np.zeros((len(given), GROUPS), bool), np.zeros((len(given), 2)))

    def arrays(self) -> list[Floats | Mask]:
        """Return its arrays, each with a row for every avatar."""
        return [*(pose.data for pair in self.past for pose in pair), self.blocked, self.detours]

    @staticmethod
    def of(arrays: Sequence[Floats | Mask]) -> "Memory":
        """Rebuild it from `arrays`."""
        poses = [Pose(np.asarray(data, float)) for data in arrays[:6]]
        past = History(*zip(poses[::2], poses[1::2], strict=True))
        return Memory(past, np.asarray(arrays[6], bool), np.asarray(arrays[7], float))


class Demand(NamedTuple):
    """What one frame asks of the limbs.

    Attributes:
        given: The pose before IK. Its speeds are allowed.
        target: The pose after it.
        weights: (A, 4, 2) how far IK has placed each limb, and how far it has turned its end.
        reference: The pose whose joint angles and depths in things are allowed.
        reacting: (A,) where offsets act. Joints then keep to their active ranges.
        limited: (A,) or one value: where they keep to any range.
    """

    given: Pose
    target: Pose
    weights: Floats
    reference: Pose
    reacting: Mask
    limited: Mask | bool = True


def solve_cold(context: Context, demand: Demand) -> Pose:
    """Return the answer for a body that has no past."""
    pose, moved = demand.target.copy(), moved_groups(context.rig, demand.reference, demand.target)
    if (solver := _keep_out_of(context)) is not None:
        allowed = _allowances(context, demand, pose, moved & demand.reacting[:, None])
        if allowed is not None or demand.weights.any():
            keep_out(context.rig, pose, demand.weights, context.around, solver.ends, allowed)
    _limit(context, demand, pose, moved)
    return pose


def solve_warm(context: Context, demand: Demand, memory: Memory) -> tuple[Memory, Mask]:
    """Go on from the last answer.

    Returns:
        The memory, which ends in the new answer, and (A, GROUPS) where the target has leapt.
    """
    dt, target, past = 1 / context.rate, demand.target, memory.past
    if memory.detours.any():
        demand = demand._replace(target=(target := _drawn_in(context, target, memory.detours)))
    step = _step(context, demand, past, memory.blocked, dt)
    pose, blocked, detours = step.pose, step.blocked, memory.detours
    if (count := math.ceil(dt / _LONGEST - 1e-9)) > 1 and step.pushed.any():
        # Over a long frame an arm would dive deep into what it leans on, and chatter.
        fine = _substeps(context, demand, memory, count)
        pose = pose.blend(fine.pose, step.pushed[:, None])
        blocked = np.where(step.pushed[:, None], fine.blocked, blocked)
    if blocked.any() or detours.any():
        far = step.tracked.errors[:, :2] > _STUCK
        rates = np.where(far, blocked[:, :2] / _DRAWING, -1 / _EXTENDING)
        detours = np.clip(detours + dt * rates, 0.0, 1.0)
    return Memory(past.after(demand.given, target, pose), blocked, detours), step.tracked.leapt


class _Step(NamedTuple):
    tracked: Tracked
    pose: Pose
    blocked: Mask
    pushed: Mask  # (A,) where a contact has changed the pose


def _step(context: Context, demand: Demand, past: History, blocked: Mask, dt: float) -> _Step:
    rig = context.rig
    tracked = track(rig, past, demand.given, demand.target, blocked, dt)
    brake_knees(rig, past, demand.given, tracked, dt)
    if demand.reacting.any():
        tracked.moved[:] |= moved_groups(rig, demand.reference, tracked.pose)
    last, pose, blocked = past.answers[1], tracked.pose.copy(), np.zeros_like(blocked)
    if (solver := _keep_out_of(context)) is not None:
        _collide(context, solver, demand, last, pose, tracked.moved, blocked)
    for own in context.solvers:
        # A push needs a whole limb. What a locked joint undid of it would spin the hand.
        if isinstance(own, Injuries) and own.stiff_limbs.any():
            pose = pose.blend(tracked.pose, own.stiff_limbs @ limb_masks(rig))
            demand = demand._replace(weights=demand.weights * ~own.stiff_limbs[:, None])
    _limit(context, demand, pose, tracked.moved)
    pushed = bound_pushes(rig, last, tracked, pose, solver is None or solver.ends)
    return _Step(tracked, pose, blocked, pushed)


def _substeps(context: Context, demand: Demand, memory: Memory, count: int) -> _Step:
    """Make a frame in several steps, with its poses interpolated."""
    last, blocked = memory.past, memory.blocked
    past = History(*((newer.blend(older, 1 / count), newer) for older, newer in last))
    for share in np.arange(1, count + 1) / count:
        given = last.given[1].blend(demand.given, share)
        target = last.targets[1].blend(demand.target, share)
        part = demand._replace(given=given, target=target)
        step = _step(context, part, past, blocked, 1 / (count * context.rate))
        past, blocked = past.after(given, target, step.pose), step.blocked
    return step


def _keep_out_of(context: Context) -> KeepOut | None:
    return next((own for own in context.solvers if type(own) is KeepOut), None)


def _collide(
    context: Context,
    solver: KeepOut,
    demand: Demand,
    last: Pose,
    pose: Pose,
    moved: Mask,
    blocked: Mask,
) -> None:
    """Push the moved limbs of a pose out of things, and mark the arms that objects block."""
    rig, around = context.rig, context.around
    if around.solids.size:
        sweep_arms(rig, last, pose, moved, demand.reference, around)
    allowed = _allowances(context, demand, pose, moved)
    if allowed is not None and (touching := allowed[:, :, 1] >= 0.0).any():
        depths = arm_depths(rig, demand.target, touching, demand.reacting, around)
        blocked[:, :2] = touching & (depths[:, :, 1] <= allowed[:, :, 1] + SKIN)
    if allowed is not None or demand.weights.any():
        keep_out(rig, pose, demand.weights, around, solver.ends, allowed)


def _allowances(context: Context, demand: Demand, pose: Pose, arms: Mask) -> Floats | None:
    """Return `keep_out`'s allowed depths for those of some arms that are too deep, if any is.

    An arm may be as deep as it is in the reference pose, less and less as a goal places it.
    """
    rig, own = context.rig, (demand.reacting, context.around)
    if not (depths := arm_depths(rig, pose, arms, *own)).any():
        return None
    free: Floats = 1.0 - rot.ease(4.0 * demand.weights[:, :2, :1])
    allowed = np.multiply(
        free, arm_depths(rig, demand.reference, np.asarray(depths.any(axis=2)), *own)
    )
    return np.where(depths > allowed, allowed, -1.0) if (depths > allowed).any() else None


def _limit(context: Context, demand: Demand, pose: Pose, moved: Mask) -> None:
    if demand.limited is not False:
        which = moved if demand.limited is True else moved & demand.limited[:, None]
        held = np.ascontiguousarray(demand.weights[:, :, 0])
        limit_arms(context.rig, pose, demand.reference, which, held, demand.reacting)
    for solver in context.solvers:
        if isinstance(solver, Injuries):
            solver.hold_back(context.rig, pose)


def _drawn_in(context: Context, target: Pose, detours: Floats) -> Pose:
    """Return a target with hands drawn toward the body, past the edge of a table or a shelf."""
    rig, goals, near = context.rig, Goals(len(target)), target.copy()
    places = rig.to_world(target).positions
    for k, side in enumerate(("left", "right")):
        wrist, shoulder = (places[:, rig.joint(f"{side}_{part}")] for part in ("wrist", "shoulder"))
        way = drawn_in(wrist, shoulder) * rot.ease(detours[:, k, None])
        goals.add(f"{side}_wrist", wrist + way, weight=1.0 * (detours[:, k] > 0.0))
    solve_body(rig, near, goals)
    return near
