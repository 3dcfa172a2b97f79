"""What the lab's 3D view draws: its scene once, and the texels of each frame."""

from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SITES
from dacs.viewer.avatar_group import AvatarGroup
from dacs.viewer.colours import AFTERGLOW, TINTED, shirts, tinted_by, tints
from dacs.viewer.eyes import LONGEST, eyes_of
from dacs.viewer.frame_buffer import FrameBuffer
from dacs.viewer.model import Model, Texels, object_texels
from dacs.viewer.packing import SceneDescription, are_large

_TRIANGLES = 400_000  # the budget of a crowd, whose meshes are decimated to fit
_CELLS = (0.01, 0.02, 0.03, 0.045, 0.06, 0.09)  # cell sizes of the levels of detail [m]
_SEEN = 12  # up to this many avatars keep every detail
_PELVIS, _HEAD = SITES.index("pelvis"), SITES.index("head")
_SHOULDERS = [SITES.index("left_shoulder"), SITES.index("right_shoulder")]


class SceneView:
    """Draws one frame of a frame buffer at a time.

    Attributes:
        frame_buffer: The frames.
        scene: The description that a browser needs first.
    """

    def __init__(self, frame_buffer: FrameBuffer) -> None:
        self.frame_buffer, count = frame_buffer, len(frame_buffer.names)
        self._models = [_model(own, count) for own in frame_buffer.groups]
        sizes = np.cumsum([len(own.names) for own in frame_buffer.groups])
        self._numbers, scene = np.split(np.arange(count), sizes[:-1]), self._aimed()
        for group, model, numbers in self._each():
            scene.add_figures(model, group.names, shirts(numbers))
        for group, model, _ in self._each() if frame_buffer.ghosts else ():
            scene.add_ghosts(model, len(group.names))
        scene.add_objects(props := list(frame_buffer.props.values()))
        self._large = are_large(props)
        self.scene: dict[str, Any] = scene.data | {"objects": list(frame_buffer.props)}

    def texels(self, frame: int) -> Texels:
        """Return a frame's (N, 4) texels."""
        frame_buffer, bodies, ghosts = self.frame_buffer, [], []
        for group, model, numbers in self._each():
            world = group.world(frame_buffer.at(f"{group.id}.motion", frame))
            looks = (
                group.sizes,
                shirts(numbers),
                self._tints(group, frame),
                self._eyes(group, world, numbers, frame),
            )
            bodies.append(model.texels(world, *looks))
            if frame_buffer.ghosts:
                ghosts.append(
                    model.texels(group.world(frame_buffer.at(f"{group.id}.ghost", frame)), *looks)
                )
        props = object_texels(
            frame_buffer.at("poses", frame), frame_buffer.at("colours", frame), self._large
        )
        return np.concatenate([own.reshape(-1, 4) for own in (*bodies, *ghosts, props)])

    def _each(self) -> list[tuple[AvatarGroup, Model, Any]]:
        return list(zip(self.frame_buffer.groups, self._models, self._numbers, strict=True))

    def _tints(self, group: AvatarGroup, frame: int) -> Floats:
        first = frame + 1 - max(round(AFTERGLOW * self.frame_buffer.rate), 1)
        felt = group.gauges.split(
            self.frame_buffer.span(f"{group.id}.readings", first, frame, slice(None))
        ).felt
        found = np.zeros((len(TINTED), *felt.shape[:2]), np.float32)
        for column in np.flatnonzero(felt.any(axis=(0, 1))):
            name, _, site = group.gauges.sensors[column]
            if (own := tinted_by(name.rpartition(".")[2], site)) is not None:
                found[own] = np.maximum(found[own], felt[..., column])
        return tints(found.transpose(1, 2, 0))

    def _eyes(self, group: AvatarGroup, world: Floats, numbers: Any, frame: int) -> Floats:
        found, rate = np.zeros((len(world), 3)), self.frame_buffer.rate
        # In a crowd, the eyes are too small to see.
        for row, name in enumerate(group.names if len(self.frame_buffer.names) <= _SEEN else ()):
            events = self.frame_buffer.events[name]
            first = bisect_left(events, frame - LONGEST * rate, key=lambda own: own[0])
            recent = (
                own
                for _, own in events[first : bisect_right(events, frame, key=lambda own: own[0])]
            )
            found[row] = eyes_of(
                group.skin, world[[row]], np.array([frame / rate]), recent, numbers[row]
            )
        return found

    def _aimed(self) -> SceneDescription:
        """Frame everyone from the first avatar's front left."""
        ends = self.frame_buffer.capsules(self.frame_buffer.first).ends
        places, height = ends[:, _PELVIS, 0] * (1, 0, 1), 1.08 * ends[:, _HEAD, :, 1].max()
        left = rot.unit(np.subtract(*ends[0, _SHOULDERS, 0]) * (1, 0, 1))
        spread, ahead = float(np.ptp(places, axis=0).max()), np.cross(left, rot.UP)
        toward = rot.unit(0.35 * left + 0.93 * ahead + (0.2 + min(spread / 30, 0.3)) * rot.UP)
        centre = (places.min(axis=0) + places.max(axis=0)) / 2
        target = centre + height * (0.52 * rot.UP + 0.06 * left)
        return SceneDescription(target, toward, 2.3 * height + 1.4 * spread, 0.0)


def _model(group: AvatarGroup, count: int) -> Model:
    """Return the most detailed model of which so many fit the budget."""
    model = Model(group.skin)
    for cell in _CELLS:
        if count > _SEEN and count * len(model.faces) > _TRIANGLES:
            model = Model(group.skin, cell)
    return model
