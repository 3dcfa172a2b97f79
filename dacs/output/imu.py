"""Virtual inertial measurement units (IMUs), worn on a body's segments."""

import numpy as np
from scipy.spatial.transform import Rotation

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.clip import Clip
from cosim.body.rig import SEGMENTS
from cosim.scene.ballistics import GRAVITY

WORN = {
    "waist": ("pelvis", 0.5),
    "chest": ("chest", 0.5),
    "head": ("head", 0.5),
    "left_wrist": ("left_forearm", 1.0),
    "right_wrist": ("right_forearm", 1.0),
    "left_thigh": ("left_thigh", 0.5),
    "right_thigh": ("right_thigh", 0.5),
    "left_ankle": ("left_shin", 1.0),
    "right_ankle": ("right_shin", 1.0),
}
"""By name, each unit's segment, and how far along its axis it sits."""


def imu_readings(clip: Clip) -> tuple[Floats, Floats]:
    """Return the (F, U, 3) specific force [m/s²] and angular velocity [rad/s] of each unit.

    Both are central differences, in the segment's anatomical axes. At rest the force points up.
    """
    names, shares = zip(*WORN.values(), strict=True)
    segments = clip.rig.segments[0, [SEGMENTS.index(name) for name in names]]
    joints = clip.rig.to_world(clip.frames).data[:, segments["joint"]]
    local = segments["start"] + np.array(shares)[:, None] * (segments["end"] - segments["start"])
    places = joints[..., 4:] + rot.rotate(joints[..., :4], local)
    turns = rot.multiply(joints[..., :4], segments["frame"])
    accelerations = np.diff(places, 2, axis=0) * clip.fps**2
    steps = rot.multiply(rot.inverse(turns[:-1]), turns[1:])
    rates = Rotation.from_quat(steps.reshape(-1, 4), scalar_first=True).as_rotvec() * clip.fps
    rates = rates.reshape(-1, len(WORN), 3)
    ends = ((1, 1), (0, 0), (0, 0))
    forces = np.pad(accelerations, ends, "edge") + GRAVITY * rot.UP
    return rot.rotate(rot.inverse(turns), forces), np.pad(
        (rates[1:] + rates[:-1]) / 2, ends, "edge"
    )
