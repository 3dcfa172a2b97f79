"""Reports the rig, unit and axes that dacs detects in a character file."""

from pathlib import Path
from typing import Any

from cosim import Character, RigHints
from cosim.arrays import Floats
from cosim.body.axes import hinges_of
from cosim.body.rig import SITES


def inspect(
    file: str | Path, hints: RigHints | None = None, animation: str | None = None
) -> dict[str, Any]:
    """Describe a character's file in plain values, as `dacs inspect --json` prints them."""
    character = Character.read(file, hints, animation=animation, rest=True)
    rig, names = character.rig, character.rig.skeleton.names
    return {
        "joints": len(names),
        "frames": len(character.frames),
        "fps": character.bvh.fps,
        "metres_per_unit": character.metres_per_unit,
        "up": character.up,
        "stature": round(float(rig.stature[0]), 3),
        "calibration_frame": character.calibration,
        "roles": {role: names[joint] for role, joint in rig.roles.items()},
        "facing": _rounded(character.facing),
        "neutral": character.neutral,
        "hinges": {role: _rounded(axis) for role, axis in hinges_of(rig).items()},
        "limits": [names[joint] for joint in character.limits],
        "sites": list(SITES),
        "landmarks": list(character.document.landmarks if character.document else ()),
        "animations": list(character.animations),
    }


def _rounded(axis: Floats) -> list[float]:
    return [round(value, 3) + 0.0 for value in axis.tolist()]
