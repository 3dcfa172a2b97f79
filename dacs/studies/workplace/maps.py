"""Top and side views of a layout, with heat maps of the volume that its flinches sweep."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from cosim import Scene
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.scene.scene import HOT
from dacs.robots.linkage import Linkage
from dacs.scenario.units import LENGTH
from dacs.simulation.scenario import Scenario
from dacs.studies.svg import STYLE, svg_of
from dacs.studies.workplace.layout import Cell, Layout
from dacs.studies.workplace.space import CELL, capsules_of
from dacs.viewer.meshes import solid_mesh

_MARGIN, _PIXELS, _POSES = 0.35, 400, 400  # around the flinches [m]; for objects' swept areas
_SHARES, _COLOURS = Normalize(-25, 100), "Blues"  # so that a single trial shows
_HATCHING: dict[Any, Any] = {"hatch.color": "#8a919c", "hatch.linewidth": 0.5}
_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)


class _View(NamedTuple):
    """A drawing's (2, 3) axes, which take metres with +Y up to the scenario's own lengths."""

    title: str
    axes: Floats
    labels: tuple[str, str]
    kept: list[int]  # the axes of the cells that it shows
    downward: bool = False


def bounds_of(layouts: Iterable[Layout]) -> Floats | None:
    """Return (2, 3) the corners of a box around all flinches [m], or None without any."""
    cells = np.array([cell for layout in layouts for cell in layout.cells])
    if not len(cells):
        return None
    return np.array([cells.min(axis=0) * CELL - _MARGIN, cells.max(axis=0) * CELL + _MARGIN])


def maps_svg(layout: Layout, scenario: Scenario, bounds: Floats) -> str:
    """Draw both views of the box `bounds`, in the scenario's own frame."""
    scene, views = Scene(scenario.scene), _views(scenario.resolved["frame"])
    shapes, moving = [solid_mesh(own).vertices for own in scene.solids[0]], _moving(scene, scenario)
    boxes = [np.sort(bounds @ view.axes.T, axis=0) for view in views]
    # Both views get the same height, and together fill the page's width.
    widths = [width / height for width, height in np.ptp(boxes, axis=1)]
    with matplotlib.rc_context(STYLE | _HATCHING):
        figure = Figure((9.6, min(7.2 / sum(widths), 4.5) + 0.8), layout="compressed")
        plots, shares = figure.subplots(1, 2, width_ratios=widths), (layout.plan, layout.side)
        for axes, view, box, counts in zip(plots, views, boxes, shares, strict=True):
            _draw_people(axes, scenario, view)
            for index, (name, item) in enumerate(scenario.scene.items()):
                if index not in moving:
                    outline = _outline(shapes[index], scene.given[0, index], view)
                    _draw_still(axes, name, outline, item.temperature > HOT, box)
            poses = [_outline(shapes[k], own, view) for k in moving for own in moving[k]]
            _draw_swept_area(axes, poses, box)
            _draw_shares(axes, counts, layout.valid, view)
            axes.set(xlim=box[:, 0], ylim=box[:: -1 if view.downward else 1, 1], aspect="equal")
            axes.set(xlabel=view.labels[0], ylabel=view.labels[1])
            axes.set_title(view.title, weight="normal")
        scale = ScalarMappable(_SHARES, _COLOURS)
        bar = figure.colorbar(scale, ax=figure.axes, label="Trials, %", shrink=0.7)
        bar.ax.set_ylim(0, 100)
        return svg_of(figure)


def _views(frame: Mapping[str, str]) -> list[_View]:
    x, y, z = np.eye(3) / LENGTH.units[frame["length"]]
    across, along, up = (
        f"{name}, {frame['length']}" for name in ("xyz" if frame["up"] == "z" else "xzy")
    )
    depth = -z if frame["up"] == "z" else z
    return [
        _View("From above", np.array([x, depth]), (across, along), [0, 2], frame["up"] == "y"),
        _View("From the side", np.array([depth, y]), (along, up), [1, 2]),
    ]


