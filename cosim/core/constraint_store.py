"""Keeps constraints from frame to frame, suspends them under claims and fades them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.core.change_detection import ChangeDetector
from cosim.core.constraint_index import ConstraintIndex
from cosim.core.constraints import QUIET, SLIGHT, UNCHECKED, Constraint, rows_of
from cosim.core.events import Event
from cosim.core.stored_constraint import COVERED, WEAKENED, ConstraintKey, Rank, StoredConstraint
from cosim.jit import kernel


@dataclass(frozen=True, eq=False)
class Claim:
    """The (A, J) weights with which an instruction claims joints in this frame.

    An additive claim comes with offsets, which are layered on the solved pose. It interrupts the
    instructions that constrain those joints, but leaves their constraints in force.
    """

    owner: str
    rank: Rank
    weights: Floats
    additive: bool = False


class ConstraintStore:
    """The constraints of one co-simulator.

    Attributes:
        entries: One for each constraint, lowest priority first.
        resting: Counts the frames in which neither the body nor a goal has changed.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.entries = ConstraintIndex(len(rig))
        self.resting = ChangeDetector()

    def set(self, owner: str, rank: Rank, rows: Ints, constraint: Constraint, time: float) -> None:
        """Set or replace an instruction's constraint for some rows."""
        entry, rows = self._write(owner, rank, rows, constraint, time)
        for other in self.entries.of(owner):
            if other is not entry and other.key.same_name(entry.key):
                other.remove(rows)

    def set_all(
        self, owner: str, rank: Rank, rows: Ints, constraints: Sequence[Constraint], time: float
    ) -> None:
        """Replace all of an instruction's constraints for some rows, keeping their order."""
        kept = dict.fromkeys(self._write(owner, rank, rows, own, time)[0] for own in constraints)
        rest = [entry for entry in self.entries.of(owner) if entry not in kept]
        for entry in rest:
            if not entry.key.ended:
                entry.remove(rows)
        self.entries.keep(owner, [*filter(StoredConstraint.is_used, rest), *kept])

    def end_owner(self, owner: str, rows: Ints, time: float, in_order: bool) -> None:
        """Keep or fade out the constraints of an instruction that has ended for some rows."""
        heirs = []
        for entry in [own for own in self.entries.of(owner) if not own.key.ended]:
            if (held := rows[entry.goals["weight"][rows] > 0]).size:
                heir = self._entry(entry.key.orphaned(in_order), entry.rank, held)
                heir.inherit(entry, held)
                if not heir.key.lasting:
                    heir.fade(held, time)
                heirs.append((heir, held))
            entry.remove(rows)
        near = self.entries.near(rows)
        for heir, held in heirs:
            for other in near:
                self._overwrite(heir, other, held, time)
        self._drop([entry for entry in near if not entry.is_used()])

    def clear(self, rows: Ints) -> None:
        """Remove every constraint from some rows, without a fade."""
        for entry in (near := self.entries.near(rows)):
            entry.remove(rows)
        self._drop([entry for entry in near if not entry.is_used()])

    def release(self, role: str, rows: Ints, time: float) -> None:
        """Fade out what ended instructions left on a joint."""
        joint = self._rig.joint(role)
        for entry in self.entries.near(rows):
            if entry.key.ended and entry.joint == joint:
                entry.fade(rows, time)

    def let_go(self, hand: StoredConstraint, rows: Ints, time: float) -> None:
        """Fade out an ended instruction's goal for a hand, and the lean that helps it."""
        for entry in self.entries.of(hand.key.owner):
            if entry.key.ended and entry.side == hand.side:
                entry.fade(rows, time)

    def constraints(
        self,
        time: float,
        claims: Sequence[Claim],
        up_to: Rank = (math.inf, 0),
        rows: Ints | None = None,
    ) -> list[Constraint]:
        """Return the constraints up to a rank, lowest first, weighted down by higher claims.

        With `rows`, those that have no weight for any of them are left out. The others still have
        values for the whole batch.
        """
        claims = [claim for claim in claims if not claim.additive]
        found = [
            weakened(entry.at(time), [c for c in claims if c.rank > entry.standing], self._rig)
            for entry in (self.entries if rows is None else self.entries.near(rows))
            if entry.standing <= up_to and (rows is None or entry.goals["weight"][rows].any())
        ]
        # A claimed arm was posed from `constrained`, where a lean has already rotated it.
        for side in SIDES if claims and any(own.leaning for own in found) else ():
            taken = np.any([c.weights[:, self._rig.joint(f"{side}_shoulder")] for c in claims], 0)
            fixed = Constraint(f"{side}_elbow", np.zeros(3), leaning=True, lasting=False)
            found.append(fixed.weighted(np.where(taken, 1.0, 0.0)))
        return found

    def review(
        self, time: float, claims: Sequence[Claim], merged: Pose, last: Pose, last_world: WorldPose
    ) -> Iterator[tuple[StoredConstraint, Mask, str]]:
        """Update which constraints this frame's claims suspend, and resume the others.

        Yields:
            Each suspended constraint, with the (A,) rows and who claims them.
        """
        self._drop([entry for entry in self.entries if entry.has_faded(time)])
        free_world = None
        for entry in self.entries:
            entry.draw_in(self._rig, time, last_world)
            above = [claim for claim in claims if claim.rank > entry.standing]
            if not (above or entry.suspended):
                continue
            now = np.zeros(len(entry.goals), np.int64)
            for claim in above:
                told, how = np.empty(len(now), bool), COVERED if claim.additive else WEAKENED
                if _suspend(entry.goals, entry.joints, claim.weights, how, now, told):
                    yield entry, told, claim.owner
            freed = np.empty(len(now), bool)
            entry.suspended, any_freed = _note_suspension(entry.goals, now, freed)
            if any_freed and not entry.key.leaning:
                own, rig = entry.at(time), self._rig
                free_world = free_world or rig.to_world(merged)
                free = own.measure(rig, merged, free_world)
                entry.resume(freed, time, own.measure(rig, last, last_world), free)

    def conflicts(self, time: float, pose: Pose, world: WorldPose) -> Iterator[tuple[str, Event]]:
        """Yield an owner and an event for each constraint that the final pose newly violates."""
        for entry in self.entries:
            for row, distance, angle in entry.new_misses(time, pose, world):
                joints = set(entry.at(time).joints(self._rig))
                details: dict[str, Any] = {"role": entry.key.role}
                passing = False
                details |= {"distance": round(distance, 4), "angle": round(angle, 4)}
                near = self.entries.near(np.array([row]))
                for other in near[near.index(entry) + 1 :]:
                    stronger = other.at(time)
                    if np.asarray(stronger.weight)[row] and joints & {*stronger.joints(self._rig)}:
                        details["by"] = stronger.source
                        passing |= other.key.ended and other.goals["fading_from"][row] <= time
                if passing:
                    entry.goals["missed"][row] = 0  # check again once the other has faded out
                    continue
                type = "overridden" if "by" in details else "unreachable"
                yield entry.key.owner, Event(type, row, details, source=entry.key.inner)

    def save(self) -> list[Any]:
        """Return the state as plain data."""
        return [[astuple(e.key), e.rank, e.goals, e.steady_from] for e in self.entries]

    def load(self, saved: list[Any]) -> None:
        """Go back to a saved state."""
        self.entries, self.resting = ConstraintIndex(len(self._rig)), ChangeDetector()
        for key, *fields in saved:
            entry = StoredConstraint(self._rig, ConstraintKey(*key), *fields)
            self.entries.add(entry, np.flatnonzero(entry.goals["weight"]))

    def _write(
        self, owner: str, rank: Rank, rows: Ints, constraint: Constraint, time: float
    ) -> tuple[StoredConstraint, Ints]:
        if constraint.where is not True:
            chosen = np.flatnonzero(rows_of(constraint.where, len(rows), 0, "where"))
            rows, constraint = rows[chosen], constraint.select(chosen)
        entry = self._entry(ConstraintKey.of(owner, constraint), rank, rows)
        entry.goals["weight"][rows] = np.minimum(np.maximum(constraint.weight, 0.0), 1.0)
        if constraint.position is not None:
            entry.goals["position"][rows] = constraint.position
        if constraint.rotation is not None:
            entry.goals["rotation"][rows] = rot.unit(constraint.rotation)
        entry.changed()
        for other in self.entries.near(rows):
            if other.key.ended and other.joint == entry.joint:
                self._overwrite(other, entry, rows, time)
        return entry, rows

    def _overwrite(
        self, old: StoredConstraint, new: StoredConstraint, rows: Ints, time: float
    ) -> None:
        """Replace an ended instruction's constraint smoothly with a running one's."""
        if not old.key.ended or new.key.ended:
            return
        if not (old.key.lasting or old.side):
            return  # it is fading already, and the other may be building on it
        if len({(own.joint, own.key.local, own.key.leaning) for own in (old, new)}) > 1:
            return
        above = new.rank > old.rank
        if new.key.owner == old.key.owner:
            order = self.entries.of(new.key.owner)
            above = order.index(new) > order.index(old)
        weights = new.goals["weight"][rows]
        if (rows := rows[weights >= UNCHECKED if above else weights > 0]).size:
            if above and new.key.covers(old.key):
                old.remove(rows)
            else:
                # Where the new goal equals the old, no fade is needed.
                same = new.key.covers(old.key) & new.continues(old, rows)
                old.remove(rows[same])
                old.fade(rows[~same], time, replaced=True)

    def _entry(self, key: ConstraintKey, rank: Rank, rows: Ints) -> StoredConstraint:
        entry = self.entries.get(key) or StoredConstraint(self._rig, key, rank)
        self.entries.add(entry, rows)
        return entry

    def _drop(self, gone: list[StoredConstraint]) -> None:
        for owner in {entry.key.owner for entry in gone}:
            self.entries.keep(owner, [own for own in self.entries.of(owner) if own not in gone])


