"""Aggregates the trials of one workplace layout."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cosim.body.rig import part_of
from dacs.studies.workplace.limits import REGIONS, Limit
from dacs.studies.workplace.space import CELL, unpack_cells
from dacs.studies.workplace.survey import Contact, Workplace

Cell = tuple[int, ...]


class ContactSummary(NamedTuple):
    """All contacts of one body region with one object. Shares are of the layout's trials.

    Attributes:
        region: One of REGIONS.
        object: The object that was hit.
        share: The fraction of trials with such a contact.
        hardest: The contact with the most force.
        limit: The region's limit, if the table has one.
        over_free: In how many the force, or the pressure, exceeds the limit for a free part.
        over_clamped: The same for a clamped one.
        speed_at_limit: The closing speed that would just reach the limit for a free part [m/s].
    """

    region: str
    object: str
    share: float
    hardest: Contact
    limit: Limit | None
    over_free: float
    over_clamped: float
    speed_at_limit: float


@dataclass
class Layout:
    """One variant's trials, without those that failed.

    Attributes:
        workplace: What is measured.
        trials: How many there are.
        unmoved: In how many there was no flinch.
        cut_short: In how many the run ended before a flinch did.
        cells: Those that any flinch entered.
        plan: For each column of cells (x, z), in how many trials a flinch entered it.
        side: The same for each row of cells (y, z).
        gaps: For each object to keep clear of, its clearance in each trial with a flinch [mm].
        worst: The row of the trial with the hardest contact for its limit, or the least clearance.
        worst_contact: That contact.
    """

    workplace: Workplace
    trials: int = 0
    unmoved: int = 0
    cut_short: int = 0
    cells: set[Cell] = field(default_factory=set)
    plan: Counter[Cell] = field(default_factory=Counter)
    side: Counter[Cell] = field(default_factory=Counter)
    gaps: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    worst: Mapping[str, Any] | None = None
    worst_contact: Contact | None = None
    _hardest: dict[tuple[str, str], list[Contact]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, row: Mapping[str, Any], details: Mapping[str, Any]) -> list[Contact]:
        """Add a trial to the totals, and return its contacts."""
        self.trials += 1
        self.unmoved += not row["reacted"]
        self.cut_short += details["cut_short"]
        cells = [*map(tuple, unpack_cells(details["cells"]).tolist())]
        self.cells.update(cells)
        self.plan.update({(x, z) for x, _, z in cells})
        self.side.update({(y, z) for _, y, z in cells})
        for thing, gap in details["gaps"].items():
            self.gaps[thing].append(gap)
        contacts = [Contact(*own) for own in details["contacts"]]
        rising = sorted(contacts, key=lambda contact: contact.force)
        for key, contact in {(part_of(own.site), own.object): own for own in rising}.items():
            self._hardest[key].append(contact)
        if self.worst is None or severity(row) > severity(self.worst):
            self.worst = row
            self.worst_contact = max(rising[::-1], key=self.workplace.use_of, default=None)
        return contacts

    @property
    def envelope(self) -> float:
        """The volume of the union of all trials' swept cells [L]."""
        return 1000 * len(self.cells) * CELL**3

    def blows(self) -> list[ContactSummary]:
        """Return the contacts by region and object, the hardest of each region first."""
        found = [self._blow(*key, own) for key, own in self._hardest.items()]
        return sorted(found, key=lambda own: (REGIONS.index(own.region), -own.hardest.force))

    def _blow(self, region: str, thing: str, contacts: list[Contact]) -> ContactSummary:
        hardest, limit = max(contacts, key=lambda c: c.force), self.workplace.limits.get(region)
        found = (region, thing, len(contacts) / self.trials, hardest, limit)
        if limit is None:
            return ContactSummary(*found, math.nan, math.nan, math.nan)
        free, clamped = limit.forces(self.workplace.entry.contact_area)
        over = [sum(own.force > most for own in contacts) / self.trials for most in (free, clamped)]
        # The force grows in proportion to the speed.
        speed = hardest.speed * free / hardest.force if hardest.force else math.nan
        return ContactSummary(*found, over[0], over[1], speed)


def severity(row: Mapping[str, Any]) -> tuple[bool, bool, float, float]:
    """Order trials: a force over its limit, then a second collision, then a small clearance."""
    use = row["limit_use"] or 0.0
    over, second = use > 100, bool(row["second_collision"])
    clearance = math.inf if row["clearance"] is None else row["clearance"]
    return over, second, 0.0 if over else -clearance, use
