"""Analytic two-bone IK for an arm or a leg, in world space.

The distance to the target fixes the flexion. Its direction fixes all but one degree of freedom of
the upper bone: the *swivel* about the line to the target (Tolani, Goswami and Badler, 2000). Swivel
is measured from the limb's home frame, rotated to the target by the shortest arc. That is
continuous everywhere except opposite the home direction, where no limb can point.
"""

import math
from typing import NamedTuple

from cosim.arrays import Floats, Ints, Record
from cosim.body.arm import DOWN
from cosim.body.scalar import (
    IDENTITY,
    Quat,
    Vec,
    X,
    about,
    add,
    along,
    clamp,
    dot,
    inverse,
    mul,
    norm,
    normalised,
    origin,
    quat,
    rotate,
    scale,
    slerp,
    store,
    sub,
    twist,
    twist_about,
    unit,
    unit_arc,
)
from cosim.jit import helper

_MOST_YIELD = 0.4  # the largest swivel change that relieves the wrist's limits [rad]


class Shape(NamedTuple):
    """The current geometry of a limb."""

    start: Vec  # of the upper bone, in the world
    space: Quat  # limb space, in the world
    upper: Quat  # the anatomical frames of the upper bone and of the hand or foot, in the world
    end: Quat
    first: Vec  # the two bones, in the upper one's frame [m]
    second: Vec
    reach: Vec  # from `start` to wrist or ankle, in the world [m]
    length: float  # of both bones [m]


class Aim(NamedTuple):
    """The line from a limb's root joint to its target."""

    axis: Vec  # its direction in limb space
    distance: float  # [m]
    frame: Quat  # with -Y along it and no swivel, in the world


@helper
def read_shape(limb: Record, world: Floats) -> Shape:
    """Measure a limb in one avatar's (J, 7) world pose."""
    start, middle = origin(world[limb["root"]]), origin(world[limb["middle"]])
    end = origin(world[limb["end"]])
    upper = mul(quat(world[limb["root"]]), quat(limb["upper_frame"]))
    back = inverse(upper)
    first, second = rotate(back, sub(middle, start)), rotate(back, sub(end, middle))
    space = mul(quat(world[limb["base"]]), quat(limb["home"]))
    turned = mul(quat(world[limb["tip"]]), quat(limb["end_frame"]))
    length = norm(first) + norm(second)
    return Shape(start, space, upper, turned, first, second, sub(end, start), length)


@helper
def aim_along(shape: Shape, reach: Vec) -> Aim:
    """Describe the line along a world vector."""
    distance = norm(reach)
    axis = rotate(inverse(shape.space), scale(reach, 1.0 / distance)) if distance > 1e-12 else DOWN
    return Aim(axis, distance, mul(shape.space, unit_arc(DOWN, axis)))


@helper
def swivel_of(shape: Shape, aim: Aim) -> float:
    """Return the limb's swivel [rad] about its own line."""
    line = mul(shape.upper, unit_arc(DOWN, unit(add(shape.first, shape.second))))
    return -twist(mul(inverse(aim.frame), line))


@helper
def bend_limb(
    limb: Record,
    parents: Ints,
    local: Floats,
    world: Floats,
    shape: Shape,
    aim: Aim,
    swivel: float,
    end: Quat,
    turning: float,
    yielding: float,
    weight: float,
) -> None:
    """Write a limb's local rotations. `world` is only read, and is out of date afterwards.

    Args:
        limb: The limb.
        parents: (J,) each joint's parent.
        local: (J, 7) one avatar's pose.
        world: The same in the world.
        shape: The limb as it is there.
        aim: Where its end effector should be. An unreachable distance is clamped.
        swivel: Its rotation about that line [rad].
        end: The frame that the hand or foot should have.
        turning: The weight of that rotation; at 0 the wrist or ankle stays as it is.
        yielding: How much the swivel may change when that rotation exceeds the end's joint limits.
        weight: The blend weight of the whole change.
    """
    (ax, ay, az), (bx, by, bz) = shape.first, shape.second
    a2, b2 = ay * ay + az * az, by * by + bz * bz
    inverse_product = 1.0 / max(math.sqrt(a2 * b2), 1e-18)
    old_cosine = (ay * by + az * bz) * inverse_product
    old_sine = (ay * bz - az * by) * inverse_product
    cosine = 0.5 * (aim.distance**2 - (ax + bx) ** 2 - a2 - b2) * inverse_product
    cosine = clamp(cosine, min(limb["fold"], old_cosine), 1.0)
    sine = limb["bend"] * math.sqrt(max(1.0 - cosine * cosine, 0.0))
    hinge = _about_x(cosine * old_cosine + sine * old_sine, sine * old_cosine - cosine * old_sine)
    line = unit_arc(unit(add(shape.first, rotate(hinge, shape.second))), DOWN)
    upper = mul(mul(aim.frame, about(DOWN, swivel)), line)
    fold, wanted = _about_x(cosine, sine), IDENTITY
    if turning > 0.0:
        given = mul(inverse(mul(shape.upper, _about_x(old_cosine, old_sine))), shape.end)
        upper, wanted = _fit_end(limb, aim, upper, fold, end, given, yielding)

    root, middle = limb["root"], limb["middle"]
    above = inverse(quat(world[parents[root]]))
    _set(local[root], mul(above, mul(upper, inverse(quat(limb["upper_frame"])))), weight)
    axis = rotate(mul(inverse(quat(world[middle])), shape.upper), X)
    _set(local[middle], mul(quat(local[middle]), (hinge[0], *scale(axis, hinge[1]))), weight)
    if turning > 0.0:
        carried = mul(mul(upper, hinge), inverse(shape.upper))
        forearm = mul(carried, quat(world[parents[limb["end"]]]))
        tip = mul(mul(mul(upper, fold), wanted), inverse(quat(limb["end_frame"])))
        _turn_end(limb, local, mul(inverse(forearm), tip), turning * weight)


