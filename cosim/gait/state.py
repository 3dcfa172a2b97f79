"""The gait state: one frame of locomotion as a rig-independent vector.

Values are relative to the root: a floor position and a heading that follow the hips smoothly.
Lengths are normalised to a leg length of LEG.
"""

from typing import Any

import numpy as np
import scipy  # its parts are slow to import, and load on first use

from cosim.arrays import Floats, Record, Records
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import Vec, X, Y, about, add, along, ease, rotate, scale, store, sub, vec
from cosim.gait.poser import POSTURE, build_of
from cosim.jit import helper, kernel

RATE, LEG = 30.0, 0.86  # states a second, [m]
MOVE = slice(0, 3)
"""The root's velocity in its previous frame: left and forward [m/s], and yaw rate [rad/s]."""
POINTS, VELOCITIES = slice(3, 21), slice(21, 39)
"""Both feet, both hands, the hips and the head [m, m/s]. Hips and feet count from their height in
the stance, and a foot is where its ankle would be if it rolled back flat."""
FEET, HANDS, HIPS = slice(3, 9), slice(9, 15), slice(15, 18)
TRUNK, ARMS, SOLES = slice(39, 48), slice(48, 56), slice(56, 60)
"""The angles of a POSTURE: pelvis, chest and head; swing, spread, twist and elbows; each foot's
heading, then each one's pitch."""
CONTACTS = slice(60, 62)
SIZE = 62
_SMOOTH = 0.16 * RATE  # of the root [states]
_ROCKING = 0.08  # within this pitch a foot's pivot is between heel and ball [rad]
_STILL, _LOW = 0.3, 0.035  # contact thresholds for a foot [m/s, m]


def turned(points: Floats, angles: Floats) -> Floats:
    """Rotate (F, ..., 3) points about +Y by (F,) angles."""
    return rot.rotate(rot.about(rot.UP, angles.reshape(-1, *[1] * (points.ndim - 2))), points)


def states_of(rig: Rig, poses: Pose) -> Floats:
    """Return the (F, SIZE) states of one body's motion at RATE, of at least three frames."""
    world, stance, build = rig.to_world(poses), rig.to_world(rig.stance), build_of(rig)[0]
    turns = rot.multiply(world.rotations, rot.inverse(stance.rotations))
    states = np.zeros((len(poses), SIZE))

    def places(*roles: str) -> Floats:
        return world.positions[:, [rig.joint(role) for role in roles]]

    heading = _smoothed(np.unwrap(rig.heading(world)))
    seen = rot.multiply(rot.about(rot.UP, -heading)[:, None], turns)
    for k, role in enumerate(("pelvis", "chest", "head")):
        states[:, TRUNK][:, 3 * k : 3 * k + 3] = _euler(seen[:, rig.frame(role)[0]], "YXZ")[
            :, [1, 0, 2]
        ]
    feet = places("left_ankle", "right_ankle")
    for k, side in enumerate(SIDES):
        states[:, ARMS][:, k::2] = _arm(rig, world.positions, stance.positions, turns, side)
        yaw, pitch = _sole(seen[:, rig.joint(f"{side}_ankle")], feet[:, k])
        states[:, SOLES][:, k::2], own = np.column_stack([yaw, pitch]), build["sides"][k]
        pivots = np.where(pitch[:, None] > 0, own["ball"], own["heel"])
        feet[:, k] -= turned(pivots - rot.rotate(rot.about(rot.LEFT, pitch), pivots), heading + yaw)
    floors = np.percentile(feet[..., 1], 15, axis=0)
    feet[..., 1] -= floors
    floor = floors.mean() - build["sides"]["ankle"][:, 1].mean()
    hips = places("left_hip", "right_hip").mean(axis=1) - (floor + build["hips"][1]) * rot.UP
    hands, head = places("left_wrist", "right_wrist"), places("head")
    points = np.concatenate(
        [feet, hands - floor * rot.UP, hips[:, None], head - floor * rot.UP], axis=1
    )
    root, size = _smoothed(hips * (1, 0, 1)), build["leg"] / LEG
    states[:, POINTS] = turned(points - root[:, None], -heading).reshape(len(poses), -1) / size
    states[1:, :2] = turned(np.diff(root, axis=0), -heading[:-1])[:, ::2] * RATE / size
    states[1:, 2] = np.diff(heading) * RATE
    states[0, MOVE] = states[1, MOVE]
    fill_velocities(states)
    speeds = np.linalg.norm(states[:, VELOCITIES].reshape(-1, 6, 3)[:, :2, ::2], axis=2)
    still = _STILL * (1.0 + 0.6 * np.linalg.norm(states[:, :2], axis=1, keepdims=True))
    states[:, CONTACTS] = rot.ease(2.0 - 1.5 * speeds / still) * rot.ease(
        2.0 - states[:, FEET][:, 1::3] / _LOW
    )
    return states


def roots_of(states: Floats) -> Floats:
    """Return (F, 3) the root's x, z and heading, from the origin."""
    moves = np.vstack([np.zeros(3), states[1:, MOVE] / RATE])
    heading = np.cumsum(moves[:, 2])
    steps = turned(np.insert(moves[:, :2], 1, 0.0, axis=1), heading - moves[:, 2])
    return np.column_stack([np.cumsum(steps[:, ::2], axis=0), heading])


def fill_velocities(states: Floats) -> None:
    """Fill in the VELOCITIES of consecutive states by finite differences."""
    roots = roots_of(states)
    points = turned(states[:, POINTS].reshape(-1, 6, 3), roots[:, 2])
    points[..., ::2] += roots[:, None, :2]
    velocities = turned(np.diff(points, axis=0) * RATE, -roots[1:, 2]).reshape(len(states) - 1, -1)
    states[:, VELOCITIES] = np.vstack([velocities[:1], velocities])


