"""A solver for joints that are locked, limited in range or weak."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cosim.arrays import Floats, Mask
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.core.constraints import Constraint, turned_for
from cosim.core.context import Context
from cosim.errors import InputError, unknown
from cosim.ik.fabrik import Ball, Chain
from cosim.ik.grounding import soles
from cosim.ik.layout import PARTS

_USUAL = 2.6  # a healthy joint's range from the stance [rad]; an estimate
_LOCKED, _BLADE = 0.1, 0.2  # [rad]; the second is an estimate
_ENDS = {"shoulder": "wrist", "elbow": "wrist", "wrist": "", "hip": "ankle", "knee": "ankle"}
JOINTS = (*(f"{side}_{part}" for side in SIDES for part in (*_ENDS, "ankle")), "chest", "head")
"""The roles that can be injured. The last two stand for the spine and the neck."""


@dataclass(frozen=True)
class Injury:
    """The remaining range of motion and strength of an injured joint.

    Attributes:
        range: How far it can rotate from the stance, in any direction [rad]. At 0 it is locked.
        strength: The remaining fraction of its normal range and, for an arm joint, of its motion in
            a withdrawal reflex.
    """

    range: float = math.pi
    strength: float = 1.0

    def __post_init__(self) -> None:
        if not (self.range >= 0 and 0 <= self.strength <= 1):
            raise InputError("an injury needs a range of 0 or more, and a strength from 0 to 1")


class Injuries:
    """A solver that limits injured joints, and compensates with the others by IK.

    Put it after the other solvers. The spine compensates for an arm only while the hand has a goal.
    """

    def __init__(self, injuries: Mapping[str, Injury]) -> None:
        for role in injuries.keys() - JOINTS:
            raise InputError(unknown("joint that can be injured", role, JOINTS))
        self.injuries = {role: injuries[role] for role in JOINTS[::-1] if role in injuries}

    @staticmethod
    def among(solvers: Iterable[object]) -> "Injuries":
        """Merge the injuries among some solvers. The result may be empty."""
        found = (own.injuries for own in solvers if isinstance(own, Injuries))
        return Injuries({role: injury for own in found for role, injury in own.items()})

    def ranges(self, rig: Rig) -> tuple[Mask, Floats]:
        """Return (N, J) the joints of each injury, and (N,) their combined range [rad]."""
        joints = np.zeros((len(self.injuries), len(rig.skeleton.names)), bool)
        for own, role in zip(joints, self.injuries, strict=True):
            own[_joints(rig, role)] = True
        return joints, np.array([_most(injury) for injury in self.injuries.values()], float)

    def strengths(self, rig: Rig) -> Floats:
        """Return (J,) each joint's strength."""
        strengths = np.ones(len(rig.skeleton.names))
        for role, injury in self.injuries.items():
            strengths[_joints(rig, role)] = injury.strength
        return strengths

    @cached_property
    def stiff_limbs(self) -> Mask:
        """(4,) the limbs, arms first, whose upper or middle joint is nearly locked."""
        stiff = {role for role, own in self.injuries.items() if own.range < _LOCKED}
        pairs = ([f"{s}_{p}" for p in parts[:2]] for parts in PARTS.values() for s in SIDES)
        return np.array([not stiff.isdisjoint(pair) for pair in pairs])

    def clamp_to_range(self, rig: Rig, pose: Pose) -> None:
        """Clamp the injured joints to their remaining ranges, in place."""
        for role, injury in self.injuries.items():
            _hold_back(rig, pose, _joints(rig, role), injury)

    def __call__(self, context: Context, pose: Pose, constraints: Sequence[Constraint]) -> None:
        """Change `pose` in place."""
        rig, given = context.rig, context.rig.to_world(pose)
        ends = dict.fromkeys(_end_of(role) for role in self.injuries)
        self.clamp_to_range(rig, pose)
        if ends.keys() & {"left_wrist", "right_wrist"} or "chest" in self.injuries:
            ends |= dict.fromkeys(own.role for own in constraints if own.role.endswith("_wrist"))
        fixed = tuple(self.injuries)
        for end in filter(None, ends):
            target = given.positions[:, rig.joint(end)]
            _chain(rig, end, fixed, False).solve(pose, target)
            weights = [own.weight for own in constraints if own.role == end and not own.local]
            if weights and end.endswith("wrist") and end in map(_end_of, fixed):
                helped = pose.copy()
                _chain(rig, end, fixed, True).solve(helped, target)
                weight = np.max(np.broadcast_arrays(*weights), axis=0)
                pose.data[:] = pose.blend(helped, np.reshape(weight, (-1, 1))).data
        if ends.keys() & {"left_ankle", "right_ankle"}:
            # Raise the pelvis so that a stiff leg clears the floor.
            low, was = (
                soles(rig, own)[..., 1].min(axis=(1, 2)) for own in (rig.to_world(pose), given)
            )
            pose.translations[:, 0, 1] += np.maximum(np.minimum(was, 0.0) - low, 0.0)


def _end_of(role: str) -> str:
    side, _, part = role.partition("_")
    return f"{side}_{_ENDS[part]}" if _ENDS.get(part) else ""


def _joints(rig: Rig, role: str) -> list[int]:
    if role in ("chest", "head"):
        return turned_for(rig, role)
    return list(dict.fromkeys([rig.joint(role), rig.frame(role)[0]]))


def _most(injury: Injury) -> float:
    return min(injury.range, injury.strength * _USUAL)


def _hold_back(rig: Rig, pose: Pose, joints: list[int], injury: Injury) -> None:
    angles = rot.angle_between(rig.stance.rotations[:, joints], pose.rotations[:, joints])
    share = np.minimum(1.0, _most(injury) / np.maximum(angles.sum(axis=1), 1e-12))
    weights: Floats = np.zeros(pose.data.shape[:2])
    weights[:, joints] = 1 - share[:, None]
    pose.rotations[:] = pose.blend(rig.stance, weights).rotations


@lru_cache(maxsize=64)
def _chain(rig: Rig, end: str, injured: tuple[str, ...], with_spine: bool) -> Chain:
    """Build a FABRIK chain in which injured joints are locked at their input rotations."""
    side, _, part = end.partition("_")
    base = rig.roles.get(f"{side}_clavicle", rig.joint(f"{side}_shoulder"))
    base = rig.joint(f"{side}_hip") if part == "ankle" else base
    base, names = _joints(rig, "chest")[0] if with_spine else base, rig.skeleton.names
    line = rig.skeleton.lineage(rig.joint(end))[:-1]
    stiff = {joint for role in injured for joint in _joints(rig, role)} & {
        *line[line.index(base) :]
    }
    limits = {names[joint]: Ball(0.0) for joint in stiff}
    if part == "wrist" and (clavicle := rig.roles.get(f"{side}_clavicle")) in line:
        # A joint of the shoulder blade must not stand in for the shoulder.
        blade = line[line.index(clavicle) + 1 : line.index(rig.joint(f"{side}_shoulder"))]
        limits |= {names[joint]: Ball(_BLADE) for joint in blade}
    return Chain(rig, names[base], end, limits)
