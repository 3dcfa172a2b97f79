"""Splits a rig into the joint groups of whole-body IK: a spine and four limbs."""

import math

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body import rotations as rot
from cosim.body.per_rig import per_rig
from cosim.body.pose import forward_kinematics
from cosim.body.rig import SIDES, Rig
from cosim.jit import helper

LIMBS = tuple(f"{side}_{kind}" for kind in ("arm", "leg") for side in SIDES)
PARTS = {"arm": ("shoulder", "elbow", "wrist"), "leg": ("hip", "knee", "ankle")}

LIMB = record(
    side=float,  # +1 on the left, -1 on the right
    bend=float,  # the sign of the middle joint's flexion about +X: -1 an elbow, +1 a knee
    base=int,  # chest or pelvis
    clavicle=int,  # or -1
    root=int,  # shoulder or hip
    middle=int,
    end=int,  # wrist or ankle
    tip=int,  # the joint that carries the hand or foot: `end`, or a second wrist joint
    toe=int,  # or -1
    first=int,  # the limb's joints are `order[first:last]`
    last=int,
    base_frame=4,  # anatomical axes in the space of the joints `base`, `root` and `tip`
    upper_frame=4,
    end_frame=4,
    home=4,  # limb space in the space of `base`: the limb's usual direction is along its -Y
    fold=float,  # the cosine of the middle joint's greatest flexion
    low=3,  # the end's range about X, Y and Z on the left side, as sines of half angles
    high=3,
)
BODY = record(
    pelvis=int,
    chest=int,
    head=int,
    spine=int,  # the trunk is `order[:trunk]`. The spine begins here,
    neck=int,  # the neck here,
    crown=int,  # and what lies past the head here
    trunk=int,
    pelvis_frame=4,
    chest_frame=4,
    head_frame=4,
)

# Swivel is undefined for a limb that points opposite its home direction. For an arm that is back
# through the chest, and for a leg up through the back.
_HOMES = {"arm": ((0.8, -0.1, 0.6), (0.6, 0.0, -0.8)), "leg": ((0.1, -0.8, 0.6), (1.0, 0.0, 0.0))}
PASSIVE = (math.radians(15), math.radians(25))
"""How far the passive range of motion, which a goal may use, exceeds the active one [rad].

The first is for an elbow and for where an upper arm points. The second is for its rotation, and for
a wrist and an ankle. A hand that leans on a table asks for more than muscles can do alone. Both are
estimates.
"""
_SLACK, _FOLD = PASSIVE[1], math.radians(150) + PASSIVE[0]
_ANKLE = np.radians([(-20, -45, -35), (50, 45, 25)])


class Layout:
    """The joint groups of a batch of bodies.

    Attributes:
        bodies: (A,) BODY records.
        limbs: (A, 4) LIMB records, in the order of LIMBS.
        parents: (J,) each joint's parent.
        order: The joints of the trunk and then of each limb, parents first.
    """

    def __init__(self, rig: Rig) -> None:
        self.parents, line = rig.skeleton.parents, rig.skeleton.lineage
        self.bodies: Records = np.zeros(len(rig), BODY)
        self.limbs: Records = np.zeros((len(rig), len(LIMBS)), LIMB)
        for role in ("pelvis", "chest", "head"):
            self.bodies[role], self.bodies[f"{role}_frame"] = rig.frame(role)
        pelvis, chest, head = (line(rig.joint(role)) for role in ("pelvis", "chest", "head"))
        order = list(dict.fromkeys(chest + head + pelvis))
        self.bodies["spine"] = len(set(pelvis) & set(chest))
        self.bodies["neck"], self.bodies["crown"] = len(chest), len({*chest, *head})
        self.bodies["trunk"] = trunk = len(order)
        for name, limb in zip(LIMBS, self.limbs.T, strict=True):
            _describe(rig, name, limb)
            limb["first"] = len(order)
            below = line(limb["tip"][0]) + line(limb["toe"][0])
            order += [joint for joint in dict.fromkeys(below) if joint not in order[:trunk]]
            limb["last"] = len(order)
        self.order: Ints = np.array(order)


@per_rig
def layout_of(rig: Rig) -> Layout:
    """Return a rig's layout, which is cached."""
    return Layout(rig)


@helper
def is_arm(limb: Record) -> bool:
    """Say whether a LIMB record is an arm's, and not a leg's."""
    return bool(limb["bend"] < 0.0)


@helper
def span_kinematics(
    local: Floats, parents: Ints, order: Ints, first: int, last: int, world: Floats
) -> None:
    """Run forward kinematics for the joints `order[first:last]` of one avatar."""
    for k in range(first, last):
        forward_kinematics(local, parents[order[k]], order[k], world)


def _describe(rig: Rig, name: str, limb: Record) -> None:
    side, kind = name.split("_")
    root, middle, end = (f"{side}_{part}" for part in PARTS[kind])
    limb["side"] = sign = 1.0 if side == "left" else -1.0
    limb["base"], limb["base_frame"] = rig.frame("chest" if kind == "arm" else "pelvis")
    limb["root"], limb["upper_frame"] = rig.frame(root)
    limb["middle"], limb["end"] = rig.joint(middle), rig.joint(end)
    limb["tip"], limb["end_frame"] = rig.frame(end)
    limb["clavicle"] = limb["toe"] = -1
    if kind == "arm":
        limb["bend"], limb["clavicle"] = -1.0, _on_line(rig, f"{side}_clavicle", root)
        # Deviation, pronation and flexion are rotations about -X, -Y and -Z.
        low, high = (-rig.arm(side)[key][:, [3, 1, 2]] for key in ("high", "low"))
    else:
        limb["bend"], (low, high) = 1.0, _ANKLE
        if _on_line(rig, end, f"{side}_toe") >= 0:
            limb["toe"] = rig.joint(f"{side}_toe")
    direction, hinge = _HOMES[kind]
    home = rot.frame(np.negative(direction), hinge) * (1.0, 1.0, sign, sign)
    limb["home"], limb["fold"] = rot.multiply(limb["base_frame"], home), math.cos(_FOLD)
    limb["low"], limb["high"] = np.sin((low - _SLACK) / 2), np.sin((high + _SLACK) / 2)


def _on_line(rig: Rig, upper: str, lower: str) -> int:
    """Return the joint `upper` if the rig has it as an ancestor of `lower`; otherwise -1."""
    line = rig.skeleton.lineage(rig.roles.get(lower, -1))
    return rig.roles[upper] if rig.roles.get(upper) in line else -1
