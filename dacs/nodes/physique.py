"""Body dimensions, key joints and pose queries for nodes."""

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body.rig import SIDES, SITES, Rig
from cosim.body.scalar import (
    Quat,
    Vec,
    Y,
    about,
    along,
    mul,
    origin,
    place,
    quat,
    sub,
    twist,
    unit,
    vec,
)
from cosim.errors import InputError, unknown
from cosim.jit import helper
from cosim.scene.shapes import point_distance

LEFT_HAND, RIGHT_HAND, LEFT_FOOT, RIGHT_FOOT = (
    SITES.index(f"{side}_{part}") for part in ("hand", "foot") for side in SIDES
)
PELVIS, CHEST, HEAD = (SITES.index(site) for site in ("pelvis", "chest", "head"))
FIRST_LEG, FIRST_SHOULDER = SITES.index("left_thigh"), SITES.index("left_shoulder")
"""In SITES the arms come first, then the legs, then the shoulders, the trunk and the head."""

_GRIP = 0.1  # a hand this close to a held object counts as holding it [m]
_PAIR = np.dtype((np.int64, 2))
PHYSIQUE = record(
    pelvis=int,  # joints, and the anatomical axes in their spaces
    chest=int,
    head=int,
    pelvis_frame=4,
    chest_frame=4,
    head_frame=4,
    shoulder=_PAIR,
    elbow=_PAIR,
    wrist=_PAIR,
    hip=_PAIR,
    knee=_PAIR,
    ankle=_PAIR,
    stature=float,  # [m]
    leg=float,  # the height of the hips [m]
    mass=float,  # [kg]
)


def check_side(side: str) -> None:
    """Raise unless a side is "left" or "right"."""
    if side not in SIDES:
        raise InputError(unknown("side", side, SIDES))


def physique_of(rig: Rig) -> Records:
    """Return the (A,) PHYSIQUE records."""
    found = np.zeros(len(rig), PHYSIQUE)
    for role in ("pelvis", "chest", "head"):
        found[role], found[f"{role}_frame"] = rig.frame(role)
    for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle"):
        found[part] = [rig.joint(f"{side}_{part}") for side in SIDES]
    found["stature"], found["mass"] = rig.stature, rig.masses
    found["leg"] = rig.to_world(rig.stance).positions[:, found["hip"][0], 1].mean(axis=1)
    return found


@helper
def facing(body: Record, world: Floats) -> Quat:
    """Return the heading (pelvis rotation about +Y) in one avatar's (J, 7) world pose."""
    return about(Y, twist(mul(quat(world[body["pelvis"]]), quat(body["pelvis_frame"]))))


@helper
def ends_of(site: Record, world: Floats) -> tuple[Vec, Vec]:
    """Return the ends of a site's capsule in one avatar's world pose."""
    segment = site["segment"]
    joint = world[segment["joint"]]
    return place(joint, vec(segment["start"])), place(joint, vec(segment["end"]))


@helper
def middle_of(site: Record, world: Floats) -> Vec:
    """Return the middle of a site's capsule in one avatar's world pose."""
    start, end = ends_of(site, world)
    return along(start, sub(end, start), 0.5)


@helper
def hands_at_work(body: Record, world: Floats) -> bool:
    """Return whether either arm is raised rather than hanging."""
    lowest = 1.0
    for k in range(2):
        top, elbow = origin(world[body["shoulder"][k]]), origin(world[body["elbow"][k]])
        wrist = origin(world[body["wrist"][k]])
        lowest = min(lowest, unit(sub(top, elbow))[1], unit(sub(elbow, wrist))[1])
    return lowest < 0.8


@helper
def is_holding(hand: Record, world: Floats, solids: Records, holder: int) -> bool:
    """Return whether a hand is on something that its avatar holds."""
    for k in range(len(solids)):
        held = solids[k]["holder"] == holder
        if held and point_distance(solids[k], middle_of(hand, world))[0] < _GRIP:
            return True
    return False


@helper
def between_shoulders(body: Record, world: Floats) -> Vec:
    """Return the point midway between the shoulder joints."""
    left, right = origin(world[body["shoulder"][0]]), origin(world[body["shoulder"][1]])
    return along(left, sub(right, left), 0.5)
