"""A study's folder. Each batch is saved as it ends, so that an interrupted study can resume."""

import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosim.errors import InputError
from cosim.files import replacing, write_text
from dacs.output.destination import make_folder
from dacs.simulation.result import json_text
from dacs.studies.dataset import Dataset
from dacs.studies.outcomes import OF_THE_FIRST
from dacs.studies.study import Study
from dacs.studies.worker import Outcome
from dacs.studies.workplace.survey import NOTES

FORMAT = 1
_RESULTS = (
    "summary.json",
    "trials.csv",
    "contacts.csv",
    "clearances.csv",
    "report.html",
    "manifest.json",
)
_LEAST, _MOST = 32, 250  # trials in a batch; fewer take almost as long


class StudyFolder:
    """The saved progress of a study.

    Attributes:
        folder: Where it is kept.
        batches: The trials of each batch.
        dataset: The shapes of its clips, if it keeps any.
        earlier: The fingerprints under which other code has run some of its batches.
    """

    def __init__(self, study: Study, out: Path | None, overwrite: bool) -> None:
        self._study, entry = study, study.design.file.dataset
        self.dataset = None if entry is None else Dataset(study.base, entry)
        # Even a small study is split, for parallel workers and for resuming.
        size = min(_MOST, max(len(study) // 8, _LEAST)) if entry is None else entry.clips
        self.batches = [range(len(study))[k : k + size] for k in range(0, len(study), size)]
        self.folder = folder = make_folder(out, study.name, [])
        self._parts, hashes, self.earlier = folder / "progress", study.input_hashes, list[str]()
        fingerprint = study.fingerprint
        found = [path for name in _RESULTS if (path := folder / name).exists()]
        found += sorted(folder.glob("shard-?????.npz"))
        if overwrite:
            self.clear()
            for path in found:
                path.unlink()
        elif (begun := self._parts / "study.json").exists():
            note = _note(begun)
            # Version 0.1 had no fingerprint but the hash of its inputs.
            self.earlier = [
                own for own in note.get("fingerprints", [note.get("study")]) if own != fingerprint
            ]
            if note.get("format") != FORMAT or note.get("study") not in hashes:
                cause = (
                    "it holds part of another study, or the study or one of its inputs has changed"
                )
                raise InputError(f"{cause}; give --overwrite to begin again", folder)
        elif found:
            raise InputError(
                f"it holds results ({found[0].name}); give --overwrite to replace them", folder
            )
        self._parts.mkdir(exist_ok=True)
        note = {
            "format": FORMAT,
            "study": hashes[0],
            "fingerprints": [*self.earlier, fingerprint],
        }
        write_text(self._parts / "study.json", json.dumps(note))

    def is_done(self, batch: int) -> bool:
        """Say whether a batch has been saved."""
        has_clips = not self.dataset or self.shard(batch).exists()
        if not (has_clips and self._part(batch).exists()):
            return False
        # Version 0.1 did not judge a workplace's trials, so they run again.
        return not self._study.workplace or all(e or "valid" in own for own, e in self._read(batch))

    def shard(self, batch: int) -> Path:
        """Return the file of a batch's clips."""
        return self.folder / f"shard-{batch:05}.npz"

    def save(self, batch: int, outcomes: Mapping[int, Outcome]) -> None:
        """Save a complete batch."""
        own = [outcomes[index] for index in self.batches[batch]]
        if self.dataset:
            clips = [outcome.clip or self.dataset.blank() for outcome in own]
            trials = [self._study.design.trial(index) for index in self.batches[batch]]
            arrays: dict[str, Any] = {key: np.stack([c[key] for c in clips]) for key in clips[0]}
            arrays |= {"trial": list(self.batches[batch]), "valid": [not o.error for o in own]}
            arrays["negative"] = [trial.faintness is not None for trial in trials]
            with replacing(self.shard(batch)) as draft:
                np.savez(draft, **arrays)
        write_text(self._part(batch), json_text([[o.measures, o.error] for o in own]))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row of the table for each trial."""
        columns = [*self._study.measures, *OF_THE_FIRST, *(NOTES if self._study.workplace else ())]
        for batch, indices in enumerate(self.batches):
            for index, (measures, error) in zip(indices, self._read(batch), strict=True):
                trial = self._study.design.trial(index)
                row = {"trial": index, "variant": trial.variant, "sample": trial.sample}
                row |= {"seed": trial.seed} | trial.values
                row |= {"negative": int(trial.faintness is not None)} if self.dataset else {}
                row |= {"status": "failed" if error else "ok", "error": error}
                yield row | {name: measures.get(name) for name in columns}

    def details(self) -> Iterator[dict[str, Any] | None]:
        """Yield for each trial what was measured beside its row, if anything."""
        for batch in range(len(self.batches)):
            yield from (measures.get("details") for measures, _ in self._read(batch))

    def clear(self) -> None:
        """Remove the progress files and temporary files."""
        if (self._parts / "study.json").exists():
            shutil.rmtree(self._parts)
        for draft in self.folder.glob(".shard-?????-*.npz"):
            draft.unlink()

    def _part(self, batch: int) -> Path:
        return self._parts / f"{batch:06}.json"

    def _read(self, batch: int) -> Any:
        try:
            return json.loads(self._part(batch).read_text(encoding="utf-8"))
        except ValueError as error:
            raise InputError("it is damaged; remove it and run again", self._part(batch)) from error


def _note(path: Path) -> dict[str, Any]:
    """Return what a folder says of its study, or nothing if that is damaged."""
    try:
        note = json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        return {}
    return note if isinstance(note, dict) and isinstance(note.get("fingerprints", []), list) else {}
