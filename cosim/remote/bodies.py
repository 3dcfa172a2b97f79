"""Serialises rigs, poses and clips. A record array is sent as a map of plain arrays."""

from typing import Any

import numpy as np

from cosim.arrays import Records
from cosim.body.arm import ARM
from cosim.body.clip import Clip
from cosim.body.pose import Pose
from cosim.body.rig import SEGMENT, SEGMENTS, SIDES, SITE, SITES, Rig
from cosim.body.skeleton import Skeleton
from cosim.remote.messages import Fields

MAX_AVATARS, MAX_JOINTS = 10_000, 1_000
LONGEST = 100.0
"""The maximum length in a body [m]. A nerve's memory use grows with its length."""
_PAIRED = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_ROLES = ("pelvis", "chest", "neck", "head", *(f"{s}_{part}" for s in SIDES for part in _PAIRED))


def write_rig(rig: Rig) -> dict[str, Any]:
    """Serialise a batch of bodies."""
    skeleton = rig.skeleton
    return {
        "joints": list(skeleton.names),
        "parents": skeleton.parents,
        "skeleton": {"offsets": skeleton.offsets, "tips": skeleton.tips},
        "roles": dict(rig.roles),
        "stature": rig.stature,
        "stance": rig.stance.data,
        "tips": rig.tips,
        "arms": _write_records(rig.arms),
        "segments": _write_records(rig.segments) | {"names": list(SEGMENTS)},
        "sites": _write_records(rig.sites) | {"names": list(SITES)},
    }


def read_rig(fields: Fields) -> Rig:
    """Deserialise and validate a batch of bodies."""
    names, stature = fields.texts("joints"), fields.finite("stature", None, below=LONGEST)
    size, joints = len(stature), len(names)
    if not (1 <= size <= MAX_AVATARS and stature.min() > 0):
        raise fields.fault("stature", f"must hold 1 to {MAX_AVATARS:,} heights above 0")
    if not 1 <= len(set(names)) == joints <= MAX_JOINTS:
        raise fields.fault("joints", f"must hold 1 to {MAX_JOINTS:,} different names")
    parents = fields.array("parents", int, joints)
    if parents[0] != -1 or not np.all((parents[1:] >= 0) & (parents[1:] < np.arange(1, joints))):
        raise fields.fault("parents", "must be -1 for the root, and then earlier joints")
    given, bones = fields.map("roles"), fields.map("skeleton")
    roles = {role: given.within(role, int, 0, joints - 1) for role in (*given.names(), *_ROLES)}
    offsets, tips = (bones.finite(key, joints, 3, below=LONGEST) for key in ("offsets", "tips"))
    return Rig(
        Skeleton(tuple(names), parents, offsets, tips),
        roles,
        stature,
        Pose(fields.finite("stance", size, joints, 7, below=LONGEST)),
        fields.finite("tips", size, joints, 3, below=LONGEST),
        _read_records(fields.map("arms"), ARM, (size, len(SIDES)), joints),
        _read_named(fields.map("segments"), SEGMENT, SEGMENTS, size, joints),
        _read_named(fields.map("sites"), SITE, SITES, size, joints),
    )


def read_pose(fields: Fields, key: str, rig: Rig) -> Pose:
    """Return a finite pose of all of a rig's bodies."""
    pose = Pose(fields.array(key, float, *rig.stance.data.shape))
    if pose.broken_rows() is not None:
        raise fields.fault(key, "holds NaN or infinity")
    return pose


def write_clip(clip: Clip) -> dict[str, Any]:
    """Serialise a clip."""
    return {"rig": write_rig(clip.rig), "frames": clip.frames.data, "fps": clip.fps}


def read_clip(fields: Fields) -> Clip:
    """Deserialise and validate a clip."""
    rig = read_rig(fields.map("rig"))
    frames = fields.finite("frames", None, len(rig.skeleton.names), 7)
    if len(rig) != 1 or not len(frames):
        raise fields.fault("frames", "must be one frame or more, of one body")
    return Clip(rig, Pose(frames), fields.within("fps", float, 0.01, 1e4))


def _write_records(records: Records) -> dict[str, Any]:
    columns = {name: records[name] for name in records.dtype.names or ()}
    return {name: _write_records(own) if own.dtype.names else own for name, own in columns.items()}


def _read_named(
    fields: Fields, dtype: np.dtype[Any], wanted: tuple[str, ...], size: int, joints: int
) -> Records:
    """Read a table by its names, so that a peer may know more segments or sites."""
    names = fields.texts("names")
    if missing := [name for name in wanted if name not in names]:
        raise fields.fault("names", f"lacks {missing[0]!r}")
    if len(names) > MAX_JOINTS:
        raise fields.fault("names", f"may have at most {MAX_JOINTS:,} items")
    records = _read_records(fields, dtype, (size, len(names)), joints)
    return np.ascontiguousarray(records[:, [names.index(name) for name in wanted]])


def _read_records(
    fields: Fields, dtype: np.dtype[Any], shape: tuple[int, ...], joints: int
) -> Records:
    records = np.zeros(shape, dtype)
    for name in dtype.names or ():
        if (own := dtype[name]).names:
            records[name] = _read_records(fields.map(name), own, shape, joints)
        elif own.kind == "i":  # every whole number in a rig's records is a joint
            records[name] = fields.indices(name, joints, *shape)
        else:
            records[name] = fields.finite(name, *shape, *own.shape, below=LONGEST)
    return records
