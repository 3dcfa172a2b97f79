"""What the effectors of posture share: a command, muscles, and a return to exactly zero.

A kernel calls `begin`, sets the goals, calls `finish`, and writes out the offsets.
"""

import math

import numpy as np

from cosim.arrays import Floats, Record, record
from cosim.body.rig import Rig
from cosim.body.scalar import (
    Quat,
    Vec,
    clamp,
    ease,
    inverse,
    norm,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
    vec,
)
from cosim.jit import helper
from dacs.effectors.muscles import contract
from dacs.nodes.node import NodeState
from dacs.nodes.physique import physique_of
from dacs.signals import strength_of

FADE, CLOSE = 1.0, 0.4  # the goal returns; then the rest of the offset is taken to zero [s]
PER_METRE = 3.0
"""Muscles work in radians. A shift counts as this many for each metre."""
_STEP = 1 / 240  # at most [s]


def drive_state(
    rig: Rig, muscles: tuple[str, ...], quickness: float, fade: float = FADE
) -> NodeState:
    """Return an effector's state, with a degree of freedom for each pair of muscles."""
    count = len(muscles) // 2
    motion = record(
        offset=count,
        velocity=count,
        goal=count,
        quickness=count,
        kick=count,  # what blows add to the velocity in this frame, between two times [s]
        kicked=2,
        fade=float,  # [s]
        heard=float,  # the time of the last command [s]
        episode=int,
        intensity=float,
        away=3,  # its direction, as the body sees it
        site=int,
        began=float,  # [s]
        released=float,  # [s]; infinite while it is held
        brace=float,
        support=float,  # how much weight a leg takes, and how badly the plan needs it
        needed=float,
    )
    state = {"motion": np.zeros(len(rig), motion), "body": physique_of(rig), "sites": rig.sites}
    state["motion"]["quickness"], state["motion"]["fade"] = quickness, fade
    return state


@helper
def begin(
    motion: Record, command: Record, motor: Record, facing: Quat, now: float, dt: float
) -> float:
    """Obey a command from when it arrived, which is between frames, and return that time [s]."""
    if command["time"] == motion["heard"] and command["episode"] == motion["episode"]:
        return now - dt
    time = clamp(command["time"], now - dt, now)
    if motor["claim"]:
        _contract(motion, motor, now - dt, time)
    if command["episode"] and command["episode"] != motion["episode"]:
        motion["began"], motion["released"], motion["intensity"] = time, math.inf, 0.0
        motor["claim"], motor["time"], motor["lag"] = 1.0, time, command["lag"]
        motor["intensity"], motor["secondary"] = 0.0, 0
        motor["episode"] += 1
    motion["heard"], motion["episode"] = command["time"], command["episode"]
    if not command["episode"]:
        motion["released"] = min(motion["released"], time)
    elif command["intensity"] > 0.0:
        vector, motion["intensity"] = vec(command["vector"]), command["intensity"]
        away = scale(vector, 1.0 / max(norm(vector), 0.3 * command["intensity"]))
        store(motion["away"], rotate(inverse(facing), away))
        motion["site"] = motor["site"] = command["site"]
        motor["intensity"] = max(motor["intensity"], command["intensity"])
    return time


@helper
def struck(motion: Record, motor: Record, blow: Record, now: float, dt: float) -> None:
    """Note that a blow acts in this frame. Add what it does to `kick`."""
    start, end, times = max(blow["start"], now - dt), min(blow["end"], now), motion["kicked"]
    if times[1] > times[0]:
        start, end = min(start, times[0]), max(end, times[1])
    times[0], times[1] = start, end
    if not motion["episode"]:
        motion["intensity"] *= kept(motion, now) * motor["claim"]
        motion["released"], motor["secondary"] = end, motor["secondary"] or not motor["claim"]
    motor["claim"] = 1.0


@helper
def kept(motion: Record, time: float) -> float:
    """Return how much of its goal a reaction still has."""
    return 1.0 - ease((time - motion["released"]) / motion["fade"])


@helper
def finish(motion: Record, motor: Record, start: float, now: float) -> None:
    """Fade the goals that were set, and move toward them."""
    share = kept(motion, 0.5 * (start + now))
    for k in range(len(motion["goal"])):
        motion["goal"][k] *= share
    motion["brace"] = strength_of(motion["intensity"]) * share
    _contract(motion, motor, start, now)
    motion["kick"][:], motion["kicked"][:] = 0.0, 0.0
    if now >= motion["released"] + motion["fade"] + CLOSE:
        motor["claim"] = motion["intensity"] = motion["brace"] = 0.0
        motor["activations"][:] = motion["offset"][:] = motion["velocity"][:] = 0.0


@helper
def send_hand(
    motor: Record, side: int, joint: int, world: Floats, point: Vec, weight: float
) -> None:
    """Give a wrist a goal in the world, which goes along with a joint."""
    own = rotate(inverse(quat(world[joint])), sub(point, origin(world[joint])))
    store(motor["hands"][side], (*own, float(joint), clamp(weight, 0.0, 1.0)))


@helper
def _contract(motion: Record, motor: Record, start: float, end: float) -> None:
    steps, offset, velocity = (
        math.ceil((end - start) / _STEP - 1e-9),
        motion["offset"],
        motion["velocity"],
    )
    for step in range(steps):
        dt, (first, last) = (end - start) / steps, (motion["kicked"][0], motion["kicked"][1])
        time = start + step * dt
        share = max(min(last, time + dt) - max(first, time), 0.0) / max(last - first, 1e-9)
        closing = time - motion["released"] - motion["fade"]
        left = (1.0 - ease((closing + dt) / CLOSE)) / max(1.0 - ease(closing / CLOSE), 1e-12)
        for k in range(len(offset)):
            velocity[k] = left * (velocity[k] + share * motion["kick"][k])
            offset[k] *= left
        contract(
            motion["goal"],
            motion["brace"],
            motion["quickness"],
            motor["activations"],
            offset,
            velocity,
            dt,
        )
