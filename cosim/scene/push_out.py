"""Finds where a moved arm has entered its own body or the scene, and the way back out.

The arm may stay as deep as the posture that it was moved from: a given pose is never corrected.
This serves withdrawal reflexes; `keep_out` is for the limbs that the optimiser has placed.
"""

from typing import NamedTuple

from cosim.arrays import Floats, Record, Records
from cosim.body.arm import (
    DEVIATION,
    DOWN,
    ELBOW,
    FLEXION,
    PRONATION,
    Chain,
    Space,
    point_in,
    point_out,
    vector_in,
)
from cosim.body.scalar import (
    ZERO,
    Vec,
    X,
    Z,
    along,
    cross,
    dot,
    norm,
    place,
    rotate,
    scale,
    store,
    sub,
    unit,
    vec,
)
from cosim.jit import helper
from cosim.scene.collision import MEETS, SUNK
from cosim.scene.shapes import may_reach, segment_distance, segments_distance

OBSTACLES = [index for index, met in enumerate(MEETS[0]) if met]
"""The segments that an arm can meet."""


class Contact(NamedTuple):
    """The deepest point of an arm, in arm space."""

    depth: float
    normal: Vec
    point: Vec
    bone: int  # 0 upper arm, 1 forearm, 2 hand
    in_scene: bool


@helper
def place_obstacles(segments: Records, world: Floats, space: Space, capsules: Floats) -> None:
    """Fill (N, 8) capsules in arm space: start, end, radius, and a bound about the middle."""
    for k in range(len(capsules)):
        segment = segments[k]
        joint = world[segment["joint"]]
        start = point_in(space, place(joint, vec(segment["start"])))
        end = point_in(space, place(joint, vec(segment["end"])))
        bound = segment["radius"] + 0.5 * norm(sub(end, start))
        store(capsules[k], (*start, *end, segment["radius"], bound))


@helper
def deepest_contact(
    arm: Record, space: Space, given: Chain, moved: Chain, capsules: Floats, solids: Records
) -> Contact:
    """Return where `moved` is furthest inside anything, beyond `given`. Depth 0 is no contact."""
    deepest = Contact(0.0, ZERO, ZERO, 0, False)
    for bone in range(3):
        radius = arm["radii"][bone]
        start, end = _bone(moved, bone, radius)
        old_start, old_end = _bone(given, bone, radius)
        axis = sub(end, start)
        middle, bound = along(start, axis, 0.5), radius + 0.5 * norm(axis)
        for k in range(len(capsules)):
            a, b = vec(capsules[k]), vec(capsules[k, 3:])
            gap = sub(middle, along(a, sub(b, a), 0.5))
            if dot(gap, gap) > (bound + capsules[k, 7]) ** 2:
                continue
            distance, normal, share = segments_distance(start, end, a, b)
            allowed = radius + capsules[k, 6]
            if distance < allowed:
                depth = min(allowed, segments_distance(old_start, old_end, a, b)[0]) - distance
                if depth > deepest.depth:
                    deepest = Contact(depth, normal, along(start, axis, share), bone, False)
        a, b = point_out(space, start), point_out(space, end)
        for k in range(len(solids)):
            if solids[k]["holder"] != 0 or not may_reach(solids[k], a, b, radius):
                continue
            distance, normal, share = segment_distance(solids[k], a, b)
            if distance < radius:
                old_a, old_b = point_out(space, old_start), point_out(space, old_end)
                depth = min(radius, segment_distance(solids[k], old_a, old_b)[0]) - distance
                if depth > deepest.depth:
                    point = along(start, axis, share)
                    deepest = Contact(depth, vector_in(space, normal), point, bone, True)
    return deepest


@helper
def write_way_out(chain: Chain, contact: Contact, gradient: Floats) -> None:
    """Fill (7,) how fast each degree of freedom moves the contact outward [m/rad]."""
    gradient[:] = 0.0
    store(gradient, cross(contact.point, contact.normal))
    if contact.bone >= 1:
        lever = cross(sub(contact.point, chain.elbow), contact.normal)
        gradient[ELBOW] = -dot(lever, rotate(chain.upper, X))
    if contact.bone == 2:
        lever = cross(sub(contact.point, chain.wrist), contact.normal)
        gradient[PRONATION] = dot(lever, rotate(chain.fore, DOWN))
        gradient[FLEXION] = -dot(lever, rotate(chain.hand, Z))
        gradient[DEVIATION] = -dot(lever, rotate(chain.hand, X))


@helper
def _bone(chain: Chain, bone: int, radius: float) -> tuple[Vec, Vec]:
    if bone == 0:
        return scale(chain.elbow, SUNK), chain.elbow
    if bone == 1:
        return chain.elbow, chain.wrist
    return chain.wrist, along(chain.tip, unit(sub(chain.wrist, chain.tip)), radius)
