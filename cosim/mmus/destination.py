"""Where a walk stops in front of its target, and what it then faces."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from cosim.arrays import Floats
from cosim.body.pose import Pose
from cosim.body.rig import STATURE
from cosim.core.mmu import State
from cosim.mmus.end_poses import End
from cosim.mmus.pick_planning import grip_for_both_ends
from cosim.mmus.pick_up import PickUp
from cosim.mmus.position import Position
from cosim.mmus.reach import Reach
from cosim.mmus.stances import stances_at
from cosim.scene.paths import shortened

_ELBOWS, _FOREARMS = 0.72, 0.26  # a height just above the elbows, and forearm clearance [statures]
_FROM_OBJECT, _FROM_AVATAR = 0.45, 1.0  # [m]
# Estimates: the straight approach to a stance [statures], and the turn that calls for one [rad].
_ROOM, _OBLIQUE = 0.2, 0.7
_NUDGE, _DETOUR = 0.02, 1.5  # that decides between sides [m]; in straight distances
_CAUTION = 0.012  # for the errors of a walk [m]
_WALKING, _HABIT = 0.12, 0.3  # the costs of a further metre, and of leaving the usual stance

Route = Callable[[Floats], Floats | None]
Search = Callable[[Floats | None], tuple[Floats, float]]


def way_to(
    state: State,
    target: str,
    start: Floats,
    goal: Floats,
    distance: float | None,
    route: Route,
) -> tuple[Floats, float] | None:
    """Return the (N, 3) waypoints to a place in front of a target and the heading there, or None.

    Args:
        state: The frame, for one avatar.
        target: The name of an object or an avatar.
        start: (3,) where the walker is, on the ground [m].
        goal: (3,) where the target is [m].
        distance: How far short of it to stop [m], if the user has said so.
        route: Gives the waypoints on the ground from `start` to a point, or as near as it can.
    """
    context, stature = state.frame_context.context, state.rig.stature[0]
    is_object = target in context.scene.objects
    if (way := _to_nearest_side(route, start, goal)) is None:
        return None
    usual = (_FROM_OBJECT if is_object else _FROM_AVATAR) * stature / STATURE
    gap = usual if distance is None else distance
    way = shortened(way, gap - np.linalg.norm((way[-1] - goal)[::2]))
    if is_object and distance is None:
        # In front of a high shelf, the forearms need room.
        elbows = way[-1] + (0.0, _ELBOWS * stature, 0.0)
        room = context.scene.gaps(elbows[None, None], context.worlds[state.rows]).min()
        way = shortened(way, min(_FOREARMS * stature - room, 0.15))
    heading = math.atan2(*(goal - way[-1])[::2])
    if is_object and distance is None:
        return _for_work(state, target, way, heading, route)
    return way, heading


def _to_nearest_side(route: Route, start: Floats, goal: Floats) -> Floats | None:
    """Of the sides that are equally near to a goal, go to the walker's, unless that is a detour."""
    nudge = _NUDGE * (start - goal) / max(math.dist(start, goal), _NUDGE)
    way = route(goal + nudge)
    if way is None or _length(way) <= _DETOUR * math.dist(start, goal):
        return way
    near = math.dist(way[-1, ::2], goal[::2]) + _NUDGE
    others = (route(goal + sign * np.cross(nudge, (0.0, 1.0, 0.0))) for sign in (1, -1))
    ways = [own for own in others if own is not None and math.dist(own[-1, ::2], goal[::2]) < near]
    return min([way, *(own for own in ways if _length(own) < _length(way) - 1.0)], key=_length)


def _for_work(
    state: State, target: str, way: Floats, heading: float, route: Route
) -> tuple[Floats, float]:
    """Change where a walk ends, if the plan's next work at its target is awkward from there."""
    if (found := _work_at(state, target, state.rig.standing(way[-1], heading))) is None:
        return way, heading
    end, best = found
    rehearsal, work = end.rehearsal, state.frame_context.context.scene[target]
    rehearsal.caution, rehearsal.constraints = _CAUTION, ()
    room = (_ROOM + 0.06 * bool(len(rehearsal.load))) * rehearsal.rig.stature[0]

    def cost(stance: Floats) -> float:
        there = _arriving(route, stance, room)
        return math.inf if there is None else _WALKING * (_length(there) - _length(way))

    stances = stances_at(
        rehearsal, work[state.frame_context.context.worlds[state.rows]], way[0], cost
    )
    usual, fault = best(None)
    fault += end.standing(usual[None])[0]
    if len(stances):
        other, left = best(stances)
        costs = end.measure(np.stack([usual, other]))[1]
        is_better = left < fault or (left == 0 and costs[1] + cost(other) + _HABIT < costs[0])
        if is_better and (there := _arriving(route, other, room)) is not None:
            return there, float(other[2])
    there = _arriving(route, usual, room) if _turns_late(way, heading) else None
    return way if there is None else there, heading


def _work_at(state: State, target: str, arrived: Pose) -> tuple[End, Search] | None:
    """Return the end of the first waiting movement to an object, and the search for its best."""
    for mmu, running in state.cue.find_others(int(state.rows[0])):
        own = mmu.reach if isinstance(mmu, PickUp) else mmu
        if running:
            continue
        if isinstance(own, Position) and own.on == target and (end := own.putting(state, arrived)):
            return end, end.best
        if isinstance(own, Reach) and str(own.target) == target:
            if (taking := own.taking(state, arrived)) is None:
                return None
            return taking, partial(grip_for_both_ends, taking, partial(own.suits, state, taking))
    return None


def _arriving(route: Route, stance: Floats, room: float) -> Floats | None:
    """Return waypoints to a stance (x, z, heading). From the side, they come in straight."""
    place, heading = np.insert(stance[:2], 1, 0.0), stance[2]
    if (way := route(place)) is None or math.dist(way[-1, ::2], stance[:2]) > room:
        return None
    if _turns_late(way, heading):
        before = route(place - room * np.array([math.sin(heading), 0.0, math.cos(heading)]))
        if before is not None and math.dist(before[-1, ::2], stance[:2]) < 1.2 * room:
            way = before
    place[1] = way[-1, 1]
    return np.vstack([way, place]) if math.dist(way[-1], place) > 1e-6 else way


def _turns_late(way: Floats, heading: float) -> bool:
    """Say whether a walk of some steps would have to turn on the spot, beside the furniture."""
    last = way[-1] - shortened(way, 0.3)[-1]
    return _length(way) > 1.0 and math.cos(math.atan2(*last[::2]) - heading) < math.cos(_OBLIQUE)


def _length(way: Floats) -> float:
    return float(np.linalg.norm(np.diff(way, axis=0), axis=1).sum())
