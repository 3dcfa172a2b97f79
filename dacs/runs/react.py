"""Adds reactions to a user's own clip."""

import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cosim import Character, Clip, Pose
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.treadmill import ground_velocity
from cosim.errors import InputError, InputWarning, RunError
from cosim.files import replacing
from cosim.formats.bvh import Bvh
from dacs.anatomy.standard import PROTECTIVE, standard_body
from dacs.effectors.balance import BalanceEffector
from dacs.mmus.directives import Pin
from dacs.runs.export import check_target, write_motions
from dacs.runs.markers import markers_of, write_markers
from dacs.runs.throws import Throw
from dacs.runtime.stimuli import Heat, Touch
from dacs.runtime.wiring import Latency
from dacs.scenario.play import play
from dacs.scenario.result import Result
from dacs.scenario.scenario import MAX_FRAMES, MAX_JOINT_FRAMES, Avatar, Scenario, Step

LEAST_RATE = 100
RECOVERY, STAGGER = 3.5, 12.0
"""A withdrawal is over this long after its stimulus, and the steps back from a push [s]."""
_LATEST_ONSET = 0.25  # [s]


def react(
    clip: Character | str | Path,
    stimuli: Sequence[Touch] = (),
    out: str | Path | None = None,
    *,
    loop: int = 1,
    extend: bool = False,
    reflexes: Sequence[str] = PROTECTIVE,
    placement: str = "inline",
    exaggerate: float = 1.0,
    latency: Latency | None = None,
    pins: Sequence[str] = (),
    additive: bool = False,
    root_motion: str = "rejoin",
    markers: str | Path | None = None,
) -> Result:
    """Let a clip's body react. All that the reflexes do not move keeps its very numbers.

    Args:
        clip: A character's file. One of at most two frames is a pose, held until the body has
            recovered. One that walks in place is simulated as if it went along.
        stimuli: The touches, sounds and throws, timed from the file's first frame.
        out: The file to write, with the input's skeleton, channels, units and frame rate. In the
            input's own format, it is the input with one more animation.
        loop: How many times to play the clip, each going on from where the last ended.
        extend: Hold the last frame until the body has recovered.
        reflexes: The families that may act.
        placement: Where the nodes run.
        exaggerate: A factor on the reactions' size.
        latency: A change to their delays.
        pins: Sites that keep to the clip.
        additive: Write only the offsets: each joint's turn and shift from the clip.
        root_motion: After a stagger the body will "rejoin" the clip's path, or stay "free" of it.
        markers: A CSV file to write the events to, by the output's frames.

    Returns:
        The simulation, at 100 frames a second or more. Its one avatar is "clip".
    """
    character = clip if isinstance(clip, Character) else Character.read(clip)
    fps, given = character.bvh.fps, _given(character, loop)
    for touch in stimuli:
        check_time(touch.start or 0.0, character, loop)
    extend = extend or character.is_pose
    ends = [(touch.start or 0.0) + touch.duration + _recovery(touch) for touch in stimuli if extend]
    count = max(len(given), math.ceil(min(max(ends, default=0.0), 1e9) * fps) + 1)
    steps, motion = math.ceil(LEAST_RATE / fps - 1e-9), _sensed(character, given)[0]
    balance = BalanceEffector(
        root_motion, steps=not any(pin.endswith(("foot", "pelvis")) for pin in pins)
    )
    nerves = standard_body(reflexes=reflexes, balance=balance)
    avatar = Avatar(character, nerves=nerves, exaggerate=exaggerate, latency=latency or Latency())
    throws = [touch for touch in stimuli if isinstance(touch, Throw)]
    scenario = Scenario(
        name="clip",
        avatars={"clip": avatar},
        duration=(count - 1) / fps,
        rate=fps * steps,
        scene={f"ball{number}": own.ball(motion) for number, own in enumerate(throws, start=1)},
        stimuli=[touch for touch in stimuli if touch not in throws],
        plan={f"pin{number}": Step(partial(Pin, site)) for number, site in enumerate(pins)},
        placement=placement,
    )
    with ExitStack() as stack:
        draft = None if out is None else stack.enter_context(_draft(out, character, additive))
        listed = markers and stack.enter_context(replacing(_csv(Path(markers))))
        result = play(scenario, lambda frame: motion.sample(np.array([frame / scenario.rate])))
        if result.errors:
            raise RunError(result.errors[0].details["message"])
        bvh, moving = _motion(character, result, loop, additive, bool(stimuli))
        if draft is not None:
            write_motions(draft, character, {_name(character): (bvh, markers_of(result))})
        if listed:
            write_markers(listed, result, fps)
    if stimuli and "spontaneous" not in reflexes:
        _warn_if_cut_off(result, moving)
    return result


