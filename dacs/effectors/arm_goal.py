"""The goal posture of a withdrawing arm, found by IK in arm space.

The stimulated site first moves straight away from the stimulus. Then the arm folds toward the front
of the body, sliding along body segments in its path. Magnitudes are estimates, tuned by eye.
"""

import math
from typing import NamedTuple

from cosim.arrays import Floats, Record, Records
from cosim.body.arm import PALM, Chain, Posture, Space, point_in
from cosim.body.scalar import (
    Vec,
    Z,
    along,
    arc,
    clamp,
    dot,
    norm,
    not_against,
    place,
    rotate,
    scale,
    store,
    sub,
    unit,
    vec,
)
from cosim.ik.arm import reach, swivel_toward, turned, with_hinges
from cosim.jit import helper
from cosim.scene.collision import MEETS

UPPER_ARM, FOREARM, HAND = range(3)
OBSTACLES = [index for index, met in enumerate(MEETS[0]) if met]
"""The body segments that an arm avoids."""
GUARD: Vec = (-0.1, -0.42, 0.27)  # where the wrist is drawn to, in arm lengths
SIDESTEP: Vec = (0.8, 0.3, 0.5)  # the direction used when retreat and guard pull cancel
NEAREST = 0.3  # how close the wrist may come to the shoulder, in arm lengths
ELBOW_DROP: Vec = (0.25, -0.6, -0.3)  # a folding arm keeps its elbow low and a little out
WRIST_BEND, SUPINATION, ELBOW_FOLD = math.radians(55), math.radians(25), math.radians(150)


class IKTarget(NamedTuple):
    """The parameters of an arm's withdrawal goal."""

    lead: int  # UPPER_ARM, FOREARM or HAND
    away: Vec  # of length 1, or less where stimuli oppose each other
    strength: float  # from 0 to 1
    travel: float  # how far the wrist goes [m]
    settled: float  # from 0 to 1, when the wrist has relaxed
    wary: float  # from 0 to 1: how much of the escape direction is kept while folding


@helper
def place_obstacles(segments: Records, world: Floats, space: Space, capsules: Floats) -> None:
    """Fill (N, 8) capsules in arm space: start, end, radius and bounding sphere radius."""
    for k in range(len(capsules)):
        joint = world[segments[k]["joint"]]
        start = point_in(space, place(joint, vec(segments[k]["start"])))
        end = point_in(space, place(joint, vec(segments[k]["end"])))
        radius = segments[k]["radius"]
        store(capsules[k], (*start, *end, radius, radius + 0.5 * norm(sub(end, start))))


@helper
def withdrawn(
    arm: Record, planned: Posture, given: Chain, body: Floats, target: IKTarget, folded: bool
) -> Posture:
    """Return the goal posture of the straight retreat, or of the fold.

    Args:
        arm: The arm.
        planned: Its posture without the reflex.
        given: The chain of that posture.
        body: (N, 8) the body's capsules.
        target: The reaction.
        folded: Which of the two goals.
    """
    if target.travel < 1e-9:
        return planned
    if target.lead == UPPER_ARM:
        return _swing(arm, planned, given, body, target, folded)
    length, way, elbow = planned.lengths[0] + planned.lengths[1], target.away, given.elbow
    if target.lead == FOREARM:
        share = 0.5 * target.travel
        elbow = along(elbow, _beside(way, elbow, body, 2.0 * arm["radii"][0], share), share)
    if folded:
        way = _wrist_way(given.wrist, length, body, arm["radii"][1] + 0.05 * length, target)
        elbow = along(elbow, ELBOW_DROP, target.travel)
    # A wrist that passed close by the shoulder would swing the elbow right round.
    way = _short_of(way, unit(given.wrist), norm(given.wrist) - NEAREST * length, target.travel)
    goal = reach(arm, planned, along(given.wrist, way, target.travel))
    goal = swivel_toward(goal, elbow, 0.1 * length)
    return _flick(goal, given, target, folded) if target.lead == HAND else goal


