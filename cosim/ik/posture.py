"""Applies whole-body posture offsets by IK: pelvis, trunk, head, feet and hands."""

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.pose import Pose, batch_kinematics
from cosim.body.rig import Rig
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    X,
    Y,
    Z,
    about,
    add,
    along,
    clamp,
    ease,
    from_rotvec,
    inverse,
    level,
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
    twist,
    unit,
    vec,
)
from cosim.ik.goals import (
    CHEST,
    ENDS,
    HEAD,
    MIDDLES,
    PLACED,
    TURNED,
    Goals,
    blend_position,
    blend_rotation,
)
from cosim.ik.layout import layout_of
from cosim.ik.stance import aim_legs
from cosim.ik.whole_body import SOFTNESS, solve_body
from cosim.jit import helper, kernel, threaded_kernel
from cosim.threads import by_rows

POSTURE = record(
    active=float,  # 1 where the record applies, otherwise 0
    parts=3,  # 1 for each that it moves, of the legs, the trunk and the head
    shift=3,  # of the pelvis, in the world [m]
    bends=(3, 3),  # world rotation vectors for pelvis, chest and head, each added to the last
    feet=(2, 4),  # each foot's shift in the world [m], and how far its toes go down [rad]
    # For each wrist: a point in a joint's space [m], that joint, a weight, and a weight for the
    # hand's rotation.
    hands=(2, 6),
    swings=2,  # how far each hanging arm swings forward [rad]
    travel=3,  # of the whole body, feet included [m]
    palms=(2, 4),  # each hand's anatomical frame in that joint's space; zero keeps its rotation
    shrugs=2,  # how far each clavicle is raised [rad]
)
_IDLE = 0.2  # a movement this small cannot make an arm collide
_PROTRACTION = 0.45  # of a clavicle, in a reach across the chest [rad]; an estimate
_DANGLE = 0.8  # how far a hanging arm stays upright


def shift_posture(rig: Rig, pose: Pose, postures: Records, taken: Floats, weights: Floats) -> None:
    """Sum several layers of posture offsets and solve for them together, in place.

    Args:
        rig: The bodies.
        pose: Their poses.
        postures: (L, A) POSTURE records. A later layer's hand goal is blended over an earlier
            one's.
        taken: (A, 2) how far each hand is released from its world goal.
        weights: (A, 4, 2) each limb's position and rotation goal weights. They are raised for the
            limbs that now need depenetration.
    """
    layout, trunk, arms = layout_of(rig), Goals(len(rig)), Goals(len(rig))
    own = (postures, np.zeros(len(rig), POSTURE), taken, layout.bodies, rig.segments)

    def kinematics() -> tuple[Records, Ints, Floats, Floats]:
        return layout.limbs, layout.parents, np.empty(pose.data.shape[1:]), pose.data

    def aim(rows: slice) -> bool:
        return _aim_trunk(
            *own, *kinematics(), trunk.data, arms.data, weights, (rows.start, rows.stop)
        )

    has_hands = any(by_rows(aim, len(rig)))
    solve_body(rig, pose, trunk)
    if has_hands:
        # A hand's goal may lie on the trunk, so it is known only now.
        _aim_hands(postures, *kinematics(), arms.data, weights)
        solve_body(rig, pose, arms, softness=SOFTNESS)


@helper
def _add(posture: Record, total: Record) -> None:
    total["active"] = 1.0
    store(total["shift"], add(vec(total["shift"]), vec(posture["shift"])))
    store(total["travel"], add(vec(total["travel"]), vec(posture["travel"])))
    for k in range(3):
        total["parts"][k] = max(total["parts"][k], posture["parts"][k])
        store(total["bends"][k], add(vec(total["bends"][k]), vec(posture["bends"][k])))
    for side in range(2):
        total["swings"][side] += posture["swings"][side]
        total["shrugs"][side] += posture["shrugs"][side]
        total["hands"][side, 4] = max(total["hands"][side, 4], posture["hands"][side, 4])
        for k in range(4):
            total["feet"][side, k] += posture["feet"][side, k]


@threaded_kernel
def _aim_trunk(
    postures: Records,
    sums: Records,
    taken: Floats,
    bodies: Records,
    segments: Records,
    limbs: Records,
    parents: Ints,
    world: Floats,
    poses: Floats,
    goals: Floats,
    arms: Floats,
    weights: Floats,
    span: tuple[int, int],
) -> bool:
    """Write the goals of legs, trunk, head and pinned hands. Return whether hands have any."""
    has_hands = False
    for row in range(span[0], span[1]):
        total, body, own, local = sums[row], bodies[row], goals[row], poses[row]
        for layer in range(len(postures)):
            if postures[layer, row]["active"]:
                _add(postures[layer, row], total)
        if not total["active"]:
            continue
        batch_kinematics(local, parents, world)
        for k in range(2):
            limb = limbs[row, k]
            hand = mul(quat(world[limb["tip"]]), quat(limb["end_frame"]))
            kept = 1.0 - taken[row, k]
            pins = (weights[row, k, 0] * kept, weights[row, k, 1] * kept)
            store(arms[row, ENDS + k], (*hand, *origin(world[limb["end"]]), *pins))
            weights[row, 2 + k, 1] = 1.0
            has_hands |= max(pins[0], pins[1], total["hands"][k, 4]) > 0.0
        if vec(total["travel"]) != ZERO:
            store(local[0, 4:], add(origin(local[0]), vec(total["travel"])))
            batch_kinematics(local, parents, world)
        pelvis = from_rotvec(vec(total["bends"][0]))
        if total["parts"][0]:
            aim_legs(total, body, limbs[row], segments[row], world, pelvis, own)
        chest = _aim_spine(total, body, world, pelvis, own)
        size = 5.0 * norm(to_rotvec(chest)) + 10.0 * norm(vec(total["shift"]))
        for k in range(2):
            if total["shrugs"][k] != 0.0 and limbs[row, k]["clavicle"] >= 0:
                _shrug(limbs[row, k], world, local, total["shrugs"][k])
            if total["parts"][1]:
                _dangle(body, limbs[row, k], world, local, chest, total["swings"][k])
                swung = 0.25 * (size - _IDLE) + 2.0 * norm(vec(total["feet"][k]))
                weights[row, k, 0] = max(weights[row, k, 0], clamp(swung, 0.0, 1.0))
            weights[row, 2 + k, 0] = max(
                weights[row, 2 + k, 0], min(2.0 * total["feet"][k, 1], 1.0)
            )
    return has_hands


