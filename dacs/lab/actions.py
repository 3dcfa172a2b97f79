"""What the user can do to an experiment. Each action is written into a log, just after a frame."""

from dataclasses import dataclass

import numpy as np

from cosim import Clip, Pose, Rig
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.core.events import ENDINGS
from cosim.errors import InputError
from cosim.scene.changes import NO_MATERIAL
from dacs.jobs.throws import FLIGHT, Throw
from dacs.lab.action_log import ActionLog, Values
from dacs.lab.replay import Replay
from dacs.lab.saving import walk_id
from dacs.lab.setup import BEAM, Setup, beside, in_file
from dacs.simulation.scenario import affects

_STRIDE = 0.5  # the window for estimating a walker's speed [s]
_WALK, _AHEAD = 7.0, 2.6  # a walk's length, and how far ahead an obstacle is put [m]


@dataclass(frozen=True)
class Actions:
    """Writes actions into a log, for a frame. The frame before is the one that the user sees."""

    replay: Replay
    log: ActionLog
    frame: int

    def touch(self, avatar: str, site: str, way: Floats, amounts: Values) -> None:
        """Apply a stimulus, such as {"hit": 160.0}, to a site along a world direction."""
        origin = in_file(self.replay.setup.frame, -rot.unit(way), length=False)
        self._stimulate(amounts | {"avatar": avatar, "site": site, "from": origin})

    def bang(self, level: float) -> None:
        """Play a sound of a level [dB] to all avatars."""
        self._stimulate({"sound": level})

    def throw(self, avatar: str, site: str, origin: str, speed: float) -> None:
        """Throw the ball at a speed [m/s] at a site, leading the target by its current velocity."""
        setup, rate = self.replay.setup, self.replay.frame_buffer.rate
        rig, path = self._path(avatar, round(_STRIDE * rate))
        ends = rig.to_world(path[[0, -1]]).positions[:, rig.joint("pelvis")]
        pace = (ends[1] - ends[0]) * (1, 0, 1) * rate / max(len(path) - 1, 1)
        ball = Throw(site, speed, start=FLIGHT, origin=origin).ball(Clip(rig, path[[-1]], rate))
        at = in_file(setup.frame, ball.at + FLIGHT * pace)
        velocity = in_file(setup.frame, np.array(ball.velocity), length=False)
        self.log.change(self.frame, setup.tools["ball"], {"at": at, "velocity": velocity})

    def fetch(self, name: str, avatar: str) -> None:
        """Put an object beside an avatar."""
        self._put(name, beside(*self._stance(avatar)))

    def walk(self, avatar: str) -> None:
        """Have an avatar walk straight ahead from where it began, or back to there."""
        if self._walking(avatar):
            raise InputError(f"{avatar} is still walking")
        ends = (self._stance(avatar)[0], self._destination(avatar))
        path = [in_file(self.replay.setup.frame, own) for own in np.linspace(*ends, 4)]
        self.log.walk(self.frame, {"do": "walk", "avatar": avatar, "path": path})

    def lay(self, kind: str, avatar: str) -> None:
        """Put the "beam" or the "spill" in an avatar's way, and have it walk."""
        place = self._stance(avatar)[0]
        way = self._destination(avatar) - place
        if np.linalg.norm(way) < _AHEAD:
            raise InputError(f"{avatar} is about to stop")
        height = 0.5 * BEAM[1] * (kind == "beam")
        self._put(self.replay.setup.tools[kind], place + _AHEAD * rot.unit(way) + height * rot.UP)
        if not self._walking(avatar):
            self.walk(avatar)

    def check_movable(self, name: str) -> None:
        """Raise unless an object can be dragged."""
        if name not in self.replay.setup.movable:
            raise InputError(f"{name} is moved by the scenario, so it cannot be dragged")

    def _put(self, name: str, place: Floats) -> None:
        self.check_movable(name)
        self.log.places[name][self.frame] = in_file(self.replay.setup.frame, place)

    def _stimulate(self, entry: Values) -> None:
        touch, members = self.replay.stimulus(entry, self.frame), self.replay.setup.scenario.members
        chosen = (own for own, _ in ([members[touch.avatar]] if touch.avatar else members.values()))
        if not any(affects(touch, own) for own in chosen):
            where = f"on the {touch.site.replace('_', ' ')}" if touch.avatar else "in this scenario"
            raise InputError(f"there is no sense of {touch.sense} {where}")
        self.log.stimulate(self.frame, entry)

    def _walking(self, avatar: str) -> Values | None:
        """Return the walk that an avatar is on."""
        frame = max(
            (k for k, own in self.log.walks.items() if own["avatar"] == avatar), default=None
        )
        events = (own for k, own in self.replay.frame_buffer.events[avatar] if k < self.frame)
        if frame is None or any(
            e["source"] == walk_id(frame) and e["type"] in ENDINGS for e in events
        ):
            return None
        return self.log.walks[frame]

    def _destination(self, avatar: str) -> Floats:
        """Return where an avatar's present or next walk ends."""
        setup = self.replay.setup
        if walk := self._walking(avatar):
            return np.array(setup.frame.point(walk["path"][-1]))
        entry, row = setup.scenario.members[avatar]
        home, facing = entry.each[row]["at"], entry.each[row]["facing"]
        if np.linalg.norm(self._stance(avatar)[0] - home) > 0.5 * _WALK:
            return np.array(home)
        return np.asarray(home + _WALK * rot.rotate(rot.about(rot.UP, facing), rot.FORWARD))

    def _stance(self, avatar: str) -> tuple[Floats, float, float]:
        """Return an avatar's place on the floor [m], its heading [rad] and its stature [m]."""
        rig, pose = self._path(avatar, 0)
        world = rig.to_world(pose)
        return (
            world.positions[0, rig.joint("pelvis")] * (1, 0, 1),
            rig.heading(world)[0],
            rig.stature[0],
        )

    def _path(self, avatar: str, frames: int) -> tuple[Rig, Pose]:
        frame_buffer, rig = (
            self.replay.frame_buffer,
            self.replay.setup.scenario.character_of(avatar).rig,
        )
        (group, row), last = frame_buffer.find(avatar), min(self.frame - 1, frame_buffer.last)
        return rig, Pose(
            frame_buffer.span(f"{group.id}.motion", last - frames, last, row).astype(float)
        )


def heat_of(setup: Setup, log: ActionLog, name: str, frame: int) -> Values:
    """Return the "temperature" [°C] and the "material" that an object has in a frame."""
    given, changes = setup.scenario.scene[name], log.changes.get(name, {})
    known = [(float(k), own.get("temperature"), own.get("material")) for k, own in changes.items()]
    known += [
        (own.time * setup.scenario.rate, own.temperature, own.material) for own in given.changes
    ]
    temperature, material = given.temperature, given.material or NO_MATERIAL
    for since, degrees, other in sorted(known, key=lambda own: own[0]):
        if since <= frame + 1e-6:
            temperature, material = temperature if degrees is None else degrees, other or material
    return {"temperature": temperature, "material": material}
