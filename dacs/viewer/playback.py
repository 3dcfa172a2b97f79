"""A run as viser's offline 3D playback."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np
import viser

from cosim.arrays import Floats
from cosim.body import rotations as rot
from dacs.viewer.figure import Colour, Piece
from dacs.viewer.meshes import Mesh
from dacs.viewer.stage import Stage


class _Body:
    """A mesh in the playback. Only what changes is recorded."""

    def __init__(self, handle: Any, parts: list[Any]) -> None:
        self._handle, self._parts = handle, parts
        self._moves: Floats = np.full((len(parts), 7), np.inf)

    def show(self, moves: Floats, colour: Colour) -> None:
        for k in np.flatnonzero(np.abs(moves - self._moves).max(axis=1) > 1e-5):
            self._parts[k].wxyz, self._parts[k].position = moves[k, :4], moves[k, 4:]
            self._moves[k] = moves[k]
        if colour != self._handle.color:
            self._handle.color = colour


def playback_html(stage: Stage) -> str:
    """Return a whole HTML document that plays the stage. The view follows the first figure."""
    with _server() as server:
        scene = server.scene
        world = scene.add_frame("/world", show_axes=False)
        _set_scene(server, stage)
        pieces = [
            (figure, piece, _add_piece(scene, f"/world/figure{number}/{k}", piece))
            for number, figure in enumerate(stage.figures)
            for k, piece in enumerate(figure.pieces)
        ]
        props = [_add_mesh(scene, f"/world/prop{k}", mesh) for k, mesh in enumerate(stage.props)]

        def show(index: int) -> None:
            world.position = -stage.focus[index] * (1, 0, 1)
            for figure, piece, body in pieces:
                body.show(figure.moves[index, piece.joints], figure.colour(piece, index))
            for k, body in enumerate(props):
                body.show(stage.solids["transform"][index, [k]], stage.prop_colour(k, index))

        show(0)
        recording = server.get_scene_serializer()
        for index, step in enumerate(np.diff(stage.times), start=1):
            recording.insert_sleep(float(step))
            show(index)
        return recording.as_html()


@contextmanager
def _server() -> Iterator[viser.ViserServer]:
    """Viser records only through a server. This one is on loopback, and serves no one."""
    with redirect_stdout(io.StringIO()):
        server = viser.ViserServer(host="127.0.0.1", port=0, verbose=False)
        try:
            yield server
        finally:
            server.stop()


def _set_scene(server: viser.ViserServer, stage: Stage) -> None:
    scene, size = server.scene, stage.stature
    scene.set_up_direction("+y")
    target = np.array([0.0, stage.focus[0, 1], 0.0]) + 0.1 * size * stage.ahead
    server.initial_camera.look_at = target
    server.initial_camera.position = target + 2.1 * stage.height * stage.toward
    server.initial_camera.fov = 0.6
    sun = rot.rotate(rot.about(rot.UP, -0.7), stage.toward) + rot.UP
    # With an environment map, the picture fades in over many frames.
    scene.configure_environment_map(None)
    scene.configure_default_lights(enabled=False)
    scene.add_light_hemisphere("/sky", ground_color=(170, 165, 160), intensity=1.9)
    scene.add_light_directional("/sun", intensity=1.7, cast_shadow=True, position=tuple(4 * sun))
    extent = 2 * float(np.abs(stage.focus).max()) + 10
    floor = (0.0, stage.floor, 0.0)
    scene.add_grid("/world/floor", extent, extent, plane="xz", position=floor, shadow_opacity=0.2)


def _add_mesh(scene: viser.SceneApi, name: str, mesh: Mesh) -> _Body:
    handle = scene.add_mesh_simple(name, mesh.vertices, mesh.faces, receive_shadow=False)
    return _Body(handle, [handle])


def _add_piece(scene: viser.SceneApi, name: str, piece: Piece) -> _Body:
    if len(piece.joints) == 1:
        return _add_mesh(scene, name, piece.mesh)
    handle = scene.add_mesh_skinned(
        name,
        *piece.mesh,
        bone_wxyzs=np.tile(rot.IDENTITY, (len(piece.joints), 1)),
        bone_positions=np.zeros((len(piece.joints), 3)),
        skin_weights=piece.weights,
        side="double",
        receive_shadow=False,
    )
    return _Body(handle, list(handle.bones))
