"""One avatar's step of the warm-started solve: the root, the trunk, the legs and the arms.

Each group tracks its target from its previous solution, then is depenetrated and clamped to its
joint limits.
"""

from typing import NamedTuple

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.pose import forward_kinematics
from cosim.body.scalar import ZERO, ease, inverse, mul, norm, quat, slerp, store, to_rotvec
from cosim.core.solver_bodies import Bodies
from cosim.ik.contact_limits import absorb, bound_push
from cosim.ik.joint_groups import GROUPS, TRUNK, differ
from cosim.ik.joint_limits import limit_arm
from cosim.ik.knees import brake_knee
from cosim.ik.layout import span_kinematics
from cosim.ik.ranges import LEG_RANGES, TRUNK_RANGES, is_well_inside, turn_of, turn_to, within
from cosim.ik.root import is_same, replant, track_root
from cosim.ik.tracking import ACCELERATION, Frames, track
from cosim.jit import helper, kernel
from cosim.scene.depenetration import FADING_IN, LOOSE, clear_limb, place_capsules
from cosim.scene.penetration import SKIN, STRIDE, Collider, depth_in_body, depth_in_scene, sweep

_PRESSING_IN, _EASING_OFF = 0.03, 0.1  # [s]
# Each group's factor on the acceleration limit. A leg has to compensate for the root's
# acceleration, or its foot would drag, and the trunk swings the hands further than the head.
_SHARES = (1.0, 1.0, 1.4, 1.4, 0.7)
_BESIDE_LAG = 0.4  # a further factor while the root or the trunk lags, since accelerations add up


class BodyRequest(NamedTuple):
    """One avatar's row of a `SolveRequest`, with the nearby objects and its holder id."""

    row: int
    target: Floats
    weights: Floats
    reference: Floats
    reacting: bool
    limited: bool
    solids: Records
    holder: int


class Buffers(NamedTuple):
    """Scratch buffers: (J, 7) poses, and two sets of (S, 8) capsules."""

    world: Floats
    other: Floats
    tracked: Floats
    between: Floats
    replanted: Floats
    capsules: Floats


@kernel
def step_body(
    model: Bodies,
    asked: BodyRequest,
    frames: Frames,
    dt: float,
    moves: Records,
    pose: Floats,
    work: Buffers,
) -> bool:
    """Solve one avatar's (J, 7) target in place, and say whether a contact or limit moved it.

    Its (GROUPS,) MOVE records are updated. A `dt` of 0 solves without a warm start.
    """
    hung = pushed = lags = leapt = False
    if dt > 0.0:
        lags, leapt = track_root(frames, model.levers[asked.row, 0], dt, pose[0])
        frames = _replanted(model, asked, frames, pose, work)
    for group in range(GROUPS - 1, -1, -1):
        joints, move = model.order[model.spans[group, 0] : model.spans[group, 1]], moves[group]
        levers, moved = model.levers[asked.row], False
        if dt > 0.0:
            share = _SHARES[group] * (_BESIDE_LAG if lags and not 2 <= group < TRUNK else 1.0)
            move["acceleration"] = ACCELERATION * share
            moved = track(joints, levers, frames, group, dt, move, pose)
            move["leapt"] |= leapt and group == TRUNK
            lags |= group == TRUNK and moved and differ(joints, asked.target, pose)
            if moved and 2 <= group < TRUNK and not _is_injured(model, joints):
                brake_knee(model.limbs[asked.row, group], model.stance[asked.row], frames, dt, pose)
        moved = moved or ((asked.reacting or dt == 0.0) and differ(joints, asked.reference, pose))
        move["blocked"], move["touching"], was = 0, 0, move["pressing"]
        move["pressing"] = max(was - dt / _EASING_OFF, 0.0)
        if not (moved or (group < TRUNK and asked.weights[group, 0] > 0.0)):
            continue
        if not hung:
            _trunk_kinematics(model, pose, work.world)
        for j in joints:
            store(work.tracked[j], quat(pose[j]))
        hung = True
        _constrain(model, asked, group, moved, frames, move, pose, work)
        if dt > 0.0 and differ(joints, work.tracked, pose):
            if bound_push(joints, levers, move, model.ends, dt, frames, work.tracked, pose):
                pushed = True
                if move["touching"]:
                    move["pressing"] = min(was + dt / _PRESSING_IN, 1.0)
            hung = hung and group < 2
    return pushed


@helper
def _replanted(
    model: Bodies, asked: BodyRequest, past: Frames, pose: Floats, work: Buffers
) -> Frames:
    """Re-solve the legs of this and the last target for their solved roots, keeping the feet."""
    body = (model.bodies[asked.row], model.limbs[asked.row], model.parents, model.order)
    worlds, target1 = (work.world, work.other), past.target1
    if not is_same(pose[0], asked.target[0]):
        replant(*body, asked.target, pose, worlds)
    if not is_same(past.answer1[0], target1[0]):
        for joint in range(len(pose)):
            store(work.replanted[joint], target1[joint] if joint else past.answer1[0])
        replant(*body, target1, work.replanted, worlds)
        target1 = work.replanted
    return Frames(*past[:4], target1, past.answer2, past.answer1)


