"""The startle response, which spreads from neck to arms to legs. Sizes are estimates."""

import math
from dataclasses import dataclass

from cosim.arrays import Floats, Ints, Records
from cosim.body.scalar import add, clamp, ease, rotate, scale, store
from cosim.errors import InputError, unknown
from cosim.jit import kernel
from dacs.channels import busy_arm
from dacs.effectors.drive import (
    PER_METRE,
    DrivenEffector,
    begin,
    drive_arguments,
    finish,
    send_hand,
)
from dacs.effectors.smoothing import positive, weight_of
from dacs.nodes.deviates import deviate
from dacs.nodes.dormancy import Dormant
from dacs.nodes.nerve import COUPLING, SYNAPSE, Nerve
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import CHEST, facing, middle_of
from dacs.nodes.view import View

PARTS = {"neck": ("head", 0.0), "arms": ("left_upper_arm", 0.2), "legs": ("left_thigh", 0.6)}
"""For each part, the site where its nerve ends, and its threshold intensity."""
_NECK, _ARMS = 0, 1  # indices into PARTS
_SLOW_TRACT = 25.0  # conduction velocity from the brain stem down the cord [m/s]; an estimate
_NOD, _HUNCH, _RAISE, _DIP = 0.3, 0.2, 0.5, 0.07  # at full strength [rad, rad, a weight, legs]
_SHRUG = 1.7  # the clavicles' elevation, relative to the hunch
_FULL, _HELD, _EBB = 1.4, 0.16, 0.6  # the intensity of full strength; [s], [s]


@dataclass(frozen=True)
class StartleEffector(Dormant, DrivenEffector):
    """Briefly flexes one part of the body.

    Attributes:
        part: One of PARTS.
        variation: How much a person's left and right differ, as for a `Brain`.
    """

    part: str
    variation: float = 0.0
    family = "startle"
    quickness, fade = 1.5, 0.2
    muscles = ("flexor", "extensor", "second_flexor", "second_extensor")

    def __post_init__(self) -> None:
        if self.part not in PARTS:
            raise InputError(unknown("part that can startle", self.part, PARTS))

    @property
    def parts(self) -> tuple[str, ...]:  # type: ignore[override]
        """The parts that it claims. The arms are claimed through their IK targets."""
        return {"neck": ("head", "trunk"), "arms": (), "legs": ("legs",)}[self.part]

    @property
    def nerve(self) -> Nerve:
        """The descending pathway. A leg's nerve starts 0.35 m down the spinal cord."""
        cord = 0.35 / _SLOW_TRACT * (self.part == "legs")
        return Nerve(PARTS[self.part][0], _SLOW_TRACT, SYNAPSE + COUPLING + cord)

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that is startled enough."""
        part, least = list(PARTS).index(self.part), PARTS[self.part][1]
        state["silent"][0] = _step(
            *drive_arguments(state, view, inputs, out), part, least, self.variation, view.keys
        )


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
    part: int,
    least: float,
    variation: float,
    keys: Ints,
) -> bool:
    silent = True
    for row in range(len(out)):
        motion, motor, body, command = motions[row], out[row], bodies[row], commands[0, row]
        if not (motor["claim"] or command["intensity"] > least):
            continue
        silent = False
        turn, goal, offset = facing(body, planned[row]), motion["goal"], motion["offset"]
        start = begin(motion, command, motor, turn, now, dt)
        size = clamp((motion["intensity"] - least) / (_FULL - least), 0.0, 1.3)
        size *= 1.0 - ease((now - motion["began"] - _HELD) / _EBB)
        bias = math.tanh(variation * deviate(keys[row], -1)) if variation > 0.0 else 0.0
        sides = (1.0 + bias, 1.0 - bias)
        motor["secondary"] = part != _NECK
        if part == _NECK:
            goal[0], goal[1] = _NOD * size, _HUNCH * size
        elif part == _ARMS:
            for k in range(2):
                goal[k] = _RAISE * size * sides[k] * (1.0 - busy_arm(command, k))
        else:
            goal[0] = PER_METRE * _DIP * body["leg"] * size
        finish(motion, motor, start, now)
        if part == _NECK:
            store(motor["bends"][2], rotate(turn, (offset[0], 0.0, 0.0)))
            store(motor["bends"][1], rotate(turn, (offset[1], 0.0, 0.0)))
            for k in range(2):
                motor["shrugs"][k] = _SHRUG * sides[k] * positive(offset[1])
        elif part == _ARMS:
            chest = middle_of(sites[row, CHEST], planned[row])
            for k in range(2):
                way = rotate(turn, scale((0.11 * (1 - 2 * k), 0.01, 0.13), body["stature"]))
                send_hand(
                    motor, k, body["chest"], planned[row], add(chest, way), weight_of(offset[k])
                )
        else:
            store(
                motor["shift"],
                rotate(turn, scale((0.0, -1.0, -0.25), positive(offset[0]) / PER_METRE)),
            )
    return silent
