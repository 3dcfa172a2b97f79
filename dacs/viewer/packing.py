"""Describes a scene for the browser's 3D view."""

import base64
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosim.arrays import Floats
from dacs.viewer.meshes import Mesh, join, normals_of
from dacs.viewer.model import VERTEX, Model

_LARGE = 0.9  # an object that reaches this far from its centre can hide a figure [m]


def packed(values: ArrayLike, kind: str = "<f4") -> str:
    """Return an array as deflated bytes in Base64."""
    return base64.b64encode(zlib.compress(np.asarray(values, kind).tobytes(), 1)).decode()


def are_large(props: Sequence[Mesh]) -> Floats:
    """Return (O,) 1 for each object that is cut away where it hides a figure."""
    return np.array([np.abs(own.vertices).max() > _LARGE for own in props], float)


class SceneDescription:
    """Lists the models in the order of their texels.

    Args:
        target: The point that the camera looks at [m].
        toward: The direction from there to the camera.
        distance: How far away the camera is [m].
        ground: The floor's height [m].

    Attributes:
        data: What the browser gets, as plain values.
    """

    def __init__(self, target: Floats, toward: Floats, distance: float, ground: float) -> None:
        self.data: dict[str, Any] = {"target": target.tolist(), "toward": toward.tolist()}
        self.data |= {"distance": distance, "ground": ground}
        self.data |= {"meshes": [], "models": [], "avatars": []}
        self._texels, self._meshes = 0, dict[int, int]()

    def add_figures(self, model: Model, names: Sequence[str], colours: Floats) -> None:
        """Add some avatars who share a model."""
        self._meshes[id(model)] = self._mesh(model.vertices, model.faces)
        number = len(self.data["avatars"])
        for row, (name, colour) in enumerate(zip(names, colours.tolist(), strict=True)):
            first = self._texels + row * model.width
            texels = {site: first + model.texel_of(site) for site in ("head", "pelvis")}
            self.data["avatars"].append({"name": name, "colour": colour} | texels)
        self._add(self._meshes[id(model)], model.width, len(names), number=number)

    def add_ghosts(self, model: Model, count: int) -> None:
        """Add translucent copies of a model that has been added."""
        self._add(self._meshes[id(model)], model.width, count, ghost=True)

    def add_objects(self, props: Sequence[Mesh]) -> None:
        """Add all objects, as one mesh."""
        if props:
            mesh = join(*props)
            own = np.zeros(len(mesh.vertices), VERTEX)
            own["position"], own["normal"] = mesh.vertices, normals_of(mesh)
            own["joints"][:, 0] = np.repeat(range(len(props)), [len(p.vertices) for p in props])
            self._add(self._mesh(own, mesh.faces), 3 * len(props), 1, objects=True)

    def _mesh(self, vertices: NDArray[np.void], faces: ArrayLike) -> int:
        own = {"vertices": packed(vertices.view(float)), "faces": packed(faces, "<u4")}
        self.data["meshes"].append(own)
        return len(self.data["meshes"]) - 1

    def _add(self, mesh: int, width: int, count: int, **more: int) -> None:
        own = {"mesh": mesh, "first": self._texels, "width": width, "count": count}
        self.data["models"].append(own | more)
        self._texels += width * count