@helper
def _wrist_way(wrist: Vec, length: float, body: Floats, margin: float, target: IKTarget) -> Vec:
    """Combine the unobstructed part of the escape direction with a pull toward GUARD."""
    radius, outward = norm(wrist), unit(wrist)
    free = _short_of(target.away, scale(outward, -1.0), 0.98 * length - radius, target.travel)
    free = _short_of(free, outward, radius - NEAREST * length, target.travel)
    free = _short_of(free, Z, wrist[2] + 0.25 * length, target.travel)
    free = _beside(free, wrist, body, margin, target.travel)
    gap = sub(scale(GUARD, length), wrist)
    pull = scale(gap, 1.0 / max(norm(gap), 0.3 * length))
    pull = not_against(pull, scale(free, min(1.0, 1.5 * target.wary)))
    way = along(free, pull, 1.0 / target.wary)
    way = _heading(along(way, SIDESTEP, max(0.0, 1.0 - norm(way))))
    return _heading(_beside(way, wrist, body, margin, target.travel))


@helper
def _heading(way: Vec) -> Vec:
    """Normalise a direction, but leave a short one short, so that it cannot flip."""
    return scale(way, 1.0 / max(norm(way), 0.6))


@helper
def _swing(
    arm: Record, planned: Posture, given: Chain, body: Floats, target: IKTarget, folded: bool
) -> Posture:
    """Return the goal for an upper-arm stimulus: a shoulder swing with elbow flexion."""
    travel, bone = 0.55 * target.travel, unit(given.elbow)
    way = along(target.away, bone, -dot(target.away, bone))
    bend, pronation, flexion, deviation = planned.hinges
    if folded:
        free = _beside(way, given.elbow, body, arm["radii"][0], travel)
        # Pressed against the trunk, it slips in front of it, unless that is toward the source.
        blocked = 2.0 * norm(sub(way, free)) + max(0.0, 0.5 - norm(way))
        way = unit(along(free, Z, blocked if target.away[2] > -0.3 else -blocked))
        bend += 0.5 * target.strength * max(0.0, ELBOW_FOLD - bend)
    goal = turned(planned, arc(given.elbow, along(given.elbow, way, travel)))
    return with_hinges(goal, (bend, pronation, flexion, deviation))


@helper
def _flick(goal: Posture, given: Chain, target: IKTarget, folded: bool) -> Posture:
    """Bend the wrist away, which is all that a weak stimulus takes."""
    bend, pronation, flexion, deviation = goal.hinges
    angle = WRIST_BEND * (1.0 - math.exp(-target.strength / 0.25))
    flexion += angle * dot(target.away, rotate(given.hand, PALM))
    deviation += 0.4 * angle * dot(target.away, rotate(given.hand, Z))
    if folded:
        pronation -= SUPINATION * target.strength
    # Settling, the hand hangs loosely in line with the forearm and turns its palm inward.
    loose = 1.0 - target.settled
    hinges = (bend, pronation * (1.0 - 0.7 * target.settled), flexion * loose, deviation * loose)
    return with_hinges(goal, hinges)


@helper
def _beside(way: Vec, point: Vec, body: Floats, margin: float, travel: float) -> Vec:
    """Deflect a direction so that a point moving along it stays outside the body."""
    for k in range(len(body)):
        start, axis = vec(body[k]), sub(vec(body[k, 3:]), vec(body[k]))
        share = clamp(dot(sub(point, start), axis) / (dot(axis, axis) + 1e-18), 0.0, 1.0)
        gap = sub(point, along(start, axis, share))
        way = _short_of(way, unit(gap), norm(gap) - body[k, 6] - margin, travel)
    return way


@helper
def _short_of(way: Vec, normal: Vec, room: float, travel: float) -> Vec:
    """Remove the part of a displacement that would cross a plane at the distance `room`."""
    return along(way, normal, max(0.0, -dot(way, normal) - max(room, 0.0) / travel))
