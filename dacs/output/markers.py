"""Events as markers on an animation."""

import json
from pathlib import Path
from typing import Any

from dacs.output.tables import write_csv
from dacs.simulation.result import RunResult, event_fields, json_text


def markers_of(result: RunResult, start: float = 0.0) -> dict[str, Any]:
    """Return a run's events as metadata, for an animation that begins at a time of the run [s]."""
    found = [event_fields(event) for event in result.events if event.type != "start"]
    found = [own | {"time": round(max(own["time"] - start, 0.0), 9)} for own in found]
    return {"markers": json.loads(json_text(found))}


def write_markers(path: Path, result: RunResult, fps: float, start: float) -> None:
    """List the events by the frames of a motion that has this rate, and begins at that time [s]."""
    rows = (
        (round(own["time"] * fps), own["time"], own["type"], own["source"], own.get("site", ""))
        for own in markers_of(result, start)["markers"]
    )
    write_csv(path, ("frame", "time", "type", "source", "site"), rows)
