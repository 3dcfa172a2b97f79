"""What a workplace study measures in each trial."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim import Event
from cosim.core.body_events import FLOOR
from cosim.errors import InputError, unknown
from dacs.robots.robot import thing_of
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import Scenario
from dacs.studies.outcomes import Measure
from dacs.studies.schema import WorkplaceEntry
from dacs.studies.statistics import Rows
from dacs.studies.workplace.burns import hot_touches
from dacs.studies.workplace.contacts import Contact, judge
from dacs.studies.workplace.flinch import Flinch, flinch_of
from dacs.studies.workplace.limits import Limit
from dacs.studies.workplace.space import CELL, capsules_of, pack_cells
from dacs.studies.workplace.verdicts import implausible, stopped_time, unfinished

MEASURES = {
    "over_limit": Measure("Over a force limit", "share"),
    "clamped": Measure("Clamped", "share"),
    "unfinished": Measure("Job not finished", "share"),
    "second_collision": Measure("Second collision", "share"),
    "clearance": Measure("Least clearance", "mm"),
    "swept_volume": Measure("Swept volume", "L"),
    "limit_use": Measure("Hardest contact, of its limit", "%"),
    "contact_time": Measure("Time on a hot surface", "s"),
    "burn_margin": Measure("Burn margin", "s", signed=True),
    "effort": Measure("Peak effort", "%"),
    "arm_fatigue": Measure("Arm fatigue", "%"),
    "trunk_fatigue": Measure("Trunk fatigue", "%"),
    "robot_stopped": Measure("Robot stopped", "s"),
}
NOTES = ("valid", "implausible", "unfinished_because", "cut_short")
"""The columns that qualify a trial."""


@dataclass(frozen=True)
class Workplace:
    """A study's `workplace` section, with the limits that it names."""

    entry: WorkplaceEntry
    limits: Mapping[str, Limit]

    def kept_clear(self, scenario: Scenario) -> list[str]:
        """Return what the clearance counts from: by default robots, tracked objects and meshes."""
        scene, robots = scenario.resolved["scene"], scenario.robots
        if self.entry.keep_clear is None:
            return [
                *(id for id, own in scene.items() if own.get("track") or own.get("mesh")),
                *robots,
            ]
        return [id for id in self.entry.keep_clear if id in scene or id in robots]

    def check(self, scenarios: Iterable[Scenario]) -> None:
        """Raise an InputError if `keep_clear` names an object that no layout has."""
        things = [id for own in scenarios for id in (*own.resolved["scene"], *own.robots)]
        if missing := [id for id in self.entry.keep_clear or () if id not in things]:
            raise InputError(unknown("object", missing[0], dict.fromkeys(things)))

    def survey(self, result: RunResult) -> dict[str, Any]:
        """Return a value for each of MEASURES and NOTES, and "details" for the report."""
        things, flinches, touches = _things(result.scenario), list[Flinch](), []
        for name, take in result.takes.items():
            capsules = capsules_of(take.character.rig, take.motion)
            touches += hot_touches(take, *capsules, result.solids)
            flinches += [
                flinch_of(own, take, capsules, result.solids, self.entry.flinch)
                for own in result.reactions
                if own.avatar == name
            ]
        contacts = [
            judge(own, _is_second(own, flinches, things), self.limits, self.entry.contact_area)
            for own in result.events
            if own.type == "contact"
        ]
        kept = self.kept_clear(result.scenario)
        gaps = {
            id: round(1000 * max(min(float(f.gaps[things[id]].min()) for f in flinches), 0.0), 1)
            for id in (kept if flinches else ())
        }
        # What was touched has no clearance, whether or not that was during a flinch.
        gaps |= {own.object: 0.0 for own in contacts if own.object in kept}
        cells = np.unique(np.vstack([np.zeros((0, 3), int), *(f.cells for f in flinches)]), axis=0)
        margins = [own.burn_time - own.duration for own in touches if own.burn_time is not None]
        cut = any(f.first + self.entry.flinch * f.take.rate > len(f.take.motion) for f in flinches)
        return {
            **_forces(contacts),
            **_levels(result),
            **_verdicts(result),
            "clearance": min(gaps.values(), default=None),
            "swept_volume": round(1000 * len(cells) * CELL**3, 3),
            "contact_time": max((own.duration for own in touches), default=0.0),
            "burn_margin": round(min(margins), 6) if margins else None,
            "cut_short": int(cut),
            "details": {
                "contacts": [*map(list, contacts)],
                "gaps": gaps,
                "cells": pack_cells(cells),
            },
        }


def counted(rows: Rows, measures: Iterable[str]) -> Rows:
    """Return a table in which the trials with implausible motion have no values."""
    blank = dict.fromkeys(measures)
    return [{**row, **blank} if row.get("valid") == 0 else row for row in rows]


def _things(scenario: Scenario) -> dict[str, list[int]]:
    """Return the objects of each entry of the scene: a mesh has many."""
    found: dict[str, list[int]] = {}
    for index, name in enumerate(scenario.scene):
        found.setdefault(thing_of(name), []).append(index)
    return found


def _is_second(event: Event, flinches: list[Flinch], things: Mapping[str, list[int]]) -> bool:
    # Landing on the floor belongs to a fall, which is counted by itself.
    objects = things.get(thing_of(event.details["object"]), [])
    return event.details["object"] != FLOOR and any(own.strikes(event, objects) for own in flinches)


def _forces(contacts: list[Contact]) -> dict[str, Any]:
    judged = not contacts or any(own.limit for own in contacts)
    use = max((own.use for own in contacts), default=0.0)
    return {
        "over_limit": int(use > 1),
        "limit_use": round(100 * use, 2) if judged else None,
        "clamped": int(any(own.against for own in contacts)),
        "second_collision": int(any(own.second for own in contacts)),
    }


def _verdicts(result: RunResult) -> dict[str, Any]:
    doubt, failure = implausible(result), unfinished(result)
    return {
        "valid": int(not doubt),
        "implausible": doubt,
        "unfinished": int(bool(failure)),
        "unfinished_because": failure,
        "robot_stopped": stopped_time(result),
    }


def _levels(result: RunResult) -> dict[str, Any]:
    """Return the peak effort and fatigue over all avatars [%]; None without an effort sensor."""
    found: dict[str, list[float]] = {"effort": [], "arm_fatigue": [], "trunk_fatigue": []}
    for take in result.takes.values():
        for name in (name for name, own in take.sensors.items() if own.sense == "effort"):
            for level, values in found.items():
                values.append(round(100 * float(take.levels[f"{name}.{level}"].max()), 3))
    return {level: max(values, default=None) for level, values in found.items()}
