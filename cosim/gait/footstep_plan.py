"""Footstep planning: the root trajectory and every footstep of a walk, before it begins.

The cadence is a power law of the Froude speed, fitted to 84 straight, steady clips from
mocap.cs.cmu.edu. The change to running is at the Froude number 0.5. The rest are estimates.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy  # its parts are slow to import, and load on first use

from cosim.arrays import Floats, Record, Records, record
from cosim.body import rotations as rot
from cosim.scene.ballistics import GRAVITY

TICK = 0.05
"""The time between the samples of a plan [s]."""
BEFORE = 1.5
"""A plan begins this long before the walk, for a body that is already moving [s]."""
CHANNELS = ("x", "z", "heading", "speed", "phase", "running", "duty", "sink")
"""`phase` counts steps: step k lands at k. `duty` is the duty factor: stance time per stride.
`sink` is how far the hips must come down beyond their usual bob [m]; `settle` fills it in.
"""
STEP = record(
    lands=float,  # [s]
    lifts=float,
    place=2,  # of the ankle while the foot is flat [m]
    heading=float,
    strike=float,  # the foot's pitch at heel strike, and at toe-off [rad]
    push=float,
    roll=float,  # how long it takes to come flat, and to raise the heel [s]
    rise=float,
    clearance=float,  # of the swing that follows [m]
    kick=float,  # how much higher the foot goes early in it [m]
    running=float,  # from 0 to 1
)
USUAL_FROUDE = 0.447
"""The preferred walking speed, divided by √(gravity × leg length)."""
CADENCE = (0.743, 0.458)
"""The factor and the exponent of its power law."""

_TURN_RATE, _SIDEWAYS = 2.0, 2.0  # [rad/s], [m/s²]
_BRAKING, _QUICKER = 1.9, 0.6  # for this long [s], a stopping runner steps quicker by this share
_SPACING = 0.04  # of the points along a path [m]


class FootstepPlan(NamedTuple):
    """The root trajectory and the footsteps of one avatar's walk.

    Attributes:
        track: (N, CHANNELS) from BEFORE its start on, every TICK.
        steps: (K,) STEP records, of the two feet in turn. The first two are where it stood.
        first: The foot of the even steps: 0 left, 1 right.
        duration: The time until it stands again [s].
    """

    track: Floats
    steps: Records
    first: int
    duration: float


def cadence(speed: Any, leg: float) -> Any:
    """Return the cadence [steps/s] at a speed [m/s], for a leg length [m]."""
    return CADENCE[0] * (speed / math.sqrt(GRAVITY * leg)) ** CADENCE[1] * math.sqrt(GRAVITY / leg)


def usual_speed(leg: Any) -> Any:
    """Return the preferred walking speed: 1.3 m/s for a leg of 0.86 m."""
    return USUAL_FROUDE * np.sqrt(GRAVITY * leg)


def plan_walk(
    build: Record,
    path: Floats,
    speed: float | Floats,
    headings: tuple[float, float | None],
    velocity: Floats,
    first: int | None,
) -> FootstepPlan:
    """Plan the root trajectory and the footsteps along a path.

    Args:
        build: The body.
        path: (N, 2) points on the floor, from where it stands [m].
        speed: Its speed, where the path allows [m/s]: one, or (N,) for each point.
        headings: Its heading now and at the end [rad]. An end of None is along the path.
        velocity: (2,) how it moves now [m/s].
        first: The foot to move first; by default that on the side that it turns to.
    """
    points, ways, times = _timed(path, speed, velocity)
    start, end = headings
    tangents = np.unwrap(np.append(start, ways if len(ways) else start))[1:]
    early = tangents[0] - start
    late = 0.0 if end is None else math.remainder(end - tangents[-1], math.tau)
    moving = bool(velocity.any())
    # It turns on the spot until it roughly faces the path, and begins the last turn as it arrives.
    times += 0.0 if moving else 0.25 + max(abs(early) - 0.9, 0.0) / _TURN_RATE
    first_turn, last_turn = (0.5 + abs(turn) / _TURN_RATE for turn in (early, late))
    last_begins = max(times[-1] - 0.8, 0.0)
    still = max(times[-1] + 0.1, first_turn, (last_begins + last_turn) * (abs(late) > 0.05), 0.9)
    clock = np.arange(-BEFORE, still + 2.0, TICK)
    places = np.column_stack([np.interp(clock, times, points[:, k]) for k in (0, 1)])
    places = _smooth(places + np.minimum(clock, 0.0)[:, None] * velocity, 0.08)
    heading = _smooth(np.interp(clock, times, tangents), 0.15)
    heading -= (heading[clock <= 1e-9][-1] - start) * (1 - rot.ease(clock / first_turn))
    heading += late * rot.ease((clock - last_begins) / min(last_turn, still - last_begins))
    first = int(early + late * (len(ways) == 0) < 0.2) if first is None else first
    return _with_steps(build, clock, places, heading, still, first, moving, float(np.max(speed)))


def plan_step(
    build: Record, start: Floats, way: Floats, heading: float, turn: float
) -> FootstepPlan:
    """Plan pairs of steps from a (2,) position, for a (2,) displacement [m] and a turn [rad]."""
    left = way @ (math.cos(heading), -math.sin(heading))
    first = int(left + 0.1 * turn < 0.02)
    pairs = math.ceil(max(np.hypot(*way) / (0.62 * build["leg"]), abs(turn) / 1.25, 1e-9))
    rate = 1.05 * cadence(usual_speed(build["leg"]), build["leg"])
    clock = np.arange(-BEFORE, 2 * pairs / rate + 2.0, TICK)
    phase = clock * rate
    done = sum(rot.ease((phase - 2 * pair - 0.3) / 1.55) for pair in range(pairs)) / pairs
    places, headings = start + np.outer(done, way), heading + done * turn
    track = np.column_stack(
        [places, headings, 0 * clock, phase, 0 * clock, 0 * clock + 0.62, 0 * clock]
    )
    shares = np.repeat(np.arange(pairs + 1) / pairs, 2)
    roots = np.column_stack([start + np.outer(shares, way), heading + shares * turn])
    steps = _steps(build, clock, track, roots, np.ones(len(roots)), first)
    return FootstepPlan(track, steps, first, (2 * pairs + 0.35) / rate)


def _timed(path: Floats, speeds: float | Floats, velocity: Floats) -> tuple[Floats, Floats, Floats]:
    """Return even points on a path with its corners rounded, and each one's heading and time."""
    lengths = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    if lengths[-1] < 0.02:
        return path[-1:], np.zeros(0), np.zeros(1)
    along = np.linspace(0.0, lengths[-1], max(math.ceil(lengths[-1] / _SPACING), 8) + 1)
    points = np.column_stack([np.interp(along, lengths, path[:, k]) for k in (0, 1)])
    speed = np.interp(along, lengths, np.broadcast_to(speeds, lengths.shape))
    # Odd reflection keeps the path's endpoints fixed under smoothing.
    padded = np.pad(points, ((16, 16), (0, 0)), "reflect", reflect_type="odd")
    points = scipy.ndimage.gaussian_filter1d(padded, 3.0, axis=0)[16:-16]
    gaps = np.maximum(np.linalg.norm(np.diff(points, axis=0), axis=1), 1e-6)
    along = np.append(0.0, np.cumsum(gaps))
    ways = np.unwrap(np.arctan2(*np.gradient(points, axis=0).T))
    bends = np.maximum(np.abs(np.gradient(ways, along)), 1e-6)
    squares = np.minimum(np.minimum(speed, _TURN_RATE / bends) ** 2, _SIDEWAYS / bends)
    # Only its speed along the path carries over, so it does not rebound when it turns back.
    onward = float(velocity @ (math.sin(ways[0]), math.cos(ways[0])))
    squares[0], squares[-1] = max(onward, 0.0) ** 2, 0.0
    gain = 2 * (1.0 + 0.4 * speed.max()) * along  # twice the acceleration, times the distance
    squares = np.minimum.accumulate(squares - gain) + gain
    squares = np.minimum.accumulate((squares + 0.85 * gain)[::-1])[::-1] - 0.85 * gain
    # The last step or two are gentle, however hard it has braked.
    left = along[-1] - along
    speed = np.sqrt(np.clip(squares, 0.0, 1.7 * left + 3.0 * left**2))
    return points, ways, np.append(0.0, np.cumsum(2 * gaps / (speed[1:] + speed[:-1] + 1e-9)))


