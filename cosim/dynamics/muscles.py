"""Muscle tone: torque-limited springs that pull each joint toward the intent.

They are stable PD controllers (Tan, Liu and Turk, 2011), whose implicit part goes into MuJoCo's
armature. Natural frequencies are estimates. So are the torque limits, which are rounded from the
measurements that docs/dynamics.md lists.
"""

import math

import numpy as np

from cosim.arrays import Floats, Mask, Record, Records, record
from cosim.body import rotations as rot
from cosim.body.rig import Rig, part_of
from cosim.body.scalar import clamp, quat, to_rotvec
from cosim.dynamics.interface import MUSCLE_GROUPS, UPRIGHT
from cosim.dynamics.links import (
    ABDOMEN,
    FIRST_HINGES,
    FREEDOMS,
    HEAD,
    HINGE_AXES,
    HINGE_LINKS,
    LINKS,
    NECK,
    PARENTS,
    PELVIS,
    ROOT_FREEDOMS,
    THIGHS,
    links_of,
)
from cosim.jit import helper

# A relaxed joint's natural frequency [rad/s], and its torque limit [N m for each kg of the body].
_TABLE = {
    "pelvis": (11.0, 6.0),
    "abdomen": (13.0, 3.5),
    "ribs": (13.0, 3.5),
    "chest": (14.0, 3.0),
    "neck": (12.0, 0.55),
    "head": (14.0, 0.55),
    "clavicle": (14.0, 1.5),
    "upper_arm": (5.5, 1.1),
    "forearm": (7.0, 0.85),
    "hand": (12.0, 0.17),
    "thigh": (9.0, 3.5),
    "shin": (10.0, 3.5),
    "foot": (20.0, 2.0),
}
_HEIGHT = 16.0  # the natural frequency of the legs as a vertical spring [rad/s]
_DAMPING = 0.55  # the damping ratio
_BRACED = 3.0  # full co-contraction multiplies stiffness by this
_RISE, _FALL = 0.04, 0.4  # the time constants of tone [s]
# Hands and feet are light, and would whirl at a touch. Armature stands for the muscles and tendons
# that move with them: this multiple of their own inertia.
_REFLECTED = {"hand": 6.0, "foot": 2.0}
_FASTEST = 18.0  # muscles that are stretched faster than this stop a joint [rad/s]
_LANDING = 40.0  # the same in a fall, where the floor must be free to fold a limb
_TRUNK = 9.0  # the top speed of the pelvis and of each joint of the spine [rad/s]
RIGID = 1e5
"""The armature of a hinge that cannot move [kg m²]."""

LONGEST_STEP = 0.0101
"""A longer frame is simulated in equal parts [s]."""

MUSCLE = record(
    inertia=float,  # of all that the degree of freedom moves [kg m², or kg]; 0 if it is locked
    armature=float,  # the part of that which the links do not have
    stiffness=float,  # when relaxed [N m/rad, or N/m]
    limit=float,  # [N m, or N]
    group=int,  # an index into MUSCLE_GROUPS
    share=float,  # of a spine's or a neck's bend that falls to it; 1 if all their joints exist
)


def muscles_of(rig: Rig, strengths: Floats, locked: Mask) -> Records:
    """Return (A, FREEDOMS) MUSCLE records, given each joint's (J,) strength and if it is locked."""
    links, muscles = links_of(rig), np.zeros((len(rig), FREEDOMS), MUSCLE)
    moves = (links["moves"][0] == 1) & ~locked[links["joint"][0]]
    inertias = _carried_inertias(rig)
    owners, axes = np.r_[[PELVIS] * 3, HINGE_LINKS], np.r_[0:3, HINGE_AXES]
    for muscle, k, axis in zip(muscles.T[3:], owners, axes, strict=True):
        rate, limit = _TABLE[part_of(LINKS[k])]
        strength = max(strengths[links["joint"][0, k]], 0.05)
        # A straight limb is easy to twist, and a bent one is not.
        inertia = np.maximum(inertias[:, k, axis], 0.3 * inertias[:, k].max(axis=1))
        muscle["armature"] = inertia * _REFLECTED.get(part_of(LINKS[k]), 0.0)
        inertia = inertia + muscle["armature"]
        # The more joints a spine or a neck has, the stiffer each is.
        series = moves[ABDOMEN:NECK].sum() / 3 if ABDOMEN <= k < NECK else 1.0
        series = moves[NECK : HEAD + 1].sum() / 2 if NECK <= k <= HEAD else series
        muscle["inertia"], muscle["group"] = inertia * (moves[k] or k == PELVIS), _group(LINKS[k])
        muscle["stiffness"] = inertia * rate**2 * series * strength
        muscle["limit"], muscle["share"] = limit * rig.masses * strength, 1.0 / max(series, 0.3)
    muscles["inertia"][:, :3] = rig.masses[:, None]
    muscles["stiffness"][:, 1], muscles["limit"][:, 1] = rig.masses * _HEIGHT**2, 30 * rig.masses
    muscles["group"][:, 1] = MUSCLE_GROUPS.index("left_leg")
    return muscles


