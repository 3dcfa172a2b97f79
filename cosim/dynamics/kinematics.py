"""Converts between a skeleton's pose and the links, with and without their deviation."""

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.pose import batch_kinematics
from cosim.body.scalar import (
    IDENTITY,
    ZERO,
    Quat,
    Vec,
    X,
    Y,
    Z,
    about,
    add,
    along,
    dot,
    from_rotvec,
    inverse,
    mul,
    norm,
    normalised,
    origin,
    place,
    quat,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    vec,
)
from cosim.dynamics.links import (
    FIRST_HINGES,
    HINGE_AXES,
    HINGES,
    PARENTS,
    PELVIS,
    ROOT_FREEDOMS,
)
from cosim.jit import helper

_AXES = (X, Y, Z)
_FASTEST, _QUICKEST = 12.0, 25.0  # an intent that moves faster has jumped [m/s, rad/s]


@helper
def place_links(links: Records, world: Floats, shift: Vec, out: Floats) -> None:
    """Write the (L, 7) world transforms of the links in a (J, 7) world pose, moved by `shift`."""
    for k in range(len(links)):
        joint = world[links[k]["joint"]]
        store(out[k], mul(quat(joint), quat(links[k]["frame"])) + add(origin(joint), shift))


@helper
def centre_of(links: Records, placed: Floats) -> Vec:
    """Return the centre of mass of (L, 7) placed links [m]."""
    moment, mass = ZERO, 0.0
    for k in range(len(links)):
        moment = along(moment, place(placed[k], vec(links[k]["centre"])), links[k]["mass"])
        mass += links[k]["mass"]
    return scale(moment, 1.0 / mass)


@helper
def capsule_of(link: Record, placed: Floats) -> tuple[Vec, Vec]:
    """Return the ends of a link's capsule in the world."""
    return place(placed, vec(link["start"])), place(placed, vec(link["end"]))


@helper
def relative(base: Floats, placed: Floats) -> tuple[Quat, Vec]:
    """Return one (7,) transform in the space of another."""
    back = inverse(quat(base))
    return mul(back, quat(placed)), rotate(back, sub(origin(placed), origin(base)))


@helper
def shape_model(step: Record, before: Floats, dt: float) -> None:
    """Write the intent's link offsets, hinge axes and velocity, given its last (L, 7) links."""
    intent, velocity = step["intent"], step["intended"]
    moved = scale(sub(origin(intent[PELVIS]), origin(before[PELVIS])), 1.0 / dt)
    store(velocity, moved if norm(moved) < _FASTEST else ZERO)
    store(velocity[3:], _spin(quat(before[PELVIS]), quat(intent[PELVIS]), dt))
    store(step["body_quat"][PELVIS], IDENTITY)
    for k in range(1, len(intent)):
        turn, offset = relative(intent[PARENTS[k]], intent[k])
        store(step["body_quat"][k], turn)
        store(step["body_pos"][k], offset)
        spin = _spin(mul(inverse(quat(before[PARENTS[k]])), quat(before[k])), turn, dt)
        for hinge in range(FIRST_HINGES[k], FIRST_HINGES[k + 1]):
            # An elbow's axis is the upper arm's, since a forearm may be twisted in the pose.
            is_single = FIRST_HINGES[k + 1] - FIRST_HINGES[k] == 1
            axis = rotate(inverse(turn), X) if is_single else _AXES[HINGE_AXES[hinge]]
            store(step["jnt_axis"][hinge], axis)
            velocity[ROOT_FREEDOMS + hinge] = dot(spin, axis)


@helper
def _spin(start: Quat, end: Quat, dt: float) -> Vec:
    spin = scale(to_rotvec(mul(inverse(start), end)), 1.0 / dt)
    return spin if norm(spin) < _QUICKEST else ZERO


@helper
def advance(state: Record, rates: Floats, time: float) -> None:
    """Move the deviation along (FREEDOMS,) rates for a time."""
    store(state["shift"], along(vec(state["shift"]), vec(rates), time))
    turn = from_rotvec(scale(vec(rates[3:]), time))
    store(state["turn"], normalised(mul(quat(state["turn"]), turn)))
    for hinge in range(HINGES):
        state["angles"][hinge] += time * rates[ROOT_FREEDOMS + hinge]


@helper
def deviate(
    state: Record, step: Record, links: Records, parents: Ints, poses: tuple[Floats, Floats, Floats]
) -> None:
    """Apply the deviation. `poses` are the (J, 7) intent, and the local and world results."""
    intent, local, world = poses
    for joint in range(len(local)):
        store(local[joint], quat(intent[joint]) + origin(intent[joint]))
    for k in range(1, len(links)):
        if not links[k]["moves"]:
            continue
        turn, frame = IDENTITY, quat(links[k]["frame"])
        for hinge in range(FIRST_HINGES[k], FIRST_HINGES[k + 1]):
            turn = mul(turn, about(vec(step["jnt_axis"][hinge]), state["angles"][hinge]))
        joint = links[k]["joint"]
        store(local[joint], mul(quat(local[joint]), mul(mul(frame, turn), inverse(frame))))
    # The skeleton's root carries the pelvis, and need not be the pelvis.
    pelvis = step["intent"][PELVIS]
    turn = mul(mul(quat(pelvis), quat(state["turn"])), inverse(quat(pelvis)))
    arm = rotate(turn, sub(origin(local[0]), origin(pelvis)))
    root = add(add(origin(pelvis), arm), vec(state["shift"]))
    store(local[0], mul(turn, quat(local[0])) + root)
    batch_kinematics(local, parents, world)


@helper
def write_coordinates(state: Record, step: Record) -> None:
    """Write MuJoCo's coordinates, and the hinges' world axes, for the predicted links."""
    pelvis = step["predicted"][PELVIS]
    store(step["qpos"], origin(pelvis) + quat(pelvis))
    for k in range(len(step["qvel"])):
        step["qvel"][k] = state["velocity"][k]
    for k in range(1, len(PARENTS)):
        turn = quat(step["predicted"][k])
        for hinge in range(FIRST_HINGES[k + 1] - 1, FIRST_HINGES[k] - 1, -1):
            axis, angle = vec(step["jnt_axis"][hinge]), state["angles"][hinge]
            step["qpos"][ROOT_FREEDOMS + 1 + hinge] = angle
            store(step["axes"][hinge], rotate(turn, axis))
            turn = mul(turn, about(axis, -angle))
