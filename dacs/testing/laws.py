"""Invariants that reflexes should satisfy. A failure's message gives the size of the error."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from hypothesis import assume

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.arm_limits import measure
from cosim.body.pose import Pose
from cosim.body.rig import ARMS, SIDES, SITES, parent_site
from dacs.anatomy.entity import ControlEntity
from dacs.nodes.node import Effector, PostureEffector
from dacs.simulation.reactions import VISIBLE
from dacs.simulation.simulation import Simulation
from dacs.simulation.take import Take
from dacs.stimuli import ORIGINS, Hit, Stimulus
from dacs.testing import ranges
from dacs.testing.case import Case, Load, Loom, outcome, scenario_of, simulate, together

Law = Callable[[ControlEntity, Case], None]
_EXACT = 1e-9
_OVERDRIVE = 10.0  # how far past a range an effector may ask to go [deg]
_SATURATED = 0.05
_HELD_OUT = (0.18, 0.7, 0.22)


def still_below_threshold(body: ControlEntity, case: Case) -> None:
    """Assert that a stimulus at or below threshold activates no muscle and adds no motion.

    Any force moves a physical body, so hits on one are skipped.
    """
    assume(case.dynamics == "kinematic" or not isinstance(case.touch, Hit))
    threshold = _threshold(body, case.touch)
    never = replace(case, touch=replace(case.touch, start=1e6))
    calm, *takes = simulate(body, never, case.with_value(threshold), case.with_value(threshold / 2))
    for take in takes:
        _require(np.array_equal(take.motion.data, calm.motion.data), "it moved below threshold")
        _require(not any(map(np.any, take.activations.values())), "a muscle pulled below threshold")
    moved = any(calm.offset(site).any() for site in (case.touch.site, *SITES))
    _require(not moved, "it moved with no stimulus at all")


def more_is_never_slower(body: ControlEntity, case: Case) -> None:
    """Assert that, in free space, the site's peak speed does not fall as the stimulus grows.

    The body stands still, and an arm that would hang against it is held out. A leg, the trunk or
    the head may lose 5%, because several reflexes move it at once, and these saturate in turn.
    """
    threshold, is_arm = _threshold(body, case.touch), parent_site(case.touch.site) in ARMS
    case = replace(case, sway=0.0, hand=case.hand or (_HELD_OUT if is_arm else None))
    values = [threshold + share * (case.touch.value - threshold) for share in (0.5, 1.0, 1.5)]
    runs = [(case.with_value(value), 100.0) for value in values]
    takes = _alike(body, runs, _start(case) + 0.5)
    speeds = [float(_steps(take.path(case.touch.site)).max()) * take.rate for take in takes]
    least = np.maximum.accumulate(speeds) * (1.0 if is_arm else 1.0 - _SATURATED)
    _require(np.all(speeds >= least), f"{values} gave the peak speeds {speeds} m/s")


def moves_away(body: ControlEntity, case: Case) -> None:
    """Assert that a withdrawal starts with a component away from the source, where possible.

    Cases that allow no such movement are skipped. An arm cannot move within 45° of the line through
    its shoulder, nor into the body while it hangs. A standing foot can only move up, and the parts
    above it only horizontally.
    """
    case, site = replace(case, sway=0.0), case.touch.site
    # Remove other families that share these sensors, since they move in other directions.
    body = replace(body, children=[own for own in body.children if own.reports or not own.hears])
    (take,) = simulate(body, case, duration=_start(case) + 0.5, rate=240)
    rig, away = take.character.rig, _away(take, case.touch)
    shoulder = rig.to_world(take.motion[:1]).positions[0, rig.joint(f"{case.side}_shoulder")]
    if parent_site(site) in ARMS:
        assume(abs(away @ rot.unit(take.path(site)[0] - shoulder)) < math.cos(math.pi / 4))
        assume(case.hand is not None or away[0] * shoulder[0] >= 0)
    else:
        assume(away[1] > 0.7 if parent_site(site).endswith("foot") else abs(away[1]) < 0.5)
    moved = take.offset(site)
    distance = np.linalg.norm(moved, axis=1)
    _require(distance.max() > 0, "it did not move")
    first = moved[np.argmax(distance >= min(VISIBLE, distance.max() / 2))]
    _require(first @ away > 0, f"it first moved by {first} m, and the way out is {away}")


def mirrors(body: ControlEntity, case: Case) -> None:
    """Assert that a mirrored stimulus off the midline gives the mirrored motion."""
    origin = case.touch.origin
    assume(not case.on_midline or (isinstance(origin, tuple) and abs(origin[0]) > 0.1))
    assume(
        case.touch.site in SITES
        or case.mirrored().touch.site in [own.name for own in body.added_sites()]
    )
    take, other = simulate(body, case, case.mirrored())
    for part in ("shoulder", "upper_arm", "forearm", "hand", "thigh", "foot"):
        for side, opposite in (SIDES, SIDES[::-1]):
            image = other.path(f"{opposite}_{part}") * (-1, 1, 1)
            gap = np.abs(take.path(f"{side}_{part}") - image).max()
            _require(gap < 1e-5, f"{side}_{part} is {gap:.2g} m from its mirror image")


def stays_whole(body: ControlEntity, case: Case) -> None:
    """Assert that there is no NaN, bones keep their lengths, and joints stay within range.

    The solver enforces joint limits, so the effectors' unclamped offsets are checked too.
    """
    take, calm = simulate(body, case, case.with_value(0.0), duration=_start(case) + 3.2, rate=60)
    rig, motion = take.character.rig, take.motion
    _require(bool(np.isfinite(motion.data).all()), "the motion holds NaN")
    length = np.abs(np.linalg.norm(motion.rotations, axis=-1) - 1).max()
    stretch = np.abs(motion.translations - calm.motion.translations)[:, 1:].max()
    _require(
        max(length, stretch) < _EXACT, f"a bone's length changed by {max(length, stretch):.2g}"
    )
    for side in SIDES:
        excess, given = (measure(rig.arm(side), rig.to_world(t.motion))[1] for t in (take, calm))
        past = np.degrees((excess - np.maximum(given, 0)).max())
        _require(past < 0.1, f"a joint of the {side} arm went {past:.2f}° past its range")
    planned = ranges.excess(rig, calm.motion)
    for joint, excess in ranges.excess(rig, motion).items():
        past = np.degrees((excess - np.maximum(planned[joint], 0)).max())
        _require(past < 0.1, f"the {joint} went {past:.2f}° past its range")
    planned = ranges.whole_excess(rig, calm.motion)
    for joint, excess in ranges.whole_excess(rig, _asked(body, case, calm)).items():
        past = np.degrees((excess - np.maximum(planned[joint], 0)).max())
        _require(past < _OVERDRIVE, f"unchecked, the {joint} went {past:.0f}° past its range")


def frame_rates_agree(body: ControlEntity, case: Case) -> None:
    """Assert that the motion at 60 and at 240 frames per second agrees within 5 mm.

    The tolerance grows to one 60 Hz frame of travel where timing is only known to a frame: if the
    body sways, the stimulus starts between frames, or it is not on an arm. Sight is sampled once
    per frame, and the legs get each other's signals and the ground contact one frame later.
    """
    if isinstance(touch := case.touch, Loom):
        # Object positions are sampled per frame, so align start and stop with both rates.
        start, lasts = (math.ceil(60 * own) / 60 for own in (_start(case), touch.duration))
        case = replace(case, touch=replace(touch, start=start, duration=lasts))
    duration, start = math.ceil(_start(case) + 3.0), _start(case)
    slow, fast = _alike(body, [(case, 60.0), (case, 240.0)], duration)
    steady = not case.sway and abs(start * 60 - round(start * 60)) < _EXACT
    steady &= parent_site(case.touch.site) in ARMS
    for site in (case.touch.site, f"{case.side}_hand"):
        path = slow.path(site)
        gap = np.linalg.norm(path - fast.path(site)[::4], axis=1).max()
        allowed = VISIBLE if steady else max(VISIBLE, _steps(path).max())
        _require(gap <= allowed, f"{site} differs by {1000 * gap:.1f} mm")


def alone_as_in_a_batch(body: ControlEntity, case: Case) -> None:
    """Assert that other avatars in the batch do not affect the motion."""
    other = replace(case, touch=replace(case.touch, site=parent_site(case.touch.site))).mirrored()
    others = (replace(other, stature=1.6), case.with_value(1.2 * case.touch.value))
    # A case with an object must come first to stand at the origin.
    row = 0 if isinstance(case.touch, Loom | Load) else 1
    alone = simulate(body, case)[0]
    among = together(body, [*others[:row], case, *others[row:]])[row]
    gap = np.abs(alone.motion.data - among.motion.data).max()
    _require(gap == 0, f"in a batch the motion differs by {gap:.2g}")


def checkpoint_continues(body: ControlEntity, case: Case) -> None:
    """Assert that a checkpoint, taken during nerve conduction or later, continues identically."""
    scenario = scenario_of(body, [case], duration=1.0)
    for delay in (0.02, 0.2):
        with Simulation(scenario) as first, Simulation(scenario) as second:
            while first.time < _start(case) + delay:
                first.step()
            second.restore_checkpoint(first.create_checkpoint())
            for _ in range(40):
                same = first.step() == second.step()
                same &= np.array_equal(first.pose().data, second.pose().data)
                _require(same, f"the restored run differs at {first.time:g} s")


LAWS: tuple[Law, ...] = (
    still_below_threshold,
    more_is_never_slower,
    moves_away,
    mirrors,
    stays_whole,
    frame_rates_agree,
    alone_as_in_a_batch,
    checkpoint_continues,
)


def _alike(body: ControlEntity, runs: list[tuple[Case, float]], duration: float) -> list[Take]:
    """Run cases, each at a rate. A duck is not compared with a block."""
    results = [outcome(body, [case], duration, rate) for case, rate in runs]
    if isinstance(runs[0][0].touch, Loom):
        told = ([e.type for e in own.events if "node" in e.details] for own in results)
        assume(len({tuple(types[:1]) for types in told}) == 1)
    return [result.takes["a0"] for result in results]


def _asked(body: ControlEntity, case: Case, calm: Take) -> Pose:
    """Return the unstimulated motion with the effectors' unclamped rotations for a case."""
    motion, rig = calm.motion.copy(), calm.character.rig
    with Simulation(scenario_of(body, [case], calm.times[-1], calm.rate)) as simulation:
        if (system := simulation.batches[0].system) is None:
            return motion
        turning = [
            ([rig.joint(role) for role in cell.node.roles], system.buffer.outputs[cell.name][0])
            for cell in system.cells
            if isinstance(cell.node, Effector) and not isinstance(cell.node, PostureEffector)
        ]
        for frame in motion.rotations:
            simulation.step()
            for joints, motor in turning:
                if motor["claim"]:
                    frame[joints] = rot.multiply(frame[joints], motor["turns"])
    return motion


def _require(holds: bool | np.bool_, message: str) -> None:
    if not holds:
        raise AssertionError(message)


def _start(case: Case) -> float:
    return case.touch.start or 0.0


def _steps(path: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.diff(path, axis=0), axis=1))


def _threshold(body: ControlEntity, touch: Stimulus) -> float:
    """Return the threshold of a stimulus's sense at its site, or else in that sense's organ."""
    sensors = [own for own in body.named_sensors().values() if own.sense == touch.sense]
    return min(own.threshold for own in [s for s in sensors if s.site == touch.site] or sensors)


def _away(take: Take, touch: Stimulus) -> Floats:
    if touch.origin is not None:
        return -rot.unit(ORIGINS[touch.origin] if isinstance(touch.origin, str) else touch.origin)
    rig = take.character.rig
    site = rig.site(touch.site)[0]
    turned = rig.to_world(take.motion[:1]).rotations[0, site["segment"]["joint"]]
    return -rot.rotate(turned, site["normal"])
