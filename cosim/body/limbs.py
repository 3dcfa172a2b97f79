"""Identifies the three joints of an arm or a leg in a joint chain."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cosim.body.branches import Branches

_LONGEST = 16  # only this many joints of a chain are tried


@dataclass(frozen=True)
class Kind:
    """An arm or a leg.

    Attributes:
        parts: Its three roles, without a side.
        words: For each, the usual suffixes of that joint's name.
        ratio: The lower bone's length over the upper's, after Drillis and Contini.
        beyond: The greatest length of its hand or foot, relative to the lower bone.
    """

    name: str
    parts: tuple[str, str, str]
    words: tuple[tuple[str, ...], ...]
    ratio: float
    beyond: float


_FOREARM = ("forearm", "lowerarm", "loarm", "lowarm")
_THIGH = ("upleg", "upperleg")
ARM = Kind(
    "arm",
    ("shoulder", "elbow", "wrist"),
    (
        ("arm", "shoulder", "shldr", "humerus"),
        (*_FOREARM, "elbow", "radius"),
        ("hand", "wrist", "radiocarpal"),
    ),
    0.9,
    1.1,
)
LEG = Kind(
    "leg",
    ("hip", "knee", "ankle"),
    (
        (*_THIGH, "thigh", "hip", "femur"),
        ("leg", "knee", "shin", "calf", "tibia"),
        ("foot", "ankle", "talocrural"),
    ),
    1.0,
    0.8,
)
_TOES = ("toe", "toebase", "toes", "ball", "metatarsophalangeal", "midtarsal", "foot")
_COLLARS = ("clavicle", "collar", "sternoclavicular")


@dataclass(frozen=True)
class Limb:
    """The three joints of a chain that best fit a limb.

    Attributes:
        joints: From the trunk outward.
        length: Of its two bones.
        misfit: How far its shape is from a human limb's; 0 is a perfect fit.
        named: How many of the three have names that match their roles.
    """

    joints: tuple[int, int, int]
    length: float
    misfit: float
    named: float

    @property
    def score(self) -> float:
        """Matching names raise the score, but cannot outweigh a clearly wrong shape."""
        return 0.7 * self.named - self.misfit


def fit_limb(tree: Branches, line: list[int], kind: Kind) -> Limb:
    """Choose the two long, rigid bones that best match human proportions."""
    line, whole = line[:_LONGEST], tree.reach[line[0]]
    along, chords = tree.chain(tuple(line))
    named = [[_is_named(tree.word(joint), kind, k) for joint in line] for k in range(3)]
    fans = [tree.forks(joint) >= 3 for joint in line]  # fingers begin no higher than a wrist
    best = Limb((line[0], line[1], line[2]), 0.0, math.inf, 0)
    for a, b, c in combinations(range(len(line)), 3):
        upper, lower = along[b] - along[a], along[c] - along[b]
        if min(upper, lower) <= 0.02 * whole:
            continue
        misfit = 1.5 * abs(math.log(lower / upper / kind.ratio))
        misfit += 8 * (2 - chords[a, b] / upper - chords[b, c] / lower)
        misfit += 2 * max(tree.reach[line[c]] / lower - kind.beyond, 0.0)
        misfit += 2 * max(0.5 - (upper + lower) / whole, 0.0)
        misfit += any(fans[b + 1 : c])
        # Of coincident joints, prefer the last to start a bone and the first to end one.
        misfit += 1e-6 * (c - a - b)
        joints, names = (line[a], line[b], line[c]), named[0][a] + named[1][b] + named[2][c]
        if (limb := Limb(joints, upper + lower, misfit, names)).score > best.score:
            best = limb
    return best


def clavicle_of(tree: Branches, line: list[int], arm: Limb) -> int | None:
    """Return the clavicle joint between the spine and a shoulder, if there is one."""
    before = line[: line.index(arm.joints[0])]
    named = [joint for joint in before if tree.word(joint).endswith(_COLLARS)]
    return named[-1] if named else before[0] if before else None


def toe_of(tree: Branches, leg: Limb) -> int | None:
    """Return the joint at the ball of a foot, which is about a sixth of a leg from the ankle."""
    ankle, scores = leg.joints[2], {}
    for joint in tree.line(ankle)[1:]:
        share, word = np.median(tree.distances(ankle, joint)) / leg.length, tree.word(joint)
        if 0.05 < share < (0.5 if word.endswith(_TOES) else 0.33) and not word.endswith(
            ("end", "nub", "tip")
        ):
            scores[joint] = word.endswith(_TOES) - abs(share - 0.16)
    return max(scores, key=scores.__getitem__, default=None)


def _is_named(word: str, kind: Kind, part: int) -> float:
    """Score from 0 to 1 how well a name suits the first, second or third joint of a limb."""
    if word.endswith(_FOREARM + _THIGH):  # these also end as their neighbours' names do
        words, place = (_FOREARM, 1) if kind is ARM else (_THIGH, 0)
        return word.endswith(words) and part == place
    # Half of all rigs call the clavicle a shoulder.
    return word.endswith(kind.words[part]) * (0.5 if word.endswith("shoulder") else 1.0)
