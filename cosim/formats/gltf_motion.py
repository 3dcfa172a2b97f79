"""Samples a glTF file's animations, and adds new ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pygltflib

from cosim.arrays import Floats
from cosim.errors import InputError
from cosim.formats.gltf_file import GltfFile, item
from cosim.formats.keyframes import distinct, interpolate

PATHS = {"translation": 3, "rotation": 4, "scale": 3}
_SLOWEST, _FASTEST, _USUAL = 20.0, 240.0, 30.0  # frames a second


def names_of(file: GltfFile) -> list[str]:
    """Return a unique name for each animation."""
    return distinct([own.name or f"animation{k}" for k, own in enumerate(file.document.animations)])


def timing(file: GltfFile, animation: int) -> tuple[float, float]:
    """Return an animation's duration [s], and a frame rate that matches its keyframes."""
    inputs = {sampler.input for sampler in file.document.animations[animation].samplers}
    keys = [file.numbers(index)[:, 0] for index in sorted(inputs)]
    if any((np.diff(own) <= 0).any() or own[0] < 0 for own in keys):
        raise InputError(f"the times of animation {animation} do not rise from 0 or later")
    steps = np.diff(max(keys, key=len))
    fps = round(1 / float(np.median(steps)), 2) if len(steps) > 1 else _USUAL
    fps = max(fps, 1e-2)
    fps *= np.ceil(_SLOWEST / fps)
    return max(float(own[-1]) for own in keys), float(min(fps, _FASTEST))


def sample(file: GltfFile, animation: int, times: Floats) -> dict[tuple[int, str], Floats]:
    """Return (F, 3 or 4) values for each node and path that it drives. Rotations are xyzw."""
    own, found = file.document.animations[animation], {}
    for channel in own.channels:
        if (path := channel.target.path) in PATHS and channel.target.node is not None:
            sampler = item(own.samplers, channel.sampler, "sampler")
            keys, values = file.numbers(sampler.input)[:, 0], file.numbers(sampler.output)
            mode = sampler.interpolation or "LINEAR"
            values = values.reshape(len(keys), 3 if mode == "CUBICSPLINE" else 1, PATHS[path])
            found[channel.target.node, path] = interpolate(keys, values, mode, times)
    return found


def add_animation(
    file: GltfFile,
    name: str,
    tracks: Mapping[int, Floats],
    fps: float,
    extras: Mapping[str, Any],
    like: int | None = None,
) -> None:
    """Add nodes' (F, 7) transforms, if F > 0. Copy other channels from animation `like`."""
    if not (count := max(map(len, tracks.values()), default=0)):
        return
    keys, samplers = file.add_numbers(np.arange(count)[:, None] / fps), {}
    for node, track in tracks.items():
        turns = track[:, :4]
        # Keep each quaternion in the same hemisphere as the previous one.
        flips = np.cumprod(np.where(np.sum(turns[1:] * turns[:-1], axis=1) < 0, -1, 1))
        turns = np.roll(turns * np.append(1, flips)[:, None], -1, axis=1)
        for path, values in (("rotation", turns), ("translation", track[:, 4:])):
            samplers[node, path] = pygltflib.AnimationSampler(
                input=keys, output=file.add_numbers(values)
            )
    pairs = [
        (pygltflib.AnimationChannelTarget(node=n, path=p), s) for (n, p), s in samplers.items()
    ]
    if like is not None:
        old = file.document.animations[like]
        others = (own for own in old.channels if (own.target.node, own.target.path) not in samplers)
        pairs += [(own.target, old.samplers[own.sampler]) for own in others]
    new = pygltflib.Animation(name=distinct([*names_of(file), name])[-1], extras=dict(extras))
    new.samplers = [sampler for _, sampler in pairs]
    new.channels = [pygltflib.AnimationChannel(sampler=k, target=p[0]) for k, p in enumerate(pairs)]
    file.document.animations.append(new)
