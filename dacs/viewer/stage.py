"""The figures and objects of a run in some of its frames, shared by the page and the films."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.rig import site_index
from dacs.simulation.result import RunResult, event_fields
from dacs.simulation.take import Take
from dacs.viewer.camera import clearest, hidden_shares
from dacs.viewer.colours import AFTERGLOW, TINTED, colours_of, shirts, tinted_by, tints
from dacs.viewer.eyes import eyes_of
from dacs.viewer.meshes import Mesh, solid_mesh
from dacs.viewer.model import Model, Texels
from dacs.viewer.skin import Skin

MOST_FIGURES = 12
_SAMPLES = 12  # the frames in which the view is tested for what hides the actor


@dataclass(frozen=True, eq=False)
class Figure:
    """One avatar in the K frames that are shown.

    Attributes:
        take: Its part of the run.
        model: Its mesh.
        texels: (K, W, 4) its poses.
    """

    take: Take
    model: Model
    texels: Texels


class Stage:
    """Some frames of a run.

    Attributes:
        times: (K,) their times [s].
        figures: The avatars; the first is the actor, whom the camera is on.
        props: The objects' meshes.
        solids: (K, O) their records.
        colours: (K, O, 3) their colours.
        focus: (K, 3) the middle of the actor, at a steady height [m].
        stature: Its height when it stands [m].
        floor: The height of the floor, which is never above it [m].
        height: From its lowest point to its highest [m].
        heading: The rotation about +Y of the way that it faces at its first stimulus.
        toward: The direction from it to the camera, on the side that reacts if that is clear.
    """

    def __init__(self, result: RunResult, frames: Ints) -> None:
        self.times, numbers = (
            frames / result.scenario.rate,
            {n: k for k, n in enumerate(result.takes)},
        )
        names = list(dict.fromkeys([*(r.avatar for r in result.reactions), *result.takes]))
        events: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for event in (own for own in result.events if own.type == "stimulus"):
            events[event.avatar].append(event_fields(event))
        self.figures = [
            _figure(result.takes[n], frames, events[n], numbers[n]) for n in names[:MOST_FIGURES]
        ]
        self.solids = result.solids[frames]
        self.props: list[Mesh] = [solid_mesh(solid) for solid in self.solids[0]]
        self.colours = colours_of(self.solids, self.times[:, None])

        take = self.figures[0].take
        rig = take.character.rig
        world = rig.to_world(take.motion[frames])
        self.stature, self._joints = float(rig.stature[0]), world.positions
        low, high = float(world.positions[..., 1].min()), float(world.positions[..., 1].max())
        self.floor, self.height = min(0.0, low), max(high + 0.1 * self.stature - low, self.stature)
        self.focus = world.positions[:, rig.joint("pelvis")].copy()
        self.focus[:, 1] = low + 0.5 * self.height
        first = result.reactions[0] if result.reactions else None
        then = min(round(first.stimulus_time * take.rate), len(take.motion) - 1) if first else 0
        self.heading = rot.about(rot.UP, rig.heading(rig.to_world(take.motion[[then]]))[0])
        side = -1.0 if first and first.site.startswith("right") else 1.0
        some = np.unique(np.linspace(0, len(frames) - 1, _SAMPLES).astype(int))
        self.toward = clearest(self.heading, side, self._joints[some], self.solids[some])

    @property
    def ahead(self) -> Floats:
        """The direction that the actor faces at its first stimulus."""
        return rot.rotate(self.heading, rot.FORWARD)

    def hidden(self, index: int, toward: Floats) -> Floats:
        """Return (O,) how much of the actor each object hides in one frame, from a direction."""
        return np.asarray(hidden_shares(self._joints[[index]], self.solids[[index]], toward)[0])


def _figure(take: Take, frames: Ints, events: list[dict[str, Any]], number: int) -> Figure:
    model, felt = (
        Model(Skin.of(take.character)),
        np.zeros((len(take.motion), len(TINTED)), np.float32),
    )
    for name, sensor in take.sensors.items():
        if (column := tinted_by(sensor.sense, site_index(sensor.site))) is not None:
            felt[:, column] = np.maximum(felt[:, column], take.intensities[name])
    recent = np.maximum(frames - np.arange(max(round(AFTERGLOW * take.rate), 1))[::-1, None], 0)
    world = take.character.rig.to_world(Pose(take.motion.data[frames])).data
    eyes = eyes_of(model.skin, world, frames / take.rate, events, number)
    looks = (np.ones(len(frames)), shirts(number), tints(felt[recent]), eyes)
    return Figure(take, model, model.texels(world, *looks))
