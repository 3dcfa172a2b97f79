"""The figures, objects and camera framing of a run, shared by the page and the films."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from dacs.signals import grade
from dacs.simulation.result import RunResult
from dacs.simulation.take import Take
from dacs.viewer.figure import Colour, Piece, moves_from
from dacs.viewer.meshes import Mesh, solid_mesh
from dacs.viewer.skin import pieces_of

MOST_FIGURES = 12
ZONE_COLOURS: tuple[Colour, ...] = ((52, 168, 96), (248, 196, 32), (228, 40, 36))
_COLD, _OFF = (206, 210, 216), (52, 52, 58)
_GLOW = np.array([(20, *_OFF), (40, 96, 50, 44), (80, 226, 62, 24), (150, 255, 140, 36)])


@dataclass(frozen=True, eq=False)
class Figure:
    """One avatar in the K frames that are shown.

    Attributes:
        take: Its part of the run.
        pieces: Its own mesh, or a mannequin.
        moves: (K, J, 7) its skinning transforms, relative to the bind pose.
        zones: (K,) for each sensed site, the highest zone since the frame shown before.
    """

    take: Take
    pieces: list[Piece]
    moves: Floats
    zones: dict[str, NDArray[np.int8]]

    def colour(self, piece: Piece, index: int) -> Colour:
        """Return a piece's colour in one of the frames shown."""
        return ZONE_COLOURS[self.zones[piece.site][index]] if piece.site else piece.colour


class Stage:
    """Some frames of a run.

    Attributes:
        times: (K,) their times [s].
        figures: The avatars; the first is the one that the camera is on.
        props: The objects' meshes.
        solids: (K, O) their records.
        focus: (K, 3) the middle of the first figure, at a steady height [m].
        stature: Its height when it stands [m].
        floor: The height of the floor, which is never above it [m].
        height: From its lowest point to its highest [m].
        ahead: The direction that it faces at its first stimulus.
        toward: The direction from it to the camera, on the side that reacts.
    """

    def __init__(self, result: RunResult, frames: Ints, reach: int) -> None:
        """Select frames by index. A sensor shows its peak over the last `reach` frames."""
        self.times = frames / result.scenario.rate
        names = list(dict.fromkeys([*(r.avatar for r in result.reactions), *result.takes]))
        self.figures = [_figure(result.takes[n], frames, reach) for n in names[:MOST_FIGURES]]
        self.solids = result.solids[frames]
        self.props: list[Mesh] = [solid_mesh(solid) for solid in self.solids[0]]

        take = self.figures[0].take
        rig = take.character.rig
        world = rig.to_world(take.motion[frames])
        self.stature = float(rig.stature[0])
        low, high = float(world.positions[..., 1].min()), float(world.positions[..., 1].max())
        self.floor, self.height = min(0.0, low), max(high + 0.1 * self.stature - low, self.stature)
        self.focus = world.positions[:, rig.joint("pelvis")].copy()
        self.focus[:, 1] = low + 0.5 * self.height
        first = result.reactions[0] if result.reactions else None
        side = -1.0 if first and first.site.startswith("right") else 1.0
        then = min(round(first.stimulus_time * take.rate), len(take.motion) - 1) if first else 0
        heading = rig.heading(rig.to_world(take.motion[[then]]))[0]
        self.ahead = rot.rotate(rot.about(rot.UP, heading), rot.FORWARD)
        self.toward = rot.rotate(rot.about(rot.UP, heading), rot.unit((0.85 * side, 0.3, 0.5)))

    def prop_colour(self, prop: int, index: int) -> Colour:
        """Return an object's colour in one of the frames shown."""
        return colour_of(self.solids[index, prop], self.times[index])


def _figure(take: Take, frames: Ints, reach: int) -> Figure:
    rig, zones = take.character.rig, {}
    recent = np.maximum(frames[:, None] - np.arange(reach), 0)
    for site in dict.fromkeys(sensor.site for sensor in take.sensors.values()):
        own = [take.intensities[name] for name, s in take.sensors.items() if s.site == site]
        zones[site] = grade(np.max(own, axis=0)[recent].max(axis=1))
    world = rig.to_world(Pose(take.motion.data[frames]))
    pieces, rest = pieces_of(take.character, zones)
    return Figure(take, pieces, moves_from(rest, world.data), zones)


def colour_of(solid: Record, time: float) -> Colour:
    """Return an object's colour at a time [s]."""
    red, green, blue = colours_of(solid, time).tolist()
    return red, green, blue


def colours_of(solids: Records, times: float | Floats) -> NDArray[np.uint8]:
    """Return the (..., 3) colours of SOLID records at times [s]: hot things glow."""
    heat = solids["temperature"]
    glow = np.stack([np.interp(heat, _GLOW[:, 0], own) for own in _GLOW.T[1:]], axis=-1)
    cold = (heat <= _GLOW[0, 0]) & (solids["heat_radius"] + solids["heat_falloff"] == 0)
    waiting = np.asarray(times < solids["heat_from"])
    return np.select([cold[..., None], waiting[..., None]], [_COLD, _OFF], glow).astype(np.uint8)
