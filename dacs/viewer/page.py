"""A run's page: one offline file with what happened, playback, plots and events."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dacs.simulation.result import RunResult, event_fields
from dacs.viewer.findings import findings
from dacs.viewer.marks import mark_of
from dacs.viewer.playback import recording
from dacs.viewer.plots import MOST_LINES, plots_of
from dacs.viewer.stage import MOST_FIGURES, Stage
from dacs.viewer.subtitles import subtitles
from dacs.viewer.summary import largest_first, list_troubles
from dacs.viewer.templates import render

PLAYBACK_RATE = 50
MOST_POSES = 6000
"""The limit over all figures. A longer run is played back at a lower frame rate."""
MOST_FRAMES = 12_000
"""The limit over all figures. A longer run is truncated."""
MOST_EVENTS = 20_000


def page(result: RunResult) -> str:
    """Return the content of `index.html`."""
    whole, result = result, result.until(MOST_FRAMES // min(len(result.takes), MOST_FIGURES))
    scenario, count = result.scenario, len(result.frame_times)
    poses = count * min(len(result.takes), MOST_FIGURES)
    stride = max(math.ceil(scenario.rate / PLAYBACK_RATE), math.ceil(poses / MOST_POSES))
    stage = Stage(result, np.arange(0, count, stride))
    take, names = stage.figures[0].take, {figure.take.name for figure in stage.figures}
    sites = (own.site for own in largest_first(result.reactions) if own.avatar == take.name)
    events = [event_fields(own) for own in whole.events[:MOST_EVENTS]]
    return render(
        "page.html",
        name=scenario.name,
        recording=recording(stage, events, 0.0),
        duration=(len(whole.frame_times) - 1) / scenario.rate,
        played=(count - 1) / scenario.rate,
        rate=scenario.rate,
        shown=len(stage.figures),
        avatars=len(result.takes),
        findings=findings(result),
        troubles=list_troubles(whole),
        plotted=take.name,
        plots=plots_of(take, list(dict.fromkeys(sites))[:MOST_LINES]),
        subtitles=[own for own in subtitles(result.events) if own.avatar in names],
        events=[_row(own) for own in events],
        left_out=len(whole.events) - len(events),
    )


def _row(event: Mapping[str, Any]) -> tuple[float, str, str, str]:
    """Return an event's time, its avatar, its meaning if it is a main one, and its fields."""
    (time, avatar, type, source), mark = list(event.values())[:4], mark_of(event)
    details = ", ".join(f"{key} {value}" for key, value in list(event.items())[4:])
    return time, avatar, mark.text if mark else "", f"{source}:{type} {details}"
