"""Poses any rig from gait parameters: hip and foot positions, and trunk and arm angles."""

import math

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body import rotations as rot
from cosim.body.per_rig import per_rig
from cosim.body.pose import Pose
from cosim.body.rig import SEGMENTS, SIDES, Rig
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    X,
    Y,
    Z,
    about,
    add,
    along,
    ease,
    inverse,
    mul,
    norm,
    origin,
    quat,
    rotate,
    store,
    sub,
    vec,
)
from cosim.ik.goals import CHEST, ENDS, HEAD, Goals
from cosim.ik.legs import limit_legs
from cosim.ik.whole_body import solve_body
from cosim.jit import helper, threaded_kernel
from cosim.threads import by_rows

FOOT = record(
    ankle=3,  # in the world [m]
    heading=float,  # [rad]
    pitch=float,  # positive with the heel up [rad]
    toes=float,  # how far they are bent up [rad]
    grounded=float,  # 1 if the hips must come down to reach it, 0 if it must follow them
)
POSTURE = record(
    place=3,  # the point under the hips in the stance; its height is how far they have risen [m]
    heading=float,
    pelvis=3,  # forward pitch, yaw to the left and roll with the left side up [rad], from `heading`
    chest=3,
    head=3,
    swing=2,  # of the left and the right upper arm, backward [rad]
    spread=2,  # the same, outward
    twist=2,  # and about itself, outward
    elbows=2,  # flexion beyond the stance
    softness=float,  # from 0, where legs may be as straight as in the stance, to 1
    feet=np.dtype((FOOT, 2)),
)
_SWING, _SPREAD, _ELBOW, _TOES, _TWIST = range(5)
_SIDE = record(
    hip=3,  # from the middle of the hips, in the stance [m]
    ankle=3,  # from the point under it
    ball=3,  # from the ankle to the foot's pivots, with the heel up and with the toes up
    heel=3,
    reach=float,  # from hip to ankle in the stance [m]
    shoulder=int,
    elbow=int,
    toe=int,  # or -1
    axes=(5, 3),  # of swing, spread, elbow, toes and twist, each in its joint's space
)
BUILD = record(hips=3, leg=float, sides=np.dtype((_SIDE, 2)))
"""A body's dimensions. `leg` is thigh and shin together [m]."""
_ANKLE = math.radians(31)  # how far a shin leans over a flat foot
# How far a foot points outward and inward before the pelvis follows it, and the most that the
# pelvis then turns under the chest. These are estimates.
_OUTWARD, _INWARD, _YIELD = math.radians(45), math.radians(30), math.radians(28)
_STRAIGHTEST, _ROUNDING = 0.995, 0.012  # a moving leg's reach and soft IK zone, in leg lengths


@per_rig
def build_of(rig: Rig) -> Records:
    """Return the (A,) BUILD records of some bodies."""
    world, build = rig.to_world(rig.stance), np.zeros(len(rig), BUILD)
    places, back = world.positions, rot.inverse(world.rotations)
    build["hips"] = places[:, [rig.joint(f"{side}_hip") for side in SIDES]].mean(axis=1)
    for name, side in zip(SIDES, build["sides"].T, strict=True):
        hip, knee, ankle = (places[:, rig.joint(f"{name}_{p}")] for p in ("hip", "knee", "ankle"))
        build["leg"] += np.linalg.norm([knee - hip, ankle - knee], axis=2).sum(axis=0) / 2
        side["hip"], side["ankle"] = hip - build["hips"], ankle - build["hips"] * (1, 0, 1)
        side["reach"], arm = np.linalg.norm(ankle - hip, axis=1), rig.arm(name)
        foot = rig.segments[:, SEGMENTS.index(f"{name}_foot")]
        toe = rig.roles.get(f"{name}_toe", -1)
        heel, ball = (world.locate(foot["joint"][0], foot[end]) for end in ("start", "end"))
        side["ball"] = (ball if toe < 0 else places[:, toe]) - ankle
        side["heel"] = (heel - ankle) * (1, 0.5, 1)
        shoulder, elbow = arm["shoulder"][0], arm["elbow"][0]
        side["shoulder"], side["elbow"], side["toe"] = shoulder, elbow, toe
        hinge = rot.rotate(
            rot.multiply(world.rotations[:, shoulder], arm["upper_frame"]), -rot.LEFT
        )
        axes = (
            rot.LEFT,
            arm["side"][:, None] * rot.FORWARD,
            hinge,
            -rot.LEFT,
            arm["side"][:, None] * rot.UP,
        )
        for k, joint in enumerate((shoulder, shoulder, elbow, toe, shoulder)):
            side["axes"][:, k] = rot.rotate(back[:, joint], axes[k])
    return build


def pose_gait(rig: Rig, postures: Records) -> Pose:
    """Return the poses for (A,) POSTURE records."""
    pose, goals = rig.stance.copy(), Goals(len(rig))
    arrays = (build_of(rig), postures, pose.data, goals.data)
    by_rows(lambda rows: _pose(*(own[rows] for own in arrays)), len(rig))
    solve_body(rig, pose, goals)
    limit_legs(rig, pose)
    return pose


@helper
def rolled(side: Record, pitch: float) -> Vec:
    """Return how far the ankle moves, in the foot's heading, when the foot rolls on the floor."""
    pivot = vec(side["ball"]) if pitch > 0.0 else vec(side["heel"])
    return sub(pivot, rotate(about(X, pitch), pivot))


