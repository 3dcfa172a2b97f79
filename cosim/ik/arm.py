"""Analytic inverse kinematics for the seven degrees of freedom of an arm.

The elbow angle follows from the distance to the target, and the shoulder takes the shortest-arc
rotation that points the wrist there. The remaining degree of freedom is the swivel about that line
(Tolani, Goswami and Badler, 2000). All positions are in arm space.

This serves withdrawal reflexes. Whole-body IK solves its arms in `limb`.
"""

import math

from cosim.arrays import Record
from cosim.body.arm import Posture, chain_of
from cosim.body.scalar import Quat, Vec, about, arc, clamp, cross, dot, mul, norm, sub, unit
from cosim.jit import helper


@helper
def reach(arm: Record, posture: Posture, target: Vec) -> Posture:
    """Bring the wrist to a target, or as near as the elbow's range allows."""
    upper, fore, _ = posture.lengths
    distance = norm(target)
    cosine = (distance**2 - upper**2 - fore**2) / (2.0 * upper * fore * math.cos(posture.carry))
    bend = min(math.acos(clamp(cosine, -1.0, 1.0)), max(arm["high"][0], posture.hinges[0]))
    _, pronation, flexion, deviation = posture.hinges
    bent = with_hinges(posture, (bend, pronation, flexion, deviation))
    return turned(bent, arc(chain_of(bent).wrist, target))


@helper
def swivel_toward(posture: Posture, elbow: Vec, damping: float) -> Posture:
    """Swivel the arm about the shoulder-wrist axis to bring the elbow closer to a point.

    Args:
        posture: The arm.
        elbow: Where the elbow should be.
        damping: An elbow closer than this to the axis [m] hardly rotates, so it never flips.
    """
    chain = chain_of(posture)
    axis = unit(chain.wrist)
    tangent = cross(axis, chain.elbow)
    angle = math.atan(dot(sub(elbow, chain.elbow), tangent) / (dot(tangent, tangent) + damping**2))
    return turned(posture, about(axis, angle))


@helper
def turned(posture: Posture, turn: Quat) -> Posture:
    """Rotate the whole arm about the shoulder."""
    return Posture(mul(turn, posture.shoulder), posture.hinges, posture.carry, posture.lengths)


@helper
def with_hinges(posture: Posture, hinges: tuple[float, float, float, float]) -> Posture:
    """Replace the four hinge angles."""
    return Posture(posture.shoulder, hinges, posture.carry, posture.lengths)
