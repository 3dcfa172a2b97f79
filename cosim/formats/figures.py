"""What glTF and X3D files show: figures with surfaces, and their named motions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton
from cosim.formats.bvh import Bvh

GLTF, X3D = (".glb", ".gltf", ".vrm"), (".x3d", ".x3dv", ".wrl")
INFLUENCES = 4
GAMMA = 2.2
"""The power that takes a surface's sRGB colour to glTF's linear one, near enough."""
MAX_VERTICES = 2_000_000
Motions = Mapping[str, tuple[Bvh, Mapping[str, Any]]]
"""By name, each motion on its file's skeleton, and the extras that go with it."""


@dataclass(frozen=True)
class Surface:
    """A part of a skin, of one colour, in a rest pose.

    Attributes:
        vertices: (V, 3) in the world.
        faces: (T, 3) their triangles, anticlockwise seen from outside.
        colour: (3,) red, green and blue in sRGB, from 0 to 1.
        joints: (V, 4) the joints that move each vertex.
        weights: (V, 4) how far it follows each, the greatest first.
    """

    vertices: Floats
    faces: Ints
    colour: Floats
    joints: Ints
    weights: Floats

    @classmethod
    def of(
        cls,
        vertices: Floats,
        faces: Ints,
        colour: ArrayLike,
        joints: ArrayLike,
        weights: ArrayLike = 1.0,
    ) -> "Surface":
        """Keep the strongest of any number of influences, which broadcast to (V, K)."""
        own = np.broadcast_arrays(joints, weights, np.empty((len(vertices), 1)))[:2]
        every, shares = (np.pad(part, ((0, 0), (0, INFLUENCES))) for part in own)
        order = np.argsort(-shares, axis=1, kind="stable")[:, :INFLUENCES]
        every, shares = (np.take_along_axis(part, order, axis=1) for part in (every, shares))
        shares = np.where(shares > 1e-4, shares, 0.0)
        shares[:, 0] += shares[:, 0] == 0
        shares /= shares.sum(axis=1, keepdims=True)
        return cls(vertices, faces, np.asarray(colour, float), every * (shares > 0), shares)

    def part(self, faces: ArrayLike, colour: ArrayLike) -> "Surface":
        """Return some of its triangles, in another colour."""
        used, kept = np.unique(self.faces[np.asarray(faces)], return_inverse=True)
        own = (np.asarray(colour, float), self.joints[used], self.weights[used])
        return Surface(self.vertices[used], kept.reshape(-1, 3), *own)

    def placed(self, turn: Floats, scale: float) -> "Surface":
        """Return it turned about the origin, and at another size."""
        return replace(self, vertices=scale * rot.rotate(turn, self.vertices))


@dataclass(frozen=True)
class Figure:
    """A body, or with a single joint an object.

    Attributes:
        name: What the file calls it.
        skeleton: Its joints.
        rest: The pose that its surfaces are in.
        surfaces: Its skin.
        motions: Its poses in each animation that moves it.
        sites: By name, a joint and a point that it carries, in the world at rest.
    """

    name: str
    skeleton: Skeleton
    rest: Pose
    surfaces: list[Surface]
    motions: Mapping[str, Pose] = field(default_factory=dict)
    sites: Mapping[str, tuple[int, Floats]] = field(default_factory=dict)

    @property
    def is_object(self) -> bool:
        """Whether it is one rigid piece."""
        return len(self.skeleton.names) == 1


class Timing(NamedTuple):
    """An animation's frames a second, and the plain data that goes with it."""

    fps: float
    extras: Mapping[str, Any]


class Limit(NamedTuple):
    """How far a joint may turn from its zero pose: (3,) angles [rad] about the axes of a frame."""

    frame: Floats
    low: Floats
    high: Floats
