"""Starts a step when the locomotion network stalls in double support.

From rest either foot could step, at any time, so the network often predicts the mean: no step.
"""

import math

from cosim.arrays import Floats, Record, Records
from cosim.body.scalar import clamp, ease
from cosim.gait import state as s
from cosim.jit import helper, kernel

LINGERING, _STEP = 7, 12  # [states]
_GOING, _DOWN = 0.15, 0.35  # the least commanded speed [m/s], and the least contact for stance
_LEAD, _FARTHEST, _LIFT, _NARROWEST = 0.3, 0.28, 0.045, 0.13  # [s], and [m]
_FEET = s.FEET.start
_SPEEDS = s.VELOCITIES.start
_SOLES = s.SOLES.start
_CONTACTS = s.CONTACTS.start


@kernel
def initiate_step(gaits: Records, commands: Floats, stance: Floats, states: Floats) -> None:
    """Override the feet in the network's (R, SIZE) next states when it stalls; never the root."""
    for row in range(len(gaits)):
        gait, command, new = gaits[row], commands[row], states[row]
        heading = gait["trail"][-1, 2]
        cosine, sine, turn = math.cos(heading), math.sin(heading), command[2] - heading
        x, z = command[0] * cosine - command[1] * sine, command[0] * sine + command[1] * cosine
        if gait["lingered"] < LINGERING:
            stands = min(new[_CONTACTS], new[_CONTACTS + 1]) > _DOWN
            goes = math.hypot(x, z) + 0.4 * abs(turn) > _GOING
            gait["lingered"] = (gait["lingered"] + 1) * (stands and goes)
            gait["urged"] = command[3] < 0.0
        else:
            _step(gait, (x, z, turn), stance, new)
            gait["lingered"] = (gait["lingered"] + 1) % (LINGERING + _STEP)


@helper
def _step(gait: Record, wish: tuple[float, float, float], stance: Floats, new: Floats) -> None:
    old, side, done = gait["state"], gait["urged"], gait["lingered"] - LINGERING
    before, now = done / _STEP, (done + 1) / _STEP
    share, air = (ease(now) - ease(before)) / (1.0 - ease(before)), math.sin(math.pi * now)
    own, other, outward = _FEET + 3 * side, _FEET + 3 * (1 - side), 1 - 2 * side
    x = stance[own] + clamp(0.5 * (wish[0] + new[0]) * _LEAD, -_FARTHEST, _FARTHEST)
    x = new[other] + outward * max(outward * (x - new[other]), _NARROWEST)
    z = stance[own + 2] + clamp(0.5 * (wish[1] + new[1]) * _LEAD, -_FARTHEST, _FARTHEST)
    for k, goal, drift in ((0, x, new[0]), (2, z, new[1])):
        # The foot starts fixed to the floor, so subtract the root's motion.
        rest = old[own + k] - (1.0 - ease(2.0 * now)) * drift / s.RATE
        new[own + k] = rest + share * (goal - rest)
        new[_SPEEDS + 3 * side + k] = (new[own + k] - old[own + k]) * s.RATE + drift
    new[own + 1] = _LIFT * air
    new[_SPEEDS + 3 * side + 1] = (new[own + 1] - old[own + 1]) * s.RATE
    sole = _SOLES + side
    new[sole] = old[sole] + share * (stance[sole] + clamp(0.4 * wish[2], -0.4, 0.4) - old[sole])
    new[_CONTACTS + side], new[_CONTACTS + 1 - side] = max(1.0 - 3.0 * air, 0.0), 1.0
    new[other + 1] = 0.0
