"""Loaded arms sag and tremble with fatigue, and finally drop the load. Sizes are estimates."""

import math
from dataclasses import dataclass

from cosim.arrays import Floats, Ints, Records
from cosim.body.scalar import along, ease, origin, rotate, store, sub, unit
from cosim.jit import helper, kernel
from cosim.scene.shapes import point_distance
from dacs.effectors.drive import DrivenEffector, begin, drive_arguments, finish, send_hand
from dacs.nodes.dormancy import Dormant
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import facing
from dacs.nodes.view import View

_SAG, _TREMOR, _BEAT = 0.11, 0.004, 8.0  # when exhausted [m], [m], [Hz]
_BACK = 0.1  # how far the trunk leans against the load then [rad]


@dataclass(frozen=True)
class SagEffector(Dormant, DrivenEffector):
    """Lowers fatigued arms. Each arm's intensity comes from the vector of an `EffortSensor`."""

    family, parts = "balance", ("trunk",)
    opens, interrupts = True, False
    quickness, fade = 0.4, 0.3
    muscles = ("left_yield", "left_hold", "right_yield", "right_hold")

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Lower each arm that is near exhaustion."""
        state["silent"][0] = _step(
            *drive_arguments(state, view, inputs, out), *view.around, view.holders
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
    solids: Records,
    worlds: Ints,
    holders: Ints,
) -> bool:
    silent = True
    for row in range(len(out)):
        motion, motor, body, command = motions[row], out[row], bodies[row], commands[0, row]
        if not (motor["claim"] or command["episode"]):
            continue
        silent = False
        turn, offset = facing(body, planned[row]), motion["offset"]
        start = begin(motion, command, motor, turn, now, dt)
        room = _room(solids[worlds[row]], holders[row]) / _SAG
        for k in range(2):
            wanted = min(command["vector"][k] * math.sqrt(2.0), 1.0)
            motion["goal"][k] = min(wanted, max(offset[k] + room - 0.1, 0.0))
        finish(motion, motor, start, now)
        for k in range(2):
            sunk = offset[k] * (_SAG + _TREMOR * offset[k] * math.sin(2.0 * math.pi * _BEAT * now))
            # The target is relative to the wrist itself, so that other reflexes can still move it.
            wrist = body["wrist"][k]
            at = origin(planned[row, wrist])
            hangs = unit(sub(origin(planned[row, body["shoulder"][k]]), at))[1]
            goal = along(at, rotate(turn, (0.0, 1.0, 0.25)), -sunk * ease((0.95 - hangs) / 0.3))
            send_hand(motor, k, wrist, planned[row], goal, ease(offset[k] / 0.1))
            motor["hands"][k, 5] = motor["hands"][k, 4]
        store(motor["bends"][1], rotate(turn, (-0.5 * _BACK * (offset[0] + offset[1]), 0.0, 0.0)))
    return silent


@helper
def _room(solids: Records, holder: int) -> float:
    """Return the approximate clearance below the load [m]."""
    room = math.inf
    for load in range(len(solids)):
        x, y, z = origin(solids[load]["transform"])
        for other in range(len(solids) if solids[load]["holder"] == holder else 0):
            if other != load:
                under = (x, y - (solids[load]["half"][1] or solids[load]["half"][0]), z)
                room = min(room, point_distance(solids[other], under)[0])
    return room
