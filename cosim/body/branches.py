"""Measures the branches of a skeleton's joint tree, and parses their joint names."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cosim.arrays import Floats
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton

_MOST_BRANCHES = 12  # compared per joint; a skirt may have many more
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@dataclass(frozen=True)
class Pair:
    """Two similar branches of one joint, each given as its main chain of joints."""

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
        reach: (J,) the length of the main chain below each joint. End sites are often wrong, and do
            not count.
    """

    def __init__(self, skeleton: Skeleton, poses: Pose) -> None:
        self.skeleton, parents, count = skeleton, skeleton.parents, len(skeleton.names)
        world = poses.to_world(parents)
        self.points: Floats = world.positions
        self.ends = np.stack([world.locate(k, tip) for k, tip in enumerate(skeleton.tips)], axis=1)
        gaps = np.linalg.norm(self.points - self.points[:, np.maximum(parents, 0)], axis=2)
        self._bones, self.reach = np.median(gaps, axis=0), np.zeros(count)
        self._children: list[list[int]] = [[] for _ in range(count)]
        self._chains: dict[tuple[int, ...], tuple[list[float], Floats]] = {}
        self._sizes = np.ones(count, dtype=int)
        for joint in range(count - 1, -1, -1):
            (below := self._children[joint]).sort(key=self._rank, reverse=True)
            self.reach[joint] = self.length(below[0]) if below else 0.0
            self._sizes[joint] += self._sizes[below].sum()
            if joint:
                self._children[parents[joint]].insert(0, joint)

    def length(self, joint: int) -> float:
        """Return the length of a branch, measured from its joint's parent."""
        return float(self._bones[joint] + self.reach[joint])

    def is_bone(self, joint: int) -> bool:
        """Say whether a joint has a child or an end site."""
        return bool(self._sizes[joint] > 1 or self.skeleton.tips[joint].any())

    def forks(self, joint: int) -> int:
        """Count a joint's children that are bones."""
        return sum(map(self.is_bone, self._children[joint]))

    def holds(self, joint: int, other: int) -> bool:
        """Say whether `joint` is `other` or one of its ancestors."""
        return bool(joint <= other < joint + self._sizes[joint])

    def line(self, joint: int) -> list[int]:
        """Return the main chain from a joint down to a leaf."""
        line = [joint]
        while below := self._children[line[-1]]:
            line.append(below[0])
        return line

    def distances(self, first: int, second: int) -> Floats:
        """Return (F,) how far apart two joints are."""
        return np.asarray(np.linalg.norm(self.points[:, first] - self.points[:, second], axis=1))

    def chain(self, line: tuple[int, ...]) -> tuple[list[float], Floats]:
        """Return how far along a line its joints are, and (N, N) their usual least distances."""
        if line not in self._chains:
            points = self.points[:, line]
            apart = np.linalg.norm(points[:, :, None] - points[:, None], axis=3)
            along = np.cumsum([0.0, *np.median(np.diagonal(apart, 1, 1, 2), axis=0)])
            self._chains[line] = along.tolist(), np.quantile(apart, 0.1, axis=0)
        return self._chains[line]

    def pairs(self) -> list[Pair]:
        """Return all pairs of branches that could be a left and a right limb."""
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
        """Say whether `joint` is the left of a pair, by an L against an R in the names, or None."""
        names = self.skeleton.names
        for letters in zip(names[joint].lower(), names[other].lower(), strict=False):
            if letters[0] != letters[1]:
                return {("l", "r"): True, ("r", "l"): False}.get(letters)
        return None

    def _rank(self, joint: int) -> tuple[bool, bool, float]:
        """The main chain takes the longest branch, but no leaf helper such as a twist joint."""
        return bool(self._sizes[joint] > 1), self.is_bone(joint), self.length(joint)
