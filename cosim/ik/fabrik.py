"""FABRIK (Aristidou and Lasenby, 2011) for any chain of joints, with joint limits.

Each iteration pulls the chain's points from the target back to the base, then rotates the joints
from the base outward to follow them within their limits. The angle of a hinge below a ball joint is
solved from the distance that the two bones must span, so it cannot lock on its wrong side.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Mask, Record, Records, record
from cosim.body import rotations as rot
from cosim.body.pose import Pose, forward_kinematics
from cosim.body.rig import Rig
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    X,
    Y,
    about,
    along,
    arc,
    clamp,
    cross,
    dot,
    from_rotvec,
    inverse,
    mul,
    norm,
    normalised,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    unit,
    vec,
)
from cosim.errors import InputError
from cosim.jit import helper, kernel

REACHED = 1e-3
"""A target counts as reached within this distance [m]."""
_CLOSE, _PASSES = 1e-5, 64
_LIMIT = record(joint=int, rest=4, axis=3, low=float, high=float)
# Hinges follow the American Academy of Orthopaedic Surgeons. Balls are estimates [deg].
_HINGES = {"elbow": ("shoulder", "wrist", -1.0, 150), "knee": ("hip", "ankle", 1.0, 135)}
_BALLS = {"shoulder": 180, "hip": 125, "wrist": 90, "ankle": 50, "clavicle": 30, "toe": 70}
_VERTEBRA, _OTHER = 35, 90


@dataclass(frozen=True)
class Ball:
    """A ball joint limit: rotation about any axis, up to `angle` [rad] from the neutral stance."""

    angle: float

    def __post_init__(self) -> None:
        if not self.angle >= 0:
            raise InputError(f"Ball.angle must be 0 or more, got {self.angle}")


@dataclass(frozen=True)
class Hinge:
    """A hinge limit: rotation about a local axis, between two angles [rad] from the stance.

    A positive rotation should flex the chain.
    """

    axis: Vec
    low: float
    high: float

    def __post_init__(self) -> None:
        if np.shape(self.axis) != (3,) or not 1e-9 < math.hypot(*self.axis) < math.inf:
            raise InputError(f"Hinge.axis must be a direction of three numbers, got {self.axis}")
        if not self.low <= self.high:
            raise InputError(f"Hinge.low must not be above high, got {self.low} and {self.high}")


class Chain:
    """A FABRIK chain from `base` to `end`. All joints but `end` rotate to bring it to a target.

    Args:
        rig: The bodies.
        base: The first joint that may rotate, by role or by name.
        end: The end effector, by role or by name.
        limits: Limits by joint, in place of the anatomical ones. False gives plain FABRIK.
    """

    def __init__(
        self, rig: Rig, base: str, end: str, limits: Mapping[str, Ball | Hinge] | bool = True
    ) -> None:
        self._rig, self._limited = rig, limits is not False
        self._line = np.array(line := rig.skeleton.lineage(rig.joint(end)))
        if rig.joint(base) not in line[:-1]:
            raise InputError(f"{end!r} does not hang below {base!r}")
        self.joints = line[line.index(rig.joint(base)) : -1]
        self._limits = np.zeros((len(rig), len(self.joints)), _LIMIT)
        own = {} if isinstance(limits, bool) else {rig.joint(k): v for k, v in limits.items()}
        if strays := own.keys() - self.joints:
            raise InputError(f"{rig.skeleton.names[min(strays)]!r} is not turned by this chain")
        for joint, limit in zip(self.joints, self._limits.T, strict=True):
            limit["joint"], limit["rest"] = joint, rig.stance.rotations[:, joint]
            match own.get(joint):
                case Ball(angle):
                    limit["high"] = angle
                case Hinge(axis, low, high):
                    limit["axis"], limit["low"], limit["high"] = rot.unit(axis), low, high
                case _:
                    _anatomical(rig, joint, limit)

    def solve(self, pose: Pose, target: ArrayLike) -> Mask:
        """Move a pose toward (A, 3) world targets, in place, and return where they are reached.

        A joint that starts beyond its limit may stay there, but goes no further.
        """
        if pose.data.shape != self._rig.stance.data.shape:
            raise InputError("the pose is not of the chain's bodies")
        if np.shape(target) not in ((3,), (1, 3), (len(pose), 3)):
            raise InputError(f"the target has the shape {np.shape(target)}, not {(len(pose), 3)}")
        targets, misses = np.empty((len(pose), 3)), np.empty(len(pose))
        targets[:] = target
        if not np.isfinite(targets).all():
            raise InputError("the target holds NaN or infinity")
        buffers = np.empty(pose.data.shape[1:]), np.empty((len(self.joints) + 1, 4))
        tree = (self._line, self._rig.skeleton.parents)
        _solve(self._limits, self._limited, *tree, pose.data, targets, *buffers, misses)
        return misses < REACHED


def _anatomical(rig: Rig, joint: int, limit: Record) -> None:
    role = next((role for role, own in rig.roles.items() if own == joint), "")
    side, _, part = role.rpartition("_")
    if part not in _HINGES:
        in_spine = joint in rig.skeleton.lineage(rig.joint("head"))
        limit["high"] = math.radians(_BALLS.get(part, _VERTEBRA if in_spine else _OTHER))
        return
    upper, lower, bend, most = _HINGES[part]
    world, (above, frame) = rig.to_world(rig.stance), rig.frame(f"{side}_{upper}")
    axis = bend * rot.rotate(rot.multiply(world.rotations[:, above], frame), rot.LEFT)
    points = world.positions[:, [above, joint, rig.joint(f"{side}_{lower}")]]
    first, second = np.diff(points, axis=1).swapaxes(0, 1)
    bent = np.arctan2(np.vecdot(np.cross(first, second), axis), np.vecdot(first, second))
    limit["axis"] = rot.rotate(rot.inverse(world.rotations[:, joint]), axis)
    limit["low"], limit["high"] = -bent, math.radians(most) - bent


@kernel
def _solve(
    limits: Records,
    limited: bool,
    line: Ints,
    parents: Ints,
    poses: Floats,
    targets: Floats,
    world: Floats,
    points: Floats,
    misses: Floats,
) -> None:
    """`points` holds each joint's position, and the length of the bone that follows it."""
    count = limits.shape[1]
    chain = line[len(line) - count - 1 :]
    for row in range(len(poses)):
        local, target = poses[row], vec(targets[row])
        _forward_kinematics(local, parents, line, world)
        base = origin(world[chain[0]])
        for _ in range(_PASSES if limited else 1):
            if norm(sub(origin(world[chain[count]]), target)) < _CLOSE:
                break
            for k in range(count + 1):
                store(points[k], origin(world[chain[k]]))
                points[k, 3] = norm(origin(local[chain[min(k + 1, count)]]))
            _buckle(points, target)
            _draw(points, target, count, -1)
            for _ in range(0 if limited else _PASSES):
                _draw(points, base, 0, 1)
                if norm(sub(vec(points[count]), target)) < _CLOSE:
                    break
                _draw(points, target, count, -1)
            _follow(limits[row], limited, chain, parents, local, world, points)
        misses[row] = norm(sub(origin(world[chain[count]]), target))


