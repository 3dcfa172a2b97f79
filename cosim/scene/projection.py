"""The smallest change of a limb that resolves its contacts, by Gauss-Seidel projection."""

from typing import NamedTuple

from cosim.arrays import Floats, Records
from cosim.body.rig import SEGMENTS
from cosim.body.scalar import (
    ZERO,
    Vec,
    add,
    along,
    clamp,
    cross,
    dot,
    norm,
    origin,
    scale,
    sub,
    unit,
    vec,
)
from cosim.ik.layout import is_arm
from cosim.ik.limb import Shape
from cosim.jit import helper
from cosim.scene.collision import SUNK, axis_of
from cosim.scene.penetration import SKIN, Collider, taper_of
from cosim.scene.shapes import may_reach, point_distance, segment_distance, segments_distance

_CHEST = SEGMENTS.index("chest")
_STRAIGHT = 0.02  # an elbow or knee this close to the limb's axis counts as straight [m]

_Contact = tuple[float, Vec, Vec]  # depth [m], point and normal


class Push(NamedTuple):
    """A swivel [rad], and a translation [m] and a rotation [rad] of the hand or foot."""

    swivel: float
    shift: Vec
    turn: Vec


@helper
def project(
    own: Collider,
    shape: Shape,
    world: Floats,
    capsules: Floats,
    shifts: float,
    free: float,
    slacks: tuple[float, float],
    warm: bool,
) -> tuple[Push, float]:
    """Return the correction for all contacts, and an arm's penetration into the trunk [m]."""
    limb, segments, bones, solids, holder = own
    push, middle, deepest = Push(0.0, ZERO, ZERO), origin(world[limb["middle"]]), 0.0
    pierced = -1
    for k in range(3):
        start, end = axis_of(segments[bones[k]], world, SUNK if k == 0 else 0.0)
        whole, taper = segments[bones[k]]["radius"], taper_of(own, k)
        half = scale(sub(end, start), 0.5)
        centre, bound = add(start, half), whole - slacks[0] + norm(half)
        for index in range(len(capsules) + len(solids)):
            radius = whole - (slacks[0] if index < len(capsules) else slacks[1])
            if index < len(capsules):
                gap = sub(centre, vec(capsules[index]))
                if dot(gap, gap) > (bound + capsules[index, 7]) ** 2:
                    continue
            else:
                solid = solids[index - len(capsules)]
                if solid["holder"] == holder or index == pierced:
                    continue
                if not may_reach(solid, start, end, radius - SKIN):
                    continue
            contact = _contact(capsules, solids, index, start, end, radius)
            if contact[0] <= 0.0:
                continue
            if warm and is_arm(limb) and index >= len(capsules) and contact[0] > max(radius, 0.0):
                # The normal flips in the middle of a thin object, so back out as it entered.
                outside, way = point_distance(solids[index - len(capsules)], start)
                if outside > 0.0:
                    push = _pushed(push, shape, middle, k, (*contact[:2], way), shifts, free)
                    pierced = index
                    continue
            if is_arm(limb) and index <= _CHEST:  # an arm's capsules begin as SEGMENTS does
                deepest = max(deepest, contact[0])
            # Along a surface the deepest point jumps between the ends, so resolve those first.
            loss = taper * (index >= len(capsules))
            for point, size in ((start, radius), (end, radius - loss)):
                tip = _contact(capsules, solids, index, point, point, size)
                push = _pushed(push, shape, middle, k, tip, shifts, free)
            depth = contact[0] - loss * (norm(sub(contact[1], start)) / (2.0 * norm(half))) ** 2
            push = _pushed(push, shape, middle, k, (depth, contact[1], contact[2]), shifts, free)
    return push, deepest


@helper
def _contact(
    capsules: Floats, solids: Records, index: int, start: Vec, end: Vec, radius: float
) -> _Contact:
    """Measure a bone against one of the body's capsules, or of the solids that follow them."""
    if index < len(capsules):
        middle, half = vec(capsules[index]), vec(capsules[index, 3:])
        distance, normal, share = segments_distance(
            start, end, sub(middle, half), add(middle, half)
        )
        radius += capsules[index, 6]
    else:
        distance, normal, share = segment_distance(solids[index - len(capsules)], start, end)
        radius -= SKIN
    return radius - distance, along(start, sub(end, start), share), normal


@helper
def _pushed(
    push: Push,
    shape: Shape,
    middle: Vec,
    bone: int,
    contact: _Contact,
    shifts: float,
    free: float,
) -> Push:
    """Add the least-norm correction that resolves one contact of a bone, to first order."""
    depth, point, normal = contact
    lever, swivel, shift, turn = sub(point, shape.start), 0.0, normal, ZERO
    if bone == 2:
        turn = cross(sub(lever, shape.reach), normal)
    else:
        line, upper = unit(shape.reach), norm(shape.first)
        swivel = dot(cross(line, lever), normal)
        root_offsets = norm(lever) if bone == 0 else upper + norm(sub(point, middle))
        # A longer reach straightens the limb, which draws the bone toward the line.
        bow = norm(cross(line, sub(middle, shape.start)))
        aside = dot(normal, along(lever, line, -dot(lever, line)))
        inward = 0.25 * norm(shape.reach) * aside / (bow * bow + _STRAIGHT**2)
        shift = along(scale(normal, root_offsets / shape.length), line, -inward)
    left = depth - swivel * push.swivel - dot(shift, push.shift) - dot(turn, push.turn)
    cost = swivel * swivel + shifts * dot(shift, shift) + free * dot(turn, turn) + 2e-4
    amount = clamp(left, 0.0, max(depth, 0.0)) / cost
    return Push(
        push.swivel + amount * swivel,
        along(push.shift, shift, amount * shifts),
        along(push.turn, turn, amount * free),
    )
