"""The MMU that lays a nervous system's offsets over the planned motion."""

from collections.abc import Sequence

import numpy as np

from cosim import wire
from cosim.arrays import Floats, Ints, Records
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import IDENTITY, mul, quat, store
from cosim.core.context import Context
from cosim.core.manipulations import Detach
from cosim.core.mmu import MMU
from cosim.core.result import Result
from cosim.core.state import State
from cosim.errors import InputError, unknown
from cosim.jit import kernel
from cosim.mmus.hands import whole_arm
from cosim.mmus.handwork import TOUCH, held_by, palms_on
from dacs.mmus.witness import Witness
from dacs.nodes.node import Effector
from dacs.runtime.system import NervousSystem
from dacs.signals import RED

OPENING = 0.1
"""The time from a red command to when the fingers have let go [s]; an estimate."""


class Reflex(MMU):
    """One family of reflexes. It leaves a body that feels nothing exactly as it is.

    Its events are "stimulus", "reflex", "escalated" (to red), "bounce" and "recovered".

    Args:
        system: The nervous system, which several families may share; by default the standard
            one, in this process.
        family: Whose offsets to apply.
    """

    priority = 100

    def __init__(self, system: NervousSystem | None = None, family: str = "withdrawal") -> None:
        self.system, self.family = system or NervousSystem(), family
        cells = self.system.cells
        effectors = {cell.name: cell.node for cell in cells if isinstance(cell.node, Effector)}
        self._effectors = {name: node for name, node in effectors.items() if node.family == family}
        if not self._effectors:
            families = sorted({node.family for node in effectors.values()})
            raise InputError(unknown("reflex family", family, families))

    def initialize(self, context: Context) -> None:
        """Start the nervous system."""
        super().initialize(context)
        joints = [_moved(context.rig, node.roles) for node in self._effectors.values()]
        self.system.start(context)
        outputs = self.system.board.outputs
        self._motors = [
            (own, outputs[name]) for name, own in zip(self._effectors, joints, strict=True)
        ]
        self._witness = Witness(self.system, list(self._effectors))
        rows, pose = np.arange(0), context.rig.stance.data
        for own, motor in self._motors:
            _turn(rows, own, motor, pose, pose, np.zeros((0, 0)))

    def do_step(self, state: State) -> Result:
        """Step the nervous system, then turn and claim the joints that it moves."""
        self.system.step(state.moment)
        events = self._witness.events(state)
        moving = [(joints, motor) for joints, motor in self._motors if motor["claim"].any()]
        if not moving:
            return Result(events=events)
        pose, planned = state.current, state.moment.constrained.data
        claims = np.zeros(pose.data.shape[:2])
        for joints, motor in moving:
            _turn(state.rows, joints, motor, planned, pose.data, claims)
        result = Result(pose, claims=claims, events=events)
        for joints, motor in moving if self.context.scene.solids["holder"].any() else ():
            _let_go(state, joints, motor[state.rows], result)
        return result

    def create_checkpoint(self) -> bytes:
        """Save the nervous system."""
        return wire.pack([self.system.save(), self._witness.seen])

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Roll the nervous system back."""
        system, self._witness.seen = wire.unpack(checkpoint)
        self.system.load(system)

    def dispose(self) -> None:
        """End the nervous system's actors."""
        self.system.close()


def _let_go(state: State, joints: Ints, motors: Records, result: Result) -> None:
    """Open the hands of one effector that are in a red reaction."""
    rig, (solids, held) = state.rig, held_by(state)
    opens = (motors["claim"] > 0) & (motors["intensity"] >= RED)
    opens &= state.time >= motors["time"] + OPENING
    release = dict(result.releases(len(rig)))
    for k in np.flatnonzero(np.isin(rig.arms["wrist"][0], joints) & opens.any()):
        for index in np.flatnonzero(held.any(axis=0)):
            hands = palms_on(state, np.full(len(rig), index), 3 * TOUCH)
            hands |= solids["joint"][:, [index]] == rig.arms["hand"]
            drops = opens & held[:, index] & (solids["joint"][:, index] == rig.arms["hand"][:, k])
            name = list(state.moment.context.scene.objects)[index]
            result.manipulations = [*result.manipulations, Detach(name, falls=True, where=drops)]
            for side, on in zip(SIDES, hands.T, strict=True):
                for joint in whole_arm(rig, side):
                    release[joint] = release.get(joint, False) | (drops & on)
    result.release = release


def _moved(rig: Rig, roles: Sequence[str]) -> Ints:
    """Return an effector's joints, and then the clavicles that IK may have turned above them."""
    joints = [rig.joint(role) for role in roles]
    clavicles = [rig.roles.get(role.replace("_shoulder", "_clavicle"), -1) for role in roles]
    return np.array(joints + [joint for joint in clavicles if joint not in (*joints, -1)])


@kernel
def _turn(
    rows: Ints, joints: Ints, motors: Records, planned: Floats, pose: Floats, claims: Floats
) -> None:
    for index in range(len(rows)):
        motor = motors[rows[index]]
        if motor["claim"] > 0.0:
            for k in range(len(joints)):
                joint = joints[k]
                # Effectors that share a joint add their turns.
                base = pose[index, joint] if claims[index, joint] else planned[rows[index], joint]
                turn = quat(motor["turns"][k]) if k < len(motor["turns"]) else IDENTITY
                store(pose[index, joint], mul(quat(base), turn))
                claims[index, joint] = max(claims[index, joint], motor["claim"])
