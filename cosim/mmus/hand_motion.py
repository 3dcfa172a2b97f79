"""The base class and helpers for reaching, carrying, positioning and releasing."""

from dataclasses import replace

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.clip import ground_frame
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SIDES, STATURE, Rig
from cosim.core.constraints import UNCHECKED, Constraint, is_left_over, is_posture
from cosim.core.context import Context
from cosim.core.events import Event
from cosim.core.mmu import MMU, State
from cosim.core.result import Result
from cosim.core.stored_constraint import FADE
from cosim.errors import InputError
from cosim.ik.grounding import soles
from cosim.scene.paths import ROOM

RANGE = 1.2
"""An adult of 1.75 m begins to reach for what is this near [m], as in Gaisbauer et al."""
TOUCH = 0.005
"""A palm this close to an object is in contact with it [m]."""
LONGEST_WAIT = 10.0
"""A movement aborts when reflexes have paused it for this long in total [s]."""
TOO_FAR = -1
"""The refusal code for out of reach. 0 means feasible, and k + 1 that object k is in the way."""
_WALKING, _TURNING, _AHEAD = 0.15, 0.3, np.cos(np.radians(30))  # [m/s], [rad/s], a cosine
_AMONG = 1.3  # [statures]
_SQUATTING = 0.4  # [s]; an estimate
_ARRIVED, _BLOCKED = 0.5, 0.1  # where it stops for a target; how much sooner it may have to [m]


class HandMotion(MMU):
    """A hand movement with a clock for each avatar, which pauses while a reflex has the arm.

    Args:
        duration: The duration of the movement [s]; by default a natural pace.
    """

    priority, pauses, gradual = 20, True, True

    def __init__(self, duration: float | None = None) -> None:
        if duration is not None and not 0 < duration < np.inf:
            raise InputError(f"a duration must be above 0 s, got {duration:g}")
        self.duration = duration

    def initialize(self, context: Context) -> None:
        """Allocate each avatar's clock."""
        super().initialize(context)
        self._clock, self._span, self._free_at = np.zeros((3, len(context.rig)))
        self._postures = np.zeros((len(context.rig), 3, 3))  # as `posture_at` takes them
        self._refusals = np.zeros(len(context.rig), dtype=int)

    def restore_checkpoint(self, checkpoint: bytes) -> None:
        """Restore the state. The arrays that version 0.1 did not save become 0."""
        known = dict(vars(self))
        super().restore_checkpoint(checkpoint)
        for name in known.keys() - vars(self).keys():
            own = known[name]
            vars(self)[name] = np.zeros_like(own) if isinstance(own, np.ndarray) else own

    def begin(self, state: State, spans: Floats) -> None:
        """Start the clocks for movements that would take (R,) times [s]."""
        self._clock[state.rows] = self._free_at[state.rows] = 0.0
        self._span[state.rows] = np.maximum(self.duration or spans, 1e-6)

    def advance(self, state: State) -> Floats:
        """Advance the clocks, and return (R,) the progress; above 1 after the movement."""
        rows = state.rows
        # The arm needs a moment to come back from a reflex.
        self._free_at[rows[state.interrupted & self.pauses]] = state.time + FADE
        self._clock[rows] += state.dt * (state.time >= self._free_at[rows])
        return np.asarray(self._clock[rows] / self._span[rows])

    def unless_held_up(self, state: State, result: Result) -> Result:
        """Abort the rows of a result that reflexes have paused for too long."""
        waited = state.elapsed - self._clock[state.rows] >= LONGEST_WAIT
        if waited.any() and (waited := waited & state.interrupted).any():
            why = f"it gives up, since reflexes have held it up for {LONGEST_WAIT:g} s"
            result.events = [*result.events, *warnings_for(state, waited, why)]
            result.aborted = waited | result.aborted
        return result

    def unless_refused(self, state: State, result: Result, what: str) -> Result:
        """Abort the rows that planning has refused, before they move. `what` cannot be done."""
        refusals, names = self._refusals[state.rows], list(self.context.scene.objects)
        if (refused := refusals != 0).any():
            for own in np.unique(refusals[refused]).tolist():
                why = "it is out of reach" if own == TOO_FAR else f"{names[own - 1]} is in the way"
                warnings = warnings_for(state, refusals == own, f"{what}: {why}")
                result.events = [*result.events, *warnings]
            result.constraints = [replace(c, where=c.where & ~refused) for c in result.constraints]
            result.release = {k: own & ~refused for k, own in result.releases(len(refused)).items()}
            result.aborted, result.done = refused | result.aborted, ~refused & result.done
        return result

    def squatting(self, rows: Ints) -> Floats:
        """Return (R,) the further time that the change of posture takes [s]."""
        return np.asarray(
            _SQUATTING * np.abs(self._postures[rows, 2, 1] - self._postures[rows, 0, 1])
        )

    def overtime(self, state: State) -> Floats:
        """Return (R,) the time since the movement's end [s]; negative before it."""
        return np.asarray(self._clock[state.rows] - self._span[state.rows])