@helper
def _about_x(cosine: float, sine: float) -> Quat:
    return normalised((1.0 + cosine, sine, 0.0, 0.0))


@helper
def _set(transform: Floats, rotation: Quat, weight: float) -> None:
    blended = rotation if weight >= 1.0 else slerp(quat(transform), rotation, weight)
    store(transform, normalised(blended))


@helper
def _turn_end(limb: Record, local: Floats, rotation: Quat, weight: float) -> None:
    end, tip = local[limb["end"]], local[limb["tip"]]
    if limb["end"] == limb["tip"]:
        _set(end, rotation, weight)
        return
    # Of two wrist joints, the first twists and the second bends.
    change = mul(rotation, inverse(mul(quat(end), quat(tip))))
    twisted = mul(twist_about(change, unit(origin(end))), quat(end))
    _set(end, twisted, weight)
    _set(tip, mul(inverse(twisted), rotation), weight)


@helper
def _fit_end(
    limb: Record, aim: Aim, upper: Quat, fold: Quat, end: Quat, given: Quat, yielding: float
) -> tuple[Quat, Quat]:
    """Return the upper bone's frame, and the hand's or foot's rotation from the lower bone."""
    turn = mul(inverse(mul(upper, fold)), end)
    allowed = _within_range(limb, turn, given)
    if yielding == 0.0 or allowed == turn:
        return upper, allowed
    w, x, y, z = mul(end, inverse(mul(mul(upper, fold), allowed)))
    missed, axis = scale((x, y, z), 2.0 * w), rotate(aim.frame, DOWN)
    # One damped Newton step that overshoots a little, since anywhere within the limits will do.
    share = dot(unit(missed), axis)
    angle = 1.5 * norm(missed) * share / (share * share + 0.1)
    upper = mul(about(axis, yielding * _MOST_YIELD * math.tanh(angle / _MOST_YIELD)), upper)
    return upper, _within_range(limb, mul(inverse(mul(upper, fold)), end), given)


@helper
def _within_range(limb: Record, turn: Quat, given: Quat) -> Quat:
    """Clamp the wrist's or ankle's rotation to its limits, widened to include `given`."""
    side, low, high = limb["side"], limb["low"], limb["high"]
    x, y, z = _sines(turn, side)
    if low[0] <= x <= high[0] and low[1] <= y <= high[1] and low[2] <= z <= high[2]:
        return turn
    # Near 180° the nearest limit is ambiguous, so fade out instead of flipping.
    twisted, swung = math.sqrt(max(1.0 - y * y, 0.0)), math.hypot(turn[0], turn[2])
    holding = min(1.0, twisted / 0.3) * min(1.0, swung / 0.4)
    gx, gy, gz = _sines(given, side)
    x = clamp(x, min(low[0], gx), max(high[0], gx))
    y = clamp(y, min(low[1], gy), max(high[1], gy))
    z = clamp(z, min(low[2], gz), max(high[2], gz))
    x, y, z = along((gx, gy, gz), (x - gx, y - gy, z - gz), holding)
    swing = normalised((math.sqrt(max(1.0 - x * x - z * z, 0.0)), x, 0.0, z * side))
    return mul((math.sqrt(max(1.0 - y * y, 0.0)), 0.0, y * side, 0.0), swing)


@helper
def _sines(turn: Quat, side: float) -> Vec:
    """Return the half-angle sines of a swing-twist decomposition about Y, as on the left side."""
    w, x, y, z = turn
    factor = 1.0 / max(math.sqrt(w * w + y * y), 1e-12)
    roll = (y if w >= 0.0 else -y) * factor
    return (w * x - y * z) * factor, roll * side, (w * z + y * x) * factor * side
