"""Trains a locomotion model on folders of clips."""

import hashlib
import json
import zipfile
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cosim import hanim
from cosim.arrays import Floats
from cosim.errors import InputError, unknown
from cosim.files import replacing
from cosim.gait import state as s
from cosim.gait.features import SAMPLES
from cosim.gait.model import GaitModel
from dacs.training import takes
from dacs.training.captures import Capture, evened, held_out, read_captures
from dacs.training.strides import stride_table
from dacs.training.synthetic_walks import synthetic_walks

if TYPE_CHECKING:
    from dacs.training.descent import Trainer

CHECKPOINT_FORMAT = 1
STEPS, EXPERTS, WIDTH = 9_000, 4, 160
_AUGMENTATION = 8  # chained states for each captured one
_EVERY, _STARTS = 100, 400  # checkpoint interval; start states
_STATES_PER_WALK = 80  # captured states per synthetic walk
_GATES = {"body": 6, "feet": 2}  # how many of a state's points the gating network sees
Progress = Callable[[int, int], None]


def train_locomotion(
    *folders: str | Path,
    hold_out: Sequence[str] = (),
    credit: str = "",
    steps: int = STEPS,
    experts: int = EXPERTS,
    width: int = WIDTH,
    gate: str = "body",
    future: int = SAMPLES,
    seed: int = 0,
    checkpoint: str | Path | None = None,
    reading: Progress = lambda done, total: None,
    progress: Progress = lambda done, total: None,
) -> GaitModel:
    """Train a locomotion network. Its `about` has the training loss and the held-out loss.

    Args:
        folders: Folders of humanoid BVH files, searched recursively.
        hold_out: File name patterns whose subjects are held out; by default a fifth of all.
        credit: Where the motion came from.
        steps: The number of gradient descent steps.
        experts: The number of experts that the gating network blends.
        width: The width of each expert's two hidden layers.
        gate: The gating network's input velocities: "body" (feet, hands, hips, head) or "feet".
        future: How many present and future samples of the trajectory are given.
        seed: The random seed.
        checkpoint: A file that is saved periodically, and resumed from if it exists.
        reading: Called with the number of clips read and the total.
        progress: Called with the number of steps done and the total.
    """
    if find_spec("torch") is None:
        raise InputError("training needs PyTorch: pip install 'dacs[train]'")
    if not (steps >= 1 and 1 <= experts <= 16 and 4 <= width <= 1024):
        raise InputError("training needs 1 step or more, 1 to 16 experts and a width of 4 to 1,024")
    if gate not in _GATES:
        raise InputError(unknown("gate", gate, _GATES))
    if not 1 <= future <= SAMPLES:
        raise InputError(f"there can be 1 to {SAMPLES} future samples, got {future}")
    from dacs.training.descent import Trainer  # slow to import
    from dacs.training.mann import Design, Examples

    captures = read_captures(folders, reading)
    unseen, draw = held_out(captures, hold_out), np.random.default_rng(seed)
    if not (kept := [own for own in captures if own.subject not in unseen]):
        raise InputError("no clip with upright standing, walking or running is left to train on")
    clips = _with_mirrors(kept)
    strides, cadences = stride_table(clips)
    made = _takes(clips, draw)
    design = Design(experts, width, _GATES[gate], future)
    trainer = Trainer(Examples(made), design, steps, seed)
    digest = hashlib.sha256(np.concatenate(clips).round(5).tobytes()).hexdigest()
    _train(trainer, [CHECKPOINT_FORMAT, digest, steps, *design, seed], checkpoint, progress)

    about: dict[str, Any] = {"credit": credit, "subjects": sorted({own.subject for own in kept})}
    about |= {
        "minutes": round(sum(len(own.states) for own in kept) / s.RATE / 60, 1),
        "steps": steps,
    }
    for name, own in (
        ("loss", kept),
        ("held_out_loss", [c for c in captures if c.subject in unseen]),
    ):
        about[name] = (
            trainer.loss_on(Examples([*map(takes.planted, _with_mirrors(own))])) if own else None
        )
    moving = np.concatenate([takes.planted(own) for own in clips])
    starts = np.vstack([takes.standing(), moving[draw.choice(len(moving), _STARTS)]])
    arrays = trainer.network.arrays() | {"strides": strides, "cadences": cadences, "starts": starts}
    return GaitModel(
        {name: np.ascontiguousarray(own, np.float32) for name, own in arrays.items()}, about
    )


def _with_mirrors(captures: Sequence[Capture]) -> list[Floats]:
    clips = evened(captures)
    return [*clips, *map(s.mirrored, clips)]


def _takes(clips: Sequence[Floats], draw: np.random.Generator) -> list[Floats]:
    """Return the training takes: clips, synthetic walks and chains of both, mostly warped."""
    frames = sum(map(len, clips))
    short = [
        t
        for own in synthetic_walks(frames // _STATES_PER_WALK + 1, draw)
        for t in (own, s.mirrored(own))
    ]
    made = list(takes.composed([*clips, *short[::15]], _AUGMENTATION * frames, draw))
    made += [s.states_of(hanim(), takes.poses_of(clip)) for clip in (*clips, *short)]
    return [
        takes.planted(t)
        for take in made
        for t in (take, takes.warped(take, draw), takes.warped(take, draw))
    ]


def _train(
    trainer: "Trainer", setting: list[Any], checkpoint: str | Path | None, progress: Progress
) -> None:
    path = None if checkpoint is None else Path(checkpoint)
    if path and path.exists():
        try:
            with np.load(path, allow_pickle=False) as saved:
                if json.loads(str(saved["setting"])) != setting:
                    raise ValueError("it is of other clips or options")
                trainer.load(saved)
        except (ValueError, KeyError, OSError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"cannot go on from it: {error}. Remove it to begin again", path
            ) from error
    while trainer.done < trainer.steps:
        trainer.step()
        if path and trainer.done % _EVERY == 0:
            with replacing(path) as draft, draft.open("wb") as file:
                np.savez(file, setting=json.dumps(setting), **trainer.save())
        progress(trainer.done, trainer.steps)
