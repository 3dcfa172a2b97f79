"""IK for one limb: an arm from the clavicle, or a leg to the toe. Sizes are estimates."""

import math

from cosim.arrays import Floats, Ints, Record
from cosim.body.arm import DOWN
from cosim.body.scalar import (
    Quat,
    Vec,
    X,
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
    slerp,
    store,
    sub,
    unit,
    unit_arc,
)
from cosim.ik.goals import PLACED, TURNED, weight_of
from cosim.ik.layout import is_arm, span_kinematics
from cosim.ik.limb import Aim, Shape, aim_along, bend_limb, read_shape, swivel_of
from cosim.ik.prior import ARM, ARM_POSITION, LEG, features, predict
from cosim.jit import helper

STYLE_REACH = 0.5
"""A limb keeps some of its input swivel for goals within this many limb lengths."""
_RISE, _FORWARD = 0.5, 0.35  # how far a shoulder goes, in clavicle lengths
_HANGING = (0.7, -0.7, -0.1)  # the upper arm of a left hand behind the back, in the chest's frame
_MOST_HEEL = math.radians(55)
_BLIND = math.cos(math.radians(20))  # a goal fades out this close to the limb's singular direction


@helper
def solve_limb(
    limb: Record,
    parents: Ints,
    order: Ints,
    prior: Floats,
    clavicles: bool,
    softness: float,
    local: Floats,
    world: Floats,
    goal: Floats,
    hint: Floats,
    toe: Floats,
) -> None:
    """Solve one avatar's limb for its end effector goal, pole target and toe goal."""
    on_toe = limb["toe"] >= 0 and weight_of(toe) > 0.0
    weight = max(weight_of(goal), weight_of(toe) if on_toe else 0.0)
    if weight == 0.0:
        return
    span_kinematics(local, parents, order, limb["first"], limb["last"], world)
    given = read_shape(limb, world)
    point = add(given.start, given.reach)
    # Without a rotation goal, a foot keeps its world rotation and a hand follows its forearm.
    turning = goal[TURNED] / weight if is_arm(limb) else 1.0
    target, end = _asked(limb, local, world, given, goal, toe, on_toe, weight)
    shape = given
    if clavicles and limb["clavicle"] >= 0:
        shape = _shrug(limb, parents, local, world, given, target, weight)
    aim = aim_along(shape, _softened(shape, sub(target, shape.start), softness * is_arm(limb)))
    swivel = _usual(limb, prior, shape.length, aim, end, turning)
    kept = 1.0 - norm(sub(target, point)) / (STYLE_REACH * shape.length)
    if kept > 0.0:
        own = aim_along(given, given.reach)
        style = swivel_of(given, own) - _usual(limb, prior, shape.length, own, given.end, turning)
        swivel += kept * kept * _wrapped(style)
    if hint[PLACED] > 0.0:
        swivel += hint[PLACED] * _toward(limb, shape, aim, swivel, origin(hint))
    # Fade the goal out near the two singularities: the only way to cross them continuously.
    weight *= ease((1.0 - aim.axis[1]) / (1.0 - _BLIND)) * ease(10.0 * aim.distance / shape.length)
    yielding = goal[TURNED] * (1.0 - hint[PLACED]) * is_arm(limb)
    bend_limb(limb, parents, local, world, shape, aim, swivel, end, turning, yielding, weight)


@helper
def _softened(shape: Shape, reach: Vec, softness: float) -> Vec:
    """Soft IK: shorten a reach near full extension, but never below the input pose's."""
    knee, distance = max((1.0 - softness) * shape.length, norm(shape.reach)), norm(reach)
    soft = shape.length - knee
    if distance <= knee or soft <= 1e-9:
        return reach
    # Flexion goes with the square root of the slack, so it too decays exponentially.
    return scale(reach, (shape.length - soft * math.exp((knee - distance) / soft)) / distance)


@helper
def _asked(
    limb: Record,
    local: Floats,
    world: Floats,
    shape: Shape,
    goal: Floats,
    toe: Floats,
    on_toe: bool,
    weight: float,
) -> tuple[Vec, Quat]:
    """Return the target position of the wrist or ankle, and the hand's or foot's rotation."""
    point, share = add(shape.start, shape.reach), goal[TURNED] / weight
    target = along(point, sub(origin(goal), point), goal[PLACED] / weight)
    end = _partly(shape.end, quat(goal), 1.0 if is_arm(limb) and share > 0.0 else share)
    if on_toe:
        return _on_toe(limb, local, world, shape, toe, target, end, weight)
    return target, end


@helper
def _partly(start: Quat, end: Quat, share: float) -> Quat:
    return end if share >= 1.0 else start if share <= 0.0 else slerp(start, end, share)


@helper
def _wrapped(angle: float) -> float:
    return angle - 2.0 * math.pi * math.floor(angle / (2.0 * math.pi) + 0.5)


