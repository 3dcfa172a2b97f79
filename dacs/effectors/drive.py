"""What the effectors of posture share: a command, muscles, and a return to exactly zero.

A kernel calls `begin`, sets the goals, calls `finish`, and writes out the offsets.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cosim.arrays import Floats, Record, Records, record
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
from dacs.effectors.muscles import LONGEST_STEP, contract
from dacs.nodes.node import Inputs, NodeState, PostureEffector
from dacs.nodes.physique import physique_of
from dacs.nodes.tissue import share_of, widen
from dacs.nodes.view import View
from dacs.signals import strength_of

FADE, CLOSE = 1.0, 0.4  # the goal returns; then the rest of the offset is taken to zero [s]
PER_METRE = 3.0
"""Muscles work in radians. A shift counts as this many for each metre."""
_SUDDEN, _MOST_OWED = 300.0, 15.0  # the most that blows give a joint [rad/s², rad/s]; estimates


@dataclass(frozen=True)
class DrivenEffector(PostureEffector):
    """An effector with a degree of freedom for each pair of its muscles.

    Attributes:
        quickness: A factor on the natural frequency of its muscles.
        fade: The time in which its goal returns once it is let go [s].
    """

    quickness: ClassVar[float]
    fade: ClassVar[float] = FADE

    def create_state(self, rig: Rig) -> NodeState:
        """Start with no offset."""
        motion = np.zeros(len(rig), motion_record(len(self.muscles) // 2))
        motion["quickness"], motion["fade"] = self.quickness, self.fade
        return {"motion": motion, "body": physique_of(rig), "sites": rig.sites}


def drive_arguments(
    state: NodeState, view: View, inputs: Inputs, out: Records
) -> tuple[Records, Records, Records, Records, Floats, float, float, Records]:
    """Return the arguments that the kernel of every such effector begins with."""
    own = (state["motion"], state["body"], state["sites"])
    return *own, inputs.below, view.planned, view.time, view.dt, out


def motion_record(count: int) -> np.dtype[np.void]:
    """Return the state of some degrees of freedom, with the command that they obey."""
    return record(
        offset=count,
        velocity=count,
        goal=count,
        quickness=count,
        kick=count,  # what blows add to the velocity in this frame, between two times [s]
        kicked=2,
        owed=count,  # what is yet to be added of a blow that was too sudden [rad/s]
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
        needing=float,  # how fast that changes [1/s]
    )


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
        motion["intensity"] = command["intensity"]
        store(motion["away"], rotate(inverse(facing), way_away(command)))
        motion["site"] = motor["site"] = command["site"]
        motor["intensity"] = max(motor["intensity"], command["intensity"])
    return time


@helper
def way_away(command: Record) -> Vec:
    """Return a command's direction. Stimuli that nearly cancel leave it short: no clear way."""
    vector = vec(command["vector"])
    return scale(vector, 1.0 / max(norm(vector), 0.3 * command["intensity"]))


@helper
def struck(motion: Record, motor: Record, blow: Record, now: float, dt: float) -> None:
    """Note that a blow acts in this frame. Add what it does to `kick`."""
    end = widen(motion["kicked"], blow, now, dt)[1]
    if not motion["episode"]:
        motion["intensity"] *= kept(motion, now) * motor["claim"]
        motion["released"], motor["secondary"] = end, motor["secondary"] or not motor["claim"]
    motor["claim"] = 1.0


@helper
def kept(motion: Record, time: float) -> float:
    """Return how much of its goal a reaction still has."""
    return 1.0 - ease((time - motion["released"]) / motion["fade"])


@helper
def closed(since: float, dt: float) -> float:
    """Return how much of an offset a step leaves, a time [s] after its goal has returned."""
    return (1.0 - ease((since + dt) / CLOSE)) / max(1.0 - ease(since / CLOSE), 1e-12)


@helper
def softened(vector: Vec, most: float) -> Vec:
    """Return a vector that is about the same while it is short, and never longer than `most`."""
    size = max(norm(vector), 1e-9)
    return scale(vector, most * math.tanh(size / most) / size)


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
    steps = math.ceil((end - start) / LONGEST_STEP - 1e-9)
    offset, velocity = motion["offset"], motion["velocity"]
    for step in range(steps):
        dt = (end - start) / steps
        time = start + step * dt
        share = share_of(motion["kicked"], time, dt)
        left = closed(time - motion["released"] - motion["fade"], dt)
        for k in range(len(offset)):
            # Flesh spreads an impact over time, however short the frame that reports it.
            owed = motion["owed"][k] + share * motion["kick"][k]
            given = clamp(owed, -_SUDDEN * dt, _SUDDEN * dt)
            motion["owed"][k] = clamp(owed - given, -_MOST_OWED, _MOST_OWED)
            velocity[k] = left * (velocity[k] + given)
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
