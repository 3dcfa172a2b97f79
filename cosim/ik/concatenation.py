"""Concatenates clips, with an inertialized transition at each cut."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import scipy  # its parts are slow to import, and load on first use

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.clip import Clip, ground_frame
from cosim.body.pose import Pose
from cosim.body.rig import SIDES, Rig
from cosim.errors import InputError
from cosim.ik.inertialization import apply_inertialization, begin_inertialization, check_window
from cosim.ik.retarget import retarget_clip

_SEARCH = 1.5  # how near to the clips' ends a cut is looked for [s]
_AHEAD = 0.15  # a velocity is weighted as the distance that it covers in this time [s]


def concatenate(clips: Sequence[Clip], window: float = 0.3) -> Clip:
    """Concatenate clips into one, on the first clip's rig and at its frame rate.

    Each pair is cut where pose and velocity match best, near the end of one and the start of the
    next. The cut is smoothed by inertialization.

    Args:
        clips: In order. One may come several times.
        window: How long a transition takes [s].
    """
    check_window("a transition", window)
    if not clips or min(own.duration for own in clips) < 3 * window + 0.1:
        raise InputError(f"joining needs clips of at least {3 * window + 0.1:.2g} s each")
    rig, fps = clips[0].rig[0], clips[0].fps
    own = (clip if clip.rig is clips[0].rig else retarget_clip(clip, rig) for clip in clips)
    motions = [clip.sample(np.arange(int(clip.duration * fps + 1e-6) + 1) / fps) for clip in own]
    cuts = [0]
    for first, second in pairwise(_features(rig, motion, fps) for motion in motions):
        last, early = (max(min(len(own) // 3, round(_SEARCH * fps)), 1) for own in (first, second))
        leave, enter = np.unravel_index(
            scipy.spatial.distance.cdist(first[-last:], second[:early]).argmin(), (last, early)
        )
        cuts += [len(first) - last + int(leave) + 1, int(enter)]
    cuts.append(len(motions[-1]))
    pieces = [motion[cuts[2 * k] : cuts[2 * k + 1]] for k, motion in enumerate(motions)]
    return Clip(rig, chain(rig, pieces, fps, window), fps)


def chain(rig: Rig, pieces: Sequence[Pose], fps: float, window: float) -> Pose:
    """Concatenate motions of one body. Each one's first frame is aligned to the last before it."""
    placed = [pieces[0]]
    for piece in pieces[1:]:
        heading, place = ground_frame(rig, placed[-1][-1:])
        own_heading, own_place = ground_frame(rig, piece[:1])
        turn = rot.about(rot.UP, heading - own_heading)
        placed.append(piece[1:].moved(turn, place - rot.rotate(turn, own_place)))
    whole = Pose(np.concatenate([own.data for own in placed]))
    if (
        len(pieces) > 1
        and (count := min(round(window * fps), *(len(own) - 2 for own in placed))) > 0
    ):
        # Transitions do not overlap, so they are computed in one batch.
        starts, rows = np.cumsum([len(own) for own in placed[:-1]]), np.arange(len(pieces) - 1)
        bodies, old = rig[0 * rows], (whole[starts - 2], whole[starts - 1])
        joins = begin_inertialization(
            bodies, old, (whole[starts], whole[starts + 1]), 0.0, 1 / fps, count / fps
        )
        for frame in range(count):
            apply_inertialization(
                bodies, joins, rows, pose := whole[starts + frame], frame / fps, 1 / fps
            )
            whole.data[starts + frame] = pose.data
    return whole


def _features(rig: Rig, motion: Pose, fps: float) -> Floats:
    """Return (F, N) matching features: root-relative positions and velocities of key joints."""
    roles = ["head", *(f"{side}_{part}" for side in SIDES for part in ("ankle", "knee", "wrist"))]
    points = rig.to_world(motion).positions[:, [rig.joint(role) for role in roles]]
    heading, place = ground_frame(rig, motion)
    both = np.concatenate(
        [points - place[:, None], np.gradient(points, axis=0) * fps * _AHEAD], axis=1
    )
    return rot.rotate(rot.about(rot.UP, -heading)[:, None], both).reshape(len(motion), -1)
