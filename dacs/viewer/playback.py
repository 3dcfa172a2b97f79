"""A run as an offline 3D playback."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dacs.viewer.marks import marks_of
from dacs.viewer.model import HEADER, Texels, object_texels
from dacs.viewer.packing import SceneDescription, are_large, packed
from dacs.viewer.stage import Stage
from dacs.viewer.templates import render

_NEAR = 4.0  # others who stay this near to the actor are kept in view [m]


def playback_html(stage: Stage, events: Iterable[Mapping[str, Any]], start: float) -> str:
    """Return a whole HTML document that plays the stage from a time [s]."""
    return render("player.html", name="Playback", recording=recording(stage, events, start))


def recording(stage: Stage, events: Iterable[Mapping[str, Any]], start: float) -> dict[str, Any]:
    """Return what the browser's player needs. The stage's frames are evenly spaced from 0 s."""
    scene, count = _scene(stage), len(stage.times)
    objects = object_texels(stage.solids["transform"], stage.colours, are_large(stage.props))
    parts = [*(_continuous(own.texels, HEADER) for own in stage.figures), _continuous(objects, 0)]
    frames = np.concatenate(parts, axis=1).reshape(count, -1)
    # Most values never change, and the others compress best one by one.
    columns = np.flatnonzero((frames != frames[0]).any(axis=0))
    names = {own.take.name for own in stage.figures}
    marks = marks_of((own for own in events if own["avatar"] in names), len(names) > 1)
    return {
        "scene": scene.data,
        "frames": count,
        "rate": 1 / float(stage.times[1]) if count > 1 else 1.0,
        "duration": float(stage.times[-1]),
        "start": start,
        "still": packed(frames[0]),
        "columns": packed(columns, "<u4"),
        "values": packed(np.round(frames[:, columns].T * 2**13) / 2**13),
        "marks": [own._asdict() for own in marks],
    }


def _scene(stage: Stage) -> SceneDescription:
    """Frame the actor, with anyone who stays near."""
    places = np.array([own.texels[:, own.model.texel_of("pelvis"), :3] for own in stage.figures])
    ways = (places - places[0]) * (1, 0, 1)
    near = ways[np.linalg.norm(ways, axis=2).max(axis=1) < _NEAR].reshape(-1, 3)
    target = stage.focus[0] + 0.5 * (near.min(axis=0) + near.max(axis=0))
    distance = 2.3 * stage.height + 1.1 * float(np.ptp(near, axis=0).max())
    scene = SceneDescription(
        target + 0.05 * stage.stature * stage.ahead, stage.toward, distance, stage.floor
    )
    for own in stage.figures:
        scene.add_figures(own.model, [own.take.name], np.round(255.0 * own.texels[:1, 1, :3]))
    scene.add_objects(stage.props)
    return scene


def _continuous(texels: Texels, first: int) -> Texels:
    """Return (K, W, 4) texels with the quaternions' signs chosen so that they interpolate."""
    texels = texels.copy()
    turns = texels[:, first::3]
    turns[1:] *= np.cumprod(np.where(np.sum(turns[1:] * turns[:-1], -1) < 0, -1, 1), 0)[..., None]
    return texels
