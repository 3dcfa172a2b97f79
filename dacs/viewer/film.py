"""An animated GIF of a run, or a PNG filmstrip of its first fall or reaction."""

import math
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.errors import InputError, unknown
from cosim.files import replacing
from dacs.simulation.falls import falls_in
from dacs.simulation.result import RunResult
from dacs.viewer.camera import CAMERAS
from dacs.viewer.meshes import Mesh, join
from dacs.viewer.raster import draw
from dacs.viewer.stage import Stage
from dacs.viewer.subtitles import subtitles

STRIP = (0.0, 0.14, 0.18, 0.22, 0.28, 0.4, 0.8, 1.6)
"""When a filmstrip's pictures are taken, after the stimulus [s]."""
GIF_STEP, LONGEST_GIF = 0.04, 20.0  # [s]
_HIDDEN = 0.6  # an object that hides this share of the actor is left out
_TILE, _TILES = 0.5, 7  # the floor's squares [m], and how many lie on each side of the figure


@dataclass(frozen=True)
class Shot:
    """What a film shows.

    Attributes:
        span: From when to when [s]; by default around the first fall or reaction.
        camera: One of CAMERAS; by default a place with a clear view of the side that reacts.
    """

    span: tuple[float, float] | None = None
    camera: str | None = None

    def __post_init__(self) -> None:
        if self.camera not in (None, *CAMERAS):
            raise InputError(unknown("camera", self.camera, CAMERAS))
        if self.span and not 0 <= self.span[0] < self.span[1] < math.inf:
            raise InputError("a film's span must begin at 0 s or later, and end after that")


def check_film(path: Path, coming: Path | None = None, shot: Shot | None = None) -> None:
    """Raise unless the path is a GIF or PNG in a folder that exists or is `coming`."""
    if path.suffix.lower() not in (".gif", ".png"):
        raise InputError("a film is a .gif, or a .png for a filmstrip", path)
    if not path.parent.is_dir() and path.parent != coming:
        raise InputError("cannot write it: there is no such folder", path)
    if shot and shot.span and path.suffix.lower() == ".gif" and np.ptp(shot.span) > LONGEST_GIF:
        raise InputError(f"a GIF spans at most {LONGEST_GIF:g} s", path)


def write_film(result: RunResult, path: str | Path, shot: Shot | None = None) -> None:
    """Draw a run. A GIF shows at most 20 s, by default from shortly before the first reaction."""
    check_film(path := Path(path), shot=(shot := shot or Shot()))
    rate, last = result.scenario.rate, len(result.frame_times) - 1
    span = shot.span and (shot.span[0], min(shot.span[1], last / rate))
    if span and span[0] > span[1]:
        raise InputError(f"the film would begin after the run has ended at {span[1]:g} s", path)
    with replacing(path) as draft:
        if path.suffix.lower() == ".png":
            times = np.linspace(*span, 8) if span else _strip(result)
            pictures = _pictures(result, _frames(times, rate, last), shot, (300, 400))
            rows = [np.hstack([*map(np.asarray, pictures[k : k + 4])]) for k in (0, 4)]
            Image.fromarray(np.vstack(rows)).save(draft)
            return
        start = result.reactions[0].stimulus_time if result.reactions else 0.0
        first = max(0.0, min(start - 2.0, last / rate - LONGEST_GIF))
        first, end = span or (first, min(last / rate, first + LONGEST_GIF))
        frames = _frames(np.arange(first, end + 1e-9, GIF_STEP), rate, last)
        pictures = _pictures(result, frames, shot, (440, 440))
        # One palette for all pictures keeps still areas from flickering, and the file small.
        sample = np.hstack([np.asarray(picture)[::3, ::3] for picture in pictures])
        palette = Image.fromarray(sample).quantize(255, Image.Quantize.MAXCOVERAGE)
        head, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
        head.save(draft, save_all=True, append_images=rest, duration=1000 * GIF_STEP, loop=0)


