"""Trains a small detector of reaction onsets on a data set, and tries it on recordings.

    python examples/onset_detector.py DATA_SET [RECORDING.npz]...

The data set needs `skeleton: smpl`, and a recording comes from `dacs convert` at the same rate. The
detector is a logistic regression on how hard each joint has just been jolted: a baseline to beat.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.signal import find_peaks
from scipy.special import expit

NEAR = 0.15  # a detection this close to an onset has found it [s]
SMOOTHING = 0.025  # it hides the noise of a capture [s]
LAGS = (-0.2, -0.1, 0.0, 0.1, 0.2)  # [s]


def features(positions, rate):
    """Return a row for each frame of (F, 22, 3) joints. It does not depend on place or heading."""
    own = positions - positions[:, :1]
    own[:, 0] = positions[:, 0]
    second = np.gradient(np.gradient(own, axis=0), axis=0) * rate**2
    jolts = np.linalg.norm(gaussian_filter1d(second, SMOOTHING * rate, axis=0), axis=2)
    frames = np.arange(len(own))[:, None] + np.round(np.multiply(LAGS, rate)).astype(int)
    around = np.log1p(jolts)[frames.clip(0, len(own) - 1)].reshape(len(own), -1)
    return np.hstack([around, np.ones((len(own), 1))])


def clips_of(folder, manifest):
    """Yield each clip's person, features and visible onsets."""
    with (folder / "trials.csv").open(encoding="utf-8-sig") as table:
        people = [int(row["sample"]) for row in csv.DictReader(table)]
    for name in manifest["shards"]:
        with np.load(folder / name) as shard:
            arrays = (shard[key][shard["valid"]] for key in ("trial", "positions", "visible_onset"))
            for trial, positions, onsets in zip(*arrays, strict=True):
                rows = features(positions, manifest["rate"]).astype(np.float32)
                yield people[trial], rows, onsets


def train(clips, rate):
    rows, labels = [], []
    for _, own, onsets in clips:
        near = maximum_filter1d(onsets, 2 * round(NEAR * rate / 3) + 1)
        kept = near | (np.arange(len(near)) % 4 == 0)  # onsets are rare
        rows.append(own[kept])
        labels.append(near[kept])
    rows, labels = np.vstack(rows), np.concatenate(labels)
    weights = np.zeros(rows.shape[1])
    for _ in range(12):  # Newton's method, with a ridge
        chances = expit(rows @ weights)
        bend = (rows.T * (chances * (1 - chances))) @ rows + np.eye(len(weights))
        weights -= np.linalg.solve(bend, (chances - labels) @ rows + weights)
    return weights


def detect(weights, rows, rate):
    """Return the times of onsets [s]."""
    return find_peaks(rows @ weights, height=0.0, distance=0.5 * rate)[0] / rate


def main(folder, *recordings):
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    rate, clips = manifest["rate"], list(clips_of(folder, manifest))
    # Variants of one sample are one person, so they stay on one side of the split.
    last = max(person for person, *_ in clips)
    unseen = [clip for clip in clips if clip[0] > 0.75 * last]
    weights = train([clip for clip in clips if clip[0] <= 0.75 * last], rate)

    found = reactions = false = 0
    for _, rows, onsets in unseen:
        gaps = np.abs(detect(weights, rows, rate)[:, None] - np.flatnonzero(onsets) / rate)
        reactions += onsets.any()
        found += (gaps <= NEAR).any()
        false += (gaps > NEAR).all(axis=1).sum()
    print(f"{len(unseen)} unseen people: found {found} of {reactions} reactions, {false} false")

    for path in recordings:
        with np.load(path) as recording:
            if recording["rate"] != rate:
                sys.exit(f"{path}: convert it with --fps {rate:g}, the rate of the data set")
            times = detect(weights, features(recording["positions"], rate), rate)
        print(f"{path}: {', '.join(f'{time:.2f} s' for time in times) or 'no onset'}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if sys.argv[1:] else sys.exit(__doc__)
