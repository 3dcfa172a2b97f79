"""The feedback that a block emits as it starts: warnings and a timing prediction."""

from typing import Any

from cosim.core.events import Event
from cosim.core.mmu import MMU, State
from cosim.core.result import Result
from cosim.errors import InputError
from cosim.plans.bml.block import Fault


def warning(block: str, behaviour: str, fault: Fault, file: str) -> dict[str, Any]:
    """Return the details of a warning."""
    id = f"{block}:{behaviour}" if behaviour else block
    message = str(InputError(f"{id}: {fault.cause} ({fault.kind})", file, fault.line))
    return {"feedback": "warningFeedback", "id": id, "kind": fault.kind, "message": message}


class Marker(MMU):
    """A placeholder MMU that represents a block in the plan and emits its feedback.

    Args:
        id: The block's id.
        warnings: The details of each warning event.
        times: By behaviour and sync point, its time in the block [s] or None. If `times` itself is
            None, the block is dropped.
    """

    def __init__(
        self, id: str, warnings: list[dict[str, Any]], times: dict[str, Any] | None
    ) -> None:
        self.id, self.warnings, self.times = id, warnings, times
        self._new: list[int] = []

    def assign_instruction(self, state: State) -> None:
        """Mark the first frame."""
        self._new = [*self._new, *state.rows.tolist()]

    def do_step(self, state: State) -> Result:
        """Emit the warnings and the prediction in the first frame."""
        events = []
        for row in self._new:
            began = float(state.cue.started[row])
            events += [Event("warning", row, details, began) for details in self.warnings]
            if self.times is not None:
                events.append(Event("prediction", row, self._prediction(self.times, began), began))
        self._new = []
        return Result(events=events, aborted=self.times is None)

    def _prediction(self, times: dict[str, Any], began: float) -> dict[str, Any]:
        ends = [own["end"] for own in times.values()]
        end = None if None in ends else round(began + max(ends, default=0.0), 6)
        whole = {"feedback": "predictionFeedback", "id": self.id}
        return whole | {"globalStart": round(began, 6), "globalEnd": end, "behaviours": times}
