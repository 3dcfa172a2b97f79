"""Bends the trunk, the hips and the knees to bring a target within arm's reach.

The feet stay where they are. Shares and ranges are estimates.
"""

import math

from cosim.arrays import Floats, Record, Records
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    Y,
    Z,
    about,
    add,
    along,
    clamp,
    cross,
    dot,
    ease,
    inverse,
    mul,
    norm,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
    unit,
)
from cosim.ik.goals import CHEST, ENDS, PELVIS, PLACED, Goals
from cosim.ik.layout import layout_of
from cosim.ik.limb import read_shape
from cosim.ik.whole_body import solve_body
from cosim.jit import helper, kernel

_EASY, _FAR = 0.78, 0.95  # in arm lengths: where the lean begins, and the reach that it aims at
_MOST = math.radians(80)
_HIPS, _SPINE = 0.72, 1.3  # rotation of the pelvis and the chest, for each radian of lean
_DANGLE = 0.85  # counter-rotation of the arms, likewise
_BACK, _SINK = 0.13, 0.03  # how far the hips then move back and down, in leg lengths
_SQUAT, _DEEPEST = 0.72, 0.52  # how far they sink for each metre below them; at most, in legs


def lean(rig: Rig, pose: Pose, wrists: Floats, hanging: Floats) -> None:
    """Lean a pose toward (A, 2, 9) wrist goals, in place. `hanging` (A, 2) weights free arms."""
    layout, goals = layout_of(rig), Goals(len(rig))
    world = rig.to_world(pose).data
    if _lean(layout.bodies, layout.limbs, world, wrists, hanging, goals.data, pose.data):
        solve_body(rig, pose, goals)


@kernel
def _lean(
    bodies: Records,
    limbs: Records,
    worlds: Floats,
    wrists: Floats,
    hanging: Floats,
    goals: Floats,
    poses: Floats,
) -> bool:
    found = False
    for row in range(len(bodies)):
        body, own, world = bodies[row], limbs[row], worlds[row]
        if wrists[row, 0, PLACED] + wrists[row, 1, PLACED] == 0.0:
            continue
        hips = scale(add(origin(world[own[2]["root"]]), origin(world[own[3]["root"]])), 0.5)
        pelvis = mul(quat(world[body["pelvis"]]), quat(body["pelvis_frame"]))
        leg, way, angle, squat = read_shape(own[2], world).length, ZERO, 0.0, 0.0
        room = max(hips[1] - world[own[2]["end"], 5] - (1.0 - _DEEPEST) * leg, 0.0)
        for k in range(2):
            if wrists[row, k, PLACED] > 0.0:
                toward, bent, low = _for_arm(own[k], world, wrists[row, k], hips, pelvis, leg, room)
                way = along(way, toward, bent + low)
                angle = max(angle, bent)
                squat = max(squat, low)
        if angle + squat > 0.0:
            _bend(body, own, world, hips, pelvis, unit(way), angle, squat, leg, goals[row])
            for k in range(2):
                _dangle(own[k], world, poses[row], cross(Y, unit(way)), angle * hanging[row, k])
            found = True
    return found


@helper
def _for_arm(
    limb: Record, world: Floats, goal: Floats, hips: Vec, pelvis: Quat, leg: float, room: float
) -> tuple[Vec, float, float]:
    """Return the horizontal direction, the lean [rad] and the squat [m] that one arm needs."""
    shape, point, front = read_shape(limb, world), origin(goal), rotate(pelvis, Z)
    x, _, z = along(sub(point, shape.start), front, 0.4 * shape.length)
    way, distance = unit((x, 0.0, z)), norm(sub(point, shape.start))
    excess, span = max(distance - _EASY * shape.length, 0.0), (_FAR - _EASY) * shape.length
    wanted = distance - excess + span * math.tanh(excess / span)
    # A hand that hangs, or is up over the head, gains nothing from a lean.
    below = hips[1] - point[1]
    aside = math.hypot(point[0] - shape.start[0], point[2] - shape.start[2])
    needed = max(ease((aside / shape.length - 0.2) / 0.5), ease((below / leg - 0.12) / 0.25))
    weight = goal[PLACED] * needed * ease((dot(way, front) + 0.6) / 0.6)
    over = max(below - 0.1 * leg, 0.0)
    squat = room * math.tanh(_SQUAT * over * ease(over / (0.3 * leg)) / max(room, 1e-9))
    trunk, gap = sub(shape.start, hips), sub(point, _hips(hips, way, 0.0, squat, leg))
    low, high = 0.0, clamp(math.atan2(dot(gap, way), gap[1]) - 0.45, 0.0, _MOST)
    for _ in range(24 * (excess > 0.0)):
        angle = 0.5 * (low + high)
        turned = rotate(about(cross(Y, way), angle), trunk)
        if norm(sub(point, add(_hips(hips, way, angle, squat, leg), turned))) > wanted:
            low = angle
        else:
            high = angle
    return way, weight * low, weight * squat


@helper
def _dangle(limb: Record, world: Floats, local: Floats, axis: Vec, angle: float) -> None:
    """Counter-rotate an arm against the lean, so that it keeps hanging down."""
    own, joint = rotate(inverse(quat(world[limb["root"]])), axis), local[limb["root"]]
    store(joint, mul(quat(joint), about(own, -_DANGLE * angle)))


@helper
def _hips(hips: Vec, way: Vec, angle: float, squat: float, leg: float) -> Vec:
    back = _BACK * leg * math.sin(angle) + 0.3 * squat
    return along(along(hips, way, -back), Y, -squat - _SINK * leg * angle * angle)


@helper
def _bend(
    body: Record,
    limbs: Records,
    world: Floats,
    hips: Vec,
    pelvis: Quat,
    way: Vec,
    angle: float,
    squat: float,
    leg: float,
    goals: Floats,
) -> None:
    axis, chest = cross(Y, way), mul(quat(world[body["chest"]]), quat(body["chest_frame"]))
    tip = about(axis, _HIPS * angle)
    point = add(
        _hips(hips, way, angle, squat, leg), rotate(tip, sub(origin(world[body["pelvis"]]), hips))
    )
    store(goals[PELVIS], (*mul(tip, pelvis), *point, 1.0, 1.0))
    store(goals[CHEST], (*mul(about(axis, _SPINE * angle), chest), *ZERO, 0.0, 1.0))
    for k in range(2, 4):
        shape = read_shape(limbs[k], world)
        store(goals[ENDS + k], (*shape.end, *add(shape.start, shape.reach), 1.0, 1.0))