def _strip(result: RunResult) -> Floats:
    """Return the times of a filmstrip: of the first fall, or else of the first reaction [s]."""
    end = (len(result.frame_times) - 1) / result.scenario.rate
    for fall in falls_in(result.events):
        if math.isfinite(fall.impact):
            rest, up = np.nan_to_num([fall.rest, fall.up], nan=end)
            down, rising = np.linspace(fall.descent, fall.impact, 4), np.linspace(rest, up, 5)[2:]
            return np.array([fall.imbalance, *down, *rising])
    if result.reactions:
        return np.array([result.reactions[0].stimulus_time + own for own in STRIP])
    return np.linspace(0, end, 8)


def _frames(times: Floats, rate: float, last: int) -> Ints:
    return np.minimum(np.round(times * rate), last).astype(np.int64)


def _pictures(
    result: RunResult, frames: Ints, shot: Shot, size: tuple[int, int]
) -> list[Image.Image]:
    stage, font, pictures = Stage(result, frames), ImageFont.load_default(15), []
    toward = (
        rot.rotate(stage.heading, rot.unit(CAMERAS[shot.camera])) if shot.camera else stage.toward
    )
    names = {figure.take.name for figure in stage.figures}
    # A body that lies needs a wider view.
    span = stage.height * (1.6 if any(own.type == "fallen" for own in result.events) else 1.14)
    spoken = [own for own in subtitles(result.events) if own.avatar in names]
    for index, time in enumerate(stage.times):
        centre = stage.focus[index].copy()
        if stage.props:
            centre += 0.1 * stage.stature * stage.ahead
        meshes = meshes_of(stage, index, toward) + _floor(centre, stage.floor)
        # Drawn at twice the size, to smooth the edges.
        large = draw(meshes, centre, toward, span, (2 * size[0], 2 * size[1]))
        pictures.append(Image.fromarray(large).reduce(2))
        ImageDraw.Draw(pictures[-1]).text((10, 8), f"{time:.2f} s", (60, 64, 72), font)
        _caption(pictures[-1], [own.text for own in spoken if own.start <= time < own.end], font)
    return pictures


def _caption(picture: Image.Image, texts: list[str], font: Any) -> None:
    lines = [line for text in texts[:3] for line in textwrap.wrap(text, picture.width // 9)]
    place = (picture.width / 2, picture.height - 12)
    ImageDraw.Draw(picture).multiline_text(
        place,
        "\n".join(lines),
        "white",
        font,
        "md",
        align="center",
        stroke_fill="black",
        stroke_width=2,
    )


def meshes_of(stage: Stage, index: int, toward: Floats) -> list[tuple[Mesh, ArrayLike]]:
    """Return the figures in one of a stage's frames, and the objects that do not hide the actor."""
    meshes: list[tuple[Mesh, ArrayLike]]
    meshes = [figure.model.posed(figure.texels[index]) for figure in stage.figures]
    for prop in np.flatnonzero(stage.hidden(index, toward) < _HIDDEN):
        pose = stage.solids["transform"][index, prop]
        meshes.append((stage.props[prop].moved(pose[:4], pose[4:]), stage.colours[index, prop]))
    return meshes


def _floor(centre: Floats, height: float) -> list[tuple[Mesh, ArrayLike]]:
    corners = np.array([[0, 0, 0], [0, 0, 1], [1, 0, 1], [1, 0, 0]]) * _TILE
    faces = np.array([[0, 1, 2], [0, 2, 3]])
    squares: list[list[Mesh]] = [[], []]
    xs, zs = (range(c - _TILES, c + _TILES) for c in (centre[[0, 2]] // _TILE).astype(int))
    for x in xs:
        for z in zs:
            squares[(x + z) % 2].append(
                Mesh(np.add(corners, (x * _TILE, height, z * _TILE)), faces)
            )
    return [(join(*squares[0]), (240, 240, 242)), (join(*squares[1]), (231, 232, 235))]
