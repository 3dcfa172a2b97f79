"""Meshes, lights and a floor in a viser scene."""

from typing import Any

import numpy as np
import viser

from cosim.arrays import Floats
from cosim.body import rotations as rot
from dacs.viewer.figure import Colour, Piece
from dacs.viewer.meshes import Mesh


class Body:
    """A mesh in the scene. Only what changes is sent.

    Attributes:
        handle: Viser's.
    """

    def __init__(self, handle: Any, parts: list[Any]) -> None:
        self.handle, self._parts = handle, parts
        self._moves: Floats = np.full((len(parts), 7), np.inf)

    def show(self, moves: Floats, colour: Colour) -> None:
        """Give it (K, 7) moves, one for each bone or else one for the whole."""
        for k in np.flatnonzero(np.abs(moves - self._moves).max(axis=1) > 1e-5):
            self._parts[k].wxyz, self._parts[k].position = moves[k, :4], moves[k, 4:]
            self._moves[k] = moves[k]
        if colour != self.handle.color:
            self.handle.color = colour


def add_mesh(scene: viser.SceneApi, name: str, mesh: Mesh) -> Body:
    """Add a rigid mesh."""
    handle = scene.add_mesh_simple(name, mesh.vertices, mesh.faces, receive_shadow=False)
    return Body(handle, [handle])


def add_piece(scene: viser.SceneApi, name: str, piece: Piece) -> Body:
    """Add a piece of a figure, which is skinned if several joints move it."""
    if len(piece.joints) == 1:
        return add_mesh(scene, name, piece.mesh)
    handle = scene.add_mesh_skinned(
        name,
        *piece.mesh,
        bone_wxyzs=np.tile(rot.IDENTITY, (len(piece.joints), 1)),
        bone_positions=np.zeros((len(piece.joints), 3)),
        skin_weights=piece.weights,
        side="double",
        receive_shadow=False,
    )
    return Body(handle, list(handle.bones))


def add_studio(scene: viser.SceneApi, toward: Floats, extent: float, floor: float) -> Any:
    """Light the scene for a camera in a direction, and return the frame "/world" with its floor.

    The floor has an extent and a height [m].
    """
    scene.set_up_direction("+y")
    world = scene.add_frame("/world", show_axes=False)
    sun = rot.rotate(rot.about(rot.UP, -0.7), toward) + rot.UP
    # With an environment map, the picture fades in over many frames.
    scene.configure_environment_map(None)
    scene.configure_default_lights(enabled=False)
    scene.add_light_hemisphere("/sky", ground_color=(170, 165, 160), intensity=1.9)
    scene.add_light_directional("/sun", intensity=1.7, cast_shadow=True, position=tuple(4 * sun))
    scene.add_grid(
        "/world/floor",
        extent,
        extent,
        plane="xz",
        position=(0.0, floor, 0.0),
        cell_color=(226, 228, 232),
        section_color=(200, 204, 211),
        shadow_opacity=0.16,
    )
    return world
