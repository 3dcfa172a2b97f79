"""Keeps a hand that rests on a thigh attached while the leg moves. Sizes are estimates."""

from cosim.arrays import Floats, Record, Records, record
from cosim.body.scalar import along, clamp, dot, ease, norm, origin, sub, unit
from cosim.jit import helper
from dacs.channels import busy_arm
from dacs.effectors.drive import send_hand
from dacs.effectors.smoothing import pursue_value
from dacs.nodes.physique import FIRST_LEG, LEFT_HAND, RIGHT_HAND, ends_of, middle_of

_TOUCHING, _APART = 0.04, 0.08  # skin-to-skin distances between the capsules [m]
# A hand slides toward the knee by this share of the foot's lift, or the belly would trap the arm.
_SLID = 0.4
_TAKING = 800.0  # the acceleration limit of a hand's IK weight [1/s²]

RESTING = record(weights=2, rates=2)


@helper
def ride_thigh(
    hands: Record,
    motor: Record,
    command: Record,
    body: Record,
    sites: Records,
    world: Floats,
    side: int,
    moving: bool,
    dt: float,
) -> bool:
    """Pin free hands to their planned spot on a thigh, and return whether any has an IK target.

    Args:
        hands: The leg's RESTING record.
        motor: Its motor record.
        command: The command from its analyzer.
        body: The avatar's physique.
        sites: Its sites.
        world: Its planned (J, 7) world pose.
        side: 0 for the left leg, and 1 for the right.
        moving: Whether the leg is in a reaction that the hands should follow.
        dt: The frame's length [s].
    """
    held, lift = False, motor["feet"][side, 1]
    thigh = unit(sub(origin(world[body["knee"][side]]), origin(world[body["hip"][side]])))
    for k in range(2):
        rests = _rests(sites[(LEFT_HAND, RIGHT_HAND)[k]], sites[FIRST_LEG + 3 * side], world)
        goal = rests * moving * (1.0 - busy_arm(command, k))
        weight, rate = pursue_value(hands["weights"][k], hands["rates"][k], goal, _TAKING, dt)
        hands["weights"][k], hands["rates"][k] = weight, rate
        wrist = along(origin(world[body["wrist"][k]]), thigh, _SLID * lift)
        send_hand(motor, k, body["hip"][side], world, wrist, weight)
        held |= weight != 0.0 or rate != 0.0
    return held


@helper
def _rests(hand: Record, thigh: Record, world: Floats) -> float:
    """Return the confidence, from 0 to 1, that a hand rests on top of a thigh or its knee."""
    (start, end), palm = ends_of(thigh, world), middle_of(hand, world)
    bone, radius = sub(end, start), thigh["segment"]["radius"]
    # A site ends one radius short of the knee.
    share = clamp(dot(sub(palm, start), bone) / dot(bone, bone), 0.0, 1.0 + radius / norm(bone))
    way = sub(palm, along(start, bone, share))
    gap = norm(way) - radius - hand["segment"]["radius"]
    return ease((_APART - gap) / (_APART - _TOUCHING)) * ease((unit(way)[1] - 0.3) / 0.2)
