"""Extracts clean locomotion segments from motion capture."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, label, median_filter, uniform_filter1d

from cosim import Character, Clip, Pose
from cosim.arrays import Floats, Mask
from cosim.formats.library import check_hold_out, find_clips, read_clips, subject_of
from cosim.gait import state as s

SHORTEST = 24  # states
_GLITCH = 1.6  # a point's velocity that is this far from its neighbours' [m/s]
_WALKING = 1.7  # [m/s]


class Capture(NamedTuple):
    """A segment of one clip: its (F, SIZE) states, its subject's hash, and its file."""

    states: Floats
    subject: str
    path: Path


def at_rate(clip: Clip, rate: float = s.RATE) -> Pose:
    """Return a clip's poses at a rate."""
    return clip.sample(np.arange(int(clip.duration * rate + 1e-6) + 1) / rate)


def stretches(character: Character) -> Iterator[tuple[int, Floats]]:
    """Yield the first frame at RATE and the states of each segment of clean, upright gait."""
    poses = at_rate(character.clip())
    if len(poses) < SHORTEST:
        return
    runs = label(~binary_dilation(_faults(s.states_of(character.rig, poses)), iterations=2))[0]
    for run in np.unique(runs[runs > 0]):
        if len(frames := np.flatnonzero(runs == run)) >= SHORTEST:
            yield int(frames[0]), s.states_of(character.rig, poses[frames])


def read_captures(
    folders: Sequence[str | Path], progress: Callable[[int, int], None]
) -> list[Capture]:
    """Return the locomotion segments of all clips in some folders."""
    paths, found = find_clips(*folders), list[Capture]()
    for done, character in enumerate(read_clips(paths), start=1):
        found += [
            Capture(own, subject_of(character), character.path or Path())
            for _, own in stretches(character)
        ]
        progress(done, len(paths))
    return found


def held_out(captures: Sequence[Capture], patterns: Sequence[str]) -> set[str]:
    """Return the subjects with a matching file; by default the fifth with the least data."""
    if patterns:
        check_hold_out([capture.path for capture in captures], patterns)
        return {c.subject for c in captures if any(map(c.path.match, patterns))}
    sizes: dict[str, int] = defaultdict(int)
    for capture in captures:
        sizes[capture.subject] += len(capture.states)
    return set(sorted(sizes, key=lambda own: (sizes[own], own))[: (len(sizes) + 3) // 5])


def evened(captures: Sequence[Capture]) -> list[Floats]:
    """Remove each subject's trunk and arm posture bias, mostly due to marker placement."""
    slow, angles = defaultdict[str, list[Floats]](list), slice(s.TRUNK.start, s.ARMS.stop)
    for states, subject, _ in captures:
        own = states[np.linalg.norm(states[:, :2], axis=1) < _WALKING]
        slow[subject] += [*own, *s.mirrored(own)]
    medians = {
        subject: np.median(own, axis=0) for subject, own in slow.items() if len(own) > s.RATE
    }
    usual = np.median(list(medians.values()) or [np.zeros(s.SIZE)], axis=0)
    usual[s.TRUNK], usual[s.HIPS] = 0.0, (0.0, -0.008, 0.0)
    found = []
    for states, subject, _ in captures:
        gap = medians.get(subject, usual) - usual
        found.append(own := states.copy())
        own[:, angles] -= gap[angles]
        own[:, s.HIPS.start + 1] -= gap[s.HIPS.start + 1]
    return found


def _faults(states: Floats) -> Mask:
    """Return where a marker jumps, or the body does something other than stand, walk or run."""
    velocities, speed = states[:, s.VELOCITIES], np.linalg.norm(states[:, :2], axis=1)
    jumps = np.abs(velocities - median_filter(velocities, (5, 1), mode="nearest")).max(axis=1)
    hands = uniform_filter1d(np.linalg.norm(velocities[:, 6:12], axis=1), 15)
    faults = (jumps > _GLITCH + 0.5 * speed) | (hands > 0.5 + 3.0 * (speed + np.abs(states[:, 2])))
    faults |= (states[:, s.HIPS][:, 1] < -0.2) | (states[:, s.FEET][:, 1::3].min(axis=1) > 0.2)
    faults |= (np.abs(states[:, s.TRUNK][:, 3]) > 0.7) | (
        states[:, s.HANDS][:, 1::3].max(axis=1) > 1.55
    )
    return np.asarray(faults | (np.abs(states[:, s.SOLES][:, :2]).max(axis=1) > 1.6))
