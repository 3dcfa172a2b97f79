"""The MMU that lays a nervous system's offsets over the planned motion."""

from collections.abc import Sequence

import numpy as np

from cosim import wire
from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import IDENTITY, from_rotvec, mul, quat, scale, store, to_rotvec
from cosim.core.context import Context
from cosim.core.injuries import Injuries
from cosim.core.manipulations import Detach
from cosim.core.mmu import MMU
from cosim.core.result import Overlay, Result
from cosim.core.state import State
from cosim.errors import InputError, unknown
from cosim.jit import kernel
from cosim.mmus.hands import whole_arm
from cosim.mmus.handwork import TOUCH, held_by, palms_on
from dacs.mmus.posture import Postures, parts_of
from dacs.mmus.underlay import underlay
from dacs.mmus.witness import Witness, report_contacts
from dacs.nodes.node import Effector, PostureEffector
from dacs.runtime.system import NervousSystem
from dacs.signals import RED

OPENING = 0.1
"""The time from a red command to when the fingers have let go [s]; an estimate."""


class Reflex(MMU):
    """One family of reflexes. It leaves a body that feels nothing exactly as it is.

    Its events are "stimulus", "reflex", "spread", "escalated" (to red), "bounce", "recovered" and
    those that its nodes tell of. The first family of a nervous system also sends each "contact".

    Args:
        system: The nervous system, which several families may share; by default the standard
            one, in this process.
        family: Whose offsets to apply.
        exaggerate: A factor on them. Above 1, joints may pass their limits.
    """

    priority = 100

    def __init__(
        self,
        system: NervousSystem | None = None,
        family: str = "withdrawal",
        exaggerate: float = 1.0,
    ) -> None:
        self.system, self.family = system or NervousSystem(), family
        if not 0 <= exaggerate <= 5:
            raise InputError(f"an exaggeration must be from 0 to 5, got {exaggerate:g}")
        self.exaggerate, cells = float(exaggerate), self.system.cells
        effectors = {cell.name: cell.node for cell in cells if isinstance(cell.node, Effector)}
        self._effectors = {name: node for name, node in effectors.items() if node.family == family}
        if not self._effectors:
            raise InputError(unknown("reflex family", family, self.system.families))

    def initialize(self, context: Context) -> None:
        """Start the nervous system."""
        super().initialize(context)
        rig, system = context.rig, self.system
        self._is_first = not system.started
        system.start(context)
        self._turning, self._posing = [], []
        for name, node in self._effectors.items():
            motors = system.board.outputs[name]
            if isinstance(node, PostureEffector):
                self._posing.append((node, motors, parts_of(node)))
            else:
                self._turning.append((_joints_of(rig, node.roles), motors))
        self._gains = np.full(len(rig.skeleton.names), self.exaggerate)
        for solver in context.solvers:
            self._gains *= solver.strengths(rig) if isinstance(solver, Injuries) else 1.0
        self._witness = Witness(system, self.family, self._is_first)
        self._postures = Postures(context)
        if self.family == "balance":
            system.drift.follow([motors for _, motors, _ in self._posing], self.exaggerate)
        self._pose(rig.stance, rig.stance, self._turning, self._posing)  # compiles the kernels

    def do_step(self, state: State) -> Result:
        """Step the nervous system, then move and claim the joints that it takes."""
        system = self.system
        system.step(state.moment)
        result = Overlay(events=self._witness.events(state))
        if self._is_first and system.contacts.found.size:
            report_contacts(system.contacts.found, state, result)
        if self._witness.moving:
            turning = [own for own in self._turning if own[1]["claim"].any()]
            posing = [own for own in self._posing if own[1]["claim"].any()]
            current = state.moment.current
            pose, claims = self._pose(current, state.moment.constrained, turning, posing)
            if (base := underlay(state.moment, claims)) is not None:
                pose, claims = self._pose(current, base, turning, posing)
            system.acted = self.exaggerate <= 1
            rows = slice(None) if len(state.rows) == len(pose) else state.rows
            result.pose, result.claims = pose[rows], claims[rows]
            if self.context.scene.solids["holder"].any():
                self._open_hands(state, result)
        if self.family == "balance" and system.drift.offsets is not None:
            self._drift(state, result, system.drift.offsets[state.rows])
        return result

    def create_checkpoint(self) -> bytes:
        """Save what it has seen, and as the first family the nervous system."""
        return wire.pack([self.system.save() if self._is_first else None, self._witness.seen])

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Roll back."""
        system, self._witness.seen = wire.unpack(checkpoint)
        if system is not None:
            self.system.load(system)

    def dispose(self) -> None:
        """End the nervous system's actors."""
        self.system.close()

    def _pose(
        self,
        current: Pose,
        constrained: Pose,
        turning: Sequence[tuple[Ints, Records]],
        posing: Sequence[tuple[PostureEffector, Records, Floats]],
    ) -> tuple[Pose, Floats]:
        """Return the pose and the claims of all rows."""
        pose, claims = constrained.copy(), np.zeros(current.data.shape[:2])
        for joints, motors in turning:
            _turn(joints, motors, self._gains, pose.data, claims)
        for _, motors, parts in posing:
            self._postures.add(motors, parts, self.exaggerate)
        if posing:
            self._postures.apply(pose, claims)
        _restore(current.data, claims, constrained is current, pose.data)
        return pose, claims

    def _drift(self, state: State, result: Result, drift: Floats) -> None:
        """Carry the body to where its steps have left it, in the plan too."""
        planned = state.moment.current if state.moment.planned is None else state.moment.planned
        result.planned = self.system.drift.carried(planned)[state.rows]
        result.pose = state.current if result.pose is None else result.pose
        result.pose.translations[:, 0] += drift

    def _open_hands(self, state: State, result: Result) -> None:
        wrists, rows = state.rig.arms["wrist"][0], state.rows
        for joints, motors in self._turning:
            _let_go(state, np.tile(np.isin(wrists, joints), (len(rows), 1)), motors[rows], result)
        for node, motors, _ in self._posing:
            if node.opens:
                _let_go(state, motors["hands"][rows, :, 4] > 0, motors[rows], result)


