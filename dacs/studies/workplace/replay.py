"""Replays one trial as a printable filmstrip and as a 3D playback."""

import base64
import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from cosim.arrays import Floats
from cosim.body import rotations as rot
from dacs.simulation.play import play
from dacs.simulation.result import event_fields
from dacs.studies.study import Study
from dacs.viewer.film import meshes_of
from dacs.viewer.playback import playback_html
from dacs.viewer.raster import draw
from dacs.viewer.stage import Stage

_PICTURES, _SIZE, _RATE = 5, (380, 440), 25  # [px]; of the playback [1/s]
_BEFORE, _AFTER, _FLINCH = 2.0, 2.0, 0.45  # around what is shown, and a flinch without a blow [s]
_STAYS = 0.25  # a body that moves less than this stays in a close-up [m]


class Replay(NamedTuple):
    """Base64 JPEG pictures by their times [s], and an HTML playback."""

    pictures: dict[float, str]
    playback: str


def replay(study: Study, trial: int, blow: float | None) -> Replay:
    """Run a trial, and show it around the time of an impact [s], or else its first reaction."""
    with study.reading():
        result = play(study.scenario(trial))
    rate, end = result.scenario.rate, result.scenario.duration
    felt = [own.stimulus_time for own in result.reactions]
    if blow is None:
        blow = felt[0] + _FLINCH if felt else end
    start = max([time for time in felt if blow - _BEFORE < time < blow - 0.1] or [blow - _FLINCH])
    times = start + (blow - start) * np.arange(_PICTURES) / (_PICTURES - 2)
    stage = Stage(result, np.unique(np.round(np.clip(times, 0, end) * rate)).astype(np.int64))
    pictures = {float(time): _picture(stage, index) for index, time in enumerate(stage.times)}
    stride, last = max(round(rate / _RATE), 1), int(min(blow + _AFTER, end) * rate)
    played = Stage(result, np.arange(0, last + 1, stride))
    played.toward = _beside(played)
    return Replay(
        pictures, playback_html(played, [*map(event_fields, result.events)], max(start - 0.5, 0.0))
    )


def _beside(stage: Stage) -> Floats:
    """Return the direction to a camera beside the figure, since machines stand in front."""
    return rot.unit(stage.toward - 1.2 * (stage.toward @ stage.ahead) * stage.ahead + 0.1 * rot.UP)


def _picture(stage: Stage, index: int) -> str:
    centre = stage.focus[0] + stage.stature * (0.2 * stage.ahead + 0.2 * rot.UP)
    toward, span = _beside(stage), 0.7 * stage.stature
    if np.linalg.norm(stage.focus - stage.focus[0], axis=1).max() > _STAYS:
        # Someone who walks or falls is followed and shown whole, from above what is in the way.
        centre, toward = stage.focus[index], rot.unit(stage.ahead + 0.5 * rot.UP)
        span = 1.35 * stage.stature
    size = (2 * _SIZE[0], 2 * _SIZE[1])  # to smooth the edges
    large = draw(meshes_of(stage, index, toward), centre, toward, span, size)
    Image.fromarray(large).reduce(2).save(data := io.BytesIO(), "JPEG", quality=88)
    return base64.b64encode(data.getvalue()).decode()
