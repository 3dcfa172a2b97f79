"""Getting up after a fall."""

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records, record
from cosim.body import rotations as rot
from cosim.body.clip import ground_frame
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.dynamics.interface import CONTROL, FALLEN, FALLING
from cosim.dynamics.links import CHEST, FEET, HANDS, LINKS, PARENTS, PELVIS, UPPER_ARMS, links_of
from cosim.errors import InputError
from cosim.mmus.locomotion import TRANSITION
from cosim.mmus.navigation import Navigating
from cosim.mmus.rising_poses import AROUND, CLEARS, NAMES, NEXT, TIMES, postures

_STARTS = NAMES.index("crouching") + 1  # a body may begin with any key pose before this
_WAKING, _SETTLING = 0.3, 0.25  # for the muscles to take hold, and to stand before a step [s]
_UPRIGHT, _ON_FEET = 0.9, 0.4  # the cosine of a chest's tilt; a pelvis's height [statures]
_BLOCKED = 1.0  # for how long it tries to straighten up against an obstacle [s]
_ROOM, _HEIGHTS = 0.2, (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.95)  # that it wants for turning [statures]
_ANGLES = np.arange(8) * np.pi / 4
_WAYS = np.multiply.outer((0.0, 0.1, 0.2, 0.3), np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)]))
_PROGRESS = record(
    side=int,  # that it rolls over
    key=int,  # that it is heading for; -1 once it stands
    since=float,  # when it set out for that [s]
    start=(len(LINKS), 3),  # the posture that it had then
    heading=float,  # in which it will stand [rad]
    faced=float,  # and in which it stood before
)


