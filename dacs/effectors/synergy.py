"""Effectors that take a limb toward a stated posture, as far as their command is intense.

Each has one degree of freedom, a muscle synergy: how far all its joints have gone together.
"""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record, Records
from cosim.body import arm as arms
from cosim.body.rig import SIDES, Rig, site_index
from cosim.body.scalar import (
    X,
    Y,
    Z,
    about,
    along,
    mul,
    place,
    quat,
    rotate,
    scale,
    slerp,
    store,
    vec,
)
from cosim.jit import helper, kernel
from dacs.effectors.drive import begin, finish, motion_record, send_hand
from dacs.effectors.smoothing import weight_of
from dacs.nodes.nerve import Nerve
from dacs.nodes.node import Effector, Inputs, NodeState, PostureEffector
from dacs.nodes.physique import facing, physique_of
from dacs.nodes.view import View
from dacs.signals import RED, strength_of

SHOULDER = ("shoulder_flexion", "shoulder_abduction", "shoulder_rotation")
HINGES = ("elbow_flexion", "pronation", "wrist_flexion", "wrist_deviation")
ARM_TERMS = (*SHOULDER, *HINGES, "fist")
"""Where an arm's joints go [rad], and how far its fingers close, from 0 to 1."""
AXIAL_TERMS = (
    *(
        f"{part}_{way}"
        for part in ("trunk", "neck")
        for way in ("flexion", "rotation", "side_bend")
    ),
    "crouch",
)
"""What is added to the plan [rad], turning and bending to the left. A crouch is in leg lengths."""
SIDED_TERMS = ("foot_lift",)
"""How far one side's foot rises, in leg lengths."""
_OFF_SKIN = 0.07  # how far from a site the wrist of a hand on it is [m]
_APART = 0.06  # and how far to its own side of the midline, where both hands may be [m]


@dataclass(frozen=True, kw_only=True)
class _Synergy:
    """What both effectors share.

    Attributes:
        family: Whose MMU applies it.
        side: "left" or "right", or "" for the trunk and the neck.
        posture: Its terms with their values.
        latency: From its analyzer until the muscles pull [s].
        quickness: A factor on the natural frequency of its muscles.
        fade: The time in which its goal returns once it is let go [s].
        secondary: Whether it only joins in another effector's reaction.
    """

    family: str
    side: str
    posture: tuple[tuple[str, float], ...]
    latency: float
    quickness: float
    fade: float
    secondary: bool
    muscles = ("agonist", "antagonist")

    @property
    def nerve(self) -> Nerve:
        """The way from its analyzer."""
        return Nerve(pause=self.latency)

    def _state(self, rig: Rig, terms: tuple[str, ...], missing: float) -> NodeState:
        motion, posture = np.zeros(len(rig), motion_record(1)), dict(self.posture)
        motion["quickness"], motion["fade"] = self.quickness, self.fade
        values = np.array([posture.get(term, missing) for term in terms], float)
        return {"motion": motion, "body": physique_of(rig), "terms": values}


