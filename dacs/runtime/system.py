"""The running nervous system of one batch of avatars."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Records
from cosim.body.pose import WorldPose
from cosim.body.rig import SITES
from cosim.body.sites import add_sites
from cosim.core.context import Context
from cosim.core.frame_context import FrameContext
from cosim.digests import digest
from cosim.errors import InputError, unknown
from cosim.scene.broad_phase import FEW, nearby
from dacs.anatomy.entity import ControlEntity
from dacs.anatomy.standard import standard_body
from dacs.channels import assign_slots
from dacs.circuit.buffer import SignalBuffer
from dacs.circuit.circuit import Circuit
from dacs.circuit.wiring import Latency
from dacs.circuit.wiring import wire as wire_up
from dacs.cluster.status import Actor, Recovery
from dacs.nodes.node import Effector, Sensor
from dacs.nodes.view import KINEMATIC, PROXIMITY, View
from dacs.physics.blows import take_forces
from dacs.physics.bumps import bump_stimuli, proximity_stimuli
from dacs.physics.contacts import Contacts
from dacs.runtime import checkpoints
from dacs.runtime.root_offset import RootOffset
from dacs.runtime.stimulus_schedule import StimulusSchedule
from dacs.stimuli import Hit, Stimulus

if TYPE_CHECKING:
    from dacs.cluster.actors import ActorCircuit

PLACEMENTS = ("inline", "limb", "node")


class NervousSystem:
    """Runs sensors, analyzers and effectors once per frame, for all reflex MMUs that share it.

    Args:
        body: The tree of control entities; by default `standard_body()`.
        placement: Where the nodes run: "inline" in this process, or in one Ray actor per "limb" or
            per "node". It does not affect the results.
        address: A running Ray cluster to spread the actors over. By default Ray is started on
            this machine, and stopped again.
        link_timeout: How long the actors may take for a frame before they are replaced [s].
        seed: The random seed of its nodes: one for all avatars, or one for each.
        latency: A change to its delays.
        temperaments: A factor on the reactions of each avatar.

    Attributes:
        cells: Its nodes, in execution order.
        families: The reflex families of its effectors.
        rig: The bodies, with the sites that the tree adds.
        contacts: The contacts between objects and the bodies.
        forces: This frame's FORCE records, if forces act on physical bodies; otherwise None.
        root_offset: How far recovery steps have moved the bodies from their planned positions.
        planned: The last frame as it would have been without reflexes; None before frame 1.
    """

    def __init__(
        self,
        body: ControlEntity | None = None,
        placement: str = "inline",
        address: str | None = None,
        link_timeout: float = 10.0,
        seed: int | Sequence[int] = 0,
        latency: Latency | None = None,
        temperaments: ArrayLike = 1.0,
    ) -> None:
        if placement not in PLACEMENTS:
            raise InputError(unknown("placement", placement, PLACEMENTS))
        if address is not None and placement == "inline":
            raise InputError("an address needs shards, or the placement 'limb' or 'node'")
        self.body = body or standard_body()
        self.placement, self.address, self.link_timeout = placement, address, link_timeout
        self.cells = tuple(map((latency or Latency()).of, wire_up(self.body)))
        effectors = (cell.node for cell in self.cells if isinstance(cell.node, Effector))
        self.families, self.seed = list(dict.fromkeys(node.family for node in effectors)), seed
        self.planned: WorldPose | None = None
        self.forces: Records | None = None
        self._slots = assign_slots(own for cell in self.cells for own in cell.node.channels)
        self._temperaments = np.array(temperaments, dtype=float)
        self._script = StimulusSchedule()
        self._waiting: list[tuple[Stimulus, Sequence[int] | None, ArrayLike]] = []
        self._circuit: Circuit | ActorCircuit | None = None
        self._context: Context | None = None
        self._frame = -1

    @property
    def buffer(self) -> SignalBuffer:
        """Every node's latest output."""
        return self._running.buffer

    board = buffer  # its name in version 0.1

    @property
    def drift(self) -> RootOffset:
        """The name of `root_offset` in version 0.1."""
        return self.root_offset

    @property
    def started(self) -> bool:
        """Whether it is part of a co-simulator."""
        return self._context is not None

    @property
    def actors(self) -> list[Actor]:
        """The live actors; none when inline."""
        return list(getattr(self._circuit, "actors", ()))

    @property
    def recoveries(self) -> list[Recovery]:
        """The actors that have been replaced."""
        return list(getattr(self._circuit, "recoveries", ()))

    def stimulate(
        self, touch: Stimulus, rows: Sequence[int] | None = None, delays: ArrayLike = 0.0
    ) -> None:
        """Schedule a stimulus for its avatar, or for some rows, each with a delay [s]."""
        if self._context is not None:
            rows = self._rows(touch, rows, self._context)
        self._waiting.append((touch, rows, delays))

    def start(self, context: Context) -> None:
        """Build the nodes' state and start their actors, unless already started."""
        if self._context is not None:
            if self._context is not context:
                raise InputError("a nervous system serves one co-simulator; make another")
            return
        self.rig = rig = add_sites(context.rig, self.body.added_sites())
        rate = context.rate
        self._waiting = [(own, self._rows(own, rows, context), d) for own, rows, d in self._waiting]
        each = zip(np.broadcast_to(self.seed, len(rig)).tolist(), context.names, strict=True)
        self._temperaments = np.broadcast_to(self._temperaments, len(rig)).copy()
        self._keys = np.array([digest(f"{seed} {name}", 7) for seed, name in each], np.int64)
        self.root_offset = RootOffset(len(rig))
        struck = [
            c.node.site
            for c in self.cells
            if isinstance(c.node, Sensor) and c.node.sense == Hit.sense
        ]
        if context.bodies is not None:
            # Objects strike a physical body whether it feels them or not.
            struck, self._script.physical = [*SITES, *struck], True
        self.contacts = Contacts(rig, len(context.scene.objects), struck)
        self._precompile(replace(context, rig=rig), struck)
        if self.placement == "inline":
            self._circuit = Circuit(self.cells, rig, rate)
        else:
            from dacs.cluster.actors import ActorCircuit

            homes = {c.name: c.name if self.placement == "node" else c.limb for c in self.cells}
            self._circuit = ActorCircuit(
                self.cells, homes, rig, rate, self.address, self.link_timeout
            )
        self._context = context

    def has_stepped(self, frame: int) -> bool:
        """Say whether it has already computed a frame."""
        return frame == self._frame

    def step(self, moment: FrameContext) -> None:
        """Advance one frame from the frame context's constrained pose, at most once per frame."""
        if moment.frame <= max(self._frame, 0):
            self._frame = moment.frame
            return
        context, self._frame = moment.context, moment.frame
        now, planned = moment.frame / context.rate, context.world_of(moment.constrained)
        self.root_offset.hand_over(moment.current, context.bodies)
        if self.root_offset.offsets is not None:
            planned = planned.copy()
            planned.positions[:] += self.root_offset.offsets[:, None]
        self.planned = planned
        self._schedule(now)
        touches = self._script.advance(now, 1 / context.rate, context.rig, planned)
        if context.scene.people and len(bumps := bump_stimuli(context, now)):
            touches[Hit.sense] = np.concatenate([touches.get(Hit.sense, bumps[:0]), bumps])
        if context.scene.people and len(close := proximity_stimuli(context)):
            touches[PROXIMITY] = close
        view = self._view(context, now, moment.initial_world, planned, touches)
        self.contacts.find(view)
        if len(found := self.contacts.found["touch"]):
            touches[Hit.sense] = np.concatenate([view.stimuli(Hit.sense), found])
        self.forces = None
        if self._script.physical and Hit.sense in touches:
            self.forces = take_forces(
                view, touches[Hit.sense], self.contacts.found, context.rig.sites
            )
        self._running.step(view)
        self.root_offset.update()

    def save(self) -> bytes:
        """Return the state of every node and of the scripted stimuli, whatever the placement."""
        assert self._context is not None
        self._schedule(max(self._frame + 1, 1) / self._context.rate)
        outputs = {cell.name: self.buffer.read(cell.name) for cell in self.cells}
        around = [self.contacts.save(), *self.root_offset.save()]
        return checkpoints.pack(
            self._frame, self._script.pending, self._running.save(), outputs, around
        )

    def load(self, checkpoint: bytes) -> None:
        """Restore a checkpoint from `save`."""
        frame, pending, states, outputs, around = checkpoints.unpack(
            checkpoint, self.cells, self.rig
        )
        self._running.load(states, outputs)
        self._frame, self._script.pending, self._waiting = frame, pending, []
        self.contacts.load(around[0])
        self.root_offset.load(around[1:])

    def close(self) -> None:
        """Stop the actors."""
        if self._circuit is not None:
            self._circuit.close()

    @property
    def _running(self) -> "Circuit | ActorCircuit":
        if self._circuit is None:
            raise InputError("the nervous system is not part of a co-simulator yet")
        return self._circuit

    def _precompile(self, context: Context, struck: Sequence[str]) -> None:
        """Compile the kernels on two of the bodies, so that no frame and no actor has to."""
        if len(context.rig) > 2:
            rig, worlds = context.rig[[0, 0]], context.worlds[[0, 0]]
            bodies = None if context.bodies is None else context.bodies[[0, 0]]
            names = context.names[:1] * 2
            context = replace(context, rig=rig, names=names, worlds=worlds, bodies=bodies)
        rest = context.rig.to_world(context.rig.stance)
        view = self._view(context, 0.0, rest, rest, {})
        Circuit(self.cells, context.rig, context.rate).precompile(view)
        Contacts(context.rig, len(context.scene.objects), struck).find(view)

    def _schedule(self, now: float) -> None:
        while self._waiting:
            touch, rows, delays = self._waiting.pop(0)
            self._script.add(touch, self.rig, rows or (), now, delays)

    def _rows(self, touch: Stimulus, rows: Sequence[int] | None, context: Context) -> list[int]:
        """Check a stimulus against the bodies, and return its rows."""
        names = context.names
        self.rig.site_column(touch.site)
        if rows is not None:
            if not all(0 <= row < len(names) for row in rows):
                raise InputError(f"the rows of a stimulus must be from 0 to {len(names) - 1}")
            return list(rows)
        if touch.avatar is not None and touch.avatar not in names:
            raise InputError(unknown("avatar", touch.avatar, names))
        return list(range(len(names))) if touch.avatar is None else [names.index(touch.avatar)]

    def _view(
        self,
        context: Context,
        now: float,
        previous: WorldPose,
        planned: WorldPose,
        touches: dict[str, Records],
    ) -> View:
        solids, rig, dt, near = context.scene.solids, context.rig, 1 / context.rate, None
        if solids.shape[1] > FEW:
            places = planned.positions[:, rig.joint("pelvis")]
            # A stagger takes a body some steps from its plan.
            near = tuple(nearby(solids, context.worlds, places, 2.0 * rig.stature.max(), dt))
        own: tuple[Any, ...] = (context.holders, self._keys, self._temperaments, near)
        bodies = KINEMATIC if context.bodies is None else context.bodies
        own += (
            context.scene.properties,
            self._slots,
            bodies,
            bool(np.count_nonzero(bodies["mode"])),
        )
        return View(now, dt, previous.data, planned.data, solids, context.worlds, touches, *own)
