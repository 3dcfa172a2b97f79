"""Simulates a clip under stimuli, and bakes the result at the clip's own frame rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cosim import Character, Clip, Pose
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.masks import mask
from cosim.body.treadmill import ground_velocity
from cosim.dynamics.interface import Dynamics, dynamics_of
from cosim.errors import InputError, RunError
from dacs.analyzers.brain import Brain
from dacs.anatomy import registry
from dacs.anatomy.registry import Family
from dacs.anatomy.standard import standard_body
from dacs.circuit.wiring import Latency
from dacs.families.balance.effector import BalanceEffector
from dacs.families.pain import VARIATION
from dacs.jobs.resume import play_resuming
from dacs.jobs.throws import Throw
from dacs.jobs.timing import Direction, directed, shown_at
from dacs.mmus.directives import Pin
from dacs.simulation.falls import Fall, falls_in
from dacs.simulation.play import play
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import MAX_FRAMES, MAX_JOINT_FRAMES, Avatar, PlanStep, Scenario
from dacs.stimuli import Heat, Stimulus

LEAST_RATE = 100
RECOVERY, STAGGER = 3.5, 12.0
"""The recovery time after a withdrawal, and after the steps that follow a push [s]."""
PAIN = 14.0
"""The longest time for which pain shows [s]."""
_LATEST_ONSET = 0.25  # [s]


@dataclass(frozen=True, kw_only=True)
class Options:
    """How a clip is played, and how its body reacts.

    Attributes:
        loop: How many times to play the clip, each continuing from where the last ended.
        extend: Hold the last frame until the body has recovered.
        reflexes: The enabled reflex families, or None for the default ones.
        placement: Where the nodes run.
        exaggerate: A factor on the reactions' size.
        latency: A change to their delays.
        pins: Sites that are pinned to the clip's motion. On a physical body, a hand such as
            "left_hand:body" is pinned relative to the chest.
        root_motion: After a stagger the body will "rejoin" the clip's path, or stay "free" of it.
        dynamics: "kinematic" or "physical".
        stay_down: Leave a fallen body lying. Otherwise it gets up, and the clip resumes.
        snap: From 0 for a reaction's physical timing, to 1 for a peak within two frames.
        recovery: How long a reaction lasts from its stimulus [s].
        only: The parts of the body that show it, such as "upper_body".
        hit_set: Keep only the frames from the first stimulus to the end of the reaction.
        acting: Add the behaviour that outlasts a reflex, and let left and right differ.
        seed: Chooses among the variants of that acting.
    """

    loop: int = 1
    extend: bool = False
    reflexes: Sequence[str] | None = None
    placement: str = "inline"
    exaggerate: float = 1.0
    latency: Latency | None = None
    pins: Sequence[str] = ()
    root_motion: str = "rejoin"
    dynamics: str = "kinematic"
    stay_down: bool = False
    snap: float = 0.0
    recovery: float | None = None
    only: Sequence[str] = ()
    hit_set: bool = False
    acting: bool = False
    seed: int = 0

    @property
    def direction(self) -> Direction:
        """The changes to a reaction's timing and extent."""
        return Direction(self.snap, self.recovery, self.only)


class Baked(NamedTuple):
    """A clip with its reactions.

    Attributes:
        result: The simulation.
        frames: Its motion at the file's rate.
        base: The same frames without the reactions.
        cut_off: Whether they end before the body has recovered.
        start: The simulation's time in the first of them [s].
    """

    result: RunResult
    frames: Pose
    base: Pose
    cut_off: bool
    start: float


