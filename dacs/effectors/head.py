"""Head reactions: yielding to impacts, withdrawal and orienting to pain. Sizes are estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cosim.arrays import Floats, Record, Records
from cosim.body.scalar import (
    Vec,
    Y,
    Z,
    along,
    clamp,
    cross,
    inverse,
    mul,
    quat,
    rotate,
    scale,
    store,
    sub,
    vec,
)
from cosim.jit import helper, kernel
from dacs.effectors.drive import DrivenEffector, begin, drive_arguments, finish, softened, struck
from dacs.nodes.dormancy import Dormant, Exposure, on_any
from dacs.nodes.nerve import Nerve, motor_nerve
from dacs.nodes.node import Inputs, Node, NodeState
from dacs.nodes.physique import FIRST_SHOULDER, HEAD, facing, middle_of
from dacs.nodes.stimulus import push_direction
from dacs.nodes.tissue import impulse_of
from dacs.nodes.view import View
from dacs.signals import strength_of

_SHRINK = 0.55  # at full strength [rad]
_TURN, _DOWN, _UP = math.radians(55), math.radians(38), math.radians(30)  # toward a spot, at most
_NODDING, _LAGGING = 18.0, 5.5  # rotation for an impact on the head, and on the trunk [rad/m]
_MOST = 1.1  # [rad]


@dataclass(frozen=True)
class HeadEffector(Dormant, DrivenEffector):
    """Flexes, rotates and tilts the neck, to withdraw the head or to look at a painful site."""

    parts = ("head",)
    quickness, fade = 1.0, 0.9
    muscles = (
        *("neck_flexor", "neck_extensor", "neck_left_rotator", "neck_right_rotator"),
        *("neck_right_flexor", "neck_left_flexor"),
    )

    @property
    def nerve(self) -> Nerve:
        """The motor nerve to the neck."""
        return motor_nerve("head")

    @classmethod
    def _exposure(cls, nodes: Sequence[Node], states: Sequence[NodeState]) -> Exposure:
        return on_any("force", len(nodes))

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each head that is struck or has an active reaction."""
        state["silent"][0] = _step(
            *drive_arguments(state, view, inputs, out), view.stimuli("force")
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
    blows: Records,
) -> bool:
    silent = True
    for k in range(len(blows)):
        blow, row, impulse = blows[k], blows[k]["row"], impulse_of(blows[k], now, dt)
        if impulse > 0.0 and blow["site"] >= FIRST_SHOULDER:
            struck(motions[row], out[row], blow, now, dt)
            way = push_direction(blow, sites[row, blow["site"]], planned[row])
            axis = cross(Y, rotate(inverse(facing(bodies[row], planned[row])), way))
            speed = impulse / bodies[row]["mass"]
            turn = speed * _NODDING if blow["site"] == HEAD else -speed * _LAGGING
            store(motions[row]["kick"], along(vec(motions[row]["kick"]), axis, turn))
    for row in range(len(out)):
        motion, motor, body = motions[row], out[row], bodies[row]
        if not (motor["claim"] or commands[0, row]["episode"]):
            continue
        silent = False
        heading = facing(body, planned[row])
        start = begin(motion, commands[0, row], motor, heading, now, dt)
        if motion["site"] == HEAD:
            goal = scale(cross(Y, vec(motion["away"])), _SHRINK * strength_of(motion["intensity"]))
        else:
            goal = scale(
                look_at(
                    body,
                    sites[row],
                    middle_of(sites[row, motion["site"]], planned[row]),
                    planned[row],
                ),
                min(motion["intensity"] / 0.3, 1.0),
            )
            motor["secondary"] = 1
        store(motion["goal"], goal)
        finish(motion, motor, start, now)
        store(motor["bends"][2], rotate(heading, softened(vec(motion["offset"]), _MOST)))
    return silent


@helper
def look_at(body: Record, sites: Records, point: Vec, world: Floats) -> Vec:
    """Return the rotation vector from the planned gaze to a point, in the heading frame."""
    back = inverse(facing(body, world))
    x, y, z = rotate(back, sub(point, middle_of(sites[HEAD], world)))
    fx, fy, fz = rotate(mul(back, mul(quat(world[body["head"]]), quat(body["head_frame"]))), Z)
    yaw = clamp(math.atan2(x, max(z, 0.0) + 0.2), -_TURN, _TURN)
    pitch = clamp(math.atan2(-y, math.hypot(x, z)), -_UP, _DOWN) + math.asin(clamp(fy, -1.0, 1.0))
    turn = yaw - clamp(math.atan2(fx, fz), -1.5, 1.5)
    return pitch * math.cos(0.5 * turn - yaw), turn, pitch * math.sin(0.5 * turn - yaw)
