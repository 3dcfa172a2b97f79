"""The warm-started part of the solve: speed limits, collisions and joint limits for each limb."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body.pose import Pose, blend_joint
from cosim.body.rig import SEGMENTS, SIDES
from cosim.body.scalar import clamp
from cosim.core.context import Context
from cosim.core.solver_bodies import Bodies, bodies_of
from cosim.core.warm_start import BodyRequest, Buffers, step_body
from cosim.ik.goals import Goals
from cosim.ik.joint_groups import GROUPS
from cosim.ik.tracking import MOVE, Frames, History
from cosim.ik.whole_body import solve_body
from cosim.jit import helper, kernel, threaded_kernel
from cosim.scene.depenetration import near
from cosim.threads import by_rows

_LONGEST = 0.01  # the longest substep during a contact [s]
_STUCK = 0.15  # an arm this far from a collision-free target detours around the object [rad]
_DRAWING, _EXTENDING = 0.25, 0.35  # the times of that detour [s]; estimates
_NEAR = 0.12  # horizontal distance from a retracted wrist to its shoulder [m]


class WarmStart(NamedTuple):
    """The solver state that one motion carries from frame to frame.

    Attributes:
        past: Its last two frames.
        blocked: (A, GROUPS) where an obstacle kept an arm from a collision-free target.
        pressing: (A, GROUPS) as in a MOVE record.
        detours: (A, 2) how far each hand is retracted to get around an object, from 0 to 1.
        settled: Whether the last solution equalled the input pose.
    """

    past: History
    blocked: Mask
    pressing: Floats
    detours: Floats
    settled: bool = False

    @staticmethod
    def at_rest(given: Pose, target: Pose, answer: Pose) -> "WarmStart":
        """Return the warm start of a body at rest."""
        past = History((given, given), (target, target), (answer, answer))
        pressing = np.zeros((len(given), GROUPS))
        return WarmStart(past, pressing > 0, pressing, np.zeros((len(given), 2)))

    def arrays(self) -> list[Floats | Mask]:
        """Return its arrays, each with a row for every avatar."""
        return [*(pose.data for pair in self.past for pose in pair), *self[1:4]]

    @staticmethod
    def of(arrays: Sequence[Floats | Mask]) -> "WarmStart":
        """Rebuild it from `arrays`."""
        poses = [Pose(np.asarray(data, float)) for data in arrays[:6]]
        past = History(*zip(poses[::2], poses[1::2], strict=True))
        pressing, detours = (np.asarray(own, float) for own in arrays[7:])
        return WarmStart(past, np.asarray(arrays[6], bool), pressing, detours)


class SolveRequest(NamedTuple):
    """The input of the limb solve for one frame.

    Attributes:
        given: The pose before IK. Its joint speeds are always allowed.
        target: The pose after IK.
        weights: (A, 4, 2) each limb's IK weights for end-effector position and rotation.
        reference: The pose whose joint angles and penetration depths are always allowed.
        reacting: (A,) where offsets act. Joints are then limited to their active ranges of motion.
        planned: The reference for those rows.
        limited: Whether joint limits apply to those rows.
    """

    given: Pose
    target: Pose
    weights: Floats
    reference: Pose
    reacting: Mask
    planned: Pose
    limited: bool = True

    @staticmethod
    def plain(given: Pose, target: Pose, weights: Floats) -> "SolveRequest":
        """Return the request for a frame without offsets."""
        return SolveRequest(given, target, weights, given, np.zeros(len(given), bool), given)


class LimbSolver:
    """Solves the limbs of one batch. It is stateless between calls."""

    def __init__(self, context: Context) -> None:
        self._context, self._model, rig = proxy(context), bodies_of(context), context.rig
        self._work = self._scratch()
        self._everywhere = np.ones(len(rig), bool)

    def cold(self, request: SolveRequest) -> WarmStart:
        """Solve without a warm start."""
        rest = WarmStart.at_rest(request.given, request.target, request.target)
        answer = self._solve(request, rest, self._everywhere, rest, 0.0)[0].past.answers[1]
        return WarmStart.at_rest(request.given, request.target, answer)

    def warm(
        self,
        request: SolveRequest,
        memory: WarmStart,
        rows: Mask | None = None,
        rest: WarmStart | None = None,
    ) -> tuple[WarmStart, Mask]:
        """Solve from the previous solution. With (A,) `rows`, the others are taken from `rest`.

        Returns:
            The next warm start, which holds the new solution, and (A, GROUPS) where the target
            jumped.
        """
        if np.count_nonzero(memory.detours):
            request = request._replace(target=self._drawn_in(request.target, memory.detours))
        rows = self._everywhere if rows is None else rows
        return self._solve(request, memory, rows, rest or memory, 1 / self._context.rate)

    def _solve(
        self, request: SolveRequest, memory: WarmStart, rows: Mask, rest: WarmStart, dt: float
    ) -> tuple[WarmStart, Mask]:
        given, target, weights, reference, reacting, planned, limited = request
        (g2, g1), (t2, t1), (a2, a1) = memory.past
        answer, leapt = np.empty(target.data.shape), np.zeros(memory.blocked.shape, bool)
        blocked, pressing, detours = rest.blocked.copy(), rest.pressing.copy(), rest.detours.copy()
        arguments: tuple[Any, ...] = (
            self._model,
            (g2.data, g1.data, given.data, t2.data, t1.data, a2.data, a1.data),
            (target.data, weights, reference.data, planned.data, reacting, limited),
            *near(self._context.rig, target, self._context.around),
            (rows, memory.blocked, memory.pressing, memory.detours, rest.past.answers[1].data),
            dt,
            (answer, blocked, pressing, detours, leapt),
        )

        def solve(some: slice) -> None:
            work = self._scratch() if some.start else self._work
            work += ((some.start, some.stop),)
            _solve(*arguments, *work)

        by_rows(solve, len(answer))
        past = History((g1, given), (t1, target), (a1, Pose(answer)))
        return WarmStart(past, blocked, pressing, detours), leapt

    def _scratch(self) -> tuple[Any, ...]:
        poses = np.empty((14, *self._context.rig.stance.data.shape[1:]))
        return poses, np.empty((2, len(SEGMENTS), 8)), np.zeros((2, GROUPS), MOVE)

    def _drawn_in(self, target: Pose, detours: Floats) -> Pose:
        """Return a target with hands retracted, past the edge of a table or a shelf."""
        rig, goals, drawn = self._context.rig, Goals(len(target)), target.copy()
        places = rig.to_world(target).positions
        for k, side in enumerate(SIDES):
            wrist, shoulder = (
                places[:, rig.joint(f"{side}_{own}")] for own in ("wrist", "shoulder")
            )
            way = _retraction(wrist, shoulder) * rot.ease(detours[:, k, None])
            goals.add(f"{side}_wrist", wrist + way, weight=1.0 * (detours[:, k] > 0.0))
        solve_body(rig, drawn, goals)
        return drawn


_solvers: WeakKeyDictionary[Context, LimbSolver] = WeakKeyDictionary()


def limb_solver(context: Context) -> LimbSolver:
    """Return a batch's solver, which is set up once."""
    return _solvers.get(context) or _solvers.setdefault(context, LimbSolver(context))


