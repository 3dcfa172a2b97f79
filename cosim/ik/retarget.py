"""Retargets motion from one skeleton to another.

Every rig's stance is the same body shape, whatever its zero pose. So each joint gets the same
world-space rotation from its stance as its counterpart. Root motion is scaled by leg length, and IK
keeps the feet on the scaled footprints.
"""

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.axes import middle
from cosim.body.clip import Clip
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import IDENTITY, inverse, mul, normalised, quat, slerp, store
from cosim.errors import InputError
from cosim.ik.goals import Goals
from cosim.ik.whole_body import solve_body
from cosim.jit import kernel


def retarget(source: Rig, pose: Pose, target: Rig) -> Pose:
    """Retarget poses from one rig to another. A rig with one body is broadcast to all rows."""
    count = len(pose)
    if pose.data.shape[1:] != source.stance.data.shape[1:]:
        raise InputError("the pose is not of the source's body")
    if {len(source), len(target)} - {1, count}:
        raise InputError(f"{count} poses need rigs of 1 or {count} bodies")
    world = source.to_world(pose)
    rest = source.to_world(source.stance)
    stance = target.to_world(target.stance)
    turns = rot.multiply(world.rotations, rot.inverse(rest.rotations))
    bodies = target if len(target) == count else target[np.zeros(count, dtype=int)]
    result, buffer = bodies.stance.copy(), np.empty((stance.data.shape[1], 4))
    pairs, shares = _counterparts(source, target)
    _turn(pairs, shares, target.skeleton.parents, turns, stance.data, result.data, buffer)

    theirs, ours = dict(source.roles), dict(target.roles)
    floors = [middle(rest, theirs, "ankle") * rot.UP, middle(stance, ours, "ankle") * rot.UP]
    legs = [middle(rest, theirs, "hip") - floors[0], middle(stance, ours, "hip") - floors[1]]
    ratio = legs[1][:, 1:2] / legs[0][:, 1:2]

    def scaled(points: Floats) -> Floats:
        return np.asarray(ratio * (points - floors[0]) + floors[1])

    moved = bodies.to_world(result)
    result.translations[:, 0] += scaled(middle(world, theirs, "hip")) - middle(moved, ours, "hip")
    goals = Goals(count)
    for role in (f"{side}_ankle" for side in SIDES):
        # The stance offset rotates with the foot, so it does not make a planted foot slide.
        apart = stance.positions[:, ours[role]] - scaled(rest.positions[:, theirs[role]])
        place = scaled(world.positions[:, theirs[role]])
        goals.add(role, place + rot.rotate(turns[:, theirs[role]], apart))
    solve_body(bodies, result, goals)
    return result


def retarget_clip(clip: Clip, target: Rig) -> Clip:
    """Retarget a clip to the first body of another rig."""
    body = target[0]
    return Clip(body, retarget(clip.rig, clip.frames, body), clip.fps)


def _counterparts(source: Rig, target: Rig) -> tuple[Ints, Floats]:
    """Return (J, 2) the source joints to interpolate for each joint, or -1, and (J,) weights."""
    count = len(target.skeleton.names)
    pairs, shares = np.full((count, 2), -1), np.zeros(count)
    pairs[target.skeleton.lineage(target.joint("pelvis"))] = source.joint("pelvis")
    for lower, upper in (("pelvis", "chest"), ("chest", "head")):
        theirs, ours = (_stretch(rig, lower, upper) for rig in (source, target))
        places = np.linspace(0, len(theirs) - 1, len(ours))
        for joint, place in zip(ours[1:], places[1:], strict=True):
            pairs[joint] = (theirs[int(place)], theirs[int(np.ceil(place))])
            shares[joint] = place % 1
    for role in target.roles.keys() & source.roles.keys() - {"neck"}:
        joint = source.frame(role)[0] if role.endswith("wrist") else source.joint(role)
        pairs[target.joint(role)], shares[target.joint(role)] = joint, 0.0
    return pairs, shares


def _stretch(rig: Rig, lower: str, upper: str) -> list[int]:
    """Return the chain of joints from one role to another."""
    known = rig.skeleton.lineage(rig.joint(lower))
    return known[-1:] + [j for j in rig.skeleton.lineage(rig.joint(upper)) if j not in known]


@kernel
def _turn(
    pairs: Ints,
    shares: Floats,
    parents: Ints,
    turns: Floats,
    stance: Floats,
    poses: Floats,
    world: Floats,
) -> None:
    for row in range(len(poses)):
        for joint in range(len(parents)):
            above = quat(world[parents[joint]]) if joint else IDENTITY
            if pairs[joint, 0] >= 0:
                first, second = quat(turns[row, pairs[joint, 0]]), quat(turns[row, pairs[joint, 1]])
                rest = quat(stance[row % len(stance), joint])
                turned = mul(slerp(first, second, shares[joint]), rest)
                store(poses[row, joint], normalised(mul(inverse(above), turned)))
            store(world[joint], mul(above, quat(poses[row, joint])))
