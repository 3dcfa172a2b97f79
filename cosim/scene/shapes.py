"""Convex solids, and their distances to points and segments."""

import math
from dataclasses import dataclass
from typing import ClassVar

from cosim.arrays import Record, record
from cosim.body.scalar import (
    ZERO,
    Vec,
    Y,
    along,
    clamp,
    dot,
    inverse,
    norm,
    origin,
    place,
    quat,
    rotate,
    scale,
    sub,
    unit,
)
from cosim.errors import InputError
from cosim.jit import helper

BOX, CAPSULE, CYLINDER = range(3)
FASTEST = 300.0
"""Motion faster than this counts as a teleport [m/s]."""
SOLID = record(
    kind=int,
    transform=7,  # rotation and position in the world
    half=3,  # a box's half extents; otherwise radius, half length along Y, radius [m]
    bound=float,  # bounding sphere radius [m]
    temperature=float,  # [°C]
    heat_from=float,  # [s]
    heat_radius=float,  # [m]
    heat_falloff=float,  # [m]
    mass=float,  # [kg]; 0 for an immovable object
    effusivity=float,  # [W√s/m²K]; 0 without a material
    emissivity=float,
    was=7,  # its transform after the last advance, and after the one before
    before=7,
    flying=int,  # 1 if it flies from `thrown_at` [s] on, at `velocity` [m/s]
    thrown_at=float,
    velocity=3,
    off_track=int,  # 1 once an MMU has moved it or picked it up
    holder=int,  # the holder ID of the avatar that holds it, or 0
    row=int,  # that avatar's row, the joint that holds it, and its transform in that joint's space
    joint=int,
    grip=7,
    fall=3,  # when it was let go [s], from what height, and how far it falls [m]; 0 at rest
    tumble=8,  # its rotation then, and where it comes to rest
)


@dataclass(frozen=True)
class Shape:
    """A convex shape centred on its origin. Sizes are in metres."""

    kind: ClassVar[int]

    def __post_init__(self) -> None:
        for name, size in vars(self).items():
            if not 0 < size < math.inf:
                raise InputError(f"{type(self).__name__}.{name} must be above 0 m, got {size}")

    @property
    def half(self) -> Vec:
        """The sizes as a SOLID record holds them."""
        raise NotImplementedError


@dataclass(frozen=True)
class Box(Shape):
    """A box with these full extents."""

    x: float
    y: float
    z: float
    kind = BOX

    @property
    def half(self) -> Vec:
        """The sizes as a SOLID record holds them."""
        return self.x / 2, self.y / 2, self.z / 2


@dataclass(frozen=True)
class Sphere(Shape):
    """A sphere."""

    radius: float
    kind = CAPSULE

    @property
    def half(self) -> Vec:
        """The sizes as a SOLID record holds them."""
        return self.radius, 0.0, self.radius


@dataclass(frozen=True)
class Capsule(Shape):
    """All points within `radius` of a segment of this length along Y."""

    radius: float
    length: float
    kind = CAPSULE

    @property
    def half(self) -> Vec:
        """The sizes as a SOLID record holds them."""
        return self.radius, self.length / 2, self.radius


@dataclass(frozen=True)
class Cylinder(Capsule):
    """A cylinder of this length along Y, with flat ends."""

    kind = CYLINDER


@helper
def point_distance(solid: Record, point: Vec) -> tuple[float, Vec]:
    """Return a world point's signed distance from a solid [m], and the outward normal."""
    distance, normal = _local_distance(solid, _to_local(solid, point))
    return distance, rotate(quat(solid["transform"]), normal)


@helper
def moves(solid: Record) -> bool:
    """Say whether a solid has moved in the last frame."""
    was, before = solid["was"], solid["before"]
    return quat(was) != quat(before) or origin(was) != origin(before)


@helper
def carried(solid: Record, point: Vec) -> Vec:
    """Return where a world point would be, had it moved with a solid in the last frame."""
    before = solid["before"]
    return place(solid["was"], rotate(inverse(quat(before)), sub(point, origin(before))))


@helper
def velocity_at(solid: Record, point: Vec, dt: float) -> Vec:
    """Return a solid's velocity at a world point over the last `dt` [m/s]; zero if teleported."""
    if not moves(solid):
        return ZERO
    was, before = solid["was"], solid["before"]
    local = rotate(inverse(quat(was)), sub(point, origin(was)))
    velocity = scale(sub(point, place(before, local)), 1.0 / dt)
    return velocity if norm(velocity) < FASTEST else ZERO