def _let_go(state: State, arms: Mask, motors: Records, result: Result) -> None:
    """Open the hands of (R, 2) arms where their effector is in a red reaction."""
    rig, (solids, held) = state.rig, held_by(state)
    opens = (motors["claim"] > 0) & (motors["intensity"] >= RED)
    opens &= state.time >= motors["time"] + OPENING
    release = dict(result.releases(len(rig)))
    for index in np.flatnonzero(held.any(axis=0) & opens.any()):
        hands = palms_on(state, np.full(len(rig), index), 3 * TOUCH)
        hands |= (holding := solids["joint"][:, [index]] == rig.arms["hand"])
        drops = opens & held[:, index] & (holding & arms).any(axis=1)
        name = list(state.moment.context.scene.objects)[index]
        result.manipulations = [*result.manipulations, Detach(name, falls=True, where=drops)]
        for side, on in zip(SIDES, hands.T, strict=True):
            for joint in whole_arm(rig, side):
                release[joint] = release.get(joint, False) | (drops & on)
    result.release = release


def _joints_of(rig: Rig, roles: Sequence[str]) -> Ints:
    """Return an effector's joints, and then the clavicles that IK may have turned above them."""
    joints = [rig.joint(role) for role in roles]
    clavicles = [rig.roles.get(role.replace("_shoulder", "_clavicle"), -1) for role in roles]
    return np.array(joints + [joint for joint in clavicles if joint not in (*joints, -1)])


@kernel
def _turn(joints: Ints, motors: Records, gains: Floats, pose: Floats, claims: Floats) -> None:
    for row in range(len(motors)):
        motor = motors[row]
        for k in range(len(joints) if motor["claim"] > 0.0 else 0):
            joint = joints[k]
            turn = quat(motor["turns"][k]) if k < len(motor["turns"]) else IDENTITY
            if gains[joint] != 1.0:
                turn = from_rotvec(scale(to_rotvec(turn), gains[joint]))
            store(pose[row, joint], mul(quat(pose[row, joint]), turn))
            claims[row, joint] = max(claims[row, joint], motor["claim"])


@kernel
def _restore(current: Floats, claims: Floats, from_current: bool, pose: Floats) -> None:
    """Put back the joints that have no claim."""
    for row in range(len(pose)):
        touched = not from_current
        for joint in range(pose.shape[1]):
            touched |= claims[row, joint] > 0.0
        for joint in range(pose.shape[1] * touched):
            if claims[row, joint] == 0.0:
                store(pose[row, joint], current[row, joint])
