"""Measures a gait from the motion alone, the same way for captured and for made walks."""

from typing import NamedTuple

import numpy as np

G = 9.81


class Gait(NamedTuple):
    speed: float  # [m/s]
    cadence: float  # [steps/s]
    leg: float  # thigh and shin [m]


def leg_length(rig):
    joints = [rig.joint(f"left_{part}") for part in ("hip", "knee", "ankle")]
    bones = np.diff(rig.to_world(rig.stance).positions[0, joints], axis=0)
    return np.linalg.norm(bones, axis=1).sum()


def measure(rig, motion, fps):
    """Return the gait of a straight, steady walk or run forward, or None for any other motion."""
    world = rig.to_world(motion)
    root = world.positions[:, rig.joint("pelvis"), ::2]
    way = root[-1] - root[0]
    ahead = way / np.linalg.norm(way)
    left, right = (world.positions[:, rig.joint(f"{s}_ankle"), ::2] for s in ("left", "right"))
    lead = (left - right) @ ahead
    passes = np.flatnonzero(lead[:-1] * lead[1:] < 0)
    if len(passes) < 3:
        return None
    passes = passes[: len(passes) - (len(passes) + 1) % 2]  # whole strides
    times = (passes + lead[passes] / (lead[passes] - lead[passes + 1])) / fps
    speeds = np.diff(root[passes] @ ahead) / np.diff(times)
    heading = rig.heading(world)
    facing = np.column_stack([np.sin(heading), np.cos(heading)]) @ ahead
    aside = np.abs((root - root[0]) @ (-ahead[1], ahead[0])).max()
    steady = np.ptp(speeds) < 0.2 * speeds.mean() and np.ptp(np.diff(times)) < 0.1
    if not (steady and aside < 0.15 and facing.min() > 0.9):
        return None
    return Gait(speeds.mean(), (len(times) - 1) / (times[-1] - times[0]), leg_length(rig))


def slides(rig, motion):
    """Return how far the ankle and the toe move over the floor in each step, while they bear it.

    A joint bears the foot while it is within 2 mm of its height in the stance.
    """
    places, stance = rig.to_world(motion).positions, rig.to_world(rig.stance).positions[0]
    found = []
    for joint in (rig.joint(f"{s}_{part}") for s in ("left", "right") for part in ("ankle", "toe")):
        down = places[:, joint, 1] < stance[joint, 1] + 0.002
        for frames in np.split(np.arange(len(down)), np.flatnonzero(np.diff(down)) + 1):
            if down[frames[0]]:
                ways = np.diff(places[frames, joint, ::2], axis=0)
                found.append(np.linalg.norm(ways, axis=1).sum())
    return np.array(found)