def _retraction(wrists: Floats, shoulders: Floats) -> Floats:
    """Return (R, 3) displacements that retract wrists toward the body, to clear a table."""
    way = (shoulders - wrists) * (1, 0, 1)
    far = np.linalg.norm(way, axis=1, keepdims=True)
    return np.asarray((rot.unit(way) + 0.25 * rot.UP) * np.maximum(far - _NEAR, 0.0))


@threaded_kernel
def _solve(
    model: Bodies,
    past: tuple[Floats, ...],
    demand: tuple[Floats, Floats, Floats, Floats, Mask, bool],
    solids: Records,
    worlds: Ints,
    holders: Ints,
    memory: tuple[Mask, Mask, Floats, Floats, Floats],
    dt: float,
    out: tuple[Floats, Mask, Floats, Floats, Mask],
    poses: Floats,
    capsules: Floats,
    moves: Records,
    span: tuple[int, int],
) -> None:
    (g2, g1, given, t2, t1, a2, a1), (rows, was_blocked, pressed, was_drawn, rest) = past, memory
    targets, weights, reference, planned, reacting, limited = demand
    answers, blocked, pressing, detours, leapt = out
    work = Buffers(poses[0], poses[1], poses[2], poses[3], poses[4], capsules)
    count = math.ceil(dt / _LONGEST - 1e-9)
    for row in range(span[0], span[1]):
        _copy(targets[row] if rows[row] else rest[row], answers[row])
        if not rows[row]:
            continue
        beneath, kept = (
            planned[row] if reacting[row] else reference[row],
            limited or not reacting[row],
        )
        scene = (solids[worlds[row]], holders[row])
        asked = BodyRequest(row, targets[row], weights[row], beneath, reacting[row], kept, *scene)
        frames = Frames(g2[row], g1[row], given[row], t2[row], t1[row], a2[row], a1[row])
        for group in range(GROUPS):
            moves[0, group]["blocked"] = moves[1, group]["blocked"] = was_blocked[row, group]
            moves[0, group]["pressing"] = moves[1, group]["pressing"] = pressed[row, group]
            moves[0, group]["travel"] = 0.0
        # In one long time step an arm would penetrate deep into what it rests on, and chatter.
        fine = step_body(model, asked, frames, dt, moves[0], answers[row], work) and count > 1
        if fine:
            _substeps(model, asked, frames, dt, count, moves[1], poses[5:], work)
            _copy(poses[11 + (count + 1) % 3], answers[row])
        for group in range(GROUPS):
            blocked[row, group] = moves[int(fine), group]["blocked"]
            pressing[row, group] = moves[int(fine), group]["pressing"]
            leapt[row, group] = moves[0, group]["leapt"]
        for k in range(2):
            far = moves[0, k]["error"] > _STUCK
            rate = blocked[row, k] / _DRAWING if far else -1.0 / _EXTENDING
            detours[row, k] = clamp(was_drawn[row, k] + dt * rate, 0.0, 1.0)


