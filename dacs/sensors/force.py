"""The force sensor."""

from dataclasses import dataclass

from dacs.nodes.stimulus import StimulusSensor


@dataclass(frozen=True)
class ForceSensor(StimulusSensor):
    """Senses the force of hits and contacts on a site [N]. Both thresholds are estimates."""

    threshold: float = 40.0
    red: float = 200.0
    sense, unit = "force", "N"
