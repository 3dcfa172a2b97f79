"""The inertialization offset between two motions of one joint, and its decay."""

from cosim.arrays import Floats
from cosim.body.scalar import (
    Quat,
    add,
    from_rotvec,
    inverse,
    mul,
    origin,
    quat,
    scale,
    store,
    sub,
    to_rotvec,
    vec,
)
from cosim.jit import helper

GAP = (2, 6)
"""The shape of an offset: a rotation vector [rad] and a translation [m], then their velocities."""
MOMENTUM = 0.3
"""The longest time [s] over which a limb's velocity offset decays."""


@helper
def measure_offset(frames: Floats, dt: float, gap: Floats) -> None:
    """Fill `gap` with the offset of two old (7,) transforms, extrapolated, from two new ones."""
    spin = mul(quat(frames[1]), inverse(quat(frames[0])))
    speed = sub(origin(frames[1]), origin(frames[0]))
    turned, place = mul(spin, quat(frames[1])), add(origin(frames[1]), speed)
    turn, shift = mul(turned, inverse(quat(frames[2]))), sub(place, origin(frames[2]))
    next_turn = mul(mul(spin, turned), inverse(quat(frames[3])))
    next_shift = sub(add(place, speed), origin(frames[3]))
    store(gap[0], to_rotvec(turn) + shift)
    spins = scale(to_rotvec(mul(next_turn, inverse(turn))), 1.0 / dt)
    store(gap[1], spins + scale(sub(next_shift, shift), 1.0 / dt))


@helper
def remaining_turn(gap: Floats, share: float, carried: float) -> Quat:
    """Return a fraction of an offset's rotation, advanced by its velocity for `carried` [s]."""
    return mul(from_rotvec(scale(vec(gap[1]), carried)), from_rotvec(scale(vec(gap[0]), share)))


@helper
def velocity_decay(elapsed: float, span: float) -> float:
    """Start at 0 with a slope of 1, and be back at rest at 0 after `span` [s]."""
    return elapsed * max(1.0 - elapsed / span, 0.0) ** 2
