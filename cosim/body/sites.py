"""The places on the skin that can feel."""

from collections.abc import Mapping

import numpy as np

from cosim.arrays import Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.pose import WorldPose
from cosim.body.rig import SEGMENT, SIDES, SITE, SITES, part_of
from cosim.body.skeleton import Skeleton

_SHOULDER = 0.034  # its radius, as a share of stature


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
    """The palm, the sole, the outside of an arm or the front of the rest, with the skin around."""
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
