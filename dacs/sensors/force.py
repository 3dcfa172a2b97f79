"""Feeling a blow."""

from dataclasses import dataclass

from dacs.nodes.stimulus import StimulusSensor


@dataclass(frozen=True)
class ForceSensor(StimulusSensor):
    """The force of hits and contacts on a site [N]. Both of its levels are estimates."""

    threshold: float = 40.0
    red: float = 200.0
    sense, unit = "force", "N"
