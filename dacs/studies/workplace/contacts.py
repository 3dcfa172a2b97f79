"""Judges a contact against its region's limit."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from cosim import Event
from cosim.body.rig import part_of, site_index
from cosim.body.tissue import spring_of
from dacs.physics.impact import reduced
from dacs.robots.robot import thing_of
from dacs.studies.workplace.limits import Limit


class Contact(NamedTuple):
    """A `contact` event. It is a row of contacts.csv.

    Attributes:
        time: When it was [s].
        avatar: Who was touched.
        site: Where.
        object: The entry of the scene, the robot, the person or the floor.
        speed: The closing speed [m/s].
        force: The peak force [N].
        second: 1 for a second collision.
        region: One of REGIONS.
        part: The object's full name, which for a robot names the link.
        against: What the site was clamped against, or "" if it was free.
        object_speed: The object's own part of the closing speed [m/s].
        limit: The limit that applies, free or clamped [N], if the table has the region.
        speed_at_limit: The object's speed that would just reach it [m/s], if the object moved.
    """

    time: float
    avatar: str
    site: str
    object: str
    speed: float
    force: float
    second: int
    region: str
    part: str
    against: str
    object_speed: float
    limit: float | None
    speed_at_limit: float | None

    @property
    def use(self) -> float:
        """The force as a share of the limit; 0 without one."""
        return self.force / self.limit if self.limit else 0.0


def judge(event: Event, second: bool, limits: Mapping[str, Limit], area: float | None) -> Contact:
    """Return a contact with its limit, for a contact area [cm²]."""
    own = event.details
    region, against = own.get("region", part_of(own["site"])), own.get("against", "")
    limit = limits[region].forces(area)[bool(against)] if region in limits else None
    met = (own["site"], thing_of(own["object"]), own["speed"], own["force"], int(second))
    more = (region, own["object"], thing_of(against), own.get("object_speed", 0.0))
    speed = None if limit is None else _speed_at(limit, own)
    return Contact(round(event.time or 0.0, 6), event.avatar, *met, *more, limit, speed)


def _speed_at(limit: float, contact: Mapping[str, Any]) -> float | None:
    """Solve the formulas of `dacs.physics.impact` for the object's speed. The person's stays."""
    if (speed := contact.get("object_speed", 0.0)) <= 0:
        return None
    stiffness, mass = spring_of(site_index(contact["site"]), contact.get("region"))
    if "against" in contact:
        if "drive" not in contact:
            return None  # an object on a track keeps squeezing, however slow it is
        found = (limit - contact["drive"]) / math.sqrt(stiffness * contact["mass"])
    else:
        closing = limit / math.sqrt(stiffness * reduced(mass, contact.get("mass", 0.0)))
        found = closing - max(contact["speed"] - speed, 0.0)
    return round(max(float(found), 0.0), 4)
