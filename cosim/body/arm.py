"""An arm of any skeleton as seven anatomical degrees of freedom.

Everything here is in *arm space*: the chest's frame, with its origin at the shoulder, mirrored
for a right arm. So +X points outward, +Y up and +Z forward, and one set of formulas serves both
sides. In the neutral posture the arm hangs along -Y with the palm inward and the thumb forward.

An *offset* is seven numbers [rad]: a rotation vector of the upper arm in arm space, then elbow
flexion, pronation, wrist flexion and radial deviation.
"""

import math
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Record, record
from cosim.body.scalar import (
    Quat,
    Vec,
    X,
    Y,
    Z,
    about,
    along,
    from_rotvec,
    inverse,
    mul,
    norm,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    twist,
)
from cosim.jit import helper

FREEDOMS = 7
ELBOW, PRONATION, FLEXION, DEVIATION = 3, 4, 5, 6
"""The indices of the four hinge angles in an offset."""
DOWN: Vec = (0.0, -1.0, 0.0)
PALM: Vec = (-1.0, 0.0, 0.0)
"""The palm's normal, in the hand's frame."""

ARM = record(
    side=float,  # +1 for the left arm, -1 for the right
    chest=int,
    shoulder=int,
    elbow=int,
    wrist=int,
    hand=int,  # the joint that carries the palm: the wrist, or the second of two wrist joints
    chest_frame=4,  # anatomical axes in the space of the joints `chest`, `shoulder` and `hand`
    upper_frame=4,
    hand_frame=4,
    hand_length=float,  # [m]
    radii=3,  # of upper arm, forearm and hand [m]
    low=4,  # ranges of the four hinges [rad]
    high=4,
    rotation_range=2,  # outward (negative) and inward rotation of the upper arm [rad]
    cones=(2, 4),  # where the upper arm cannot point: an axis and the cosine of a half angle
)

# Active ranges of motion in degrees, after the American Academy of Orthopaedic Surgeons.
# Adduction across the chest is an estimate.
HINGE_RANGES = ((0, 150), (-80, 80), (-70, 80), (-30, 20))
ROTATION_RANGE = (-90, 70)
SHOULDER_FLEXION, SHOULDER_EXTENSION, SHOULDER_ADDUCTION = 180, 60, 45


def set_medical_ranges(arm: Record) -> None:
    """Fill in an arm's ranges of motion."""
    arm["low"], arm["high"] = np.radians(HINGE_RANGES).T
    arm["rotation_range"] = np.radians(ROTATION_RANGE)
    # Flexion and extension end on opposite sides of one cone, behind and above the shoulder.
    half = math.radians(360 - SHOULDER_FLEXION - SHOULDER_EXTENSION) / 2
    middle = math.radians(SHOULDER_FLEXION) + half
    arm["cones"] = [
        (0.0, -math.cos(middle), math.sin(middle), math.cos(half)),
        (-1.0, 0.0, 0.0, math.sin(math.radians(SHOULDER_ADDUCTION))),
    ]


class Space(NamedTuple):
    """The transform from arm space to world space."""

    origin: Vec
    rotation: Quat
    side: float


class Posture(NamedTuple):
    """An arm's joint angles [rad] and bone lengths [m]."""

    shoulder: Quat
    hinges: tuple[float, float, float, float]
    carry: float  # carrying angle: the elbow's sideways bend in the source motion; passed through
    lengths: Vec


class Chain(NamedTuple):
    """The rotations and distal ends of the upper arm, forearm and hand."""

    upper: Quat
    fore: Quat
    hand: Quat
    elbow: Vec
    wrist: Vec
    tip: Vec


@helper
def space_of(arm: Record, world: Floats) -> Space:
    """Find arm space in one avatar's (J, 7) world pose."""
    chest = mul(quat(world[arm["chest"]]), quat(arm["chest_frame"]))
    return Space(origin(world[arm["shoulder"]]), chest, arm["side"])


@helper
def vector_in(space: Space, vector: Vec) -> Vec:
    """Take a vector from the world to arm space."""
    x, y, z = rotate(inverse(space.rotation), vector)
    return space.side * x, y, z


@helper
def vector_out(space: Space, vector: Vec) -> Vec:
    """Take a vector from arm space to the world."""
    return rotate(space.rotation, (space.side * vector[0], vector[1], vector[2]))


@helper
def point_in(space: Space, point: Vec) -> Vec:
    """Take a point from the world to arm space."""
    return vector_in(space, sub(point, space.origin))


