"""The lab's 3D view."""

import numpy as np
import viser

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SITES
from dacs.lab.figures import Glow, Instanced, Skinned, zones_of
from dacs.lab.setup import PARKED
from dacs.viewer.avatar_group import AvatarGroup, Capsules
from dacs.viewer.bodies import Body, add_studio
from dacs.viewer.frame_buffer import FrameBuffer

MOST_SKINNED = 4
"""More avatars than this are drawn as instances."""
_LEASH = 0.2  # dead zone: how far an avatar moves before the view follows [m]
_FLOOR = 3000.0  # wide enough for a walk that lasts the lab's maximum duration [m]
_PELVIS, _HEAD = SITES.index("pelvis"), SITES.index("head")
_SHOULDERS = [SITES.index("left_shoulder"), SITES.index("right_shoulder")]


class SceneView:
    """Draws one frame of a frame buffer at a time.

    Attributes:
        props: The objects' meshes, by name.
        skins: Each avatar group, with its capsules in the displayed frame.
        centre: The point of the simulation that is at the view's origin [m].
    """

    def __init__(self, server: viser.ViserServer, frame_buffer: FrameBuffer) -> None:
        scene, self._frame_buffer = server.scene, frame_buffer
        self.skins: list[tuple[AvatarGroup, Capsules]] = [
            (own, own.capsules(own.world(frame_buffer.at(f"{own.id}.motion", frame_buffer.first))))
            for own in frame_buffer.groups
        ]
        self.centre, back = self._aim(server)
        sight = 12.0 + 2 * float(np.linalg.norm(back))
        self._world = add_studio(scene, rot.unit(back), _FLOOR, 0.0, sight)
        few = sum(len(own.names) for own in frame_buffer.groups) <= MOST_SKINNED
        kind = Skinned if few else Instanced
        # Scene nodes are numbered, since a slash in a name would nest them.
        self._figures = [
            (kind(scene, f"/world/group{k}", own), Glow(scene, f"/world/glow{k}"))
            for k, own in enumerate(frame_buffer.groups)
        ]
        self.props = {
            name: Body(scene, f"/world/prop{k}", mesh)
            for k, (name, mesh) in enumerate(frame_buffer.props.items())
        }
        self._goal = scene.add_icosphere("/world/goal", 0.03, (60, 110, 200), opacity=0.45)
        self._shown = np.full((len(self.props), 10), np.inf)
        self._offset: Floats | None = None
        self._followed: str | None = None

    def show(self, frame: int, since: int, followed: str | None, goal: Floats | None) -> None:
        """Draw a frame.

        Args:
            frame: The frame's index.
            since: Sensors show their peak from this frame on, so that no stimulus is missed.
            followed: The avatar that the view follows.
            goal: The position of the drag target marker [m].
        """
        frame_buffer, self.skins = self._frame_buffer, []
        for group, (figure, glow) in zip(frame_buffer.groups, self._figures, strict=True):
            world = group.world(frame_buffer.at(f"{group.id}.motion", frame))
            zones = zones_of(
                group, frame_buffer.span(f"{group.id}.readings", since, frame, slice(None))
            )
            self.skins.append((group, skin := group.capsules(world)))
            figure.show(group.moves(world), zones)
            glow.show(skin, zones, group.sizes)
        self._show_props(
            np.hstack([frame_buffer.at("poses", frame), frame_buffer.at("colours", frame)])
        )
        self._follow(followed)
        self._goal.visible = goal is not None
        if goal is not None:
            self._goal.position = goal

    def _show_props(self, looks: Floats) -> None:
        bodies = list(self.props.values())
        for k in np.flatnonzero((looks != self._shown).any(axis=1)):
            red, green, blue = looks[k, 7:].astype(int).tolist()
            bodies[k].show(looks[k, :7], (red, green, blue))
            bodies[k].handle.visible = bool(looks[k, 5] > PARKED[1] / 2)
        self._shown = looks

    def _follow(self, avatar: str | None) -> None:
        """Keep an avatar about where it was in the picture when the view began to follow it."""
        if avatar is not None:
            group, row = self._frame_buffer.find(avatar)
            place = dict(self.skins)[group].ends[row, _PELVIS, 0] * (1, 0, 1)
            if avatar != self._followed:
                self._offset = place - self.centre
            way = place - self._offset - self.centre
            self.centre += way * (1 - _LEASH / max(float(np.linalg.norm(way)), _LEASH))
        self._followed, self._world.position = avatar, -self.centre

    def _aim(self, server: viser.ViserServer) -> tuple[Floats, Floats]:
        """Frame everyone from the first avatar's front left. Return centre and camera offset."""
        ends = np.concatenate([skin.ends for _, skin in self.skins])
        places, height = ends[:, _PELVIS, 0] * (1, 0, 1), 1.08 * ends[:, _HEAD, :, 1].max()
        left = rot.unit(np.subtract(*ends[0, _SHOULDERS, 0]) * (1, 0, 1))
        spread, ahead = float(np.ptp(places, axis=0).max()), np.cross(left, rot.UP)
        toward = rot.unit(0.55 * left + 0.83 * ahead + (0.2 + min(spread / 30, 0.3)) * rot.UP)
        target = 0.52 * height * rot.UP + 0.08 * height * left
        server.initial_camera.look_at, server.initial_camera.fov = target, 0.6
        back = (2.35 * height + 1.4 * spread) * toward
        server.initial_camera.position = target + back
        return (places.min(axis=0) + places.max(axis=0)) / 2, back
