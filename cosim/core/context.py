"""What stays the same through a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np

from cosim.arrays import Ints
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.digests import digest
from cosim.errors import RunError
from cosim.scene.depenetration import Obstacles
from cosim.scene.scene import Scene


class Solver(Protocol):
    """One step of the optimiser. It runs every frame, and for each `constrained` that is read.

    With an attribute `runs` of "constrained" it is left out where there are no constraints, and
    with "final" it runs only at the end of a frame.
    """

    def __call__(
        self, context: "Context", pose: Pose, constraints: Sequence[Constraint], /
    ) -> None:
        """Change `pose` in place. The constraints have a row for every avatar, weakest first."""


@dataclass(frozen=True, eq=False)
class Context:
    """A batch of avatars in its scene.

    Attributes:
        rig: All bodies of the batch.
        scene: The objects around them.
        rate: Frames a second.
        names: Each row's name.
        worlds: (A,) the world that each row lives in.
        solvers: The optimiser's steps.
        seeds: For each world's random draws; by default 0.
    """

    rig: Rig
    scene: Scene
    rate: float
    names: tuple[str, ...]
    worlds: Ints
    solvers: tuple[Solver, ...]
    seeds: tuple[int, ...] = ()

    def keys(self, rows: Ints, *about: object) -> Ints:
        """Return (R,) seeds that depend only on the run's, each avatar's name and some values."""
        seeds = [self.seeds[world] if self.seeds else 0 for world in self.worlds[rows].tolist()]
        texts = (f"{seed} {self.names[row]} {about}" for seed, row in zip(seeds, rows, strict=True))
        return np.array([digest(text, 7) for text in texts])

    @cached_property
    def holders(self) -> Ints:
        """(A,) the mark, made from its name, that each avatar leaves on an object that it holds."""
        return np.array([digest(name, 6) + 1 for name in self.names], dtype=np.int64)

    @cached_property
    def world_of(self) -> Callable[[Pose], WorldPose]:
        """Forward kinematics, shared among a frame's stages. Neither pose may ever be changed."""
        return lru_cache(maxsize=3)(self.rig.to_world)

    @property
    def around(self) -> Obstacles:
        """The scene as collisions need it."""
        return Obstacles(self.scene.solids, self.worlds, self.holders)

    def solve(self, pose: Pose, constraints: Sequence[Constraint], final: bool = True) -> Pose:
        """Return a pose of all rows after the solvers, from no past.

        Unless it is final, do not change it.
        """
        solved = self.run_solvers(pose, constraints, ("always", "constrained", *["final"] * final))
        return pose.copy() if final and solved is pose else solved

    def run_solvers(
        self,
        pose: Pose,
        constraints: Sequence[Constraint],
        runs: Sequence[str] = ("always", "constrained"),
        without: Sequence[type] = (),
    ) -> Pose:
        """Return a copy of a pose after some of the solvers, or the pose itself if none ran."""
        solved = pose
        for solver in self.solvers:
            own = getattr(solver, "runs", "always")
            if (
                own not in runs
                or type(solver) in without
                or (own == "constrained" and not constraints)
            ):
                continue
            solved = pose.copy() if solved is pose else solved
            try:
                solver(self, solved, constraints)
            except Exception as error:
                name = getattr(solver, "__name__", type(solver).__name__)
                raise RunError(f"the solver {name} raised {error!r}") from error
        return solved
