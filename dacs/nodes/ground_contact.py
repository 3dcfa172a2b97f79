"""Foot contact detection: classifies planned feet as stance or swing by height and speed.

The floor height is inferred from where the lower foot comes to rest. All thresholds are estimates.
"""

from cosim.arrays import Floats, Record, Records, record
from cosim.body.scalar import dot, ease, level, norm, store, sub, unit, vec
from cosim.jit import helper
from dacs.nodes.physique import LEFT_FOOT, RIGHT_FOOT, ends_of

GRAZING = 0.012
"""A foot that is no higher than this touches the floor [m]."""
_STILL, _SWINGING = 0.35, 0.9  # a foot's speed [m/s]
_WALKING = 0.45  # how long after a swing a body still counts as walking [s]
_FALL, _RISE, _FORGETTING = 0.1, 0.3, 2.0  # floor tracking and decay time constants [s]

GROUND_CONTACT = record(
    seen=int,  # 1 after the first frame
    points=(4, 3),  # the heels and toes in the last frame
    floor=float,  # [m]
    heights=2,  # of each foot's lower end above that [m]
    descents=2,  # downward speed of each foot [m/s]
    speeds=2,  # of each foot's slower end [m/s]
    ways=(2, 3),  # each foot's horizontal direction of travel
    leads=2,  # how far each is ahead of the other in that direction [m]
    stride=float,  # decaying peak of the leads [m]
    highest=2,  # decaying peak of each foot's height [m]
    walking=float,  # time left until the body no longer counts as walking [s]
)


@helper
def watch_feet(feet: Record, sites: Records, world: Floats, dt: float) -> None:
    """Update one avatar's foot contact state from its planned (J, 7) world pose."""
    swung = (swinging(feet, 0), swinging(feet, 1))
    for k in range(2):
        heel, toe = ends_of(sites[(LEFT_FOOT, RIGHT_FOOT)[k]], world)
        before, seen = feet["points"][2 * k : 2 * k + 2], feet["seen"] / dt
        moved = min(norm(sub(heel, vec(before[0]))), norm(sub(toe, vec(before[1]))))
        feet["speeds"][k], feet["heights"][k] = moved * seen, min(heel[1], toe[1])
        feet["descents"][k] = (min(before[0, 1], before[1, 1]) - feet["heights"][k]) * seen
        way, other = unit(level(sub(heel, vec(before[0])))), vec(feet["points"][2 - 2 * k])
        feet["leads"][k] = dot(sub(heel, other), way)
        store(feet["ways"][k], way)
        store(before[0], heel)
        store(before[1], toe)
    lower = int(feet["heights"][1] < feet["heights"][0])
    above = feet["heights"][lower] - feet["floor"]
    rate = 1.0 / _FALL if above < 0.0 else (1.0 - swinging(feet, lower)) / _RISE
    feet["floor"] += above * (min(rate * dt, 1.0) if feet["seen"] else 1.0)
    feet["walking"] = max(feet["walking"] - dt, 0.0)
    kept = 1.0 - dt / _FORGETTING
    feet["stride"] = max(abs(feet["leads"][0]), abs(feet["leads"][1]), kept * feet["stride"])
    for k in range(2):
        feet["heights"][k] = max(feet["heights"][k] - feet["floor"], 0.0)
        feet["highest"][k] = max(feet["heights"][k], kept * feet["highest"][k])
        # Require two swing frames: the whole plan jumps for one frame after a stagger.
        if min(swinging(feet, k), swung[k]) > 0.5:
            feet["walking"] = _WALKING
    feet["seen"] = 1


@helper
def swinging(feet: Record, foot: int) -> float:
    """Return the confidence, from 0 to 1, that a foot is in swing, judged by its speed."""
    return ease((feet["speeds"][foot] - _STILL) / (_SWINGING - _STILL))


@helper
def is_planted(feet: Record, foot: int) -> bool:
    """Return whether a foot can bear weight: it is on the floor, or rests on something else."""
    return bool(feet["heights"][foot] <= GRAZING or swinging(feet, foot) < 0.5)


@helper
def time_to_land(height: float, descent: float) -> float:
    """Return a cautious estimate of the time to touchdown [s]. A rising foot may reverse."""
    return max(height - GRAZING, 0.0) / max(descent, 0.4)