@helper
def _forward_kinematics(local: Floats, parents: Ints, joints: Ints, world: Floats) -> None:
    for joint in joints:
        forward_kinematics(local, parents[joint], joint, world)


@helper
def _buckle(points: Floats, target: Vec) -> None:
    """Bend a straight chain that is collinear with a nearer target, where FABRIK would stall."""
    base, last = vec(points[0]), len(points) - 1
    span, way = sub(vec(points[last]), base), sub(target, base)
    if norm(cross(span, way)) > 1e-12 or norm(way) >= norm(span):
        return
    for k in range(1, last):
        if norm(cross(span, sub(vec(points[k]), base))) > 1e-12:
            return
    aside = unit(cross(span, X if abs(span[0]) < abs(span[1]) else Y))
    for k in range(1, last):
        store(points[k], along(vec(points[k]), aside, 0.1 * (norm(span) - norm(way))))


@helper
def _draw(points: Floats, anchor: Vec, first: int, step: int) -> None:
    """Run one FABRIK sweep: pin one end to the anchor, and restore the bone lengths from it."""
    store(points[first], anchor)
    for k in range(first + step, first + step * len(points), step):
        last, length = vec(points[k - step]), points[min(k, k - step), 3]
        store(points[k], along(last, unit(sub(vec(points[k]), last)), length))


