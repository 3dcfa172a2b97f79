"""The base class of effectors that drive each degree of freedom with a muscle pair.

A kernel calls `begin`, sets the goals, calls `finish`, and writes out the offsets.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cosim.arrays import Floats, Record, Records
from cosim.body.arm import DOWN
from cosim.body.rig import Rig
from cosim.body.scalar import (
    Quat,
    Vec,
    Y,
    about,
    arc,
    clamp,
    inverse,
    mul,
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
    apply_command,
    come_to_rest,
    decay_factor,
    escape_direction,
    fade_weight,
    is_over,
    reaction_state,
)
from dacs.nodes.node import Inputs, NodeState, PostureEffector
from dacs.nodes.physique import physique_of
from dacs.nodes.tissue import share_of, widen
from dacs.nodes.view import View
from dacs.signals import strength_of

PER_METRE = 3.0
"""The muscle model works in radians. This converts a translation to them [rad/m]."""
_SUDDEN, _MOST_OWED = 300.0, 15.0  # limits on impacts at a joint [rad/s², rad/s]; estimates


@dataclass(frozen=True)
class DrivenEffector(PostureEffector):
    """An effector with a degree of freedom for each pair of its muscles.

    Attributes:
        quickness: A factor on the natural frequency of its muscles.
        fade: The time for the goal to return to zero after release [s].
    """

    quickness: ClassVar[float]
    fade: ClassVar[float] = FADE

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with zero offset."""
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
        kick=freedoms,  # velocity change from impacts in this frame, and their interval [s]
        kicked=2,
        owed=freedoms,  # velocity change deferred by the acceleration limit [rad/s]
        brace=float,
        support=float,  # how much weight a leg takes, and how much the plan depends on it
        needed=float,
        needing=float,  # how fast that changes [1/s]
    )
    motion["quickness"] = quickness
    return {
        "motion": motion,
        "body": physique_of(rig),
        "sites": rig.sites,
        "silent": np.zeros(1, np.int64),
    }


@helper
def begin(
    motion: Record, command: Record, motor: Record, facing: Quat, now: float, dt: float
) -> float:
    """Apply a command at its arrival time, which is between frames, and return that time [s]."""
    if command["time"] == motion["heard"] and command["episode"] == motion["episode"]:
        return now - dt
    time = clamp(command["time"], now - dt, now)
    if motor["claim"]:
        _contract(motion, motor, now - dt, time)
    apply_command(motion, command, motor, time)
    if command["episode"] and command["intensity"] > 0.0:
        store(motion["away"], rotate(inverse(facing), escape_direction(command)))
    return time


@helper
def struck(motion: Record, motor: Record, blow: Record, now: float, dt: float) -> None:
    """Register an impact in this frame. The caller adds its velocity change to `kick`."""
    end = widen(motion["kicked"], blow, now, dt)[1]
    if not motion["episode"]:
        motion["intensity"] *= fade_weight(motion, now) * motor["claim"]
        motion["released"], motor["secondary"] = end, motor["secondary"] or not motor["claim"]
    motor["claim"] = 1.0


@helper
def softened(vector: Vec, most: float) -> Vec:
    """Soft-clamp a vector's length to `most`, using tanh."""
    size = max(norm(vector), 1e-9)
    return scale(vector, most * math.tanh(size / most) / size)


@helper
def finish(motion: Record, motor: Record, start: float, now: float) -> None:
    """Apply the fade to the goals, and integrate the muscles to the end of the frame."""
    share = fade_weight(motion, 0.5 * (start + now))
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
    """Set a wrist's IK target from a world-space point, stored relative to a joint."""
    own = rotate(inverse(quat(world[joint])), sub(point, origin(world[joint])))
    store(motor["hands"][side], (*own, float(joint), clamp(weight, 0.0, 1.0)))


@helper
def turn_hand(motor: Record, side: int, world: Floats, fingers: Vec, palm: Vec) -> None:
    """Orient a hand that `send_hand` has sent, by where its fingers point and its palm faces."""
    hand, pointing = motor["hands"][side], arc(DOWN, fingers)
    x, _, z = rotate(inverse(pointing), scale(palm, 2.0 * side - 1.0))
    frame = mul(pointing, about(Y, math.atan2(-z, x)))
    store(motor["palms"][side], mul(inverse(quat(world[int(hand[3])])), frame))
    hand[5] = hand[4]


@helper
def _contract(motion: Record, motor: Record, start: float, end: float) -> None:
    steps = math.ceil((end - start) / LONGEST_STEP - 1e-9)
    offset, velocity = motion["offset"], motion["velocity"]
    for step in range(steps):
        dt = (end - start) / steps
        time = start + step * dt
        share = share_of(motion["kicked"], time, dt)
        left = decay_factor(motion, time, dt)
        for k in range(len(offset)):
            # Limit the acceleration: soft tissue spreads an impact over time at any frame rate.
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
