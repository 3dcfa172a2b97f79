"""A figure as one skinned mesh, and its poses as the rows of a texture.

The browser's vertex shader and `Model.posed` read the same texels. A figure's begin with its eyes
and its size, its colour, and the tints of its sites. Each joint then has three: its rotation from
the bind pose, its position, and its position in the bind pose.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cosim.arrays import Floats, record
from cosim.body import rotations as rot
from cosim.body.rig import SITES
from dacs.viewer.colours import RED_TINT, TINTED, YELLOW_TINT
from dacs.viewer.meshes import Mesh, join, normals_of
from dacs.viewer.pieces import Piece
from dacs.viewer.skin import Skin

Texels = NDArray[np.float32]
HEADER = 7
"""How many texels precede those of the joints."""
VERTEX = record(
    position=3,
    site=float,  # an index into TINTED
    normal=3,
    shirt=float,  # 1 where it has the avatar's colour
    colour=3,  # from 0 to 1
    lid=float,  # how far it moves up in a blink [m]
    joints=4,  # indices into the model's joints
    weights=4,
    iris=float,  # how far it moves when the eyes turn fully [m]
)
_OWN = 0.04  # how much nearer the site counts that moves with a vertex [m]
_TINT = 0.72  # the share of a full tint in the skin's colour


class Model:
    """A skin that is ready to draw.

    Attributes:
        skin: What it was made from.
        joints: The U joints that it uses.
        vertices: (V,) VERTEX records.
        faces: (T, 3) its triangles.
    """

    def __init__(self, skin: Skin, cell: float = 0.0) -> None:
        """With a `cell` [m], it loses its details and is decimated by vertex clustering."""
        self.skin = skin
        pieces = [own for own in skin.pieces if not cell or own.part in (None, "shirt")]
        used = {joint for own in pieces for joint in own.joints}
        self.joints = np.array(sorted(used | set(skin.carriers.tolist())))
        mesh = join(*(own.mesh for own in pieces))
        self.vertices, self.faces = np.concatenate([*map(self._vertices, pieces)]), mesh.faces
        self.vertices["position"], self.vertices["normal"] = mesh.vertices, normals_of(mesh)
        if cell:
            self._decimate(cell, [len(own.mesh.vertices) for own in pieces])
        sites, points = (
            skin.capsules(skin.rest[None], np.ones(1)),
            self.vertices["position"][:, None],
        )
        gaps = np.linalg.norm(points - sites.nearest(points), axis=2) - sites.radii
        # A capsule's round end reaches past its joint, over skin that belongs to the next site.
        gaps -= _OWN * (self.joints[self.vertices["joints"][:, :1].astype(int)] == skin.carriers)
        gaps[self.vertices["shirt"] > 0, SITES.index("head")] = np.inf
        self.vertices["site"] = np.maximum(self.vertices["site"], gaps.argmin(axis=1))

    @property
    def width(self) -> int:
        """The number of texels of one pose."""
        return HEADER + 3 * len(self.joints)

    def texel_of(self, site: str) -> int:
        """Return the texel with the position of the joint that carries a site."""
        joint = self.skin.carriers[SITES.index(site)]
        return HEADER + 1 + 3 * int(np.searchsorted(self.joints, joint))

    def texels(
        self, world: Floats, sizes: Floats, colours: Floats, tints: Floats, eyes: Floats
    ) -> Texels:
        """Return (N, width, 4) texels.

        Args:
            world: (N, J, 7) world poses.
            sizes: (N,) factors on the figure.
            colours: (N, 3) the shirts' colours, up to 255.
            tints: (N, S) for each of TINTED, from -1 for yellow through 0 to 1 for red.
            eyes: (N, 3) how far the lids are closed, and the eyes turned to the left and up.
        """
        found, rest = np.zeros((len(world), self.width, 4), np.float32), self.skin.rest[self.joints]
        found[:, 0, :3], found[:, 0, 3], found[:, 1, :3] = eyes, sizes, colours / 255
        found.reshape(len(world), -1)[:, 8 : 8 + len(TINTED)] = tints
        found[:, HEADER::3] = rot.multiply(world[:, self.joints, :4], rot.inverse(rest[:, :4]))
        found[:, HEADER + 1 :: 3, :3] = world[:, self.joints, 4:]
        found[:, HEADER + 2 :: 3, :3] = rest[:, 4:]
        return found

    def posed(self, texels: Texels) -> tuple[Mesh, Floats]:
        """Return the mesh in the pose of (width, 4) texels, and its (V, 3) colours up to 255."""
        own, (closed, left, up, size) = self.vertices, texels[0]
        points = own["position"] + np.outer(own["iris"], (left, up * (1 - closed), 0))
        points[:, 1] += closed * own["lid"]
        turns, places, pivots = (
            texels[HEADER + k :: 3][own["joints"].astype(int)].astype(float) for k in range(3)
        )
        moved = rot.rotate(turns, size * (points[:, None] - pivots[..., :3])) + places[..., :3]
        colours = 255 * np.where(own["shirt"][:, None], texels[1, :3], own["colour"])
        tints = texels[2:HEADER].ravel()[own["site"].astype(int), None]
        colours += _TINT * np.abs(tints) * (np.where(tints > 0, RED_TINT, YELLOW_TINT) - colours)
        return Mesh(np.einsum("vk,vki->vi", own["weights"], moved), self.faces), colours

    def _vertices(self, piece: Piece) -> NDArray[np.void]:
        found, heights = np.zeros(len(piece.weights), VERTEX), piece.mesh.vertices[:, 1]
        heaviest = np.argsort(-piece.weights, axis=1)[:, :4]
        weights, count = np.take_along_axis(piece.weights, heaviest, 1), heaviest.shape[1]
        found["joints"][:, :count] = np.searchsorted(self.joints, piece.joints)[heaviest]
        found["weights"][:, :count] = weights / np.maximum(weights.sum(1, keepdims=True), 1e-9)
        found["colour"], found["shirt"] = np.divide(piece.colour, 255), piece.part == "shirt"
        if piece.part in TINTED:
            found["site"] = TINTED.index(piece.part)
        if piece.part in ("eye", "iris"):
            # A closed eye is a line. Only its dark rim keeps any height.
            is_rim = piece.part == "eye" and max(piece.colour) < 128
            found["lid"] = (heights.mean() - heights) * (0.8 if is_rim else 1.0)
            found["iris"] = 0.45 * np.ptp(heights) * (piece.part == "iris")
        return found

    def _decimate(self, cell: float, counts: Sequence[int]) -> None:
        points, pieces = self.vertices["position"], np.repeat(np.arange(len(counts)), counts)
        cells = np.column_stack([np.floor(points / cell), pieces])
        _, first, groups = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        faces = groups.ravel()[self.faces]
        self.vertices, self.faces = (
            self.vertices[first],
            faces[(faces != np.roll(faces, 1, 1)).all(1)],
        )


def object_texels(poses: Floats, colours: NDArray[np.uint8], large: Floats) -> Texels:
    """Return (..., 3 O, 4) texels for (..., O, 7) poses and (..., O, 3) colours up to 255.

    (O,) `large` objects are cut away where they hide the figure.
    """
    found = np.zeros((*poses.shape[:-1], 3, 4), np.float32)
    found[..., 0, :], found[..., 1, :3] = poses[..., :4], poses[..., 4:]
    found[..., 2, :3], found[..., 2, 3] = colours / 255, large
    return found.reshape(*poses.shape[:-2], 3 * poses.shape[-2], 4)
