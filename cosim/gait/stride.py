"""Procedural gait: the posture at any time of a footstep plan. Angles and heights are estimates."""

import math
from typing import NamedTuple

import numpy as np
import scipy  # its parts are slow to import, and load on first use

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.scalar import Vec, Y, about, add, along, clamp, ease, rotate, store, sub
from cosim.gait.footstep_plan import BEFORE, CHANNELS, TICK, USUAL_FROUDE
from cosim.gait.poser import POSTURE, needed_drop, rolled, soft_max
from cosim.jit import helper, kernel, threaded_kernel
from cosim.scene.ballistics import GRAVITY

WALK = record(
    began=float,  # [s]
    duration=float,
    floor=float,  # [m]
    first=int,  # as in `FootstepPlan`
    samples=int,  # how many of its row's samples and steps are in use
    steps=int,
)
_X, _Z, _HEADING, _SPEED, _PHASE, _RUNNING, _DUTY, _SINK = range(len(CHANNELS))
_FINER = 4  # samples of the legs' reach in each tick
_DEGREE = math.pi / 180
_PUSHING = 2.2  # the heel rises as this power of time


class Root(NamedTuple):
    """What the trunk follows at one time. Most are as in CHANNELS."""

    x: float
    floor: float
    z: float
    heading: float
    speed: float
    phase: float  # even when the left foot lands
    running: float
    duty: float
    sink: float
    amount: float  # from 0 in the stance to 1
    gaining: float  # the acceleration [g]
    turning: float  # how far it is about to turn [rad]


def settle(build: Records, walk: Records, track: Floats, steps: Records) -> None:
    """Fill in one avatar's `sink`, so that its hips drop before a leg would overextend."""
    needed = np.zeros((len(track), _FINER))
    _needed_drops(build, walk, track, steps, np.zeros(1, POSTURE), needed)
    track[:, _SINK] = scipy.ndimage.gaussian_filter1d(
        scipy.ndimage.maximum_filter1d(needed.max(axis=1), 3), 1.4
    )