def react_each(
    clip: Character | str | Path,
    variants: Mapping[str, Sequence[Touch]],
    out: str | Path,
    *,
    loop: int = 1,
    **options: Any,
) -> dict[str, Result]:
    """Add an animation for each named list of stimuli to glTF or X3D. Options are `react`'s."""
    character = clip if isinstance(clip, Character) else Character.read(clip)
    if Path(out).suffix.lower() == ".bvh":
        raise InputError("several reactions need a glTF or X3D file to hold them", Path(out))
    if options.get("markers"):
        raise InputError("several reactions keep their markers in their own animations")
    results, motions = {}, {}
    with _draft(out, character, options.get("additive", False)) as draft:
        for name, stimuli in variants.items():
            results[name] = result = react(character, stimuli, loop=loop, **options)
            bvh = _motion(character, result, loop, False, bool(stimuli))[0]
            motions[_name(character, name)] = (bvh, markers_of(result))
        write_motions(draft, character, motions)
    return results


def check_time(time: float, character: Character, loop: int) -> None:
    """Refuse a time [s] that is outside a clip. A pose has no end."""
    last = _count(character, loop) - 1
    end = last / character.bvh.fps
    if character.is_pose and time < 0:
        raise InputError("the time must be 0s or later")
    if not character.is_pose and not 0 <= time <= end + 1e-9:
        valid = f"0s to {math.floor(end * 1000) / 1000:g}s (0f to {last}f)"
        hint = "; --loop N makes it longer" if time > 0 else ""
        raise InputError(f"{time:g} s is outside the clip, which runs from {valid}{hint}")


def _count(character: Character, loop: int) -> int:
    lap, joints = len(character.frames) - character.calibration, character.frames.data.shape[1]
    most = max(min(MAX_FRAMES, MAX_JOINT_FRAMES // joints) // max(lap, 1), 1)
    if not 1 <= loop <= most:
        raise InputError(f"--loop must be from 1 to {most:,} for this clip, got {loop}")
    return lap * loop + character.calibration


def _given(character: Character, loop: int) -> Pose:
    """Return the file's frames, and those of further laps."""
    _count(character, loop)
    if not len(character.frames):
        return character.rig.stance
    if character.is_pose or loop == 1:
        return character.frames
    laps = character.clip().looped(loop).frames
    return Pose(np.concatenate([character.frames.data[: int(character.calibration)], laps.data]))


def _draft(out: str | Path, character: Character, additive: bool) -> AbstractContextManager[Path]:
    path = check_target(Path(out), character.path)
    if additive and path.suffix.lower() != ".bvh":
        raise InputError("only a .bvh file can hold the offsets alone", path)
    return replacing(path)


def _name(character: Character, variant: str = "reaction") -> str:
    played = character.document and character.document.animation
    return f"{played}_{variant}" if played else variant


def _csv(path: Path) -> Path:
    if path.suffix.lower() != ".csv":
        raise InputError("the name of a file of markers must end in .csv", path)
    return path


def _motion(
    character: Character, result: Result, loop: int, additive: bool, stimulated: bool
) -> tuple[Bvh, bool]:
    """Return what is to be written, and whether a reaction is still under way at its end."""
    given, steps = _given(character, loop), round(result.scenario.rate / character.bvh.fps)
    frames = result.takes["clip"].motion[::steps].copy()
    shown = np.minimum(range(len(frames)), len(given) - 1)
    frames.translations[:, 0] -= _sensed(character, given)[1][shown]
    frames.data[: int(character.calibration)] = given.data[0]
    moved = rot.angle_between(frames.rotations, given.rotations[shown]).max(axis=1) > 1e-7
    kept = max(len(given), np.flatnonzero(moved).max(initial=0) + 2)
    frames = frames[: kept if stimulated or len(character.frames) else 0]
    if additive:
        return character.offsets(given[shown[: len(frames)]], frames), bool(moved[-1])
    return character.edited(frames), bool(moved[-1])


def _recovery(touch: Touch) -> float:
    return RECOVERY if isinstance(touch, Heat) else STAGGER


def _sensed(character: Character, given: Pose) -> tuple[Clip, Floats]:
    """Return the motion to simulate, and (F, 3) what was added to its root to walk it along."""
    frames, fps = given.copy(), character.bvh.fps
    if character.calibration:
        frames.data[0] = given.data[1]
    velocity = np.zeros(3) if character.is_pose else ground_velocity(character.clip())
    walked = np.outer(np.arange(len(frames)) / fps, velocity)
    frames.translations[:, 0] += walked
    return Clip(character.rig, frames, fps), walked


def _warn_if_cut_off(result: Result, moving: bool) -> None:
    felt = max((e.time or 0.0 for e in result.events if e.type == "stimulus"), default=-math.inf)
    if moving or felt > result.scenario.duration - _LATEST_ONSET:
        warnings.warn(
            "the clip ends before the body has recovered; "
            "--loop N plays it again, and --extend holds its last frame",
            InputWarning,
            stacklevel=3,
        )
