"""The state machine of a reaction, which all stock effectors share.

A command starts a reaction and holds it. After release the goal fades, and the remaining offset is
then blended to exactly zero. The motor record receives the data for events.
"""

import math
from typing import Any

import numpy as np

from cosim.arrays import Record, Records, record
from cosim.body.scalar import Vec, ease, norm, scale, vec
from cosim.jit import helper

FADE, CLOSE = 1.0, 0.4  # durations of the goal's fade, then of the blend to zero [s]


def reaction_state(size: int, freedoms: int, fade: float, **more: Any) -> Records:
    """Return the (A,) records of some degrees of freedom at rest, with any further fields."""
    fields = record(
        offset=freedoms,
        velocity=freedoms,
        goal=freedoms,
        fade=float,  # [s]
        heard=float,  # the time of the last command [s]
        episode=int,  # of that command
        intensity=float,
        away=3,  # the escape direction, in a body-fixed frame
        site=int,
        began=float,  # [s]
        released=float,  # [s]; infinite while it is held
        **more,
    )
    state = np.zeros(size, fields)
    state["fade"] = fade
    return state


@helper
def report_start(motor: Record, command: Record, time: float) -> None:
    """Note in a motor record that a command has started a reaction at a time [s]."""
    motor["claim"], motor["time"], motor["lag"] = 1.0, time, command["lag"]
    motor["intensity"], motor["secondary"] = 0.0, 0
    motor["episode"] += 1


@helper
def apply_command(motion: Record, command: Record, motor: Record, time: float) -> bool:
    """Apply a command that starts, updates or ends a reaction. Return whether it starts one."""
    is_new = command["episode"] != 0 and command["episode"] != motion["episode"]
    if is_new:
        motion["began"], motion["released"], motion["intensity"] = time, math.inf, 0.0
        report_start(motor, command, time)
    motion["heard"], motion["episode"] = command["time"], command["episode"]
    if not command["episode"]:
        motion["released"] = min(motion["released"], time)
    elif command["intensity"] > 0.0:
        motion["intensity"] = command["intensity"]
        motion["site"] = motor["site"] = command["site"]
        motor["intensity"] = max(motor["intensity"], command["intensity"])
    return bool(is_new)


@helper
def escape_direction(command: Record) -> Vec:
    """Return a command's escape direction. It is shorter than 1 if stimuli nearly cancel."""
    vector = vec(command["vector"])
    return scale(vector, 1.0 / max(norm(vector), 0.3 * command["intensity"]))


@helper
def fade_weight(motion: Record, time: float) -> float:
    """Return the goal's fade-out weight at a time [s]."""
    return 1.0 - ease((time - motion["released"]) / motion["fade"])


@helper
def decay_factor(motion: Record, time: float, dt: float) -> float:
    """Return a time step's decay factor on the offset. It is 1 until the goal has faded."""
    since = time - motion["released"] - motion["fade"]
    return (1.0 - ease((since + dt) / CLOSE)) / max(1.0 - ease(since / CLOSE), 1e-12)


@helper
def is_over(motion: Record, time: float) -> bool:
    """Return whether the offset has returned to zero by a time [s]."""
    return bool(time >= motion["released"] + motion["fade"] + CLOSE)


@helper
def come_to_rest(motion: Record, motor: Record) -> None:
    """End a reaction that is over, so that the plan is left exactly as it is."""
    motor["claim"] = motion["intensity"] = 0.0
    motor["activations"][:] = motion["offset"][:] = motion["velocity"][:] = 0.0
