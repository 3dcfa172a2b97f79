"""The coloured parts that a figure is made of."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from cosim.arrays import Floats
from dacs.viewer.meshes import Mesh

Colour: TypeAlias = tuple[int, int, int]
SKIN: Colour = (228, 190, 162)
PARTS = ("shirt", "eye", "iris", "ear", "detail")
"""A shirt has its avatar's colour. An eye blinks, and an iris also looks. A crowd lacks details."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A part of a figure in its bind pose, which for a mannequin is the rig's stance.

    Attributes:
        mesh: Its surface in the world.
        colour: Its colour.
        joints: The K joints that move it.
        weights: (V, K) the skin weights.
        part: One of PARTS, or None.
    """

    mesh: Mesh
    colour: Colour
    joints: list[int]
    weights: Floats
    part: str | None = None

    @classmethod
    def rigid(cls, mesh: Mesh, colour: Colour, joint: int, part: str | None = None) -> "Piece":
        """Return a piece that one joint moves."""
        return cls(mesh, colour, [joint], np.ones((len(mesh.vertices), 1)), part)

    @classmethod
    def between(
        cls, mesh: Mesh, colour: Colour, joints: list[int], shares: Floats, part: str | None = None
    ) -> "Piece":
        """Return a piece that two joints move, with (V,) shares for the second."""
        return cls(mesh, colour, joints, np.column_stack([1 - shares, shares]), part)