def frame_of(rig: Rig, world: WorldPose, role: str) -> Floats:
    """Return (A, 7) a role's position and its segment's anatomical frame."""
    return tf.of(rig.facing(world, role), world.positions[:, rig.joint(role)])


def last_world(state: State) -> WorldPose:
    """Return the last frame's final pose in the world."""
    return state.frame_context.initial_world[state.rows]


def approach(state: State, points: Floats) -> tuple[Mask, Floats, Floats]:
    """Return (R,) whether to start reaching, and the time [s] and (R, 3) travel until arrival.

    A moving avatar starts only if it is heading straight for its point.
    """
    rig, size, context = state.rig, state.rig.stature / STATURE, state.frame_context.context
    (earlier, before), (heading, place) = (ground_frame(rig, pose) for pose in state.recent)
    way, speed = (points - place) * (1, 0, 1), np.linalg.norm(place - before, axis=1) / state.dt
    distance, walking = np.linalg.norm(way, axis=1), speed > _WALKING
    turning = np.abs(np.sin(heading - earlier)) / state.dt > _TURNING
    ahead = np.vecdot(rot.unit(way), rot.rotate(rot.about(rot.UP, heading), rot.FORWARD)) > _AHEAD
    left = np.maximum(distance - _ARRIVED * size, 0.0) * walking
    hips = place + rot.unit(way) * left[:, None] + np.outer(0.7 * size, rot.UP)
    gaps = context.scene.gaps(hips[:, None], context.worlds[state.rows])[:, 0]
    blocked = ROOM * rig.stature - np.where(held_by(state)[1], np.inf, gaps).min(1, initial=np.inf)
    left = np.maximum(left - np.maximum(blocked, 0.0), 0.0)
    time = np.minimum(2.2 * left / np.maximum(speed, _WALKING), 2.0)
    ready = (distance <= RANGE * size) & ((ahead & (blocked < _BLOCKED)) | ~(walking | turning))
    return ready, time, rot.unit(way) * left[:, None]


def arrival(state: State, points: Floats, way: Floats) -> Pose:
    """Return the base poses after the (R, 3) travel that `approach` gives, facing (R, 3) points."""
    rig, pose = state.rig, state.recent[1]
    place, ahead = ground_frame(rig, pose)[1], ahead_to(state, points)
    place[:, 1] = floor_under(rig, pose)
    arrived = rig.standing(place + way, np.arctan2(ahead[:, 0], ahead[:, 2]))
    return pose.blend(arrived, way.any(axis=1, keepdims=True))


def among_objects(state: State) -> Mask:
    """Return (R,) where any object is near enough for a hand to strike it."""
    context, hips = state.frame_context.context, state.recent[1].translations[:, :1]
    gaps = context.scene.gaps(hips, context.worlds[state.rows])[:, 0]
    return np.asarray(gaps.min(axis=1, initial=np.inf) < _AMONG * state.rig.stature)


