"""Matplotlib figures as parts of a page."""

import io
from typing import Any

from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "dacs",  # so that the same figure gives the same bytes
    "text.parse_math": False,  # users' names may hold a $
}


def svg_of(figure: Figure) -> str:
    """Return a figure as an element of a page. Call it within STYLE."""
    metadata = dict.fromkeys(("Date", "Creator", "Type", "Format"))
    figure.savefig(text := io.StringIO(), format="svg", metadata=metadata)
    return "<svg" + text.getvalue().partition("<svg")[2]
