"""Takes the user's actions back out of a scenario that the lab has saved."""

import re
from pathlib import Path

import numpy as np

from cosim.scene.track import read_track
from dacs.lab.action_log import ActionLog, Values
from dacs.scenario.document import Document
from dacs.simulation.scenario import Scenario

HEADER = "# Saved from the lab."
WALK = "walk"
"""The input that is given with each walk, if the plan waits for it."""


def is_saved(path: Path) -> bool:
    """Say whether the lab wrote a scenario."""
    with path.open("rb") as file:
        return file.readline(200).startswith(HEADER.encode())


def lift_actions(document: Document, scenario: Scenario) -> tuple[ActionLog, Values]:
    """Return the actions, and the overrides that remove them. What was edited by hand stays."""
    data, rate = document.data, scenario.rate
    log = ActionLog(end=scenario.frames - 1)
    rest = {key: dict(data.get(key) or {}) for key in ("stimuli", "plan", "scene", "inputs")}

    def lifted(section: str, stems: str, allowed: set[str]) -> list[tuple[int, Values]]:
        own = {
            id: entry
            for id, entry in rest[section].items()
            if re.fullmatch(rf"({stems})\d*", id) and _is_plain(entry, "start", allowed, rate)
        }
        return [_at_frame(rest[section].pop(id), "start", rate) for id in own]

    touches = {"hit", "sound", "avatar", "site", "from", "duration", *scenario.senses}
    for frame, entry in lifted("stimuli", "poke|bang", touches):
        log.stimulate(frame, entry)
    log.walks |= lifted("plan", "stroll", {"do", "avatar", "path"})
    if WALK in scenario.inputs:
        rest["inputs"][WALK] = [
            t for t in scenario.inputs[WALK] if round(t * rate) not in log.walks
        ]
    for id, entry in rest["scene"].items():
        rest["scene"][id] = entry = dict(entry)
        changes, values = entry.get("changes") or [], {"temperature", "material", "at", "velocity"}
        if all(_is_plain(own, "time", values, rate) for own in changes):
            for frame, own in (
                _at_frame(own, "time", rate) for own in entry.pop("changes", None) or ()
            ):
                log.change(frame, id, own)
        if entry.get("track") == f"{id}.csv" and not {"speed", "loop"} & entry.keys():
            track = read_track(document.path.parent / entry["track"])
            frames, holds = np.round(track.times * rate), ~np.diff(track.positions, axis=0).any(1)
            if np.all(frames / rate == track.times) and np.all(holds | (np.diff(frames) == 1)):
                log.places[id] = dict(zip(map(int, frames), track.positions.tolist(), strict=True))
                del entry["track"]
    return log, rest


def _is_plain(entry: Values, time: str, allowed: set[str], rate: float) -> bool:
    """Say whether an entry is as the lab writes it: on a frame, and with numbers for amounts."""
    if not (entry and isinstance(entry.get(time), float) and entry.keys() <= {time, *allowed}):
        return False
    words = (key for key, own in entry.items() if isinstance(own, str))
    on_frame = round(entry[time] * rate) / rate == entry[time]
    return on_frame and {*words} <= {"do", "avatar", "site", "material"}


def _at_frame(entry: Values, time: str, rate: float) -> tuple[int, Values]:
    return round(entry[time] * rate), {key: own for key, own in entry.items() if key != time}