class GetUp(Navigating):
    """Gets a fallen physical body onto its feet, and turns it back to its former heading.

    It starts once the body lies still. It joins a series of key poses at the one that is nearest,
    and the body's muscles pull it through them, so that floor and furniture bear it.
    """

    priority, while_down = 12, True

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's progress."""
        super().initialize(context)
        if context.bodies is None:
            raise InputError("only a physical body falls and gets up")
        self._progress = np.zeros(len(context.rig), _PROGRESS)

    def check_prerequisites(self, state: State) -> Mask:
        """Return where a body lies still and is conscious."""
        bodies = self._bodies[state.rows]
        return np.asarray((bodies["mode"] == FALLEN) & (bodies["fainted"] == 0))

    def assign_instruction(self, state: State) -> None:
        """Choose each body's way up by how it lies."""
        own, turns = self._progress[state.rows], self._links(state)[0]
        keys = rot.from_rotvec(postures()[:, :_STARTS, PELVIS].reshape(-1, 3))
        gaps = rot.multiply(turns[:, None, PELVIS], rot.inverse(keys))
        # What a turn about the vertical cannot make up for is the rest of each quaternion.
        best = np.hypot(gaps[..., 0], gaps[..., 2]).argmax(axis=1)
        own["side"], own["key"] = np.divmod(best, _STARTS)
        w, _, y, _ = gaps[np.arange(len(own)), best].T
        own["heading"], own["since"] = 2.0 * np.arctan2(y, w), state.time
        own["faced"] = ground_frame(state.rig, state.recent[1])[0]
        above = turns[:, PARENTS]
        above[:, PELVIS] = rot.about(rot.UP, own["heading"])
        relative = rot.multiply(rot.inverse(above), turns).reshape(-1, 4)
        own["start"] = rot.to_rotvec(relative).reshape(-1, len(LINKS), 3)
        self._progress[state.rows] = own

    def do_step(self, state: State) -> Result:
        """Command the muscles of the bodies that are down, and pose those that stand again."""
        rows, bodies = state.rows, self._bodies[state.rows]
        down, stood = bodies["mode"] >= FALLING, self._progress["key"][rows] < 0
        result = Result(aborted=(down & stood) | (bodies["fainted"] > 0))
        if (rising := rows[down & ~stood]).size:
            result.controls = [self._rise(state.only(rising))]
        if (risen := rows[~down & ~stood]).size:
            self._progress["key"][risen] = -1
            Navigating.assign_instruction(self, state.only(risen))
        if not down.all():
            self.navigate(state.only(rows[~down]))
            result.pose = state.current
            result.pose.data[~down] = self._eased_pose(state.only(rows[~down])).data
            result.done = ~down & (state.time >= self._ends[rows])
        return result

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Turn, and step clear of furniture."""
        turns = rot.wrapped(self._progress["faced"][state.rows] - heading)
        steps = self.step_by(state, place, self._way_out(state, place), heading, turns)
        return np.maximum(steps, TRANSITION)

    @property
    def _bodies(self) -> Records:
        assert self.context.bodies is not None
        return self.context.bodies

    def _links(self, state: State) -> tuple[Floats, Floats]:
        """Return the links' (R, L, 4) rotations and (R, L, 3) origins in the world."""
        links, world = links_of(self.context.rig)[state.rows], state.frame_context.initial_world
        joints = world.data[state.rows][:, links["joint"][0]]
        return rot.multiply(joints[..., :4], links["frame"]), joints[..., 4:]

    def _way_out(self, state: State, place: Floats) -> Floats:
        """Return (R, 2) the shortest step that gives each body room [m]."""
        stature, ways = state.rig.stature[:, None, None, None], _WAYS.reshape(-1, 2)
        offsets = np.insert(ways, 1, 0.0, axis=1)[:, None] + np.outer(_HEIGHTS, rot.UP)
        points = place[:, None, None] + stature * offsets
        gaps = self.context.scene.gaps(
            points.reshape(len(place), -1, 3), self.context.worlds[state.rows]
        )
        gaps = gaps.reshape(*points.shape[:3], gaps.shape[2]) / stature
        room = gaps.min(axis=(2, 3), initial=_ROOM) - 0.1 * np.linalg.norm(ways, axis=1)
        return np.asarray(ways[room.argmax(axis=1)] * stature[:, 0, 0])

    def _rise(self, state: State) -> Records:
        """Advance through the key poses, and return the CONTROL records of all rows."""
        rows, controls = state.rows, np.zeros(len(self._progress), CONTROL)
        own = self._progress[rows]
        passed = (state.time >= own["since"] + TIMES[own["key"]]) & (NEXT[own["key"]] >= 0)
        own["start"][passed] = postures()[own["side"], own["key"]][passed]
        own["since"] += passed * TIMES[own["key"]]
        own["key"] = np.where(passed, NEXT[own["key"]], own["key"])
        self._progress[rows], elapsed = own, state.time - own["since"]
        share = np.minimum(elapsed / TIMES[own["key"]], 1.0)
        # Half of the easing keeps the body from stopping at every key.
        eased, goal = 0.5 * (share + rot.ease(share)), postures()[own["side"], own["key"]]
        posture = own["start"] + eased[:, None, None] * (goal - own["start"])
        first, last = (rot.from_rotvec(pose[:, PELVIS]) for pose in (own["start"], goal))
        way = rot.from_rotvec(
            eased[:, None] * rot.to_rotvec(rot.multiply(rot.inverse(first), last))
        )
        heading = rot.from_rotvec(np.outer(own["heading"], rot.UP))
        posture[:, PELVIS] = rot.to_rotvec(rot.multiply(heading, rot.multiply(first, way)))
        turns, places = self._links(state)
        for side, (shoulder, hand) in enumerate(zip(UPPER_ARMS, HANDS, strict=True)):
            x, _, z = rot.rotate(
                rot.inverse(turns[:, CHEST]), places[:, hand] - places[:, shoulder]
            ).T
            behind = rot.ease(-z / 0.08 - 0.5) * rot.ease(1.2 - (1 - 2 * side) * x / 0.2)
            arm = slice(shoulder, hand + 1)
            posture[:, arm] += behind[:, None, None] * (AROUND[arm] - posture[:, arm])
        late = (elapsed - TIMES[own["key"]]) * (NEXT[own["key"]] < 0)
        height = (places[:, PELVIS, 1] - places[:, FEET, 1].max(axis=1)) / state.rig.stature
        upright = rot.rotate(turns[:, CHEST], rot.UP)[:, 1] > _UPRIGHT
        stands = (height > _ON_FEET) & (late >= np.where(upright, _SETTLING, _BLOCKED))
        if (stuck := rows[~stands & (late > _BLOCKED)]).size:
            self.assign_instruction(state.only(stuck))
        controls["posture"][rows] = posture
        controls["activation"][rows] = np.minimum(state.elapsed / _WAKING, 1.0)[:, None]
        controls["clears"][rows] = CLEARS[own["side"], own["key"]] * (share < 0.8)[:, None]
        controls["rises"][rows] = 1 + stands
        return controls
