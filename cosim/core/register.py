"""Keeps constraints from frame to frame, suspends them under claims and fades them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import product
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.core.constraints import QUIET, SLIGHT, UNCHECKED, Constraint, rows_of
from cosim.core.entry import COVERED, WEAKENED, Entry, Key, Rank
from cosim.core.events import Event


@dataclass(frozen=True, eq=False)
class Claim:
    """The (A, J) weights with which an instruction claims joints in this frame.

    An additive claim comes with offsets, which lie over the solved constraints. It interrupts
    their instructions, and leaves the constraints themselves in force.
    """

    owner: str
    rank: Rank
    weights: Floats
    additive: bool = False


class Register:
    """The constraints of one co-simulator."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._entries: list[Entry] = []

    def set(self, owner: str, rank: Rank, rows: Ints, constraint: Constraint, time: float) -> None:
        """Set or replace an instruction's constraint for some rows."""
        entry, rows = self._write(owner, rank, rows, constraint, time)
        for other in self._entries:
            if other is not entry and other.key.same_name(entry.key):
                other.remove(rows)

    def set_all(
        self, owner: str, rank: Rank, rows: Ints, constraints: Sequence[Constraint], time: float
    ) -> None:
        """Replace all of an instruction's constraints for some rows, keeping their order."""
        kept = [self._write(owner, rank, rows, own, time)[0] for own in constraints]
        for entry in self._entries:
            if entry.key.owner == owner and not entry.key.ended and entry not in kept:
                entry.remove(rows)
        rest = [entry for entry in self._entries if entry not in kept and entry.is_used()]
        self._entries = sorted([*rest, *dict.fromkeys(kept)], key=lambda entry: entry.rank)

    def orphan(self, owner: str, rows: Ints, time: float, in_order: bool) -> None:
        """An instruction has ended for some rows: its constraints last on, or fade out."""
        heirs = []
        for entry in [e for e in self._entries if e.key.owner == owner and not e.key.ended]:
            if (held := rows[entry.goals["weight"][rows] > 0]).size:
                heir = self._entry(entry.key.orphaned(in_order), entry.rank)
                heir.inherit(entry, held)
                if not heir.key.lasting:
                    heir.fade(held, time)
                heirs.append((heir, held))
            entry.remove(rows)
        for (heir, held), other in product(heirs, self._entries):
            self._overwrite(heir, other, held, time)
        self._entries = [entry for entry in self._entries if entry.is_used()]

    def clear(self, rows: Ints) -> None:
        """Take every constraint from some rows at once."""
        for entry in self._entries:
            entry.remove(rows)
        self._entries = [entry for entry in self._entries if entry.is_used()]

    def release(self, role: str, rows: Ints, time: float) -> None:
        """Fade out what ended instructions left on a joint."""
        for entry in self._entries:
            if entry.key.ended and entry.joint == self._rig.joint(role):
                entry.fade(rows, time)

    def constraints(
        self, time: float, claims: Sequence[Claim], up_to: Rank = (math.inf, 0)
    ) -> list[Constraint]:
        """Return the constraints up to a rank, weakest first, weakened by the claims above each."""
        claims = [claim for claim in claims if not claim.additive]
        found = [
            weakened(entry.at(time), [c for c in claims if c.rank > entry.standing], self._rig)
            for entry in self._entries
            if entry.standing <= up_to
        ]
        # A claimed arm was posed from `constrained`, where a lean has turned it already.
        for side in SIDES if claims and any(own.leaning for own in found) else ():
            taken = np.any([c.weights[:, self._rig.joint(f"{side}_shoulder")] for c in claims], 0)
            fixed = Constraint(f"{side}_elbow", np.zeros(3), leaning=True, lasting=False)
            found.append(fixed.weighted(np.where(taken, 1.0, 0.0)))
        return found

    def review(
        self, time: float, claims: Sequence[Claim], merged: Pose, last: Pose, last_world: WorldPose
    ) -> Iterator[tuple[Entry, Mask, str]]:
        """Note which constraints this frame's claims suspend, and which they have let go of.

        Yields:
            Each suspended constraint, with the (A,) rows and who claims them.
        """
        self._entries = [entry for entry in self._entries if not entry.has_faded(time)]
        for entry in self._entries:
            entry.draw_in(time, last_world)
            if not (claims or entry.suspended):
                continue
            goals, now = entry.goals, np.zeros(len(entry.goals), dtype=bool)
            covered = now.copy()
            for claim in claims:
                if claim.rank > entry.standing:
                    joints = entry.at(time).joints(self._rig)
                    weights = claim.weights[:, joints]
                    taken = (weights > SLIGHT) & (goals["weight"] > 0)[:, None]
                    (covered if claim.additive else now)[taken.any(axis=1)] = True
                    if (told := (taken & (weights != QUIET)).any(axis=1)).any():
                        yield entry, told, claim.owner
            if not entry.key.leaning and (freed := (goals["suspended"] == WEAKENED) > now).any():
                own, rig = entry.at(time), self._rig
                free = own.measure(rig, merged, rig.to_world(merged))
                entry.resume(freed, time, own.measure(rig, last, last_world), free)
            goals["suspended"] = np.where(now, WEAKENED, COVERED * covered)
            entry.suspended = bool(goals["suspended"].any())

    def conflicts(self, time: float, pose: Pose, world: WorldPose) -> Iterator[tuple[str, Event]]:
        """Yield an owner and an event for each constraint that the final pose has begun to miss."""
        for index, entry in enumerate(self._entries):
            for row, distance, angle in entry.new_misses(time, pose, world):
                joints = set(entry.at(time).joints(self._rig))
                details: dict[str, Any] = {"role": entry.key.role}
                passing = False
                details |= {"distance": round(distance, 4), "angle": round(angle, 4)}
                for other in self._entries[index + 1 :]:
                    stronger = other.at(time)
                    if np.asarray(stronger.weight)[row] and joints & {*stronger.joints(self._rig)}:
                        details["by"] = stronger.source
                        passing |= other.key.ended and other.goals["fading_from"][row] <= time
                if passing:
                    entry.goals["missed"][row] = 0  # to be judged when the way is free
                    continue
                type = "overridden" if "by" in details else "unreachable"
                yield entry.key.owner, Event(type, row, details, source=entry.key.inner)

    def save(self) -> list[Any]:
        """Return the state as plain data."""
        return [[astuple(e.key), e.rank, e.goals, e.steady_from] for e in self._entries]

    def load(self, saved: list[Any]) -> None:
        """Go back to a saved state."""
        self._entries = [Entry(self._rig, Key(*key), *fields) for key, *fields in saved]

    def _write(
        self, owner: str, rank: Rank, rows: Ints, constraint: Constraint, time: float
    ) -> tuple[Entry, Ints]:
        if constraint.where is not True:
            chosen = np.flatnonzero(rows_of(constraint.where, len(rows), 0, "where"))
            rows, constraint = rows[chosen], constraint.select(chosen)
        entry = self._entry(Key.of(owner, constraint), rank)
        entry.goals["weight"][rows] = np.minimum(np.maximum(constraint.weight, 0.0), 1.0)
        if constraint.position is not None:
            entry.goals["position"][rows] = constraint.position
        if constraint.rotation is not None:
            entry.goals["rotation"][rows] = rot.unit(constraint.rotation)
        entry.changed()
        for other in self._entries:
            self._overwrite(other, entry, rows, time)
        return entry, rows

    def _overwrite(self, old: Entry, new: Entry, rows: Ints, time: float) -> None:
        """Let a running instruction's constraint take the place of an ended one's, smoothly."""
        if not old.key.ended or new.key.ended:
            return
        if len({(own.joint, own.key.local, own.key.leaning) for own in (old, new)}) > 1:
            return
        above = self._entries.index(new) > self._entries.index(old)
        weights = new.goals["weight"][rows]
        if (rows := rows[weights >= UNCHECKED if above else weights > 0]).size:
            if above and new.key.covers(old.key):
                old.remove(rows)
            else:
                # Where it takes up the very same goal, nothing is left to fade.
                same = new.key.covers(old.key) & new.continues(old, rows)
                old.remove(rows[same])
                old.fade(rows[~same], time, replaced=True)

    def _entry(self, key: Key, rank: Rank) -> Entry:
        for entry in self._entries:
            if entry.key == key:
                return entry
        entry = Entry(self._rig, key, rank)
        self._entries = sorted([*self._entries, entry], key=lambda entry: entry.rank)
        return entry


def weakened(constraint: Constraint, claims: Sequence[Claim], rig: Rig) -> Constraint:
    """Return a constraint with the weight that is left of it under some claims."""
    if not (claims := [claim for claim in claims if not claim.additive]):
        return constraint
    joints, weight = constraint.joints(rig), constraint.weight
    for claim in claims:
        weight = weight * (1 - claim.weights[:, joints].max(axis=1))
    return constraint.weighted(weight)