@helper
def frame_in(space: Space, frame: Quat) -> Quat:
    """Take a segment's anatomical frame from the world to arm space."""
    w, x, y, z = mul(inverse(space.rotation), frame)
    return w, x, space.side * y, space.side * z


@helper
def read_posture(arm: Record, space: Space, world: Floats) -> Posture:
    """Measure the arm in one avatar's (J, 7) world pose."""
    upper = frame_in(space, mul(quat(world[arm["shoulder"]]), quat(arm["upper_frame"])))
    hand = frame_in(space, mul(quat(world[arm["hand"]]), quat(arm["hand_frame"])))
    elbow = point_in(space, origin(world[arm["elbow"]]))
    x, y, z = rotate(inverse(upper), sub(point_in(space, origin(world[arm["wrist"]])), elbow))
    bend, carry = math.atan2(z, -y), math.atan2(x, math.sqrt(y * y + z * z))
    pronation, flexion, deviation = wrist_angles(forearm_frame(upper, bend, carry), hand)
    lengths = (norm(elbow), norm((x, y, z)), arm["hand_length"])
    return Posture(upper, (bend, pronation, flexion, deviation), carry, lengths)


@helper
def forearm_frame(upper: Quat, bend: float, carry: float) -> Quat:
    """Return the forearm's frame before pronation."""
    return mul(upper, mul(about(X, -bend), about(Z, carry)))


@helper
def wrist_angles(fore: Quat, hand: Quat) -> Vec:
    """Decompose the forearm-to-hand rotation into pronation, flexion and deviation."""
    turn = mul(inverse(fore), hand)
    roll = twist(turn)
    swing = to_rotvec(mul(about(Y, -roll), turn))
    return -roll, -swing[2], -swing[0]


@helper
def chain_of(posture: Posture) -> Chain:
    """Run the arm's forward kinematics."""
    bend, pronation, flexion, deviation = posture.hinges
    fore = forearm_frame(posture.shoulder, bend, posture.carry)
    hand = mul(fore, mul(about(Y, -pronation), from_rotvec((-deviation, 0.0, -flexion))))
    elbow = scale(rotate(posture.shoulder, DOWN), posture.lengths[0])
    wrist = along(elbow, rotate(fore, DOWN), posture.lengths[1])
    tip = along(wrist, rotate(hand, DOWN), posture.lengths[2])
    return Chain(posture.shoulder, fore, hand, elbow, wrist, tip)


@helper
def shifted(posture: Posture, offset: Floats, weight: float) -> Posture:
    """Add a weighted (7,) offset to a posture."""
    turn = from_rotvec((offset[0] * weight, offset[1] * weight, offset[2] * weight))
    hinges = (
        posture.hinges[0] + offset[ELBOW] * weight,
        posture.hinges[1] + offset[PRONATION] * weight,
        posture.hinges[2] + offset[FLEXION] * weight,
        posture.hinges[3] + offset[DEVIATION] * weight,
    )
    return Posture(mul(turn, posture.shoulder), hinges, posture.carry, posture.lengths)


@helper
def write_offset(start: Posture, end: Posture, offset: Floats) -> None:
    """Fill the (7,) offset that leads from one posture to another."""
    store(offset, to_rotvec(mul(end.shoulder, inverse(start.shoulder))))
    for hinge in range(4):
        offset[ELBOW + hinge] = end.hinges[hinge] - start.hinges[hinge]


@helper
def joint_turns(
    arm: Record, space: Space, world: Floats, start: Chain, end: Chain
) -> tuple[Quat, Quat, Quat]:
    """Return the shoulder, elbow and wrist rotations that take one chain to another.

    Each is in its joint's own space: right-multiply the local rotation by it.
    """
    upper = mul(end.upper, inverse(start.upper))
    fore = mul(end.fore, inverse(start.fore))
    hand = mul(end.hand, inverse(start.hand))
    return (
        _in_joint(space, quat(world[arm["shoulder"]]), upper),
        _in_joint(space, quat(world[arm["elbow"]]), mul(inverse(upper), fore)),
        _in_joint(space, quat(world[arm["wrist"]]), mul(inverse(fore), hand)),
    )


@helper
def _in_joint(space: Space, joint: Quat, turn: Quat) -> Quat:
    axis = (turn[1], space.side * turn[2], space.side * turn[3])
    x, y, z = rotate(inverse(joint), rotate(space.rotation, axis))
    return turn[0], x, y, z
