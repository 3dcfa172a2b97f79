"""Signed distances from bodies to the scene and to themselves."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.per_rig import per_rig
from cosim.body.pose import WorldPose
from cosim.body.rig import SEGMENTS, SIDES, TRUNK, Rig
from cosim.body.scalar import Vec, along, place, sub, vec
from cosim.errors import InputError
from cosim.jit import helper, kernel
from cosim.scene.scene import Scene
from cosim.scene.shapes import segment_distance, segments_distance

_PARTS = (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot"))
BONES = np.array([[SEGMENTS.index(f"{s}_{p}") for p in parts] for parts in _PARTS for s in SIDES])
"""(4, 3) the segments of each limb, arms first."""
_MET = ((*TRUNK, "left_thigh", "right_thigh"), ("ribs", "chest", "head"))
MEETS = np.array([[name in names for name in SEGMENTS] for names in _MET for _ in SIDES])
"""(4, S) the segments that each limb collides with."""
SUNK = 0.6
"""The fraction of an upper arm or a thigh that touches the trunk in any pose, and is ignored."""


def clearances(rig: Rig, world: WorldPose, scene: Scene, worlds: ArrayLike = 0) -> Floats:
    """Return (A, S, O) the distance [m] from the skin of each of SEGMENTS to each object.

    It is negative inside. `worlds` gives each row's world. A rig with one body is broadcast.
    """
    if np.shape(worlds) not in ((), (1,), (len(world),)):
        raise InputError(f"{len(world)} poses need one world, or one each")
    places = np.broadcast_to(worlds, len(world)).astype(np.int64)
    if ((places < 0) | (places >= len(scene.solids))).any():
        raise InputError(f"the scene has the worlds 0 to {len(scene.solids) - 1}")
    out = np.empty((len(world), len(SEGMENTS), len(scene.objects)))
    _to_scene(_segments(rig, world), world.data, scene.solids, places, out)
    return out


def self_clearances(rig: Rig, world: WorldPose) -> Floats:
    """Return (A, 4) the least distance [m] from each arm, then each leg, to the body's trunk."""
    out = np.empty((len(world), len(BONES)))
    _to_body(_segments(rig, world), world.data, BONES, MEETS, out)
    return out


@per_rig
def carriers(rig: Rig) -> Ints:
    """Return the joints of the segments in MEETS and their ancestors, parents first."""
    joints = rig.segments["joint"][0, MEETS.any(axis=0)]
    return np.array(sorted({above for joint in joints for above in rig.skeleton.lineage(joint)}))


@helper
def axis_of(segment: Record, world: Floats, skip: float) -> tuple[Vec, Vec]:
    """Return a capsule's axis endpoints in a world pose, without the first fraction `skip`."""
    joint = world[segment["joint"]]
    start, end = place(joint, vec(segment["start"])), place(joint, vec(segment["end"]))
    return along(start, sub(end, start), skip), end


def _segments(rig: Rig, world: WorldPose) -> Records:
    if len(rig) not in (1, len(world)) or world.data.shape[1:] != rig.stance.data.shape[1:]:
        raise InputError("the pose is not of these bodies")
    return rig.segments


@kernel
def _to_scene(segments: Records, world: Floats, solids: Records, worlds: Ints, out: Floats) -> None:
    for row in range(len(out)):
        for k in range(out.shape[1]):
            segment = segments[row % len(segments), k]
            start, end = axis_of(segment, world[row], 0.0)
            for index in range(out.shape[2]):
                distance = segment_distance(solids[worlds[row], index], start, end)[0]
                out[row, k, index] = distance - segment["radius"]


@kernel
def _to_body(segments: Records, world: Floats, bones: Ints, meets: Ints, out: Floats) -> None:
    for row in range(len(out)):
        own = segments[row % len(segments)]
        for limb in range(len(bones)):
            out[row, limb] = math.inf
            for k in range(3):
                bone = own[bones[limb, k]]
                start, end = axis_of(bone, world[row], SUNK if k == 0 else 0.0)
                for other in range(len(own)):
                    if meets[limb, other]:
                        first, last = axis_of(own[other], world[row], 0.0)
                        distance = segments_distance(start, end, first, last)[0]
                        gap = distance - bone["radius"] - own[other]["radius"]
                        out[row, limb] = min(out[row, limb], gap)
