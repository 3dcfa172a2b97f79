"""Carries out the offsets of posture effectors by whole-body IK."""

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body import rotations as rot
from cosim.body.masks import mask
from cosim.body.pose import Pose, hang_all
from cosim.body.rig import SIDES
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    X,
    along,
    clamp,
    ease,
    from_rotvec,
    inverse,
    mul,
    norm,
    origin,
    place,
    quat,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    unit,
    vec,
)
from cosim.core.constraints import QUIET, SLIGHT, Constraint
from cosim.core.context import Context
from cosim.ik.goals import CHEST, ENDS, HEAD, Goals
from cosim.ik.layout import layout_of
from cosim.ik.whole_body import solve_body
from cosim.jit import helper, kernel
from cosim.mmus.hands import arm_joints
from cosim.scene.keep_out import keep_out
from dacs.mmus.stance import aim_legs
from dacs.nodes.node import PostureEffector
from dacs.nodes.physique import facing, level, physique_of
from dacs.signals import posture_motor

_PARTS = ("legs", "trunk", "head")
_IDLE = 0.2  # a movement of this size brings no arm into anything
_DANGLE = 0.8  # how far a hanging arm stays upright


def parts_of(effector: PostureEffector) -> Floats:
    """Return 1 for each part that an effector takes, and then the weight of its claims."""
    return np.array([*np.isin(_PARTS, effector.parts), 1.0 if effector.interrupts else QUIET])


class Postures:
    """Adds up the offsets of one family, and poses a batch with them."""

    def __init__(self, context: Context) -> None:
        rig = context.rig
        self._context, self._bodies = context, physique_of(rig)
        self._sum, self._parts = np.zeros(len(rig), posture_motor(1)), np.zeros((len(rig), 3))
        self._goals, self._world = Goals(len(rig)), np.empty(rig.stance.data.shape[1:])
        # The joints of each of _PARTS, and then of each arm.
        self._masks = np.zeros((5, len(rig.skeleton.names)))
        self._masks[0] = mask(rig, "lower_body")
        for k, role in ((1, "chest"), (2, "head")):
            self._masks[k, Constraint(role, rotation=rot.IDENTITY).joints(rig)] = 1.0
        for k, side in enumerate(SIDES):
            self._masks[3 + k, [rig.joint(name) for name in arm_joints(rig, side)]] = 1.0

    def add(self, motors: Records, parts: Floats, gain: float) -> None:
        """Add (A,) motors with their offsets multiplied by a gain. `parts` is from `parts_of`."""
        _add(motors, parts, gain, self._sum, self._parts)

    def apply(self, pose: Pose, claims: Floats) -> None:
        """Pose all rows in place with what was added, raise their (A, J) claims, and reset."""
        context, rig = self._context, self._context.rig
        limbs, goals, moved = layout_of(rig).limbs, self._goals, np.zeros((len(rig), 4, 2))
        own = (self._sum, self._parts, self._bodies, limbs, rig.sites, self._masks)
        hung = (rig.skeleton.parents, self._world, pose.data)
        has_hands = _aim(*own, *hung, goals.data, claims, moved)
        solve_body(rig, pose, goals)
        if has_hands:
            _aim_hands(self._sum, limbs, *hung, goals.data)
            solve_body(rig, pose, goals)
        keep_out(rig, pose, moved, context.scene.solids, context.worlds, context.holders, True)
        _clear(
            self._sum["claim"], self._sum.view(float).reshape(len(rig), -1), self._parts, goals.data
        )


@kernel
def _add(motors: Records, parts: Floats, gain: float, sums: Records, taken: Floats) -> None:
    for row in range(len(motors)):
        motor, total = motors[row], sums[row]
        if not motor["claim"]:
            continue
        total["claim"] = max(total["claim"], parts[3])
        for k in range(3):
            taken[row, k] = max(taken[row, k], parts[k])
            total["shift"][k] += gain * motor["shift"][k]
            store(total["bends"][k], along(vec(total["bends"][k]), vec(motor["bends"][k]), gain))
        for side in range(2):
            total["swings"][side] += gain * motor["swings"][side]
            for k in range(4):
                total["feet"][side, k] += gain * motor["feet"][side, k]
            if gain * motor["hands"][side, 4] > total["hands"][side, 4]:
                store(total["hands"][side], motor["hands"][side])
                total["hands"][side, 4] = min(gain * motor["hands"][side, 4], 1.0)


