"""Arm withdrawal: IK gives a goal posture, and a muscle model drives the arm toward it.

A reaction jerks the arm away, settles, holds, and fades once the analyzer releases it. Times and
fractions are estimates.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body import arm as arms
from cosim.body.arm import ELBOW, FREEDOMS, Chain
from cosim.body.arm_limits import hinge_room
from cosim.body.rig import Rig, site_index
from cosim.body.scalar import clamp, ease, store, vec
from cosim.jit import helper, kernel
from dacs.effectors.arm_goal import HAND, OBSTACLES, UPPER_ARM, IKTarget, place_obstacles, withdrawn
from dacs.effectors.arm_stops import Surroundings, give_way, stop
from dacs.effectors.muscles import LONGEST_STEP, contract
from dacs.effectors.reaction import (
    FADE,
    apply_command,
    come_to_rest,
    decay_factor,
    escape_direction,
    fade_weight,
    is_over,
    reaction_state,
)
from dacs.nodes.dormancy import Dormant, Exposure, on_any
from dacs.nodes.nerve import Nerve, motor_nerve
from dacs.nodes.node import Effector, Inputs, Node, NodeState
from dacs.nodes.physique import check_side
from dacs.nodes.view import STIMULUS, View
from dacs.signals import RED, strength_of

TRAVEL = 0.62  # of the wrist at full strength, in arm lengths
SPEED = 2.5  # of the goal at an intensity of 1, where speed is proportional [arm lengths/s]
FOLD_AFTER, FOLD = 0.01, 0.05  # [s]
SETTLE_AFTER, SETTLE, SETTLED_TRAVEL = 0.3, 0.9, 0.75  # [s], [s], a share
# The goal's margin inside a hinge's limits: at threshold, in red, and after a rebound.
GENTLE, RECKLESS, REBOUNDED = math.radians(10), math.radians(-3), math.radians(15)

IMPACT = 0.05  # for how long an impact drives the arm, at most [s]

_QUICKNESS = (1.0, 1.0, 1.0, 1.0, 1.3, 1.3, 1.3)
_GOAL_STEP = 1 / 60  # at most [s]
_FIELDS = {
    "rebounded": FREEDOMS,  # 1 where this reaction has met a limit
    "bounces": int,
    "lead": int,
    "lasting": int,  # 1 for a persistent hazard, 0 for a transient stimulus
    "covered": float,  # the goal's travel so far, in proportional mode [arm lengths]
    "residue": FREEDOMS,  # the fading goal of the reaction that this one interrupted
    "scratch": FREEDOMS,
    "blow": STIMULUS,  # the latest on this arm
}


@dataclass(frozen=True)
class ArmEffector(Dormant, Effector):
    """Withdraws an arm. Each of its seven degrees of freedom has an antagonist muscle pair.

    Attributes:
        side: "left" or "right".
        proportional: Move at a speed proportional to the intensity, as in Gutierrez et al. By
            default the intensity sets how far and how stiffly the arm goes.
    """

    side: str
    proportional: bool = False
    muscles = (
        *("shoulder_extensor", "shoulder_flexor", "outward_rotator", "inward_rotator"),
        *("abductor", "adductor", "elbow_flexor", "elbow_extensor", "pronator", "supinator"),
        *("wrist_flexor", "wrist_extensor", "radial_deviator", "ulnar_deviator"),
    )

    def __post_init__(self) -> None:
        check_side(self.side)

    @property
    def roles(self) -> tuple[str, ...]:
        """Shoulder, elbow and wrist."""
        return tuple(f"{self.side}_{part}" for part in ("shoulder", "elbow", "wrist"))

    @property
    def nerve(self) -> Nerve:
        """The motor nerve to the arm."""
        return motor_nerve(f"{self.side}_upper_arm")

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with zero offset."""
        return {
            "arm": rig.arm(self.side),
            "obstacles": np.ascontiguousarray(rig.segments[:, OBSTACLES]),
            "motion": reaction_state(len(rig), FREEDOMS, FADE, **_FIELDS),
            "capsules": np.zeros((len(OBSTACLES), 8)),
            "silent": np.zeros(1, np.int64),
            "first_site": np.array([site_index(f"{self.side}_upper_arm")]),
        }

    @classmethod
    def _exposure(cls, nodes: Sequence[Node], states: Sequence[NodeState]) -> Exposure:
        return on_any("force", len(nodes))

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each arm that has an active reaction."""
        state["silent"][0] = _step(
            state["arm"],
            state["obstacles"],
            state["motion"],
            state["capsules"],
            state["first_site"],
            self.proportional,
            inputs.below,
            view.stimuli("force"),
            view.planned,
            view.time,
            view.dt,
            out,
        )


@kernel
def _step(
    records: Records,
    obstacles: Records,
    motions: Records,
    capsules: Floats,
    first_site: Ints,
    proportional: bool,
    commands: Records,
    blows: Records,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
) -> bool:
    silent = True
    for k in range(len(blows)):
        if blows[k]["speed"] > 0.0 and UPPER_ARM <= blows[k]["site"] - first_site[0] <= HAND:
            _take_blow(motions[blows[k]["row"]], blows[k], first_site[0], out[blows[k]["row"]])
    for row in range(len(out)):
        arm, motion, command, motor = records[row], motions[row], commands[0, row], out[row]
        if not (motor["claim"] or command["episode"]):
            continue
        silent = False
        space = arms.space_of(arm, planned[row])
        posture = arms.read_posture(arm, space, planned[row])
        place_obstacles(obstacles[row], planned[row], space, capsules)
        around = Surroundings(space, posture, arms.chain_of(posture), capsules)
        # A command takes effect when it arrives, which is between frames.
        is_news = command["time"] != motion["heard"]
        arrival = clamp(command["time"], now - dt, now) if is_news else now
        chain = around.given
        for start, end in ((now - dt, arrival), (arrival, now)):
            if motor["claim"] and end > start:
                chain = _move(arm, motion, around, proportional, start, end, motor)
            if is_news:
                _obey(motion, command, around, command["site"] - first_site[0], motor)
                is_news = False
        turns = arms.joint_turns(arm, space, planned[row], around.given, chain)
        for joint in range(3):
            store(motor["turns"][joint], turns[joint])
        motor["bounces"] = motion["bounces"]
        if is_over(motion, now):
            come_to_rest(motion, motor)
    return silent


@helper
def _take_blow(motion: Record, blow: Record, first_site: int, motor: Record) -> None:
    """Register an impact, which moves the arm passively before any muscle responds."""
    own = motion["blow"]
    if own["speed"] > 0.0 and blow["start"] <= own["start"]:
        return
    own["site"], own["speed"] = blow["site"] - first_site, blow["speed"]
    own["start"], own["end"] = blow["start"], min(blow["end"], blow["start"] + IMPACT)
    store(own["direction"], blow["direction"])
    if not motion["episode"]:
        for k in range(FREEDOMS):
            motion["residue"][k] = motion["goal"][k] * motor["claim"]
        motion["intensity"], motion["covered"] = 0.0, 0.0
        motion["began"] = motion["released"] = own["start"]
        motor["claim"] = 1.0


@helper
def _obey(motion: Record, command: Record, around: Surroundings, lead: int, motor: Record) -> None:
    """Apply a newly arrived command. A held arm continues from its current posture."""
    was_held, began, was_moving = motion["episode"] != 0, motion["began"], motor["claim"]
    if apply_command(motion, command, motor, command["time"]):
        motion["rebounded"][:] = 0.0
        if was_held:
            motion["began"] = began
        else:
            for k in range(FREEDOMS):
                motion["residue"][k] = motion["goal"][k] * was_moving
            motion["covered"], motion["lasting"] = 0.0, 0
    if command["episode"]:
        motion["intensity"] = command["intensity"]
        motion["lasting"] |= command["threat"]
        if command["intensity"] > 0.0:
            store(motion["away"], arms.vector_in(around.space, escape_direction(command)))
            motion["lead"] = lead if UPPER_ARM <= lead <= HAND else HAND


@helper
def _move(
    arm: Record,
    motion: Record,
    around: Surroundings,
    proportional: bool,
    start: float,
    end: float,
    motor: Record,
) -> Chain:
    """Integrate the arm from `start` to `end` [s], and return its final chain."""
    chain, red = around.given, motor["intensity"] >= RED
    offset, velocity = motion["offset"], motion["velocity"]
    # The goal moves fastest while the arm begins to fold.
    goal_step = LONGEST_STEP if start < motion["began"] + FOLD_AFTER + FOLD else _GOAL_STEP
    goals = math.ceil((end - start) / goal_step * (1.0 - 1e-9))
    steps = math.ceil((end - start) / goals / LONGEST_STEP * (1.0 - 1e-9))
    dt, strength = (end - start) / (goals * steps), 0.0
    for step in range(goals * steps):
        time = start + step * dt
        if step % steps == 0:
            target = _target(motion, around, proportional, time, steps * dt, motor["time"])
            strength = _aim(arm, motion, around, target, time + 0.5 * steps * dt)
        bounces = motion["bounces"]
        contract(motion["goal"], strength, _QUICKNESS, motor["activations"], offset, velocity, dt)
        give_way(motion, around, time, dt)
        left = decay_factor(motion, time, dt)
        for k in range(FREEDOMS):
            offset[k] *= left
            velocity[k] *= left
        chain = stop(arm, motion, around, red and motion["episode"] != 0)
        if motion["bounces"] > bounces:
            # The goal leaves the limit at once, wherever in a frame the rebound came.
            _aim(arm, motion, around, target, time + dt)
    return chain


@helper
def _target(
    motion: Record, around: Surroundings, proportional: bool, start: float, dt: float, jolt: float
) -> IKTarget:
    """Return the IK target at a substep's midpoint. `jolt` is the latest reaction's onset."""
    time = start + 0.5 * dt
    if proportional:
        before = motion["covered"]
        motion["covered"] = min(before + SPEED * motion["intensity"] * dt, 1.0)
        travel = 0.5 * (before + motion["covered"])
        strength = min(travel / TRAVEL, 1.0)
    else:
        strength = strength_of(motion["intensity"])
        travel = TRAVEL * strength * min(1.0, strength / 0.4)
    settled = ease((time - jolt - SETTLE_AFTER) / SETTLE) * ease((strength - 0.3) / 0.3)
    travel *= 1.0 - (1.0 - SETTLED_TRAVEL) * settled
    length = around.planned.lengths[0] + around.planned.lengths[1]
    # After a transient stimulus the arm need not stay out, so it is drawn in to the body.
    wary = 1.0 if motion["lasting"] else 0.7 - 0.4 * settled
    away = vec(motion["away"])
    return IKTarget(motion["lead"], away, strength, travel * length, settled, wary)


@helper
def _aim(arm: Record, motion: Record, around: Surroundings, target: IKTarget, time: float) -> float:
    """Set the joint goals, and return the co-contraction level."""
    goal, planned = motion["goal"], around.planned
    folding = ease((time - motion["began"] - FOLD_AFTER) / FOLD)
    goal[:] = 0.0
    # Blending joint angles, and not targets, keeps a nearly straight arm from whipping round.
    for folded, share in ((False, 1.0 - folding), (True, folding)):
        if share > 0.0:
            posture = withdrawn(arm, planned, around.given, around.body, target, folded)
            arms.write_offset(planned, posture, motion["scratch"])
            for k in range(FREEDOMS):
                goal[k] += share * motion["scratch"][k]
    held = fade_weight(motion, time)
    aimed = GENTLE + (RECKLESS - GENTLE) * min(target.strength / strength_of(RED), 1.0)
    left_over = 1.0 - ease((time - motion["began"]) / FADE)
    for k in range(FREEDOMS):
        goal[k] += motion["residue"][k] * left_over
        if k >= ELBOW:
            margin = REBOUNDED if motion["rebounded"][k] else aimed
            low, high = hinge_room(arm, planned, k - ELBOW, margin)
            goal[k] = clamp(goal[k], low, high)
        goal[k] *= held
    return target.strength * held * (1.0 - 0.5 * target.settled)
