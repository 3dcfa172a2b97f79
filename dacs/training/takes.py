"""Data augmentation: long training takes made from a few short captures.

Captures are chained at random at similar poses, as in a motion graph, so that a pose does not give
away what comes next. Their strides are then scaled and curved by smooth random amounts.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

import cosim
from cosim.arrays import Floats
from cosim.gait import state as s
from cosim.gait.features import PREVIEW
from cosim.gait.poser import build_of, pose_gait
from cosim.ik.concatenation import chain

AHEAD = round(PREVIEW * s.RATE)
_WINDOW, _SHORTEST, _LONGEST = 0.36, 14, 40  # of a transition [s], and of a piece [states]
_NEIGHBOURS, _FARTHEST, _MOST_PIECES = 24, 3.6, 40


def standing() -> Floats:
    """Return the state of the built-in body's stance."""
    rig = cosim.hanim()
    return np.asarray(s.states_of(rig, rig.stance[[0] * 3])[0])


def poses_of(states: Floats) -> cosim.Pose:
    """Return consecutive states as a motion of the built-in body."""
    rig = cosim.hanim()[np.zeros(len(states), int)]
    builds, roots = build_of(rig), s.roots_of(states)
    roots[:, :2] *= builds["leg"][:, None] / s.LEG
    return pose_gait(rig, s.postures_of(builds, states, roots, np.zeros(len(states))))


def rarity(states: Floats, later: Floats) -> Floats:
    """Return a sampling weight for each state, higher for rarer current and future movement."""
    moves = np.column_stack([states[:, s.MOVE] / (0.7, 0.7, 1.5), (later - states)[:, :2] / 0.8])
    _, kinds, counts = np.unique(np.round(moves), axis=0, return_inverse=True, return_counts=True)
    return np.asarray((counts[kinds] + 0.001 * len(states)) ** -0.5)


def composed(clips: Sequence[Floats], total: int, draw: np.random.Generator) -> Iterator[Floats]:
    """Yield takes chained from pieces of some clips, until they have `total` states."""
    rig, states = cosim.hanim(), np.concatenate(clips)
    poses = cosim.Pose(np.concatenate([poses_of(own).data for own in clips]))
    ends = np.repeat(np.cumsum([len(own) for own in clips]), [len(own) for own in clips])
    entries = np.flatnonzero(ends - np.arange(len(states)) > _SHORTEST)
    weights = rarity(states[entries], states[entries + _SHORTEST])
    tree = KDTree(_match_features(states)[entries])
    while total > 0:
        first, pieces = int(draw.choice(entries, p=weights / weights.sum())), list[cosim.Pose]()
        while len(pieces) < _MOST_PIECES:
            last = min(first + int(draw.integers(_SHORTEST, _LONGEST)), ends[first] - 1)
            pieces.append(poses[first : last + 1])
            query = _match_features(_at_another_speed(states[last], draw)[None])[0]
            gaps, near = tree.query(query, list(range(1, min(_NEIGHBOURS, len(entries)) + 1)))
            chances = weights[near] * (gaps < _FARTHEST) * (ends[entries[near]] != ends[last])
            if not chances.any():
                break
            first = int(entries[draw.choice(near, p=chances / chances.sum())])
        if len(take := chain(rig, pieces, s.RATE, _WINDOW)) > 2 * AHEAD:
            yield s.states_of(rig, take)
        total -= len(take)


def warped(states: Floats, draw: np.random.Generator) -> Floats:
    """Return a take with longer or shorter strides, a little to the side, and more curved."""
    noise = gaussian_filter1d(draw.normal(size=(len(states) + 200, 3)), 0.6 * s.RATE, axis=0)
    stretch, aside, bend = np.tanh(5.0 * noise[100:-100]).T
    speed, stance, own = np.linalg.norm(states[:, :2], axis=1), standing(), states.copy()
    # A brisk walk is not stretched, since the way to go faster is to run.
    shortest = np.interp(speed, (1.0, 2.0), (0.75, 0.25))
    longest = np.interp(speed, (1.2, 1.6, 2.2, 2.8), (0.15, 0.0, 0.0, 0.18))
    factor = (1.0 + stretch * np.where(stretch < 0, shortest, longest))[:, None, None] ** (1, 0, 1)
    offsets = np.column_stack([own[:, 0], 0 * speed, own[:, 1], own[:, s.FEET] - stance[s.FEET]])
    offsets = s.turned(offsets.reshape(-1, 3, 3) * factor, 0.3 * aside / np.maximum(speed / 2, 1.0))
    own[:, :2], own[:, s.FEET] = offsets[:, 0, ::2], offsets[:, 1:].reshape(-1, 6) + stance[s.FEET]
    own[:, 2] += 0.8 * bend * np.minimum(speed, 1.0)
    s.fill_velocities(own)
    return own


def next_feet(states: Floats) -> Floats:
    """Return (F,) 1 where the left foot is the next to lift, -1 the right, and 0 neither soon."""
    lifts = np.diff(states[:, s.CONTACTS] < 0.5, axis=0, prepend=True) & (
        states[:, s.CONTACTS] < 0.5
    )
    frames = np.arange(len(states))[:, None]
    left, right = np.minimum.accumulate(np.where(lifts, frames, np.inf)[::-1])[::-1].T - frames.T
    return np.where(np.minimum(left, right) < s.RATE, np.where(left < right, 1.0, -1.0), 0.0)


def planted(states: Floats) -> Floats:
    """Return a take whose feet are on the floor and have zero velocity during contact."""
    own, free = states.copy(), 1.0 - states[:, s.CONTACTS]
    own[:, s.FEET][:, 1::3] = np.maximum(own[:, s.FEET][:, 1::3], 0.0) * free
    s.fill_velocities(own)
    own[:, s.VELOCITIES][:, :6] *= np.repeat(free, 3, axis=1) ** (1, 0, 1, 1, 0, 1)
    return own


def _at_another_speed(state: Floats, draw: np.random.Generator) -> Floats:
    """Return a perturbed query for a transition, so that takes change speed and gait."""
    own, speed = state.copy(), np.hypot(*state[:2])
    factor = max(1.0 + draw.normal() * 0.8 / max(speed, 0.8), 0.3)
    own[:2] *= factor
    own[s.VELOCITIES] *= factor**0.7
    own[:3] += draw.normal(size=3) * (0.2, 0.3, 0.5)
    return own


def _match_features(states: Floats) -> Floats:
    """Return the matching features for transitions, each scaled by its visual tolerance."""
    parts = (
        states[:, s.FEET] / ((0.1, 0.1, 0.12) * 2),
        states[:, s.VELOCITIES][:, :6] / 1.3,
        states[:, s.MOVE] / (0.35, 0.3, 1.0),
        states[:, s.HIPS][:, 1:2] / 0.06,
        states[:, s.ARMS][:, [0, 1, 6, 7]] / (0.8, 0.8, 2.0, 2.0),
        states[:, s.CONTACTS] / 0.9,
    )
    return np.column_stack(parts)
