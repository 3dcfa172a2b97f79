"""What a motion is aimed at: a point, an object, an avatar, or a part of the body itself."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats
from cosim.body.pose import WorldPose
from cosim.body.rig import SEGMENTS, SITES, Rig
from cosim.core.context import Context
from cosim.core.mmu import State
from cosim.errors import InputError, unknown

Target: TypeAlias = "str | Floats"
"""A name, or (3,) or (A, 3) points in the world [m]. It is plain data, fit for a checkpoint."""
HAZARD = "hazard"
"""The name of the hot object that is nearest to a hand."""
_HEAD = SEGMENTS.index("head")


def target_of(given: "str | ArrayLike") -> Target:
    """Check a target's form."""
    if isinstance(given, str):
        return given
    try:
        points = np.array(given, dtype=float)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.ndim not in (1, 2) or points.shape[-1] != 3 or not np.abs(points).max() < 1e6:
        raise InputError(f"a target is a name or [x, y, z] within 1,000 km, not {given!r:.60}")
    return points


def own_names(rig: Rig) -> list[str]:
    """Return the names that mean something in any scene."""
    return [HAZARD, *SITES, *rig.roles]


def check_target(target: Target, context: Context) -> None:
    """Raise unless a target can be found in this run."""
    scene, size = context.scene, len(context.rig)
    if isinstance(target, str):
        known = [*scene.objects, *context.names, *scene.marks, *own_names(context.rig)]
        if target not in known:
            raise InputError(unknown("target", target, known))
    elif target.shape not in ((3,), (1, 3), (size, 3)):
        raise InputError(f"{size} avatars need one target or {size}, not {len(target)}")


def locate(target: Target, state: State) -> Floats:
    """Return (R, 3) where a target was in the last frame. An avatar is where its head is."""
    context, rows = state.frame_context.context, state.rows
    rig, scene = context.rig, context.scene
    if not isinstance(target, str):
        return np.broadcast_to(target, (len(rig), 3))[rows]
    if target in scene.objects:
        return np.asarray(scene[target]["transform"][context.worlds[rows], 4:])
    world = state.frame_context.initial_world
    if target in context.names:
        return np.tile(heads(rig, world)[context.names.index(target)], (len(rows), 1))
    if target in scene.marks:
        return np.tile(scene.marks[target](), (len(rows), 1))
    if target == HAZARD:
        return _hazard(state)
    places = rig.locate(target, world) if target in SITES else world.positions[:, rig.joint(target)]
    return places[rows]


def heads(rig: Rig, world: WorldPose) -> Floats:
    """Return (A, 3) the middle of each head."""
    head = rig.segments[:, _HEAD]
    return world.locate(head["joint"][0], (head["start"] + head["end"]) / 2)


def _hazard(state: State) -> Floats:
    """Return the hot object nearest to a hand, or without one the midpoint of the hands."""
    context = state.frame_context.context
    hands = np.stack([locate(f"{side}_hand", state) for side in ("left", "right")], axis=1)
    solids = context.scene.solids[context.worlds[state.rows]]
    places = np.concatenate([hands.mean(axis=1, keepdims=True), solids["transform"][..., 4:]], 1)
    gaps = np.linalg.norm(places[:, 1:, None] - hands[:, None], axis=-1).min(axis=2)
    gaps = np.where(context.scene.is_hot(solids, state.time), gaps - solids["bound"], np.inf)
    nearest = np.column_stack([np.full(len(gaps), 1e9), gaps]).argmin(axis=1)
    return np.asarray(places[np.arange(len(places)), nearest])
