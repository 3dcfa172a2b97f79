"""One entry of the constraint store, for all rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records, record
from cosim.body import rotations as rot
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import inverse, mul, norm, origin, quat, sub, vec
from cosim.core.constraints import LEFT_OVER, UNCHECKED, Constraint, turned_for
from cosim.core.workspace import TRACK, way_in, within_reach
from cosim.jit import kernel

FADE = 0.5
"""The time [s] in which a constraint fades out, or blends back in after a claim."""
MISS, MISS_ANGLE = 0.01, math.radians(10)
"""A constraint at full weight is reported when the final pose is further from it [m, rad]."""
_SLOWEST = 2.0  # a hand that has far to come down takes up to this many times as long
_FAINTEST = 0.1  # a goal of less weight resumes as one of this weight does
_PULLING, _DRAWING, _SINKING = 0.25, 0.75, 0.75  # fractions of a hand's fade; sinking ends it

WEAKENED, COVERED = 1, 2
"""How a goal is suspended: by a claim that reduces its weight, or by an additive one."""

Rank = tuple[float, int]
"""An instruction's priority, and then its index in the plan. Higher ranks win."""
_GOAL = record(
    weight=float,
    position=3,
    rotation=4,
    suspended=int,  # 0, WEAKENED or COVERED
    missed=int,
    fading_from=float,  # [s]
    fade=float,  # how long that takes [s]
    draws_in=int,  # 1 if the hand retracts as it fades, by the displacement `way_in` [m]
    way_in=3,
    pulled=3,  # the displacement that first brings the goal within reach [m]
    resumed=float,  # when the last claim on it ended [s]
    left_at=7,  # where that claim left the joint, relative to the goal
    track=TRACK,
)


@dataclass(frozen=True)
class ConstraintKey:
    """Identifies a constraint by the fields that are the same for every row.

    Attributes:
        owner: The instruction that set it.
        inner: If that is a co-simulator, the instruction inside it.
        ended: Whether the owner has ended.
    """

    owner: str
    inner: str
    role: str
    name: str
    placed: bool
    turned: bool
    local: bool
    leaning: bool
    lasting: bool
    ended: bool = False

    @staticmethod
    def of(owner: str, own: Constraint) -> "ConstraintKey":
        """Describe a running instruction's constraint."""
        parts = (own.position is not None, own.rotation is not None, bool(own.local))
        flags = (bool(own.leaning), bool(own.lasting))
        return ConstraintKey(owner, str(own.source), own.role, str(own.name), *parts, *flags)

    def orphaned(self, in_order: bool) -> "ConstraintKey":
        """Return the key that it has once its instruction has ended."""
        return replace(self, lasting=self.lasting and in_order, ended=True)

    def same_name(self, other: "ConstraintKey") -> bool:
        """Say whether two keys name the same constraint, so that one replaces the other."""
        names = [(key.owner, key.inner, key.role, key.name, key.ended) for key in (self, other)]
        return names[0] == names[1]

    def covers(self, other: "ConstraintKey") -> bool:
        """Say whether it constrains position and rotation wherever the other does."""
        return self.placed >= other.placed and self.turned >= other.turned


