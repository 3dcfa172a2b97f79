"""The files of a run."""

from collections.abc import Iterator
from pathlib import Path

from cosim.arrays import Floats
from cosim.errors import InputError, unknown
from dacs.output.arrays import crowd_arrays, trace_arrays, write_npz
from dacs.output.scenes import scene_files, write_scene
from dacs.output.view_file import VIEW, view_arrays
from dacs.simulation.recording import Takes
from dacs.simulation.result import RunResult, event_fields, json_text
from dacs.simulation.scenario import Scenario

_PART = 2048  # frames
FORMATS = ("bvh", "glb", "x3d")


def file_names(scenario: Scenario, format: str) -> list[str]:
    """Return the names of all files that a run of it writes."""
    if format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    motions = [_motion_file(id, avatar.count) for id, avatar in scenario.avatars.items()]
    if format != "bvh":
        motions = list(scene_files(scenario, format))
    return [*motions, "events.jsonl", "trace.npz", VIEW, "summary.json", "index.html"]


def write_folder(result: RunResult, folder: Path, format: str, failure: str | None = None) -> None:
    """Write every file of a run. `failure` says why it ended early."""
    from dacs.viewer.page import page  # slow to import

    _write_motions(result, folder, format)
    events = "".join(f"{json_text(event_fields(event))}\n" for event in result.events)
    (folder / "events.jsonl").write_text(events, encoding="utf-8")
    write_npz(folder / "trace.npz", trace_arrays(result.takes))
    files = file_names(result.scenario, format)
    write_npz(folder / VIEW, view_arrays(result, files))
    summary = result.summary() | {"files": files, "failure": failure}
    (folder / "summary.json").write_text(f"{json_text(summary, 2)}\n", encoding="utf-8")
    (folder / "index.html").write_text(page(result), encoding="utf-8", errors="replace")


def _write_motions(result: RunResult, folder: Path, format: str) -> None:
    if format != "bvh":
        for name, ids in scene_files(result.scenario, format).items():
            write_scene(folder / name, result, ids)
        return
    for id, avatar in result.scenario.avatars.items():
        path = folder / _motion_file(id, avatar.count)
        if avatar.count == 1:
            _write_bvh(path, result.takes, avatar.names(id)[0])
        else:
            write_npz(path, crowd_arrays(result.takes, avatar.names(id)))


def _motion_file(id: str, count: int) -> str:
    # An id holds no dot, so a crowd's file is never the trace.
    return f"{id}.bvh" if count == 1 else f"{id}.motion.npz"


def _write_bvh(path: Path, takes: Takes, name: str) -> None:
    character, rate = takes.scenario.character_of(name), takes.scenario.rate

    def parts() -> Iterator[Floats]:
        last = None
        for start in range(0, takes.frames, _PART):
            last = character.animated(takes.window(name, start, start + _PART).motion, rate, last)
            yield last.values

    character.animated(character.frames[:0], rate).write(path, parts(), takes.frames)
