"""Compares inertialization with a linear crossfade on transitions between unrelated clips."""

from dataclasses import replace

import numpy as np

from cosim import Clip, CoSimulator, Instruction, PlayClip, Pose, Rig
from cosim.arrays import Floats
from cosim.ik.grounding import soles
from dacs.validation.clip_batch import step

WINDOW, LEAD = 0.5, 0.2
"""A transition's duration, and how long each clip plays alone before and after it [s]."""
LOW, STILL = 0.025, 0.3
"""A foot is planted while it is this near the floor [m], and this slow in either clip [m/s]."""


def excerpt(clip: Clip, random: np.random.Generator) -> Clip:
    """Return a random excerpt, long enough for a transition in or out, set on the floor."""
    count = min(round((WINDOW + 2 * LEAD) * clip.fps) + 1, len(clip.frames))
    first = int(random.integers(len(clip.frames) - count + 1))
    frames = clip.frames[first : first + count].copy()
    # Captured floors are off by centimetres, and differently from place to place.
    heights, steps = _feet(clip.rig, frames)
    standing = heights[steps < STILL / clip.fps]
    frames.translations[:, 0, 1] -= np.median(standing) if standing.size else heights.min()
    return replace(clip, frames=frames)


def join(first: Clip, second: Clip, blend: str) -> Pose:
    """Return the motion of a transition from `first` to `second` that starts at LEAD."""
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
    """Return one pair's figures: for inertialization, a linear crossfade, and `first` alone."""
    rig, fps = first.rig, first.fps
    start, end = round(LEAD * fps), round((LEAD + WINDOW) * fps)
    times = np.arange(start, end + 1) / fps
    old, new = (
        _feet(clip.rig, clip.sample(own))[1] < STILL / fps
        for clip, own in ((first, times), (second, times - LEAD))
    )
    motions = {
        "join": (join(first, second, "inertial"), old | new),
        "linear_join": (join(first, second, "linear"), old | new),
        "clip": (first.frames, old),
    }
    found = {}
    for name, (motion, standing) in motions.items():
        heights, steps = _feet(rig, motion[start : end + 1])
        found[f"{name}_slide_cm"] = 100 * float(steps[standing & (heights < LOW)].sum())
        kinks = kink(rig, motion, fps)
        found[f"{name}_start_kink_cm_s"] = 100 * float(kinks[max(start - 2, 0) : start + 1].max())
        found[f"{name}_end_kink_cm_s"] = 100 * float(kinks[max(end - 2, 0) : end + 1].max())
    return found


def kink(rig: Rig, motion: Pose, fps: float) -> Floats:
    """Return (F - 2,) how much the joints' velocities change in each frame, on average [m/s]."""
    changes = np.diff(rig.to_world(motion).positions, n=2, axis=0) * fps
    return np.asarray(np.linalg.norm(changes, axis=2).mean(axis=1))


def _feet(rig: Rig, motion: Pose) -> tuple[Floats, Floats]:
    """Return (F - 1, 2) each foot's height, and its horizontal travel to the next frame [m].

    The travel is that of heel or toe, whichever is less, so rolling does not count as sliding.
    """
    points = soles(rig, rig.to_world(motion))
    steps = np.linalg.norm(np.diff(points[..., ::2], axis=0), axis=-1)
    return points[1:, ..., 1].min(axis=2), steps.min(axis=2)
