"""Antalgic gait, as offsets on any walk. All sizes are estimates.

The body hurries over the hurt leg and leans over it, that knee gives, and the sound foot comes down
short. So the hurt leg bears less, for less of the way.
"""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record, Records, record
from cosim.body.rig import Rig
from cosim.body.scalar import ZERO, Quat, Z, ease, norm, rotate, scale, store, vec
from cosim.body.springs import spring
from cosim.jit import helper, kernel
from dacs.effectors.muscles import LONGEST_STEP
from dacs.effectors.smoothing import pursue_value
from dacs.effectors.swing_foot import HOVER, SWING_FOOT, carry_foot, is_down
from dacs.families.pain.clutches import is_leg, side_of
from dacs.nodes.ground_contact import GROUND_CONTACT, swinging, watch_feet
from dacs.nodes.node import Inputs, NodeState, PostureEffector
from dacs.nodes.physique import facing, physique_of
from dacs.nodes.view import View

_HALF_LIFE, _FORGOTTEN, _SEVERE = 6.0, 0.25, 0.6  # of a leg's pain [s]; where a limp ends, is full
_SHORT, _HURRY, _DIP, _SPARED = 0.14, 0.06, 0.028, 0.025  # at full strength [leg lengths]
_LURCH, _STOOP = 0.16, 0.12  # of the trunk [rad]
_QUICK = 18.0  # how closely the trunk follows the steps [rad/s]
_LEG = record(
    pain=float,
    size=float,  # of the limp, from 0 to 1, and how fast that changes [1/s]
    growth=float,
    load=float,  # from 0 to 1, how far it bears the weight alone, and how fast that changes [1/s]
    loading=float,
    way=3,  # the foot's offset along the floor [m]
    foot=SWING_FOOT,
)


@dataclass(frozen=True)
class LimpEffector(PostureEffector):
    """Makes a walk limp while a leg hurts."""

    family, parts = "pain", ("legs", "trunk")
    interrupts = False
    muscles = ("left_sparer", "right_sparer")

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with no pain."""
        own = {"legs": np.zeros((len(rig), 2), _LEG), "ground": np.zeros(len(rig), GROUND_CONTACT)}
        return own | {"body": physique_of(rig), "sites": rig.sites}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that walks on a hurt leg."""
        own = (state["legs"], state["ground"], state["body"], state["sites"])
        _step(*own, inputs.below, view.planned, view.dt, out)


@kernel
def _step(
    all_legs: Records,
    grounds: Records,
    bodies: Records,
    sites: Records,
    commands: Records,
    planned: Floats,
    dt: float,
    out: Records,
) -> None:
    for row in range(len(out)):
        legs, ground, brain, motor = all_legs[row], grounds[row], commands[0, row], out[row]
        if is_leg(brain["site"]):
            hurt = legs[side_of(brain["site"])]
            hurt["pain"] = max(hurt["pain"], brain["ache"])
        if not motor["claim"] and max(legs[0]["pain"], legs[1]["pain"]) <= _FORGOTTEN:
            ground["seen"] = 0
            continue
        watch_feet(ground, sites[row], planned[row], dt)
        turn, moves = facing(bodies[row], planned[row]), False
        for k in range(2):
            _follow(legs[k], ground, k, dt)
        for k in range(2):
            _shorten(legs[k], legs[1 - k]["size"] * bodies[row]["leg"], ground, k, turn, dt)
            store(
                motor["feet"][k], (legs[k]["way"][0], legs[k]["foot"]["hover"], legs[k]["way"][2])
            )
            moves |= legs[k]["size"] != 0.0 or norm(vec(legs[k]["way"])) > 0.0
            moves |= not is_down(legs[k]["foot"])
            motor["activations"][k] = 0.2 * max(legs[k]["size"], 0.0)
        _lurch(motor, legs, bodies[row]["leg"], turn)
        motor["claim"], motor["secondary"] = 1.0 * moves, 1


@helper
def _follow(leg: Record, ground: Record, side: int, dt: float) -> None:
    """Update a leg's pain, the size of its limp, and its load."""
    leg["pain"] *= 0.5 ** (dt / _HALF_LIFE)
    wanted = ease((leg["pain"] - _FORGOTTEN) / (_SEVERE - _FORGOTTEN)) * (ground["walking"] > 0.0)
    leg["size"], leg["growth"] = pursue_value(leg["size"], leg["growth"], wanted, 12.0, dt)
    alone = swinging(ground, 1 - side) * (1.0 - swinging(ground, side))
    leg["load"], leg["loading"] = spring(leg["load"], leg["loading"], alone, _QUICK, dt)


@helper
def _shorten(leg: Record, size: float, ground: Record, side: int, turn: Quat, dt: float) -> None:
    """Shorten a foot's steps, by the other leg's limp times its length [m]."""
    goal = rotate(turn, scale(Z, -_SHORT * size * min(ground["stride"] / 0.5, 1.0)))
    # A foot that is still displaced when the walk ends takes a small step.
    hover = HOVER * (ground["walking"] == 0.0 and goal == ZERO)
    air, count = (
        (ground["heights"][side], ground["descents"][side]),
        math.ceil(dt / LONGEST_STEP - 1e-9),
    )
    for _ in range(count):
        carry_foot(leg["foot"], leg["way"], goal, air, 1.5, hover, dt / count)


@helper
def _lurch(motor: Record, legs: Records, length: float, turn: Quat) -> None:
    """Write the offsets of pelvis and trunk."""
    left, right = legs[0]["size"] * legs[0]["load"], legs[1]["size"] * legs[1]["load"]
    sizes, borne = legs[0]["size"] + legs[1]["size"], left + right
    resting = legs[0]["size"] * legs[1]["load"] + legs[1]["size"] * legs[0]["load"]
    ahead = _HURRY * (borne - resting) * 0.5 - 0.5 * _SHORT * sizes
    shift = (_SPARED * (legs[1]["size"] - legs[0]["size"]), -_DIP * borne, ahead)
    store(motor["shift"], rotate(turn, scale(shift, length)))
    bend = (_STOOP * (0.4 * min(sizes, 1.0) + borne), 0.0, _LURCH * (right - left))
    store(motor["bends"][1], rotate(turn, bend))
