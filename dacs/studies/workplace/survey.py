"""What a workplace study measures in each trial."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cosim import Event
from cosim.body.rig import part_of
from cosim.errors import InputError, unknown
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import Scenario
from dacs.studies.outcomes import Measure
from dacs.studies.schema import WorkplaceEntry
from dacs.studies.workplace.burns import hot_touches
from dacs.studies.workplace.flinch import Flinch, flinch_of
from dacs.studies.workplace.limits import Limit
from dacs.studies.workplace.space import CELL, capsules_of, pack_cells

MEASURES = {
    "second_collision": Measure("Second collision", "share"),
    "clearance": Measure("Least clearance", "mm"),
    "swept_volume": Measure("Swept volume", "L"),
    "limit_use": Measure("Hardest contact, of its limit", "%"),
    "contact_time": Measure("Time on a hot surface", "s"),
    "burn_margin": Measure("Burn margin", "s", signed=True),
    "effort": Measure("Peak effort", "%"),
    "arm_fatigue": Measure("Arm fatigue", "%"),
    "trunk_fatigue": Measure("Trunk fatigue", "%"),
}


class Contact(NamedTuple):
    """A `contact` event, and whether it is a second collision. It is a row of contacts.csv."""

    time: float
    avatar: str
    site: str
    object: str
    speed: float
    force: float
    second: int


@dataclass(frozen=True)
class Workplace:
    """A study's `workplace` section, with the limits that it names."""

    entry: WorkplaceEntry
    limits: Mapping[str, Limit]

    def kept_clear(self, scenario: Scenario) -> list[str]:
        """Return the objects whose clearance counts: by default those with a track or a mesh."""
        scene = scenario.resolved["scene"]
        if self.entry.keep_clear is None:
            return [id for id, own in scene.items() if own.get("track") or own.get("mesh")]
        return [id for id in self.entry.keep_clear if id in scene]

    def check(self, scenarios: Iterable[Scenario]) -> None:
        """Raise an InputError if `keep_clear` names an object that no layout has."""
        things = [id for own in scenarios for id in own.resolved["scene"]]
        if missing := [id for id in self.entry.keep_clear or () if id not in things]:
            raise InputError(unknown("object", missing[0], dict.fromkeys(things)))

    def survey(self, result: RunResult) -> dict[str, Any]:
        """Return a value for each of MEASURES, and under "details" what a report needs besides."""
        things, flinches, touches = _things(result.scenario), list[Flinch](), []
        for name, take in result.takes.items():
            capsules = capsules_of(take.character.rig, take.motion)
            touches += hot_touches(take, *capsules, result.solids)
            flinches += [
                flinch_of(own, take, capsules, result.solids, self.entry.flinch)
                for own in result.reactions
                if own.avatar == name
            ]
        contacts = [_contact(e, flinches, things) for e in result.events if e.type == "contact"]
        cells = np.unique(np.vstack([np.zeros((0, 3), int), *(f.cells for f in flinches)]), axis=0)
        gaps = {
            id: round(1000 * max(min(float(f.gaps[things[id]].min()) for f in flinches), 0.0), 1)
            for id in (self.kept_clear(result.scenario) if flinches else ())
        }
        # The flinch stops at what it strikes, so the recorded skin may stay a little short of it.
        gaps |= {own.object: 0.0 for own in contacts if own.second and own.object in gaps}
        margins = [own.burn_time - own.duration for own in touches if own.burn_time is not None]
        judged = not contacts or any(part_of(own.site) in self.limits for own in contacts)
        use = round(100 * max(map(self.use_of, contacts), default=0.0), 2) if judged else None
        cut = any(f.first + self.entry.flinch * f.take.rate > len(f.take.motion) for f in flinches)
        return _levels(result) | {
            "second_collision": int(any(own.second for own in contacts)),
            "clearance": min(gaps.values(), default=None),
            "swept_volume": round(1000 * len(cells) * CELL**3, 3),
            "limit_use": use,
            "contact_time": max((own.duration for own in touches), default=0.0),
            "burn_margin": round(min(margins), 6) if margins else None,
            "details": {
                "contacts": [*map(list, contacts)],
                "gaps": gaps,
                "cut_short": cut,
                "cells": pack_cells(cells),
            },
        }

    def use_of(self, contact: Contact) -> float:
        """Return a contact's force as a share of the limit for a free part; 0 without a limit."""
        limit = self.limits.get(part_of(contact.site))
        return contact.force / limit.forces(self.entry.contact_area)[0] if limit else 0.0


def _things(scenario: Scenario) -> dict[str, list[int]]:
    """Return the objects of each entry of the scene: a mesh has many."""
    found: dict[str, list[int]] = {}
    for index, name in enumerate(scenario.scene):
        found.setdefault(name.partition(".")[0], []).append(index)
    return found


def _contact(event: Event, flinches: list[Flinch], things: Mapping[str, list[int]]) -> Contact:
    site, name, speed, force = (event.details[key] for key in Contact._fields[2:6])
    thing = name.partition(".")[0]
    second = any(own.strikes(event, things[thing]) for own in flinches)
    return Contact(
        round(event.time or 0.0, 6), event.avatar, site, thing, speed, force, int(second)
    )


def _levels(result: RunResult) -> dict[str, Any]:
    """Return the peak effort and fatigue over all avatars [%]; None without an effort sensor."""
    found: dict[str, list[float]] = {"effort": [], "arm_fatigue": [], "trunk_fatigue": []}
    for take in result.takes.values():
        for name in (name for name, own in take.sensors.items() if own.sense == "effort"):
            for level, values in found.items():
                values.append(round(100 * float(take.levels[f"{name}.{level}"].max()), 3))
    return {level: max(values, default=None) for level, values in found.items()}
