"""Prepares a character's own mesh for drawing, with a marker at each site."""

from collections.abc import Collection, Sequence

import numpy as np

from cosim import Character
from cosim.arrays import Floats, Record
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.formats.figures import Surface
from dacs.viewer.figure import SKIN, Piece, mannequin
from dacs.viewer.meshes import Mesh, rounded

MOST_VERTICES, MOST_SURFACES = 200_000, 200
"""A mesh with more is shown as a mannequin."""


def pieces_of(character: Character, sites: Collection[str]) -> tuple[list[Piece], Floats]:
    """Return what to draw, and the (J, 7) world pose that it is in."""
    figure, rig = character.figure(""), character.rig
    sensed, sites = sites, [site for site in sites if site not in rig.added]
    count = sum(len(surface.vertices) for surface in figure.surfaces)
    if not 0 < count <= MOST_VERTICES or len(figure.surfaces) > MOST_SURFACES:
        pieces, rest = mannequin(rig, sites), rig.to_world(rig.stance).data[0]
    else:
        studs = [_stud(character, figure.surfaces, site) for site in sites]
        pieces, rest = [*map(_piece, figure.surfaces), *studs], rig.to_world(figure.rest).data[0]
    added = (
        _capsule(own[0]["segment"], rest, site if site in sensed else None)
        for site, own in rig.added.items()
    )
    return [*pieces, *added], rest


def _capsule(segment: Record, rest: Floats, site: str | None) -> Piece:
    """An added site is drawn whole, since it may be a tool that the body's mesh lacks."""
    joint, radius = int(segment["joint"]), float(segment["radius"])
    start, end = (tf.apply(rest[joint], segment[key]) for key in ("start", "end"))
    length = max(float(np.linalg.norm(end - start)), 1e-4)
    mesh = rounded([(0, radius, radius, 0), (length, radius, radius, 0)])
    return Piece.rigid(mesh.moved(rot.arc(rot.UP, end - start), start), SKIN, joint, site)


def _piece(surface: Surface) -> Piece:
    joints = np.unique(surface.joints[surface.weights > 0])
    weights = np.stack([np.sum(surface.weights * (surface.joints == k), axis=1) for k in joints], 1)
    red, green, blue = (255 * surface.colour).astype(int).tolist()
    return Piece(
        Mesh(surface.vertices, surface.faces), (red, green, blue), joints.tolist(), weights
    )


def _stud(character: Character, surfaces: Sequence[Surface], site: str) -> Piece:
    """Return a site's marker, on the vertex nearest to a point well outside the site."""
    rig, own = character.rig, character.rig.site(site)[0]
    world, joint = rig.to_world(character.zero_pose), int(own["segment"]["joint"])
    at = world.locate(joint, own["point"] + own["normal"] * own["segment"]["radius"])[0]
    points = np.concatenate([surface.vertices for surface in surfaces])
    carried = np.concatenate([surface.joints[:, 0] == joint for surface in surfaces])
    points, size = points[carried] if carried.any() else points, 0.007 * rig.stature[0]
    mesh = rounded([(0, size, size, 0), (0.1 * size, size, size, 0)])
    mesh = mesh.moved(rot.IDENTITY, points[np.linalg.norm(points - at, axis=1).argmin()])
    return Piece.rigid(mesh, SKIN, joint, site)
