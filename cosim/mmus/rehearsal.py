"""Planning by simulation: candidate frames of one avatar, solved and tested in one batch.

A *fault* is a constraint violation [m], and what has none is *clean*. Margins and tolerances are
estimates.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.clip import ground_frame
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.core.constraints import Constraint
from cosim.core.mmu import State
from cosim.core.solvers import InverseKinematics, limb_weights
from cosim.ik.whole_body import SOFTNESS
from cosim.mmus.hand_motion import TOO_FAR, floor_under, frame_of
from cosim.mmus.hands import arm_joints
from cosim.mmus.locomotion import Stepping
from cosim.mmus.transit import Transit, in_posture
from cosim.scene.depenetration import Obstacles, depenetrate
from cosim.scene.intrusion import Intrusion, intrusions

_IK = InverseKinematics()
_MISS, _TWIST = 0.002, 0.03  # the tolerances of a wrist at its goal [m, rad]
_HOPELESS, _ASKEW = 0.02, 0.6  # beyond these, a movement is refused [m, rad]
_STILL = 0.05  # [m/s]


class Frames(NamedTuple):
    """N candidate frames.

    Attributes:
        stances: (N, 7) where the avatar stands, on the ground.
        wrists: (N, 2, 7) the goals of the left and the right wrist.
        loads: (N, 7) where those put the load, or None.
        postures: (N, 3) as a POSTURE constraint gives them.
        transit: How far the movement is.
        free: (N,) from 0 at an end, where hands and load may touch, to 1 well away from both.
    """

    stances: Floats
    wrists: Floats
    loads: Floats | None
    postures: Floats
    transit: Transit
    free: Floats


class Verdict(NamedTuple):
    """(N,) measures of solved frames.

    Attributes:
        intrusion: How far body and load are within their margins of the scene.
        miss: The wrists' distance from their goals [m].
        twist: Their angle from them [rad].
        strain: The discomfort of trunk and arms, 0 at ease.
        lever: The wrists' level distance from their shoulders [m].
    """

    intrusion: Intrusion
    miss: Floats
    twist: Floats
    strain: Floats
    lever: Floats

    def fault(self) -> Floats:
        """Return (N,) the constraint violation of end frames: crowding plus wrist error [m]."""
        missed = np.maximum(self.miss - _MISS, 0.0) + 0.1 * np.maximum(self.twist - _TWIST, 0.0)
        return np.asarray(self.intrusion.crowding + missed)

    def refusal(self) -> int:
        """Return the refusal code for the frames of one movement, or 0. See TOO_FAR."""
        depths = self.intrusion.depth
        if depths.max() > 1.5 * depths[0]:
            return int(self.intrusion.culprit[depths.argmax()]) + 1 or TOO_FAR
        return TOO_FAR * bool(self.miss[-1] > _HOPELESS or self.twist[-1] > _ASKEW)


@dataclass
class Rehearsal:
    """One avatar among the objects that stand still.

    Attributes:
        rig: Its body.
        pose: Its base pose, moved to the origin.
        stance: (7,) where it stands, on the ground.
        hands: (2,) which hands move.
        solids: (O,) all objects of its world.
        obstacles: (O,) which of them to keep clear of.
        touched: (O,) which of them the hands are meant to touch.
        load: (1,) the object that the hands hold, or (0,).
        constraints: Those of other instructions.
        settled: Whether it will stay where it stands.
        caution: What to add to all margins and reaches [m].
    """

    rig: Rig
    pose: Pose
    stance: Floats
    hands: Mask
    solids: Records
    obstacles: Mask
    touched: Mask
    load: Records
    constraints: Sequence[Constraint] = ()
    settled: bool = True
    caution: float = 0.0
    _copies: dict[int, Rig] = field(default_factory=dict)

    @staticmethod
    def of(state: State, hands: Mask, arrived: Pose | None = None) -> "Rehearsal":
        """Set one up for a state of one row, as it stands now or will have `arrived`."""
        rig, context, pose = state.rig, state.frame_context.context, state.recent[1]
        pose = pose if arrived is None else arrived
        solids = context.scene.solids[context.worlds[state.rows[0]]]
        still = (solids["was"] == solids["before"]).all(axis=1) & (solids["holder"] == 0)
        heading, place = ground_frame(rig, pose)
        place[:, 1], turn = floor_under(rig, pose), rot.about(rot.UP, -heading)
        step = np.subtract(*(own.translations[0, 0, ::2] for own in state.recent))
        others = state.cue.find_others(int(state.rows[0]))
        walking = any(running and isinstance(mmu, Stepping) for mmu, running in others)
        settled = not walking and bool(np.linalg.norm(step) < _STILL * state.dt)
        arms = {rig.joint(name) for side in _sides(hands) for name in arm_joints(rig, side)}
        kept = [c for c in state.constraints if rig.joint(c.role) not in arms and np.any(c.weight)]
        body = (rig, pose.moved(turn, -rot.rotate(turn, place)), tf.of(rot.inverse(turn), place)[0])
        scene = (solids, still, np.zeros(len(solids), bool), solids[:0])
        return Rehearsal(*body, hands, *scene, [c for c in kept if settled or c.local], settled)

    @property
    def sides(self) -> list[str]:
        """The sides of the hands that move."""
        return _sides(self.hands)

    @property
    def scene(self) -> tuple[Records, Ints, Mask, float]:
        """The scene as `intrusions` takes it."""
        return self.solids, np.flatnonzero(self.obstacles), self.touched, min(self.stance[5], 0.0)

    def holding(self, load: Records) -> "Rehearsal":
        """Return it with a (1,) load in the hands, in place of what they touch."""
        obstacles, touched = self.obstacles & ~self.touched, np.zeros_like(self.touched)
        return replace(self, load=load, obstacles=obstacles, touched=touched)

    def judge(self, frames: Frames) -> Verdict:
        """Solve frames as the co-simulator would without a warm start, and measure them."""
        rig, base = self._standing(frames.stances)
        world = rig.to_world(base)
        # Soft IK starts from the last frame's shoulders, for which a first pass stands in.
        for _ in range(1 + bool((frames.transit.progress < 1).any())):
            pose, constraints = base.copy(), self._constraints(rig, world, frames)
            _IK.solve(rig, pose, [*self.constraints, *constraints], SOFTNESS)
            world = rig.to_world(pose)
        nobody = np.zeros(len(rig), np.int64)
        around = Obstacles(np.zeros((1, 0), self.solids.dtype), nobody, nobody)
        depenetrate(rig, pose, limb_weights(constraints, len(rig)), around, True)
        free, world, loads = world, rig.to_world(pose), frames.loads
        miss, twist = np.zeros((2, len(rig)))
        for own in (own for own in constraints if not own.leaning):
            assert own.position is not None
            wrist, goal = frame_of(rig, world, own.role), frames.wrists[:, int("right" in own.role)]
            miss = np.maximum(miss, np.linalg.norm(wrist[:, 4:] - own.position, axis=1))
            twist = np.maximum(twist, rot.angle_between(wrist[:, :4], goal[:, :4]))
        if loads is not None:
            loads = tf.compose(wrist, tf.relative(goal, loads))
        load = None if loads is None else (self.load, loads)
        found = intrusions(self.rig, world, self.hands, self.scene, load, frames.free, self.caution)
        strain, lever = self._strain(rig, world)
        # An arm that the body pushes aside is cramped, and where it goes is less certain.
        strain += 8.0 * np.linalg.norm(world.positions - free.positions, axis=2).max(axis=1)
        return Verdict(found, miss, twist, strain, lever)

    def crowding(self, stances: Floats, margin: float) -> Floats:
        """Return (N,) how far the base pose is within a further margin [m], at (N, 7) stances."""
        rig, base = self._standing(stances)
        idle = (np.zeros(2, bool), self.scene, None, np.ones(len(rig)), margin)
        return intrusions(self.rig, rig.to_world(base), *idle).crowding

    def _standing(self, stances: Floats) -> tuple[Rig, Pose]:
        rows = np.zeros(len(stances), np.int64)
        if len(rows) not in self._copies:
            self._copies[len(rows)] = self.rig[rows]
        return self._copies[len(rows)], self.pose[rows].moved(stances[:, :4], stances[:, 4:])

    def _constraints(self, rig: Rig, world: WorldPose, frames: Frames) -> list[Constraint]:
        transit, held = frames.transit, np.repeat(frames.postures[:, None], 3, axis=1)
        found = in_posture(self.sides[0], held, np.zeros(len(rig)))
        if frames.loads is not None:
            return found + transit.holding(
                rig, world, self.hands[None], frames.wrists, frames.loads
            )
        for side in self.sides:
            goals = frames.wrists[:, SIDES.index(side)]
            found += transit.constraints(side, goals, transit.give(rig, world, side, goals[:, 4:]))
        return found

    def _strain(self, rig: Rig, world: WorldPose) -> tuple[Floats, Floats]:
        """Return the summed squares of lean, abduction and wrist bend, and the lever."""
        at = {role: world.positions[:, joint] for role, joint in rig.roles.items()}
        across, arms, levers = rot.unit(at["left_shoulder"] - at["right_shoulder"]), [], []
        for side in self.sides:
            shoulder, elbow, wrist = (at[f"{side}_{own}"] for own in ("shoulder", "elbow", "wrist"))
            fingers = rot.rotate(rig.facing(world, f"{side}_wrist"), -rot.UP)
            bend = 1.0 - np.vecdot(rot.unit(wrist - elbow), fingers)
            arms.append(1.5 * bend + 0.5 * np.vecdot(rot.unit(elbow - shoulder), across) ** 2)
            levers.append(np.linalg.norm((wrist - shoulder)[:, ::2], axis=1))
        upright = rot.unit(at["neck"] - at["pelvis"])[:, 1]
        return 1.0 - upright + np.mean(arms, axis=0), np.mean(levers, axis=0)


def _sides(hands: Mask) -> list[str]:
    return [side for side, used in zip(SIDES, hands, strict=True) if used]


def minimise(
    measure: Callable[[Floats], tuple[Floats, Floats]],
    seeds: Floats,
    spread: Floats,
    size: int,
    rounds: range,
) -> tuple[Floats, float]:
    """Search by an evolution strategy, and return the best (P,) parameters with their fault.

    Args:
        measure: Gives the (N,) faults [m] and costs of (N, P) parameters. A fault weighs most.
        seeds: (K, P) the first generation.
        spread: (P,) the size of each parameter's mutations.
        size: The offspring in a generation.
        rounds: The least generations, and the most while a fault remains.
    """
    # The same mutations every time, so that the result depends on nothing but the problem.
    random, (faults, costs) = np.random.default_rng(0), measure(seeds)
    for count in range(rounds.stop + 1):
        order: Ints = np.argsort(40.0 * faults + 0.3 * (faults > 0) + costs, kind="stable")[:6]
        seeds, faults, costs = seeds[order], faults[order], costs[order]
        if count == rounds.stop or (count >= rounds.start and faults[0] == 0):
            break
        steps = random.normal(size=(size, len(spread))) * random.uniform(0.2, 1.2, (size, 1))
        steps *= spread * 0.88**count * (random.random(steps.shape) < 0.6)
        children = seeds[np.arange(size) % len(seeds)] + steps
        more = measure(children)
        seeds = np.vstack([seeds, children])
        faults, costs = np.append(faults, more[0]), np.append(costs, more[1])
    return seeds[0], float(faults[0])


def grid(*values: Sequence[Any] | Floats) -> Floats:
    """Return every combination of some numbers or rows of numbers, as rows."""
    arrays = [np.reshape(own, (len(own), -1)).astype(float) for own in values]
    picks = np.indices([len(own) for own in arrays]).reshape(len(arrays), -1)
    return np.hstack([own[rows] for own, rows in zip(arrays, picks, strict=True)])