@helper
def _substeps(
    model: Bodies,
    asked: BodyRequest,
    frames: Frames,
    dt: float,
    count: int,
    moves: Records,
    poses: Floats,
    work: Buffers,
) -> None:
    """Solve a frame in substeps. The (9, J, 7) `poses` are three ring buffers of three poses."""
    given, targets, answers = poses[:3], poses[3:6], poses[6:]
    _between(frames.given1, frames.given2, 1.0 / count, given[0])
    _between(frames.target1, frames.target2, 1.0 / count, targets[0])
    _between(frames.answer1, frames.answer2, 1.0 / count, answers[0])
    _copy(frames.given1, given[1])
    _copy(frames.target1, targets[1])
    _copy(frames.answer1, answers[1])
    for step in range(count):
        a, b, c = step % 3, (step + 1) % 3, (step + 2) % 3
        _between(frames.given1, frames.given, (step + 1) / count, given[c])
        _between(frames.target1, asked.target, (step + 1) / count, targets[c])
        _copy(targets[c], answers[c])
        part = Frames(given[a], given[b], given[c], targets[a], targets[b], answers[a], answers[b])
        own = BodyRequest(asked.row, targets[c], *asked[2:])
        step_body(model, own, part, dt / count, moves, answers[c], work)


@kernel
def _between(first: Floats, second: Floats, share: float, out: Floats) -> None:
    for joint in range(len(out)):
        blend_joint(first[joint], second[joint], share, out[joint])


@helper
def _copy(pose: Floats, out: Floats) -> None:
    for joint in range(len(out)):
        for k in range(7):
            out[joint, k] = pose[joint, k]
