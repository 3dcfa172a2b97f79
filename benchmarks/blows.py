"""Prints what blows do to physical bodies: who falls, how heads land, and how a queue yields."""

import numpy as np

import cosim
import dacs
from dacs.testing.random_worlds import load
from dacs.validation import falls

IMPULSES, PEOPLE = (0.8, 1.1, 1.4, 1.8, 2.1, 2.4, 3.0), 40  # [N s/kg]


def felled() -> None:
    """Strike standing people of random heights on the chest, from random directions."""
    random = np.random.default_rng(0)
    for impulse in IMPULSES:
        crowd = falls.population(random.uniform(1.5, 1.95, PEOPLE))
        origins = [(np.sin(own), 0.0, np.cos(own)) for own in random.uniform(0, 2 * np.pi, PEOPLE)]
        fell = falls.strike(crowd, np.full(PEOPLE, impulse), origins, watched=2.5)
        print(f"{impulse} N s/kg fells {sum(map(bool, fell))} of {PEOPLE}", flush=True)


def heads() -> None:
    """Compare the head's mean landing speed with the reflexes of a fall and without."""
    for origin in ("back", "left", "front"):
        caught, limp = (
            np.mean([own.speed_of("head") for own in falls.barely_felled(origin, limp)])
            for limp in (False, True)
        )
        print(f"From the {origin}, the head lands at {caught:.1f} m/s, and limp at {limp:.1f}")


def queue(impulse: float) -> None:
    """Shove the last of five people who stand 30 cm apart with an impulse [N s]."""
    avatars = {f"p{k}": {"at": [0, 0, 0.3 * k]} for k in range(5)}
    shove = {"hit": f"{impulse} N s", "site": "chest", "from": "back", "avatar": "p0"}
    stimuli = {"shove": shove | {"start": 0.2, "duration": 0.1}}
    result = dacs.run(load({"duration": 2, "rate": 100, "avatars": avatars, "stimuli": stimuli}))
    peaks = []
    for take in result.takes.values():
        rig = take.character.rig
        centres = cosim.centre_of_mass(rig, rig.to_world(take.motion))
        peaks.append(round(rig.masses[0] * np.gradient(centres[:, 2], 1 / take.rate).max()))
    print(f"A shove of {impulse} N s gives the queue peak momenta of {peaks} N s")


if __name__ == "__main__":
    felled()
    heads()
    queue(60)
    queue(100)
