"""Contacts of a waking body with itself, with objects and with the floor.

A contact never deepens, and an overlap that is already there closes slowly. The overlaps that the
user's own motion has are left alone.
"""

import math

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import (
    ZERO,
    add,
    along,
    dot,
    inverse,
    level,
    norm,
    origin,
    place,
    quat,
    rotate,
    scale,
    store,
    sub,
    vec,
)
from cosim.dynamics.engine import FIRST_OBSTACLE, FLOOR_GEOM
from cosim.dynamics.forces import tipping
from cosim.dynamics.interface import RISING, SUSTAINED, UPRIGHT
from cosim.dynamics.kinematics import capsule_of
from cosim.dynamics.links import HANDS, HEAD, PELVIS, SITE_OF_LINK, THIGHS
from cosim.dynamics.obstacles import TOUCH, is_fixed
from cosim.dynamics.state import FOOT_PINS, HAND_PINS, PINNED_LINKS, SEAT, WORLD
from cosim.jit import helper, kernel
from cosim.scene.shapes import (
    carried,
    segment_distance,
    segments_distance,
    velocity_at,
)

_CLOSING, _FASTEST = 0.3, 6.0  # how fast an old overlap closes, and a new one at most [m/s]
_SQUEEZED = 1.5  # the same between two links of a body that is down, whose flesh gives
_GRIPPING = 40.0  # how fast friction may stop a contact of a body that is down [m/s²]
_JERKED = 0.25  # a hand withstands a pull that is briefer than this [s]
_BRACED = 18.0  # the force on the arms that does not tip a body [N for each kg of its pelvis]
_SWEEPING, _ALOFT = 0.7, 0.12  # a hand this fast [m/s] is not put down for this long [s]


@kernel
def stabilise(
    states: Records,
    steps: Records,
    all_links: Records,
    row: int,
    solids: Records,
    given: Floats,
    geoms: Ints,
    addresses: Ints,
    points: Floats,
    frames: Floats,
    errors: Floats,
    velocities: Floats,
    times: tuple[float, float],
    goals: Floats,
) -> None:
    """Set the goal accelerations of one body's contacts.

    Args:
        states: The STATE records.
        steps: The STEP records.
        all_links: The LINK records.
        row: The body's row in those.
        solids: The objects of its world.
        given: (O, 7) where they were at first.
        geoms: (C, 2) each contact's geoms.
        addresses: (C,) its first constraint, or -1. Friction has the next two.
        points: (C, 3) where it is [m].
        frames: (C, 9) its normal, from the first geom to the second, and its two tangents.
        errors: Each constraint's predicted distance [m].
        velocities: Its velocity, as far as it comes from the deviation [m/s].
        times: The lengths of the frame and of the step [s].
        goals: Overwritten for the contacts.
    """
    state, step, links = states[row], steps[row], all_links[row]
    (frame, dt), is_upright = times, state["mode"] == UPRIGHT
    for contact in range(len(geoms)):
        first, (other, k) = addresses[contact], _pair(geoms[contact])
        if first < 0:
            continue
        point, placed, lift = vec(points[contact]), step["predicted"][k], 0.0
        local = rotate(inverse(quat(placed)), sub(point, origin(placed)))
        slip = scale(sub(point, place(state["links"][k], local)), 1.0 / dt)
        if other == FLOOR_GEOM:
            start, end = capsule_of(links[k], state["links"][k])
            allowed, was = -state["floor"], links[k]["radius"] - min(start[1], end[1])
            lift = state["lifts"][k] * (state["mode"] == RISING)
        elif other < FIRST_OBSTACLE:
            allowed = _overlap(links, step["intent"], k, other - 1) * is_upright
            was = _overlap(links, state["links"], k, other - 1)
        else:
            index = step["obstacles"][other - FIRST_OBSTACLE]
            allowed, was = _depths(state, step, links[k], k, solids[index], given[index])
            # MuJoCo overstates the depth of a capsule whose axis has entered a thin box.
            start, end = capsule_of(links[k], placed)
            gap = segment_distance(solids[index], start, end)[0] - links[k]["radius"]
            errors[first] = max(errors[first], gap)
            slip = sub(slip, velocity_at(solids[index], point, frame))
        allowed = max(max(allowed, 0.0) - lift, was - _CLOSING * dt * (2.0 if lift else 1.0))
        most = math.inf if other == FLOOR_GEOM else _FASTEST * dt
        most = _SQUEEZED * dt if FLOOR_GEOM < other < FIRST_OBSTACLE and not is_upright else most
        goals[first] = min(-errors[first] - allowed, most) / (dt * dt)
        # MuJoCo's convex model lifts a contact that fails to reach its goal, the more the farther.
        kept = 1.0 if is_upright else min(_GRIPPING * dt / max(norm(slip), 1e-9), 1.0)
        if other == FLOOR_GEOM and errors[first] - state["floor"] < 2.0 * TOUCH:
            state["dragging"][k] = max(state["dragging"][k], norm(level(slip)))
        if other == FLOOR_GEOM and k in HANDS and norm(level(slip)) > _SWEEPING:
            state["dragged"][k, 1] = max(state["dragged"][k, 1], _ALOFT)
        for axis in range(1, 3):
            # Friction holds a limb on an object. Skin on skin slides with the intent.
            sliding = dot(slip, vec(frames[contact, 3 * axis :])) * (
                1 if geoms[contact, 0] == other else -1
            )
            sliding = velocities[first + axis] if FLOOR_GEOM < other < FIRST_OBSTACLE else sliding
            grips = errors[first] + allowed < TOUCH and not (lift and was < -2.0 * TOUCH)
            goals[first + axis] = -kept * sliding / dt * grips