def bake(character: Character, stimuli: Sequence[Stimulus], options: Options) -> Baked:
    """Play a character's own clip under some stimuli."""
    for touch in stimuli:
        check_time(touch.start or 0.0, character, options.loop)
    given = _given(character, options.loop)
    mask(character.rig, *options.only)  # refuse an unknown part before simulating
    motion, velocity = _with_root_motion(character, given)
    scenario = _scenario(character, motion, stimuli, options)
    result, times = _play(scenario, motion, len(stimuli))
    if result.errors:
        raise RunError(result.errors[0].details["message"])
    stride, falls = round(scenario.rate / motion.fps), falls_in(result.events)
    if options.direction:
        result = _direct(result, motion, stimuli, options.direction)
    frames = result.takes["clip"].motion[::stride].copy()
    if options.direction and not (options.extend or options.hit_set or character.is_pose):
        frames, times = frames[: len(given)], times[: (len(given) - 1) * stride + 1]
    shown = np.minimum(np.round(times[::stride] * motion.fps).astype(int), len(given) - 1)
    frames.translations[:, 0] -= np.outer(np.minimum(times[::stride], motion.duration), velocity)
    frames.data[: int(character.calibration)] = given.data[0]
    kept, moves = _extent(frames, given[shown], falls, motion.fps)
    first = 0
    if options.hit_set:
        first = _beginning(frames, given[shown], stimuli, motion.fps)
    kept = max(
        kept, first + 2 if options.hit_set else int(np.searchsorted(shown, len(given) - 1)) + 1
    )
    kept = kept if stimuli or len(character.frames) else 0
    felt = max((e.time or 0.0 for e in result.events if e.type == "stimulus"), default=-math.inf)
    unfinished = moves or felt > result.scenario.duration - _LATEST_ONSET
    # Idle motion such as breathing never ends, so it does not count as cut off.
    cut_off = bool(
        stimuli and unfinished and not {*(options.reflexes or ())} & {*registry.ambient()}
    )
    return Baked(result, frames[first:kept], given[shown[first:kept]], cut_off, first / motion.fps)


def check_time(time: float, character: Character, loop: int) -> None:
    """Raise an InputError if a time [s] is outside a clip. A pose has no end."""
    last = _count(character, loop) - 1
    end = last / character.bvh.fps
    if character.is_pose and time < 0:
        raise InputError("the time must be 0s or later")
    if not character.is_pose and not 0 <= time <= end + 1e-9:
        valid = f"0s to {math.floor(end * 1000) / 1000:g}s (0f to {last}f)"
        hint = "; --loop N makes it longer" if time > 0 else ""
        raise InputError(f"{time:g} s is outside the clip, which runs from {valid}{hint}")


def _play(scenario: Scenario, motion: Clip, stimuli: int) -> tuple[RunResult, Floats]:
    """Return the run, and the clip's own time in each of its frames [s]."""
    avatar = scenario.avatars["clip"]
    if avatar.is_physical and avatar.gets_up:
        return play_resuming(scenario, motion, stimuli)
    times = np.arange(scenario.frames) / scenario.rate
    return play(scenario, lambda frame: motion.sample(times[[frame]])), times


def _direct(
    result: RunResult, clip: Clip, stimuli: Sequence[Stimulus], direction: Direction
) -> RunResult:
    """Change a run's motion in place, and return it with its events at their new times."""
    if falls_in(result.events):
        cause = "the body falls, and --snap, --recovery and --only cannot direct a fall"
        raise InputError(f"{cause}. Give a weaker stimulus, or --dynamics kinematic")
    take, starts = result.takes["clip"], [own.start or 0.0 for own in stimuli]
    simulated = Clip(clip.rig, take.motion, take.rate)
    frames, warps = directed(simulated, clip.sample(take.times), starts, direction, clip.fps)
    take.motion.data[:] = frames.data
    events = (replace(own, time=shown_at(own.time or 0.0, warps)) for own in result.events)
    return replace(result, events=sorted(events, key=lambda own: own.time or 0.0))


def _beginning(frames: Pose, base: Pose, stimuli: Sequence[Stimulus], fps: float) -> int:
    """Return the frame of the first stimulus, or the last still one if the body saw it coming."""
    moved = rot.angle_between(frames.rotations, base.rotations).max(axis=1) > 1e-7
    felt = math.floor(min((own.start or 0.0 for own in stimuli), default=0.0) * fps + 1e-6)
    return max(int(np.flatnonzero(moved).min(initial=felt + 1)) - 1, 0)


def _extent(frames: Pose, base: Pose, falls: Sequence[Fall], fps: float) -> tuple[int, bool]:
    """Return how many frames the reactions take, and whether they go on in the last."""
    # The root stays wherever a fall has left it.
    first, turned = int(bool(falls)), rot.angle_between(frames.rotations, base.rotations)
    moved = turned[:, first:].max(axis=1) > 1e-7
    if falls and math.isnan(falls[-1].up) and not math.isnan(falls[-1].rest):
        moved[math.ceil(falls[-1].rest * fps) :] = False  # it stays where it lies
    return int(np.flatnonzero(moved).max(initial=0) + 2), bool(moved[-1])


