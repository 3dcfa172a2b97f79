"""The checkpoint format of a co-simulator, and migration from older versions."""

from typing import Any

import numpy as np

from cosim import wire
from cosim.core.context import Context
from cosim.core.stored_constraint import COVERED
from cosim.errors import InputError

FORMAT = 2
_KEYS = {"frame", "poses", "scene", "plan", "of"}
_ADDED = {"intent", "body"}  # by format 2


def seal(context: Context, saved: dict[str, Any]) -> bytes:
    """Return the bytes of a checkpoint."""
    return wire.seal(FORMAT, saved | {"of": _setting(context)})


def unseal(context: Context, checkpoint: bytes) -> dict[str, Any]:
    """Return a checkpoint's content, or raise if its run was set up differently.

    One of format 1 has no "intent" and no "body".
    """
    saved = wire.unseal(FORMAT, checkpoint, "a co-simulator's checkpoint", oldest=1)
    if not isinstance(saved, dict) or saved.keys() not in (_KEYS, _KEYS | _ADDED):
        raise InputError("not a co-simulator's checkpoint")
    for what, own in _setting(context).items():
        if saved["of"].get(what) != own:
            raise InputError(f"the checkpoint is of another {what}")
    # In format 1 a reflex took a goal's weight away, and the goal would now resume from its offset.
    for _, _, goals, *_ in () if "intent" in saved else saved["plan"]["register"]:
        goals["suspended"] *= COVERED
    return saved


def _setting(context: Context) -> dict[str, object]:
    """Return what a checkpoint must have in common with the run that restores it."""
    bones = np.abs(context.rig.stance.translations).sum(axis=(1, 2))
    return {
        "frame rate": context.rate,
        "body": [*context.rig.skeleton.names, *bones.round(6).tolist()],
        "dynamics or mass": None if context.bodies is None else context.rig.masses.tolist(),
        "set of avatars": [*context.names, *context.worlds.tolist()],
        "scene": [*context.scene.objects, len(context.scene.solids)],
    }
