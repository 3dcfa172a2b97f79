"""Jumping with both feet. The flight is ballistic; the postures are estimates."""

import math
from functools import lru_cache

import numpy as np
import scipy  # its parts are slow to import, and load on first use
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Records
from cosim.body import rotations as rot
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.errors import InputError
from cosim.gait.poser import POSTURE, build_of
from cosim.gait.state import LEG
from cosim.mmus.locomotion import Locomotion
from cosim.scene.ballistics import GRAVITY

HIGHEST, FARTHEST = 0.8, 2.5  # [m]
_TIPTOE = 0.045  # how far the hips are above the stance when the feet leave, in legs
_GIVE = 0.04  # how much lower they land, on knees that are bent already
_LEAVING = 0.04  # how long the feet take to reach the body's speed, and to lose it again [s]


class Jump(Locomotion):
    """Crouches, jumps, lands and stands up. Its events are "takeoff" and "landing".

    Args:
        height: How far the hips rise in the air [m].
        distance: How far ahead it lands [m].
    """

    def __init__(self, height: float = 0.25, distance: float = 0.0) -> None:
        if not (0.02 <= height <= HIGHEST and 0 <= distance <= FARTHEST):
            raise InputError(f"a jump is 0.02 to {HIGHEST} m high, and 0 to {FARTHEST} m long")
        self.height, self.distance = max(height, 0.15 * distance), distance

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's start position and heading."""
        super().initialize(context)
        self._starts = np.zeros((len(context.rig), 4))

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Note where each avatar stands."""
        self._starts[state.rows] = np.column_stack([place, heading])
        return np.full(len(place), _keys(self.height, self.distance)[0][-1])

    def do_step(self, state: State) -> Result:
        """Pose the bodies, and emit the takeoff and landing events."""
        result, elapsed = super().do_step(state), state.time - self._began[state.rows]
        times = _keys(self.height, self.distance)[0]
        result.events = [
            Event(type, row)
            for type, time in (("takeoff", times[2]), ("landing", times[4]))
            for row in state.rows[(elapsed - state.dt < time) & (time <= elapsed)].tolist()
        ]
        return result

    def postures(self, rows: Ints, time: float) -> Records:
        """Return the (R,) POSTURE records at a time [s]."""
        build = build_of(self.context.rig)[rows]
        times, curves = _keys(self.height, self.distance)
        elapsed = np.clip(time - self._began[rows], 0.0, times[-1])
        span = np.minimum(np.searchsorted(times, elapsed, side="right"), len(times) - 1) - 1
        powers = (elapsed - times[span])[:, None] ** np.arange(3, -1, -1)
        values = np.einsum("rp,prk->kr", powers, curves[:, span])
        rise, thrust, hips, lean, swing, elbows, pitch = values
        share = np.clip((elapsed - times[2]) / (times[4] - times[2]), 0.0, 1.0)
        arch, flying = 4 * share * (1 - share), (share > 0) & (share < 1)
        rise = np.where(flying, curves[3, 2, 0] - _GIVE * share, rise) * build["leg"]
        rise += np.where(flying, curves[3, 2, 1] + arch * self.height, thrust)

        place, heading = self._starts[rows, :3], self._starts[rows, 3]
        turn, postures = rot.about(rot.UP, heading), np.zeros(len(rows), POSTURE)
        postures["place"] = place + rot.rotate(turn, np.column_stack([0 * rise, rise, hips]))
        postures["heading"] = heading
        postures["softness"] = rot.ease(elapsed / 0.2) * rot.ease((times[-1] - elapsed) / 0.3)
        for part, factor in (("pelvis", 0.8), ("chest", 1.15), ("head", 0.4)):
            postures[part][:, 0] = factor * lean
        postures["swing"], postures["elbows"] = swing[:, None], elbows[:, None]
        postures["spread"] = 0.12 * postures["softness"][:, None]
        # The legs go on stretching while the feet gather speed, so that the knees do not kink.
        ramp = min(4 * _LEAVING / (times[4] - times[2]), 1.0)
        lift = self.height * np.where(arch < ramp, 0.5 * arch**2 / ramp, arch - 0.5 * ramp)
        lift += arch**2 * (0.04 + 0.12 * self.distance)
        flat = np.column_stack([0 * lift, lift, self.distance * rot.ease(share)])
        for side, foot in zip(build["sides"].T, postures["feet"].T, strict=True):
            roll = side["ball"] - rot.rotate(rot.about(rot.LEFT, pitch), side["ball"])
            foot["ankle"] = place + rot.rotate(turn, side["ankle"] + flat + roll)
            foot["heading"], foot["pitch"], foot["toes"] = heading, pitch, pitch * (1 - arch)
            foot["grounded"] = 1 - rot.ease(2 * arch)
        return postures


@lru_cache(maxsize=256)
def _keys(height: float, distance: float) -> tuple[Floats, Floats]:
    """Return the (7,) times of the key postures [s], and the (4, 6, K) cubics between them."""
    speed = math.sqrt(2 * GRAVITY * height)
    dip, flight = 0.14 + 0.35 * height, 2 * speed / GRAVITY
    push = max(2.1 * dip / speed, 0.26)
    times = np.cumsum([0.0, 0.45, push, flight / 2, flight / 2, push, 0.6])
    lean, lag = min(0.3 + 1.3 * dip, 0.9), 0.5 * speed * _LEAVING
    ahead = min(0.2, 0.2 * distance)  # how far the hips are past the feet as they leave
    run = (distance - 2 * ahead) / flight
    low, tip = -dip / LEG, _TIPTOE - 0.8 * ahead**2
    keys: dict[str, tuple[ArrayLike, ArrayLike]] = {  # values, then rates
        # "rise" is in leg lengths. "thrust" is in metres, since gravity is the same for any body.
        "rise": ([0, low, tip, tip, tip - _GIVE, low, 0], 0),
        "thrust": ([0, 0, -lag, -lag, -lag, 0, 0], [0, 0, speed, 0, -speed, 0, 0]),
        "hips": (
            np.array([0, -0.05, ahead, 0, -ahead, -0.05, 0])
            + distance * np.array([0, 0, 0, 0.5, 1, 1, 1]),
            [0, 0, run, run, run, 0, 0],
        ),
        "lean": ([0, lean, 0.1 + 1.5 * ahead, 0.08 + ahead, 0.15 + ahead, 0.8 * lean, 0], 0),
        "swing": ([0, 0.8, -1.1, -1.2, -0.6, -0.7, 0], [0, 0, -4, 0, 0, 0, 0]),
        "elbows": ([0, 0.1, 0.9, 0.8, 0.6, 0.6, 0], 0),
        "pitch": ([0, 0, 0.65, 0.6, 0.45 * (1 - 5 * ahead), 0, 0], 0),
    }
    values = np.column_stack([own[0] for own in keys.values()])
    rates = np.column_stack([np.broadcast_to(own[1], 7) for own in keys.values()])
    return times, scipy.interpolate.CubicHermiteSpline(times, values, rates).c
