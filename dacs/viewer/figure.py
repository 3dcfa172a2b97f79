"""A mannequin for any rig, shaped around its capsules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SEGMENTS, SIDES, Rig, part_of
from dacs.viewer.meshes import Mesh, join, loft, rounded

Colour: TypeAlias = tuple[int, int, int]
Profile: TypeAlias = Sequence[tuple[float, float, float]]
SKIN, SHIRT, TROUSERS, SHOES = (226, 190, 160), (66, 116, 170), (58, 66, 84), (44, 42, 44)

# From the far end (0) to the near end (1) of a bone: half width and half depth, in capsule radii.
_LIMBS = {
    "upper_arm": (SKIN, [(0, 0.8, 0.8), (0.3, 0.9, 0.98), (0.7, 1.0, 1.05), (0.95, 1.0, 1.0)]),
    "forearm": (SKIN, [(0, 0.62, 0.75), (0.25, 0.74, 0.85), (0.7, 1.02, 1.1), (1, 0.98, 0.98)]),
    "hand": (SKIN, [(0, 0.5, 1.3), (0.2, 0.62, 1.95), (0.55, 0.9, 2.2), (0.8, 1, 2), (1, 1, 1.4)]),
    "thigh": (TROUSERS, [(0, 0.72, 0.74), (0.4, 0.9, 0.98), (0.8, 1.04, 1.16), (1, 1.0, 1.1)]),
    "shin": (TROUSERS, [(0.04, 0.72, 0.78), (0.3, 0.85, 0.9), (0.7, 1.05, 1.14), (1, 1.02, 1.04)]),
    "foot": (SHOES, [(0, 1.15, 0.7), (0.3, 1.35, 0.85), (0.7, 1.15, 1.2), (1, 1.05, 1.0)]),
    "neck": (SKIN, [(0, 1.1, 1.05), (0.5, 0.95, 0.98), (1, 0.95, 1.0)]),
}
_SLEEVE = [(0.62, 1.1, 1.16), (0.8, 1.17, 1.22), (0.96, 1.2, 1.25)]
# From the hips (0) to the shoulders (1): half width and half depth, as shares of stature.
_HIPS = [(-0.16, 0, 0), (-0.14, 0.04, 0.04), (-0.05, 0.092, 0.06), (0.06, 0.097, 0.064)]
_HIPS += [(0.24, 0.086, 0.057), (0.25, 0, 0)]
_TORSO = [(0.16, 0, 0), (0.165, 0.094, 0.064), (0.18, 0.094, 0.064), (0.33, 0.084, 0.058)]
_TORSO += [(0.45, 0.083, 0.058), (0.6, 0.089, 0.062), (0.78, 0.097, 0.064), (0.92, 0.108, 0.056)]
_TORSO += [(1.02, 0.112, 0.044), (1.07, 0.095, 0.036), (1.12, 0.05, 0.032), (1.14, 0, 0)]
_BREADTH = 0.225  # between the shoulder joints of a body with that torso
_SPINE = {"pelvis": 0.06, "abdomen": 0.33, "ribs": 0.58, "chest": 0.82}


@dataclass(frozen=True, eq=False)
class Piece:
    """A part of a figure in its bind pose, which for a mannequin is the rig's stance.

    Attributes:
        mesh: Its surface in the world.
        colour: Its colour, unless it shows a sensor.
        joints: The K joints that move it.
        weights: (V, K) the skin weights.
        site: The site whose sensors it shows, if any.
    """

    mesh: Mesh
    colour: Colour
    joints: list[int]
    weights: Floats
    site: str | None = None

    @classmethod
    def rigid(cls, mesh: Mesh, colour: Colour, joint: int, site: str | None = None) -> "Piece":
        """Return a piece that one joint moves."""
        return cls(mesh, colour, [joint], np.ones((len(mesh.vertices), 1)), site)

    def posed(self, moves: Floats) -> Mesh:
        """Return its mesh after linear blend skinning with (J, 7) transforms."""
        own = moves[self.joints][:, None]
        points = rot.rotate(own[..., :4], self.mesh.vertices) + own[..., 4:]
        return Mesh(np.einsum("vk,kvi->vi", self.weights, points), self.mesh.faces)


def mannequin(rig: Rig, sites: Collection[str]) -> list[Piece]:
    """Return a figure for the rig's first body, with a band around each of these sites."""
    body = _Body(rig)
    pieces = [body.trunk(_HIPS, TROUSERS), body.trunk(_TORSO, SHIRT), body.neck(), body.head()]
    pieces += [body.limb(name) for name in SEGMENTS if part_of(name) in _LIMBS.keys() - {"neck"}]
    pieces += [body.limb(f"{side}_upper_arm", SHIRT, _SLEEVE) for side in SIDES]
    pieces += [body.collar(side) for side in SIDES]
    pieces += [body.toes(s, rig.roles[f"{s}_toe"]) for s in SIDES if f"{s}_toe" in rig.roles]
    return (
        pieces
        + [body.band(site) for site in sites if part_of(site) in _LIMBS]
        + [body.stud(rig, site) for site in sites if part_of(site) not in _LIMBS]
    )


