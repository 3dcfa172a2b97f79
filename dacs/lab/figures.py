"""Draws an avatar group: a few as skinned meshes, or many as instanced rigid parts."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import viser
from numpy.typing import NDArray

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SITES
from dacs.signals import grade
from dacs.viewer.avatar_group import AvatarGroup, Capsules
from dacs.viewer.bodies import FigureRenderer
from dacs.viewer.figure import Colour
from dacs.viewer.gauges import Readings
from dacs.viewer.meshes import Mesh, coarsened, join, rounded
from dacs.viewer.stage import ZONE_COLOURS

Zones = NDArray[np.int8]
_TRIANGLES = 250_000  # triangle budget of a crowd, whose meshes are decimated to fit
_CELLS = (0.005, 0.01, 0.02, 0.03, 0.045, 0.06)  # cell sizes of the levels of detail [m]
_HALO = 0.055  # how far a glow stands out from the skin, on a body of size 1 [m]


def zones_of(group: AvatarGroup, readings: Readings) -> Zones:
    """Return (A, N) the highest zone at each of SITES in (F, A, width) readings."""
    felt = group.gauges.split(readings).felt.max(axis=0)
    found = np.zeros((len(felt), len(SITES)), np.int8)
    sites = np.array([site for *_, site in group.gauges.sensors], dtype=int)
    np.maximum.at(found.T, sites, grade(felt).T)
    return found


class Skinned:
    """Each avatar has meshes of its own, with a band or a stud at each sensed site."""

    def __init__(self, scene: viser.SceneApi, name: str, group: AvatarGroup) -> None:
        self._renderers = []
        for row, size in enumerate(group.sizes):
            pieces = [
                replace(own, mesh=Mesh(size * own.mesh.vertices, own.mesh.faces))
                for own in group.pieces
            ]
            self._renderers.append(FigureRenderer(scene, f"{name}/{row}", pieces))

    def show(self, moves: Floats, zones: Zones) -> None:
        """Apply (A, J, 7) skinning transforms, and colour the sensed sites by zone."""
        for renderer, own, felt in zip(self._renderers, moves, zones, strict=True):
            renderer.show(own, dict(zip(SITES, felt, strict=True)))


class Instanced:
    """All avatars share one mesh for each joint and colour, so messages do not grow in number."""

    def __init__(self, scene: viser.SceneApi, name: str, group: AvatarGroup) -> None:
        count, parts = len(group.names), _rigid_parts(group)
        meshes = list(parts.values())
        for cell in _CELLS:
            if count * sum(len(own.faces) for own in meshes) > _TRIANGLES:
                meshes = [coarsened(own, cell) for own in parts.values()]
        still = np.tile(rot.IDENTITY, (count, 1)), np.zeros((count, 3))
        self._parts = [
            (
                joint,
                scene.add_batched_meshes_simple(
                    f"{name}/{number}",
                    *mesh,
                    *still,
                    batched_scales=group.sizes,
                    batched_colors=colour,
                    side="double",
                    lod="off",
                    receive_shadow=False,
                ),
            )
            for number, ((joint, colour), mesh) in enumerate(zip(parts, meshes, strict=True))
            if len(mesh.faces)
        ]

    def show(self, moves: Floats, zones: Zones) -> None:
        """Apply (A, J, 7) skinning transforms. `Glow` shows the zones."""
        for joint, handle in self._parts:
            handle.batched_wxyzs = moves[:, joint, :4].astype(np.float32)
            handle.batched_positions = moves[:, joint, 4:].astype(np.float32)


class Glow:
    """A translucent halo around each site that is in the yellow or the red zone."""

    def __init__(self, scene: viser.SceneApi, name: str) -> None:
        self._handle = scene.add_batched_meshes_simple(
            name,
            *rounded([(0, 1, 1, 0), (1e-3, 1, 1, 0)]),
            rot.IDENTITY[None],
            np.zeros((1, 3)),
            batched_scales=np.zeros((1, 3)),
            batched_colors=np.zeros((1, 3), np.uint8),
            opacity=0.5,
            lod="off",
            cast_shadow=False,
            receive_shadow=False,
            visible=False,
        )

    def show(self, skin: Capsules, zones: Zones, sizes: Floats) -> None:
        """Highlight an avatar group's capsules by their (A, N) zones."""
        handle, lit = self._handle, zones > 0
        if handle.visible != bool(lit.any()):
            handle.visible = not handle.visible
        if handle.visible:
            ends, widths = skin.ends[lit], (skin.radii + _HALO * sizes[:, None])[lit]
            bones = ends[:, 0] - ends[:, 1] + 1e-9 * rot.UP
            lengths = 0.5 * np.linalg.norm(bones, axis=1)
            handle.batched_wxyzs = rot.arc(rot.UP, bones).astype(np.float32)
            handle.batched_positions = ends.mean(axis=1)
            scales = np.column_stack([widths, np.hypot(widths, lengths), widths])
            handle.batched_scales = scales.astype(np.float32)
            handle.batched_colors = np.array(ZONE_COLOURS, np.uint8)[zones[lit]]


def _rigid_parts(group: AvatarGroup) -> dict[tuple[int, Colour], Mesh]:
    """Split the figure by joint. A triangle goes to the dominant joint of each of its vertices."""
    parts: dict[tuple[int, Colour], list[Mesh]] = defaultdict(list)
    for piece in (own for own in group.pieces if own.site is None):
        leaders = piece.weights.argmax(axis=1)[piece.mesh.faces]
        for place in np.unique(leaders):
            used, faces = np.unique(
                piece.mesh.faces[(leaders == place).any(axis=1)], return_inverse=True
            )
            mesh = Mesh(piece.mesh.vertices[used], faces.reshape(-1, 3))
            parts[piece.joints[place], piece.colour].append(mesh)
    return {key: join(*meshes) for key, meshes in parts.items()}
