"""A run as viser's offline 3D playback."""

import numpy as np
import viser

from dacs.viewer.bodies import Body, FigureRenderer, add_studio
from dacs.viewer.server import serving
from dacs.viewer.stage import Stage


def playback_html(stage: Stage) -> str:
    """Return a whole HTML document that plays the stage. The view follows the first figure."""
    # Viser can record only through a server, so start one that has no clients.
    with serving() as server:
        scene, extent = server.scene, 2 * float(np.abs(stage.focus).max()) + 10
        world = add_studio(scene, stage.toward, extent, stage.floor)
        _aim(server, stage)
        renderers = [
            FigureRenderer(scene, f"/world/figure{k}", own.pieces)
            for k, own in enumerate(stage.figures)
        ]
        props = [Body(scene, f"/world/prop{k}", mesh) for k, mesh in enumerate(stage.props)]

        def show(index: int) -> None:
            world.position = -stage.focus[index] * (1, 0, 1)
            for figure, renderer in zip(stage.figures, renderers, strict=True):
                zones = {site: own[index] for site, own in figure.zones.items()}
                renderer.show(figure.moves[index], zones)
            for k, body in enumerate(props):
                body.show(stage.solids["transform"][index, k], stage.prop_colour(k, index))

        show(0)
        recording = server.get_scene_serializer()
        for index, step in enumerate(np.diff(stage.times), start=1):
            recording.insert_sleep(float(step))
            show(index)
        return recording.as_html()


def _aim(server: viser.ViserServer, stage: Stage) -> None:
    target = np.array([0.0, stage.focus[0, 1], 0.0]) + 0.1 * stage.stature * stage.ahead
    server.initial_camera.look_at = target
    server.initial_camera.position = target + 2.1 * stage.height * stage.toward
    server.initial_camera.fov = 0.6
