"""Single vectors and unit quaternions (`wxyz`) as tuples, for use inside kernels."""

import math
from typing import Any, TypeAlias

from cosim.arrays import Floats
from cosim.jit import helper

Vec: TypeAlias = tuple[float, float, float]
Quat: TypeAlias = tuple[float, float, float, float]

ZERO: Vec = (0.0, 0.0, 0.0)
X: Vec = (1.0, 0.0, 0.0)
Y: Vec = (0.0, 1.0, 0.0)
Z: Vec = (0.0, 0.0, 1.0)
IDENTITY: Quat = (1.0, 0.0, 0.0, 0.0)


@helper
def vec(values: Floats) -> Vec:
    """Read the first three values of an array."""
    return values[0], values[1], values[2]


@helper
def quat(values: Floats) -> Quat:
    """Read the first four values of an array, such as the rotation of a transform."""
    return values[0], values[1], values[2], values[3]


@helper
def origin(transform: Floats) -> Vec:
    """Read the translation of a (7,) transform."""
    return transform[4], transform[5], transform[6]


@helper
def store(out: Floats, values: Any) -> None:
    """Write a tuple or an array to the start of `out`."""
    for k in range(len(values)):
        out[k] = values[k]


@helper
def clamp(value: float, low: float, high: float) -> float:
    """Limit a value to a range."""
    return low if value < low else high if value > high else value


@helper
def ease(progress: float) -> float:
    """Return the smoothstep of `progress`, which is clamped to [0, 1]."""
    p = clamp(progress, 0.0, 1.0)
    return p * p * (3.0 - 2.0 * p)


@helper
def add(a: Vec, b: Vec) -> Vec:
    """Return a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@helper
def sub(a: Vec, b: Vec) -> Vec:
    """Return a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def scale(a: Vec, factor: float) -> Vec:
    """Return a * factor."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@helper
def along(start: Vec, direction: Vec, amount: float) -> Vec:
    """Return start + direction * amount."""
    return (
        start[0] + direction[0] * amount,
        start[1] + direction[1] * amount,
        start[2] + direction[2] * amount,
    )


@helper
def dot(a: Vec, b: Vec) -> float:
    """Return the dot product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vec, b: Vec) -> Vec:
    """Return the cross product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def norm(a: Vec) -> float:
    """Return the length."""
    return math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@helper
def unit(a: Vec) -> Vec:
    """Return the direction of a vector, or zero if it has none."""
    length = norm(a)
    return scale(a, 1.0 / length if length > 1e-12 else 0.0)


@helper
def level(a: Vec) -> Vec:
    """Project a vector onto the ground plane."""
    return a[0], 0.0, a[2]


@helper
def not_against(a: Vec, direction: Vec) -> Vec:
    """Drop the part of `a` that opposes a direction of length 1 or less."""
    return along(a, direction, max(0.0, -dot(a, direction)))


@helper
def mul(a: Quat, b: Quat) -> Quat:
    """Return the rotation `b` followed by `a`."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@helper
def inverse(q: Quat) -> Quat:
    """Return the inverse rotation."""
    return q[0], -q[1], -q[2], -q[3]


@helper
def rotate(q: Quat, v: Vec) -> Vec:
    """Rotate a vector."""
    x = 2.0 * (q[2] * v[2] - q[3] * v[1])
    y = 2.0 * (q[3] * v[0] - q[1] * v[2])
    z = 2.0 * (q[1] * v[1] - q[2] * v[0])
    return (
        v[0] + q[0] * x + (q[2] * z - q[3] * y),
        v[1] + q[0] * y + (q[3] * x - q[1] * z),
        v[2] + q[0] * z + (q[1] * y - q[2] * x),
    )


@helper
def place(transform: Floats, point: Vec) -> Vec:
    """Transform a point from the space of a (7,) transform to its parent's."""
    return add(origin(transform), rotate(quat(transform), point))


@helper
def about(axis: Vec, angle: float) -> Quat:
    """Return the rotation by `angle` [rad] about a unit axis."""
    sine = math.sin(0.5 * angle)
    return math.cos(0.5 * angle), axis[0] * sine, axis[1] * sine, axis[2] * sine


@helper
def from_rotvec(rotvec: Vec) -> Quat:
    """Convert a rotation vector [rad] to a quaternion."""
    return about(unit(rotvec), norm(rotvec))


@helper
def to_rotvec(q: Quat) -> Vec:
    """Return the shortest rotation vector [rad] of a quaternion."""
    axis = (q[1], q[2], q[3])
    angle = 2.0 * math.atan2(norm(axis), abs(q[0]))
    return scale(unit(axis), angle if q[0] >= 0.0 else -angle)


@helper
def slerp(a: Quat, b: Quat, weight: float) -> Quat:
    """Interpolate spherically from `a` to `b` along the shortest arc."""
    return mul(a, from_rotvec(scale(to_rotvec(mul(inverse(a), b)), weight)))


@helper
def arc(a: Vec, b: Vec) -> Quat:
    """Return the shortest-arc rotation from one direction to another; 180° if opposed."""
    normal = cross(a, b)
    angle = math.atan2(norm(normal), dot(a, b))
    if norm(normal) <= 1e-12:
        normal = cross(a, X if abs(a[0]) < abs(a[1]) else Y)
    return about(unit(normal), angle)


@helper
def normalised(q: Quat) -> Quat:
    """Return a unit quaternion, or the identity if `q` has no length."""
    size = math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    if size < 1e-12:
        return IDENTITY
    factor = 1.0 / size
    return q[0] * factor, q[1] * factor, q[2] * factor, q[3] * factor


@helper
def unit_arc(a: Vec, b: Vec) -> Quat:
    """Return `arc` without trigonometry, for unit vectors that are not opposed."""
    x, y, z = cross(a, b)
    return normalised((1.0 + dot(a, b), x, y, z))


@helper
def twist_about(q: Quat, axis: Vec) -> Quat:
    """Return the twist about a unit axis, as in a swing-twist decomposition."""
    x, y, z = scale(axis, dot(axis, (q[1], q[2], q[3])))
    return normalised((q[0], x, y, z))


@helper
def twist(q: Quat) -> float:
    """Return a rotation's twist angle about +Y [rad], from -π to π."""
    return 2.0 * math.atan2(q[2] if q[0] >= 0.0 else -q[2], abs(q[0]))
