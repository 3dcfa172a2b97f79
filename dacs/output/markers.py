"""Events as markers on an animation."""

import json
from pathlib import Path
from typing import Any

from dacs.output.tables import write_csv
from dacs.simulation.result import RunResult, event_fields, json_text


def markers_of(result: RunResult) -> dict[str, Any]:
    """Return a run's events as animation metadata."""
    found = [event_fields(event) for event in result.events if event.type != "start"]
    return {"markers": json.loads(json_text(found))}


def write_markers(path: Path, result: RunResult, fps: float) -> None:
    """List the events by the frames of a motion that has this rate."""
    rows = (
        (round(own["time"] * fps), own["time"], own["type"], own["source"], own.get("site", ""))
        for own in markers_of(result)["markers"]
    )
    write_csv(path, ("frame", "time", "type", "source", "site"), rows)
