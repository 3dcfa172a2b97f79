"""Adds reactions to a user's own clip."""

import math
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from cosim import Character, Clip, Pose
from cosim.errors import InputError, InputWarning, RunError, unknown
from cosim.files import replacing
from dacs.anatomy.standard import FAMILIES
from dacs.runtime.stimuli import Touch
from dacs.scenario.result import Result, play
from dacs.scenario.scenario import MAX_FRAMES, MAX_JOINT_FRAMES, Avatar, Scenario

LEAST_RATE = 100
RECOVERY = 3.0
"""A withdrawal is over this long after its stimulus [s]."""


def react(
    clip: Character | str | Path,
    stimuli: Sequence[Touch] = (),
    out: str | Path | None = None,
    *,
    loop: int = 1,
    extend: bool = False,
    reflexes: Sequence[str] = FAMILIES,
    placement: str = "inline",
) -> Result:
    """Let a clip's body react. All that the reflexes do not move keeps its very numbers.

    Args:
        clip: A BVH file. One of at most two frames is a pose, which is held until the body has
            recovered.
        stimuli: The touches, timed from the file's first frame.
        out: The BVH file to write, with the input's skeleton, channels, units and frame rate.
        loop: How many times to play the clip, each going on from where the last ended.
        extend: Hold the last frame until the body has recovered.
        reflexes: The families that may act.
        placement: Where the nodes run.

    Returns:
        The simulation, at 100 frames a second or more. Its one avatar is "clip".
    """
    character = clip if isinstance(clip, Character) else Character.read(clip)
    for family in reflexes:
        if family not in FAMILIES:
            raise InputError(unknown("reflex family", family, FAMILIES))
    fps, given = character.bvh.fps, _given(character, loop)
    for touch in stimuli:
        check_time(touch.start or 0.0, character, loop)
    extend = extend or character.is_pose
    ends = [(touch.start or 0.0) + touch.duration + RECOVERY for touch in stimuli if extend]
    count = max(len(given), math.ceil(min(max(ends, default=0.0), 1e9) * fps) + 1)
    steps = math.ceil(LEAST_RATE / fps - 1e-9)
    scenario = Scenario(
        name="clip",
        avatars={"clip": Avatar(character, reflexes=tuple(dict.fromkeys(reflexes)))},
        duration=(count - 1) / fps,
        rate=fps * steps,
        stimuli=stimuli,
        placement=placement,
    )
    with ExitStack() as stack:
        draft = None if out is None else stack.enter_context(replacing(_checked(out, character)))
        result = _simulate(scenario, character, given)
        frames = result.takes["clip"].motion[::steps].copy()
        recovered = max((e.time or 0.0 for e in result.events if e.type == "recovered"), default=0)
        frames = frames[: max(len(given), math.ceil(recovered * fps - 1e-6) + 1)]
        if character.calibration:
            frames.data[0] = given.data[0]
        if draft is not None:
            character.edited(frames if stimuli or len(character.frames) else frames[:0]).write(
                draft
            )
    _warn_if_cut_off(result)
    return result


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


def _checked(out: str | Path, character: Character) -> Path:
    path = Path(out)
    if path.suffix.lower() != ".bvh":
        raise InputError("the output is BVH, so its name must end in .bvh", path)
    if character.path is not None and path.resolve() == character.path.resolve():
        raise InputError("this is the input; write to another file, so that it is kept", path)
    return path


def _simulate(scenario: Scenario, character: Character, given: Pose) -> Result:
    unsensed = given.copy()
    if character.calibration:
        unsensed.data[0] = given.data[1]
    motion = Clip(character.rig, unsensed, character.bvh.fps)
    result = play(scenario, lambda frame: motion.sample(np.array([frame / scenario.rate])))
    if result.errors:
        raise RunError(result.errors[0].details["message"])
    return result


def _warn_if_cut_off(result: Result) -> None:
    """Each side's last word should be that it has recovered."""
    last = {
        e.details["site"].partition("_")[0]: e.type for e in result.events if "site" in e.details
    }
    if set(last.values()) - {"recovered"}:
        warnings.warn(
            "the clip ends before the body has recovered; "
            "--loop N plays it again, and --extend holds its last frame",
            InputWarning,
            stacklevel=3,
        )