@helper
def heel_rise(hip: Vec, leg: float) -> float:
    """Return the heel rise [rad] that limits dorsiflexion, for a hip in the foot's frame."""
    stretch = min(math.hypot(hip[1], hip[2]) / leg, 1.0)
    shin = math.atan2(hip[2], hip[1]) + math.acos(stretch)
    # The rise bends a stretched knee, which leans the shin further, so that needs more.
    return (1.2 + ease((stretch - 0.75) / 0.22)) * soft_max(shin - _ANKLE, 0.0, 0.1)


@helper
def soft_max(a: float, b: float, width: float) -> float:
    """Return a smooth maximum, rounded off where the values are within `width`."""
    overlap = max(width - abs(a - b), 0.0)
    return max(a, b) + overlap * overlap / (4.0 * width + 1e-12)


@threaded_kernel
def _pose(builds: Records, postures: Records, poses: Floats, goals: Floats) -> None:
    for row in range(len(poses)):
        build, posture, local = builds[row], postures[row], poses[row]
        pelvis, middle = _pelvis(posture), vec(build["hips"])
        hips = along(vec(posture["place"]), Y, middle[1] - needed_drop(build, posture))
        root = add(hips, rotate(pelvis, sub(origin(local[0]), middle)))
        store(local[0], mul(pelvis, quat(local[0])) + root)
        store(goals[row, CHEST], (*_turned(posture, posture["chest"]), *ZERO, 0.0, 1.0))
        store(goals[row, HEAD], (*_turned(posture, posture["head"]), *ZERO, 0.0, 1.0))
        for k in range(2):
            side, foot = build["sides"][k], posture["feet"][k]
            hip = add(hips, rotate(pelvis, vec(side["hip"])))
            flat = mul(about(Y, foot["heading"]), about(X, foot["pitch"]))
            ankle, ball = _within_reach(build, posture, k, hip), vec(side["ball"])
            rise = heel_rise(rotate(inverse(flat), sub(hip, ankle)), build["leg"])
            turn = mul(flat, about(X, rise))
            ankle = add(ankle, sub(rotate(flat, ball), rotate(turn, ball)))
            store(goals[row, ENDS + 2 + k], (*turn, *ankle, 1.0, 1.0))
            _bend(local[side["shoulder"]], side["axes"][_SWING], posture["swing"][k])
            _bend(local[side["shoulder"]], side["axes"][_SPREAD], posture["spread"][k])
            if posture["twist"][k]:
                _bend(local[side["shoulder"]], side["axes"][_TWIST], posture["twist"][k])
            _bend(local[side["elbow"]], side["axes"][_ELBOW], posture["elbows"][k])
            if side["toe"] >= 0:
                _bend(
                    local[side["toe"]], side["axes"][_TOES], foot["toes"] + rise * foot["grounded"]
                )


@helper
def _turned(posture: Record, angles: Floats) -> Quat:
    yaw = about(Y, posture["heading"] + angles[1])
    return mul(yaw, mul(about(X, angles[0]), about(Z, angles[2])))


@helper
def _pelvis(posture: Record) -> Quat:
    """Return the pelvis rotation, yawed toward a foot whose leg would twist too far."""
    heading, pull = posture["heading"] + posture["pelvis"][1], 0.0
    for k in range(2):
        side = 1 - 2 * k
        out = side * (posture["feet"][k]["heading"] - heading)
        pull += side * (soft_max(out - _OUTWARD, 0.0, 0.2) - soft_max(-out - _INWARD, 0.0, 0.2))
    return mul(about(Y, _YIELD * math.tanh(pull / _YIELD)), _turned(posture, posture["pelvis"]))


@helper
def _bend(joint: Floats, axis: Floats, angle: float) -> None:
    store(joint, mul(quat(joint), about(vec(axis), angle)))


@helper
def _reach(build: Record, posture: Record, k: int) -> float:
    reach: float = build["sides"][k]["reach"]
    return reach - float(posture["softness"]) * max(reach - _STRAIGHTEST * float(build["leg"]), 0.0)


@helper
def needed_drop(build: Record, posture: Record) -> float:
    """Return how far the hips must drop for the legs to reach the supporting feet [m]."""
    hips = along(vec(posture["place"]), Y, build["hips"][1])
    pelvis = _pelvis(posture)
    drop, width = 0.0, 2.0 * _ROUNDING * build["leg"] * posture["softness"]
    for k in range(2):
        foot, reach = posture["feet"][k], _reach(build, posture, k)
        x, y, z = sub(add(hips, rotate(pelvis, vec(build["sides"][k]["hip"]))), vec(foot["ankle"]))
        excess = y - math.sqrt(max(reach * reach - x * x - z * z, 0.25 * reach * reach))
        drop += foot["grounded"] * (soft_max(drop, excess, width) - drop)
    return drop


@helper
def _within_reach(build: Record, posture: Record, k: int, hip: Vec) -> Vec:
    """Draw a free foot toward the hip, so that its knee never snaps straight."""
    foot = posture["feet"][k]
    way = sub(vec(foot["ankle"]), hip)
    width = 3.0 * _ROUNDING * build["leg"] * (1 - foot["grounded"])
    length = -soft_max(-norm(way), -_reach(build, posture, k), width)
    return along(hip, way, length / max(norm(way), 1e-9))
