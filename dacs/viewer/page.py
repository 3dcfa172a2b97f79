"""A run's page: one offline file with playback, plots and events."""

import html
import math
from pathlib import Path

import jinja2
import numpy as np

from dacs.signals import ZONES
from dacs.simulation.result import RunResult
from dacs.viewer.playback import playback_html
from dacs.viewer.plots import plots_svg
from dacs.viewer.stage import MOST_FIGURES, ZONE_COLOURS, Stage
from dacs.viewer.subtitles import subtitles
from dacs.viewer.summary import list_troubles, summarise

PLAYBACK_RATE = 50
MOST_POSES = 3000
"""The limit over all figures. A longer run is played back at a lower frame rate."""
MOST_FRAMES = 12_000
"""The limit over all figures. A longer run is truncated."""
MOST_EVENTS = 100


def page(result: RunResult) -> str:
    """Return the content of `index.html`."""
    whole, result = result, result.until(MOST_FRAMES // min(len(result.takes), MOST_FIGURES))
    scenario, count = result.scenario, len(result.frame_times)
    poses = count * min(len(result.takes), MOST_FIGURES)
    stride = max(math.ceil(scenario.rate / PLAYBACK_RATE), math.ceil(poses / MOST_POSES))
    stage = Stage(result, np.arange(0, count, stride), stride)
    take = stage.figures[0].take
    names = {figure.take.name for figure in stage.figures}
    site = result.reactions[0].site if result.reactions else "left_hand"
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    aside: str = jinja2.Template(template, autoescape=True).render(
        name=scenario.name,
        duration=(len(whole.frame_times) - 1) / scenario.rate,
        played=(count - 1) / scenario.rate,
        rate=scenario.rate,
        shown=len(stage.figures),
        avatars=len(result.takes),
        zones=zip(ZONES, ZONE_COLOURS, strict=True),
        story=[*summarise(result), *list_troubles(result)],
        plotted=take.name,
        plots=plots_svg(take, site),
        subtitles=[own for own in subtitles(result.events) if own.avatar in names],
        events=result.events,
        most_events=MOST_EVENTS,
    )
    title = f"<title>{html.escape(scenario.name)}</title>"
    before, end, after = playback_html(stage).rpartition("</body>")
    return before.replace("<title>Viser</title>", title, 1) + aside + end + after
