"""Sites: the regions of skin that sense stimuli."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.pose import WorldPose
from cosim.body.rig import SEGMENT, SIDES, SITE, SITES, Rig, parent_site, part_of, site_index
from cosim.body.scalar import Vec, vec
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError

_SHOULDER = 0.034  # its radius, as a share of stature
_ADDED_NAME = re.compile(r"\w+/[A-Za-z][\w-]{0,39}", re.ASCII)
MOST_ADDED = 32
"""How many sites a body can add."""


@dataclass(frozen=True)
class Site:
    """An added sensory region, such as a tail, a tool or a finger, shaped as a capsule.

    Offsets are from its joint, as the body stands with hanging arms: +X left, +Y up, +Z forward.

    Attributes:
        name: A built-in site, a slash and its own name, such as "right_hand/probe". The body
            reacts as it would to a stimulus on that parent site, whose tissue it also shares.
        joint: The role or the bone that carries it; by default that of its parent.
        start: The offset of one end [m].
        end: That of the other [m], or the joint at which it ends. By default it ends where its
            bone does.
        radius: [m].
    """

    name: str
    _: KW_ONLY
    joint: str | None = None
    start: Vec = (0.0, 0.0, 0.0)
    end: Vec | str | None = None
    radius: float = 0.015

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and _ADDED_NAME.fullmatch(self.name)):
            raise InputError(
                "an added site is named by a built-in site, a slash and a word, "
                f"such as 'pelvis/tail', not {self.name!r:.60}"
            )
        site_index(self.name)
        object.__setattr__(self, "start", _offset("start", self.start))
        if not isinstance(self.end, str | None):
            object.__setattr__(self, "end", _offset("end", self.end))
        if not 0 < self.radius <= 1:
            raise InputError(f"a site's radius must be above 0 and up to 1 m, got {self.radius:g}")


def _offset(key: str, point: ArrayLike) -> Vec:
    if np.shape(point) != (3,) or not np.linalg.norm(lengths := np.asarray(point, float)) <= 5:
        raise InputError(f"a site's {key} is three lengths within 5 m, not {point!r:.60}")
    return vec(lengths.tolist())


def add_sites(rig: Rig, sites: Sequence[Site]) -> Rig:
    """Return the bodies with further sites."""
    if len(sites) > MOST_ADDED:
        raise InputError(f"{len(sites)} added sites; the limit is {MOST_ADDED}")
    if not sites:
        return rig
    return replace(rig, added={**rig.added, **{site.name: _added(rig, site) for site in sites}})


def _added(rig: Rig, site: Site) -> Records:
    """Return the (A,) SITE records. The normal is the parent's, made orthogonal to the axis."""
    parent, world = rig.site(parent_site(site.name)), rig.to_world(rig.stance)
    carrier = int(parent["segment"]["joint"][0])
    try:
        joint = carrier if site.joint is None else rig.joint(site.joint)
        end = _end_of(rig, world, joint, site.end)
    except InputError as error:
        raise InputError(f"the site {site.name}: {error}") from error
    back, records = rot.inverse(world.rotations[:, joint]), np.zeros(len(rig), SITE)
    segment, ends = records["segment"], (rot.rotate(back, site.start), rot.rotate(back, end))
    segment["joint"], segment["frame"], segment["radius"] = joint, back, site.radius
    segment["start"], segment["end"] = ends
    faces = rot.rotate(back, rot.rotate(world.rotations[:, carrier], parent["normal"]))
    axis = rot.unit(ends[1] - ends[0])
    across = faces - axis * np.sum(faces * axis, axis=1, keepdims=True)
    along_axis = np.linalg.norm(across, axis=1, keepdims=True) < 0.1
    records["normal"] = np.where(along_axis, faces, rot.unit(across))
    records["point"] = 0.5 * (ends[0] + ends[1]) + site.radius * records["normal"]
    return records


def _end_of(rig: Rig, world: WorldPose, joint: int, end: Vec | str | None) -> Floats:
    """Return the (A, 3) or (3,) offset of a site's end from its joint, in the stance [m]."""
    if isinstance(end, tuple):
        return np.array(end)
    ends = np.flatnonzero(rig.skeleton.parents == joint) if end is None else [rig.joint(end)]
    if not len(ends):
        return rot.rotate(world.rotations[:, joint], rig.tips[:, joint])
    return np.asarray(world.positions[:, ends].mean(axis=1) - world.positions[:, joint])


def sites_of(
    segments: Mapping[str, Records],
    skeleton: Skeleton,
    roles: Mapping[str, int],
    stance: WorldPose,
    stature: float,
) -> Records:
    """Return one body's SITE records, in the order of SITES."""
    capsules, world = {name: own.copy() for name, own in segments.items()}, stance.data[0]
    for side in SIDES:
        shoulder = roles[f"{side}_shoulder"]
        joint = skeleton.parents[shoulder]
        middle = tf.relative(world[joint], world[shoulder])[4:]
        frame = rot.inverse(world[joint, :4])
        record = (joint, frame, middle, middle, _SHOULDER * stature)
        capsules[f"{side}_shoulder"] = np.array(record, SEGMENT)
    # The abdomen's skin lies halfway up to the ribs, which have no site of their own.
    abdomen, ribs = capsules["abdomen"], capsules["ribs"]
    heights = [tf.apply(world[own["joint"]], own["start"])[1] for own in (abdomen, ribs)]
    for end in ("start", "end"):
        abdomen[end] += rot.rotate(abdomen["frame"], rot.UP) * (heights[1] - heights[0]) / 2
    return np.stack([_site(name, capsules[name]) for name in SITES])


def _site(name: str, segment: Records) -> Records:
    """Build a site centred on the palm, the sole, the outside of an arm, or else the front."""
    site, part = np.zeros((), SITE), part_of(name)
    outward = (1.0 if name.startswith("left") else -1.0) * rot.LEFT
    faces = dict.fromkeys(("upper_arm", "forearm", "shoulder"), outward)
    faces |= {"hand": -outward, "foot": -rot.UP}
    site["segment"] = segment
    site["normal"] = rot.rotate(segment["frame"], faces.get(part, rot.FORWARD))
    bone = segment["end"] - segment["start"]
    centre = segment["start"] + (0.4 if part == "hand" else 0.5) * bone
    site["point"] = centre + segment["radius"] * site["normal"]
    if part in ("upper_arm", "forearm", "thigh", "shin"):
        # The skin ends at the next joint, so that it does not cover the next segment's.
        site["segment"]["end"] -= rot.unit(bone) * segment["radius"]
    return site
