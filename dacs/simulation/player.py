"""Plays the PlayerML scripts that a simulation is sent while it runs."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cosim import CosimError, Event
from cosim.core.conditions import Condition
from cosim.errors import InputError, InputWarning, unknown
from cosim.plans.playerml import Reply, Script
from cosim.plans.playerml.replies import replies_to
from dacs.simulation.batch import Batch
from dacs.simulation.scenario import Scenario

MAX_SENT = 5_000
"""The limit on instructions from all scripts. Ended ones stay in the plan, at a small cost."""


class Player:
    """Compiles scripts into running plans, and remembers them for checkpoints.

    Attributes:
        sent: The arguments of each `send` so far, as plain data.
    """

    def __init__(self, scenario: Scenario, batches: Sequence[Batch]) -> None:
        self._scenario, self._batches = scenario, batches
        self._before: list[bytes] = []
        self._reset()

    def _reset(self) -> None:
        scenario = self._scenario
        self.sent: list[list[Any]] = []
        self._setting, self._credits = scenario.setting(), dict(scenario.credits)
        self._ids, self._count = dict.fromkeys([*scenario.sources(), *scenario.steps()]), 0

    def send(
        self, text: str | bytes, name: str, folder: str, start: float | str, now: float
    ) -> str:
        """Add a whole script to the plans, or raise and add nothing. Return its id."""
        script, setting = Script(text, name, Path(folder)), self._setting.copy()
        for source, _ in Condition.parse(start).events():
            if source.partition(".")[0] not in self._ids:
                raise InputError(f"the start names {unknown('instruction', source, self._ids)}")
        script.define(setting)
        id, number = script.id, 1
        while id in self._ids:
            id = f"{script.id[:56]}-{(number := number + 1)}"
        performance = script.compile(setting, id, start, now)
        if taken := [own for own in performance.steps if own in self._ids]:
            raise InputError(f"{taken[0]!r} is taken; give the script another id", name)
        if self._count + len(performance.steps) > MAX_SENT:
            raise InputError(f"a simulation may be sent at most {MAX_SENT:,} acts in all", name)
        if not self._before:
            # A plan whose MMUs cannot be saved is never restored either.
            with suppress(CosimError):
                self._before = [batch.cosim.create_checkpoint() for batch in self._batches]
        for own, step in performance.steps.items():
            for batch in self._batches:
                batch.assign(own, step)
        self._ids |= dict.fromkeys(performance.steps)
        self._credits |= performance.credits
        self._setting, self._count = setting, self._count + len(performance.steps)
        self.sent.append([text, name, folder, start, now])
        return id

    def replies(self, events: Iterable[Event]) -> list[Reply]:
        """Return the PlayerML replies for some events."""
        return replies_to(events, self._credits)

    def match(self, sent: list[Any]) -> None:
        """Give the plans exactly the scripts of a checkpoint, which can then be restored."""
        if sent[: len(self.sent)] != self.sent:
            for batch, before in zip(self._batches, self._before, strict=False):
                batch.cosim.restore_checkpoint(before)
            self._reset()
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            for arguments in sent[len(self.sent) :]:
                self.send(*arguments)
