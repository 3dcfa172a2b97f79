"""Puts the wrists of a batch of poses on targets in the world."""

import math

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body import arm as arms
from cosim.body.arm import FREEDOMS, Posture
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.scalar import Quat, about, mul, origin, place, quat, store, unit, vec
from cosim.ik.arm import orient_hand, reach, turned
from cosim.jit import helper, kernel

_EASY_PRONATION = math.radians(55)


def place_hand(
    rig: Rig, pose: Pose, side: str, position: Floats, rotation: Floats | None, weight: Floats
) -> None:
    """Move one arm of every row, in place. An unreachable target is approached.

    Args:
        rig: The bodies.
        pose: Their poses, which also give the elbow's direction.
        side: "left" or "right".
        position: (A, 3) where the wrist should be [m].
        rotation: (A, 4) the hand's anatomical frame, or None to leave the wrist as it is.
        weight: (A,) how much of the way to go.
    """
    arm = rig.arm(side)
    line = np.array(rig.skeleton.lineage(arm["hand"][0]))
    frames = np.empty((0, 4)) if rotation is None else rotation
    scratch = np.empty(pose.data.shape[1:]), np.empty(FREEDOMS)
    _place_hands(arm, line, pose.data, position, frames, weight, *scratch)


@kernel
def _place_hands(
    records: Records,
    line: Ints,
    poses: Floats,
    positions: Floats,
    frames: Floats,
    weights: Floats,
    world: Floats,
    offset: Floats,
) -> None:
    for row in range(len(poses)):
        if weights[row] <= 0.0:
            continue
        arm, local = records[row], poses[row]
        store(world[line[0]], local[line[0]])
        for k in range(1, len(line)):
            parent, own = world[line[k - 1]], local[line[k]]
            store(world[line[k]], mul(quat(parent), quat(own)) + place(parent, origin(own)))
        space = arms.space_of(arm, world)
        start = arms.read_posture(arm, space, world)
        end = reach(arm, start, arms.point_in(space, vec(positions[row])))
        if len(frames):
            end = _turn_hand(arm, end, arms.frame_in(space, quat(frames[row])))
        arms.write_offset(start, end, offset)
        after = arms.chain_of(arms.shifted(start, offset, weights[row]))
        turns = arms.joint_turns(arm, space, world, arms.chain_of(start), after)
        for k, joint in enumerate((arm["shoulder"], arm["elbow"], arm["wrist"])):
            store(local[joint], mul(quat(local[joint]), turns[k]))


@helper
def _turn_hand(arm: Record, posture: Posture, hand: Quat) -> Posture:
    """Lift the elbow outward to spare the forearm the last of its pronation, as people do."""
    chain = arms.chain_of(posture)
    strain = max(0.0, arms.wrist_angles(chain.fore, hand)[0] - _EASY_PRONATION)
    return orient_hand(arm, turned(posture, about(unit(chain.wrist), 0.5 * strain)), hand)
