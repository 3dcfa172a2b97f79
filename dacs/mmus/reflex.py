"""The MMU that layers a nervous system's offsets over the planned motion."""

from dataclasses import replace

import numpy as np

from cosim import wire
from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.rig import SIDES
from cosim.body.rotations import ease
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.intent import precompile
from cosim.core.manipulations import Detach
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.dynamics.interface import FALLING
from cosim.errors import InputError, unknown
from cosim.jit import kernel
from cosim.mmus.hand_motion import TOUCH, held_by, palms_on
from cosim.mmus.hands import whole_arm
from dacs.mmus.event_detector import EventDetector
from dacs.mmus.motors import Motors, root_offsets
from dacs.mmus.stimulation import Stimulation
from dacs.mmus.tone import MuscleCommands
from dacs.nodes.node import Effector
from dacs.runtime.system import NervousSystem
from dacs.signals import RED
from dacs.stimuli import Hit

OPENING = 0.1
"""The time from a red command to when the fingers have let go [s]; an estimate."""

_RESUMING = 0.6  # [s]


class Reflex(Stimulation):
    """The MMU that applies one reflex family. A body without stimuli keeps its planned pose.

    Its events are "stimulus", "reflex", "spread", "escalated" (to red), "bounce", "recovered" and
    those that its nodes emit. The first family of a nervous system also emits each "contact".

    Args:
        system: The nervous system, which several families may share; by default the standard
            one, in this process.
        family: The family whose offsets it applies.
        exaggerate: A factor on the offsets. Above 1, joints may pass their limits.
    """

    def __init__(
        self,
        system: NervousSystem | None = None,
        family: str = "withdrawal",
        exaggerate: float = 1.0,
    ) -> None:
        super().__init__(system or NervousSystem())
        self.family = family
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
        system = self.system
        outputs = [(node, system.buffer.outputs[name]) for name, node in self._effectors.items()]
        self._motors = Motors(context, outputs, self.exaggerate)
        self._muscles = MuscleCommands(system, outputs, self._is_first)
        senses = [getattr(cell.node, "sense", None) for cell in system.cells]
        self._skin = np.flatnonzero([sense == Hit.sense for sense in senses])
        self._detector = EventDetector(system, self.family, self._is_first)
        system.root_offset.follow(
            self.family, [own.motors for own in self._motors.posing], self.exaggerate
        )
        precompile(context, self._motors.offsets(context.rig.stance)[0])

    def assign_instruction(self, state: State) -> None:
        """Take in what the nervous system has done while another family was stepping it."""
        self._detector.catch_up()

    def is_idle(self, frame: int) -> bool:
        """Say whether another family has stepped the system, and this one has nothing to add."""
        # A subclass may do more in its own step.
        if self._is_first or type(self) is not Reflex or not self.system.has_stepped(frame):
            return False
        return self.system.root_offset.offsets is None and self._detector.is_quiet()

    def do_step(self, state: State) -> Result:
        """Step the nervous system, and return its offsets and joint claims."""
        system, rows, result = self.system, state.rows, super().do_step(state)
        result.events = [*self._detector.events(state), *result.events]
        if self.context.bodies is not None:
            result.controls = self._muscles.controls(self.context.bodies, self._detector.moving)
            result.events = [own for own in result.events if not self._is_void(own)]
        offsets, claims = None, None
        if self._detector.moving:
            pose, shares = state.frame_context.constrained, self._shares(state.time)
            offsets, claims = self._motors.offsets(
                pose, self._struck(), self._detector.claims, shares
            )
        if offsets and np.count_nonzero(self.context.scene.solids["holder"]):
            self._open_hands(state, result)
        if system.root_offset.offsets is not None and system.root_offset.family == self.family:
            # Apply the root offset to the planned pose too.
            frame_context, travel = state.frame_context, root_offsets(system.root_offset.offsets)
            planned = (
                frame_context.current if frame_context.planned is None else frame_context.planned
            )
            result.planned = system.root_offset.carried(planned)[rows]
            offsets = offsets + travel if offsets else replace(travel, struck=self._struck())
        if offsets:
            is_whole = len(rows) == len(offsets.rows)
            result.offsets = offsets if is_whole else offsets.select(rows)
            result.claims = claims if is_whole or claims is None else claims[rows]
        return result

    def create_checkpoint(self) -> bytes:
        """Save the event detector's state and, for the first family, the nervous system."""
        return wire.pack([self.system.save() if self._is_first else None, self._detector.seen])

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore a checkpoint."""
        system, self._detector.seen = wire.unpack(checkpoint)
        self._detector.catch_up()
        if system is not None:
            self.system.load(system)

    def _shares(self, time: float) -> Floats | None:
        """Fade in the reactions that began before a body got up, and could not show until then."""
        if (bodies := self.context.bodies) is None or not bodies["rose"].any():
            return None
        return np.where(bodies["rose"] > 0, ease((time - bodies["rose"]) / _RESUMING), 1.0)

    def _is_void(self, event: Event) -> bool:
        """Say whether an event is of a reaction that a body cannot show, because it is down."""
        assert self.context.bodies is not None
        body, node = (
            self.context.bodies[event.row],
            self._effectors.get(event.details.get("effector", "")),
        )
        if node is None or event.type == "recovered" or body["mode"] < FALLING:
            return False
        return bool(body["fainted"]) or "posture" not in (node.output.names or ())

    def _struck(self) -> Mask:
        """Return (A,) where a force acts on the skin."""
        struck = np.zeros(len(self.context.rig), bool)
        _forced(self.system.buffer.signals, self._skin, self.system.contacts.found, struck)
        return struck

    def _open_hands(self, state: State, result: Result) -> None:
        wrists, rows = state.rig.arms["wrist"][0], state.rows
        for node, joints, motors, _ in self._motors.turning:
            if node.opens:
                arms = np.tile(np.isin(wrists, joints), (len(rows), 1))
                _let_go(state, arms, motors[rows], result)
        for node, motors, *_ in self._motors.posing:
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
        name = list(state.frame_context.context.scene.objects)[index]
        result.manipulations = [*result.manipulations, Detach(name, falls=True, where=drops)]
        for side, on in zip(SIDES, hands.T, strict=True):
            for joint in whole_arm(rig, side):
                release[joint] = release.get(joint, False) | (drops & on)
    result.release = release


@kernel
def _forced(signals: Records, sensors: Ints, contacts: Records, struck: Mask) -> None:
    for sensor in sensors:
        for row in range(len(struck)):
            struck[row] |= signals[sensor, row]["intensity"] != 0.0
    for contact in contacts:
        struck[contact["touch"]["row"]] = True
