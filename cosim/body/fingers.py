"""Finds finger joints by position, and how they flex. Angles are estimates."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.per_rig import per_rig
from cosim.body.rig import Rig

_FIST, _THUMB = np.radians([75, 90, 55]), np.radians([15, 30, 35])
_FAN, _THUMB_OUT = 0.28, 0.3  # abduction of the outer fingers and of the thumb when spread [rad]
_IN_PALM = 0.3  # a joint nearer the wrist than this, in hand lengths, starts a metacarpal


@dataclass(frozen=True, eq=False)
class Fingers:
    """The N joints that close one hand. A rig without fingers has none.

    Attributes:
        names: The joints' names.
        rest: (A, N, 4) their local rotations in the stance.
        axes: (A, N, 3) their flexion axes, in their own spaces.
        angles: (N,) their flexion in a fist [rad].
        index: (N,) which of them belong to the index finger.
        fans: (A, N, 4) their abduction from the stance when the fingers are spread.
    """

    names: tuple[str, ...]
    rest: Floats
    axes: Floats
    angles: Floats
    index: Floats
    fans: Floats

    def curled(self, closure: Floats, pointing: bool = False) -> Floats:
        """Return (A, N, 4) local rotations for (A,) closures, from 0 open to 1 a fist."""
        angles = closure[:, None] * self.angles * (1 - pointing * self.index)
        return rot.multiply(self.rest, rot.about(self.axes, angles))

    def spread(self) -> Floats:
        """Return (A, N, 4) the local rotations of straight fingers that are spread apart."""
        return rot.multiply(self.rest, self.fans)


@per_rig
def fingers_of(rig: Rig, side: str) -> Fingers:
    """Return the fingers of the "left" or the "right" hand."""
    skeleton, arm, world = rig.skeleton, rig.arm(side), rig.to_world(rig.stance)
    hand = int(arm["hand"][0])
    frame = rot.multiply(world.rotations[:, hand], arm["hand_frame"])
    places = rot.rotate(rot.inverse(frame[0]), world.positions[0] - world.positions[0, hand])
    # A thumb may be a child of the wrist, beside the joint that carries the palm.
    below = skeleton.descendants(int(arm["wrist"][0]))
    chains = [skeleton.lineage(j) for j in below if j not in skeleton.parents and j != hand]
    chains = [[j for j in chain if j in below and j != hand] for chain in chains]
    thumb = min(chains, key=lambda chain: _thumbness(skeleton.names, places, chain), default=[])
    thumb = thumb if len(chains) > 1 else []
    others = [chain for chain in chains if chain is not thumb]
    index = max(others, key=lambda chain: places[chain, 2].mean(), default=[])
    found: dict[int, tuple[float, Floats, bool, Floats]] = {}
    # A finger's place across the hand says how far, and which way, it fans out.
    across = [places[chain, 2].mean() for chain in others]
    edges = [min(across, default=0.0) - 1e-9, max(across, default=0.0) + 1e-9]
    for chain in chains:
        least = 0.0 if chain is thumb else _IN_PALM * arm["hand_length"][0]
        moving = [joint for joint in chain if np.linalg.norm(places[joint]) >= least]
        fan = np.interp(places[chain, 2].mean(), edges, (-_FAN, _FAN))
        fan = _THUMB_OUT if chain is thumb else fan
        for joint, angle in zip(moving, _THUMB if chain is thumb else _FIST, strict=False):
            children = np.flatnonzero(skeleton.parents == joint)
            bone = rig.stance.translations[:, children[0]] if children.size else rig.tips[:, joint]
            to_joint = rot.multiply(rot.inverse(world.rotations[:, joint]), frame)
            bone = bone if bone.any() else rot.rotate(to_joint, -rot.UP)
            palm = rot.rotate(to_joint, -arm["side"][:, None] * rot.LEFT)
            out = rot.about(rot.rotate(to_joint, -rot.LEFT), fan * (joint == moving[0]))
            found[joint] = (angle, rot.unit(np.cross(bone, palm)), chain is index, out)
    joints = list(found)
    angles, axes, in_index, fans = [[own[k] for own in found.values()] for k in range(4)]
    return Fingers(
        tuple(skeleton.names[joint] for joint in joints),
        rig.stance.rotations[:, joints],
        np.array(axes).reshape(len(joints), len(rig), 3).swapaxes(0, 1),
        np.array(angles, dtype=float),
        np.array(in_index, dtype=float),
        np.array(fans).reshape(len(joints), len(rig), 4).swapaxes(0, 1),
    )


def _thumbness(names: tuple[str, ...], places: Floats, chain: list[int]) -> float:
    """Lowest for the thumb: by its name, or else as the chain that ends nearest to the wrist."""
    named = any("thumb" in names[joint].lower() for joint in chain)
    return -math.inf if named else float(-places[chain[-1], 1] - places[chain[-1], 2])
