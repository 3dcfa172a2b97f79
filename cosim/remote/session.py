"""The server-side state and request handlers of one connection."""

import logging
from typing import Any

import numpy as np

from cosim import wire
from cosim.core.context import Context
from cosim.core.cosimulator import CoSimulator
from cosim.core.merged import without_offsets
from cosim.core.mmu import MMU, Instruction, State
from cosim.core.result import Result
from cosim.errors import InputError, unknown
from cosim.remote import messages, results, states
from cosim.remote.catalogue import Catalogue
from cosim.remote.contexts import change_scene, read_context
from cosim.remote.messages import Fields, MessageError
from cosim.remote.services import SERVICES

CHECKPOINT_FORMAT = 1
METHODS = (
    *("list", "create", "initialize", "check_prerequisites", "get_boundary_constraints"),
    *("assign_instruction", "do_step", "abort", "create_checkpoint", "restore_checkpoint"),
    *("dispose", "assign", "cancel", "waiting"),
)
_log = logging.getLogger("cosim")
Reply = dict[str, Any]


class Session:
    """One client's MMU, bodies and scene. Each of METHODS is the method `_on_<name>`."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._name, self._takes_offsets = "", False
        self._unit: MMU | None = None
        self._run: Context | None = None
        self._instructions: dict[str, tuple[bytes, Instruction]] = {}

    def answer(self, request: bytes) -> bytes:
        """Return the encoded reply to a request. Any failure becomes an error reply."""
        id = None
        try:
            message = messages.read_message(request)
            id = message.get("id", int, None)
            messages.check_version(message)
            given = Fields(message.get("params", dict, {}), "params")
            return messages.write_message(id, result=self._call(message.get("method", str), given))
        except InputError as error:
            code = error.code if isinstance(error, MessageError) else "input"
            return messages.write_error(id, code, str(error))
        # An MMU that calls `sys.exit` must not leave its client waiting.
        except BaseException as error:
            _log.debug("the MMU %s failed", self._name, exc_info=True)
            return messages.write_error(id, "failed", f"{type(error).__name__}: {error}")

    def close(self) -> None:
        """Dispose of the MMU, and reset the session."""
        unit, started = self._unit, self._run is not None
        self._name, self._unit, self._run, self._instructions = "", None, None, {}
        if unit is not None and started:
            unit.dispose()

    def _call(self, method: str, given: Fields) -> Reply:
        if method not in METHODS and method not in SERVICES:
            raise MessageError(unknown("method", method, [*METHODS, *SERVICES]), "method")
        if "solids" in given:
            change_scene(self._context.scene.solids, given.map("solids"))
        if method in SERVICES:
            return SERVICES[method](self._context, given)
        return getattr(self, f"_on_{method}")(given) or {}

    @property
    def _context(self) -> Context:
        if self._run is None:
            raise MessageError("this connection has not called 'initialize'", "order")
        return self._run

    @property
    def _mmu(self) -> MMU:
        if self._unit is None or self._run is None:
            raise MessageError("this connection must call 'create' and then 'initialize'", "order")
        return self._unit

    @property
    def _cosimulator(self) -> CoSimulator:
        if not isinstance(mmu := self._mmu, CoSimulator):
            raise MessageError(f"{self._name} is no co-simulator", "method")
        return mmu

    def _on_list(self, _: Fields) -> Reply:
        described = self._catalogue.descriptions.values()
        return {"mmus": [own.model_dump() for own in described], "services": list(SERVICES)}

    def _on_create(self, given: Fields) -> Reply:
        mmu = self._catalogue.make(given)
        self.close()
        self._name, self._unit = given.get("mmu", str), mmu
        self._takes_offsets = given.get("offsets", bool, False)
        reply = {"priority": mmu.priority, "reads": self._catalogue.descriptions[self._name].reads}
        return reply | ({"offsets": True} if self._takes_offsets and mmu.gives_offsets else {})

    def _on_initialize(self, given: Fields) -> Reply:
        if self._unit is not None and self._run is not None:
            raise MessageError("an MMU is initialised once; create another", "order")
        context = read_context(given.map("context", {}))
        unit, self._unit = self._unit, None  # an MMU that fails to initialise is dropped
        if unit is not None:
            unit.initialize(context)
        self._unit, self._run = unit, context
        return self._inner() if unit else {}

    def _on_check_prerequisites(self, given: Fields) -> Reply:
        return {"ready": np.asarray(self._mmu.check_prerequisites(self._state(given)), bool)}

    def _on_get_boundary_constraints(self, given: Fields) -> Reply:
        found = self._mmu.get_boundary_constraints(self._instruction(given))
        return {"constraints": results.write_constraints(found)}

    def _on_assign_instruction(self, given: Fields) -> None:
        self._mmu.assign_instruction(self._state(given))

    def _on_do_step(self, given: Fields) -> Reply:
        state = self._state(given)
        if not isinstance(result := self._mmu.do_step(state), Result):
            raise InputError(f"do_step must return a Result, not {type(result).__name__}")
        if not self._takes_offsets:
            result = without_offsets(state, result)
        return results.write_result(result, len(state.rows))

    def _on_abort(self, given: Fields) -> Reply:
        rows = states.read_rows(given, len(self._context.rig))
        last = self._mmu.abort(self._instruction(given), rows)
        return {"events": results.write_events(last or ())}

    def _on_create_checkpoint(self, _: Fields) -> Reply:
        saved = [self._name, self._mmu.create_checkpoint()]
        return {"checkpoint": wire.seal(CHECKPOINT_FORMAT, saved)}

    def _on_restore_checkpoint(self, given: Fields) -> Reply:
        mmu, what = self._mmu, "a served MMU's checkpoint"
        name, saved = wire.unseal(CHECKPOINT_FORMAT, given.get("checkpoint", bytes), what)
        if name != self._name:
            raise InputError(f"the checkpoint is of {name!r:.80}, not of {self._name!r}")
        mmu.restore_checkpoint(saved)
        return self._inner()

    def _on_dispose(self, _: Fields) -> None:
        self.close()

    def _on_assign(self, given: Fields) -> Reply:
        self._cosimulator.assign(self._catalogue.instruction(given.map("instruction")))
        return self._inner()

    def _on_cancel(self, given: Fields) -> None:
        rows = given.array("rows", int, None) if "rows" in given else None
        self._cosimulator.cancel(given.get("id", str), rows)

    def _on_waiting(self, _: Fields) -> Reply:
        return {"events": results.write_events(self._mmu.inner_waiting())}

    def _inner(self) -> Reply:
        ids = self._mmu.inner_ids()
        return {"inner_ids": None if ids is None else list(ids)}

    def _state(self, given: Fields) -> State:
        instruction = self._instruction(given)
        return states.read_state(given.map("state"), self._context, instruction)

    def _instruction(self, given: Fields) -> Instruction:
        """Return the same object for the same instruction, as a local MMU would get."""
        mmu, fields = self._mmu, given.map("instruction")
        id, content = fields.get("id", str), wire.pack(fields.data)
        if id not in self._instructions or self._instructions[id][0] != content:
            self._instructions[id] = content, states.read_instruction(fields, mmu)
        return self._instructions[id][1]
