"""Client-side proxies for MMUs in another process."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cosim import wire
from cosim.arrays import Ints, Mask, Records
from cosim.core.constraints import Constraint
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.mmu import MMU, Instruction, State
from cosim.core.result import Result
from cosim.errors import InputError
from cosim.remote import results
from cosim.remote.connection import TIMEOUT, Connection, plain
from cosim.remote.contexts import scene_changes, write_context
from cosim.remote.messages import Fields, RemoteError
from cosim.remote.states import READS, write_instruction, write_state


class Remote(MMU):
    """A proxy for an MMU on a server. If the server dies or hangs, its instruction fails.

    Args:
        address: The server's "HOST:PORT".
        name: The MMU's name on the server.
        parameters: The constructor arguments, as listed in its description.
        timeout: How long to wait for each reply [s].
        keys: A folder with `client.key_secret` and `server.key`.
    """

    def __init__(
        self,
        address: str,
        name: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = TIMEOUT,
        keys: str | Path | None = None,
    ) -> None:
        self._link = Connection(address, timeout=timeout, keys=keys)
        self._name, self._parameters = name, plain(dict(parameters or {}))
        try:
            wire.pack(self._parameters)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the parameters of {name!r} cannot be sent: {error}") from error
        self._priority: int | None = None
        self._reads: Sequence[str] = READS
        self._inner_ids: Sequence[str] | None = None
        self._known: Records | None = None  # the scene as the server has it

    @property
    def priority(self) -> int:  # type: ignore[override]
        """The priority of the MMU on the server."""
        # An unreachable server is reported by `initialize`, where the error becomes an event.
        with suppress(RemoteError):
            self._create()
        return self._priority or 0

    def initialize(self, context: Context) -> None:
        """Send the bodies and the scene."""
        super().initialize(context)
        try:
            self._create()
            reply = self._link.request("initialize", {"context": write_context(context)})
            self._inner_ids = reply.texts("inner_ids", None)
        except Exception as error:
            self._link.close(str(error))
            raise
        self._known = context.scene.solids.copy()

    def check_prerequisites(self, state: State) -> Mask | bool:
        """Ask the remote MMU which rows are ready to start."""
        ready: Mask | bool = self._with_state("check_prerequisites", state).rows(
            "ready", bool, True
        )
        return ready

    def get_boundary_constraints(self, instruction: Instruction) -> list[Constraint]:
        """Fetch the remote MMU's boundary constraints."""
        reply = self._call("get_boundary_constraints", instruction=write_instruction(instruction))
        return results.read_constraints(reply)

    def assign_instruction(self, state: State) -> None:
        """Start the instruction on the remote MMU."""
        self._with_state("assign_instruction", state)

    def do_step(self, state: State) -> Result:
        """Step the remote MMU by one frame."""
        return results.read_result(self._with_state("do_step", state))

    def abort(self, instruction: Instruction, rows: Ints) -> list[Event]:
        """Abort the instruction on the remote MMU, and return its final events."""
        reply = self._call("abort", instruction=write_instruction(instruction), rows=rows)
        return results.read_events(reply)

    def inner_ids(self) -> Sequence[str] | None:
        """Return the ids of the nested instructions, as last reported by the server."""
        return self._inner_ids

    def inner_waiting(self) -> list[Event]:
        """Fetch events for the nested instructions that are still waiting, if any."""
        with suppress(RemoteError):
            found = results.read_events(self._call("waiting")) if self._inner_ids else []
            return [event.check(len(self.context.rig)) for event in found]
        return []

    def create_checkpoint(self) -> bytes:
        """Fetch the MMU's checkpoint, or record that the session is lost."""
        if self._link.lost:
            return wire.pack({"lost": self._link.lost})
        return wire.pack({"saved": self._call("create_checkpoint").get("checkpoint", bytes)})

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Send the checkpoint to the server, reconnecting if the session has since been lost."""
        fields = Fields(wire.unpack(checkpoint), "checkpoint")
        if "lost" in fields:
            self._link.close(fields.get("lost", str))
            return
        if self._link.lost:
            self._link.reopen()
            self._priority = None
            self.initialize(self.context)
        reply = self._call("restore_checkpoint", checkpoint=fields.get("saved", bytes))
        self._inner_ids, self._known = reply.texts("inner_ids", self._inner_ids), None

    def dispose(self) -> None:
        """End the session."""
        with suppress(RemoteError), self._link:
            if self._priority is not None:
                self._link.request("dispose", {})

    def _describe(self) -> dict[str, Any]:
        return {"mmu": self._name, "parameters": self._parameters}

    def _create(self) -> None:
        if self._priority is None:
            try:
                reply = self._link.request("create", self._describe() | {"offsets": True})
                self.gives_offsets = reply.get("offsets", bool, False)
                self._reads = reply.texts("reads", READS)
                self._priority = reply.get("priority", int, 0)
            except Exception as error:
                self._link.close(str(error))
                raise

    def _with_state(self, method: str, state: State) -> Fields:
        reads = [*self._reads, "constrained"] if self.gives_offsets else self._reads
        instruction, sent = write_instruction(state.instruction), write_state(state, reads)
        return self._call(method, instruction=instruction, state=sent)

    def _call(self, method: str, **params: Any) -> Fields:
        solids, known = self.context.scene.solids, self._known
        if changes := scene_changes(solids, known):
            params["solids"], known = changes, solids.copy()
        self._known = None  # after an error, the server may or may not have taken the changes
        try:
            reply = self._link.request(method, params)
        except RemoteError as error:
            if error.code == "order":
                self._link.close(f"{self._link.address} has lost the session; was it restarted?")
                raise RemoteError(self._link.lost) from error
            raise
        self._known = known
        return reply


class RemoteCoSimulator(Remote):
    """A nested co-simulator that runs entirely on a server, with one round trip per frame.

    Its instructions must use `Remote` MMUs of the same server. Other arguments are as in `Remote`.
    """

    def __init__(
        self,
        address: str,
        *,
        instructions: Iterable[Instruction] = (),
        timeout: float = TIMEOUT,
        keys: str | Path | None = None,
    ) -> None:
        super().__init__(address, "cosimulator", timeout=timeout, keys=keys)
        self._plan: list[dict[str, Any]] = []
        self._parameters, self._made = {"instructions": self._plan}, False
        for instruction in instructions:
            self.assign(instruction)

    def initialize(self, context: Context) -> None:
        """Send the plan, the bodies and the scene."""
        super().initialize(context)
        self._made = True

    def assign(self, instruction: Instruction) -> None:
        """Add an instruction, before the run or during it."""
        mmu = instruction.mmu
        if not isinstance(mmu, Remote) or mmu._link.address != self._link.address:
            raise InputError(f"{instruction.id!r} needs a Remote MMU of {self._link.address}")
        described = write_instruction(instruction) | mmu._describe()
        if self._made:
            self._inner_ids = self._call("assign", instruction=described).texts("inner_ids", None)
        else:
            self._priority = None
        self._plan.append(described)

    def cancel(self, id: str, rows: Sequence[int] | None = None) -> None:
        """Abort an instruction, for all avatars or some. The next frame reports it."""
        if not self._made:
            raise InputError("this co-simulator is not part of another one yet")
        self._call("cancel", id=id, rows=None if rows is None else [int(row) for row in rows])

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore a checkpoint, and drop the instructions that were added since."""
        super().restore_checkpoint(checkpoint)
        if (ids := self._inner_ids) is not None:
            self._plan[:] = [own for own in self._plan if own["id"] in ids]
