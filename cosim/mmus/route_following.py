"""The base class of walks that react to what moves, and to uneven ground."""

import math
from typing import ClassVar

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body.rig import SIDES
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.gait.footstep_plan import FootstepPlan, plan_step, usual_speed
from cosim.gait.perception import AGENT
from cosim.gait.poser import POSTURE, build_of
from cosim.gait.standing import walkers_at
from cosim.gait.steering import steer
from cosim.gait.walker import WALKER
from cosim.gait.walker_root import pose_walkers, take_over
from cosim.gait.waypoints import ROUTE
from cosim.mmus.locomotion import Stepping, widened
from cosim.scene.ground import FLAT
from cosim.scene.orca import PLANE
from cosim.scene.people import PEDESTRIAN
from cosim.scene.routes import ground_along

STEPPING = 0.45
"""The speed of steps that it takes without turning [m/s]."""
_MOST_PLANES = 128
_ASIDE = 0.35  # how far beside its route a foot may land [m]
_NOBODY = np.zeros(0, PEDESTRIAN), np.full((1, 0), -1), np.zeros((1, 4))


class RouteFollowing(Stepping):
    """Follows a footstep plan for as long as that holds, and from then on steers step by step."""

    added_state: ClassVar[tuple[str, ...]] = (
        *Stepping.added_state,
        "_agents",
        "_walkers",
        "_routes",
        "_known",
        "_sightings",
    )

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's route and reactive gait."""
        super().initialize(context)
        size = len(context.rig)
        self._agents, self._walkers = agents, _ = np.zeros(size, AGENT), np.zeros(size, WALKER)
        agents["world"] = context.worlds
        agents["holder"] = context.holders
        agents["stature"] = context.rig.stature
        agents["alert"] = False if context.alert is None else context.alert
        self._routes = np.zeros((size, 0, ROUTE))
        self._known = np.zeros((size, len(context.scene.objects), 3))
        self._sightings = np.zeros((size, len(context.scene.objects)))

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore a checkpoint. One without routes goes on with its footstep plans alone."""
        self._agents["count"] = self._agents["steered"] = 0
        super().restore_checkpoint(checkpoint)

    def postures(self, rows: Ints, time: float) -> Records:
        """Return the (R,) POSTURE records at a time [s]."""
        if not (steered := self._agents["steered"][rows] > 0).any():
            return super().postures(rows, time)
        postures, own = np.zeros(len(rows), POSTURE), np.zeros(steered.sum(), POSTURE)
        pose_walkers(build_of(self.context.rig), self._walkers, rows[steered], time, own)
        postures[steered], postures[~steered] = own, super().postures(rows[~steered], time)
        return postures

    def set_route(
        self, row: int, way: Floats, speeds: Floats | float, facing: float | None
    ) -> None:
        """Give a row (N, 3) waypoints, the speeds to them [m/s] and a last heading [rad]."""
        agent, walker, scene = self._agents[row], self._walkers[row], self.context.scene
        floor, world = self._base_floors[row], agent["world"]
        heights = ground_along(scene, world, floor, way, _ASIDE) if scene.objects else way[:1, 1:2]
        walker["floor"] = floor
        walker["uneven"] = np.ptp(heights) > FLAT or heights[0, 0] > floor + FLAT
        if walker["uneven"]:
            last = (
                math.atan2(*(way[-1] - way[max(len(way) - 2, 0)])[::2])
                if facing is None or math.isnan(facing)
                else facing
            )
            own = (
                build_of(self.context.rig)[[row]],
                scene,
                np.array([world]),
                np.array([[way[-1, 0], heights[-1, 0], way[-1, 2]]]),
            )
            way = np.vstack([way[:-1], walkers_at(*own, np.array([last]), True)["place"]])
        lengths = np.linalg.norm(np.diff(way[:, ::2], axis=0, append=way[-1:, ::2]), axis=1)
        self._routes = widened(self._routes, len(way))
        self._routes[row, : len(way)] = np.column_stack(
            [way, np.broadcast_to(speeds, len(way)), lengths[::-1].cumsum()[::-1]]
        )
        agent["next"], agent["count"] = min(len(way) - 1, 1), len(way)
        agent["facing"] = math.nan if facing is None else facing
        usual = float(usual_speed(build_of(self.context.rig)["leg"][row]))
        walker["slowest"] = (
            min(0.95 * np.max(speeds), 0.85 * usual) if not agent["sidles"] else usual
        )
        self._known[row] = scene.solids["transform"][world, :, 4:]

    def set_out_on(self, state: State, places: Floats, plans: list[FootstepPlan]) -> Floats:
        """Start footstep plans from (R, 3) places, after `set_route`. Return how long [s]."""
        rows, agents = state.rows, self._agents
        durations = self.follow(state, places[:, 1], plans)
        agents["steered"][rows] = 0
        agents["nearest"][rows] = math.inf
        agents["looked"][rows] = -math.inf
        agents["since"][rows] = self._began[rows]
        agents["stops"][rows] = state.time + state.remaining
        self._walkers["time"][rows] = self._began[rows] - state.dt
        self._walkers["facing"][rows] = [own.track[-1, 2] for own in plans]
        for k in np.flatnonzero(self._walkers["uneven"][rows] | agents["waits"][rows]):
            self._steer_from_the_start(state.only(rows[[k]]))
        return np.where(agents["steered"][rows], math.inf, durations)

    def step_by(
        self, state: State, places: Floats, ways: Floats, headings: Floats, turns: Floats
    ) -> Floats:
        """Plan steps by (R, 2) ways [m] and (R,) turns [rad]. Return their durations [s]."""
        self._agents["sidles"][state.rows], plans = 1, []
        each = zip(state.rows, build_of(state.rig), places, ways, headings, turns, strict=True)
        for row, build, place, way, heading, turn in each:
            self.set_route(
                row, np.array([place, place + np.insert(way, 1, 0.0)]), STEPPING, heading + turn
            )
            plans.append(plan_step(build, place[::2], way, heading, turn))
        return self.set_out_on(state, places, plans)

    def others(self) -> tuple[Records, Ints, Floats]:
        """Return the records, the neighbours and the wishes of the scene's people."""
        if (people := self.context.scene.people) is None:
            return _NOBODY
        self._agents["person"] = self.context.persons
        return people.records, people.neighbours, people.wishes

    def rest_of_route(self, row: int) -> Floats:
        """Return a row's (N, ROUTE) waypoints from where it is."""
        rest = self._routes[
            row, max(self._agents["next"][row] - 1, 0) : self._agents["count"][row]
        ].copy()
        rest[0, :3] = self._walkers["place"][row]
        return rest

    def advance(self, state: State, rows: Ints) -> Mask:
        """Steer some rows through a frame, and return (R,) which have left their plans."""
        context, scene, agents = self.context, self.context.scene, self._agents
        frame, arrived = state.frame_context, np.zeros(len(rows), bool)
        pushed = frame.initial.translations[:, 0] - frame.recent[1].translations[:, 0]
        head, axes = context.rig.frame("head")
        steer(
            (build_of(context.rig), agents, self._walkers, self._routes, self._sightings),
            (self._walks, self._tracks, self._steps),
            (frame.initial_world.data, pushed, head, np.ascontiguousarray(axes)),
            (scene.solids, *self.others()),
            rows,
            (state.time, state.dt),
            (np.empty((_MOST_PLANES, PLANE)), np.zeros(1, POSTURE)),
            arrived,
        )
        steered = agents["steered"][rows] > 0
        self._ends[rows[steered]] = np.where(arrived[steered], state.time, math.inf)
        return np.asarray(steered)

    def _steer_from_the_start(self, state: State) -> None:
        """Take one avatar's footstep plan over, with its feet where they stand."""
        (row,), rig = state.rows, state.rig
        walk, walker = self._walks[row], self._walkers[row]
        take_over(
            walk,
            self._tracks[row, : walk["samples"]],
            self._steps[row, : walk["steps"]],
            walk["began"],
            walker,
        )
        self._agents["steered"][row], steps = 1, walker["steps"][:, 0]
        world = rig.to_world(state.recent[1])
        for step, side, build in zip(steps, SIDES, build_of(rig)["sides"][0], strict=True):
            ankle = world.positions[0, rig.joint(f"{side}_ankle")]
            foot = rig.facing(world, f"{side}_ankle")[0]
            (x, y, z), stance = rot.rotate(foot, rot.FORWARD), np.isinf(steps["lifts"]).all()
            if stance and walker["uneven"]:
                under = ankle - rot.rotate(foot, build["ankle"][1] * rot.UP)
                step["place"], step["floor"], step["slope"] = under[::2], under[1], -math.asin(y)
                step["heading"] += rot.wrapped(math.atan2(x, z) - step["heading"])
        walker["place"][1] = steps["floor"].mean()
