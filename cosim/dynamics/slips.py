"""Slips: a foot slides by Coulomb friction. Sizes and gains are estimates.

On a sliding foot the ground's force misses the centre of mass, which spins the body until the other
foot lands.
"""

import math

from cosim.arrays import Record, Records
from cosim.body.scalar import (
    ZERO,
    Vec,
    Y,
    along,
    clamp,
    cross,
    dot,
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
from cosim.dynamics.links import CHEST, FEET, HEAD, PELVIS, THIGHS
from cosim.jit import helper
from cosim.scene.ballistics import GRAVITY

# A walk needs this friction for each unit of a leg's slope, which gives the usual 0.2 as a heel
# lands. The rest of the ground's force accelerates the leg, which is this share of the body.
_NEEDED, _LEG = 0.6, 0.125
_RIGHTING = 8.0  # how fast a firm foot stops a spin [1/s]
_LEANING = 4.0  # the torque on the pelvis for each unit of spin [1/s]
_SLIGHT = 0.01  # a shorter slip makes no event [m]


@helper
def slide(
    state: Record,
    step: Record,
    side: int,
    under: int,
    lever: Vec,
    push: float,
    dt: float,
) -> None:
    """Slide a foot that bears weight, by Coulomb friction. `push` scales the force along it."""
    foot, pin, load = state["feet"][side], state["pins"][side], load_on(state, side)
    if load < 0.1 or not (under or foot["slides"]):
        end_slip(state, step, side)
        return
    needed = scale(level(lever), _NEEDED * push / max(-lever[1], 0.3))
    # A foot that pushes off is already being unloaded.
    needed, gain = (
        scale(needed, 0.3 if _is_behind(state, side) else 1.0),
        GRAVITY * load * dt / _LEG,
    )
    velocity = along(level(vec(pin["slackening"])) if foot["slides"] else ZERO, needed, gain)
    speed = max(norm(velocity) - foot["friction"] * gain, 0.0)
    if speed == 0.0 and (not foot["slides"] or push < 0.05):
        end_slip(state, step, side)
        return
    foot["slides"], velocity = foot["slides"] or under, scale(unit(velocity), speed)
    store(pin["slackening"], velocity)
    store(pin["slack"], along(vec(pin["slack"]), velocity, dt))
    store(foot["slid"], (foot["slid"][0] + speed * dt, max(foot["slid"][1], speed)))


@helper
def end_slip(state: Record, step: Record, side: int) -> None:
    """Note a slip that is over, for its event."""
    foot = state["feet"][side]
    if foot["slides"] and foot["slid"][0] > _SLIGHT:
        store(step["slips"][side], (1.0 * foot["slides"], foot["slid"][0], foot["slid"][1]))
    foot["slides"], foot["slid"][:] = 0, 0.0


@helper
def advance_spin(state: Record, step: Record, links: Records, mass: float, dt: float) -> None:
    """Integrate the torque on sliding feet about the centre of mass, and lean the body by it."""
    spin, centre = vec(state["spin"]), centre_of(links, state["links"])
    for side in range(2):
        foot, lever, load = state["feet"][side], lever_of(state, links, side), load_on(state, side)
        if foot["slides"] and not _is_behind(state, side) and norm(vec(state["travelling"])) > 0.3:
            arm = max(norm(level(lever)) + foot["friction"] * lever[1], 0.0)
            spin = along(spin, cross(unit(level(lever)), Y), GRAVITY * load * arm * dt)
        else:
            spin = scale(spin, math.exp(-_RIGHTING * load * dt))
    store(state["spin"], spin)
    state["flung"] = dot(_arm_momentum(state, step, links, centre), unit(spin)) / (mass * dt)
    torque = step["xfrc_applied"][PELVIS, 3:]
    store(torque, along(vec(torque), spin, _LEANING * mass))


@helper
def lever_of(state: Record, links: Records, side: int) -> Vec:
    """Return the way from the centre of mass to the middle of a foot [m]."""
    heel, toe = capsule_of(links[FEET[side]], state["links"][FEET[side]])
    return sub(along(heel, sub(toe, heel), 0.5), centre_of(links, state["links"]))


@helper
def load_on(state: Record, side: int) -> float:
    """Return the share of the weight that a foot bears."""
    own, other = state["feet"][side]["stance"], state["feet"][1 - side]["stance"]
    return clamp(own / max(own + other, 1.0), 0.0, 1.0)


@helper
def _arm_momentum(state: Record, step: Record, links: Records, centre: Vec) -> Vec:
    """Return the arms' angular momentum from moving against the chest, times the step's length."""
    total, chest = ZERO, sub(origin(step["predicted"][CHEST]), origin(state["links"][CHEST]))
    for k in range(HEAD + 1, THIGHS[0]):
        was = place(state["links"][k], vec(links[k]["centre"]))
        moved = sub(sub(place(step["predicted"][k], vec(links[k]["centre"])), was), chest)
        total = along(total, cross(sub(was, centre), moved), links[k]["mass"])
    return total


@helper
def _is_behind(state: Record, side: int) -> bool:
    lever = sub(origin(state["links"][FEET[side]]), origin(state["links"][PELVIS]))
    return dot(level(lever), vec(state["travelling"])) < 0.0