def mirrored(states: Floats) -> Floats:
    """Return (..., SIZE) states with left and right exchanged."""
    order, signs = np.arange(SIZE), np.ones(SIZE)
    for part in (POINTS, VELOCITIES):
        order[part], signs[part][::3] = order[part].reshape(6, 3)[[1, 0, 3, 2, 4, 5]].ravel(), -1
    order[ARMS.start :] = order[ARMS.start :].reshape(-1, 2)[:, ::-1].ravel()
    signs[MOVE], signs[TRUNK], signs[SOLES] = (-1, 1, -1), (1, -1, -1) * 3, (-1, -1, 1, 1)
    return np.asarray(states[..., order] * signs)


def postures_of(builds: Records, states: Floats, roots: Floats, floors: Floats) -> Records:
    """Return (R,) POSTURE records for (R, SIZE) states at (R, 3) roots, on floors at heights."""
    postures = np.zeros(len(states), POSTURE)
    _fill(builds, states, roots, floors, postures)
    return postures


_FEET, _HIPS, _TRUNK, _ARMS, _SOLES, _CONTACTS = (
    s.start for s in (FEET, HIPS, TRUNK, ARMS, SOLES, CONTACTS)
)


@kernel
def _fill(builds: Records, states: Floats, roots: Floats, floors: Floats, out: Records) -> None:
    for row in range(len(out)):
        build, state, posture, heading = builds[row], states[row], out[row], roots[row, 2]
        root = (roots[row, 0], floors[row], roots[row, 1])
        size = build["leg"] / LEG
        turn = about(Y, heading)
        store(posture["place"], add(root, rotate(turn, scale(vec(state[_HIPS:]), size))))
        posture["heading"], posture["softness"] = heading, 1.0
        store(posture["pelvis"], vec(state[_TRUNK:]))
        store(posture["chest"], vec(state[_TRUNK + 3 :]))
        store(posture["head"], vec(state[_TRUNK + 6 :]))
        for k in range(2):
            posture["swing"][k], posture["spread"][k] = state[_ARMS + k], state[_ARMS + 2 + k]
            posture["twist"][k] = state[_ARMS + 4 + k]
            posture["elbows"][k] = max(state[_ARMS + 6 + k], -0.25)
            foot = posture["feet"][k]
            side = build["sides"][k]
            x, y, z = vec(state[_FEET + 3 * k :])
            foot["heading"], foot["pitch"] = heading + state[_SOLES + k], state[_SOLES + 2 + k]
            flat = rotate(turn, (size * x, size * max(y, 0.0) + side["ankle"][1], size * z))
            roll = rotate(about(Y, foot["heading"]), _rocked(side, foot["pitch"]))
            store(foot["ankle"], add(add(root, flat), roll))
            foot["grounded"] = ease(state[_CONTACTS + k])
            foot["toes"] = min(max(foot["pitch"], 0.0), 1.0) * (1.0 - ease(y / 0.11))


@helper
def _rocked(side: Record, pitch: float) -> Vec:
    """Return the ankle's shift in foot roll. The pivot moves smoothly, or the knee would pop."""
    heel = vec(side["heel"])
    pivot = along(heel, sub(vec(side["ball"]), heel), ease(0.5 + 0.5 * pitch / _ROCKING))
    return sub(pivot, rotate(about(X, pitch), pivot))


def _smoothed(values: Floats) -> Floats:
    """Apply a Gaussian filter. Odd reflection preserves the velocity at both ends."""
    room = [(round(4 * _SMOOTH),) * 2, *[(0, 0)] * (values.ndim - 1)]
    padded = np.pad(values, room, "reflect", reflect_type="odd")
    return np.asarray(
        scipy.ndimage.gaussian_filter1d(padded, _SMOOTH, axis=0)[room[0][0] : -room[0][0]]
    )


def _euler(turns: Floats, axes: Any) -> Floats:
    own = scipy.spatial.transform.Rotation.from_quat(turns, scalar_first=True)
    return np.asarray(own.as_euler(axes, suppress_warnings=True))


def _arm(rig: Rig, places: Floats, stance: Floats, turns: Floats, side: str) -> Floats:
    """Return (F, 4) swing, spread, twist and the elbow's flexion, from the stance."""
    joints = [rig.joint(f"{side}_{part}") for part in ("shoulder", "elbow", "wrist")]
    own = rot.multiply(rot.inverse(turns[:, rig.joint("chest")]), turns[:, joints[0]])
    now, then = (
        np.arccos(
            np.clip(np.vecdot(*rot.unit(np.diff(p[:, joints], axis=1)).swapaxes(0, 1)), -1, 1)
        )
        for p in (places, stance)
    )
    sign = 1 if side == "left" else -1
    return np.column_stack([_euler(own, "XZY") * (1, sign, sign), now - then])


def _sole(turns: Floats, ankles: Floats) -> tuple[Floats, Floats]:
    """Return a foot's heading and pitch, less the pitch bias that many captures have in stance."""
    across = rot.rotate(turns, rot.LEFT)
    yaw = np.arctan2(-across[:, 2], across[:, 0])
    _, down, ahead = turned(rot.rotate(turns, rot.FORWARD), -yaw).T
    pitch, speeds = np.arctan2(-down, ahead), np.linalg.norm(np.gradient(ankles, axis=0), axis=1)
    return yaw, pitch - np.median(pitch[speeds <= np.percentile(speeds, 12)])
