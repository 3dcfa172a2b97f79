"""A skeleton as a measured tree: how long its branches are, and what their names say."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cosim.arrays import Floats
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton

_MOST_BRANCHES = 12  # of one joint that are compared; a skirt may have many more
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@dataclass(frozen=True)
class Pair:
    """Two branches of one joint that are alike, each as its main line of joints."""

    fork: int
    lines: tuple[list[int], list[int]]
    length: float
    likeness: float


class Branches:
    """Measures a skeleton in some of its poses, in any unit.

    Attributes:
        skeleton: The skeleton.
        points: (F, J, 3) its joints in those poses.
        ends: (F, J, 3) their end sites, or the joints again.
        reach: (J,) the length of the main line below each joint. End sites are often wrong, and
            do not count.
    """

    def __init__(self, skeleton: Skeleton, poses: Pose) -> None:
        self.skeleton, parents, count = skeleton, skeleton.parents, len(skeleton.names)
        world = poses.to_world(parents)
        self.points: Floats = world.positions
        self.ends = np.stack([world.locate(k, tip) for k, tip in enumerate(skeleton.tips)], axis=1)
        gaps = np.linalg.norm(self.points - self.points[:, np.maximum(parents, 0)], axis=2)
        self._bones, self.reach = np.median(gaps, axis=0), np.zeros(count)
        self._children: list[list[int]] = [[] for _ in range(count)]
        self._sizes = np.ones(count, dtype=int)
        for joint in range(count - 1, -1, -1):
            (below := self._children[joint]).sort(key=self._rank, reverse=True)
            self.reach[joint] = self.length(below[0]) if below else 0.0
            self._sizes[joint] += self._sizes[below].sum()
            if joint:
                self._children[parents[joint]].insert(0, joint)

    def length(self, joint: int) -> float:
        """Return the length of a branch, from its joint's parent on."""
        return float(self._bones[joint] + self.reach[joint])

    def is_bone(self, joint: int) -> bool:
        """Say whether anything hangs from a joint, if only an end site."""
        return bool(self._sizes[joint] > 1 or self.skeleton.tips[joint].any())

    def forks(self, joint: int) -> int:
        """Count the bones that hang from a joint."""
        return sum(map(self.is_bone, self._children[joint]))

    def holds(self, joint: int, other: int) -> bool:
        """Say whether one joint is another, or above it."""
        return bool(joint <= other < joint + self._sizes[joint])

    def line(self, joint: int) -> list[int]:
        """Return the main line of joints from one down."""
        line = [joint]
        while below := self._children[line[-1]]:
            line.append(below[0])
        return line

    def distances(self, first: int, second: int) -> Floats:
        """Return (F,) how far apart two joints are."""
        return np.asarray(np.linalg.norm(self.points[:, first] - self.points[:, second], axis=1))

    def pairs(self) -> list[Pair]:
        """Return all that could be two limbs."""
        found = []
        for fork in range(len(self._children)):
            long = [own for own in self._children[fork] if self._sizes[own] >= 3]
            for both in combinations(long[:_MOST_BRANCHES], 2):
                short, tall = sorted(map(self.length, both))
                few, many = sorted(self._sizes[list(both)])
                lines = (self.line(both[0]), self.line(both[1]))
                if short > 0.75 * tall and min(map(len, lines)) >= 3:
                    found.append(Pair(fork, lines, short, short / tall * (few / many) ** 0.5))
        return found

    def word(self, joint: int) -> str:
        """Return a name's letters in lower case, without its namespace and its side."""
        words = _WORD.findall(self.skeleton.names[joint].rpartition(":")[2])
        return "".join(w for w in map(str.lower, words) if w not in ("l", "r", "left", "right"))

    def is_left(self, joint: int, other: int) -> bool | None:
        """Say which of two twins their names call left: by an L where the other has an R."""
        names = self.skeleton.names
        for letters in zip(names[joint].lower(), names[other].lower(), strict=False):
            if letters[0] != letters[1]:
                return {("l", "r"): True, ("r", "l"): False}.get(letters)
        return None

    def _rank(self, joint: int) -> tuple[bool, bool, float]:
        """The main line takes the longest branch, but no lone helper such as a twist joint."""
        return bool(self._sizes[joint] > 1), self.is_bone(joint), self.length(joint)
