"""A nervous system at work for one batch of avatars."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cosim import wire
from cosim.body.pose import WorldPose
from cosim.core.context import Context
from cosim.core.state import Moment
from cosim.errors import InputError, unknown
from dacs.anatomy.entity import ControlEntity
from dacs.anatomy.standard import standard_body
from dacs.nodes.view import View
from dacs.runtime.circuit import Board, Circuit
from dacs.runtime.stimuli import Script, Touch
from dacs.runtime.wiring import wire as wire_up

if TYPE_CHECKING:
    from dacs.runtime.actors import Actor, ActorCircuit

PLACEMENTS = ("inline", "limb", "node")


class NervousSystem:
    """Sensors, analyzers and effectors, stepped once a frame for all reflex MMUs that share it.

    Args:
        body: The tree of control entities; by default `standard_body()`.
        placement: "inline" in this process, an actor for each "limb", or one for each "node".
            It changes no result.
        address: A running Ray cluster to spread the actors over. By default Ray is started on
            this machine, and stopped again.
        link_timeout: How long the actors may take for a frame before the run ends [s].

    Attributes:
        cells: Its nodes, in the order of a frame.
        planned: The last frame as it would have been without reflexes; None before frame 1.
    """

    def __init__(
        self,
        body: ControlEntity | None = None,
        placement: str = "inline",
        address: str | None = None,
        link_timeout: float = 10.0,
    ) -> None:
        if placement not in PLACEMENTS:
            raise InputError(unknown("placement", placement, PLACEMENTS))
        if address is not None and placement == "inline":
            raise InputError("an address needs the placement 'limb' or 'node'")
        self.body = body or standard_body()
        self.placement, self.address, self.link_timeout = placement, address, link_timeout
        self.cells = wire_up(self.body)
        self.planned: WorldPose | None = None
        self._script = Script()
        self._waiting: list[tuple[Touch, Sequence[int] | None]] = []
        self._circuit: Circuit | ActorCircuit | None = None
        self._context: Context | None = None
        self._frame = -1

    @property
    def board(self) -> Board:
        """Every node's latest output."""
        return self._running.board

    @property
    def actors(self) -> list["Actor"]:
        """The live actors; none when inline."""
        return list(getattr(self._circuit, "actors", ()))

    def stimulate(self, touch: Touch, rows: Sequence[int] | None = None) -> None:
        """Schedule a touch, before the run or during it, for its avatar or for some rows."""
        if self._context is not None:
            rows = self._rows(touch, rows, self._context)
        self._waiting.append((touch, rows))

    def start(self, context: Context) -> None:
        """Build the nodes' state and start their actors, unless that is done."""
        if self._context is not None:
            if self._context is not context:
                raise InputError("a nervous system serves one co-simulator; make another")
            return
        self._waiting = [(touch, self._rows(touch, rows, context)) for touch, rows in self._waiting]
        rig, rate = context.rig, context.rate
        # A rehearsal compiles the kernels once, so that no frame and no actor has to.
        rest = rig.to_world(rig.stance)
        Circuit(self.cells, rig, rate).step(self._view(context, 0.0, rest, rest, {}))
        if self.placement == "inline":
            self._circuit = Circuit(self.cells, rig, rate)
        else:
            from dacs.runtime.actors import ActorCircuit

            homes = {c.name: c.name if self.placement == "node" else c.limb for c in self.cells}
            self._circuit = ActorCircuit(
                self.cells, homes, rig, rate, self.address, self.link_timeout
            )
        self._context = context

    def step(self, moment: Moment) -> None:
        """Make a frame on top of the moment's constrained pose, unless it is made already."""
        if moment.frame <= max(self._frame, 0):
            self._frame = moment.frame
            return
        context, self._frame = moment.context, moment.frame
        now, planned = moment.frame / context.rate, context.rig.to_world(moment.constrained)
        self.planned = planned
        self._schedule(now)
        touches = self._script.advance(now, 1 / context.rate, context.rig, planned)
        self._running.step(self._view(context, now, moment.initial_world, planned, touches))

    def save(self) -> bytes:
        """Return the state of every node and of the scripted stimuli, whatever the placement."""
        assert self._context is not None
        self._schedule(max(self._frame + 1, 1) / self._context.rate)
        outputs = {cell.name: self.board.read(cell.name) for cell in self.cells}
        return wire.pack([self._frame, self._script.pending, self._running.save(), outputs])

    def load(self, checkpoint: bytes) -> None:
        """Go back to what `save` returned."""
        frame, pending, states, outputs = wire.unpack(checkpoint)
        if list(outputs) != [cell.name for cell in self.cells]:
            raise InputError("the checkpoint is of another nervous system")
        self._running.load(states, outputs)
        self._frame, self._script.pending, self._waiting = frame, pending, []

    def close(self) -> None:
        """End the actors."""
        if self._circuit is not None:
            self._circuit.close()

    @property
    def _running(self) -> "Circuit | ActorCircuit":
        if self._circuit is None:
            raise InputError("the nervous system is not part of a co-simulator yet")
        return self._circuit

    def _schedule(self, now: float) -> None:
        while self._waiting:
            touch, rows = self._waiting.pop(0)
            self._script.add(touch, rows or (), now)

    @staticmethod
    def _rows(touch: Touch, rows: Sequence[int] | None, context: Context) -> list[int]:
        names = context.names
        if rows is not None:
            if not all(0 <= row < len(names) for row in rows):
                raise InputError(f"the rows of a stimulus must be from 0 to {len(names) - 1}")
            return list(rows)
        if touch.avatar is not None and touch.avatar not in names:
            raise InputError(unknown("avatar", touch.avatar, names))
        return list(range(len(names))) if touch.avatar is None else [names.index(touch.avatar)]

    @staticmethod
    def _view(
        context: Context, now: float, felt: WorldPose, planned: WorldPose, touches: Any
    ) -> View:
        solids = context.scene.solids
        return View(now, 1 / context.rate, felt.data, planned.data, solids, context.worlds, touches)
