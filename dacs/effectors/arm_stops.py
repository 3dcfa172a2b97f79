"""Impacts, joint limits and self-collision in the arm's dynamics.

These change the arm's velocity, so they are handled here. Collisions with the scene are left to the
co-simulator's solve.
"""

from typing import NamedTuple

from cosim.arrays import Floats, Record
from cosim.body.arm import (
    DEVIATION,
    DOWN,
    ELBOW,
    FLEXION,
    FREEDOMS,
    PRONATION,
    Chain,
    Posture,
    Space,
    chain_of,
    shifted,
    vector_in,
)
from cosim.body.arm_limits import SHOULDER_STOPS, hinge_room, shoulder_excess
from cosim.body.scalar import (
    ZERO,
    Vec,
    X,
    Z,
    along,
    clamp,
    cross,
    dot,
    from_rotvec,
    mul,
    norm,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    unit,
    vec,
)
from cosim.jit import helper
from cosim.scene.collision import SUNK
from cosim.scene.shapes import segments_distance

RESTITUTION = 0.3  # of a red reaction at a joint limit; an estimate
_BOUNCE_SPEED = 0.5  # slower joints stop at the limit without a rebound [rad/s]
_YIELD = (1.0, 1.0, 1.0, 2.0, 4.0, 8.0, 8.0)  # inverse inertias; light segments yield first
_DEPTH, _ANGLE = 1e-4, 1e-4  # tolerances [m, rad]
_PASSES = 16
# The time for an impact to bring the arm up to speed, and the longest instantaneous impact [s].
_DRIVING, _SUDDEN = 0.02, 0.021


class Surroundings(NamedTuple):
    """An arm's planned posture and obstacles during one frame."""

    space: Space
    planned: Posture
    given: Chain  # of the planned posture
    body: Floats  # (N, 8) capsules in arm space


@helper
def stop(arm: Record, motion: Record, around: Surroundings, red: bool) -> Chain:
    """Enforce joint limits and self-collision on offset and velocity, and return the chain."""
    chain = around.given
    for attempt in range(_PASSES + 1):
        _stop_hinges(arm, motion, around.planned, red)
        chain = chain_of(_stop_shoulder(arm, motion, around.planned, red))
        depth, bone, point, normal = _deepest(arm, around.given, chain, around.body)
        if attempt == _PASSES or depth < _DEPTH:
            break
        _write_jacobian(chain, bone, point, normal, motion["scratch"])
        _push(arm, motion, around.planned, depth)
    return chain


@helper
def give_way(motion: Record, around: Surroundings, time: float, dt: float) -> None:
    """Bring the struck bone up to the speed of an impact that acts in this step."""
    blow, velocity, way = motion["blow"], motion["velocity"], motion["scratch"]
    share = (min(blow["end"], time + dt) - max(blow["start"], time)) / dt
    if share <= 0.0:
        return
    chain, bone = chain_of(shifted(around.planned, motion["offset"], 1.0)), blow["site"]
    point = (chain.elbow, chain.wrist, along(chain.wrist, sub(chain.tip, chain.wrist), 0.4))[bone]
    direction = vector_in(around.space, vec(blow["direction"]))
    if direction == ZERO:
        direction = scale(
            rotate((chain.upper, chain.fore, chain.hand)[bone], X), (-1.0, -1.0, 1.0)[bone]
        )
    _write_jacobian(chain, bone, point, direction, way)
    mobility, speed = 0.03, 0.0  # regularises the singular direction along the arm
    for k in range(FREEDOMS):
        mobility += _YIELD[k] * way[k] ** 2
        speed += way[k] * velocity[k]
    gained = max(blow["speed"] - speed, 0.0) * min(share * dt / _DRIVING, 1.0)
    gained = max(blow["speed"] - speed, 0.0) if blow["end"] - blow["start"] <= _SUDDEN else gained
    for k in range(FREEDOMS):
        velocity[k] += _YIELD[k] * way[k] * gained / mobility


@helper
def _stop_hinges(arm: Record, motion: Record, planned: Posture, red: bool) -> None:
    offset, velocity = motion["offset"], motion["velocity"]
    for k in range(ELBOW, FREEDOMS):
        low, high = hinge_room(arm, planned, k - ELBOW, 0.0)
        excess = offset[k] - clamp(offset[k], low, high)
        offset[k] -= excess
        if excess * velocity[k] > 0.0:
            bounces = red and abs(velocity[k]) > _BOUNCE_SPEED
            velocity[k] *= -RESTITUTION if bounces else 0.0
            if red and not motion["rebounded"][k]:
                motion["rebounded"][k] = 1.0
                motion["bounces"] += bounces