@helper
def _usual(
    limb: Record, prior: Floats, length: float, aim: Aim, end: Quat, turning: float
) -> float:
    """Return the swivel angle that the learned prior predicts for a goal."""
    values, swivel = features(limb, length, aim, end), 0.0
    if turning > 0.0:
        swivel += turning * predict(prior[ARM if is_arm(limb) else LEG], values)
    if turning < 1.0:
        free = predict(prior[ARM_POSITION], values)
        swivel += (1.0 - turning) * _behind_back(limb, length, aim, free)
    return float(limb["side"] * swivel)


@helper
def _behind_back(limb: Record, length: float, aim: Aim, swivel: float) -> float:
    """Let the elbow hang while the hand is behind the back, where capture data is sparse."""
    home, side = mul(inverse(quat(limb["base_frame"])), quat(limb["home"])), limb["side"]
    x, y, z = rotate(home, scale(aim.axis, aim.distance / length))
    share = ease(-side * x / 0.3) * ease(-y / 0.25) * ease(-z / 0.25)
    if share == 0.0:
        return swivel
    line = mul(home, unit_arc(DOWN, aim.axis))
    x, _, z = rotate(inverse(line), (side * _HANGING[0], _HANGING[1], _HANGING[2]))
    return swivel + share * _wrapped(math.atan2(side * x, -z) - swivel)


@helper
def _toward(limb: Record, shape: Shape, aim: Aim, swivel: float, point: Vec) -> float:
    """Return the extra swivel toward a pole target, faded out near the limb's axis."""
    x, _, z = rotate(inverse(aim.frame), sub(point, shape.start))
    turn = _wrapped(math.atan2(-limb["bend"] * x, limb["bend"] * z) - swivel)
    return turn * ease(math.hypot(x, z) / (0.05 * shape.length))


@helper
def _shrug(
    limb: Record,
    parents: Ints,
    local: Floats,
    world: Floats,
    shape: Shape,
    target: Vec,
    weight: float,
) -> Shape:
    """Rotate the clavicle by the change in shoulder rhythm from the hand's position to the target.

    Only the shape's start and the shoulder's parent in `world` are updated. The rest of the arm
    rotates rigidly, and `bend_limb` reads only its relative transforms.
    """
    chest = mul(quat(world[limb["base"]]), quat(limb["base_frame"]))
    back, factor = inverse(chest), 1.0 / shape.length
    wanted = _rhythm(rotate(back, scale(sub(target, shape.start), factor)))
    shift = sub(wanted, _rhythm(rotate(back, scale(shape.reach, factor))))
    if dot(shift, shift) == 0.0:
        return shape
    joint, above = world[limb["clavicle"]], world[parents[limb["root"]]]
    bone = sub(shape.start, origin(joint))
    direction = unit(bone)
    turn = unit_arc(direction, unit(along(direction, rotate(chest, shift), weight)))
    own = (turn[0], *rotate(inverse(quat(joint)), (turn[1], turn[2], turn[3])))
    store(local[limb["clavicle"]], mul(quat(local[limb["clavicle"]]), own))
    store(above, mul(turn, quat(above)))
    return Shape(add(origin(joint), rotate(turn, bone)), *shape[1:])


@helper
def _rhythm(reach: Vec) -> Vec:
    """Return the shoulder's shift for a wrist position, in the chest's frame and arm lengths."""
    far = ease((norm(reach) - 0.85) / 0.3) * ease(reach[2] / 0.6)
    return 0.0, _RISE * ease(reach[1] / 0.95), _FORWARD * far


@helper
def _on_toe(
    limb: Record,
    local: Floats,
    world: Floats,
    shape: Shape,
    toe: Floats,
    target: Vec,
    end: Quat,
    weight: float,
) -> tuple[Vec, Quat]:
    """Convert a toe goal to an ankle goal. If the leg is too short, the heel rises."""
    end, share = _partly(end, quat(toe), toe[TURNED] / weight), toe[PLACED] / weight
    joint = world[limb["toe"]]
    heel = sub(add(shape.start, shape.reach), origin(joint))
    heel, axis = rotate(mul(end, inverse(shape.end)), heel), rotate(end, X)
    gap, longest = sub(origin(toe), shape.start), shape.length - 1e-4
    rise = 0.0
    if norm(add(gap, heel)) > max(longest, norm(shape.reach)):
        # The ankle's distance is a cosine of the foot's pitch about the toe.
        beside = dot(gap, axis) * dot(heel, axis)
        a, b = dot(gap, heel) - beside, dot(gap, cross(axis, heel))
        c = 0.5 * (longest**2 - dot(gap, gap) - dot(heel, heel)) - beside
        nearest = math.atan2(-b, -a)
        off = math.acos(clamp(-c / (math.hypot(a, b) + 1e-12), -1.0, 1.0))
        rise = share * clamp(nearest - off, 0.0, _MOST_HEEL)
        # The toes keep their world rotation.
        own = rotate(mul(inverse(quat(joint)), shape.end), X)
        store(local[limb["toe"]], mul(quat(local[limb["toe"]]), about(own, -rise * weight)))
    pitch = about(axis, rise)
    return along(target, sub(add(origin(toe), rotate(pitch, heel)), target), share), mul(pitch, end)