def _group(link: str) -> int:
    side, part = link.partition("_")[0], part_of(link)
    if part in ("thigh", "shin", "foot"):
        return MUSCLE_GROUPS.index(f"{side}_leg")
    if side in ("left", "right"):
        return MUSCLE_GROUPS.index(f"{side}_arm")
    return MUSCLE_GROUPS.index("neck" if part in ("neck", "head") else "trunk")


def _carried_inertias(rig: Rig) -> Floats:
    """Return (A, L, 3) the inertia of all that each link carries, about its joint in the stance."""
    links, stance = links_of(rig), rig.to_world(rig.stance)
    joints = stance.positions[:, links["joint"][0]]
    turns = rot.multiply(stance.rotations[:, links["joint"][0]], links["frame"])
    centres, found = joints + rot.rotate(turns, links["centre"]), np.zeros(joints.shape)
    for k in range(len(LINKS)):
        above = k
        # The pelvis tilts on the legs, and so carries only the upper body.
        while above > PELVIS or (above == PELVIS and k < THIGHS[0]):
            squares = (centres[:, k] - joints[:, above]) ** 2
            levers = squares.sum(axis=1, keepdims=True) - squares
            found[:, above] += links["inertia"][:, k] + links["mass"][:, k, None] * levers
            above = PARENTS[above]
    return found


@helper
def follow_tone(state: Record, control: Record, dt: float) -> None:
    """Move each muscle group's tone toward its command."""
    for group in range(len(state["tone"])):
        gap = clamp(control["tone"][group], 0.0, 1.0) - state["tone"][group]
        state["tone"][group] += gap * (1.0 - math.exp(-dt / (_RISE if gap > 0.0 else _FALL)))


@helper
def contract(
    state: Record, step: Record, muscles: Records, control: Record, efforts: Floats, dt: float
) -> None:
    """Write the muscles' torques for the predicted deviation, and each group's effort."""
    tilt = to_rotvec(quat(state["turn"]))
    efforts[:] = 0.0
    for k in range(FREEDOMS):
        muscle, is_root = muscles[k], k < ROOT_FREEDOMS
        step["qfrc_applied"][k] = step["dof_armature"][k] = 0.0
        if muscle["inertia"] == 0.0:
            step["dof_armature"][k] = RIGID
        elif muscle["stiffness"] > 0.0:
            group = muscle["group"]
            strength = 1.0 - clamp(control["fatigue"][group], 0.0, 0.9)
            braced = 1.0 + (_BRACED - 1.0) * state["tone"][group]
            stiffness = muscle["stiffness"] * braced * strength
            # Implicit Euler damps by itself and adds inertia. Neither may depend on the frame rate.
            damping = 2.0 * _DAMPING * math.sqrt(stiffness * muscle["inertia"])
            damping = max(damping - dt * stiffness, 0.0)
            if is_root:
                error = state["shift"][k] if k < 3 else tilt[k - 3]
            else:
                error = state["angles"][k - ROOT_FREEDOMS]
            torque, limit = -stiffness * error - damping * state["velocity"][k], muscle["limit"]
            step["qfrc_applied"][k] = clamp(torque, -limit * strength, limit * strength)
            step["dof_armature"][k] = muscle["armature"] + LONGEST_STEP * (damping + dt * stiffness)
            if not is_root:
                efforts[group] = max(efforts[group], abs(step["qfrc_applied"][k]) / limit)


@helper
def limit_speeds(state: Record, step: Record, muscles: Records, dt: float) -> None:
    """Reduce a step's accelerations so that locked joints stay, and none exceeds its top speed."""
    velocity, change = state["velocity"], step["qacc"]
    for link in range(len(FIRST_HINGES) - 1):
        first, last = ROOT_FREEDOMS + FIRST_HINGES[link], ROOT_FREEDOMS + FIRST_HINGES[link + 1]
        first, squared = first - 3 * (link == PELVIS), 0.0
        for k in range(first, last):
            change[k] *= muscles[k]["inertia"] > 0.0
            squared += (velocity[k] + dt * change[k]) ** 2
        fastest = _FASTEST if state["mode"] == UPRIGHT else _LANDING
        # A trunk that strikes furniture must turn as the solve has it, or the legs would be flung.
        is_free = state["mode"] == UPRIGHT or not step["near"]
        fastest = _TRUNK if link < NECK and is_free else fastest
        for k in range(first, last if squared > fastest**2 else first):
            kept = (velocity[k] + dt * change[k]) * fastest / math.sqrt(squared)
            change[k] = (kept - velocity[k]) / dt
