"""Outside forces on a body's links: blows, pushes and heavy loads. Sizes are estimates."""

import math

import numpy as np

from cosim.arrays import Floats, Record, Records
from cosim.body.rig import SITES, part_of
from cosim.body.scalar import (
    Vec,
    Y,
    add,
    along,
    clamp,
    cross,
    dot,
    ease,
    level,
    norm,
    origin,
    place,
    scale,
    store,
    sub,
    unit,
    vec,
)
from cosim.dynamics.kinematics import capsule_of, centre_of
from cosim.dynamics.links import FEET, HANDS, LINK_OF_SITE, PELVIS, THIGHS
from cosim.dynamics.state import FOOT_PINS
from cosim.dynamics.supports import leg_length, sole_height
from cosim.jit import helper
from cosim.scene.ballistics import GRAVITY
from cosim.scene.shapes import point_distance

# For a site that can recede: its effective mass as a share of the body's, and how far a push
# follows it [leg lengths]. The last is how much of a force on a leg reaches its foot.
_PARTS = {
    "upper_arm": (0.04, 0.3, 0.0),
    "forearm": (0.02, 0.4, 0.0),
    "hand": (0.008, 0.45, 0.0),
    "thigh": (0.12, 0.3, 0.2),
    "shin": (0.05, 0.4, 0.7),
    "foot": (0.025, 0.4, 1.0),
    "head": (0.07, 0.3, 0.0),
}
_MASSES, _REACHES, _TO_FOOT = np.array([_PARTS.get(part_of(s), (0, 0, 0)) for s in SITES]).T.copy()
_SPEED_PER_FORCE, _SLOWEST, _FASTEST = 0.008, 0.8, 6.0  # how fast a push can follow [m/s/N, m/s]
_LEG = 0.85  # a shorter leg than this means a smaller body, and slower limbs [m]
_FRICTION = 0.7
_ALOFT = 0.02  # a foot this far above the other bears no weight [m]
CARRIED = 0.2
"""The load that each hand bears without giving way, as a share of the body's mass."""


@helper
def apply_force(
    state: Record,
    step: Record,
    links: Records,
    blow: Record,
    scales: tuple[float, float],
    start: float,
    dt: float,
) -> None:
    """Add a FORCE for the step from `start` [s]. `scales` are the body's mass and exaggeration."""
    (mass, gain), site = scales, blow["site"]
    k, size, way = LINK_OF_SITE[site], norm(vec(blow["force"])), unit(vec(blow["force"]))
    ends = capsule_of(links[k], step["predicted"][k])
    point = along(ends[0], sub(ends[1], ends[0]), 0.5)
    force = size * max(min(blow["end"], start + dt) - max(blow["start"], start), 0.0) / dt
    if _MASSES[site] > 0.0:
        first, last = capsule_of(links[k], step["plan"][k])
        planned = sub(along(first, sub(last, first), 0.5), origin(step["plan"][PELVIS]))
        at = dot(sub(sub(point, origin(step["predicted"][PELVIS])), planned), way)
        if math.isnan(state["onsets"][site]):
            state["onsets"][site] = state["recessions"][site] = at
        speed, state["recessions"][site] = (at - state["recessions"][site]) / dt, at
        if blow["fades"]:
            gone = (at - state["onsets"][site]) / (_REACHES[site] * leg_length(step["plan"]))
            force *= 1.0 - ease(gone / max(gain, 1.0))
        # Nothing pushes a limb faster than it moves itself.
        fastest = clamp(_SPEED_PER_FORCE * size, _SLOWEST, _FASTEST) if blow["fades"] else _FASTEST
        fastest *= min(leg_length(step["plan"]) / _LEG, 1.0)
        force = clamp(_MASSES[site] * mass * (fastest - speed) / dt, 0.0, force)
    _add(step, links, k, point, scale(way, force), gain)
    if _TO_FOOT[site] > 0.0:
        _sweep(state, step, links, int(k >= THIGHS[1]), scale(way, force * _TO_FOOT[site]), mass)


@helper
def apply_loads(step: Record, links: Records, solids: Records, holder: int, mass: float) -> None:
    """Add the weight of what the hands hold, as far as it is too much for them."""
    for k in range(len(solids)):
        solid = solids[k]
        if solid["holder"] != holder or solid["mass"] <= CARRIED * mass:
            continue
        on = (_bears(links, step["plan"], solid, 0), _bears(links, step["plan"], solid, 1))
        for side in range(2):
            excess = on[side] * (solid["mass"] / max(on[0] + on[1], 1) - CARRIED * mass)
            if excess > 0.0:
                hand, weight = HANDS[side], scale(Y, -GRAVITY * excess)
                _add(step, links, hand, origin(step["predicted"][hand]), weight, 1.0)
                step["disturbed"] = 1


@helper
def is_overloaded(links: Records, plan: Floats, solid: Record, mass: float) -> bool:
    """Say whether a held object is too heavy for the hands that bear it."""
    hands = _bears(links, plan, solid, 0) + _bears(links, plan, solid, 1)
    return bool(hands and solid["mass"] > hands * CARRIED * mass)


@helper
def tipping(links: Records, placed: Floats, point: Vec, force: Vec) -> Vec:
    """Return the horizontal force on the centre of mass that a force at a point amounts to [N].

    The ground takes up part of a force on the legs, and a weight tips the body by its lever.
    """
    floor = min(sole_height(links, placed, 0), sole_height(links, placed, 1))
    leg, centre = leg_length(placed), centre_of(links, placed)
    share = clamp((point[1] - floor) / leg, 0.0, 1.0)
    return along(scale(level(force), share), level(sub(point, centre)), -force[1] / (1.15 * leg))


@helper
def _add(step: Record, links: Records, k: int, point: Vec, force: Vec, gain: float) -> None:
    placed, applied = step["predicted"], step["xfrc_applied"][k]
    torque = cross(sub(point, place(placed[k], vec(links[k]["centre"]))), force)
    store(applied, along(vec(applied), force, gain) + along(vec(applied[3:]), torque, gain))
    store(step["pushed"], add(vec(step["pushed"]), tipping(links, placed, point, force)))


@helper
def _sweep(state: Record, step: Record, links: Records, side: int, force: Vec, mass: float) -> None:
    """Free a foot from its pin if a force on it overcomes its friction."""
    above = sole_height(links, step["intent"], side) - sole_height(links, step["intent"], 1 - side)
    grip = _FRICTION * GRAVITY * mass * clamp(0.5 - 0.5 * above / _ALOFT, 0.0, 1.0)
    if norm(level(force)) > grip:
        state["pins"][FOOT_PINS[side]]["swept"] = 2
        applied = step["xfrc_applied"][FEET[side]]
        store(applied, along(vec(applied), unit(level(force)), -grip))


@helper
def _bears(links: Records, plan: Floats, solid: Record, side: int) -> int:
    hand = links[HANDS[side]]
    palm = place(plan[HANDS[side]], vec(hand["centre"]))
    return int(solid["joint"] == hand["joint"] or point_distance(solid, palm)[0] < 0.06)