@kernel
def _aim(
    sums: Records,
    parts: Floats,
    bodies: Records,
    limbs: Records,
    sites: Records,
    masks: Floats,
    parents: Ints,
    world: Floats,
    poses: Floats,
    goals: Floats,
    claims: Floats,
    moved: Floats,
) -> bool:
    """Write the goals of legs, trunk and head, and all claims. Say whether any hand has a goal."""
    has_hands = False
    for row in range(len(sums)):
        total, body, own = sums[row], bodies[row], goals[row]
        if not total["claim"]:
            continue
        hang_all(poses[row], parents, world)
        pelvis = from_rotvec(vec(total["bends"][0]))
        chest = mul(from_rotvec(vec(total["bends"][1])), pelvis)
        if parts[row, 0]:
            aim_legs(total, body, limbs[row], sites[row], world, pelvis, own)
        if parts[row, 1] or parts[row, 2]:
            turned = mul(quat(world[body["chest"]]), quat(body["chest_frame"]))
            store(own[CHEST], (*mul(chest, turned), *ZERO, 0.0, 1.0))
        if parts[row, 2]:
            turned = mul(chest, mul(quat(world[body["head"]]), quat(body["head_frame"])))
            store(own[HEAD], (*mul(from_rotvec(vec(total["bends"][2])), turned), *ZERO, 0.0, 1.0))
        size = 5.0 * norm(to_rotvec(chest)) + 10.0 * norm(vec(total["shift"]))
        for k in range(2):
            hand, foot = total["hands"][k, 4], norm(vec(total["feet"][k]))
            has_hands |= hand > 0.0
            if parts[row, 1]:
                _dangle(body, world, poses[row], k, chest, total["swings"][k])
            moved[row, k, 0] = max(
                hand, clamp(0.25 * (size - _IDLE) + 2.0 * foot, 0.0, 1.0) * parts[row, 1]
            )
            moved[row, 2 + k, 0], moved[row, 2 + k, 1] = min(2.0 * total["feet"][k, 1], 1.0), 1.0
            _claim(
                claims[row], masks[3 + k], total["claim"] if hand > 0.0 else SLIGHT * parts[row, 1]
            )
        for k in range(3):
            _claim(claims[row], masks[k], parts[row, k] * total["claim"])
    return has_hands


@helper
def _dangle(
    body: Record, world: Floats, local: Floats, side: int, chest: Quat, swing: float
) -> None:
    """Turn a hanging arm against the chest's tilt."""
    shoulder = world[body["shoulder"][side]]
    hangs = ease((unit(sub(origin(shoulder), origin(world[body["elbow"][side]])))[1] - 0.6) / 0.3)
    turn: Vec = along(
        scale(level(to_rotvec(chest)), -_DANGLE), rotate(facing(body, world), X), -swing
    )
    own, joint = rotate(inverse(quat(shoulder)), scale(turn, hangs)), local[body["shoulder"][side]]
    store(joint, mul(quat(joint), from_rotvec(own)))


@helper
def _claim(claims: Floats, joints: Floats, weight: float) -> None:
    for joint in range(len(joints) if weight else 0):
        claims[joint] = max(claims[joint], weight * joints[joint])


@kernel
def _aim_hands(
    sums: Records, limbs: Records, parents: Ints, world: Floats, poses: Floats, goals: Floats
) -> None:
    for row in range(len(sums)):
        if sums[row]["claim"]:
            goals[row] = 0.0
        if not (sums[row]["hands"][0, 4] or sums[row]["hands"][1, 4]):
            continue
        hang_all(poses[row], parents, world)
        for k in range(2):
            hand = sums[row]["hands"][k]
            point = place(world[int(hand[3])], vec(hand))
            turned = mul(quat(world[limbs[row, k]["tip"]]), quat(limbs[row, k]["end_frame"]))
            store(goals[row, ENDS + k], (*turned, *point, hand[4], hand[5]))


@kernel
def _clear(claims: Floats, sums: Floats, parts: Floats, goals: Floats) -> None:
    for row in range(len(claims)):
        if claims[row]:
            sums[row], parts[row], goals[row] = 0.0, 0.0, 0.0
