"""Walking and running."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Ints, Mask, Records, record
from cosim.body import rotations as rot
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.mmu import Instruction, State
from cosim.errors import InputError, unknown
from cosim.gait.footstep_plan import FootstepPlan, plan_walk, usual_speed
from cosim.gait.model import GaitModel
from cosim.gait.poser import build_of
from cosim.mmus.destination import way_to
from cosim.mmus.learned_walk import LATEST, PlanTracking
from cosim.mmus.navigation import Navigating
from cosim.mmus.targets import check_target, locate, target_of
from cosim.mmus.walk_curves import POINTS, bezier, rest_of
from cosim.scene.paths import KERB, ROOM, resampled, shortened
from cosim.scene.routes import at_rest, plan_route

SLOWEST, FASTEST, LONGEST = 0.1, 8.0, 5000.0  # [m/s], [m]
FASTEST_CAPTURED, MODELS = 4.5, ("procedural", "neural", "blend")
_SHORT = 0.05  # a route that ends farther than this from its goal has not reached it [m]
_REJOIN = 1.5  # how far behind an obstacle a given path is rejoined [m]
_PROGRESS = record(fell=int, goal=3, share=float)  # of a physical body, which goes on after a fall


class Walk(Navigating):
    """Walks or runs, and comes to a stop.

    Args:
        to: A point, an object or an avatar. The path leads around the scene's objects, or over
            kerbs, ramps and stairs. It stops in front of an object or an avatar, and faces it.
        path: Or the (3N + 1, 3) control points of a chain of cubic Bézier curves.
        by: Or a displacement in the avatar's frame at the start: left, up and forward [m].
        speed: [m/s]; by default the preferred speed for the body's size. An adult runs from about 2
            m/s. A path may have one for its start and for the end of each curve.
        facing: What to face at the end: an angle about +Y [rad], or a target.
        distance: How far short of `to` it stops [m].
        model: The gait is "procedural", from the "neural" network, or a "blend" of captures.
        heading: For "neural", what to face while walking, as `facing`; by default along the path.
        weights: For "neural" and "blend", a model or its file instead of the shipped one.
    """

    added_state = (*Navigating.added_state, "_progress")

    def __new__(cls, *_: object, model: str = "procedural", **__: object) -> "Walk":
        """Create the subclass that `model` needs."""
        return super().__new__(LearnedWalk if cls is Walk and model in MODELS[1:] else cls)

    def __init__(
        self,
        to: str | ArrayLike | None = None,
        *,
        path: ArrayLike | None = None,
        by: ArrayLike | None = None,
        speed: float | Sequence[float] | None = None,
        facing: float | str | ArrayLike | None = None,
        distance: float | None = None,
        model: str = "procedural",
        heading: float | str | ArrayLike | None = None,
        weights: GaitModel | str | Path | None = None,
    ) -> None:
        if sum(own is not None for own in (to, path, by)) != 1:
            raise InputError("a walk needs exactly one of: to, path, by")
        if isinstance(by, str):
            raise InputError(f"`by` is a displacement [x, y, z]; to walk to {by!r:.60}, use `to`")
        self.by = None if by is None else target_of(by)
        if model not in MODELS:
            raise InputError(unknown("model", model, MODELS))
        if (heading is not None and model != "neural") or (weights and model == "procedural"):
            raise InputError("only the neural model takes a heading, and the procedural no weights")
        most = FASTEST if model == "procedural" else FASTEST_CAPTURED
        speeds = np.array(SLOWEST if speed is None else speed, float)
        for own in speeds.flat:
            if not SLOWEST <= own <= most:
                raise InputError(f"the speed must be from {SLOWEST} to {most} m/s, got {own:g}")
        if distance is not None and not 0 <= distance < LONGEST:
            raise InputError(f"the distance must be 0 m or more, got {distance:g}")
        self.to, self.speed, self.distance = None if to is None else target_of(to), speed, distance
        self.curve = None if path is None else bezier(target_of(path))
        if speeds.ndim and (self.curve is None or len(speeds) != len(self.curve) // POINTS + 1):
            raise InputError("several speeds need a path, and one more than it has curves")
        self.model, self.heading = model, _angle_or_target(heading)
        if model != "procedural":
            self.use(weights)  # type: ignore[attr-defined]
        self.angle = float(facing) if isinstance(facing, int | float) else None
        self.faces = None if facing is None or self.angle is not None else target_of(facing)

    def initialize(self, context: Context) -> None:
        """Check the targets."""
        super().initialize(context)
        for target in (self.to, self.faces, self.by, self.heading):
            if not (target is None or isinstance(target, float)):
                check_target(target, context)
        self._progress = np.zeros(len(context.rig), _PROGRESS)

    def abort(self, instruction: Instruction, rows: Ints) -> None:
        """Remember how far it had come, if a fall has cut it short."""
        own, began, agents = self._progress, self._began[rows], self._agents[rows]
        done = (self.context.scene.time - began) / np.maximum(self._ends[rows] - began, 0.1)
        done = np.where(agents["steered"], agents["next"] / np.maximum(agents["count"], 1), done)
        own["fell"][rows] = self.context.is_down(rows)
        own["share"][rows] += np.clip(done, 0.0, 1.0) * (1.0 - own["share"][rows])

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Plan each avatar's path, and its footsteps along it."""
        goals = place if self.to is None else locate(self.to, state)
        if self.by is not None:
            goals = place + rot.rotate(rot.about(rot.UP, heading), locate(self.by, state))
        own = self._progress[state.rows]
        own["goal"] = np.where(own["fell"][:, None] * (self.by is not None), own["goal"], goals)
        own["share"], own["fell"] = own["share"] * own["fell"], 0
        self._progress[state.rows], builds, plans = own, build_of(self.context.rig), []
        for k, row in enumerate(state.rows):
            if (found := self._way(state.only(state.rows[[k]]), place[k], None)) is None:
                name = self.to if isinstance(self.to, str) else goals[k].round(2).tolist()
                raise InputError(f"no way leads to {name}")
            (way, end), first = found, heading[k]
            if self.heading is not None:
                # It need not turn to face its path, so no time is planned for that.
                first, end = math.atan2(*(way[min(len(way) - 1, 1)] - way[0])[::2]), None
            speeds = self._speeds(len(way), row)
            self.set_route(row, way, speeds, end)
            foot = int(free_foot[k]) if velocity[k].any() else None
            start, time = (velocity[k], foot), state.remaining[k]
            plan = plan_walk(builds[row], way[:, ::2], speeds, (first, end), *start)
            # With a known end time, shorten the path so that it has stopped by then.
            for _ in range(8):
                if plan.duration > time:
                    way = shortened(way, (plan.duration - time + 0.02) * speeds.mean())
                    plan = plan_walk(
                        builds[row], way[:, ::2], speeds[: len(way)], (first, None), *start
                    )
            plans.append(plan)
        return self.set_out_on(state, place, plans)

    def is_outdated(self, row: int, moved: Mask) -> bool:
        """Say whether one of some objects is the target or in the way, or a taken goal is free."""
        scene = self.context.scene
        if isinstance(self.to, str) and self.to in np.array([*scene.objects])[moved]:
            return True
        rest, goal = self.rest_of_route(row)[:, :3], self._progress["goal"][row]
        if not (isinstance(self.to, str) or self.curve is not None or self.distance):
            goal, every = np.array([[goal[0], rest[-1, 1], goal[2]]]), np.ones_like(moved)
            if (
                math.dist(rest[-1], goal[0]) > _SHORT
                and not self._blocks(row, goal, every, 1.0).any()
            ):
                return True
        return bool(moved.any() and self._blocks(row, resampled(rest), moved).any())

    def reroute(self, state: State, start: Floats, people: Floats | None) -> bool:
        """Plan one avatar's way anew. A given path is rejoined behind what blocks it."""
        (row,) = state.rows
        if self.curve is None:
            if isinstance(self.to, str):
                self._progress["goal"][row] = locate(self.to, state)[0]
            if found := self._way(state, start, people):
                self.set_route(row, found[0], self._speeds(len(found[0]), row), found[1])
            return found is not None
        rest, facing = self.rest_of_route(row), self._agents["facing"][row]
        taken = self._blocks(row, rest[:, :3], np.ones(len(self._known[row]), bool))
        for x, z, radius in () if people is None else people:
            taken |= np.hypot(rest[:, 0] - x, rest[:, 2] - z) < 2.0 * radius
        # The first stretch that is blocked ends where the path is free again.
        blocked = np.flatnonzero(taken & (np.cumsum(taken > np.append(False, taken[:-1])) == 1))
        ahead = np.searchsorted(-rest[:, 4], _REJOIN - rest[blocked.max(initial=0), 4])
        rest = rest[min(ahead, len(rest) - 1) :]
        if (detour := self._route(row, start, people, False, rest[0, :3])) is not None:
            speeds = np.append(np.full(len(detour) - 1, rest[0, 3]), rest[:, 3])
            self.set_route(row, np.vstack([detour, rest[1:, :3]]), speeds, facing)
        return detour is not None

    def _blocks(self, row: int, points: Floats, objects: Mask, share: float = 0.8) -> Mask:
        """Return (N,) where some objects leave too little room over (N, 3) points."""
        scene, stature = self.context.scene, self.context.rig.stature[row]
        room = share * ROOM * stature
        heights = np.arange(KERB + room, stature, 0.5 * room)[:, None] * rot.UP
        gaps = scene.gaps(points[:, None] + heights, np.full(len(points), self.context.worlds[row]))
        objects = objects & (scene.solids["holder"][self.context.worlds[row]] == 0)
        return np.asarray((gaps[..., objects] < room).any(axis=(1, 2)))

    def _speeds(self, count: int, row: int) -> Floats:
        """Return the speed at each point of a path, aligned with the curve at its end."""
        usual = usual_speed(build_of(self.context.rig)["leg"][row])
        given = np.ravel(usual if self.speed is None else self.speed).astype(float)
        places = len(given) - 1 - np.arange(count)[::-1] / POINTS
        return np.asarray(np.interp(places, range(len(given)), given))

    def _route(
        self, row: int, start: Floats, people: Floats | None, named: bool, goal: Floats
    ) -> Floats | None:
        context, floor = self.context, self._base_floors[row]
        own = (context.worlds[row], (start, goal), context.rig.stature[row], floor, named, people)
        # What moves is avoided when it comes.
        return plan_route(
            at_rest(context.scene) if self._agents["alert"][row] else context.scene, *own
        )

    def _way(
        self, state: State, start: Floats, people: Floats | None
    ) -> tuple[Floats, float | None] | None:
        """Return one avatar's (N, 3) waypoints and its last heading, or None if there is no way."""
        (row,), end = state.rows, None
        goal, share = self._progress["goal"][row].copy(), self._progress["share"][row]
        route = partial(self._route, row, start, people, isinstance(self.to, str))
        if self.curve is not None:
            way = np.vstack([start[::2], rest_of(self.curve, start[::2], share)])
            way = np.insert(way, 1, start[1], axis=1)
        elif isinstance(self.to, str):
            if (found := way_to(state, self.to, start, goal, self.distance, route)) is None:
                return None
            way, end = found
        elif (whole := route(goal)) is None:
            return None
        else:
            way = shortened(whole, (self.distance or 0.0) - np.linalg.norm((whole[-1] - goal)[::2]))
        if (length := np.linalg.norm(np.diff(way, axis=0), axis=1).sum()) > LONGEST:
            raise InputError(f"a walk of {length:,.0f} m; the limit is {LONGEST:,.0f} m")
        if self.faces is not None:
            end = math.atan2(*(locate(self.faces, state)[0] - way[-1])[::2])
        return way, end if self.angle is None else self.angle