class StoredConstraint:
    """A constraint with its fade-out and resume state.

    Attributes:
        rank: Its priority among constraints.
        standing: Its priority against claims and MMUs: lowest, once its instruction has ended.
        goals: (A,) its values.
        joints: The joints that a solver rotates to meet it.
        steady_from: When its last fade ends [s].
        suspended: Whether a claim suspends it for any row.
        side: The side of a wrist position goal or of a lean; otherwise "".
        is_hand: Whether it is a wrist position goal.
    """

    def __init__(
        self,
        rig: Rig,
        key: ConstraintKey,
        rank: Rank,
        goals: Records | None = None,
        steady_from: float = 0.0,
    ) -> None:
        if goals is None or goals.dtype != _GOAL:
            goals = _goals(len(rig), goals)
        self.key, self.rank, self.goals, self.steady_from = key, rank, goals, steady_from
        self.standing: Rank = (-math.inf, 0) if key.ended else rank
        self.joint, self.suspended = rig.joint(key.role), bool(goals["suspended"].any())
        turning = turned_for(rig, "chest" if key.leaning else key.role)
        self.joints: Ints = np.array([self.joint] if key.local else turning, np.int64)
        turned, frames = rig.frame(key.role)
        self._turned = self.joint if key.local else turned
        self._frames = np.where(key.local, rot.IDENTITY, frames)
        side, _, part = key.role.partition("_")
        self.is_hand = part == "wrist" and side in SIDES and key.placed
        self.side = side if self.is_hand or key.leaning else ""
        self._misses = np.zeros((len(rig), 2))
        self._last: tuple[float, Constraint] | None = None  # what `at` gave, and for when

    def changed(self, until: float = 0.0) -> None:
        """Invalidate the cached constraint, which keeps changing until a time [s]."""
        self._last, self.steady_from = None, max(self.steady_from, until)

    def is_used(self) -> bool:
        """Say whether any row has it."""
        return bool(self.goals["weight"].any())

    def has_faded(self, time: float) -> bool:
        """Say whether an ended instruction's constraint is gone for all rows."""
        return self.key.ended and not np.any(self.at(time).weight)

    def continues(self, other: "StoredConstraint", rows: Ints) -> Mask:
        """Return (R,) where it has nearly the same goal as another, at full weight."""
        own, theirs = self.goals[rows], other.goals[rows]
        near = np.linalg.norm(own["position"] - theirs["position"], axis=1) < 0.2 * MISS
        near &= rot.angle_between(own["rotation"], theirs["rotation"]) < 0.2 * MISS_ANGLE
        return np.asarray(near & (own["weight"] >= UNCHECKED))

    def remove(self, rows: Ints) -> None:
        """Remove it from some rows, without a fade."""
        self.goals["weight"][rows] = 0.0
        self.changed()

    def inherit(self, other: "StoredConstraint", rows: Ints) -> None:
        """Take over some rows of another."""
        self.goals[rows], self.suspended = other.goals[rows], self.suspended or other.suspended
        self.changed(other.steady_from)

    def fade(self, rows: Ints, time: float, *, replaced: bool = False) -> None:
        """Start the fade-out for those of the rows that are not fading yet.

        Unless another goal has `replaced` it, a hand retracts before it lowers.
        """
        self.goals["draws_in"][rows[self.goals["fading_from"][rows] >= time]] = not replaced
        if (rows := rows[self.goals["fading_from"][rows] > time]).size:
            far = 1.2 * self.goals["track"]["gap"][rows] * (not replaced)
            fades = FADE * np.clip(far, 1.0, _SLOWEST)
            self.goals["fading_from"][rows], self.goals["fade"][rows] = time, fades
            self.changed(time + float(fades.max()))

    def draw_in(self, rig: Rig, time: float, world: WorldPose) -> None:
        """Update a fading wrist goal's retraction path to the body, which may be moving."""
        if self.key.ended and time < self.steady_from:
            if self.is_hand:
                goals, draws_in = self.goals, self.goals["draws_in"][:, None]
                goals["pulled"] = within_reach(rig, self.side, world, goals["position"]) * draws_in
                start = goals["position"] + goals["pulled"]
                goals["way_in"] = way_in(rig, self.side, world, start) * draws_in
            self.changed()

    def resume(self, rows: Mask, time: float, now: Floats, free: Floats) -> None:
        """Blend the goal back in from the (A, 7) transforms where a claim left the joint.

        A goal of partial weight moves the joint only part of the way from its unconstrained
        (`free`) transform, so the start is extrapolated to match, and nothing jumps.
        """
        goals, weight = self.goals, np.asarray(self.at(time).weight)[:, None]
        beyond = 1.0 / np.maximum(weight, _FAINTEST) - 1.0
        swing = rot.multiply(rot.inverse(free[:, :4]), now[:, :4])
        axis = rot.unit(swing[:, 1:] * np.copysign(1.0, swing[:, :1]))
        angle = beyond[:, 0] * rot.angle_between(free[:, :4], now[:, :4])
        farther = rot.multiply(now[:, :4], rot.about(axis, angle))
        now = np.hstack([farther, now[:, 4:] + beyond * (now - free)[:, 4:]])
        turn = rot.multiply(rot.inverse(goals["rotation"]), now[:, :4])
        gap = np.concatenate([turn, now[:, 4:] - self._drawn_in(time)], axis=1)
        goals["left_at"][rows], goals["resumed"][rows] = gap[rows], time
        self.changed(time + FADE)

    def at(self, time: float) -> Constraint:
        """Return the constraint as solvers should see it, with its fades applied."""
        if self._last and (self._last[0] == time or min(self._last[0], time) >= self.steady_from):
            return self._last[1]
        goals, key = self.goals, self.key
        weight, position, rotation = (goals[n].copy() for n in ("weight", "position", "rotation"))
        if time < self.steady_from:
            position, gone = self._drawn_in(time), (time - goals["fading_from"]) / goals["fade"]
            weight *= 1 - rot.ease(np.where(goals["draws_in"] * self.is_hand, _later(gone), gone))
            gap = goals["left_at"]
            left = Pose.of(
                rot.multiply(rotation, gap[:, :4])[:, None], (position + gap[:, 4:])[:, None]
            )
            share = rot.ease((time - goals["resumed"]) / FADE)[:, None]
            target = left.blend(Pose.of(rotation[:, None], position[:, None]), share)
            position, rotation = target.translations[:, 0], target.rotations[:, 0]
        elif key.ended:
            weight[goals["fading_from"] < time] = 0.0
        # What is fading must go on fading if the plan that it is part of ends.
        fading = key.ended and not np.any(weight[goals["fading_from"] == math.inf])
        constraint = Constraint(
            key.role,
            position if key.placed else None,
            rotation if key.turned else None,
            weight=weight,
            local=key.local,
            leaning=key.leaning,
            lasting=key.lasting and not fading,
            name=key.name + LEFT_OVER if key.ended else key.name,
            source=f"{key.owner}.{key.inner}" if key.inner else key.owner,
        )
        self._last = time, constraint
        return constraint

    def new_misses(
        self, time: float, pose: Pose, world: WorldPose
    ) -> list[tuple[int, float, float]]:
        """Return the rows that have begun to miss it, with the distance [m] and angle [rad]."""
        key, joints = self.key, (self.joint, self._turned)
        data, parts = pose.data if key.local else world.data, (key.placed, key.turned)
        if key.leaning or not _miss(
            self.goals, time, data, *joints, self._frames, *parts, self._misses
        ):
            return []
        rows = np.flatnonzero(self._misses.any(axis=1))
        return list(zip(rows.tolist(), *self._misses[rows].T.tolist(), strict=True))

    def _drawn_in(self, time: float) -> Floats:
        goals = self.goals
        gone = ((time - goals["fading_from"]) / goals["fade"])[:, None]
        pulled = goals["position"] + goals["pulled"] * rot.ease(gone / _PULLING)
        return np.asarray(pulled + goals["way_in"] * rot.ease(gone / _DRAWING))