def _smooth(values: Floats, seconds: float) -> Floats:
    return np.asarray(
        scipy.ndimage.gaussian_filter1d(values, seconds / TICK, axis=0, mode="nearest")
    )


def _with_steps(
    build: Record,
    clock: Floats,
    places: Floats,
    heading: Floats,
    still: float,
    first: int,
    moving: bool,
    top_speed: float,
) -> FootstepPlan:
    leg = float(build["leg"])
    speed = np.linalg.norm(np.gradient(places, TICK, axis=0), axis=1)
    # People start and stop with short steps, not with slow ones.
    rate = cadence(np.maximum(speed, min(0.95 * top_speed, 0.85 * usual_speed(leg))), leg)
    running = _smooth(rot.ease((speed / math.sqrt(GRAVITY * leg) - 0.69) / 0.04), 0.15)
    # A runner brakes with quick steps. At a walker's cadence the last would be a deep lunge.
    braking = np.maximum.accumulate(running) * rot.ease((clock - still + _BRAKING) / 0.5)
    rate = rate * (1.0 + _QUICKER * braking)
    walking = 0.595 - 0.09 * (speed - usual_speed(leg)) / usual_speed(leg)
    flying = np.minimum(0.42 * leg * rate / np.maximum(speed, 0.1), 0.4)
    duty = np.clip(walking, 0.54, 0.65) * (1 - running) + flying * running
    phase = np.cumsum(rate) * TICK
    phase -= np.interp(0.0, clock, phase)
    lead, made = 0.5 * moving, float(np.interp(still, clock, phase))
    count = max(round(made + lead + 0.25), 2)
    phase = lead + phase * (count - 0.25 - lead) / made
    track = np.column_stack([places, heading, speed, phase, running, duty, 0 * clock])

    numbers = np.arange(-1.0, count + 1)
    under = numbers + np.interp(numbers, phase, 2 * duty * (0.355 - 0.07 * running))
    under[-2:] = phase[-1]
    if not moving:
        under[:2] = phase[0]
    roots = np.column_stack([np.interp(under, phase, track[:, k]) for k in range(3)])
    narrowing = 0.4 * rot.ease(speed / usual_speed(leg)) + 0.15 * running
    steps = _steps(build, clock, track, roots, 1 - np.interp(under, phase, narrowing), first)
    return FootstepPlan(track, steps, first, float(np.interp(count + 0.35, phase, clock)))


