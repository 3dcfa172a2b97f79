"""Meshes, lights and a floor in a viser scene."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import viser

from cosim.arrays import Floats
from cosim.body import rotations as rot
from dacs.viewer.figure import Colour, Piece
from dacs.viewer.meshes import Mesh
from dacs.viewer.stage import ZONE_COLOURS

_UNSEEN = 2e-4  # a smaller change of a position [m] or of a quaternion is not sent


class Body:
    """A rigid mesh in the scene. Only what changes is sent.

    Attributes:
        handle: The viser handle.
    """

    def __init__(self, scene: viser.SceneApi, name: str, mesh: Mesh) -> None:
        self.handle = scene.add_mesh_simple(name, *mesh, receive_shadow=False)
        self._mover = _Mover([self.handle])

    def show(self, move: Floats, colour: Colour) -> None:
        """Set its (7,) transform and its colour."""
        self._mover.move(move[None])
        _paint(self.handle, colour)


class FigureRenderer:
    """Draws a figure. Rigid pieces share their joint's node, since messages are costly."""

    def __init__(self, scene: viser.SceneApi, name: str, pieces: Sequence[Piece]) -> None:
        self._joints = sorted({own.joints[0] for own in pieces if len(own.joints) == 1})
        nodes: list[Any] = [scene.add_frame(f"{name}/{j}", show_axes=False) for j in self._joints]
        self._sites: list[tuple[str, Any]] = []
        for number, piece in enumerate(pieces):
            handle: Any
            if len(piece.joints) == 1:
                handle = Body(scene, f"{name}/{piece.joints[0]}/{number}", piece.mesh).handle
            else:
                handle = _add_skinned(scene, f"{name}/skin{number}", piece)
                self._joints += piece.joints
                nodes += handle.bones
            _paint(handle, piece.colour)
            self._sites += [(piece.site, handle)] if piece.site else []
        self._mover = _Mover(nodes)

    def show(self, moves: Floats, zones: Mapping[str, int]) -> None:
        """Apply (J, 7) skinning transforms, and colour the sensed sites by zone."""
        self._mover.move(moves[self._joints])
        for site, handle in self._sites:
            _paint(handle, ZONE_COLOURS[zones[site]])


class _Mover:
    def __init__(self, nodes: list[Any]) -> None:
        self._nodes = nodes
        self._moves: Floats = np.full((len(nodes), 7), np.inf)

    def move(self, moves: Floats) -> None:
        for k in np.flatnonzero(np.abs(moves - self._moves).max(axis=1) > _UNSEEN):
            self._nodes[k].wxyz, self._nodes[k].position = moves[k, :4], moves[k, 4:]
            self._moves[k] = moves[k]


def _paint(handle: Any, colour: Colour) -> None:
    if colour != handle.color:
        handle.color = colour


def _add_skinned(scene: viser.SceneApi, name: str, piece: Piece) -> Any:
    return scene.add_mesh_skinned(
        name,
        *piece.mesh,
        bone_wxyzs=np.tile(rot.IDENTITY, (len(piece.joints), 1)),
        bone_positions=np.zeros((len(piece.joints), 3)),
        skin_weights=piece.weights,
        side="double",
        receive_shadow=False,
    )


def add_studio(
    scene: viser.SceneApi, toward: Floats, extent: float, floor: float, sight: float = 16.0
) -> Any:
    """Light the scene for a camera in a direction, and return the frame "/world" with its floor.

    The floor has an extent and a height, and fades out at `sight` from the camera [m].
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
        fade_distance=sight,
        shadow_opacity=0.16,
    )
    return world
