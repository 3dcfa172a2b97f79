"""Schedules a block: an MMU for each behaviour, and the times of its sync points.

The end of a walk and the start of another block are unknown in advance. Each such time is an
*anchor*, placed so far out on the timeline that only the points constrained to it land near it.
Those behaviours then start from the anchor's event.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from cosim.core.context import Context
from cosim.core.mmu import MMU
from cosim.errors import InputError, unknown
from cosim.mmus.gesture import Timed
from cosim.mmus.say import Say
from cosim.plans.bml.behaviours import Behaviour, Reader
from cosim.plans.bml.block import (
    CANNOT_CREATE,
    IMPOSSIBLE,
    LATEST,
    Block,
    Fault,
    Reference,
    SyncConstraint,
    reference,
)
from cosim.plans.bml.timing import Gap, Key, Phase, solve
from cosim.xml import line_of

_FAR = 10 * LATEST  # between anchors [s]
_SHORTEST = 0.5  # minimum length of a phase of motion or speech, as a share of its natural one


class When(NamedTuple):
    """Seconds after a block's start or, if a behaviour is named, after that one's end."""

    block: str
    behaviour: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Cue:
    """A behaviour that is ready to run.

    Attributes:
        times: The time of each sync point, by its BML name.
        cut: Whether it must be ended at `times["end"]`, since its MMU cannot know when that is.
    """

    behaviour: Behaviour
    mmu: MMU
    times: dict[str, When]
    cut: bool


class Scheduler:
    """Solves the timing of one block.

    Attributes:
        faults: The errors and warnings, each with its behaviour's id or "".
        failed: Whether a required element was dropped, so that the whole block fails.
        cues: The behaviours that run, by id.
    """

    def __init__(self, block: Block, context: Context, earlier: Mapping[Reference, When]) -> None:
        """Schedule the block. `earlier` holds the sync points of previous blocks."""
        self._block, self._earlier = block, earlier
        self.faults = [("", fault) for fault, _ in block.faults]
        self.failed = any(required for _, required in block.faults)
        self._behaviours: dict[str, Behaviour] = {}
        self._natural: dict[str, MMU] = {}
        self._constraints: list[tuple[str, SyncConstraint]] = []
        self._anchors: dict[tuple[str, str], float] = {(block.id, ""): 0.0}
        for id in block.behaviours:
            self._read(id, context)
        self._constraints += [("", constraint) for constraint in block.constraints]
        cues = None
        while cues is None and not self.failed:
            cues = self._attempt()
        self.cues = {} if self.failed or cues is None else cues

    def _read(self, id: str, context: Context) -> None:
        (element, required), block = self._block.behaviours[id], self._block.id
        reader, line = Reader(element, context), line_of(element)
        try:
            behaviour = reader.behaviour()
            natural = behaviour.make({}, behaviour.hand)
            named = [name for name in ("start", *behaviour.points) if name in element.attrib]
            others = {name: reference(element.attrib[name], block, line) for name in named}
        except (Fault, InputError) as error:
            own = error if isinstance(error, Fault) else Fault(CANNOT_CREATE, str(error), line)
            self._drop(id, own)
        else:
            self._behaviours[id], self._natural[id] = behaviour, natural
            for name, other in others.items():
                self._constraints.append(
                    (id, SyncConstraint(Reference(block, id, name), other, True, required, line))
                )
        self.faults += [(id, remark) for remark in reader.remarks]

    def _drop(self, id: str, fault: Fault) -> None:
        self.faults.append((id, fault))
        self.failed |= self._block.behaviours[id].required
        self._behaviours.pop(id, None)
        self._constraints = [(owner, own) for owner, own in self._constraints if owner != id]

    def _impossible(self, id: str, cause: str) -> None:
        self._drop(id, Fault(IMPOSSIBLE, cause, line_of(self._block.behaviours[id].element)))

    def _drop_constraint(self, owner: str, constraint: SyncConstraint, cause: str) -> None:
        """Drop an unsatisfiable constraint, or the behaviour whose attribute it came from."""
        if owner:
            self._impossible(owner, cause)
        else:
            self.faults.append(("", Fault(IMPOSSIBLE, cause, constraint.line)))
            self.failed |= constraint.required
            self._constraints.remove((owner, constraint))

    def _attempt(self) -> dict[str, Cue] | None:
        """Return the schedule, or None after resolving one conflict."""
        gaps = []
        for owner, constraint in self._constraints:
            try:
                first, a = self._place(constraint.first)
                second, b = self._place(constraint.second)
            except InputError as error:
                self._drop_constraint(owner, constraint, error.cause)
                return None
            gaps.append(Gap(first, second, b - a, constraint.together))
        phases = {id: self._phases(id) for id in self._behaviours}
        if (times := solve(phases, gaps)) is not None:
            constrained = {key for gap in gaps for key in gap[:2] if key}
            hands = self._assign_hands(times)
            return None if hands is None else self._cues(times, constrained, hands)
        # Bisect for the first constraint that conflicts with those before it, required ones first.
        order = sorted(range(len(gaps)), key=lambda k: not self._constraints[k][1].required)
        kept, broken = 0, len(gaps)
        while broken - kept > 1:
            count = (kept + broken) // 2
            fits = solve(phases, [gaps[k] for k in order[:count]]) is not None
            kept, broken = (count, broken) if fits else (kept, count)
        owner, constraint = self._constraints[order[kept]]
        word = "at" if constraint.together else "before"
        point = constraint.second
        other = point if point.behaviour else f"{point.offset:g} s"
        self._drop_constraint(owner, constraint, f"{constraint.first} cannot come {word} {other}")
        return None

    def _place(self, point: Reference) -> tuple[Key | None, float]:
        """Return a reference as one of the block's sync points, or time 0, and seconds after it."""
        block, id, name, offset = point
        if block == self._block.id and id not in self._block.behaviours:
            if not id:
                return None, offset
            # "block:start" and "block:end" look like a behaviour's points.
            point = Reference(id, "", name)
            if point == Reference(block):
                return None, offset
            if point not in self._earlier:
                raise InputError(f"it names {unknown('behaviour', id, self._block.behaviours)}")
        elif block == self._block.id:
            if id not in self._behaviours:
                raise InputError(f"it is timed to {id}, which is left out")
            if name not in (known := ("start", *self._behaviours[id].points)):
                raise InputError(f"{id} has {unknown('sync point', name, known)}")
            return (id, name), offset
        if (when := self._earlier.get(point._replace(offset=0.0))) is None:
            raise InputError(f"no earlier block has the sync point {point._replace(offset=0.0)}")
        anchor = self._anchors.setdefault(when[:2], _FAR * len(self._anchors))
        return None, anchor + when.seconds + offset

    def _phases(self, id: str) -> list[Phase]:
        behaviour, mmu = self._behaviours[id], self._natural[id]
        if not isinstance(mmu, Timed):
            # A walk is ready at once, and its unknown end gets an anchor of its own.
            lengths = (0.0, _FAR * len(self._anchors), 0.0)
            return [Phase(p, t, 0.0, 1e4) for p, t in zip(behaviour.points, lengths, strict=True)]
        phases, before = [], 0.0
        for name, event in behaviour.points.items():
            natural, held = mmu.natural[event] - before, mmu.holds and event == "relax"
            least = behaviour.least.get(name, _SHORTEST if behaviour.uses and not held else 0.0)
            stiffness = 10.0 if isinstance(mmu, Say) else 1.0 if natural else 2.0
            # Spare time goes into a hold, or into the pause after a stroke.
            stiffness = 0.1 if held or (behaviour.least and event == "relax") else stiffness
            phases.append(Phase(name, natural, least * natural, stiffness))
            before = mmu.natural[event]
        return phases

    def _assign_hands(self, times: dict[Key, float]) -> dict[str, str] | None:
        """Assign hands, or drop a behaviour that needs a body part in use and return None."""
        found, written = self._behaviours, self._block.behaviours
        hands = {id: behaviour.hand for id, behaviour in found.items()}
        for a, b in combinations(sorted(found, key=lambda id: not written[id].required), 2):
            first = max(times[a, "start"], times[b, "start"])
            if not found[a].uses or found[a].uses != found[b].uses:
                continue
            if first >= min(times[a, "end"], times[b, "end"]) - 1e-6:
                continue
            if found[a].uses == "hand":
                hands[a] = hands[a] or ("left" if hands[b] == "right" else "right")
                hands[b] = hands[b] or ("left" if hands[a] == "right" else "right")
                if {hands[a], hands[b]} == {"left", "right"}:
                    continue
            self._impossible(b, f"it needs the {found[a].uses} while {a} has it")
            return None
        return hands

    def _cues(
        self, times: dict[Key, float], constrained: set[Key], hands: dict[str, str]
    ) -> dict[str, Cue] | None:
        anchors, block = dict(self._anchors), self._block.id
        for id in self._behaviours:
            if not isinstance(self._natural[id], Timed) and _is_far(times, id, "end"):
                anchors[block, id] = times[id, "end"]

        def when(time: float) -> When:
            nearest = min(anchors, key=lambda anchor: abs(anchors[anchor] - time))
            return When(*nearest, round(time - anchors[nearest], 6))

        cues = {}
        for id, behaviour in self._behaviours.items():
            start, far = times[id, "start"], _is_far(times, id, "end")
            own = {name: times[id, name] for name in ("start", *behaviour.points)}
            near = [name for name in behaviour.points if not _is_far(times, id, name)]
            # Pass only the constrained points: the MMU spaces the others more evenly.
            chosen = [name for name in near if (id, name) in constrained or behaviour.least]
            try:
                mmu = behaviour.make(
                    {behaviour.points[n]: own[n] - start for n in chosen}, hands[id]
                )
            except InputError as error:
                self._impossible(id, error.cause)
                return None
            if isinstance(mmu, Timed):
                own |= {name: start + mmu.times[behaviour.points[name]] for name in near}
            # A timed MMU cannot predict an anchored end, and a walk ignores a fixed one.
            cut = far if isinstance(mmu, Timed) else not far
            cues[id] = Cue(behaviour, mmu, {n: when(t) for n, t in own.items()}, cut)
            if (early := cues[id].times["start"]).seconds < 0 and early.behaviour:
                if isinstance(mmu, Timed) and mmu.holds and (id, "start") not in constrained:
                    # It can hold for as long as it takes, so it starts with the block.
                    starts = Reference(block, id), Reference(block)
                    self._constraints.append((id, SyncConstraint(*starts, True, False, None)))
                else:
                    self._impossible(id, f"it would have to foresee the end of {early.behaviour}")
                return None
        return cues


def _is_far(times: dict[Key, float], id: str, point: str) -> bool:
    return times[id, point] - times[id, "start"] > _FAR / 2
