"""User inputs during a run, scripted or live."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from cosim import Event
from cosim.errors import InputError

INPUT = "input"
"""The source of these events, as in the condition "input:help"."""
_NAME = re.compile(r"\w{1,64}")


def check_input(name: str) -> str:
    """Return an input's name, or raise if it is invalid or reserved."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(f"an input's name has 1 to 64 letters, digits and _, unlike {name!r:.80}")
    if name in ("error", "stuck", "warning", "unreachable", "overridden", "end", "abort", "done"):
        raise InputError(f"{name!r} is an event of instructions; give the input another name")
    return name


class UserInputs:
    """Turns inputs into events.

    Attributes:
        queued: The names of those that have been given for the next frame.
    """

    def __init__(self, scripted: Mapping[str, Sequence[float]], rate: float) -> None:
        self.queued: list[str] = []
        self._rate, self._scripted = rate, defaultdict(list)
        for name, times in scripted.items():
            for time in times:
                if not 0 <= time < math.inf:
                    raise InputError(f"the input {name!r} needs times of 0 s or more, got {time}")
                self._scripted[math.ceil(time * rate - 1e-6)].append(check_input(name))

    def take(self, frame: int) -> list[Event]:
        """Return the input events of the coming frame, and clear the queue."""
        names, self.queued = [*self._scripted.get(frame, ()), *self.queued], []
        return [Event(name, 0, {}, frame / self._rate, INPUT) for name in names]