def _moving(scene: Scene, scenario: Scenario) -> dict[int, Floats]:
    """Return the (K, 7) transforms that each object with a track, and each robot's part, takes."""
    poses = []
    for time in np.linspace(0, scenario.duration, _POSES):
        scene.advance(time)
        poses.append(scene.solids["transform"][0].copy())
    tracked = [k for k, item in enumerate(scenario.scene.values()) if item.track]
    found, names = {k: np.array(poses)[:, k] for k in tracked}, list(scenario.scene)
    for id, robot in scenario.robots.items():
        linkage, first = Linkage(robot), names.index(f"{id}.{robot.model.parts[0].name}")
        clocks = np.linspace(0, robot.speed * scenario.duration, _POSES // 2)
        places = np.array([linkage.place(robot.positions_at(clock)) for clock in clocks])
        found |= {first + k: places[:, k] for k in np.flatnonzero(linkage.moving).tolist()}
    return found


def _outline(vertices: Floats, transform: Floats, view: _View) -> Floats:
    points = (rot.rotate(transform[:4], vertices) + transform[4:]) @ view.axes.T
    return np.asarray(points[ConvexHull(points).vertices])


def _draw_people(axes: Axes, scenario: Scenario, view: _View) -> None:
    for name, (avatar, row) in scenario.members.items():
        rig, own = scenario.character_of(name).rig, avatar.each[row]
        (ends,), radii = capsules_of(rig, rig.standing(own["at"], own["facing"]))
        for pair, radius in zip(ends @ view.axes.T, radii * np.abs(view.axes).max(), strict=True):
            points = (pair[:, None] + radius * _CIRCLE).reshape(-1, 2)
            outline = points[ConvexHull(points).vertices]
            axes.add_patch(Polygon(outline, facecolor="#ddd6cb", linewidth=0, zorder=0))


def _draw_still(axes: Axes, name: str, outline: Floats, hot: bool, box: Floats) -> None:
    edge, face = ("#c2410c", "#fb923ccc") if hot else ("#5d6572", "#8a919c1a")
    axes.add_patch(Polygon(outline, edgecolor=edge, facecolor=face, linewidth=0.7, zorder=3 + hot))
    low, high = outline.min(axis=0), outline.max(axis=0)
    if hot and (low > box[0]).all() and (high < box[1]).all():
        thing, _, piece = name.partition(".")
        if piece in ("", "0"):
            place, size = ((low[0] + high[0]) / 2, low[1]), np.ptp(box[:, 1])
            label = axes.text(place[0], place[1] - 0.02 * size, thing, ha="center", va="top")
            label.set(color=edge, zorder=5, bbox={"fc": "#ffffffd9", "lw": 0, "pad": 1})


def _draw_swept_area(axes: Axes, outlines: list[Floats], box: Floats) -> None:
    """Hatch the area swept by moving objects."""
    picture = Image.new("L", (_PIXELS, _PIXELS))
    for outline in outlines:
        corners = (outline - box[0]) / (box[1] - box[0]) * (_PIXELS - 1)
        ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), fill=255)
    if (mask := np.asarray(picture.reduce(4))).max() > 0:
        grid = [np.linspace(low, high, len(mask)) for low, high in box.T]
        axes.contourf(*grid, mask, [128, 256], colors="none", hatches=["///"], zorder=2)
        axes.contour(*grid, mask, [128], colors="#5d6572", linewidths=0.8, zorder=2)


def _draw_shares(axes: Axes, counts: Mapping[Cell, int], trials: int, view: _View) -> None:
    if not counts:
        return
    cells = np.array(list(counts))
    low, shares = cells.min(axis=0), np.full(np.ptp(cells, axis=0) + 1, np.nan)
    shares[tuple((cells - low).T)] = 100 * np.array(list(counts.values())) / trials
    edges = np.moveaxis(np.indices(np.add(shares.shape, 1)), 0, -1) + low
    across, up = np.moveaxis(CELL * edges @ view.axes[:, view.kept].T, -1, 0)
    axes.pcolormesh(across, up, shares, cmap=_COLOURS, norm=_SHARES, rasterized=True, zorder=1)
