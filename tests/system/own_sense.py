"""A user's plug-in, which only the head has."""

from dataclasses import dataclass

import dacs


@dataclass(frozen=True)
class Tender(dacs.StimulusSensor):
    threshold: float = 30.0
    red: float = 50.0
    sense = "heat"