def weakened(constraint: Constraint, claims: Sequence[Claim], rig: Rig) -> Constraint:
    """Return a constraint with its weight reduced by some claims."""
    if not (claims := [claim for claim in claims if not claim.additive]):
        return constraint
    joints, weight = constraint.joints(rig), constraint.weight
    for claim in claims:
        weight = weight * (1 - claim.weights[:, joints].max(axis=1))
    return constraint.weighted(weight)


@kernel
def _suspend(goals: Records, joints: Ints, claims: Floats, how: int, now: Ints, told: Mask) -> bool:
    """Mark how a claim suspends (A,) goals, and where it interrupts. Say if it does anywhere."""
    found = False
    for row in range(len(goals)):
        told[row] = False
        for joint in joints:
            if goals[row]["weight"] > 0.0 and claims[row, joint] > SLIGHT:
                now[row] = WEAKENED if now[row] == WEAKENED else how
                told[row] |= claims[row, joint] != QUIET
        found |= told[row]
    return found


@kernel
def _note_suspension(goals: Records, now: Ints, freed: Mask) -> tuple[bool, bool]:
    """Mark where goals regain their weight. Say whether any is suspended, and any resumes."""
    suspended = any_freed = False
    for row in range(len(goals)):
        freed[row] = goals[row]["suspended"] == WEAKENED and now[row] != WEAKENED
        goals[row]["suspended"] = now[row]
        suspended, any_freed = suspended or now[row] != 0, any_freed or freed[row]
    return suspended, any_freed
