"""Bodies, postures and measures for the IK's tests."""

from functools import cache

import numpy as np

import cosim
from cosim.body import rotations as rot
from cosim.body.rigging import build_rig
from cosim.body.skeleton import Skeleton

SIDES = ("left", "right")
ENDS = ("left_wrist", "right_wrist", "left_ankle", "right_ankle")
_RANGES = {
    "pelvis": ((-15, -180, -10), (15, 180, 10)),
    "shoulder": ((-150, -30, 0), (20, 30, 70)),
    "elbow": ((-110, 0, 0), (-25, 0, 0)),
    "wrist": ((-10, -30, -20), (10, 30, 20)),
    "hip": ((-80, -20, 0), (10, 20, 25)),
    "knee": ((10, 0, 0), (110, 0, 0)),
    "ankle": ((-15, -10, -10), (20, 10, 10)),
}


@cache
def t_posed(neck=0.1):
    """Return a body with Mixamo's names, a T for its rest pose, long legs and short arms."""
    names, parents, offsets = ["Hips"], [-1], [(0, 1.1, 0)]

    def hang(parent, side="", **bones):
        for name, (x, y, z) in bones.items():
            parents.append(names.index(parent))
            names.append(parent := side + name)
            offsets.append((-x if side == "Right" else x, y, z))

    for side in ("Left", "Right"):
        leg = {"UpLeg": (0.09, -0.05, 0), "Leg": (0, -0.5, 0), "Foot": (0, -0.47, 0)}
        hang("Hips", side, **leg, ToeBase=(0, -0.06, 0.14))
    hang("Hips", Spine=(0, 0.1, 0), Spine1=(0, 0.13, 0), Spine2=(0, 0.13, 0))
    hang("Spine2", Neck=(0, 0.15, 0), Neck1=(0, neck, 0), Head=(0, 0.13 - neck, 0))
    for side in ("Left", "Right"):
        arm = {"Shoulder": (0.05, 0.1, 0), "Arm": (0.15, 0, 0), "ForeArm": (0.26, 0, 0)}
        hang("Spine2", side, **arm, Hand=(0.23, 0, 0))
    tips = {"Head": (0, 0.15, 0), "LeftHand": (0.17, 0, 0), "RightHand": (-0.17, 0, 0)}
    tips |= dict.fromkeys(("LeftToeBase", "RightToeBase"), (0, 0, 0.06))
    ends = np.array([tips.get(name, (0, 0, 0)) for name in names], dtype=float)
    return build_rig(Skeleton(tuple(names), np.array(parents), np.array(offsets, float), ends))


def many(rig, count):
    return rig[np.zeros(count, dtype=int)]


def bent(rig, pose, role, degrees):
    """Turn a joint about its segment's X, Y and Z in place, mirrored on the right."""
    turn = rot.from_euler("XYZ", np.radians(degrees) * ((1, -1, -1) if "right" in role else 1))
    frame, joint = rig.frame(role)[1], 0 if role == "pelvis" else rig.joint(role)
    turn = rot.multiply(frame, rot.multiply(turn, rot.inverse(frame)))
    pose.rotations[:, joint] = rot.multiply(pose.rotations[:, joint], turn)


def random_postures(rig, seed=0):
    random, pose = np.random.default_rng(seed), rig.stance.copy()
    pose.translations[:, 0] += random.uniform(-0.3, 0.3, (len(rig), 3))
    for role in rig.roles:
        if (part := role.rpartition("_")[2]) in _RANGES:
            bent(rig, pose, role, random.uniform(*_RANGES[part], (len(rig), 3)))
    return pose


def at(rig, pose, role):
    return rig.to_world(pose).positions[:, rig.joint(role)]


def facing(rig, pose, role):
    """Return the anatomical frame of a role's segment in the world."""
    return rig.facing(rig.to_world(pose), role)


def goals_of(rig, pose, roles):
    return [cosim.Constraint(role, at(rig, pose, role), facing(rig, pose, role)) for role in roles]


def optimised(rig, pose, constraints, scene=None, solvers=cosim.SOLVERS):
    return cosim.CoSimulator(rig, scene, solvers=solvers).context.solve(pose, constraints)


def apart(a, b):
    return np.linalg.norm(np.subtract(a, b), axis=-1)


def degrees(a, b):
    return np.degrees(rot.angle_between(a, b))


def largest_turn(pose):
    """Return the most that any joint turns from one row to the next [deg]."""
    return degrees(pose.rotations[:-1], pose.rotations[1:]).max()


def through(count, *points):
    """Return points along straight lines through some others."""
    places = np.linspace(0, len(points) - 1, count)
    return np.stack([np.interp(places, range(len(points)), v) for v in np.transpose(points)], 1)


def play(rig, plan, seconds, rate=100, **options):
    """Return the first avatar's frames."""
    simulator, frames = cosim.CoSimulator(rig, rate=rate, instructions=plan, **options), []
    for _ in range(round(seconds * rate) + 1):
        assert not [event for event in simulator.step() if event.type == "error"]
        frames.append(simulator.pose.data[0])
    return cosim.Pose(np.array(frames))
