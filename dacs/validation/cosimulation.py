"""Measures the co-simulator on a folder of clips, after section 5.1 of Gaisbauer et al."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cosim import Clip, Prior
from cosim.arrays import Floats
from cosim.errors import InputError
from cosim.formats.library import find_clips, read_clips, subject_of
from cosim.ik.prior import shipped_prior
from dacs.validation import transitions
from dacs.validation.clip_batch import ClipBatch, clip_batches
from dacs.validation.limbs import reach
from dacs.validation.orchestration import SHORTEST, orchestrate

MOST_JOINS = 400


class Figure(NamedTuple):
    """A measure's statistics, pooled over frames or over transitions."""

    mean: float
    median: float
    sd: float


PAPER = {
    "temporal": Figure(0.0, 0.0, 0.0),
    "hierarchical": Figure(0.0, 0.0, 0.0),
    "linear_0.5": Figure(0.17, 0.0, 0.52),
    "linear_1.0": Figure(0.47, 0.0, 1.02),
    "linear_1.5": Figure(0.80, 0.0, 1.41),
    "ik_arms": Figure(28.13, 21.95, 20.41),
    "ik_legs": Figure(9.96, 8.40, 7.28),
    "ik_all": Figure(4.45, 3.73, 2.51),
}


@dataclass(frozen=True)
class Validation:
    """What was measured.

    Attributes:
        figures: By key, in degrees unless the key names another unit.
        counts: Of clips, frames, subjects and transitions (`joins`). The IK figures are of
            `unseen_subjects`, who were left out of the prior's fit, or of all if there are none.
    """

    figures: dict[str, Figure]
    counts: dict[str, int]

    def summary(self) -> dict[str, Any]:
        """Return the means under their keys, and the counts."""
        return {key: figure.mean for key, figure in self.figures.items()} | self.counts


def validate_cosim(
    folder: str | Path,
    *,
    seed: int = 0,
    prior: Prior | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Validation:
    """Measure the co-simulator's sequencing, layering, IK and transitions on motion capture.

    Args:
        folder: Where the BVH files are. Those shorter than a second are skipped, with a warning.
        seed: The random seed for the cuts and the transitions.
        prior: The swivel prior to test; by default the shipped one.
        progress: Called with the number of finished clips and the total.
    """
    # Clips of similar length share a batch, so that few rows idle.
    paths = sorted(find_clips(folder), key=lambda path: path.stat().st_size)
    random, fitted = np.random.default_rng(seed), (prior or shipped_prior()).subjects
    pooled: dict[str, list[Floats]] = defaultdict(list)
    limbs: dict[str, list[Floats]] = defaultdict(list)
    subjects: list[str] = []
    excerpts: list[Clip] = []
    progress(0, len(paths))
    for group in clip_batches(read_clips(paths, 2 * SHORTEST)):
        clip_batch = ClipBatch(group)
        for key, values in orchestrate(clip_batch, random).items():
            pooled[key].append(values)
        for key, clips in reach(clip_batch, prior).items():
            limbs[key] += clips
        subjects += map(subject_of, group)
        excerpts += [transitions.excerpt(character.clip(), random) for character in group]
        progress(len(subjects), len(paths))
    if not subjects:
        raise InputError("none of its files is a clip of a second or more", folder)
    unseen = [subject not in fitted for subject in subjects]
    for key, clips in limbs.items():
        pooled[key] = [own for own, new in zip(clips, unseen, strict=True) if new] or clips
    order = random.permutation(len(excerpts))[:MOST_JOINS]
    for first, second in zip(order, np.roll(order, 1), strict=True):
        for key, value in transitions.compare(excerpts[first], excerpts[second]).items():
            pooled[key].append(np.array([value]))
    counts = {
        "clips": len(subjects),
        "frames": sum(map(len, pooled["temporal"])),
        "subjects": len(set(subjects)),
        "unseen_subjects": len(set(subjects) - set(fitted)),
        "ik_frames": sum(map(len, pooled["ik_all"])),
        "joins": len(order),
    }
    return Validation({key: _figure(np.concatenate(own)) for key, own in pooled.items()}, counts)


def _figure(values: Floats) -> Figure:
    return Figure(float(values.mean()), float(np.median(values)), float(values.std()))
