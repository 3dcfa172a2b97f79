"""Story graphs (Knöpfle and Jung): acts joined by routes."""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from cosim.core.conditions import Condition
from cosim.core.mmu import ID
from cosim.digests import digest
from cosim.errors import InputError, unknown
from cosim.plans.step import PlanStep

MAX_ACTS, MAX_ROUTES, MAX_STEPS = 500, 2_000, 2_000


class StoryError(InputError):
    """An error in a story. `place` is the key path to it, and `fault` is the message."""

    def __init__(self, place: tuple[str, ...], fault: str) -> None:
        super().__init__(f"{'.'.join(('story', *place))}: {fault}")
        self.place, self.fault = place, fault


@dataclass(frozen=True)
class Route:
    """A transition from one act of a story to another.

    Attributes:
        origin: The act that it leaves, or several.
        to: The act that it enters, or several with weights for a random choice.
        when: A time [s] or a condition, counted from when the act was entered. By default, the
            act's end.
    """

    origin: str | Sequence[str]
    to: str | Mapping[str, float]
    when: float | str | None = None

    @property
    def origins(self) -> Sequence[str]:
        """The acts that it leaves."""
        return [self.origin] if isinstance(self.origin, str) else self.origin

    @property
    def weights(self) -> Mapping[str, float]:
        """The acts that it may enter."""
        return {self.to: 1.0} if isinstance(self.to, str) else self.to

    def draw(self, *key: int | str) -> str:
        """Draw a target act by weight. The same key gives the same act on any machine."""
        share = (digest(repr(key), 6) + 0.5) / 2**48
        bounds = list(accumulate(self.weights.values()))
        return list(self.weights)[bisect_right(bounds, share * bounds[-1])]


@dataclass(frozen=True, eq=False)
class Story:
    """A state machine of acts, one active at a time, with routes as its transitions.

    Attributes:
        acts: Each act's steps. The story begins with the first.
        routes: By id. If several are due at the same time, the first is taken.
    """

    acts: Mapping[str, Mapping[str, PlanStep]]
    routes: Mapping[str, Route] = field(default_factory=dict)

    def check(self, outside: Collection[str], avatars: Collection[str]) -> None:
        """Raise a StoryError if an id, a reference or a weight is invalid.

        Args:
            outside: The other sources of events, such as a plan's ids.
            avatars: The avatar names that may prefix an event source.
        """
        self._check_ids(outside)
        known = [*outside, *self.acts]
        for act, steps in self.acts.items():
            for id, step in steps.items():
                for key, when in (("start", step.start), ("end", step.end)):
                    _check_sources(when, [*steps, *known], avatars, ("acts", act, id, key))
        for id, route in self.routes.items():
            for key, acts in (("from", route.origins), ("to", route.weights)):
                for act in acts or [""]:
                    if act not in self.acts:
                        raise StoryError(("routes", id, key), unknown("act", act, self.acts))
            weights = route.weights.values()
            if not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
                raise StoryError(("routes", id, "to"), "weights are 0 or more, and not all 0")
            own = [step for act in route.origins for step in self.acts[act]]
            _check_sources(route.when, [*own, *known], avatars, ("routes", id, "when"))

    def unreachable(self) -> list[str]:
        """Return the acts to which no routes lead from the first."""
        found = list(self.acts)[:1]
        for act in found:
            onward = (to for route in self.exits(act).values() for to in route.weights)
            found += [to for to in dict.fromkeys(onward) if to not in found]
        return [act for act in self.acts if act not in found]

    def exits(self, act: str) -> dict[str, Route]:
        """Return the routes that leave an act."""
        return {id: route for id, route in self.routes.items() if act in route.origins}

    def steps(self, act: str, personal: Collection[str] = ()) -> dict[str, PlanStep]:
        """Return an act's steps as a co-simulator runs them, under ids such as "greet-wave".

        Their conditions count from the act's entry. A source outside the act becomes
        "greet.source", the name under which `StoryRunner` forwards its events during the act.

        Args:
            act: The act's id.
            personal: Sources, such as reflexes, that refer to the step's own avatar.
        """
        steps = self.acts[act]

        def scoped(when: float | str, avatar: str | None) -> str:
            def renamed(source: str) -> str:
                if source.partition(".")[0] in steps:
                    return f"{act}-{source}"
                whose = f"{avatar}." if avatar and source in personal else ""
                return f"{act}.{whose}{source}"

            return _text(Condition.parse(when), f"{act}.{act}:enter", renamed)

        return {
            f"{act}-{id}": replace(
                step,
                start=scoped(step.start, step.avatar),
                end=None if step.end is None else scoped(step.end, step.avatar),
            )
            for id, step in steps.items()
        }

    def _check_ids(self, outside: Collection[str]) -> None:
        for part, count, least, most in (
            ("acts", len(self.acts), 1, MAX_ACTS),
            ("routes", len(self.routes), 0, MAX_ROUTES),
        ):
            if not least <= count <= most:
                raise StoryError((part,), f"{count:,} {part}; a story takes {least} to {most:,}")
        if (count := sum(map(len, self.acts.values()))) > MAX_STEPS:
            raise StoryError(("acts",), f"{count:,} entries in all; the limit is {MAX_STEPS:,}")
        taken = set(outside)
        for id, place in self._ids():
            if not ID.fullmatch(id):
                cause = "has up to 64 letters, digits, _ and -, and begins with a letter"
                raise StoryError(place, f"its name in events is {id[:130]!r}, but an id {cause}")
            if id in taken:
                raise StoryError(place, f"something else is already called {id!r}")
            taken.add(id)
        for act, steps in self.acts.items():
            if act in steps:
                raise StoryError(("acts", act, act), "an entry needs another id than its act")

    def _ids(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        for act, steps in self.acts.items():
            yield act, ("acts", act)
            yield from ((f"{act}-{id}", ("acts", act, id)) for id in steps)


def _check_sources(
    when: float | str | None, known: list[str], avatars: Collection[str], place: tuple[str, ...]
) -> None:
    for source, _ in Condition.parse(when or 0.0).events():
        parts = source.split(".")
        # A crowd member has a dot in its name.
        whose = (n for n in (2, 1) if n < len(parts) and ".".join(parts[:n]) in avatars)
        if parts[0] not in known and (name := parts[next(whose, 0)]) not in known:
            kind, names = ("avatar or source", avatars) if len(parts) > 1 else ("source", ())
            raise StoryError(place, unknown(kind, name, [*known, *names]))


def _text(condition: Condition, origin: str, renamed: Callable[[str], str]) -> str:
    """Format a condition with renamed sources, and plain times counted from `origin`."""
    if condition.parts:
        mark = " && " if condition.needs_all else " || "
        text = mark.join(
            f"({own})" if part.parts and not part.delay else own
            for part in condition.parts
            for own in [_text(part, origin, renamed)]
        )
        text = f"({text})" if condition.delay else text
    else:
        text = f"{renamed(condition.event[0])}:{condition.event[1]}" if condition.event else origin
    return f"{text} + {condition.delay!r}" if condition.delay else text
