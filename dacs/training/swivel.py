"""Fits the swivel prior, which predicts the direction of elbows and knees."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from cosim import Character
from cosim.arrays import Floats, Records
from cosim.body.scalar import store
from cosim.errors import InputError
from cosim.formats.library import check_hold_out, find_clips, read_clips, subject_of
from cosim.ik.layout import layout_of
from cosim.ik.limb import aim_along, read_shape, swivel_of
from cosim.ik.prior import FEATURES, MODELS, POSITION_FEATURES, Prior, features
from cosim.jit import kernel

SAMPLE_RATE = 15.0  # [Hz]
MOST_SAMPLES = 200_000
HIDDEN = 12
_DECAY = {"arm": 1e-3, "arm_position": 1e-3, "leg": 3e-4}
_SOFT = 0.05  # [rad]; the loss is the absolute error, smoothed below this


@dataclass(frozen=True, eq=False)
class Fit:
    """A prior, and for each of its models the mean swivel error [deg].

    Attributes:
        prior: The prior.
        errors: On the clips that it was fitted to.
        held_out_errors: On the subjects that were left out, if any were.
    """

    prior: Prior
    errors: dict[str, float]
    held_out_errors: dict[str, float]


def train_swivel(*folders: str | Path, hold_out: Sequence[str] = (), credit: str = "") -> Fit:
    """Fit a swivel prior to the clips in some folders.

    Args:
        *folders: Where the BVH files are.
        hold_out: Patterns such as "07_*". Everyone with a matching file is left out of the fit.
        credit: Where the motion came from, to be kept with the prior.
    """
    paths = find_clips(*folders)
    check_hold_out(paths, hold_out)
    seen, held = defaultdict(list), set()
    for character in read_clips(paths):
        seen[subject := subject_of(character)].append(_observe(character))
        if character.path and any(map(character.path.match, hold_out)):
            held.add(subject)
    subjects = {subject: np.concatenate(clips) for subject, clips in sorted(seen.items())}
    if not (used := [samples for subject, samples in subjects.items() if subject not in held]):
        raise InputError("no clip is left to fit to")
    weights = np.stack([_fit(model, used) for model in MODELS])
    prior = Prior(weights, tuple(subject for subject in subjects if subject not in held), credit)
    unseen = _errors(weights, [subjects[subject] for subject in sorted(held)]) if held else {}
    return Fit(prior, _errors(weights, used), unseen)


def _observe(character: Character) -> Floats:
    """Return (F, 4, FEATURES + 1) each limb's features and its swivel, as on the left."""
    clip = character.clip()
    world = clip.rig.to_world(clip.frames[:: max(round(clip.fps / SAMPLE_RATE), 1)])
    samples = np.empty((len(world), 4, FEATURES + 1))
    _measure(layout_of(clip.rig).limbs[0], world.data, samples)
    return samples


@kernel
def _measure(limbs: Records, world: Floats, samples: Floats) -> None:
    for frame in range(len(world)):
        for k in range(len(limbs)):
            shape = read_shape(limbs[k], world[frame])
            aim = aim_along(shape, shape.reach)
            store(samples[frame, k], features(limbs[k], shape.length, aim, shape.end))
            samples[frame, k, FEATURES] = limbs[k]["side"] * swivel_of(shape, aim)


def _table(model: str, subjects: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Return (N, FEATURES + 1) a model's inputs with a 1 for the bias, and (N,) the swivels."""
    limbs = slice(2, 4) if model == "leg" else slice(2)
    inputs = np.concatenate([own[:, limbs].reshape(-1, FEATURES + 1) for own in subjects])
    swivels, inputs[:, FEATURES] = inputs[:, FEATURES].copy(), 1.0
    if model == "arm_position":
        inputs[:, POSITION_FEATURES:FEATURES] = 0.0
    return inputs, swivels


def _fit(model: str, subjects: Sequence[Floats]) -> Floats:
    step = sum(map(len, subjects)) * 2 // MOST_SAMPLES + 1
    subjects = [own[::step] for own in subjects]
    inputs, swivels = _table(model, subjects)
    # Weight each subject by the square root of their number of samples.
    shares = np.concatenate([np.full(2 * len(own), len(own) ** -0.5) for own in subjects])
    shares /= shares.sum()
    decay = np.full((1 + HIDDEN, FEATURES + 2), _DECAY[model])
    decay[:, FEATURES] = decay[0, -1] = 0.0

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(decay.shape)
        outputs, slopes = _units(weights, inputs)
        error = outputs @ weights[:, -1] - swivels
        size = np.hypot(error, _SOFT)
        pull = shares * error / size
        inner = (pull[:, None] * slopes * weights[:, -1]).T @ inputs
        gradient = np.column_stack([inner, pull @ outputs]) + 2 * decay * weights
        gradient[0, -1] = 0.0  # the linear term's weight stays 1
        return float(shares @ size + np.sum(decay * weights**2)), gradient.ravel()

    start = np.random.default_rng(0).normal(0.0, 0.5, decay.shape)
    start[:, :-1] *= inputs.any(axis=0)
    start[:, -1] *= 0.1
    start[0], start[0, -1] = 0.0, 1.0
    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 300})
    return np.asarray(found.x).reshape(decay.shape)


def _units(weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """Return (N, 1 + HIDDEN) each unit's output and its slope, as `prior.predict` has them."""
    drives = inputs @ weights[:, :-1].T
    squash = 1 / np.sqrt(1 + drives**2)
    squash[:, 0] = 1.0
    return drives * squash, squash * squash * squash


def _errors(weights: Floats, subjects: Sequence[Floats]) -> dict[str, float]:
    errors = {}
    for model, own in zip(MODELS, weights, strict=True):
        inputs, swivels = _table(model, subjects)
        error = _units(own, inputs)[0] @ own[:, -1] - swivels
        errors[model] = float(np.degrees(np.abs(np.angle(np.exp(1j * error))).mean()))
    return errors
