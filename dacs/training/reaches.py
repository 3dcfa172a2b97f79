"""Fits the statistical reach to point-to-point arm movements that are cut from clips."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from cosim import Character
from cosim.arrays import Floats
from cosim.body.clip import ground_frame
from cosim.body.rig import SIDES
from cosim.errors import InputError
from cosim.formats.library import find_clips, read_clips
from cosim.mmus.reach_model import FORMAT, SAMPLES, chord_axes
from dacs.training.captures import at_rate

_RATE, _COMPONENTS, _FEWEST = 60, 4, 20


def train_reaches(*folders: str | Path, credit: str = "") -> dict[str, Any]:
    """Return the content of a model's JSON file."""
    found = [own for clip in read_clips(find_clips(*folders), 1.0) for own in _movements(clip)]
    if len(found) < _FEWEST:
        raise InputError(f"the clips have {len(found)} such arm movements, and it takes {_FEWEST}")
    ways, lengths, durations = (np.array(own) for own in zip(*found, strict=True))
    flat = (ways - ways.mean(axis=0)).reshape(len(ways), -1)
    _, sizes, axes = np.linalg.svd(flat, full_matrices=False)
    components = (sizes[:, None] * axes)[:_COMPONENTS] / np.sqrt(len(ways) - 1)
    slope, base = np.polyfit(np.log(lengths), np.log(durations), 1)
    left = np.log(durations) - base - slope * np.log(lengths)
    return {
        "format": FORMAT,
        "credit": credit,
        "movements": len(ways),
        "explained": round(float(np.sum(sizes[:_COMPONENTS] ** 2) / np.sum(sizes**2)), 3),
        "mean": ways.mean(axis=0).round(4).tolist(),
        "components": components.reshape(-1, SAMPLES, 3).round(4).tolist(),
        "timing": np.round([base, slope, left.std()], 4).tolist(),
    }


def _movements(character: Character) -> Iterator[tuple[Floats, float, float]]:
    """Yield the path, length and duration of each slow, direct hand movement while standing."""
    rig, poses = character.rig, at_rate(character.clip(), _RATE)
    places, hips = rig.to_world(poses).positions, ground_frame(rig, poses)[1]
    for side, mirror in zip(SIDES, (1, -1), strict=True):
        wrist = gaussian_filter1d(places[:, rig.joint(f"{side}_wrist")], 2.0, axis=0)
        speed = np.linalg.norm(np.gradient(wrist, axis=0), axis=1) * _RATE
        for first, last in pairwise(find_peaks(-speed, prominence=0.15)[0]):
            own, peak = wrist[first : last + 1] - wrist[first], speed[first:last].max()
            length, duration = float(np.linalg.norm(own[-1])), (last - first) / _RATE
            direct = speed[first:last].sum() / _RATE < 1.3 * length and peak < 2.2
            rests = max(speed[first], speed[last]) < 0.25 * peak
            stands = np.linalg.norm(hips[last] - hips[first]) < 0.25
            if direct and rests and stands and length > 0.2 and 0.45 < duration < 2.0:
                curve = CubicSpline(np.linspace(0, 1, len(own)), own)
                way = curve(np.linspace(0, 1, SAMPLES)) @ chord_axes(own[-1:])[0].T / length
                yield way * (1, 1, mirror), length, duration
