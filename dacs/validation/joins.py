"""Joins unrelated clips at random moments, by the default blend and by a linear crossfade."""

from dataclasses import replace

import numpy as np

from cosim import Clip, CoSimulator, Instruction, PlayClip, Pose, Rig
from cosim.arrays import Floats
from cosim.ik.grounding import soles
from dacs.validation.reel import step

WINDOW, LEAD = 0.5, 0.2
"""The time of a join, and how long each clip plays alone before and after it [s]."""
PLANTED = 0.025
"""A heel or toe that is nearer than this to the floor is planted [m]."""


def excerpt(clip: Clip, random: np.random.Generator) -> Clip:
    """Return a random stretch that is long enough to join from and to, set on the floor."""
    count = min(round((WINDOW + 2 * LEAD) * clip.fps) + 1, len(clip.frames))
    first = int(random.integers(len(clip.frames) - count + 1))
    frames = clip.frames[first : first + count].copy()
    # Captured floors are off by centimetres, and differently from place to place.
    lowest = soles(clip.rig, clip.rig.to_world(frames))[..., 1].min(axis=(1, 2))
    frames.translations[:, 0, 1] -= np.percentile(lowest, 20)
    return replace(clip, frames=frames)


def join(first: Clip, second: Clip, blend: str) -> Pose:
    """Return the motion of one clip's body as the other takes over at LEAD, while it plays on."""
    plan = [
        Instruction("first", PlayClip(first, "hold", from_here=False)),
        Instruction("second", PlayClip(second, "hold", ease=WINDOW, blend=blend), start=LEAD),
    ]
    frames = []
    with CoSimulator(first.rig, rate=first.fps, instructions=plan) as simulator:
        while simulator.time < WINDOW + 2 * LEAD:
            step(simulator)
            frames.append(simulator.pose.data)
    return Pose(np.concatenate(frames))


def compare(first: Clip, second: Clip) -> dict[str, float]:
    """Return the figures of one pair: for our join, for the linear one, and for `first` alone."""
    start, end = round(LEAD * first.fps), round((LEAD + WINDOW) * first.fps)
    motions = {
        "join": join(first, second, "inertial"),
        "linear_join": join(first, second, "linear"),
    }
    found = {}
    for name, motion in (motions | {"clip": first.frames}).items():
        found[f"{name}_slide_cm"] = 100 * slide(first.rig, motion[start : end + 1])
        kinks = kink(first.rig, motion, first.fps)
        found[f"{name}_start_kink_cm_s"] = 100 * float(kinks[start - 2 : start + 1].max())
        found[f"{name}_end_kink_cm_s"] = 100 * float(kinks[end - 2 : end + 1].max())
    return found


def slide(rig: Rig, motion: Pose) -> float:
    """Return how far both feet move over the floor while planted [m]. Rolling is no sliding."""
    points = soles(rig, rig.to_world(motion))
    low = np.maximum(points[1:, ..., 1], points[:-1, ..., 1]).min(axis=2) < PLANTED
    steps = np.linalg.norm(np.diff(points[..., ::2], axis=0), axis=-1).min(axis=2)
    return float(steps[low].sum())


def kink(rig: Rig, motion: Pose, fps: float) -> Floats:
    """Return (F - 2,) how much the joints' velocities change in each frame, on average [m/s]."""
    changes = np.diff(rig.to_world(motion).positions, n=2, axis=0) * fps
    return np.asarray(np.linalg.norm(changes, axis=2).mean(axis=1))
