"""Sitting down on an object, and standing up."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints
from cosim.body import rotations as rot
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.core.result import Result
from cosim.errors import InputError, unknown
from cosim.gait.footstep_plan import plan_step, plan_walk, usual_speed
from cosim.gait.poser import build_of
from cosim.gait.sitting import SEAT, SITTING
from cosim.mmus.navigation import Navigating
from cosim.mmus.route_following import STEPPING
from cosim.mmus.seats import choose_seat
from cosim.mmus.targets import check_target, locate, target_of
from cosim.scene.routes import plan_route

_NEAR = 0.6  # from nearer than this it steps to the seat without turning toward it [m]
_TURNING = 0.22  # how far in front of its last step it turns round [m]


class Sit(Navigating):
    """Goes to an object, turns its back on it and sits down. It then stays seated.

    Args:
        on: The seat.
        facing: An angle about +Y [rad], or a target; by default the nearest side that has room.
    """

    def __init__(self, on: str, *, facing: float | str | ArrayLike | None = None) -> None:
        self.on = on
        self.facing = (
            facing if facing is None or isinstance(facing, int | float) else target_of(facing)
        )

    def initialize(self, context: Context) -> None:
        """Check the seat."""
        super().initialize(context)
        if self.on not in context.scene.objects:
            raise InputError(unknown("object", self.on, context.scene.objects))
        if not (self.facing is None or isinstance(self.facing, int | float)):
            check_target(self.facing, context)
        self._chosen, self._lowers = np.zeros(len(context.rig), SEAT), np.zeros(len(context.rig))

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Choose a side of the seat, and the way to it."""
        scene, plans = self.context.scene, []
        for k, (row, build) in enumerate(zip(state.rows, build_of(state.rig), strict=True)):
            world, start = self.context.worlds[row], place[k]
            spot, facing, self._chosen[row] = choose_seat(
                state.rig[[k]],
                scene,
                world,
                self.on,
                start,
                self._base_floors[row],
                self._facing(state, k),
            )
            facing = heading[k] + rot.wrapped(facing - heading[k])
            is_near = math.dist(spot, start) < _NEAR and not velocity[k].any()
            self._agents["sidles"][row] = is_near
            if is_near:
                self.set_route(row, np.array([start, spot]), STEPPING, facing)
                plans.append(
                    plan_step(
                        build, start[::2], (spot - start)[::2], heading[k], facing - heading[k]
                    )
                )
                continue
            # It turns round where there is room, and then steps back.
            front = spot + _TURNING * rot.rotate(rot.about(rot.UP, facing), rot.FORWARD)
            way = plan_route(
                scene, world, (start, front), state.rig.stature[k], self._base_floors[row]
            )
            if way is None or math.dist(way[-1], spot) >= _NEAR:
                raise InputError(f"no way leads to {self.on}")
            speed = float(usual_speed(build["leg"]))
            foot = int(free_foot[k]) if velocity[k].any() else None
            self.set_route(row, way, speed, facing)
            plans.append(
                plan_walk(build, way[:, ::2], speed, (heading[k], facing), velocity[k], foot)
            )
        self._lowers[state.rows] = math.inf
        return self.set_out_on(state, place, plans)

    def do_step(self, state: State) -> Result:
        """Walk to the seat, step back to its edge, and lower the body onto it."""
        rows = state.rows
        arrived = rows[(state.time > self._ends[rows]) & (self._lowers[rows] == math.inf)]
        if (far := arrived[self._agents["sidles"][arrived] == 0]).size:
            self.assign_instruction(state.only(far))
        near = np.setdiff1d(arrived, far)
        self._lowers[near], self._seats[near] = state.time, self._chosen[near]
        result = super().do_step(state)
        result.done = state.time >= self._lowers[rows] + SITTING
        return result

    def seated(self, rows: Ints, time: float) -> Floats:
        """Return (R,) from 0 to 1 how far each body is on its last seat, or on this one."""
        return super().seated(rows, time) + np.clip((time - self._lowers[rows]) / SITTING, 0.0, 1.0)

    def _facing(self, state: State, k: int) -> float | None:
        if self.facing is None or isinstance(self.facing, int | float):
            return self.facing
        return math.atan2(*(locate(self.facing, state) - locate(self.on, state))[k, ::2])


class Stand(Navigating):
    """Stands up from a seat. It ends at once for someone who stands."""

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Take no step."""
        self.step_by(state, place, 0 * velocity, heading, 0 * heading)
        self._walks["duration"][state.rows] = 0.0
        return np.zeros(len(place))