def _goals(size: int, saved: Records | None) -> Records:
    """Return goals of no weight, or those of a checkpoint that lacks some of the fields."""
    goals = np.zeros(size, _GOAL)
    goals["rotation"] = goals["left_at"][:, :4] = rot.IDENTITY
    goals["fading_from"], goals["fade"], goals["resumed"] = math.inf, FADE, -math.inf
    if saved is not None:
        for name in saved.dtype.names or ():
            goals[name] = saved[name]
    return goals


def _later(share: Floats) -> Floats:
    return np.asarray(1 - (1 - share) / _SINKING)


@kernel
def _miss(
    goals: Records,
    time: float,
    data: Floats,
    joint: int,
    turned_joint: int,
    frames: Floats,
    placed: bool,
    turned: bool,
    misses: Floats,
) -> bool:
    found = False
    for row in range(len(goals)):
        goal, distance, sine = goals[row], 0.0, 0.0
        misses[row] = 0.0
        if goal["weight"] == 0.0:
            goal["missed"] = 0
        settled = time >= goal["resumed"] + FADE and goal["fading_from"] > time
        if goal["weight"] < 1.0 or goal["suspended"] or not settled:
            continue
        if placed:
            distance = norm(sub(origin(data[row, joint]), vec(goal["position"])))
        if turned:
            now = mul(quat(data[row, turned_joint]), quat(frames[row]))
            sine = norm(mul(inverse(now), quat(goal["rotation"]))[1:])
        excess = max(distance / MISS, sine / math.sin(0.5 * MISS_ANGLE))
        if excess > 1.0 and not goal["missed"]:
            misses[row, 0], misses[row, 1], found = distance, 2.0 * math.asin(min(sine, 1.0)), True
        # Hysteresis, so that a goal at the threshold is reported only once.
        goal["missed"] = excess > (0.5 if goal["missed"] else 1.0)
    return found
