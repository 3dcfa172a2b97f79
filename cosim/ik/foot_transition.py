"""Foot placement during a transition between motions. Times and heights are estimates.

A foot's offset from the new motion is held during stance, and removed in its next swing. If no
swing comes in time, the foot takes a corrective step.
"""

import math

from cosim.arrays import Floats, Record, Records, record
from cosim.body.scalar import (
    add,
    along,
    clamp,
    ease,
    mul,
    norm,
    origin,
    quat,
    scale,
    store,
    sub,
    vec,
)
from cosim.ik.offset_decay import GAP, MOMENTUM, measure_offset, remaining_turn, velocity_decay
from cosim.jit import helper

STANDING = 0.45
"""An ankle that is slower than this counts as planted [m/s]."""
_STEP, _LIFT, _NO_WAY = 0.4, 0.06, 0.01  # a step's longest time [s], height and least length [m]
FOOT = record(
    gap=GAP,
    steps_at=float,  # when its step begins, and by when it is over [s]
    lands_at=float,
    last=3,  # its position in the new motion one frame ago
    ground=float,  # the height of the lowest ankle at the start
)


@helper
def plan_steps(feet: Records, ankles: Floats, dt: float, window: float) -> None:
    """Fill two FOOT records from (2, 4, 7) each ankle in two old frames and two new ones."""
    for k in range(2):
        own, other = ankles[k], ankles[1 - k]
        measure_offset(own, dt, feet[k]["gap"])
        store(feet[k]["last"], sub(origin(own[2]), sub(origin(own[3]), origin(own[2]))))
        feet[k]["ground"] = min(own[1, 5], own[2, 5], other[1, 5], other[2, 5])
    first = 0 if _way(feet[0]) >= _way(feet[1]) else 1
    # If both must step, they share the time, and the one with the longer step goes first.
    both = _way(feet[1 - first]) > _NO_WAY
    step = min(_STEP, 0.55 * window if both else window)
    for k in range(2):
        feet[k]["lands_at"] = window
        feet[k]["steps_at"] = max(window - (2.0 * step if both and k == first else step), 0.0)
        if norm(sub(origin(ankles[k, 1]), origin(ankles[k, 0]))) > STANDING * dt:
            feet[k]["steps_at"] = 0.0
        elif both and k == first:
            feet[k]["lands_at"] = feet[k]["steps_at"] + step


@helper
def move_foot(foot: Record, ankle: Floats, elapsed: float, dt: float, size: float) -> None:
    """Replace the new motion's (7,) ankle by its IK goal. `size` is 1 for an adult body."""
    place, gap = origin(ankle), foot["gap"]
    if norm(sub(place, vec(foot["last"]))) > STANDING * dt:
        foot["steps_at"] = min(foot["steps_at"], elapsed)
    store(foot["last"], place)
    step = min(_STEP, foot["lands_at"] - foot["steps_at"])
    progress = clamp((elapsed - foot["steps_at"]) / step, 0.0, 1.0)
    swinging = foot["steps_at"] == 0.0
    carried = velocity_decay(elapsed, min(step, MOMENTUM if swinging else 0.1))
    # The foot lifts before it moves horizontally, and arrives before it lands.
    left, across = 1.0 - ease(progress), 1.0 - ease((progress - 0.17) / 0.67)
    x, y, z = along(scale(vec(gap[0, 3:]), across), vec(gap[1, 3:]), carried)
    y += gap[0, 4] * (left - across)
    way = _way(foot) + (0.1 * step * math.hypot(gap[1, 3], gap[1, 5]) if swinging else 0.0)
    # Near full extension, knee angle goes with the square root of the lift, so ease it twice.
    lift = (
        _LIFT * ease(way / 0.08) * ease(ease(progress / 0.4)) * ease(ease((1.0 - progress) / 0.45))
    )
    # A foot that is already in the air is lifted less.
    y += size * lift / (1.0 + (max(place[1] + y - foot["ground"], 0.0) / (2.0 * size * _LIFT)) ** 2)
    store(ankle, mul(remaining_turn(gap, left, carried), quat(ankle)) + add(place, (x, y, z)))


@helper
def _way(foot: Record) -> float:
    return math.hypot(foot["gap"][0, 3], foot["gap"][0, 5])