@dataclass(frozen=True, kw_only=True)
class ArmSynergy(_Synergy, Effector):  # type: ignore[misc]
    """Takes an arm's joints to ARM_TERMS. A joint without a term stays with the plan."""

    opens = False

    @property
    def roles(self) -> tuple[str, ...]:
        """Shoulder, elbow and wrist."""
        return tuple(f"{self.side}_{part}" for part in ("shoulder", "elbow", "wrist"))

    @property
    def grips(self) -> tuple[str, ...]:
        """Its own hand."""
        return (self.side,)

    def create_state(self, rig: Rig) -> NodeState:
        """Start with no offset."""
        return self._state(rig, ARM_TERMS, math.nan) | {"arm": rig.arm(self.side)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each arm that has a reaction under way."""
        own = (state["motion"], state["body"], state["arm"], state["terms"], self.secondary)
        _move_arms(*own, inputs.below, view.planned, view.time, view.dt, out)


@dataclass(frozen=True, kw_only=True)
class PostureSynergy(_Synergy, PostureEffector):  # type: ignore[misc]
    """Adds AXIAL_TERMS and SIDED_TERMS to the posture.

    Attributes:
        hand_to: The site that its side's hand goes to, or None.
    """

    hand_to: str | None = None

    @property
    def parts(self) -> tuple[str, ...]:  # type: ignore[override]
        """Those that its terms move."""
        moved = {"crouch": "legs", "foot": "legs", "trunk": "trunk", "neck": "head"}
        return tuple({moved[term.partition("_")[0]]: None for term, _ in self.posture})

    def create_state(self, rig: Rig) -> NodeState:
        """Start with no offset."""
        return self._state(rig, (*AXIAL_TERMS, *SIDED_TERMS), 0.0) | {"sites": rig.sites}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that has a reaction under way."""
        side = SIDES.index(self.side) if self.side else 0
        site = -1 if self.hand_to is None else site_index(self.hand_to)
        apart = 0.0 if (self.hand_to or "").startswith(SIDES) else _APART * (1 - 2 * side)
        own = (state["motion"], state["body"], state["sites"], state["terms"], side, site, apart)
        _move_bodies(*own, self.secondary, inputs.below, view.planned, view.time, view.dt, out)


@helper
def _engage(
    motion: Record,
    body: Record,
    command: Record,
    world: Floats,
    now: float,
    dt: float,
    motor: Record,
) -> float:
    """Advance the muscles, and return the share of the way gone. It is whole in the red zone."""
    start = begin(motion, command, motor, facing(body, world), now, dt)
    motion["goal"][0] = min(strength_of(motion["intensity"]) / strength_of(RED), 1.0)
    finish(motion, motor, start, now)
    return weight_of(motion["offset"][0])


@kernel
def _move_arms(
    motions: Records,
    bodies: Records,
    records: Records,
    terms: Floats,
    secondary: bool,
    commands: Records,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
) -> None:
    for row in range(len(out)):
        arm, motor, world = records[row], out[row], planned[row]
        if not (motor["claim"] or commands[0, row]["episode"]):
            continue
        share = _engage(motions[row], bodies[row], commands[0, row], world, now, dt, motor)
        space = arms.space_of(arm, world)
        given = arms.read_posture(arm, space, world)
        chains = arms.chain_of(given), arms.chain_of(_toward(given, terms, share))
        turns = arms.joint_turns(arm, space, world, *chains)
        for joint in range(3):
            store(motor["turns"][joint], turns[joint])
        motor["closures"][0], motor["secondary"] = share * _or(terms[7], 0.0), secondary


@helper
def _toward(given: arms.Posture, terms: Floats, share: float) -> arms.Posture:
    shoulder, (a, b, c, d) = given.shoulder, given.hinges
    if not (math.isnan(terms[0]) and math.isnan(terms[1]) and math.isnan(terms[2])):
        raised = mul(about(X, -_or(terms[0], 0.0)), about(Z, _or(terms[1], 0.0)))
        shoulder = slerp(shoulder, mul(raised, about(Y, -_or(terms[2], 0.0))), share)
    hinges = (
        a + share * (_or(terms[3], a) - a),
        b + share * (_or(terms[4], b) - b),
        c + share * (_or(terms[5], c) - c),
        d + share * (_or(terms[6], d) - d),
    )
    return arms.Posture(shoulder, hinges, given.carry, given.lengths)


@helper
def _or(value: float, otherwise: float) -> float:
    return otherwise if math.isnan(value) else value


@kernel
def _move_bodies(
    motions: Records,
    bodies: Records,
    sites: Records,
    terms: Floats,
    side: int,
    site: int,
    apart: float,
    secondary: bool,
    commands: Records,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
) -> None:
    for row in range(len(out)):
        body, motor, world = bodies[row], out[row], planned[row]
        if not (motor["claim"] or commands[0, row]["episode"]):
            continue
        share = _engage(motions[row], body, commands[0, row], world, now, dt, motor)
        turn, motor["secondary"] = facing(body, world), secondary
        for k in range(2):
            bend = (terms[3 * k], terms[3 * k + 1], -terms[3 * k + 2])
            store(motor["bends"][1 + k], rotate(turn, scale(bend, share)))
        store(
            motor["shift"], rotate(turn, scale((0.0, -1.0, -0.25), share * terms[6] * body["leg"]))
        )
        motor["feet"][side, 1] = share * terms[7] * body["leg"]
        if site >= 0:
            skin, joint = sites[row, site], sites[row, site]["segment"]["joint"]
            normal = rotate(quat(world[joint]), vec(skin["normal"]))
            point = along(place(world[joint], vec(skin["point"])), normal, _OFF_SKIN)
            point = along(point, rotate(turn, X), apart)
            send_hand(motor, side, joint, world, point, share)