@helper
def may_reach(solid: Record, start: Vec, end: Vec, distance: float) -> bool:
    """Test cheaply and conservatively whether a world segment is within `distance` of a solid."""
    bone = sub(end, start)
    middle, reach = along(start, bone, 0.5), distance + 0.5 * norm(bone)
    if norm(sub(middle, origin(solid["transform"]))) > solid["bound"] + reach:
        return False
    # A convex solid lies wholly behind its supporting plane nearest to the midpoint.
    gap, normal = _local_distance(solid, _to_local(solid, middle))
    if gap > reach:
        return False
    return gap - 0.5 * abs(dot(rotate(quat(solid["transform"]), normal), bone)) <= distance


@helper
def segment_distance(solid: Record, start: Vec, end: Vec) -> tuple[float, Vec, float]:
    """Return a world segment's signed distance from a solid [m], the normal, and where (0 to 1)."""
    first = _to_local(solid, start)
    bone = sub(_to_local(solid, end), first)
    # The distance to a convex solid is convex along a line, so its slope can be bisected.
    low, high = 0.0, 1.0
    if dot(_local_distance(solid, first)[1], bone) >= 0.0:
        high = 0.0
    elif dot(_local_distance(solid, along(first, bone, 1.0))[1], bone) <= 0.0:
        low = 1.0
    while high - low > 1e-4:
        middle = 0.5 * (low + high)
        if dot(_local_distance(solid, along(first, bone, middle))[1], bone) < 0.0:
            low = middle
        else:
            high = middle
    share = 0.5 * (low + high)
    distance, normal = _local_distance(solid, along(first, bone, share))
    return distance, rotate(quat(solid["transform"]), normal), share


@helper
def segments_distance(a0: Vec, a1: Vec, b0: Vec, b1: Vec) -> tuple[float, Vec, float]:
    """Return two segments' distance, the direction from b to a, and where on a (0 to 1)."""
    u, v, w = sub(a1, a0), sub(b1, b0), sub(a0, b0)
    uu, uv, vv, uw, vw = dot(u, u) + 1e-18, dot(u, v), dot(v, v) + 1e-18, dot(u, w), dot(v, w)
    skew = uu * vv - uv * uv
    s = clamp((uv * vw - vv * uw) / skew, 0.0, 1.0) if skew > 1e-14 else 0.5
    t = clamp((uv * s + vw) / vv, 0.0, 1.0)
    s = clamp((uv * t - uw) / uu, 0.0, 1.0)
    gap = sub(along(a0, u, s), along(b0, v, t))
    return norm(gap), unit(gap), s


@helper
def _to_local(solid: Record, point: Vec) -> Vec:
    return rotate(inverse(quat(solid["transform"])), sub(point, origin(solid["transform"])))


@helper
def _local_distance(solid: Record, point: Vec) -> tuple[float, Vec]:
    x, y, z = point
    half = solid["half"]
    if solid["kind"] == CAPSULE:
        gap = (x, y - clamp(y, -half[1], half[1]), z)
        length = norm(gap)
        return length - half[0], scale(gap, 1.0 / length) if length > 1e-12 else (1.0, 0.0, 0.0)
    # The signed distance to each face, and that face's normal.
    up, over = scale(Y, math.copysign(1.0, y)), abs(y) - half[1]
    if solid["kind"] == CYLINDER:
        radius = math.sqrt(x * x + z * z)
        side = (x / radius, 0.0, z / radius) if radius > 1e-12 else (1.0, 0.0, 0.0)
        beside, front, ahead = radius - half[0], side, -math.inf
    else:
        side, beside = (math.copysign(1.0, x), 0.0, 0.0), abs(x) - half[0]
        front, ahead = (0.0, 0.0, math.copysign(1.0, z)), abs(z) - half[2]
    deepest = max(over, beside, ahead)
    if deepest <= 1e-12:
        return deepest, up if deepest == over else side if deepest == beside else front
    gap = along(along(scale(up, max(over, 0.0)), side, max(beside, 0.0)), front, max(ahead, 0.0))
    length = norm(gap)
    return length, scale(gap, 1.0 / length)