@helper
def _follow(
    limits: Records,
    limited: bool,
    chain: Ints,
    parents: Ints,
    local: Floats,
    world: Floats,
    points: Floats,
) -> None:
    """Rotate each joint so that its child reaches its point."""
    k = 0
    while k < len(limits):
        joint, span = chain[k], 1
        start, axis = origin(world[joint]), vec(limits[k]["axis"]) if limited else ZERO
        if limited and axis == ZERO and k + 1 < len(limits) and vec(limits[k + 1]["axis"]) != ZERO:
            span, distance = 2, norm(sub(vec(points[k + 2]), start))
            _fold(limits[k + 1], local, world, start, origin(world[chain[k + 2]]), distance)
            _forward_kinematics(local, parents, chain[k + 1 :], world)
        back = inverse(quat(world[joint]))
        bone = rotate(back, sub(origin(world[chain[k + span]]), start))
        wanted = rotate(back, sub(vec(points[k + span]), start))
        if axis != ZERO:
            square = dot(bone, wanted) - dot(bone, axis) * dot(wanted, axis)
            _turn_hinge(limits[k], local, math.atan2(dot(cross(bone, wanted), axis), square))
        else:
            turned = mul(quat(local[joint]), arc(bone, wanted))
            turned = _in_ball(limits[k], turned, quat(local[joint])) if limited else turned
            store(local[joint], normalised(turned))
        _forward_kinematics(local, parents, chain[k:], world)
        k += span


@helper
def _fold(
    limit: Record, local: Floats, world: Floats, start: Vec, end: Vec, distance: float
) -> None:
    """Bend a hinge until the joints before and after it are a distance apart."""
    joint = world[limit["joint"]]
    axis = rotate(quat(joint), vec(limit["axis"]))
    first, second = sub(origin(joint), start), sub(end, origin(joint))
    beside = dot(first, axis) * dot(second, axis)
    cosine, sine = dot(first, second) - beside, dot(cross(first, second), axis)
    wanted = 0.5 * (distance**2 - dot(first, first) - dot(second, second)) - beside
    bend = math.acos(clamp(wanted / (math.hypot(cosine, sine) + 1e-18), -1.0, 1.0))
    _turn_hinge(limit, local, bend - math.atan2(sine, cosine))


@helper
def _turn_hinge(limit: Record, local: Floats, angle: float) -> None:
    joint, axis = local[limit["joint"]], vec(limit["axis"])
    w, x, y, z = mul(inverse(quat(limit["rest"])), quat(joint))
    now = 2.0 * math.atan2(dot((x, y, z), axis) * math.copysign(1.0, w), abs(w))
    angle = clamp(angle, min(limit["low"] - now, 0.0), max(limit["high"] - now, 0.0))
    store(joint, normalised(mul(quat(joint), about(axis, angle))))


@helper
def _in_ball(limit: Record, rotation: Quat, given: Quat) -> Quat:
    back = inverse(quat(limit["rest"]))
    turn = to_rotvec(mul(back, rotation))
    most = max(limit["high"], norm(to_rotvec(mul(back, given))))
    if norm(turn) <= most:
        return rotation
    return mul(quat(limit["rest"]), from_rotvec(scale(unit(turn), most)))
