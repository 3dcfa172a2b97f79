"""The events of a physical body's landings, trips and slips."""

from collections.abc import Iterator, Sequence

import numpy as np

from cosim.arrays import Ints, Records
from cosim.body.rig import SIDES, SITES
from cosim.body.tissue import impact_force
from cosim.core.body import BodyEvent
from cosim.dynamics.links import SITE_OF_LINK

FLOOR = "floor"
"""The object that a contact with the ground names."""
_SOFTLY = 0.2  # a link that meets the floor more slowly makes no event [m/s]


def ground_events(steps: Records, rows: Ints, objects: Sequence[str]) -> Iterator[BodyEvent]:
    """Yield the events that some rows of (A,) STEP records have noted in this frame."""
    trips, slips, speeds = (steps[name][rows] for name in ("trips", "slips", "landings"))
    for k, side in zip(*trips.nonzero(), strict=True):
        details = {"site": f"{SIDES[side]}_foot", "object": objects[trips[k, side] - 1]}
        yield BodyEvent("trip", int(rows[k]), details)
    for k, side in zip(*slips[..., 0].nonzero(), strict=True):
        index, distance, speed = np.round(slips[k, side], 4).tolist()
        details = {"site": f"{SIDES[side]}_foot", "object": objects[int(index) - 1]}
        yield BodyEvent("slip", int(rows[k]), details | {"distance": distance, "speed": speed})
    for k, link in zip(*(speeds > _SOFTLY).nonzero(), strict=True):
        site, speed = SITE_OF_LINK[link], round(float(speeds[k, link]), 4)
        impact = {"speed": speed, "force": round(impact_force(site, speed), 2)}
        yield BodyEvent("contact", int(rows[k]), {"site": SITES[site], "object": FLOOR} | impact)