@helper
def _constrain(
    model: Bodies,
    asked: BodyRequest,
    group: int,
    moved: bool,
    past: Frames,
    move: Record,
    pose: Floats,
    work: Buffers,
) -> None:
    """Apply depenetration and joint limits to one group."""
    row, (first, after) = asked.row, model.spans[group]
    if group < TRUNK:
        limb, segments = model.limbs[row, group], model.segments[row]
        own = Collider(limb, segments, model.bones[group], asked.solids, asked.holder)
        if group < 2 and model.colliding[group] and len(own.solids) and move["travel"] > STRIDE:
            poses = (past.answer1, pose, asked.reference)
            sweep(own, model.parents, model.order, poses, work.world, work.between)
        span_kinematics(pose, model.parents, model.order, first, after, work.world)
        if model.colliding[group] and _collide(model, asked, own, group, moved, move, pose, work):
            if model.ends and move["travel"] > 0.0:
                absorb(model.order[first:after], past, work.tracked, pose)
            span_kinematics(pose, model.parents, model.order, first, after, work.world)
    if moved and asked.limited and group < 2:
        held = asked.weights[group, 0] * model.colliding[group]
        arm = (model.arms[row, group], model.bodies[row], model.limbs[row, group])
        skeleton, worlds = (model.parents, model.order), (work.world, work.other)
        limit_arm(*arm, *skeleton, held, asked.reacting, asked.reference, pose, *worlds)
    elif moved and asked.limited:
        _limit_joints(model, asked, group, pose, work)
    for injury in range(len(model.injuries)):
        _hold_back(model, injury, model.order[first:after], model.stance[row], pose)


@helper
def _collide(
    model: Bodies,
    asked: BodyRequest,
    own: Collider,
    group: int,
    moved: bool,
    move: Record,
    pose: Floats,
    work: Buffers,
) -> bool:
    """Depenetrate a limb, and say whether it was needed. Record if an object blocks an arm.

    The reference pose's penetration depth is allowed; for an arm, less as its IK weight rises.
    """
    weight, is_arm = ease(FADING_IN * asked.weights[group, 0]), group < 2
    if weight == 0.0 and not is_arm:
        return False
    slack, inside, capsules = LOOSE * (1.0 - weight), 0.0, work.capsules[0, :0]
    if weight > 0.0 or asked.reacting:
        met = place_capsules(own.segments, model.meets[group], work.world, work.capsules[0])
        capsules = work.capsules[0, :met]
        inside = depth_in_body(own, work.world, capsules)
    depth, touches = depth_in_scene(own, work.world)
    move["touching"] = touches
    if inside == 0.0 and not touches:
        return False
    in_body, in_scene, free = slack, slack, 1.0 - weight * is_arm
    allowed = _depths(model, own, group, asked.reference, work) if free > 0.0 else (0.0, 0.0)
    if not is_arm:
        in_scene += 2.0 * allowed[1]  # deep inside an object, the exit direction is ambiguous
    if is_arm and moved and asked.reacting and inside > free * allowed[0]:
        in_body, weight = free * allowed[0], 1.0
    if is_arm and moved and depth > free * allowed[1]:
        in_scene, weight = free * allowed[1], 1.0
        move["blocked"] = _depths(model, own, group, asked.target, work)[1] <= in_scene + SKIN
    if weight == 0.0 or (inside <= in_body and not touches):
        return False
    style = (model.ends, asked.weights[group, 1], weight, (in_body, in_scene), move["travel"] > 0.0)
    clear_limb(own, model.parents, model.order, pose, work.world, capsules, *style)
    return True


@kernel
def _depths(
    model: Bodies, own: Collider, group: int, pose: Floats, work: Buffers
) -> tuple[float, float]:
    """Return a limb's penetration depths into the body and into objects [m], in another pose."""
    _trunk_kinematics(model, pose, work.other)
    span_kinematics(
        pose, model.parents, model.order, own.limb["first"], own.limb["last"], work.other
    )
    met = place_capsules(own.segments, model.meets[group], work.other, work.capsules[1])
    inside = depth_in_body(own, work.other, work.capsules[1, :met])
    return inside, depth_in_scene(own, work.other)[0]


@helper
def _limit_joints(
    model: Bodies, asked: BodyRequest, group: int, pose: Floats, work: Buffers
) -> None:
    """Clamp the trunk or a leg to its joint limits, parents first."""
    first = 0 if group == TRUNK else TRUNK_RANGES + LEG_RANGES * (group - 2)
    parents, order, (start, end) = model.parents, model.order, model.spans[group]
    for k in range(first, first + (TRUNK_RANGES if group == TRUNK else LEG_RANGES)):
        joint = model.ranges[asked.row, k]
        turn = turn_of(joint, work.world)
        if is_well_inside(turn, joint["low"], joint["high"]):
            continue
        angles = to_rotvec(turn)
        if within(joint, angles, ZERO) == angles:
            continue
        _trunk_kinematics(model, asked.reference, work.other)
        span_kinematics(asked.reference, parents, order, start, end, work.other)
        allowed = within(joint, angles, to_rotvec(turn_of(joint, work.other)))
        if allowed != angles:
            turn_to(joint, order, allowed, pose, work.world)
            span_kinematics(pose, parents, order, start, end, work.world)


@helper
def _is_injured(model: Bodies, joints: Ints) -> bool:
    found = False
    for injury in range(len(model.injuries)):
        for j in joints:
            found |= model.injured[injury, j]
    return found


@helper
def _hold_back(model: Bodies, injury: int, joints: Ints, stance: Floats, pose: Floats) -> None:
    total = 0.0
    for j in joints:
        if model.injured[injury, j]:
            total += norm(to_rotvec(mul(inverse(quat(stance[j])), quat(pose[j]))))
    for j in joints:
        if model.injured[injury, j] and total > model.injuries[injury] + 1e-9:
            store(pose[j], slerp(quat(stance[j]), quat(pose[j]), model.injuries[injury] / total))


@helper
def _trunk_kinematics(model: Bodies, pose: Floats, world: Floats) -> None:
    for joint in model.carriers:
        forward_kinematics(pose, model.parents[joint], joint, world)