@helper
def _stop_shoulder(arm: Record, motion: Record, planned: Posture, red: bool) -> Posture:
    offset, velocity = motion["offset"], motion["velocity"]
    posture = shifted(planned, offset, 1.0)
    for attempt in range(4 * SHOULDER_STOPS):
        which = attempt % SHOULDER_STOPS
        excess, gradient = shoulder_excess(arm, posture.shoulder, which)
        if excess > _ANGLE:
            excess -= max(0.0, shoulder_excess(arm, planned.shoulder, which)[0])
        if excess <= _ANGLE:
            continue
        way = scale(gradient, 1.0 / (dot(gradient, gradient) + 1e-9))
        back = from_rotvec(scale(way, -min(excess, 0.2)))
        store(offset, to_rotvec(mul(back, from_rotvec(vec(offset)))))
        speed = max(0.0, dot(vec(velocity), gradient))
        bounces = red and speed > _BOUNCE_SPEED
        store(velocity, along(vec(velocity), way, -speed * (1.0 + RESTITUTION * bounces)))
        if bounces and not motion["rebounded"][0]:
            motion["rebounded"][0] = 1.0
            motion["bounces"] += 1
        posture = shifted(planned, offset, 1.0)
    return posture


@helper
def _write_jacobian(chain: Chain, bone: int, point: Vec, direction: Vec, way: Floats) -> None:
    """Fill the (7,) Jacobian of a point on a bone, projected onto a direction [m/rad]."""
    way[:] = 0.0
    store(way, cross(point, direction))
    if bone >= 1:
        way[ELBOW] = -dot(cross(sub(point, chain.elbow), direction), rotate(chain.upper, X))
    if bone == 2:
        lever = cross(sub(point, chain.wrist), direction)
        way[PRONATION] = dot(lever, rotate(chain.fore, DOWN))
        way[FLEXION] = -dot(lever, rotate(chain.hand, Z))
        way[DEVIATION] = -dot(lever, rotate(chain.hand, X))


@helper
def _push(arm: Record, motion: Record, planned: Posture, depth: float) -> None:
    """Depenetrate by the smallest weighted joint rotation, and remove the inward velocity."""
    offset, velocity, way = motion["offset"], motion["velocity"], motion["scratch"]
    mobility, speed = 1e-4, 0.0
    for k in range(FREEDOMS):
        if k >= ELBOW:
            low, high = hinge_room(arm, planned, k - ELBOW, 0.0)
            if offset[k] >= high if way[k] > 0.0 else offset[k] <= low:
                way[k] = 0.0
        mobility += _YIELD[k] * way[k] ** 2
        speed += way[k] * velocity[k]
    step = min(depth, 0.02) / mobility
    turn = from_rotvec(scale(vec(way), step))
    store(offset, to_rotvec(mul(turn, from_rotvec(vec(offset)))))
    for k in range(FREEDOMS):
        velocity[k] -= _YIELD[k] * way[k] * min(speed, 0.0) / mobility
        if k >= ELBOW:
            offset[k] += _YIELD[k] * way[k] * step


@helper
def _deepest(arm: Record, given: Chain, moved: Chain, body: Floats) -> tuple[float, int, Vec, Vec]:
    """Return the deepest self-penetration beyond `given` [m], its bone, point and normal."""
    deepest = (0.0, 0, ZERO, ZERO)
    for bone in range(3):
        radius = arm["radii"][bone]
        (start, end), was = _bone(moved, bone, radius), _bone(given, bone, radius)
        axis = sub(end, start)
        middle, bound = along(start, axis, 0.5), radius + 0.5 * norm(axis)
        for capsule in body:
            a, b, allowed = vec(capsule), vec(capsule[3:]), radius + capsule[6]
            gap = sub(middle, along(a, sub(b, a), 0.5))
            if dot(gap, gap) > (bound + capsule[7]) ** 2:
                continue
            distance, normal, share = segments_distance(start, end, a, b)
            if distance < allowed:
                depth = min(allowed, segments_distance(was[0], was[1], a, b)[0]) - distance
                if depth > deepest[0]:
                    deepest = (depth, bone, along(start, axis, share), normal)
    return deepest


@helper
def _bone(chain: Chain, bone: int, radius: float) -> tuple[Vec, Vec]:
    if bone == 0:
        return scale(chain.elbow, SUNK), chain.elbow
    if bone == 1:
        return chain.elbow, chain.wrist
    return chain.wrist, along(chain.tip, unit(sub(chain.wrist, chain.tip)), radius)