def moves_from(rest: Floats, world: Floats) -> Floats:
    """Return the (F, J, 7) skinning transforms from a (J, 7) bind pose to world poses."""
    turns = rot.multiply(world[..., :4], rot.inverse(rest[:, :4]))
    return np.concatenate([turns, world[..., 4:] - rot.rotate(turns, rest[:, 4:])], axis=-1)


class _Body:
    """A rig's capsules in the world, in its stance."""

    def __init__(self, rig: Rig) -> None:
        world, segments = rig.to_world(rig.stance).data[0], rig.segments[0]
        carriers = world[segments["joint"]]
        start, end = (rot.rotate(carriers[:, :4], segments[k]) for k in ("start", "end"))
        frames = rot.multiply(carriers[:, :4], segments["frame"])
        self.start = dict(zip(SEGMENTS, start + carriers[:, 4:], strict=True))
        self.end = dict(zip(SEGMENTS, end + carriers[:, 4:], strict=True))
        self.frame = dict(zip(SEGMENTS, frames, strict=True))
        self.joint = dict(zip(SEGMENTS, segments["joint"].tolist(), strict=True))
        self.radius = dict(zip(SEGMENTS, segments["radius"].tolist(), strict=True))
        self.stature, self.parents = float(rig.stature[0]), rig.skeleton.parents

    def limb(
        self, name: str, colour: Colour | None = None, profile: Profile | None = None
    ) -> Piece:
        own_colour, own_profile = _LIMBS[part_of(name)]
        mesh = rounded(self.rings(name, np.array(profile or own_profile)))
        if name.endswith("hand"):
            size, length = self.radius[name], self.length(name)
            thumb = rounded([(-0.42 * length, *[0.5 * size] * 2, 0), (0, *[0.8 * size] * 2, 0)])
            mesh = join(mesh, thumb.moved(rot.about(rot.LEFT, -0.6), (0, 0.8 * length, 0.9 * size)))
        return Piece.rigid(self.on_bone(name, mesh), colour or own_colour, self.joint[name])

    def neck(self) -> Piece:
        """Its lower end stays in the chest, however far the head is bent."""
        mesh, low = self.limb("neck").mesh, self.end["neck"]
        along = (mesh.vertices - low) @ (self.start["neck"] - low) / self.length("neck") ** 2
        upper = np.interp(along, (0.3, 0.9), (0, 1))[:, None]
        joints = [self.joint["chest"], self.joint["neck"]]
        return Piece(mesh, SKIN, joints, np.hstack([1 - upper, upper]))

    def collar(self, side: str) -> Piece:
        """It lies inside the shirt, and keeps a shoulder that rises joined to the chest."""
        shoulder, size = self.start[f"{side}_upper_arm"], self.radius[f"{side}_upper_arm"]
        way = shoulder - 0.5 * (self.start["chest"] + self.end["chest"])
        mesh = rounded([(0, size, size, 0), (float(np.linalg.norm(way)), size, size, 0)])
        outer = np.clip(mesh.vertices[:, 1:2] / np.linalg.norm(way), 0, 1)
        joints = [self.joint["chest"], self.joint[f"{side}_upper_arm"]]
        mesh = mesh.moved(rot.arc(rot.UP, way), shoulder - way)
        return Piece(
            mesh, SHIRT, [joints[0], int(self.parents[joints[1]])], np.hstack([1 - outer, outer])
        )

    def toes(self, side: str, joint: int) -> Piece:
        size, name = self.radius[f"{side}_foot"], f"{side}_foot"
        rings = np.array([(-1.1, 1.1, 0.6, 0), (-0.5, 1.25, 0.7, 0), (0.3, 1.25, 0.75, 0)]) * size
        mesh = self.on_bone(name, rounded(rings)).moved(rot.IDENTITY, (0, -0.2 * size, 0))
        return Piece.rigid(mesh, SHOES, joint)

    def band(self, site: str) -> Piece:
        profile, middle = np.array(_LIMBS[part_of(site)][1]), 0.4 if "hand" in site else 0.45
        shares = middle + np.array([-1, -0.8, 0.8, 1]) * 0.011 * self.stature / self.length(site)
        sizes = [np.interp(shares, profile[:, 0], profile[:, k]) for k in (1, 2)]
        proud = np.array([0, 1, 1, 0]) * 0.0016 * self.stature / self.radius[site]
        rings = self.rings(site, np.stack([shares, sizes[0] + proud, sizes[1] + proud], axis=1))
        return Piece.rigid(self.on_bone(site, loft(rings)), SKIN, self.joint[site], site)

    def stud(self, rig: Rig, site: str) -> Piece:
        """A site on the trunk or the head has a stud in place of a band."""
        world, own = rig.to_world(rig.stance), rig.site(site)[0]
        joint, size = int(own["segment"]["joint"]), 0.009 * self.stature
        at = rig.locate(site, world)[0] + (site == "head") * self.stature * np.array(
            [0, 0.035, -0.004]
        )
        mesh = rounded([(-0.4 * size, size, size, 0), (0.4 * size, size, size, 0)])
        mesh = mesh.moved(rot.IDENTITY, at)
        return Piece.rigid(mesh, SKIN, joint, site)

    def head(self) -> Piece:
        size, centre = self.radius["head"], 0.5 * (self.start["head"] + self.end["head"])
        rings = [(-0.95, 0.42, 0.45, 0.42), (-0.6, 0.72, 0.84, 0.2), (-0.15, 0.86, 1.04, 0.08)]
        skull = rounded(np.array([*rings, (0.4, 0.9, 1.1, 0.03)]) * size)
        nose = rounded(np.array([(-0.4, 0.16, 0.18, 1.08), (0, 0.08, 0.1, 1.06)]) * size)
        mesh = join(skull, nose).moved(self.frame["head"], centre)
        return Piece.rigid(mesh, SKIN, self.joint["head"])

    def trunk(self, profile: Profile, colour: Colour) -> Piece:
        heights, widths, depths = np.array(profile).T
        levels = list(_SPINE.values())
        low, high = (0.5 * (self.start[name] + self.end[name]) for name in ("pelvis", "chest"))
        centres = low + np.outer((heights - levels[0]) / (levels[-1] - levels[0]), high - low)
        # Above the chest, the body leans back to the shoulders and the neck.
        centres[:, 2] -= 0.05 * self.stature * np.maximum(heights - levels[-1], 0)
        sizes = self.stature * np.stack([widths, depths], axis=1)
        breadth = (self.start["left_upper_arm"] - self.start["right_upper_arm"])[0] / self.stature
        sizes[:, 0] *= np.interp(heights, (0.5, 1.0), (1.0, breadth / _BREADTH))
        mesh = loft(np.column_stack([centres[:, 1], sizes, centres[:, 2]]))
        at = np.repeat(heights, len(mesh.vertices) // len(heights))
        weights = np.stack([np.interp(at, levels, row) for row in np.eye(len(levels))], axis=1)
        used = weights.any(axis=0)
        joints = np.array([self.joint[name] for name in _SPINE])[used].tolist()
        return Piece(mesh.moved(rot.IDENTITY, (low[0], 0, 0)), colour, joints, weights[:, used])

    def length(self, name: str) -> float:
        return float(np.linalg.norm(self.start[name] - self.end[name]))

    def rings(self, name: str, profile: Floats) -> Floats:
        scaled = profile * (self.length(name), self.radius[name], self.radius[name])
        return np.column_stack([scaled, np.zeros(len(scaled))])

    def on_bone(self, name: str, mesh: Mesh) -> Mesh:
        left = rot.rotate(self.frame[name], rot.LEFT)
        return mesh.moved(rot.frame(self.start[name] - self.end[name], left), self.end[name])
