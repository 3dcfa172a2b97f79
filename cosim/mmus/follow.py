"""Neural locomotion that follows a tracked head or a velocity command."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Mask, Records, record
from cosim.body import rotations as rot
from cosim.core.constraints import Constraint, rows_of
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.errors import InputError
from cosim.gait import state as s
from cosim.gait.control import nudged
from cosim.gait.features import PREVIEW
from cosim.gait.model import GaitModel
from cosim.mmus.steered import Steered
from cosim.scene.track import Track

FASTEST = 5.0  # [m/s]
_LEAD = record(
    root=3,  # where the body should be, and its heading
    velocity=2,
    acceleration=2,
    goals=(6, 3),  # for each of a state's points, in the world; NaN for none
    errors=(6, 3),
    resting=int,
)
_LAG, _TURNING = 0.2, 0.25  # time constants for a live head's position and heading [s]
_ACCELERATION, _LEASH = 2.2, 0.25  # of steering [m/s²]; how far that may lead the body [m]
_NECK = 0.3  # the head's height above the chest's pivot [m]
_STANDS, _STIRS = np.array([0.1, 0.1, 0.3]), np.array([0.25, 0.16, 0.6])  # [m/s, m, rad]


class Follow(Steered):
    """Walks to stay under a tracked head, such as a VR headset, or as commanded by `steer`.

    With a track, it ends once the track is over and the body is at rest. Otherwise it runs until it
    is stopped.

    Args:
        head: The head's world trajectory. Without rotations, the body faces the direction of
            travel.
        joints: Whether joint velocity control draws head and hands toward their own tracks.
        weights: A model or its file, instead of the shipped one.
    """

    def __init__(
        self,
        head: Track | None = None,
        *,
        joints: bool = False,
        weights: GaitModel | str | Path | None = None,
    ) -> None:
        self._track = head
        self.joints, self._live = joints, dict[str, Floats]()
        self.use(weights)

    def move_head(self, position: ArrayLike, rotation: ArrayLike | None = None) -> None:
        """Set the head's current position [m] and rotation, for all avatars or for each."""
        self._live.pop("velocity", None)
        self._tell(head=(position, 3), rotation=(rotation, 4))

    def move_hands(self, left: ArrayLike | None, right: ArrayLike | None) -> None:
        """Set the wrists' current positions [m], for joint velocity control."""
        self._tell(left=(left, 3), right=(right, 3))

    def steer(self, velocity: ArrayLike, facing: ArrayLike | None = None) -> None:
        """Command a world velocity [m/s], facing along it or at the angle `facing` [rad]."""
        self._tell(velocity=(velocity, 3), facing=(facing, 0), head=(None, 3), rotation=(None, 4))

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's tracking target."""
        super().initialize(context)
        self._leads = np.zeros(len(context.rig), _LEAD)

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Begin the gaits."""
        self.set_out(state, place, heading, velocity, free_foot)
        leads = np.zeros(len(place), _LEAD)
        leads["root"], leads["velocity"] = np.column_stack([place[:, ::2], heading]), velocity
        leads["goals"] = np.nan
        self._leads[state.rows] = leads
        return np.full(len(place), math.inf)

    def do_step(self, state: State) -> Result:
        """Pose the bodies, and turn the head as it is tracked."""
        result, rows = super().do_step(state), state.rows
        if (turns := self._head(rows, np.full(len(rows), state.time))[1]) is not None:
            weight = rot.ease((state.time - self._began[rows]) / 0.4)
            result.constraints = [Constraint("head", rotation=turns, weight=weight, lasting=False)]
        if self._track:
            over = state.time - self._began[rows] >= self._track.times[-1]
            result.done = over & (self._gaits["resting"][rows] >= 1.0)
        return result

    def wanted(self, rows: Ints, times: Floats, roots: Floats) -> tuple[Floats, Floats, Mask]:
        """Advance each body's target root by one gait state."""
        leads, (places, turns) = self._leads[rows], self._head(rows, times)
        if places is None:
            self._steer(leads, rows, roots)
        else:
            self._trail(leads, places, turns)
        now = leads["root"].copy()
        coming = leads["velocity"] + 0.5 * PREVIEW * leads["acceleration"]
        ahead = now + PREVIEW * np.pad(coming, ((0, 0), (0, 1)))
        if self._track:
            # A track is known in advance, so its sway can be filtered out without lag.
            now, ahead = (self._under(rows, times + later, now[:, 2]) for later in (0.0, PREVIEW))
            leads["root"][:, 2] = ahead[:, 2]
        if places is not None:
            # A body that leans has its root behind its head.
            lean = _NECK * self._sizes[rows] * self._gaits["state"][rows, s.TRUNK.start + 3]
            behind = np.column_stack([np.sin(now[:, 2]), np.cos(now[:, 2]), 0 * lean])
            now, ahead = (own - lean[:, None] * behind for own in (now, ahead))
        turn = np.abs(rot.wrapped(ahead[:, 2] - roots[:, 2]))
        speed, gap = (np.hypot(*(own - now)[:, :2].T) for own in (ahead, roots))
        limits = np.where(leads["resting"][:, None], _STIRS, _STANDS)
        leads["resting"] = (np.column_stack([speed / PREVIEW, gap, turn]) < limits).all(axis=1)
        if self._track:
            leads["resting"] |= times - self._began[rows] > self._track.times[-1] + 3.0
        leads["goals"][:, 5] = np.nan if places is None else places
        for k, side in ((2, "left"), (3, "right")):
            leads["goals"][:, k] = self._rows(side, rows, 3) if side in self._live else np.nan
        self._leads[rows] = leads
        return now, ahead, leads["resting"] > 0

    def given(self, rows: Ints, gaits: Records) -> Floats:
        """Return the states, with joint velocity control if that is on."""
        if not self.joints:
            return super().given(rows, gaits)
        root, sizes = gaits["trail"][:, -1], self._sizes[rows, None, None]
        goals = (self._leads["goals"][rows] - self._floors[rows, None, None] * rot.UP) / sizes
        goals = s.turned(goals - np.insert(root[:, :2], 1, 0.0, axis=1)[:, None], -root[:, 2])
        errors = np.nan_to_num(goals - gaits["state"][:, s.POINTS].reshape(-1, 6, 3))
        errors[:, 5, 1] = 0.0  # a tracker need not be at the joint's height
        before, self._leads["errors"][rows] = self._leads["errors"][rows], errors
        return nudged(gaits["state"], errors, before)

    def _tell(self, **values: tuple[ArrayLike | None, int]) -> None:
        for name, (value, width) in values.items():
            self._live.pop(name, None)
            if value is not None:
                own = np.array(value, dtype=float)
                if not (np.abs(own) < 1e6).all() or (width and own.shape[-1:] != (width,)):
                    raise InputError(f"the {name} needs {width or 1} finite numbers for an avatar")
                self._live[name] = own

    def _rows(self, name: str, rows: Ints, width: int) -> Floats:
        return np.asarray(rows_of(self._live[name], len(self._leads), width, f"the {name}")[rows])

    def _head(self, rows: Ints, times: Floats) -> tuple[Floats | None, Floats | None]:
        if self._track is None:
            places = self._rows("head", rows, 3) if "head" in self._live else None
            turns = rot.unit(self._rows("rotation", rows, 4)) if "rotation" in self._live else None
            return places, turns
        found = self._track.at(times - self._began[rows])
        return found[:, 4:], None if self._track.rotations is None else found[:, :4]

    def _under(self, rows: Ints, times: Floats, heading: Floats) -> Floats:
        """Return (R, 3) the roots under the track, by a moving average over one stride."""
        spans = np.linspace(-0.35, 0.35, 7)
        heads = [self._head(rows, times + later) for later in spans]
        places, turns = (np.array([own[k] for own in heads]) for k in (0, 1))
        way = (places[-1] - places[0]) / np.ptp(spans)
        if turns.ndim > 1:
            way = rot.rotate(turns, rot.FORWARD).mean(axis=0)
        heading = np.where(np.hypot(*way[:, ::2].T) > 0.25, np.arctan2(*way[:, ::2].T), heading)
        return np.column_stack([places.mean(axis=0)[:, ::2], heading])

    def _trail(self, leads: Records, places: Floats, turns: Floats | None) -> None:
        """Track a live head with an alpha-beta-gamma filter: no lag at constant acceleration."""
        root, velocity, acceleration = leads["root"], leads["velocity"], leads["acceleration"]
        root[:, :2] += velocity / s.RATE
        # A state is computed half a period before it is due.
        error = places[:, ::2] + 0.5 * velocity / s.RATE - root[:, :2]
        root[:, :2] += error * 3 / (_LAG * s.RATE)
        velocity += (acceleration + error * 3 / _LAG**2) / s.RATE
        acceleration += error / (_LAG**3 * s.RATE)
        self._face(leads, None if turns is None else rot.heading(turns))

    def _steer(self, leads: Records, rows: Ints, roots: Floats) -> None:
        asked = (
            self._rows("velocity", rows, 3)[:, ::2]
            if "velocity" in self._live
            else 0 * roots[:, :2]
        )
        change = _limited(asked, FASTEST) - leads["velocity"]
        leads["velocity"] += _limited(change, _ACCELERATION / s.RATE)
        leads["acceleration"] = 0.0
        way = leads["root"][:, :2] + leads["velocity"] / s.RATE - roots[:, :2]
        # When commanded to stop, it does not make up its remaining lag.
        goes = np.hypot(*asked.T)[:, None] > 0
        leads["root"][:, :2] = roots[:, :2] + _limited(way, _LEASH) * goes
        self._face(leads, self._rows("facing", rows, 0) if "facing" in self._live else None)

    @staticmethod
    def _face(leads: Records, facing: Floats | None) -> None:
        velocity, now = leads["velocity"], leads["root"][:, 2]
        if facing is None:
            facing = np.where(np.hypot(*velocity.T) > 0.25, np.arctan2(*velocity.T), now)
        now += rot.wrapped(facing - now) / (_TURNING * s.RATE)


def _limited(vectors: Floats, most: float) -> Floats:
    return np.asarray(vectors * most / np.maximum(np.hypot(*vectors.T), most)[:, None])
