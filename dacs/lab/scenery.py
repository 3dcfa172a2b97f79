"""The lab's 3D view."""

import numpy as np
import viser

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SITES
from dacs.lab.figures import Glow, Instanced, Skinned, zones_of
from dacs.lab.setup import PARKED
from dacs.viewer.bodies import Body, add_studio
from dacs.viewer.footage import Footage
from dacs.viewer.troupe import Capsules, Troupe

MOST_SKINNED = 4
"""More avatars than this are drawn as instances."""
_LEASH = 0.2  # how far an avatar strays before the view goes along [m]
_FLOOR = 3000.0  # wide enough for a walk as long as the lab goes on [m]
_PELVIS, _HEAD = SITES.index("pelvis"), SITES.index("head")
_SHOULDERS = [SITES.index("left_shoulder"), SITES.index("right_shoulder")]


class Scenery:
    """Shows one frame of some footage at a time.

    Attributes:
        props: The objects' meshes, by name.
        skins: Each troupe, with its skin as shown.
        centre: The point of the simulation that is at the view's origin [m].
    """

    def __init__(self, server: viser.ViserServer, footage: Footage) -> None:
        scene, self._footage = server.scene, footage
        self.skins: list[tuple[Troupe, Capsules]] = [
            (own, own.capsules(own.world(footage.at(f"{own.id}.motion", footage.first))))
            for own in footage.troupes
        ]
        self.centre, back = self._aim(server)
        sight = 12.0 + 2 * float(np.linalg.norm(back))
        self._world = add_studio(scene, rot.unit(back), _FLOOR, 0.0, sight)
        few = sum(len(own.names) for own in footage.troupes) <= MOST_SKINNED
        kind = Skinned if few else Instanced
        # Nodes go by number, since a slash in a name would nest them.
        self._figures = [
            (kind(scene, f"/world/troupe{k}", own), Glow(scene, f"/world/glow{k}"))
            for k, own in enumerate(footage.troupes)
        ]
        self.props = {
            name: Body(scene, f"/world/prop{k}", mesh)
            for k, (name, mesh) in enumerate(footage.props.items())
        }
        self._goal = scene.add_icosphere("/world/goal", 0.03, (60, 110, 200), opacity=0.45)
        self._shown = np.full((len(self.props), 10), np.inf)
        self._offset: Floats | None = None
        self._followed: str | None = None

    def show(self, frame: int, since: int, followed: str | None, goal: Floats | None) -> None:
        """Draw a frame.

        Args:
            frame: Which.
            since: Sensors show the most that they felt from this frame on, so none is missed.
            followed: The avatar that the view goes along with.
            goal: Where to mark that an object is going to [m].
        """
        footage, self.skins = self._footage, []
        for troupe, (figure, glow) in zip(footage.troupes, self._figures, strict=True):
            world = troupe.world(footage.at(f"{troupe.id}.motion", frame))
            zones = zones_of(
                troupe, footage.span(f"{troupe.id}.readings", since, frame, slice(None))
            )
            self.skins.append((troupe, skin := troupe.capsules(world)))
            figure.show(troupe.moves(world), zones)
            glow.show(skin, zones, troupe.sizes)
        self._show_props(np.hstack([footage.at("poses", frame), footage.at("colours", frame)]))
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
            troupe, row = self._footage.find(avatar)
            place = dict(self.skins)[troupe].ends[row, _PELVIS, 0] * (1, 0, 1)
            if avatar != self._followed:
                self._offset = place - self.centre
            way = place - self._offset - self.centre
            self.centre += way * (1 - _LEASH / max(float(np.linalg.norm(way)), _LEASH))
        self._followed, self._world.position = avatar, -self.centre

    def _aim(self, server: viser.ViserServer) -> tuple[Floats, Floats]:
        """Look at everyone from the first one's front left. Return the middle, and the way back."""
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
