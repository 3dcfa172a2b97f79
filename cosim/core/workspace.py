"""Tracks world-space goals in the body's frame, and finds those that leave an arm's workspace.

A hand's workspace is the space around its shoulder in which it can be held. A goal's strain is how
far it lies outside that. A goal is left behind when the body's own motion adds to its strain, so
one that was out of reach all along is kept. Lengths are in arm lengths, and all are estimates.
"""

import math
from collections.abc import Iterable

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records, record
from cosim.body import rotations as rot
from cosim.body.per_rig import per_rig
from cosim.body.pose import WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import (
    IDENTITY,
    ZERO,
    Vec,
    Y,
    add,
    along,
    clamp,
    dot,
    ease,
    inverse,
    mul,
    norm,
    normalised,
    origin,
    quat,
    rotate,
    slerp,
    store,
    sub,
    vec,
)
from cosim.core.constraints import Constraint
from cosim.jit import kernel

TRACK = record(
    frame=7,  # the body's frame at the last step; all zero before the first
    home=3,  # that frame's origin when the goal was set [m]
    place=3,  # the goal's position at the last step [m]
    steps=(2, 3),  # its last displacement in the body's frame: due to the body, and in total [m]
    strain=float,  # that the body's motion has added
    gap=float,  # the distance from the hand in the planned pose
    share=float,  # the fraction of the body's motion that the goal follows
)
_MOST_STRAIN = 0.12
_FOLDED, _BEFORE_TRUNK, _BEHIND = 0.48, 0.36, 0.1  # the workspace's bounds, from the shoulder
_STRETCH = 1.5  # a goal that was set no farther away than this may be that far away again
_EDGE = 1.3  # a goal that is farther away stretches the arm no more
_LEANING_REACH = 1.5  # horizontal reach when the trunk leans
_AT_EASE = 0.15  # a goal this near the planned pose's hand counts as part of that motion
_TAKE_UP = 0.1  # the time in which a fading goal matches the body's velocity [s]
_LOW, _HIGH = 0.21, 0.65  # how far out from the shoulder a low and a high hand come down
_BENT = ("chest", *(f"{side}_{part}" for side in SIDES for part in ("shoulder", "wrist")))
_Arm = tuple[float, float, float, Vec]  # its length [m], reach and side; up, if the trunk helps


@per_rig
def arm_lengths(rig: Rig) -> Floats:
    """Return (2, A) the lengths from the left and the right shoulder to its wrist [m]."""
    joints = [[rig.joint(f"{s}_{part}") for part in ("shoulder", "elbow", "wrist")] for s in SIDES]
    bones = np.diff(rig.to_world(rig.stance).positions[:, joints], axis=2)
    return np.ascontiguousarray(np.linalg.norm(bones, axis=3).sum(axis=2).T)


def within_reach(rig: Rig, side: str, world: WorldPose, wrists: Floats) -> Floats:
    """Return (A, 3) displacements that bring distant wrist goals to the edge of reach.

    A hand's path starts or ends there; otherwise a far goal would rush in and jerk the elbow.
    """
    way = world.positions[:, rig.joint(f"{side}_shoulder")] - wrists
    beyond = np.linalg.norm(way, axis=1) - _EDGE * arm_lengths(rig)[SIDES.index(side)]
    return np.asarray(rot.unit(way) * np.maximum(beyond, 0.0)[:, None])


def way_in(rig: Rig, side: str, world: WorldPose, wrists: Floats) -> Floats:
    """Return (A, 3) displacements from wrist goals to via points on the way to the body's side.

    The via point is on the hand's own side of the trunk. A low hand passes close to the body, to
    clear a table. A high one passes well in front of the shoulder, or the elbow would fold and
    flip.
    """
    length, sign = arm_lengths(rig)[SIDES.index(side), :, None], 1.0 if side == "left" else -1.0
    chest = rig.facing(world, "chest")
    aside, front = (rot.rotate(chest, way) for way in (sign * rot.LEFT, (0.4 * sign, 0.0, 0.9)))
    way = (wrists - world.positions[:, rig.joint(f"{side}_shoulder")]) / length
    back_across = aside * np.maximum(-np.vecdot(way, aside), 0.0)[:, None]
    height, level = way[:, 1:2], (way + back_across) * (1, 0, 1)
    out = np.linalg.norm(level, axis=1, keepdims=True)
    radius = _LOW + (_HIGH - _LOW) * rot.ease((height + 0.7) / 0.6)
    inward = (0.25 * rot.UP - rot.unit(level)) * np.maximum(out - radius, 0.0)
    outward = front * np.maximum(radius - out, 0.0) * rot.ease((height + 0.5) / 0.5)
    return np.asarray((back_across + inward + outward) * length)


