"""Converts a family's motor records into the co-simulator's offsets and joint claims."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body.fingers import fingers_of
from cosim.body.masks import mask
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import from_rotvec, inverse, mul, quat, scale, store, to_rotvec, vec
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.injuries import Injuries
from cosim.core.offsets import Offsets
from cosim.ik.posture import POSTURE
from cosim.jit import helper, kernel
from cosim.mmus.hands import arm_joints
from dacs.nodes.node import Effector, PostureEffector

_PARTS = ("legs", "trunk", "head")


class Turning(NamedTuple):
    """An effector that rotates joints, those (N,) joints, its (A,) motor records and its number."""

    node: Effector
    joints: Ints
    motors: Records
    number: int


class _Grip(NamedTuple):
    """One hand's (N,) finger joints, and their (2, A, N, 4) rotations in a fist and spread.

    `sources` are the motor records that move them, each with its column of "closures".
    """

    joints: Ints
    ends: Floats
    sources: list[tuple[Records, int]]

    @classmethod
    def of(cls, rig: Rig, side: str) -> "_Grip":
        fingers = fingers_of(rig, side)
        ends = np.stack([fingers.curled(np.ones(len(rig))), fingers.spread()])
        return cls(np.array([rig.joint(name) for name in fingers.names], int), ends, [])


class Posing(NamedTuple):
    """A posture effector, its (A,) motor records, its mask over _PARTS and its number."""

    node: PostureEffector
    motors: Records
    parts: Floats
    number: int


class Motors:
    """The effectors of one family, each with its (A,) records in the signal buffer.

    Attributes:
        turning: The effectors that rotate joints directly.
        posing: The posture effectors.
    """

    def __init__(
        self, context: Context, outputs: Iterable[tuple[Effector, Records]], gain: float
    ) -> None:
        rig, self._gain = context.rig, gain
        self.turning: list[Turning] = []
        self._grips: dict[str, _Grip] = {}
        self.posing: list[Posing] = []
        for number, (node, motors) in enumerate(outputs):
            if isinstance(node, PostureEffector):
                parts = np.isin(_PARTS, node.parts).astype(float)
                self.posing.append(Posing(node, motors, parts, number))
            else:
                joints = np.array([rig.joint(own) for own in node.roles], int)
                self.turning.append(Turning(node, joints, motors, number))
            for column, side in enumerate(node.grips):
                if side not in self._grips:
                    self._grips[side] = _Grip.of(rig, side)
                self._grips[side].sources.append((motors, column))
        self._shape = rig.stance.data.shape[:2]
        self._gains = gain * Injuries.among(context.solvers).strengths(rig)
        self._whole = np.ones(len(rig))
        # The joints of each of _PARTS, and then of each arm.
        self._masks = np.zeros((5, self._shape[1]))
        self._masks[0] = mask(rig, "lower_body")
        for k, role in ((1, "chest"), (2, "head")):
            self._masks[k, Constraint(role, rotation=rot.IDENTITY).joints(rig)] = 1.0
        for k, side in enumerate(SIDES):
            self._masks[3 + k, [rig.joint(name) for name in arm_joints(rig, side)]] = 1.0

    def offsets(
        self,
        planned: Pose,
        struck: Mask | bool = False,
        claiming: Sequence[bool] | None = None,
        shares: Floats | None = None,
    ) -> tuple[Offsets, Floats]:
        """Return the offsets of all rows, and (A, J) the claims of effectors that interrupt.

        `claiming` says which effectors have a claim; without it, those at rest are included too.
        (A,) `shares` scale the rows.
        """
        size, claims = self._shape[0], np.zeros(self._shape)
        shares = self._whole if shares is None else shares
        found = Offsets(np.zeros(size, bool), struck=struck, limited=self._gain <= 1)
        everywhere = claiming is None
        for _, joints, motors, number in self.turning:
            if claiming is not None and not claiming[number]:
                continue
            turns = np.zeros((size, len(joints), 4))
            if _turns(joints, motors, self._gains, shares, turns, found.rows, claims) or everywhere:
                found.turns.append((joints, turns))
        for joints, ends, sources in (own for own in self._grips.values() if len(own.joints)):
            closures = sum(own["closures"][:, k] * (own["claim"] > 0.0) for own, k in sources)
            turns = np.zeros((size, len(joints), 4))
            own = (np.asarray(closures), ends, planned.data, turns)
            if _closes(joints, *own, self._gains, found.rows, claims):
                found.turns.append((joints, turns))
        for node, motors, parts, number in self.posing:
            if claiming is not None and not claiming[number]:
                continue
            postures, masks = np.zeros(size, POSTURE), self._masks[: 5 * node.interrupts]
            if (
                _postures(motors, parts, self._gain, shares, masks, postures, found.rows, claims)
                or everywhere
            ):
                found.postures.append(postures)
        return found, claims


def root_offsets(shifts: Floats) -> Offsets:
    """Return the offsets that move whole bodies by (A, 3) shifts [m]."""
    postures, rows = np.zeros(len(shifts), POSTURE), np.asarray(shifts.any(axis=1))
    postures["active"], postures["travel"] = rows, shifts
    return Offsets(rows, postures=[postures])


@kernel
def _turns(
    joints: Ints,
    motors: Records,
    gains: Floats,
    shares: Floats,
    turns: Floats,
    rows: Mask,
    claims: Floats,
) -> bool:
    found = False
    for row in range(len(motors)):
        motor = motors[row]
        for k in range(len(joints) if motor["claim"] > 0.0 else 0):
            joint, turn = joints[k], quat(motor["turns"][k])
            gain = gains[joint] * shares[row]
            if gain != 1.0:
                turn = from_rotvec(scale(to_rotvec(turn), gain))
            store(turns[row, k], turn)
            claims[row, joint] = max(claims[row, joint], motor["claim"])
            rows[row] = found = True
    return found


@kernel
def _closes(
    joints: Ints,
    closures: Floats,
    ends: Floats,
    planned: Floats,
    turns: Floats,
    gains: Floats,
    rows: Mask,
    claims: Floats,
) -> bool:
    found = False
    for row, closure in enumerate(closures):
        for k in range(len(joints) if closure != 0.0 else 0):
            joint, end = joints[k], quat(ends[int(closure < 0.0), row, k])
            whole = to_rotvec(mul(inverse(quat(planned[row, joint])), end))
            # Fingers stop at the palm.
            store(turns[row, k], from_rotvec(scale(whole, min(abs(closure) * gains[joint], 1.0))))
            claims[row, joint] = 1.0
            rows[row] = found = True
    return found


@kernel
def _postures(
    motors: Records,
    parts: Floats,
    exaggeration: float,
    shares: Floats,
    masks: Floats,
    postures: Records,
    rows: Mask,
    claims: Floats,
) -> bool:
    found = False
    for row in range(len(motors)):
        motor, own, gain = motors[row], postures[row], exaggeration * shares[row]
        if not motor["claim"]:
            continue
        rows[row] = found = True
        own["active"] = 1.0
        store(own["shift"], scale(vec(motor["shift"]), gain))
        for k in range(3):
            own["parts"][k] = parts[k]
            store(own["bends"][k], scale(vec(motor["bends"][k]), gain))
            _claim(claims[row], masks, k, parts[k] > 0.0)
        for side in range(2):
            own["swings"][side] = gain * motor["swings"][side]
            own["shrugs"][side] = gain * motor["shrugs"][side]
            for k in range(4):
                own["feet"][side, k] = gain * motor["feet"][side, k]
            if gain * motor["hands"][side, 4] > 0.0:
                store(own["hands"][side], motor["hands"][side])
                store(own["palms"][side], motor["palms"][side])
                own["hands"][side, 4] = min(gain * motor["hands"][side, 4], 1.0)
                _claim(claims[row], masks, 3 + side, True)
    return found


@helper
def _claim(claims: Floats, masks: Floats, part: int, taken: bool) -> None:
    for joint in range(len(claims) if taken and len(masks) else 0):
        claims[joint] = max(claims[joint], masks[part, joint])
