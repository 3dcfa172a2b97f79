"""The base of the effectors whose degrees of freedom follow a goal through a pair of muscles.

A kernel calls `begin`, sets the goals, calls `finish`, and writes out the offsets.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from cosim.arrays import Floats, Record, Records
from cosim.body.rig import Rig
from cosim.body.scalar import (
    Quat,
    Vec,
    clamp,
    inverse,
    norm,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
)
from cosim.jit import helper
from dacs.effectors.muscles import LONGEST_STEP, contract
from dacs.effectors.reaction import (
    FADE,
    closed,
    come_to_rest,
    is_over,
    kept,
    obey,
    reaction_state,
    way_away,
)
from dacs.nodes.node import Inputs, NodeState, PostureEffector
from dacs.nodes.physique import physique_of
from dacs.nodes.tissue import share_of, widen
from dacs.nodes.view import View
from dacs.signals import strength_of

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
        return driven_state(rig, len(self.muscles) // 2, self.quickness, self.fade)


def drive_arguments(
    state: NodeState, view: View, inputs: Inputs, out: Records
) -> tuple[Records, Records, Records, Records, Floats, float, float, Records]:
    """Return the arguments that the kernel of every such effector begins with."""
    own = (state["motion"], state["body"], state["sites"])
    return *own, inputs.below, view.planned, view.time, view.dt, out


def driven_state(rig: Rig, freedoms: int, quickness: float, fade: float) -> NodeState:
    """Return the state of such an effector at rest."""
    motion = reaction_state(
        len(rig),
        freedoms,
        fade,
        quickness=freedoms,
        kick=freedoms,  # what blows add to the velocity in this frame, between two times [s]
        kicked=2,
        owed=freedoms,  # what is yet to be added of a blow that was too sudden [rad/s]
        brace=float,
        support=float,  # how much weight a leg takes, and how badly the plan needs it
        needed=float,
        needing=float,  # how fast that changes [1/s]
    )
    motion["quickness"] = quickness
    return {"motion": motion, "body": physique_of(rig), "sites": rig.sites}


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
    obey(motion, command, motor, time)
    if command["episode"] and command["intensity"] > 0.0:
        store(motion["away"], rotate(inverse(facing), way_away(command)))
    return time


@helper
def struck(motion: Record, motor: Record, blow: Record, now: float, dt: float) -> None:
    """Note that a blow acts in this frame. Add what it does to `kick`."""
    end = widen(motion["kicked"], blow, now, dt)[1]
    if not motion["episode"]:
        motion["intensity"] *= kept(motion, now) * motor["claim"]
        motion["released"], motor["secondary"] = end, motor["secondary"] or not motor["claim"]
    motor["claim"] = 1.0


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
    if is_over(motion, now):
        come_to_rest(motion, motor)
        motion["brace"] = 0.0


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
        left = closed(motion, time, dt)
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