def ahead_to(state: State, points: Floats) -> Floats:
    """Return (R, 3) level directions to points, which turn to the front for those near by."""
    heading, place = ground_frame(state.rig, state.recent[1])
    front = rot.rotate(rot.about(rot.UP, heading), rot.FORWARD)
    return rot.unit((points - place) * (1, 0, 1) + 0.1 * front)


def floor_under(rig: Rig, pose: Pose) -> Floats:
    """Return (A,) the height at which the stance has its soles as low as a pose has [m]."""
    now, rest = (soles(rig, rig.to_world(own))[..., 1].min((1, 2)) for own in (pose, rig.stance))
    return np.asarray(now - rest)


def held_by(state: State) -> tuple[Records, Mask]:
    """Return the (R, O) objects of the rows' worlds, and which of them each row holds."""
    context = state.frame_context.context
    solids = context.scene.solids[context.worlds[state.rows]]
    return solids, solids["holder"] == context.holders[state.rows, None]


def palms_on(state: State, objects: Ints, within: Floats | float = TOUCH) -> Mask:
    """Return (R, 2) whether the left and the right palm lay on each row's object last frame."""
    context, world = state.frame_context.context, last_world(state)
    palms = np.stack([state.rig.locate(f"{side}_hand", world) for side in SIDES], axis=1)
    gaps = context.scene.gaps(palms, context.worlds[state.rows])
    return np.asarray(gaps[np.arange(len(gaps)), :, objects] < np.reshape(within, (-1, 1)))


def engaged(state: State, side: str) -> Mask:
    """Return (R,) where an ended instruction, or this one, has a goal for a wrist."""
    found = np.zeros(len(state.rows), dtype=bool)
    for own in _wrist_goals(state, side):
        found |= np.asarray(own.weight) > 0
    return found


def posture_of(state: State, hands: Mask) -> Floats:
    """Return (R, 3) the postures that earlier movements of (R, 2) hands have left."""
    found = np.zeros((len(state.rows), 3))
    for own in state.constraints:
        if is_posture(own) and (is_left_over(own) or own.source == state.instruction.id):
            assert own.position is not None
            weight = own.weight * hands[:, SIDES.index(own.role.partition("_")[0])]
            found += weight[:, None] * (own.position - found)
    return found


def has_goal(state: State, side: str) -> Mask:
    """Return (R,) where any instruction so far has a goal for a wrist."""
    found = np.zeros(len(state.rows), dtype=bool)
    for own in state.constraints:
        if own.role == f"{side}_wrist":
            found |= np.asarray(own.weight) > 0
    return found


def start_of_reach(state: State, side: str) -> Floats:
    """Return (R, 7) a wrist's start: its current goal, or else its planned transform.

    The goal is preferred because, near the arm's limits, it solves to a different pose than the
    reached transform would. Reflex offsets are left out, since they are added to the new goal too.
    """
    start = frame_of(state.rig, state.rig.to_world(state.constrained), f"{side}_wrist")
    for own in _wrist_goals(state, side):
        if own.position is not None and own.rotation is not None:
            whole = np.reshape(own.weight, (-1, 1)) >= UNCHECKED
            start = np.where(whole, tf.of(own.rotation, own.position), start)
    return start


def _wrist_goals(state: State, side: str) -> list[Constraint]:
    id, wrist = state.instruction.id, state.rig.joint(f"{side}_wrist")
    ours = (own for own in state.constraints if is_left_over(own) or own.source == id)
    return [own for own in ours if not own.local and state.rig.joint(own.role) == wrist]


def warnings_for(state: State, where: Mask, why: str) -> list[Event]:
    """Return a warning event with the message `why` for each selected row."""
    return [Event("warning", row, {"message": why}) for row in state.rows[where].tolist()]
