"""Retargets one character's motion to another."""

from dataclasses import replace
from pathlib import Path

from cosim import Character
from cosim.ik.retarget import retarget_clip


def onto(source: Character, target: Character | str | Path) -> Character:
    """Return the target character with the source's motion retargeted to it, frame for frame."""
    body = target if isinstance(target, Character) else Character.read(target, rest=True)
    frames = retarget_clip(source.clip(), body.rig).frames
    # A calibration frame becomes a copy of the next, so that times stay as they were.
    rows = [0] * source.calibration + list(range(len(frames)))
    bvh = body.animated(frames[rows], source.bvh.fps)
    document = body.document and replace(body.document, animation=None)
    return replace(body, bvh=bvh, frames=body.frames_of(bvh), calibration=False, document=document)
