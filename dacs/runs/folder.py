"""The files of a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cosim.errors import InputError, unknown
from dacs.runs.scenes import scene_files, write_scene
from dacs.scenario.recording import Take
from dacs.scenario.result import Result, event_fields, json_text
from dacs.scenario.scenario import Scenario
from dacs.signals import grade

ARRAYS_FORMAT = 1
FORMATS = ("bvh", "glb", "x3d")


def file_names(scenario: Scenario, format: str) -> list[str]:
    """Return the names of all files that a run of it writes."""
    if format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    motions = [_motion_file(id, avatar.count) for id, avatar in scenario.avatars.items()]
    if format != "bvh":
        motions = list(scene_files(scenario, format))
    return [*motions, "events.jsonl", "trace.npz", "summary.json", "index.html"]


def write_folder(result: Result, folder: Path, format: str, failure: str | None = None) -> None:
    """Write every file of a run. `failure` says why it ended early."""
    from dacs.viewer.page import page  # slow to import

    for name, ids in scene_files(result.scenario, format).items() if format != "bvh" else ():
        write_scene(folder / name, result, ids)
    for id, avatar in result.scenario.avatars.items() if format == "bvh" else ():
        takes = [result.takes[name] for name in avatar.names(id)]
        path = folder / _motion_file(id, avatar.count)
        if avatar.count == 1:
            avatar.character.animated(takes[0].motion, takes[0].rate).write(path)
        else:
            np.savez_compressed(path, **_crowd(takes))
    events = "".join(f"{json_text(event_fields(event))}\n" for event in result.events)
    (folder / "events.jsonl").write_text(events, encoding="utf-8")
    np.savez_compressed(folder / "trace.npz", **_trace(list(result.takes.values())))
    summary = result.summary() | {"files": file_names(result.scenario, format), "failure": failure}
    (folder / "summary.json").write_text(f"{json_text(summary, 2)}\n", encoding="utf-8")
    (folder / "index.html").write_text(page(result), encoding="utf-8", errors="replace")


def _motion_file(id: str, count: int) -> str:
    # An id holds no dot, so a crowd's file is never the trace.
    return f"{id}.bvh" if count == 1 else f"{id}.motion.npz"


def _crowd(takes: Sequence[Take]) -> dict[str, Any]:
    skeleton = takes[0].character.rig.skeleton
    return {
        "format": ARRAYS_FORMAT,
        "rate": takes[0].rate,
        "avatars": [take.name for take in takes],
        "joints": skeleton.names,
        "parents": skeleton.parents,
        "rotations": np.stack([take.motion.rotations for take in takes], axis=1),
        "translations": np.stack([take.motion.translations for take in takes], axis=1),
    }


def _trace(takes: Sequence[Take]) -> dict[str, Any]:
    frames = len(takes[0].motion)

    def table(columns: Sequence[Mapping[str, Any]], kind: type) -> tuple[Any, Any]:
        """Return names and (F, A, N) values, which are zero where an avatar lacks a name."""
        names = list(dict.fromkeys(name for own in columns for name in own))
        values: Any = np.zeros((frames, len(columns), len(names)), kind)
        for row, own in enumerate(columns):
            for name, column in own.items():
                values[:, row, names.index(name)] = column
        return np.array(names, dtype=str), values

    felt = [{name: take.intensities[name] for name in take.sensors} for take in takes]
    sensors, intensities = table(felt, float)
    gate_names, gates = table([take.gates for take in takes], bool)
    muscles, activations = table([take.activations for take in takes], np.float32)
    level_names, levels = table([take.levels for take in takes], np.float32)
    return {
        "format": ARRAYS_FORMAT,
        "time": takes[0].times,
        "avatars": [take.name for take in takes],
        "sensors": sensors,
        "intensities": intensities,
        "zones": grade(intensities),
        "entities": gate_names,
        "gates": gates,
        "muscles": muscles,
        "activations": activations,
        "level_names": level_names,
        "levels": levels,
    }