def bend_trunk(rig: Rig, world: WorldPose, constraints: Iterable[Constraint]) -> None:
    """Approximate how pelvis and chest goals will move the chest, shoulders and wrists."""
    for own in sorted(constraints, key=lambda own: own.role == "chest"):
        joint, frames = rig.frame(own.role)
        moved = np.array([rig.joint(role) for role in _BENT] + [joint] * (own.role == "pelvis"))
        goals = np.empty((len(rig), 8))
        goals[:, :4] = rig.facing(world, own.role) if own.rotation is None else own.rotation
        goals[:, 4:7] = world.positions[:, joint] if own.position is None else own.position
        goals[:, 7] = own.weight * own.where
        _bend(world.data, joint, np.ascontiguousarray(frames), rig.joint("pelvis"), moved, goals)


@kernel
def _bend(
    worlds: Floats, joint: int, frames: Floats, pelvis: int, moved: Ints, goals: Floats
) -> None:
    for row in range(len(worlds)):
        world, goal = worlds[row], goals[row]
        if goal[7] > 0.0:
            now, place = mul(quat(world[joint]), quat(frames[row])), origin(world[joint])
            turn = slerp(IDENTITY, mul(normalised(quat(goal)), inverse(now)), goal[7])
            # A spine bends along its length, so the chest pivots about the spine's midpoint.
            pivot = along(place, sub(origin(world[pelvis]), place), 0.5)
            shifted = along(pivot, sub(origin(goal), place), goal[7])
            for k in moved:
                point = add(shifted, rotate(turn, sub(origin(world[k]), pivot)))
                store(world[k], mul(turn, quat(world[k])) + point)


@kernel
def follow(
    goals: Records, worlds: Floats, joints: Ints, frames: Floats, time: float, dt: float
) -> None:
    """Record the goals' displacements in the body's frame, and move fading goals with the body.

    Args:
        goals: (A,) an entry's goals. Overwritten.
        worlds: (A, J, 7) the planned poses in the world.
        joints: Those that give the body's frame its rotation and its origin.
        frames: (A, 4) that frame's axes in the first joint's space.
        time: The time of the frame [s].
        dt: The time since the last [s].
    """
    for row in range(len(goals)):
        goal, track = goals[row], goals[row]["track"]
        if goal["weight"] == 0.0:
            track["frame"][:] = 0.0
            continue
        turn = mul(quat(worlds[row, joints[0]]), quat(frames[row]))
        centre, point = origin(worlds[row, joints[1]]), vec(goal["position"])
        if quat(track["frame"]) == (0.0, 0.0, 0.0, 0.0):
            store(track["frame"], turn + centre)
            store(track["home"], centre)
            store(track["place"], point)
            track["steps"][:] = track["strain"] = track["share"] = 0.0
        before, was = quat(track["frame"]), origin(track["frame"])
        turned, carried = mul(turn, inverse(before)), ZERO
        if turn != before or centre != was:
            carried = sub(add(centre, rotate(turned, sub(point, was))), point)
        if goal["fading_from"] >= time:
            own = dot(sub(point, vec(track["place"])), carried)
            track["share"] = clamp(own / max(dot(carried, carried), 1e-18), 0.0, 1.0)
        elif carried != ZERO:
            share = track["share"]
            share += (1.0 - share) * ease((time - goal["fading_from"] - 0.5 * dt) / _TAKE_UP)
            point = along(point, carried, share)
            store(goal["position"], point)
            rotation = mul(slerp(IDENTITY, turned, share), quat(goal["rotation"]))
            store(goal["rotation"], normalised(rotation))
        seen = rotate(inverse(turn), sub(point, centre))
        for k, earlier in enumerate((point, vec(track["place"]))):
            store(track["steps"][k], sub(seen, rotate(inverse(before), sub(earlier, was))))
        store(track["frame"], turn + centre)
        store(track["place"], point)


