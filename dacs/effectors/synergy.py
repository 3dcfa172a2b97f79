"""Muscle synergies: effectors that blend toward a given posture as the intensity rises.

Each degree of freedom is one synergy, which moves several joints together.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body import arm as arms
from cosim.body.rig import ARMS, SIDES, SITES, Rig, site_index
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
from dacs.effectors.drive import begin, driven_state, finish, send_hand
from dacs.effectors.smoothing import weight_of
from dacs.nodes.nerve import Nerve
from dacs.nodes.node import Effector, Inputs, NodeState, PostureEffector
from dacs.nodes.physique import HEAD, facing
from dacs.nodes.view import View
from dacs.signals import RED, strength_of

SHOULDER = ("shoulder_flexion", "shoulder_abduction", "shoulder_rotation")
HINGES = ("elbow_flexion", "pronation", "wrist_flexion", "wrist_deviation")
ARM_TERMS = (*SHOULDER, *HINGES, "fist")
"""Target joint angles of an arm [rad], and finger closure from 0 to 1."""
AXIAL_TERMS = (
    *(
        f"{part}_{way}"
        for part in ("trunk", "neck")
        for way in ("flexion", "rotation", "side_bend")
    ),
    "crouch",
    "foot_lift",
)
"""Offsets added to the planned pose [rad]; rotation and side bend are positive to the left. The
last two are in leg lengths."""
STIMULATED_SITE = "stimulus"
"""The value of `hand_to` that sends the hand to the stimulated site."""
# The side of each site, or -1; and the same for those of the arms alone.
_SIDE = tuple(next((k for k in (0, 1) if own.startswith(SIDES[k])), -1) for own in SITES)
_ARM = tuple(side if own in ARMS else -1 for own, side in zip(SITES, _SIDE, strict=True))
_NOWHERE, _STIMULATED = -1, -2
_OFF_SKIN = 0.07  # how far from a site the wrist of a hand on it is [m]
_BELOW = 0.06  # a hand at the head points up, so its wrist is this much lower [statures]
_APART = (0.05, 0.11)  # how far to its own side of the midline, alone and with the other [m]


@dataclass(frozen=True, kw_only=True)
class _Synergy:
    """The fields that both synergy effectors share.

    Attributes:
        family: The reflex family whose MMU applies it.
        side: "left" or "right", or "" for the trunk and the neck.
        posture: Its terms with their values.
        latency: The delay from its analyzer to the onset of muscle force [s].
        quickness: A factor on the natural frequency of its muscles.
        fade: The time for the goal to return to zero after release [s].
        secondary: Whether it only accompanies another effector's reaction.
    """

    family: str
    side: str
    posture: tuple[tuple[str, float], ...]
    latency: float
    quickness: float
    fade: float
    secondary: bool
    muscles: ClassVar[tuple[str, ...]] = ("agonist", "antagonist")

    @property
    def nerve(self) -> Nerve:
        """The efferent nerve, from its analyzer."""
        return Nerve(pause=self.latency)

    def _state(self, rig: Rig, terms: tuple[str, ...], missing: float) -> NodeState:
        state = driven_state(rig, len(self.muscles) // 2, self.quickness, self.fade)
        values = [dict(self.posture).get(term, missing) for term in terms]
        return state | {"terms": np.array(values, float)}


@dataclass(frozen=True, kw_only=True)
class ArmSynergy(_Synergy, Effector):
    """Blends an arm's joints toward ARM_TERMS. A joint without a term follows the plan."""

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
        """Return the initial state, with zero offset."""
        return self._state(rig, ARM_TERMS, math.nan) | {"arm": rig.arm(self.side)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each arm that has an active reaction."""
        own = (state["motion"], state["body"], state["arm"], state["terms"], self.secondary)
        _move_arms(*own, inputs.below, view.planned, view.time, view.dt, out)


@dataclass(frozen=True, kw_only=True)
class PostureSynergy(_Synergy, PostureEffector):
    """Adds AXIAL_TERMS to the posture. Only the foot of the most stimulated side rises.

    Attributes:
        hand_to: The site that its side's hand goes to, or STIMULATED_SITE, or None. The other hand
            goes to a site on that side's own arm.
        turns_away: Whether positive rotations and side bends go away from the stimulus.
        paired: Whether the other hand may go to the same site.
    """

    hand_to: str | None = None
    turns_away: bool = False
    paired: bool = True
    muscles = (
        *_Synergy.muscles,
        *(f"{side}_leg_{kind}" for side in SIDES for kind in ("flexor", "extensor")),
        *(f"{side}_rotator" for side in SIDES),
    )

    @property
    def parts(self) -> tuple[str, ...]:  # type: ignore[override]
        """The body parts that its terms move."""
        moved = {"crouch": "legs", "foot": "legs", "trunk": "trunk", "neck": "head"}
        return tuple({moved[term.partition("_")[0]]: None for term, _ in self.posture})

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with zero offset."""
        state = self._state(rig, AXIAL_TERMS, 0.0) | {"goals": np.zeros(len(rig), np.int64)}
        if self.hand_to not in (None, STIMULATED_SITE):
            # The kernel knows an added site by its parent's index.
            state["sites"] = rig.sites.copy()
            state["sites"][:, site_index(self.hand_to or "")] = rig.site(self.hand_to or "")
        return state

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that has an active reaction."""
        side = SIDES.index(self.side) if self.side else 0
        named = {None: _NOWHERE, STIMULATED_SITE: _STIMULATED}
        site = named[self.hand_to] if self.hand_to in named else site_index(self.hand_to or "")
        own = (state["motion"], state["body"], state["sites"], state["terms"], state["goals"])
        how = (side, site, self.secondary, self.turns_away, _APART[self.paired])
        _move_bodies(*own, *how, inputs.below, view.planned, view.time, view.dt, out)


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
    """Advance the muscles, and return the posture's blend weight. Its goal is 1 in red."""
    start = begin(motion, command, motor, facing(body, world), now, dt)
    motion["goal"][0] = min(strength_of(motion["intensity"]) / strength_of(RED), 1.0)
    for k in range(1, len(motion["goal"])):
        # After the blend weight come the lift of each foot, and the turn to the left.
        share = (
            math.tanh(3.0 * motion["away"][0]) if k == 3 else 1.0 * (_SIDE[motion["site"]] == k - 1)
        )
        motion["goal"][k] = motion["goal"][0] * share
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
    goals: Ints,
    side: int,
    site: int,
    secondary: bool,
    turns_away: bool,
    apart: float,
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
        if not motor["claim"]:
            # The target site is fixed at onset, so that the hand never jumps to another.
            goals[row] = commands[0, row]["site"] if site == _STIMULATED else site
        share = _engage(motions[row], body, commands[0, row], world, now, dt, motor)
        turn, motor["secondary"] = facing(body, world), secondary
        aside = motions[row]["offset"][3] if turns_away else share
        for k in range(2):
            bend = (share * terms[3 * k], aside * terms[3 * k + 1], -aside * terms[3 * k + 2])
            store(motor["bends"][1 + k], rotate(turn, bend))
        store(
            motor["shift"], rotate(turn, scale((0.0, -1.0, -0.25), share * terms[6] * body["leg"]))
        )
        for k in range(2):
            motor["feet"][k, 1] = weight_of(motions[row]["offset"][1 + k]) * terms[7] * body["leg"]
        if site != _NOWHERE:
            goal = goals[row]
            skin, joint = sites[row, goal], sites[row, goal]["segment"]["joint"]
            hand = 1 - side if _ARM[goal] == side else side
            normal = rotate(quat(world[joint]), vec(skin["normal"]))
            point = along(place(world[joint], vec(skin["point"])), normal, _OFF_SKIN)
            point = along(point, rotate(turn, X), apart * (1 - 2 * hand) * (_SIDE[goal] < 0))
            point = along(point, Y, -_BELOW * body["stature"] * (goal == HEAD))
            motor["hands"][1 - hand, 4] = 0.0
            send_hand(motor, hand, joint, world, point, share)
