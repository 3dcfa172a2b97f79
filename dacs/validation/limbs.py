"""Reconstructs a clip's limbs by IK from hands and feet: section 5.1.4 of Gaisbauer et al."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

import cosim
from cosim import MMU, Constraint, Instruction, Pose, Result, Rig, State
from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.body.rig import SIDES
from cosim.ik.layout import PARTS
from cosim.scene.depenetration import FLESH
from dacs.validation.clip_batch import ClipBatch

COLLISION = FLESH + 0.005
"""A limb collides when it is deeper than this in the trunk's capsules [m]."""
_ENDS = [f"{side}_{parts[2]}" for parts in PARTS.values() for side in SIDES]


def reach(clip_batch: ClipBatch, prior: cosim.Prior | None) -> dict[str, list[Floats]]:
    """Return, by key, each clip's figures for every frame, for our IK and for plain FABRIK."""
    ours = (cosim.InverseKinematics(prior, clavicles=False), cosim.Depenetration(ends=False))
    found = defaultdict(list)
    solved = clip_batch.play([Instruction("ends", _Ends(clip_batch))], ours)
    for name, motions in (("ik", solved), ("fabrik", clip_batch.collect(_fabrik(clip_batch)))):
        for row, made in enumerate(motions):
            for key, values in _compare(clip_batch.rig[row], made, clip_batch.frames(row)).items():
                found[f"{name}_{key}"].append(values)
    rows = range(len(clip_batch.rig))
    found["clip_collisions_percent"] = [
        _collisions(clip_batch.rig[k], clip_batch.frames(k)) for k in rows
    ]
    return found


class _Ends(MMU):
    """Plays all but the limbs, which stay as in the last frame, and constrains their ends."""

    def __init__(self, clip_batch: ClipBatch) -> None:
        self._clip_batch = clip_batch
        self._limbs = sorted({j for js in _groups(clip_batch.rig).values() for j in js})

    def do_step(self, state: State) -> Result:
        pose, constraints = self.at(state.rows, state.frame, state.initial)
        return Result(pose, constraints=constraints)

    def at(self, rows: Ints, frame: int, last: Pose) -> tuple[Pose, list[Constraint]]:
        """Return a frame's pose and constraints for all rows, given their last pose."""
        rig, pose = self._clip_batch.rig, self._clip_batch.at(rows, frame)
        world, constraints = rig.to_world(pose), []
        for role in _ENDS:
            place = Constraint(role, np.zeros(3)).measure(rig, pose, world)
            constraints.append(Constraint(role, place[:, 4:], place[:, :4]))
        pose.rotations[:, self._limbs] = last.rotations[:, self._limbs]
        return pose, constraints


def _fabrik(clip_batch: ClipBatch) -> Iterator[Pose]:
    """Solve each limb by plain FABRIK, then set its end effector's rotation, frame by frame.

    It runs outside a co-simulator, which would add its limits on joints and speeds.
    """
    rig, ends, pose = clip_batch.rig, _Ends(clip_batch), clip_batch.rig.stance
    chains = {
        f"{side}_{end}": cosim.Chain(rig, f"{side}_{base}", f"{side}_{end}", limits=False)
        for base, _, end in PARTS.values()
        for side in SIDES
    }
    for frame in count():
        pose, constraints = ends.at(np.arange(len(rig)), frame, pose)
        for own in constraints:
            chains[own.role].solve(pose, np.asarray(own.position))
        world = rig.to_world(pose)
        for own in constraints:
            joint, axes = rig.frame(own.role)
            above = rot.inverse(world.rotations[:, rig.skeleton.parents[joint]])
            wanted = rot.multiply(np.asarray(own.rotation), rot.inverse(axes))
            pose.rotations[:, joint] = rot.unit(rot.multiply(above, wanted))
        yield pose


def _groups(rig: Rig) -> dict[str, list[int]]:
    """Return the joints of arms and of legs, and the joints that carry the hands."""
    limbs = {f"{k}s": [rig.joint(f"{s}_{p}") for s in SIDES for p in PARTS[k]] for k in PARTS}
    return limbs | {"palms": [rig.frame(f"{side}_wrist")[0] for side in SIDES]}


def _compare(rig: Rig, made: Pose, clip: Pose) -> dict[str, Floats]:
    groups, turns = _groups(rig), np.stack([made.rotations, clip.rotations])
    counted = np.ones(turns.shape[2], dtype=bool)
    for side, palm in zip(SIDES, groups["palms"], strict=True):
        if (wrist := rig.joint(f"{side}_wrist")) != palm:
            turns[:, :, wrist] = rot.multiply(turns[:, :, wrist], turns[:, :, palm])
            counted[palm] = False
    angles = np.degrees(rot.angle_between(turns[0], turns[1]))
    worlds = rig.to_world(made), rig.to_world(clip)
    places, tips = [rig.joint(role) for role in _ENDS], [rig.frame(role)[0] for role in _ENDS]
    gaps = np.linalg.norm(np.subtract(*(own.positions[:, places] for own in worlds)), axis=2)
    turned = rot.angle_between(*(own.rotations[:, tips] for own in worlds))
    return {
        "arms": angles[:, groups["arms"]].mean(axis=1),
        "legs": angles[:, groups["legs"]].mean(axis=1),
        "all": angles[:, counted].mean(axis=1),
        "end_cm": 100 * gaps.max(axis=1),
        "end_turn": np.degrees(turned.max(axis=1)),
        "collisions_percent": _collisions(rig, made),
    }


def _collisions(rig: Rig, pose: Pose) -> Floats:
    return np.asarray(
        100.0 * (cosim.self_clearances(rig, rig.to_world(pose)).min(axis=1) < -COLLISION)
    )