@kernel
def left_behind(
    goals: Records,
    earlier: Floats,
    hands: Floats,
    lengths: Floats,
    outward: float,
    helped: Mask,
    lookaheads: Floats,
    time: float,
    dt: float,
    found: Mask,
) -> None:
    """Find the wrists' goals that the body is about to leave behind.

    Args:
        goals: (A,) an entry's goals, after `follow` from the shoulder in the chest's axes.
        earlier: (A, 2, 3) their displacements in the previous frame [m].
        hands: (A, 3) where the planned pose has the wrists [m].
        lengths: (A,) the arms' lengths [m].
        outward: 1 for a left arm, and -1 for a right one.
        helped: (A,) where the trunk leans for the hand.
        lookaheads: (A,) how far the body's motion is extrapolated [s].
        time: The time of the frame [s].
        dt: The time since the last [s].
        found: (A,) overwritten.
    """
    for row in range(len(goals)):
        goal, track, found[row] = goals[row], goals[row]["track"], False
        if goal["weight"] == 0.0 or goal["fading_from"] <= time:
            continue
        back, point = inverse(quat(track["frame"])), vec(goal["position"])
        seen = rotate(back, sub(point, origin(track["frame"])))
        reach = norm(sub(point, vec(track["home"]))) / lengths[row]
        reach = reach if 1.0 < reach < _STRETCH else 1.0
        arm = (lengths[row], reach, outward, rotate(back, Y) if helped[row] else ZERO)
        now, steps = _strain(seen, arm), (vec(track["steps"][0]), vec(track["steps"][1]))
        added = -_added(seen, steps, -1.0, now, arm)
        track["strain"] = clamp(track["strain"] + added, 0.0, now)
        track["gap"] = norm(sub(point, vec(hands[row]))) / lengths[row]
        # Use the shorter of two displacements, so that a cut is not mistaken for speed.
        steps = (_shorter(steps[0], earlier[row, 0]), _shorter(steps[1], earlier[row, 1]))
        for k in range(1, 5):
            ahead = _added(seen, steps, k / 4 * lookaheads[row] / dt, now, arm)
            found[row] |= track["strain"] + ahead > _MOST_STRAIN and track["gap"] > _AT_EASE


@kernel
def _shorter(step: Vec, other: Floats) -> Vec:
    return step if norm(step) < norm(vec(other)) else vec(other)


@kernel
def _added(seen: Vec, steps: tuple[Vec, Vec], count: float, now: float, arm: _Arm) -> float:
    """Return the strain added over `count` frames, unless the goal's own motion cancels it."""
    by_body = _strain(along(seen, steps[0], count), arm) - now
    in_all = _strain(along(seen, steps[1], count), arm) - now
    return clamp(in_all, min(by_body, 0.0), max(by_body, 0.0))


@kernel
def _strain(seen: Vec, arm: _Arm) -> float:
    length, reach, outward, up = arm
    x, y, z = outward * seen[0] / length, seen[1] / length, seen[2] / length
    distance = math.sqrt(x * x + y * y + z * z)
    far = distance - reach
    if up != ZERO:
        height = dot(seen, up) / length
        level = math.sqrt(max(distance**2 - height**2, 0.0))
        far = math.hypot(level, max(height, 0.0) * _LEANING_REACH) - _LEANING_REACH
    # A hand reaches farther across when it is farther forward, and farther back when it is lower.
    across = min(_BEFORE_TRUNK + 0.4 * max(-x - 0.4, 0.0) - z, 0.05 - x)
    behind = -z - _BEHIND - 0.4 * max(-y, 0.0)
    # An arm that is stretched only misses its goal, so that counts for less.
    return max(0.5 * far, _FOLDED - distance, across, behind, 0.0)
