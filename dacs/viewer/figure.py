"""A mannequin for any rig, shaped around its capsules."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.fingers import fingers_of
from cosim.body.rig import SEGMENTS, SIDES, Rig, part_of
from dacs.viewer.hand_mesh import jointed_fingers, palm, relaxed_fingers
from dacs.viewer.head_mesh import head_parts
from dacs.viewer.meshes import Mesh, loft, rounded, smoothed, tapered
from dacs.viewer.pieces import SKIN, Colour, Piece

Profile: TypeAlias = Sequence[tuple[float, float, float]]
SHIRT, _TROUSERS, _SHOES = (66, 116, 170), (62, 70, 88), (52, 48, 48)

# From the far end (0) to the near end (1) of a bone: half width and half depth, in capsule radii.
_LIMBS = {
    "upper_arm": (SKIN, [(0, 0.8, 0.8), (0.25, 0.86, 0.96), (0.55, 0.98, 1.1), (0.8, 0.9, 0.95)]),
    "forearm": (SKIN, [(0, 0.54, 0.7), (0.2, 0.62, 0.78), (0.72, 1.08, 1.16), (1, 1.0, 1.0)]),
    "thigh": (_TROUSERS, [(0, 0.73, 0.75), (0.35, 0.88, 0.98), (0.8, 1.1, 1.24), (1, 1.02, 1.2)]),
    "shin": (_TROUSERS, [(0.07, 0.8, 0.86), (0.3, 0.85, 0.92), (0.7, 1.08, 1.2), (1, 1.05, 1.08)]),
    "foot": (_SHOES, [(0, 1.2, 0.72), (0.25, 1.4, 0.85), (0.7, 1.15, 1.35), (1, 1.05, 1.0)]),
    "neck": (SKIN, [(0, 1.25, 1.1), (0.45, 0.98, 1.0), (1, 0.98, 1.05)]),
}
_SLEEVE = [(0.5, 0.5, 0.5), (0.5, 1.12, 1.22), (0.52, 1.13, 1.23), (0.75, 1.2, 1.3)]
# From the hips (0) to the shoulders (1): half width and half depth, as shares of stature.
_HIPS = [(-0.17, 0, 0), (-0.16, 0.04, 0.04), (-0.06, 0.096, 0.064), (0.06, 0.1, 0.065)]
_HIPS += [(0.2, 0.087, 0.057), (0.25, 0, 0)]
_TORSO = [(0.12, 0, 0), (0.12, 0.099, 0.067), (0.125, 0.099, 0.067), (0.14, 0.099, 0.067)]
_TORSO += [(0.36, 0.083, 0.058), (0.58, 0.089, 0.062), (0.78, 0.1, 0.067), (0.93, 0.106, 0.058)]
_TORSO += [(1.02, 0.1, 0.046), (1.08, 0.066, 0.037), (1.125, 0.034, 0.032), (1.125, 0, 0)]
_BREADTH = 0.225  # between the shoulder joints of a body with that torso
_SPINE = {"pelvis": 0.06, "abdomen": 0.33, "ribs": 0.58, "chest": 0.82}


def mannequin(rig: Rig) -> list[Piece]:
    """Return a figure for the rig's first body."""
    body = _Body(rig)
    pieces = [body.trunk(_HIPS, _TROUSERS), body.trunk(_TORSO, SHIRT, "shirt"), body.neck()]
    pieces += [body.limb(name) for name in SEGMENTS if part_of(name) in _LIMBS.keys() - {"neck"}]
    pieces += [body.toes(s, rig.roles[f"{s}_toe"]) for s in SIDES if f"{s}_toe" in rig.roles]
    for side in SIDES:
        pieces += [*body.shoulder(side), *body.hand(rig, side)]
    return [*pieces, *body.head()]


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

    def limb(self, name: str) -> Piece:
        colour, profile = _LIMBS[part_of(name)]
        mesh = rounded(self.rings(name, smoothed(profile)), 16)
        return Piece.rigid(self.on_bone(name, mesh), colour, self.joint[name])

    def neck(self) -> Piece:
        """Its lower end stays in the chest, however far the head is bent."""
        mesh, low = self.limb("neck").mesh, self.end["neck"]
        along = (mesh.vertices - low) @ (self.start["neck"] - low) / self.length("neck") ** 2
        joints = [self.joint["chest"], self.joint["neck"]]
        return Piece.between(mesh, SKIN, joints, np.interp(along, (0.3, 0.9), (0, 1)))

    def shoulder(self, side: str) -> Iterator[Piece]:
        """The trapezius slopes from the neck into a sleeve, whose top is round about the joint."""
        name = f"{side}_upper_arm"
        size, joint, girdle = (
            self.radius[name],
            self.start[name],
            int(self.parents[self.joint[name]]),
        )
        top = (1 - 0.65 * size / self.length(name), 1.2, 1.3)
        sleeve = self.on_bone(name, rounded(self.rings(name, np.array([*_SLEEVE, top]))))
        yield Piece.rigid(sleeve, SHIRT, self.joint[name], "shirt")
        inner = self.end["neck"] + 0.25 * (joint - self.end["neck"]) + (0, 0.45 * size, 0)
        outer = joint + 0.08 * (self.end["neck"] - joint) - (0, 0.45 * size, 0)
        mesh = tapered(inner, outer, (0.95 * size, 1.3 * size), 20)
        shares = np.clip(
            (mesh.vertices - inner) @ (outer - inner) / np.sum((outer - inner) ** 2), 0, 1
        )
        yield Piece.between(mesh, SHIRT, [self.joint["chest"], girdle], shares, "shirt")

    def hand(self, rig: Rig, side: str) -> Iterator[Piece]:
        name = f"{side}_hand"
        length = self.length(name) + self.radius[name]

        def placed(mesh: Mesh) -> Mesh:
            wrist = (0, self.length(name), 0)
            return self.on_bone(name, Mesh(length * mesh.vertices + wrist, mesh.faces))

        yield Piece.rigid(placed(palm()), SKIN, self.joint[name])
        # A rig with a single bone for all its fingers gets fingers that do not move.
        if len(fingers_of(rig, side).names) >= 10:
            yield from jointed_fingers(rig, side, length)
        else:
            fingers = relaxed_fingers(-1.0 if side == "left" else 1.0)
            yield Piece.rigid(placed(fingers), SKIN, self.joint[name], "detail")

    def toes(self, side: str, joint: int) -> Piece:
        size, name = self.radius[f"{side}_foot"], f"{side}_foot"
        rings = np.array([(-1.1, 1.1, 0.6, 0), (-0.5, 1.3, 0.7, 0), (0.3, 1.3, 0.75, 0)]) * size
        mesh = self.on_bone(name, rounded(rings, 16)).moved(rot.IDENTITY, (0, -0.2 * size, 0))
        return Piece.rigid(mesh, _SHOES, joint)

    def head(self) -> Iterator[Piece]:
        size, centre = self.radius["head"], 0.5 * (self.start["head"] + self.end["head"])
        for mesh, colour, part in head_parts():
            placed = Mesh(size * mesh.vertices, mesh.faces).moved(self.frame["head"], centre)
            yield Piece.rigid(placed, colour, self.joint["head"], part)

    def trunk(self, profile: Profile, colour: Colour, part: str | None = None) -> Piece:
        heights, widths, depths = smoothed(profile).T
        levels = list(_SPINE.values())
        low, high = (0.5 * (self.start[name] + self.end[name]) for name in ("pelvis", "chest"))
        centres = low + np.outer((heights - levels[0]) / (levels[-1] - levels[0]), high - low)
        # Above the chest, the body leans back to the shoulders and the neck.
        centres[:, 2] -= 0.04 * self.stature * np.maximum(heights - levels[-1], 0)
        sizes = self.stature * np.stack([widths, depths], axis=1)
        breadth = (self.start["left_upper_arm"] - self.start["right_upper_arm"])[0] / self.stature
        sizes[:, 0] *= np.interp(heights, (0.5, 1.0), (1.0, breadth / _BREADTH))
        mesh = loft(np.column_stack([centres[:, 1], sizes, centres[:, 2]]), 28)
        at = np.repeat(heights, len(mesh.vertices) // len(heights))
        weights = np.stack([np.interp(at, levels, row) for row in np.eye(len(levels))], axis=1)
        used = weights.any(axis=0)
        joints = np.array([self.joint[name] for name in _SPINE])[used].tolist()
        mesh = mesh.moved(rot.IDENTITY, (low[0], 0, 0))
        return Piece(mesh, colour, joints, weights[:, used], part)

    def length(self, name: str) -> float:
        return float(np.linalg.norm(self.start[name] - self.end[name]))

    def rings(self, name: str, profile: Floats) -> Floats:
        scaled = profile * (self.length(name), self.radius[name], self.radius[name])
        return np.column_stack([scaled, np.zeros(len(scaled))])

    def on_bone(self, name: str, mesh: Mesh) -> Mesh:
        left = rot.rotate(self.frame[name], rot.LEFT)
        return mesh.moved(rot.frame(self.start[name] - self.end[name], left), self.end[name])
