"""Pain guarding: a free hand clutches the painful site and rubs it. Sizes are estimates."""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.rig import SIDES, Rig
from cosim.body.scalar import Z, along, dot, ease, norm, rotate, scale, store, vec
from cosim.jit import helper, kernel
from dacs.channels import busy_arm
from dacs.effectors.drive import DrivenEffector, drive_arguments, finish, send_hand, turn_hand
from dacs.effectors.head import look_at
from dacs.effectors.smoothing import weight_of
from dacs.families.pain.clutches import clutch_of, cradle_of, is_cradled, is_leg, side_of
from dacs.families.pain.hands import Circumstances, circumstances, is_free
from dacs.families.pain.shake import SHAKEN
from dacs.nodes.deviates import deviate
from dacs.nodes.ground_speed import pace_state, travel
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import FIRST_LEG, HEAD, LEFT_HAND, PELVIS, RIGHT_HAND, facing
from dacs.nodes.view import View

_HURTS, _WAIT = 0.4, 0.2  # the ache threshold, and the delay before a hand sets out [s]
_RUB, _BEAT, _PRESSED = 0.012, 1.6, 1.3  # [m], [Hz], how long it only presses [s]
_WALKING = 0.5  # from this speed on, the weight cannot rest on one leg [m/s]
_CLUTCHING, _CRADLING, _SPARING = range(3)  # the degrees of freedom, each from 0 to 1
_TENDING = record(
    hand=int,  # the side that clutches
    behind=int,  # 1 if the pain came from behind
)


@dataclass(frozen=True)
class GuardEffector(DrivenEffector):
    """Clutches the site of the brain's ache. A hurt shin or foot is unloaded instead.

    Attributes:
        shakes_first: Whether a hurt hand is left to a `ShakeEffector` at first. Without one, this
            effector belongs to the spontaneous family.
    """

    shakes_first: bool = True
    parts = ("legs", "trunk", "head")
    quickness, fade = 0.8, 0.9
    muscles = ("rubber", "rubber_back", "cradler", "cradler_back", "sparer", "sparer_back")

    @property
    def family(self) -> str:  # type: ignore[override]
        """The family that applies its offsets."""
        return "pain" if self.shakes_first else "spontaneous"

    @property
    def grips(self) -> tuple[str, ...]:
        """Either hand opens to clutch."""
        return SIDES

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with no pain."""
        own = {"tending": np.zeros(len(rig), _TENDING), "pace": pace_state(len(rig))}
        return super().create_state(rig) | own

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that is in pain."""
        own = (state["tending"], state["pace"], self.shakes_first, view.keys, circumstances(view))
        _step(*drive_arguments(state, view, inputs, out), *own)


@kernel
def _step(
    motions: Records,
    bodies: Records,
    sites: Records,
    commands: Records,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
    tendings: Records,
    paces: Records,
    shakes_first: bool,
    keys: Ints,
    around: Circumstances,
) -> None:
    for row in range(len(out)):
        motion, motor, brain, tending = motions[row], out[row], commands[0, row], tendings[row]
        hurts, world = brain["ache"] > _HURTS, planned[row]
        speed = norm(travel(paces[row], sites[row], world, dt))
        if not (motor["claim"] or hurts):
            continue
        if not motor["claim"]:
            motion["site"] = motor["site"] = brain["site"]
            motion["began"], motion["released"] = now, math.inf
            motor["claim"], motor["secondary"] = 1.0, 1
            ahead = dot(vec(brain["vector"]), rotate(facing(bodies[row], world), Z))
            tending["behind"] = ahead > 0.5 * brain["intensity"]
        # It finishes with one spot before it turns to another.
        if not hurts or brain["site"] != motion["site"]:
            motion["released"] = min(motion["released"], now)
        site, goal = motion["site"], motion["goal"]
        free = (
            not busy_arm(brain, 0) and is_free(around, row, 0, sites[row], world),
            not busy_arm(brain, 1) and is_free(around, row, 1, sites[row], world),
        )
        if abs(motion["offset"][_CLUTCHING]) < 0.01 and not motor["hands"][tending["hand"], 4]:
            tending["hand"] = _hand_for(site, free, deviate(keys[row], -4))
        shaken = shakes_first and site in (LEFT_HAND, RIGHT_HAND)
        ready = ease((now - motion["began"] - (SHAKEN - 0.4 if shaken else _WAIT)) / 0.2)
        cradles = is_cradled(site) and is_free(around, row, side_of(site), sites[row], world)
        reaches = cradles if is_cradled(site) else not (is_leg(site) and site % 3 != 0)
        goal[_CLUTCHING] = ready * (reaches and free[tending["hand"]])
        goal[_CRADLING] = ready * (cradles and free[side_of(site)])
        goal[_CLUTCHING] *= goal[_CRADLING] > 0.0 or not cradles
        goal[_SPARING] = is_leg(site) * (1.0 - ease(speed / _WALKING))
        finish(motion, motor, now - dt, now)
        since = now - motion["began"] - SHAKEN * shaken
        phase = 2.0 * math.pi * _BEAT * (1.0 + 0.1 * deviate(keys[row], -5)) * since
        rub = _RUB * ease(since - _PRESSED) * math.sin(phase)
        _tend(motion, motor, tending, bodies[row], sites[row], world, rub)


@helper
def _hand_for(site: int, free: tuple[bool, bool], draw: float) -> int:
    """Return the side that clutches a site. Most people prefer the right."""
    if site >= PELVIS:
        wanted = int(draw > -0.6)
        return wanted if free[wanted] else 1 - wanted
    return side_of(site) if is_leg(site) else 1 - side_of(site)


@helper
def _tend(
    motion: Record,
    motor: Record,
    tending: Record,
    body: Record,
    sites: Records,
    world: Floats,
    rub: float,
) -> None:
    """Write the offsets. The hand rubs along its fingers, by `rub` [m]."""
    site, offset, hand = motion["site"], motion["offset"], tending["hand"]
    side, clutching, turn = side_of(site), offset[_CLUTCHING], facing(body, world)
    motor["hands"][:] = 0.0
    motor["closures"][hand], motor["closures"][1 - hand] = -0.7 * weight_of(clutching), 0.0
    if is_cradled(site):
        held = cradle_of(side, body, world)
        send_hand(motor, side, held.joint, world, held.wrist, weight_of(offset[_CRADLING]))
        turn_hand(motor, side, world, held.fingers, held.palm)
    own = clutch_of(site, hand, bool(tending["behind"]), body, sites, world)
    send_hand(
        motor, hand, own.joint, world, along(own.wrist, own.fingers, rub), weight_of(clutching)
    )
    turn_hand(motor, hand, world, own.fingers, own.palm)
    store(motor["shift"], rotate(turn, ((2 * side - 1) * 0.06 * offset[_SPARING], 0.0, 0.0)))
    # The body curls round its hurt, but arches from one in the back.
    at_back = PELVIS <= site < HEAD and tending["behind"]
    curl = -0.06 if at_back else 0.2 if is_leg(site) or PELVIS <= site < HEAD else 0.06
    toward = 0.15 * (2 * hand - 1) * (site < FIRST_LEG or FIRST_LEG + 6 <= site < PELVIS)
    store(motor["bends"][1], rotate(turn, scale((curl, toward, 0.0), clutching)))
    look = scale(look_at(body, sites, own.wrist, world), 0.4)
    look = (0.12, 0.0, 0.0) if site >= PELVIS else look
    store(motor["bends"][2], rotate(turn, scale(look, clutching)))
