"""Changes a foot's offset only during swing, to avoid foot sliding. Sizes are estimates."""

from cosim.arrays import Floats, Record, record
from cosim.body.scalar import ZERO, Vec, along, dot, ease, norm, store, sub, vec
from cosim.jit import helper
from dacs.effectors.smoothing import pursue, pursue_value
from dacs.nodes.ground_contact import time_to_land

HOVER = 0.035
"""How high a foot is raised to be moved [m]."""
_HARDEST, _RAISING = 50.0, 12.0  # horizontal and vertical acceleration limits [m/s²]
_THERE, _CREEP = 0.004, 0.03  # an error this small [m] may slide on the ground, at this speed [m/s]
_PASSING = 0.3  # a swing foot heads for its target from this far behind the other [m]
_LONGEST_STRIDE = 1.25  # from heel to heel [leg lengths]
_SPARE = 0.04  # any stride has this much reach left [m]

SWING_FOOT = record(
    velocity=3,  # of its offset along the floor [m/s]
    hover=float,  # how far it is raised for that [m], and how fast [m/s]
    rising=float,
)


@helper
def carry_foot(
    foot: Record,
    place: Floats,
    goal: Vec,
    air: tuple[float, float],
    fastest: float,
    hover: float,
    dt: float,
) -> None:
    """Step a foot's offset toward a goal, slowly enough to have stopped when the foot lands.

    Args:
        foot: Its SWING_FOOT record.
        place: (3,) its offset along the floor [m]. Updated.
        goal: The offset to reach [m].
        air: Its height [m] and how fast that falls [m/s], without the hover.
        fastest: A limit on its speed [m/s].
        hover: How far it may be raised while it is away from the goal [m].
        dt: The step [s].
    """
    far = norm(sub(goal, vec(place))) > _THERE
    foot["hover"], foot["rising"] = pursue_value(
        foot["hover"], foot["rising"], hover * far, _RAISING, dt
    )
    left = time_to_land(air[0] + foot["hover"], air[1] - foot["rising"])
    fastest = max(min(fastest, 0.5 * _HARDEST * left), 0.0 if far else _CREEP)
    after, velocity = pursue(vec(place), vec(foot["velocity"]), goal, fastest, _HARDEST, dt)
    store(place, after)
    store(foot["velocity"], velocity)


@helper
def in_stride(ground: Record, foot: int, hips: Vec, target: Vec, leg: float) -> Vec:
    """Clamp a swing foot's target offset to what the leg can reach from the pelvis offset."""
    way, forward = sub(target, hips), vec(ground["ways"][foot])
    if norm(way) <= _SPARE:
        return target
    spare = max(0.5 * (_LONGEST_STRIDE * leg - ground["stride"]), _SPARE)
    way = along(way, forward, -max(dot(way, forward) - spare, 0.0))
    # A trailing leg is stretched already, so its foot only keeps up with the hips.
    return along(hips, way, ease(ground["leads"][foot] / _PASSING + 1.0))


@helper
def is_down(foot: Record) -> bool:
    """Return whether a foot is neither raised nor moving."""
    return bool(foot["hover"] == 0.0 and foot["rising"] == 0.0 and vec(foot["velocity"]) == ZERO)
