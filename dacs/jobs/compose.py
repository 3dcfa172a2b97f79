"""Concatenates clip files into one."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cosim
from cosim.errors import InputError
from cosim.files import replacing
from dacs.output.export import check_target, write_motions


def compose(files: Sequence[str | Path], out: str | Path, *, window: float = 0.3) -> None:
    """Concatenate clips on the first one's character, with transitions of `window` seconds."""
    if not (paths := [Path(own) for own in files]):
        raise InputError("composing needs at least one clip")
    with replacing(check_target(Path(out), *paths)) as draft:
        characters = [*map(cache(cosim.Character.read), paths)]
        take = cosim.concatenate([own.clip() for own in characters], window)
        motion = characters[0].animated(take.frames, take.fps)
        write_motions(draft, characters[0], {"composed": (motion, {})})
