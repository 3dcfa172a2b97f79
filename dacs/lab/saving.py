"""Saves an action log as a scenario that replays it."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from cosim.errors import InputError
from dacs.lab.action_log import ActionLog
from dacs.lab.reopening import HEADER, WALK
from dacs.lab.setup import Setup, free_id
from dacs.output.destination import numbered_folder
from dacs.output.tables import write_csv

_REACTION = 3.0  # [s]
_PATHS = ("body", "track", "mesh", "file", "weights", "head", "keys", "playerml")
"""The keys that name files."""


def save(setup: Setup, log: ActionLog, parent: Path) -> Path:
    """Write a scenario into a new folder of `parent`, and return its YAML file."""
    name, rate = setup.scenario.name, setup.scenario.rate
    try:
        folder = numbered_folder(parent, f"{name}-saved")
        try:
            document, latest = setup.document, max(log.entries(), default=(0,))[0]
            data = _rebased(document.data, document.path.parent, folder)
            # An action that still waits for its frame gets the time to show.
            last = log.end if latest <= log.end else latest + round(_REACTION * rate)
            data["duration"] = max(last / rate, setup.duration)
            _add_actions(data, setup, log)
            for id, places in log.places.items():
                if places:
                    rows = _track(setup.scenario.resolved["scene"][id]["at"], places, rate)
                    write_csv(folder / f"{id}.csv", ("time", "x", "y", "z"), rows)
                    data["scene"][id]["track"] = f"{id}.csv"
                    data["scene"][id].pop("speed", None)
            _write_yaml(folder / f"{name}.yaml", data)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except OSError as error:
        raise InputError(f"cannot write there: {error.strerror}", parent) from error
    return folder / f"{name}.yaml"


def _rebased(value: Any, old: Path, new: Path, key: str = "") -> Any:
    """Copy a file's values, with relative paths rebased from the old folder to the new."""
    if isinstance(value, dict):
        # A remote MMU's parameters are opaque, but an entry may have that id too.
        opaque = None if key in ("avatars", "scene", "robots", "plan") else "parameters"
        return {
            k: deepcopy(v) if k == opaque else _rebased(v, old, new, k) for k, v in value.items()
        }
    if isinstance(value, list):
        return [_rebased(own, old, new, key) for own in value]
    if key not in _PATHS or not isinstance(value, str) or not (path := old / value).exists():
        return value
    if key == "body" and not path.suffix:
        return value
    # The file itself may be a link, with its rig file beside it.
    return os.path.relpath(path.parent.resolve() / path.name, new.resolve())


def _add_actions(data: dict[str, Any], setup: Setup, log: ActionLog) -> None:
    rate, stimuli = setup.scenario.rate, data.get("stimuli") or {}
    for frame, entries in sorted(log.stimuli.items()):
        for entry in entries:
            id = free_id("poke" if "site" in entry else "bang", stimuli)
            data["stimuli"] = stimuli = stimuli | {id: entry | {"start": frame / rate}}
    for frame, entry in sorted(log.walks.items()):
        data["plan"] = (data.get("plan") or {}) | {walk_id(frame): entry | {"start": frame / rate}}
    if log.walks and setup.awaits_walks:
        times = [*setup.scenario.inputs.get(WALK, ()), *(frame / rate for frame in log.walks)]
        data["inputs"] = (data.get("inputs") or {}) | {WALK: sorted(times)}
    for id, changes in log.changes.items():
        if own := [{"time": k / rate} | entry for k, entry in sorted(changes.items())]:
            # The lab makes its changes before the frame begins, and so before the file's.
            data["scene"][id]["changes"] = own + (data["scene"][id].get("changes") or [])
    for id in (own for kind, own in setup.tools.items() if kind != "hot"):
        if "changes" not in data["scene"][id] and not log.places.get(id):
            del data["scene"][id]


def walk_id(frame: int) -> str:
    """Return the id in the plan of the walk that begins in a frame."""
    return f"stroll{frame}"


def _track(
    start: list[float], places: Mapping[int, list[float]], rate: float
) -> Iterator[tuple[float, ...]]:
    """Yield a track row for each frame in which an object moved, and for the frame before."""
    written, place = -1, start
    for frame in sorted(places):
        if frame - 1 > written:
            yield (frame - 1) / rate, *place
        written, place = frame, places[frame]
        yield frame / rate, *place


def _write_yaml(path: Path, data: dict[str, Any]) -> None:
    yaml = YAML(typ="safe", pure=True)
    yaml.width, yaml.representer.sort_base_mapping_type_on_output = 200, False
    with path.open("x", encoding="utf-8") as file:
        file.write(f"{HEADER} `dacs run` replays it, and `dacs view` reopens it.\n")
        # A JSON round trip removes shared lists, which YAML would write as aliases.
        yaml.dump(json.loads(json.dumps(data)), file)
