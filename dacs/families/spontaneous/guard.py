"""Pain guarding: a hand goes to the painful site and rubs it. Sizes are estimates."""

import math
from dataclasses import dataclass

from cosim.arrays import Floats, Record, Records
from cosim.body.scalar import Y, Z, add, along, rotate, scale, store
from cosim.jit import helper, kernel
from dacs.channels import busy_arm
from dacs.effectors.arm_goal import HAND, UPPER_ARM
from dacs.effectors.drive import DrivenEffector, drive_arguments, finish, send_hand
from dacs.effectors.smoothing import weight_of
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import CHEST, FIRST_LEG, FIRST_SHOULDER, PELVIS, facing, middle_of
from dacs.nodes.view import View

_HURTS, _WAIT = 0.3, 0.7  # the ache threshold, and the delay before rubbing [s]
_RUB, _BEAT = 0.018, 2.2  # [m], [Hz]
_RUBBING, _CRADLING, _SPARING = range(3)  # the degrees of freedom, each from 0 to 1


@dataclass(frozen=True)
class GuardEffector(DrivenEffector):
    """Rubs the site of the brain's ache. A hurt shin or foot is unloaded instead."""

    family, parts = "spontaneous", ("legs", "trunk", "head")
    quickness, fade = 0.55, 0.6
    muscles = ("rubber", "rubber_back", "cradler", "cradler_back", "sparer", "sparer_back")

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that is in pain."""
        _step(*drive_arguments(state, view, inputs, out))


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
) -> None:
    for row in range(len(out)):
        motion, motor, brain = motions[row], out[row], commands[0, row]
        hurts = brain["ache"] > _HURTS
        if not (motor["claim"] or hurts):
            continue
        if not motor["claim"]:
            motion["site"] = motor["site"] = brain["site"]
            motion["began"], motion["released"] = now, math.inf
            motor["claim"], motor["secondary"] = 1.0, 1
        # It finishes with one spot before it turns to another.
        if not hurts or brain["site"] != motion["site"]:
            motion["released"] = min(motion["released"], now)
        site, goal = motion["site"], motion["goal"]
        busy = busy_arm(brain, 0) + busy_arm(brain, 1)
        free = now > motion["began"] + _WAIT and not busy
        is_leg = FIRST_LEG <= site < FIRST_SHOULDER
        below_knee = is_leg and site % 3 != 0
        goal[_RUBBING] = 1.0 * (free and not below_knee)
        goal[_CRADLING] = 1.0 * (free and _is_cradled(site))
        goal[_SPARING] = 1.0 * is_leg
        finish(motion, motor, now - dt, now)
        _tend(motion, motor, bodies[row], sites[row], planned[row], now)


@helper
def _side_of(site: int) -> int:
    """Return 1 for a site on the right, and 0 for one on the left or the midline."""
    if site < FIRST_SHOULDER:
        return site // 3 % 2  # each limb has three sites
    return site - FIRST_SHOULDER if site < PELVIS else 0


@helper
def _is_cradled(site: int) -> bool:
    """A hurt forearm or hand is held before the chest."""
    return site < FIRST_LEG and site % 3 != UPPER_ARM


@helper
def _tend(
    motion: Record, motor: Record, body: Record, sites: Records, world: Floats, now: float
) -> None:
    site, offset = motion["site"], motion["offset"]
    side, rubbing = _side_of(site), offset[_RUBBING]
    turn, size = facing(body, world), body["stature"]
    outward, is_leg = 1.0 - 2.0 * side, FIRST_LEG <= site < FIRST_SHOULDER
    hand, joint = side if is_leg else 1 - side, sites[site]["segment"]["joint"]
    spot = along(middle_of(sites[site], world), rotate(turn, Z), sites[site]["segment"]["radius"])
    if _is_cradled(site):
        joint, chest = body["chest"], middle_of(sites[CHEST], world)
        held = add(chest, rotate(turn, scale((0.03 * outward, -0.1, 0.15), size)))
        send_hand(motor, side, joint, world, held, weight_of(offset[_CRADLING]))
        way = (-0.03 * outward, 0.02, 0.01) if site % 3 == HAND else (0.06 * outward, 0.02, -0.02)
        spot = add(held, rotate(turn, scale(way, size)))
    # The wrist is a palm's length short of the spot, on its own side.
    short = (0.0, 0.05, 0.015) if is_leg else (-0.035 * outward, -0.012, 0.012)
    rub = _RUB * math.sin(2.0 * math.pi * _BEAT * (now - motion["began"]))
    spot = add(spot, rotate(turn, along(scale(short, size), Y, rub)))
    send_hand(motor, hand, joint, world, spot, weight_of(rubbing))
    store(motor["shift"], rotate(turn, (-outward * 0.06 * offset[_SPARING], 0.0, 0.0)))
    store(motor["bends"][1], rotate(turn, (rubbing * (0.3 if is_leg else 0.08), 0.0, 0.0)))
    store(motor["bends"][2], rotate(turn, (0.3 * rubbing, 0.15 * outward * rubbing, 0.0)))