@kernel
def _needed_drops(
    builds: Records, walks: Records, track: Floats, steps: Records, postures: Records, out: Floats
) -> None:
    for k in range(out.size):
        time = ((k + 0.5) / _FINER - 0.5) * TICK - BEFORE
        if 0.0 < time < walks[0]["duration"]:
            _stride(builds[0], walks[0], track, steps, time, postures[0])
            out[k // _FINER, k % _FINER] = needed_drop(builds[0], postures[0])


@threaded_kernel
def stride(
    builds: Records,
    walks: Records,
    tracks: Floats,
    steps: Records,
    rows: Ints,
    now: float,
    postures: Records,
) -> None:
    """Fill (R,) POSTURE records for some rows of a batch's walks, at a time [s]."""
    for index in range(len(rows)):
        row = rows[index]
        walk = walks[row]
        track, own = tracks[row, : walk["samples"]], steps[row, : walk["steps"]]
        time = clamp(now - walk["began"], 0.0, walk["duration"])
        _stride(builds[row], walk, track, own, time, postures[index])


@helper
def _stride(
    build: Record, walk: Record, track: Floats, steps: Records, time: float, posture: Record
) -> None:
    pose_trunk(build, root_at(walk, track, time), posture)
    for k in range(2):
        side = build["sides"][k]
        foot = posture["feet"][k]
        number = last_step(walk, track, steps, k, time)
        if time > steps[number]["lifts"]:
            swing_foot(side, steps[number], steps[number + 2], walk["floor"], time, foot)
        else:
            stance_foot(side, steps[number], walk["floor"], time, foot)


@helper
def last_step(walk: Record, track: Floats, steps: Records, foot: int, time: float) -> int:
    """Return the index of a foot's last step that has landed by a time in the walk [s]."""
    number = int(clamp(_at(track, _PHASE, time) + 2.5, 1.0, len(steps) - 1.0))
    number -= (number + walk["first"] + foot) % 2
    while number >= 2 and steps[number]["lands"] > time:
        number -= 2
    return int(number)


@helper
def root_at(walk: Record, track: Floats, time: float) -> Root:
    """Return the root at a time in a walk [s]."""
    heading = _at(track, _HEADING, time)
    amount = ease(time / 0.25) * ease((walk["duration"] - time) / 0.4)
    return Root(
        _at(track, _X, time),
        walk["floor"],
        _at(track, _Z, time),
        heading,
        max(_at(track, _SPEED, time), 0.0),
        _at(track, _PHASE, time) - 1.0 + walk["first"],
        clamp(_at(track, _RUNNING, time), 0.0, 1.0),
        _at(track, _DUTY, time),
        _at(track, _SINK, time),
        amount,
        amount
        * (_at(track, _SPEED, time + 0.2) - _at(track, _SPEED, time - 0.1))
        / (0.3 * GRAVITY),
        amount * (_at(track, _HEADING, time + 0.3) - heading),
    )


@helper
def _at(track: Floats, channel: int, time: float) -> float:
    """Read a channel by a Catmull-Rom spline."""
    place = clamp((time + BEFORE) / TICK, 1.0, len(track) - 3.0)
    k = int(place)
    a = track[k - 1, channel]
    b = track[k, channel]
    c = track[k + 1, channel]
    d = track[k + 2, channel]
    t = place - k
    return float(
        b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    )


@helper
def pose_trunk(build: Record, root: Root, posture: Record) -> None:
    """Fill in a POSTURE record, except for its feet."""
    leg, heading, amount, run = build["leg"], root.heading, root.amount, root.running
    pace = amount * root.speed / (USUAL_FROUDE * math.sqrt(GRAVITY * leg))
    posture["softness"] = amount
    slow, fast = min(pace, 1.6) * (1.0 - run), run * clamp(pace / 2.7, 0.6, 1.5)
    angle = math.pi * root.phase
    lead, on_left = math.cos(angle), math.sin(angle)

    bob = -slow * (0.038 + 0.023 * math.cos(2 * angle - 0.3))
    bob -= run * (0.056 + 0.04 * math.cos(2 * angle - 2 * math.pi * root.duty))
    height = root.floor + bob * leg - amount * root.sink
    sway = amount * on_left * (0.035 - 0.015 * min(pace, 1.0) - 0.012 * run) * leg
    x, z = root.x + sway * math.cos(heading), root.z
    store(posture["place"], (x, height, z - sway * math.sin(heading)))
    posture["heading"] = heading

    gaining, turning = root.gaining, root.turning
    pitch, roll = (2.5 * slow + 8.0 * fast) * _DEGREE + 0.3 * gaining, -0.08 * turning * pace
    tilt = (2.5 * amount + run) * math.sin(angle + 0.7) * min(pace + 0.4, 1.0) * _DEGREE
    # A runner's arms and chest rotate furthest at push-off, before the other foot lands.
    swing = math.cos(angle + 0.7 * run - 0.1)
    twist = -(5.0 * slow * lead - 3.0 * fast * swing) * _DEGREE
    store(posture["pelvis"], (0.8 * pitch, twist, tilt + roll))
    counter = (3.0 * slow + 11.0 * fast) * swing * _DEGREE
    store(posture["chest"], (1.2 * pitch, counter + 0.25 * turning, roll - 0.3 * tilt))
    store(posture["head"], (0.5 * pitch + 0.03 * slow, 0.2 * counter + 0.7 * turning, 0.0))
    for k in range(2):
        back = swing * (1 - 2 * k)
        posture["swing"][k] = ((15.0 * slow + 22.0 * fast) * back + 4 * slow + 17.0 * run) * _DEGREE
        posture["spread"][k] = (1.5 * slow + (7.0 + 3.0 * back) * run) * _DEGREE
        posture["elbows"][k] = (slow * (10.0 - 9.0 * back) + run * (85.0 - 13.0 * back)) * _DEGREE


@helper
def _standing(side: Record, step: Record, floor: float, pitch: float) -> Vec:
    flat = (step["place"][0], floor + side["ankle"][1], step["place"][1])
    return add(flat, rotate(about(Y, step["heading"]), rolled(side, pitch)))


@helper
def stance_foot(side: Record, step: Record, floor: float, time: float, foot: Record) -> None:
    """Roll a foot from heel to toe on its footstep."""
    rising = max(1.0 - (step["lifts"] - time) / step["rise"], 0.0) ** _PUSHING
    pitch = step["push"] * rising - step["strike"] * (
        1 - ease((time - step["lands"]) / step["roll"])
    )
    store(foot["ankle"], _standing(side, step, floor, pitch))
    foot["heading"], foot["pitch"] = step["heading"], pitch
    foot["toes"], foot["grounded"] = max(pitch, 0.0), 1.0


@helper
def swing_foot(
    side: Record, step: Record, following: Record, floor: float, time: float, foot: Record
) -> None:
    """Swing the foot to its next footstep, starting with its velocity at toe-off."""
    span = following["lands"] - step["lifts"]
    s = clamp((time - step["lifts"]) / span, 0.0, 1.0)
    progress, push, strike = ease(s), step["push"], following["strike"]
    spin = _PUSHING * push / step["rise"] * span * s * (1.0 - s) ** 3
    pitch = (
        push
        + spin
        - (push + strike) * progress
        + 1.1 * step["kick"] * (4 * s * (1 - s) ** 1.3) ** 2
    )
    start, end = _standing(side, step, floor, push), _standing(side, following, floor, -strike)
    pushed = sub(_standing(side, step, floor, push + 1e-4), start)
    way = swing_share(step, s)
    x, y, z = along(along(start, sub(end, start), way), pushed, spin * 1e4)
    arch = math.sin(math.pi * s)
    y += step["kick"] * 6.3 * s * (1.0 - s) ** 1.9 * ease(s / (0.25 + 0.12 * step["running"]))
    lowest = floor + side["ankle"][1] + rolled(side, pitch)[1]
    y = soft_max(
        y, lowest + step["clearance"] * arch * ease(s / 0.15), 1.5 * step["clearance"] * arch
    )
    store(foot["ankle"], (x, y, z))
    foot["heading"] = step["heading"] + (following["heading"] - step["heading"]) * progress
    foot["pitch"], foot["toes"] = pitch, (push + spin) * (1.0 - ease(s / 0.45))
    near = 0.09 - 0.03 * step["running"]
    foot["grounded"] = max(1.0 - ease(s / near), ease((s - 1.0) / near + 1.0))


@helper
def swing_share(step: Record, s: float) -> float:
    """Return the share of its way that a foot has gone after a share of its swing."""
    # It trails at first and brakes late, so that it does not reach far past its step.
    return float(ease(s) + (0.42 + 0.3 * step["running"]) * (s**3 * (4.0 - 3.0 * s) - ease(s)))
