"""The mannequin's head. Lengths are in radii of the head's capsule, from its middle."""

from collections.abc import Iterator

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from dacs.viewer.meshes import Mesh, ellipsoid, join, loft, smoothed, tapered
from dacs.viewer.pieces import SKIN, Colour

_HAIR, _LIPS, _WHITE, _IRIS = (70, 52, 42), (186, 122, 112), (250, 250, 248), (52, 44, 42)
# From the chin to the crown: height, half width, half depth and how far forward.
_SKULL = [(-1.3, 0, 0, 0.62), (-1.3, 0.3, 0.3, 0.62), (-1.02, 0.6, 0.66, 0.36)]
_SKULL += [(-0.6, 0.79, 0.92, 0.14), (-0.1, 0.87, 1.06, 0.0), (0.45, 0.9, 1.12, -0.04)]
_SKULL += [(0.9, 0.78, 0.98, -0.08), (1.2, 0.42, 0.55, -0.1), (1.27, 0, 0, -0.1)]
_SIDES, _EYE = 32, (0.36, 0.02)


def head_parts() -> Iterator[tuple[Mesh, Colour, str | None]]:
    """Yield the meshes of a head, each with its colour and its part."""
    rings = smoothed(_SKULL, 2)
    yield loft(rings, _SIDES), SKIN, None
    yield _hair(rings), _HAIR, None
    ears = (ellipsoid((x, -0.12, -0.05), (0.11, 0.28, 0.17)) for x in (-0.86, 0.86))
    bridge = tapered((0, 0.05, 0.99), (0, -0.36, 1.13), (0.07, 0.11), 12)
    yield join(*ears), SKIN, "ear"
    yield join(bridge, ellipsoid((0, -0.42, 1.05), (0.19, 0.09, 0.12))), SKIN, "detail"
    yield _on_face(rings, 0.0, -0.73, (0.26, 0.04, 0.03)), _LIPS, "detail"
    for side in (-1, 1):
        x, y = side * _EYE[0], _EYE[1]
        yield _on_face(rings, x, y + 0.25, (0.21, 0.036, 0.025), 0.5), _HAIR, "detail"
        # The dark rim is all that shows of a closed eye.
        yield _on_face(rings, x, y + 0.012, (0.195, 0.115, 0.022)), _HAIR, "eye"
        yield _on_face(rings, x, y, (0.175, 0.098, 0.02), lift=0.014), _WHITE, "eye"
        yield _on_face(rings, x, y, (0.078, 0.085, 0.016), lift=0.036), _IRIS, "iris"


def _on_face(
    rings: Floats,
    x: float,
    y: float,
    radii: tuple[float, float, float],
    arch: float = 0.0,
    lift: float = 0.0,
) -> Mesh:
    """Return a flat ellipsoid that is wrapped onto the face."""
    mesh = ellipsoid((x, y, lift), radii, 16)
    across, height, _ = mesh.vertices.T
    height -= 2 * arch * (across - x) ** 2
    width, depth, ahead = (np.interp(height, rings[:, 0], own) for own in rings.T[1:])
    mesh.vertices[:, 2] += ahead + depth * np.sqrt(1 - (across / width) ** 2)
    return mesh


def _hair(rings: Floats) -> Mesh:
    """Return a cap whose edge runs from the forehead, over the ears, to the nape."""
    cap = loft(np.zeros((12, 4)), _SIDES)
    angles = np.tile(np.arange(_SIDES) * 2 * np.pi / _SIDES, 12)
    shares = np.repeat(np.sin(np.r_[0, np.linspace(0, np.pi / 2, 11)]), _SIDES)
    edge = np.interp(
        np.abs(rot.wrapped(angles)),
        (0, 0.7, 1.2, 1.7, 2.2, 3.2),
        (0.66, 0.62, 0.15, 0.18, -0.45, -0.62),
    )
    heights = edge + shares * (rings[-1, 0] - edge)
    width, depth, ahead = (np.interp(heights, rings[:, 0], own) for own in rings.T[1:])
    skull = np.column_stack([width * np.sin(angles), heights, ahead + depth * np.cos(angles)])
    thick = np.where(np.arange(len(skull)) < _SIDES, 0.98, 1.045 + 0.035 * shares)
    return Mesh(skull * thick[:, None], cap.faces)
