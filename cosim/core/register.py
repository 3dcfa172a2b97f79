"""Keeps constraints from frame to frame, suspends them under claims and fades them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records, record
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint

FADE = 0.5
"""The time [s] in which a constraint fades out, or draws its joint back after a claim."""

Rank = tuple[float, int]
_ORPHAN: Rank = (-math.inf, 0)
_GOAL = record(
    weight=float,
    position=3,
    rotation=4,
    lasting=int,
    suspended=int,
    fading_from=float,  # [s]
    resumed=float,  # when the last claim on it ended [s]
    left_at=7,  # where that claim left the joint, relative to the goal
)


@dataclass(frozen=True, eq=False)
class Claim:
    """The (A, J) weights with which an instruction claims joints in this frame."""

    owner: str
    rank: Rank
    weights: Floats


@dataclass(eq=False)
class _Entry:
    """One constraint for all rows. Those of ended instructions have no owner and rank lowest."""

    owner: str
    rank: Rank
    role: str
    name: str
    parts: tuple[bool, bool, bool]  # has a position, has a rotation, is local
    goals: Records
    steady_from: float = 0.0
    steady: Constraint | None = field(default=None, repr=False)

    def changed(self, until: float = 0.0) -> None:
        self.steady, self.steady_from = None, max(self.steady_from, until)

    def at(self, time: float) -> Constraint:
        """Return the constraint as solvers should see it, with its fades applied."""
        if self.steady:
            return self.steady
        goals, (has_position, has_rotation, local) = self.goals, self.parts
        target = Pose.of(goals["rotation"][:, None], goals["position"][:, None])
        weight = goals["weight"].copy()
        if time < self.steady_from:
            weight *= 1 - rot.ease((time - goals["fading_from"]) / FADE)
            gap = goals["left_at"][:, None]
            left = Pose.of(
                rot.multiply(target.rotations, gap[..., :4]), target.translations + gap[..., 4:]
            )
            target = left.blend(target, rot.ease((time - goals["resumed"]) / FADE)[:, None])
        else:
            weight[goals["fading_from"] < time] = 0.0
        constraint = Constraint(
            self.role,
            target.translations[:, 0].copy() if has_position else None,
            target.rotations[:, 0].copy() if has_rotation else None,
            weight=weight,
            local=local,
            lasting=bool(goals["lasting"].any()),
            name=f"{self.owner}/{self.name}/{self.parts}",
        )
        if time >= self.steady_from:
            self.steady = constraint
        return constraint


class Register:
    """The constraints of one co-simulator."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._entries: list[_Entry] = []

    def set(self, owner: str, rank: Rank, rows: Ints, constraint: Constraint) -> None:
        """Set or replace an instruction's constraint for some rows."""
        constraint.joint(self._rig)
        role, position, rotation = constraint.role, constraint.position, constraint.rotation
        parts = (position is not None, rotation is not None, constraint.local)
        entry = self._entry(owner, rank, role, constraint.name, parts)
        entry.goals["weight"][rows] = np.clip(constraint.weight, 0.0, 1.0)
        entry.goals["lasting"][rows] = constraint.lasting
        if position is not None:
            entry.goals["position"][rows] = position
        if rotation is not None:
            entry.goals["rotation"][rows] = rot.unit(rotation)
        entry.changed()
        for other in self._entries:
            if other is entry or other.role != role:
                continue
            if (other.owner, other.name) == (owner, constraint.name):
                other.goals["weight"][rows] = 0.0
                other.changed()
            elif not other.owner and other.parts[2] == constraint.local:
                other.goals["weight"][rows[entry.goals["weight"][rows] == 1]] = 0.0
                other.changed()

    def orphan(self, owner: str, rows: Ints, time: float) -> None:
        """An instruction has ended for some rows: its constraints last on, or fade out."""
        for entry in [entry for entry in self._entries if entry.owner == owner]:
            held = rows[entry.goals["weight"][rows] > 0]
            if held.size:
                heir = self._entry("", _ORPHAN, entry.role, "", entry.parts)
                heir.goals[held] = entry.goals[held]
                heir.goals["fading_from"][held[heir.goals["lasting"][held] == 0]] = time
                heir.changed(time + FADE)
            entry.goals["weight"][rows] = 0.0
            entry.changed()
        self._entries = [entry for entry in self._entries if entry.goals["weight"].any()]

    def release(self, role: str, rows: Ints, time: float) -> None:
        """Fade out what ended instructions left on a joint."""
        for entry in self._entries:
            if not entry.owner and entry.role == role:
                since = entry.goals["fading_from"]
                since[rows] = np.minimum(since[rows], time)
                entry.changed(time + FADE)

    def constraints(
        self, time: float, claims: Sequence[Claim], up_to: Rank = (math.inf, 0)
    ) -> list[Constraint]:
        """Return the constraints up to a rank, weakest first, weakened by the claims above each."""
        found = []
        for entry in self._entries:
            if entry.rank <= up_to:
                above = [claim for claim in claims if claim.rank > entry.rank]
                found.append(weakened(entry.at(time), above, self._rig))
        return found

    def review(
        self, time: float, claims: Sequence[Claim], last: Pose, last_world: WorldPose
    ) -> dict[str, tuple[Mask, str]]:
        """Note which constraints this frame's claims suspend, and which they have let go of.

        Returns:
            For each owner with a suspended constraint, the (A,) rows and who claims them.
        """
        hit: dict[str, tuple[Mask, str]] = {}
        for entry in self._entries:
            goals, now = entry.goals, np.zeros(len(entry.goals), dtype=bool)
            for claim in claims:
                if claim.rank > entry.rank:
                    joints = entry.at(time).joints(self._rig)
                    taken = claim.weights[:, joints].any(axis=1) & (goals["weight"] > 0)
                    if taken.any():
                        now |= taken
                        hit[entry.owner] = (now | hit.get(entry.owner, (now,))[0], claim.owner)
            if (freed := goals["suspended"] > now).any():
                self._resume(entry, freed, time, last, last_world)
            goals["suspended"] = now
        return hit

    def save(self) -> list[Any]:
        """Return the state as plain data."""
        return [
            [e.owner, e.rank, e.role, e.name, e.parts, e.goals, e.steady_from]
            for e in self._entries
        ]

    def load(self, saved: list[Any]) -> None:
        """Go back to a saved state."""
        self._entries = [_Entry(*fields) for fields in saved]

    def _resume(self, entry: _Entry, rows: Mask, time: float, last: Pose, world: WorldPose) -> None:
        """Start the goal from where the claim left the joint, so that nothing jumps."""
        constraint, goals = entry.at(time), entry.goals
        now = constraint.measure(self._rig, last, world)
        gap = np.concatenate(
            [
                rot.multiply(rot.inverse(goals["rotation"]), now[:, :4]),
                now[:, 4:] - goals["position"],
            ],
            axis=1,
        )
        goals["left_at"][rows], goals["resumed"][rows] = gap[rows], time
        entry.changed(time + FADE)

    def _entry(
        self, owner: str, rank: Rank, role: str, name: str, parts: tuple[bool, bool, bool]
    ) -> _Entry:
        for entry in self._entries:
            if (entry.owner, entry.role, entry.name, entry.parts) == (owner, role, name, parts):
                return entry
        goals = np.zeros(len(self._rig), _GOAL)
        goals["rotation"] = goals["left_at"][:, :4] = rot.IDENTITY
        goals["fading_from"], goals["resumed"] = math.inf, -math.inf
        entry = _Entry(owner, rank, role, name, parts, goals)
        self._entries = sorted([*self._entries, entry], key=lambda entry: entry.rank)
        return entry


def weakened(constraint: Constraint, claims: Sequence[Claim], rig: Rig) -> Constraint:
    """Return a constraint with the weight that is left of it under some claims."""
    if not claims:
        return constraint
    joints, weight = constraint.joints(rig), constraint.weight
    for claim in claims:
        weight = weight * (1 - claim.weights[:, joints].max(axis=1))
    return constraint.weighted(weight)
