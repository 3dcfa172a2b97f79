"""Where a palm meets an object or a point, and how the hand is turned there."""

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.rig import Rig
from cosim.scene.shapes import BOX, CAPSULE

PALMS = ("auto", "down", "up", "in", "forward")
TALL = 0.11
"""One hand takes a higher object by its side, and a lower one from above [m]."""
_FROM_EDGE = 0.09  # how far into a large face a palm goes [m]


def wrist_at(rig: Rig, side: str, points: Floats, normals: Floats, shoulders: Floats) -> Floats:
    """Return (R, 7) wrist goals that lay the palm on points of surfaces with outward normals."""
    arm, way = rig.arm(side), points - shoulders
    # The fingers go on as a bent arm's forearm would, which is flatter than the line to the point.
    way[:, 1] += 0.85 * np.linalg.norm(way[:, ::2], axis=1) + 0.12
    way = (
        rot.unit(way)
        + 0.6 * rot.UP * np.abs(np.vecdot(normals, rot.unit(way * (1, 0, 1))))[:, None]
    )
    fingers = rot.unit(way - normals * np.vecdot(way, normals)[:, None])
    frame = rot.frame(-fingers, arm["side"][:, None] * normals)
    palm = rot.rotate(rot.inverse(arm["hand_frame"]), rig.site(f"{side}_hand")["point"])
    return tf.of(frame, points - rot.rotate(frame, palm) - _palm_offset(rig, side, frame))


def normals_for(palm: str, side: str, ahead: Floats, tall: Floats) -> Floats:
    """Return (R, 3) the outward normals of surfaces for a palm's direction, given the way ahead."""
    outward = (1.0 if side == "left" else -1.0) * np.cross(rot.UP, ahead)
    usual = np.where(tall[:, None], outward, rot.UP)
    normals = {"auto": usual, "down": rot.UP, "up": -rot.UP, "in": outward, "forward": -ahead}
    return np.broadcast_to(normals[palm], ahead.shape).copy()


def extents(solids: Records, directions: Floats) -> Floats:
    """Return (R,) how far solids reach from their centres along (R, 3) unit directions [m]."""
    x, y, z = np.abs(rot.rotate(rot.inverse(solids["transform"][:, :4]), directions)).T
    half, kind = solids["half"], solids["kind"]
    around = half[:, 0] * np.where(kind == CAPSULE, 1.0, np.hypot(x, z))
    return np.asarray(
        y * half[:, 1] + np.where(kind == BOX, x * half[:, 0] + z * half[:, 2], around)
    )


def contacts(solids: Records, wanted: Floats, shoulders: Floats) -> tuple[Floats, Floats]:
    """Return (R, 3) points on solids and the normals there, on the side nearest to `wanted`."""
    transform, half, kind = solids["transform"], solids["half"], solids["kind"][:, None]
    back = rot.inverse(transform[:, :4])
    way, near = rot.rotate(back, wanted), rot.rotate(back, shoulders - transform[:, 4:])
    face = np.sign(way) * (np.arange(3) == np.abs(way).argmax(axis=1)[:, None])
    along_axis = face[:, 1:2] != 0
    normal = np.where((kind == BOX) | along_axis, face, rot.unit(way * (1, 0, 1)))
    normal = np.where((kind == CAPSULE) & (half[:, 1:2] == 0), way, normal)
    # On a large face the palm goes to the part that is nearest to the shoulder.
    room = np.maximum(half - _FROM_EDGE, 0.0) * (normal == 0)
    room *= np.where(kind == BOX, 1.0, np.where(along_axis, 0.7 * (kind != CAPSULE), rot.UP))
    world_normal = rot.rotate(transform[:, :4], normal)
    point = normal * extents(solids, world_normal)[:, None] + np.clip(near, -room, room)
    return tf.apply(transform, point), world_normal


def _palm_offset(rig: Rig, side: str, frame: Floats) -> Floats:
    """Return (R, 3) from the wrist to the joint that carries the palm, where they are two."""
    arm, world = rig.arm(side), rig.to_world(rig.stance)
    hand, wrist = arm["hand"][0], arm["wrist"][0]
    stance = rot.multiply(world.rotations[:, hand], arm["hand_frame"])
    way = rot.rotate(rot.inverse(stance), world.positions[:, hand] - world.positions[:, wrist])
    return rot.rotate(frame, way)
