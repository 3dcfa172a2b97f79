"""Crouching, while standing or walking."""

import math

import numpy as np

from cosim.arrays import Floats, Records
from cosim.body import rotations as rot
from cosim.body.pose import WorldPose
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import vec
from cosim.core.constraints import Constraint
from cosim.core.events import Event
from cosim.core.mmu import MMU
from cosim.core.result import Result
from cosim.core.state import State
from cosim.errors import InputError
from cosim.gait.puppet import build_of, heel_rise
from cosim.jit import kernel
from cosim.mmus.hands import minimum_jerk

_DEEPEST, _BACK = 0.55, 0.33  # in leg lengths, and how far the hips go back for each
_TIPS = {"pelvis": 1.05, "chest": 1.65, "head": 0.45}  # [rad] for each; estimates
_HANGS = {"shoulder": -2.1, "elbow": -1.0}


class Crouch(MMU):
    """Lowers the hips over whatever the feet do, and rises again. It sends "ready" when down.

    Args:
        depth: How far [m], up to a little over half a leg's length.
        duration: From start to end [s]. By default until its end condition, or else 2.5 s.
        ease: The time to go down, and to come up [s].
    """

    priority = 15

    def __init__(
        self, depth: float = 0.35, duration: float | None = None, ease: float = 0.8
    ) -> None:
        if not (
            0 < depth < math.inf and 0 < ease < math.inf and (duration is None or duration > 0)
        ):
            raise InputError("a crouch needs a depth, a duration and an ease above 0")
        self.depth, self.duration, self.ease = depth, duration, ease

    def do_step(self, state: State) -> Result:
        """Constrain the trunk, the arms, and the feet to where they are beneath."""
        rig, elapsed, pose = state.rig, state.elapsed, state.current
        duration = self.duration or (2.5 if state.instruction.end is None else math.inf)
        left = np.minimum(duration - elapsed, state.remaining)
        build, world = build_of(rig), rig.to_world(pose)
        depth = minimum_jerk(elapsed / self.ease) * minimum_jerk(left / self.ease)
        depth *= np.minimum(self.depth / build["leg"], _DEEPEST)
        turn = rot.about(rot.UP, rig.heading(world))
        across = rot.rotate(turn, rot.LEFT)
        shift = -(depth * build["leg"])[:, None] * rot.rotate(turn, (0.0, 1.0, _BACK))
        hips = world.positions[:, [rig.joint(f"{side}_hip") for side in SIDES]].mean(axis=1)

        constraints = [_foot(rig, world, build, k, shift) for k in range(2)]
        for role, factor in _TIPS.items():
            tip, place = rot.about(across, factor * depth), None
            if role == "pelvis":
                place = hips + shift + rot.rotate(tip, world.positions[:, rig.joint(role)] - hips)
            turned = rot.multiply(tip, rig.facing(world, role))
            constraints.append(Constraint(role, place, turned, lasting=False))
        # The arms hang, where the chest would have swung them back.
        for role, factor in ((f"{s}_{part}", own) for s in SIDES for part, own in _HANGS.items()):
            axis = rot.rotate(rot.inverse(world.rotations[:, rig.joint(role)]), across)
            turned = rot.multiply(
                pose.rotations[:, rig.joint(role)], rot.about(axis, factor * depth)
            )
            constraints.append(Constraint(role, rotation=turned, local=True, lasting=False))
        # Left behind at the end, the goals would hold back a walk.
        constraints = [own.weighted((depth > 0).astype(float)) for own in constraints]
        arrived = state.rows[(elapsed - state.dt < self.ease) & (self.ease <= elapsed)]
        events = [Event("ready", row) for row in arrived.tolist()]
        return Result(constraints=constraints, events=events, done=elapsed >= duration - 1e-9)


def _foot(rig: Rig, world: WorldPose, build: Records, k: int, shift: Floats) -> Constraint:
    """Keep a foot's ball where it is, and raise its heel as far as the ankle needs."""
    role, turned = f"{SIDES[k]}_ankle", rig.facing(world, f"{SIDES[k]}_ankle")
    ankle, ball = world.positions[:, rig.joint(role)], build["sides"]["ball"][:, k]
    hip = world.positions[:, rig.joint(f"{SIDES[k]}_hip")] + shift
    rises = np.empty(len(rig))
    _rises(rot.rotate(rot.inverse(turned), hip - ankle), build, rises)
    raised = rot.multiply(turned, rot.about(rot.LEFT, rises))
    place = ankle + rot.rotate(turned, ball) - rot.rotate(raised, ball)
    return Constraint(role, place, raised, lasting=False)


@kernel
def _rises(hips: Floats, builds: Records, out: Floats) -> None:
    for row in range(len(out)):
        out[row] = heel_rise(vec(hips[row]), builds[row]["leg"])
