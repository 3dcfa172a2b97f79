"""Plans a movement's path for the whole body and its load. Costs and step sizes are estimates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.mmus.hand_path import sample_path
from cosim.mmus.hands import minimum_jerk
from cosim.mmus.loads import pivoted
from cosim.mmus.rehearsal import Frames, Rehearsal, Verdict, grid, minimise
from cosim.mmus.transit import Transit, posture_at

# Frames are closest in time where the hand is fastest.
_COARSE, _FINE = (
    np.interp(np.linspace(0, 1, n), (0, 0.15, 0.85, 1), (0, 0.22, 0.78, 1)) for n in (24, 70)
)
_FREE = 0.12  # the full margins apply this far from both ends [m]
_SLIP, _TILT = 0.01, 0.2  # how far a hand on a load may miss its goal in mid-movement [m, rad]
_SLIGHT = 0.0012  # a smaller fault only shaves a margin [m]
_BULGES = np.array([(0, 0, 0), (0, 0.4, -0.15), (0, 0.0, -0.15)])
_SPREAD = np.array([0.06, 0.06, 0.1, 0.08, 0.12, 0.12, 0.06, 0.15, 0.08])


@dataclass
class Move:
    """One avatar's movement of empty hands, or of a load.

    Attributes:
        rehearsal: The avatar and the scene.
        starts: (H, 7) the transform of each wrist that moves, or of the load.
        ends: (H, 7) likewise.
        arcs: (H, 8) as `sample_path` takes them.
        postures: (3, 3) as `posture_at` takes them.
        transit: Gives the transit for (N,) progress and the (1, 7) transform at the work.
        outward: Whether it ends at the work, or else starts there.
        wrists: (2, 7) the wrists' transforms on a load.
        pivot: How far the palms turn on it [rad].
    """

    rehearsal: Rehearsal
    starts: Floats
    ends: Floats
    arcs: Floats
    postures: Floats
    transit: Callable[[Floats, Floats], Transit]
    outward: bool
    wrists: Floats | None = None
    pivot: float = 0.0
    _searched: bool = False

    def faults(self) -> tuple[float, float]:
        """Return the constraint violation along its path, and that of its last frame [m]."""
        last = self.rehearsal.judge(frames := self.last())
        path = self._measure(self.arcs[None], self.postures[None], _FINE)[0]
        return float(path[0]), float(last.fault()[0] * frames.transit.weight[0])

    def refusal(self) -> int:
        """Return `Verdict.refusal` for its path, or 0 while the avatar still walks."""
        verdict = self.rehearsal.judge(self._frames(self.arcs[None], self.postures[None], _FINE))
        return verdict.refusal() * self.rehearsal.settled

    def last(self) -> Frames:
        """Return its last frame."""
        return self._frames(self.arcs[None], self.postures[None], np.ones(1))

    def pace(self) -> float:
        """Return the factor on its duration for a detour."""
        if not self._searched:
            return 1.0
        way = self._frames(self.arcs[None], self.postures[None], _COARSE).wrists[:, 0, 4:]
        length = np.linalg.norm(np.diff(way, axis=0), axis=1).sum()
        return float(np.sqrt((length + 0.1) / (np.linalg.norm(way[-1] - way[0]) + 0.1)))

    def planned(self, other: Callable[[], "Move"] | None = None) -> "Move":
        """Return itself if it has no fault, or else it or the `other` on a searched path."""
        path, end = self.faults()
        if path + end * (other is not None) <= _SLIGHT:
            return self
        best = replace(self)
        if other is not None and (end > 0 or best.search(wide=False) > 0):
            best = other()
        best.search()
        gain = path + end - sum(best.faults())
        is_better = gain >= 0.5 * (path + end * (other is not None))
        return best if is_better or (self.refusal() and not best.refusal()) else self

    def search(self, wide: bool = True) -> float:
        """Choose the arcs and the posture in mid-movement, and return the remaining fault.

        The parameters are the two control points, from the work and from the body, as outward, up
        and back [m], and then what is added to the posture. A `wide` search tries for longer.
        """
        if (fault := self.faults()[0]) == 0:
            return fault
        rise = (self.ends - self.starts)[0, 5] * (1 if self.outward else -1)
        aside = (0.0, 0.12) if self.wrists is None else (0.0,)
        work = grid(aside, (0.04, 0.14), (0.1, 0.35))
        body = grid([0.0], np.multiply((0.4, 1.0), rise), (-0.1, 0.12))
        seeds = grid(work, body, [np.zeros(3)])

        def measure(times: Floats, x: Floats) -> tuple[Floats, Floats]:
            faults, costs = self._measure(*self._shapes(x), times)
            return faults, costs + x[:, 6:] ** 2 @ (3.0, 1.0, 3.0)

        x, left = minimise(partial(measure, _COARSE), seeds, _SPREAD, 18, range(1, 7))
        if left > 0 and wide:
            more = grid(grid(aside, (-0.05, 0.03), (0.25, 0.45, 0.65)), body * 1.2, _BULGES)
            seeds = np.vstack([x, more])
            x, left = minimise(partial(measure, _COARSE), seeds, 1.3 * _SPREAD, 48, range(16))
        if left == 0 or wide:  # a corner may have slipped through between two frames
            x, left = minimise(partial(measure, _FINE), x[None], 0.6 * _SPREAD, 18, range(10))
        if left < fault:
            self.arcs, self.postures = (own[0] for own in self._shapes(x[None]))
            self._searched = True
        return min(left, fault)

    def _shapes(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the (K, H, 8) arcs and (K, 3, 3) postures of (K, 9) parameters."""
        hands = self.rehearsal.hands
        outward = np.array([1.0, -1.0])[hands][: len(self.starts)]
        axes = np.column_stack([outward, np.ones(len(outward)), -np.ones(len(outward))])
        work, body = (
            rot.rotate(self.rehearsal.stance[:4], x[:, None, k : k + 3] * axes) for k in (0, 3)
        )
        third = (self.ends - self.starts)[:, 4:] / 3
        first, last = (body, work) if self.outward else (work, body)
        arcs = np.concatenate([0 * first[..., :2], first - third, last + third], axis=2)
        postures = np.repeat(self.postures[None], len(x), axis=0)
        postures[:, 1] = x[:, 6:]
        return arcs, postures

    def _frames(self, arcs: Floats, postures: Floats, times: Floats) -> Frames:
        own, progress = self.rehearsal, np.tile(times, len(arcs))
        count, shares = len(progress), minimum_jerk(progress)
        ways = [
            sample_path(
                np.tile(a, (count, 1)), np.tile(b, (count, 1)), arc.repeat(len(times), 0), shares
            )
            for a, b, arc in zip(self.starts, self.ends, arcs.swapaxes(0, 1), strict=True)
        ]
        if self.wrists is None:
            wrists, loads = np.stack([ways[0], ways[-1]], axis=1), None
        else:
            on_load, loads = pivoted(own.rig, self.wrists[None], self.pivot * shares), ways[0]
            wrists = tf.compose(loads[:, None], on_load)
        gaps = [
            np.linalg.norm((ways[0] - end[0])[:, 4:], axis=1) for end in (self.starts, self.ends)
        ]
        free = np.minimum(np.minimum(*gaps) / _FREE, 1.0)
        now = posture_at(postures.repeat(len(times), axis=0), progress)
        return Frames(
            np.tile(own.stance, (count, 1)),
            wrists,
            loads,
            now,
            self.transit(progress, (self.ends if self.outward else self.starts)[:1]),
            free,
        )

    def _measure(self, arcs: Floats, postures: Floats, times: Floats) -> tuple[Floats, Floats]:
        """Return the (K,) faults [m] and costs of candidates, from their frames at some times."""
        frames, shape = self._frames(arcs, postures, times), (len(arcs), len(times))
        faults = self._faults(verdict := self.rehearsal.judge(frames)).reshape(shape)
        # What is wrong at an end is no fault of the path.
        given = np.where(times < 0.5, faults[:, :1], faults[:, -1:])
        faults = np.maximum(faults - given * (1 - frames.free.reshape(shape)), 0.0)
        way = frames.wrists[:, int(self.rehearsal.hands[1]), 4:].reshape(*shape, 3)
        length = np.linalg.norm(np.diff(way, axis=1), axis=2).sum(axis=1)
        bends = 0.0014 * len(times) ** 3 * (np.diff(way, 2, axis=1) ** 2).sum(axis=(1, 2))
        costs = length + bends + verdict.strain.reshape(shape).mean(axis=1)
        return 8 * faults.mean(axis=1), costs

    def _faults(self, verdict: Verdict) -> Floats:
        faults = verdict.intrusion.crowding
        if self.wrists is not None:
            faults = faults + np.maximum(verdict.miss - _SLIP, 0.0)
            faults += 0.05 * np.maximum(verdict.twist - _TILT, 0.0)
        return faults