def _steps(
    build: Record, clock: Floats, track: Floats, roots: Floats, widths: Floats, first: int
) -> Records:
    """Return the steps -1, 0, 1 and so on, given (K, 3) the root during each one's stance."""
    speed, phase, running, duty = track[:, 3:7].T
    steps, numbers = np.zeros(len(roots), STEP), np.arange(len(roots)) - 1.0
    feet = (first + np.arange(len(roots))) % 2
    sides, leg = 1.0 - 2.0 * feet, build["leg"]
    # In a turn the inner foot rotates first, so that the outer one need not point inward.
    turning = np.append(np.diff(roots[:, 2]), 0.0) * (numbers > 0)
    steps["heading"] = roots[:, 2] + 0.3 * sides * np.abs(turning) + 0.2 * sides * (1 - widths)
    x, _, z = build["sides"]["ankle"][feet].T
    # Step width narrows with speed.
    x, z = x * widths, z * np.maximum(1 - (1 - widths) / 0.4, 0.0)
    sine, cosine = np.sin(roots[:, 2]), np.cos(roots[:, 2])
    steps["place"] = roots[:, :2] + np.column_stack([x * cosine + z * sine, z * cosine - x * sine])
    steps["lands"] = np.interp(numbers, phase, clock)
    steps["lifts"] = np.interp(numbers + 2 * np.interp(numbers + 0.7, phase, duty), phase, clock)
    steps["lifts"][-2:] = math.inf

    def ahead(times: Floats) -> Floats:
        """Return how far each foot is ahead of the hips, in leg lengths."""
        x, z = (steps["place"][:, k] - np.interp(times, clock, track[:, k]) for k in (0, 1))
        return np.asarray((x * sine + z * cosine) / leg)

    leaving, arriving = (np.interp(at, clock, running) for at in (steps["lifts"], steps["lands"]))
    pace = np.interp(steps["lifts"], clock, speed) / usual_speed(leg)
    pushing = np.clip(-ahead(steps["lifts"])[:-2] / 0.62, 0.1, 1.1)
    steps["push"][:-2] = np.radians(58) * pushing * (1 - 0.22 * leaving[:-2])
    steps["strike"][2:] = np.radians(16) * np.clip(ahead(steps["lands"])[2:] / 0.36, 0.0, 1.2)
    steps["strike"] *= 1 - 0.6 * arriving
    stance = 2 * np.interp(numbers, phase, duty / np.gradient(phase, TICK))
    steps["roll"], steps["rise"] = 0.16 * stance, (0.5 + 0.2 * leaving) * stance
    steps["rise"][:2] = np.minimum(steps["rise"][:2], np.maximum(steps["lifts"][:2], 0.05))
    steps["clearance"] = 0.04 * leg
    kicks = 0.075 * np.minimum(pace, 1.0), np.minimum(0.16 * pace - 0.11, 0.45)
    steps["kick"], steps["running"] = leg * (kicks[0] + leaving * (kicks[1] - kicks[0])), leaving
    return steps
