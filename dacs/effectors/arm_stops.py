"""What stops a moving arm: its joint limits, its own body and the scene."""

from typing import NamedTuple

from cosim.arrays import Floats, Record, Records
from cosim.body.arm import ELBOW, FREEDOMS, Chain, Posture, Space, chain_of, shifted, vector_in
from cosim.body.arm_limits import SHOULDER_STOPS, hinge_room, shoulder_excess
from cosim.body.scalar import (
    ZERO,
    X,
    along,
    clamp,
    dot,
    from_rotvec,
    mul,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    vec,
)
from cosim.jit import helper
from cosim.scene.push_out import Contact, deepest_contact, write_way_out

RESTITUTION = 0.3  # of a red reaction at a joint limit; an estimate
_BOUNCE_SPEED = 0.5  # anything slower only comes to rest there [rad/s]
_YIELD = (1.0, 1.0, 1.0, 2.0, 4.0, 8.0, 8.0)  # light segments give way first
_DEPTH, _ANGLE = 1e-4, 1e-4  # what is left uncorrected [m, rad]
_PASSES = 16
# How soon a blow has the arm at its speed, and the longest blow that has it there at once [s].
_DRIVING, _SUDDEN = 0.02, 0.021


class Surroundings(NamedTuple):
    """What an arm moves among during one frame."""

    space: Space
    planned: Posture
    given: Chain  # of the planned posture
    body: Floats  # (N, 8) capsules in arm space
    solids: Records


@helper
def stop(arm: Record, motion: Record, around: Surroundings, red: bool) -> tuple[Chain, bool]:
    """Correct a motion's offset and velocity. Return its chain, and whether the scene held it."""
    in_scene, chain = False, around.given
    for attempt in range(_PASSES + 1):
        _stop_hinges(arm, motion, around.planned, red)
        chain = chain_of(_stop_shoulder(arm, motion, around.planned, red))
        if attempt == _PASSES:
            break
        contact = deepest_contact(
            arm, around.space, around.given, chain, around.body, around.solids
        )
        if contact.depth < _DEPTH:
            break
        in_scene |= contact.in_scene
        write_way_out(chain, contact, motion["scratch"])
        _push(arm, motion, around.planned, contact.depth)
    return chain, in_scene


@helper
def give_way(motion: Record, around: Surroundings, time: float, dt: float) -> None:
    """Bring the struck bone up to the speed of a blow that acts in this step."""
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
    write_way_out(chain, Contact(0.0, direction, point, bone, False), way)
    mobility, speed = 0.03, 0.0  # along its length, an arm hardly gives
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
def _push(arm: Record, motion: Record, planned: Posture, depth: float) -> None:
    """Move out of a contact by the least turn of the joints, and lose the speed into it."""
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