class LearnedWalk(PlanTracking, Walk):
    """The `Walk` subclass for the models "neural" and "blend". It follows the same root.

    Those gaits know only level ground, so the procedural one takes any other walk.
    """

    def plan(
        self, state: State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        """Plan each avatar's path, and start its gait."""
        self.set_out(state, place, heading, velocity, free_foot)
        return Walk.plan(self, state, place, heading, velocity, free_foot)

    def follow(self, state: State, floors: Floats, plans: list[FootstepPlan]) -> Floats:
        """Start the footstep plans, and have the gaits track their roots."""
        super().follow(state, floors, plans)
        return self.track(state, plans)

    def navigate(self, state: State) -> tuple[list[Event], Mask | bool]:
        """Steer the roots. A gait may stop once its root has arrived."""
        found, rows = super().navigate(state), state.rows
        if (
            rows := rows[(self._agents["steered"][rows] > 0) & (self._walkers["uneven"][rows] == 0)]
        ).size:
            there = self._walkers["left"][rows] == 0.0
            self._due[rows] = np.where(there, np.minimum(self._due[rows], state.time), math.inf)
            self._ends[rows] = self._due[rows] + LATEST
        return found

    def postures(self, rows: Ints, time: float) -> Records:
        """Return the (R,) POSTURE records at a time [s]."""
        if not (uneven := self._walkers["uneven"][rows] > 0).any():
            return super().postures(rows, time)
        postures = Walk.postures(self, rows, time)
        postures[~uneven] = super().postures(rows[~uneven], time)
        return postures

    def roots_at(self, rows: Ints, times: Floats) -> Floats:
        """Sample the plan, or extrapolate a root that is steered."""
        roots = super().roots_at(rows, times)
        if (steered := self._agents["steered"][rows] > 0).any():
            own, later = self._walkers[rows], np.maximum(times - self._walkers["time"][rows], 0.0)
            ways = (0.5 * (own["velocity"] + own["command"]))[:, ::2] * later[..., None]
            heading = own["heading"] + rot.wrapped(own["facing"] - own["heading"]) * np.minimum(
                2 * later, 1.0
            )
            now = np.concatenate([own["place"][:, ::2] + ways, heading[..., None]], axis=-1)
            roots[..., steered, :] = now[..., steered, :]
        return roots


def _angle_or_target(value: float | str | ArrayLike | None) -> float | str | Floats | None:
    if isinstance(value, int | float):
        return float(value)
    return None if value is None else target_of(value)
