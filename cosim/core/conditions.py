"""Start and end conditions, such as "(walk:end + 0.5 && look:start) || 10 s".

A condition is evaluated to the time at which it comes true, which is infinite until that is
known. So "and" is the later of two times, and "or" the earlier.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NoReturn

import numpy as np

from cosim.arrays import Floats
from cosim.errors import InputError

MAX_LENGTH, MAX_DEPTH = 10_000, 50

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<source>[^\W\d][\w.-]*)\s*:\s*(?P<type>\w+)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*(?P<unit>ms|s|min)?(?!\w)
      | (?P<mark>&&|\|\||[+()]|$)
    )""",
    re.VERBOSE,
)
_SECONDS = {None: 1.0, "s": 1.0, "ms": 1e-3, "min": 60.0}

Lookup = Callable[[str, str], Floats]
"""Gives the (A,) times of an event from its source and type."""


@dataclass(frozen=True)
class Condition:
    """A time, an event, or all or any of several conditions, each with a delay.

    Attributes:
        delay: Seconds to add. With no event and no parts, the time since the plan began.
        event: The source and type of an event.
        parts: Conditions that it joins.
        needs_all: Whether all parts must hold, or any.
    """

    delay: float = 0.0
    event: tuple[str, str] | None = None
    parts: tuple["Condition", ...] = ()
    needs_all: bool = True

    @staticmethod
    def parse(condition: float | str) -> "Condition":
        """Read a time [s] or a condition's text."""
        if isinstance(condition, str):
            return _Parser(condition).parse()
        if not 0 <= condition < math.inf:
            raise InputError(f"a time must be 0 s or more, got {condition}")
        return Condition(float(condition))

    def due(self, lookup: Lookup, began: Floats) -> Floats:
        """Return the (A,) times when it comes true, for a plan that began at (A,) times."""
        if self.parts:
            times = (part.due(lookup, began) for part in self.parts)
            return np.asarray(
                reduce(np.maximum if self.needs_all else np.minimum, times) + self.delay
            )
        return (lookup(*self.event) if self.event else began) + self.delay

    def events(self) -> Iterator[tuple[str, str]]:
        """Yield the source and type of every event that it names."""
        if self.event:
            yield self.event
        for part in self.parts:
            yield from part.events()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def parse(self) -> Condition:
        if len(self.text) > MAX_LENGTH:
            raise InputError(f"a condition may have at most {MAX_LENGTH:,} characters")
        condition = self.joined("||", 0)
        if not self.take(""):
            self.fail("'&&', '||', '+' or the end")
        return condition

    def joined(self, mark: str, depth: int) -> Condition:
        parts: list[Condition] = []
        while not parts or self.take(mark):
            parts.append(self.joined("&&", depth) if mark == "||" else self.delayed(depth))
        return (
            parts[0] if len(parts) == 1 else Condition(parts=tuple(parts), needs_all=mark == "&&")
        )

    def delayed(self, depth: int) -> Condition:
        if depth > MAX_DEPTH:
            raise InputError(f"a condition may nest at most {MAX_DEPTH} brackets")
        event, parts, delay = None, (), 0.0
        token = _TOKEN.match(self.text, self.at)
        if token and token["source"]:
            event, self.at = (token["source"], token["type"]), token.end()
        elif self.take("("):
            parts = (self.joined("||", depth + 1),)  # type: ignore[assignment]
            if not self.take(")"):
                self.fail("')'")
        else:
            delay = self.seconds("a time such as '2 s' or an event such as 'walk:end'")
        while self.take("+"):
            delay += self.seconds("a delay such as '0.5 s'")
        return Condition(delay, event, parts)

    def seconds(self, expected: str) -> float:
        token = _TOKEN.match(self.text, self.at)
        if not token or not token["number"] or float(token["number"]) > 1e9:
            self.fail(expected)
        self.at = token.end()
        return float(token["number"]) * _SECONDS[token["unit"]]

    def take(self, mark: str) -> bool:
        token = _TOKEN.match(self.text, self.at)
        if not token or token["mark"] != mark:
            return False
        self.at = token.end()
        return True

    def fail(self, expected: str) -> NoReturn:
        rest = self.text[self.at :].strip()
        found = repr(rest[:30]) if rest else "nothing"
        raise InputError(f"in the condition {self.text[:80]!r}: expected {expected}, found {found}")
