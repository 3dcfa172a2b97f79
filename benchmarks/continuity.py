"""Tries the law `continuous` on random scenarios, and counts the ways in which they break it."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import hypothesis

from cosim.dynamics.interface import DYNAMICS
from dacs.simulation.jumps import jumps
from dacs.simulation.play import play
from dacs.testing.continuity import overruns, rises
from dacs.testing.random_scenarios import Entry, documents, scenario_from

MOST_BOUNDED = 0.02
"""The share of scenarios in which the body's last resort may act."""


def drawn(seed: int, count: int) -> Iterator[Entry]:
    """Yield scenario files. Each has its own seed, since Hypothesis would vary earlier ones."""
    for number in range(count):
        found: list[Entry] = []

        @hypothesis.seed(seed * 1_000_000 + number)
        @hypothesis.settings(max_examples=2, database=None, deadline=None)
        @hypothesis.given(documents())
        def keep(document: Entry) -> None:
            found.append(document)  # noqa: B023

        keep()
        yield found[-1]  # the first is always the simplest


def judge(document: Entry, fine: bool) -> dict[str, list[str]]:
    """Return what is wrong with one scenario, by kind. With `fine` it also runs at 400 Hz."""
    scenario = scenario_from(document)
    rates = dict.fromkeys((100.0, *[400.0] * fine, scenario.rate))
    usual, *others = results = [play(replace(scenario, rate=rate)) for rate in rates]
    bounds = [event for own in results for event in own.events if event.type == "bounded"]
    return {
        "jump": list(jumps(usual)),
        "jump at another rate": [fault for own in others for fault in jumps(own)],
        "range": [fault for own in results for fault in overruns(own)],
        "rise": list(rises(usual, others[0])) if fine else [],
        "fall": [f"it fell at {e.time:g} s" for e in usual.events if e.type == "balance_lost"],
        "bounded": [f"{own.details['joint']} was bounded at {own.time:g} s" for own in bounds],
    }


def main() -> int:
    """Print each fault and the counts, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fine", type=int, help="how many to run at 400 Hz too; by default all")
    parser.add_argument("--keep", type=Path, help="a folder for the scenarios that fail")
    parser.add_argument("--dynamics", choices=DYNAMICS, default="kinematic")
    options, counts = parser.parse_args(), Counter[str]()
    for number, document in enumerate(drawn(options.seed, options.count)):
        document["avatars"]["a"]["dynamics"] = options.dynamics
        fine = options.fine is None or number < options.fine
        found = {kind: own[0] for kind, own in judge(document, fine).items() if own}
        counts.update(found.keys())
        if found:
            print(f"{number}: {'; '.join(found.values())}", flush=True)
        if found and options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            (options.keep / f"{number}.yaml").write_text(json.dumps(document, indent=2))
    print(f"Of {options.count}:", ", ".join(f"{count} {kind}" for kind, count in counts.items()))
    bounded, _ = counts.pop("bounded", 0), counts.pop("fall", 0)
    return int(bool(counts) or bounded >= MOST_BOUNDED * options.count)


if __name__ == "__main__":
    sys.exit(main())
