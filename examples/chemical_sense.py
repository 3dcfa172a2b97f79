"""A new sense: skin that stings under a splash of something caustic.

A stimulus and a sensor that share a sense's name are all that it takes. The standard analyzers
and effectors do the rest.
"""

from dataclasses import dataclass

import cosim
import dacs


@dataclass(frozen=True)
class Splash(dacs.Stimulus):
    """A liquid of a concentration [%]."""

    sense = "chemical"


@dataclass(frozen=True)
class ChemicalSensor(dacs.StimulusSensor):
    """It stings from 2%, and is in the red from 10%. Both are made up for the example."""

    threshold: float = 2.0
    red: float = 10.0
    sense, unit = "chemical", "%"


BODY = dacs.standard_body(senses=["heat", "force", "sway", ChemicalSensor])

if __name__ == "__main__":
    worker = dacs.Avatar(cosim.Character.of(cosim.hanim()), nerves=BODY)
    splash = Splash("right_hand", 15, start=0.5, origin="front")
    scenario = dacs.Scenario(avatars={"worker": worker}, duration=3.0, stimuli=[splash])
    for reaction in dacs.run(scenario).reactions:
        print(f"{reaction.site}: {reaction.value:g}{reaction.unit}, {reaction.travel:.2f} m")