def _scenario(
    character: Character, motion: Clip, stimuli: Sequence[Stimulus], options: Options
) -> Scenario:
    fps, pins = motion.fps, options.pins
    asked = max(options.recovery or 0.0, PAIN * options.acting)
    extend = options.extend or options.hit_set or options.direction or character.is_pose
    ends = [
        (own.start or 0.0) + own.duration + max(_recovery(own), asked) for own in stimuli if extend
    ]
    count = max(len(motion.frames), math.ceil(min(max(ends, default=0.0), 1e9) * fps) + 1)
    may_step = not any(pin.partition(":")[0].endswith(("foot", "pelvis")) for pin in pins)
    balance = BalanceEffector(options.root_motion, steps=may_step)
    physical, dynamics = bool(dynamics_of(options.dynamics)), None
    families = registry.defaults(Family, physical) if options.reflexes is None else options.reflexes
    families, brain = (
        [*families, *["pain"] * options.acting],
        Brain(variation=VARIATION * options.acting),
    )
    nerves = standard_body(reflexes=families, brain=brain, balance=balance, physical=physical)
    if physical:
        # Without steps to save it, a body flinches and is held upright.
        falls = may_step and balance.family in nerves.families()
        anchors = {site: to or "world" for site, _, to in (pin.partition(":") for pin in pins)}
        dynamics, pins = Dynamics(pins=anchors, falls=falls, exaggerate=options.exaggerate), ()
    elif any(":" in pin for pin in pins):
        raise InputError("only a physical body has pins with an anchor, such as 'left_hand:body'")
    avatar = Avatar(
        character,
        nerves=nerves,
        dynamics=dynamics or "kinematic",
        exaggerate=options.exaggerate,
        latency=options.latency or Latency(),
        gets_up=not options.stay_down,
    )
    throws = [touch for touch in stimuli if isinstance(touch, Throw)]
    return Scenario(
        name="clip",
        avatars={"clip": avatar},
        duration=(count - 1) / fps,
        rate=fps * math.ceil(LEAST_RATE / fps - 1e-9),
        scene={f"ball{number}": own.ball(motion) for number, own in enumerate(throws, start=1)},
        stimuli=[touch for touch in stimuli if touch not in throws],
        plan={f"pin{number}": PlanStep(partial(Pin, site)) for number, site in enumerate(pins)},
        placement=options.placement,
        seed=options.seed,
    )


def _count(character: Character, loop: int) -> int:
    """Return the number of frames in `loop` repetitions, or raise if it exceeds the limit."""
    lap, joints = len(character.frames) - character.calibration, character.frames.data.shape[1]
    most = max(min(MAX_FRAMES, MAX_JOINT_FRAMES // joints) // max(lap, 1), 1)
    if not 1 <= loop <= most:
        raise InputError(f"--loop must be from 1 to {most:,} for this clip, got {loop}")
    period = lap if character.is_pose or loop == 1 else character.clip().period
    return len(character.frames) + period * (loop - 1)


def _given(character: Character, loop: int) -> Pose:
    """Return the file's frames, repeated `loop` times."""
    _count(character, loop)  # check the limit before allocating
    if not len(character.frames):
        return character.rig.stance
    if character.is_pose or loop == 1:
        return character.frames
    laps = character.clip().looped(loop).frames
    return Pose(np.concatenate([character.frames.data[: int(character.calibration)], laps.data]))


def _recovery(touch: Stimulus) -> float:
    return RECOVERY if isinstance(touch, Heat) else STAGGER


def _with_root_motion(character: Character, given: Pose) -> tuple[Clip, Floats]:
    """Return the clip to simulate, and the velocity that is added to an in-place walk [m/s]."""
    frames, fps = given.copy(), character.bvh.fps
    if character.calibration:
        frames.data[0] = given.data[1]
    velocity = np.zeros(3) if character.is_pose else ground_velocity(character.clip())
    frames.translations[:, 0] += np.outer(np.arange(len(frames)) / fps, velocity)
    return Clip(character.rig, frames, fps), velocity