@helper
def _aim_spine(total: Record, body: Record, world: Floats, pelvis: Quat, goals: Floats) -> Quat:
    """Write the goals of chest and head, and return the chest's rotation."""
    chest = mul(from_rotvec(vec(total["bends"][1])), pelvis)
    if total["parts"][1] or total["parts"][2]:
        turned = mul(quat(world[body["chest"]]), quat(body["chest_frame"]))
        store(goals[CHEST], (*mul(chest, turned), *ZERO, 0.0, 1.0))
    if total["parts"][2]:
        turned = mul(chest, mul(quat(world[body["head"]]), quat(body["head_frame"])))
        store(goals[HEAD], (*mul(from_rotvec(vec(total["bends"][2])), turned), *ZERO, 0.0, 1.0))
    return chest


@helper
def _shrug(arm: Record, world: Floats, local: Floats, angle: float) -> None:
    """Elevate a clavicle, and counter-rotate the arm so that it keeps its direction."""
    ahead = rotate(mul(quat(world[arm["base"]]), quat(arm["base_frame"])), Z)
    for joint, turn in ((arm["clavicle"], angle), (arm["root"], -angle)):
        axis = rotate(inverse(quat(world[joint])), ahead)
        store(local[joint], mul(quat(local[joint]), about(axis, arm["side"] * turn)))


@helper
def _dangle(
    body: Record, arm: Record, world: Floats, local: Floats, chest: Quat, swing: float
) -> None:
    """Counter-rotate a hanging arm against the chest's tilt."""
    shoulder, joint = world[arm["root"]], local[arm["root"]]
    hangs = ease((unit(sub(origin(shoulder), origin(world[arm["middle"]])))[1] - 0.6) / 0.3)
    heading = about(Y, twist(mul(quat(world[body["pelvis"]]), quat(body["pelvis_frame"]))))
    turn: Vec = along(scale(level(to_rotvec(chest)), -_DANGLE), rotate(heading, X), -swing)
    own = rotate(inverse(quat(shoulder)), scale(turn, hangs))
    store(joint, mul(quat(joint), from_rotvec(own)))


@kernel
def _aim_hands(
    postures: Records,
    limbs: Records,
    parents: Ints,
    world: Floats,
    poses: Floats,
    goals: Floats,
    weights: Floats,
) -> None:
    for row in range(len(poses)):
        hung = False
        for index in range(2 * len(postures)):
            posture, k = postures[index // 2, row], index % 2
            hand, goal, limb = posture["hands"][k], goals[row, ENDS + k], limbs[row, k]
            if not (posture["active"] and hand[4] > 0.0):
                continue
            if not hung:
                batch_kinematics(poses[row], parents, world)
            hung, weights[row, k, 0] = True, max(weights[row, k, 0], hand[4])
            blend_position(goal, place(world[int(hand[3])], vec(hand)), hand[4])
            _reach_across(limb, world, poses[row], goal, goals[row, MIDDLES + k], hand[4])
            goal[TURNED] *= 1.0 - hand[4]
            if hand[5] > 0.0:
                turned = mul(quat(world[limb["tip"]]), quat(limb["end_frame"]))
                if quat(posture["palms"][k]) != (0.0, 0.0, 0.0, 0.0):
                    turned = mul(quat(world[int(hand[3])]), quat(posture["palms"][k]))
                blend_rotation(goal, turned, min(hand[5], goal[PLACED]))


@helper
def _reach_across(
    arm: Record, world: Floats, local: Floats, goal: Floats, hint: Floats, weight: float
) -> None:
    """Bring shoulder and elbow forward as a hand nears the other shoulder, to clear the chest."""
    chest, shoulder = (
        mul(quat(world[arm["base"]]), quat(arm["base_frame"])),
        origin(world[arm["root"]]),
    )
    x, y, _ = rotate(inverse(chest), sub(origin(goal), shoulder))
    bone = norm(sub(origin(world[arm["middle"]]), shoulder))
    across = ease((-arm["side"] * x / bone - 0.55) / 0.3) * ease((y / bone + 0.75) / 0.25)
    if across > 0.0:
        pole = add(shoulder, rotate(chest, scale((0.0, -0.5, 0.85), bone)))
        blend_position(hint, pole, across * weight)
    joint = arm["clavicle"]
    if across > 0.0 and joint >= 0:
        up = rotate(mul(inverse(quat(world[joint])), chest), Y)
        turn = about(up, -arm["side"] * _PROTRACTION * across * weight)
        store(local[joint], mul(quat(local[joint]), turn))