@kernel
def feel(
    states: Records,
    steps: Records,
    all_links: Records,
    senses: Records,
    row: int,
    geoms: Ints,
    addresses: Ints,
    points: Floats,
    frames: Floats,
    forces: Floats,
    dt: float,
) -> None:
    """Add the forces that objects and pins have put on one body. The arrays are MuJoCo's."""
    state, step, links, first = states[row], steps[row], all_links[row], 0
    placed, total, arms = step["predicted"], vec(step["pushed"]), ZERO
    for k in range(len(PINNED_LINKS)):
        if step["eq_active"][k]:
            if state["pins"][k]["anchor"] == WORLD and k not in FOOT_PINS and k != SEAT:
                point = origin(placed[PINNED_LINKS[k]])
                total = add(total, tipping(links, placed, point, vec(forces[first:])))
            elif k in HAND_PINS:
                grip = state["grips"][k - HAND_PINS[0]]
                grip[3] += (norm(vec(forces[first:])) - grip[3]) * dt / _JERKED
            first += 6
    for contact in range(len(geoms)):
        first, (other, k) = addresses[contact], _pair(geoms[contact])
        if first >= 0 and other >= FIRST_OBSTACLE and forces[first] > 0.0:
            force = ZERO
            for axis in range(3):
                force = along(force, vec(frames[contact, 3 * axis :]), forces[first + axis])
            force = scale(force, 1.0 if geoms[contact, 0] == other else -1.0)
            force, is_arm = (
                tipping(links, placed, vec(points[contact]), force),
                HEAD < k < THIGHS[0],
            )
            total, arms = along(total, force, 1.0 - is_arm), along(arms, force, 1.0 * is_arm)
            senses[row]["pressed"][SITE_OF_LINK[k]] += forces[first] * dt / SUSTAINED
            step["disturbed"] |= forces[first] > 1.0
    # A person who pulls at a trapped arm leans against that pull beforehand.
    braced = _BRACED * links[PELVIS]["mass"]
    store(step["pushed"], along(total, arms, max(1.0 - braced / max(norm(arms), 1e-9), 0.0)))


@helper
def _pair(geoms: Ints) -> tuple[int, int]:
    """Return a contact's other geom, and its link."""
    first, second = int(geoms[0]), int(geoms[1])
    return (second, first - 1) if FLOOR_GEOM < first < FIRST_OBSTACLE else (first, second - 1)


@helper
def _overlap(links: Records, placed: Floats, a: int, b: int) -> float:
    first, second = capsule_of(links[a], placed[a]), capsule_of(links[b], placed[b])
    distance = segments_distance(first[0], first[1], second[0], second[1])[0]
    return float(links[a]["radius"] + links[b]["radius"] - distance)


@helper
def _depths(
    state: Record, step: Record, link: Record, k: int, solid: Record, given: Floats
) -> tuple[float, float]:
    """Return how deep a link may be in an object, and how deep it was before the step [m]."""
    start, end = capsule_of(link, state["links"][k])
    was = link["radius"] - segment_distance(solid, carried(solid, start), carried(solid, end))[0]
    if not is_fixed(solid, given):
        return 0.0, was
    start, end = capsule_of(link, step["plan"][k])
    return link["radius"] - segment_distance(solid, start, end)[0] + TOUCH, was
