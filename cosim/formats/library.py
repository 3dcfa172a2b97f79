"""Folders of clips."""

import hashlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cosim.body.rig import SIDES
from cosim.errors import InputError, InputWarning
from cosim.formats.character import Character


def find_clips(*folders: str | Path) -> list[Path]:
    """Return the BVH files in some folders and below them."""
    found = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise InputError("there is no such folder", folder)
        paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() == ".bvh" and p.is_file())
        if not paths:
            raise InputError("there is no .bvh file in this folder or below it", folder)
        found += paths
    return list(dict.fromkeys(found))


def read_clips(paths: Iterable[Path], shortest: float = 0.0) -> Iterator[Character]:
    """Read files one by one. Warn and skip any that is invalid or under `shortest` seconds."""
    for path in paths:
        try:
            character = Character.read(path)
            if character.is_pose or character.clip().duration < shortest:
                raise InputError("its motion is too short", path)
        except InputError as error:
            warnings.warn(f"skipping {error}", InputWarning, stacklevel=2)
        else:
            yield character


def check_hold_out(paths: Sequence[Path], patterns: Sequence[str]) -> None:
    """Raise an InputError if a hold-out pattern matches none of the clips."""
    for pattern in patterns:
        if not pattern or not any(path.match(pattern) for path in paths):
            raise InputError(f"no clip matches {pattern!r}, which was to be held out")


def subject_of(character: Character) -> str:
    """Return a hash of the limb bone lengths, which all clips of one person share."""
    rig = character.rig
    bones = [
        rig.joint(f"{side}_{part}")
        for side in SIDES
        for part in ("elbow", "wrist", "knee", "ankle")
    ]
    millimetres = [round(1000 * sum(rig.skeleton.offsets[bone] ** 2) ** 0.5) for bone in bones]
    return hashlib.sha256(str(millimetres).encode()).hexdigest()[:12]
