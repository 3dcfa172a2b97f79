"""Fells random people, and counts the falls that break a bound of `dacs.testing.falls`."""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import cosim
import dacs
from dacs.simulation.crowd import alike
from dacs.testing.falls import bounds

BATCH, DURATION = 20, 16.0  # [s]
ACTIVITIES = {
    "standing": cosim.Idle,
    "walking": partial(cosim.Walk, by=(0, 0, 3.0)),
    "running": partial(cosim.Walk, by=(0, 0, 5.0), speed=2.6),
    "crouching": partial(cosim.Crouch, 0.25, 3.0),
    "pointing": partial(cosim.Point, (1.0, 1.5, 3.0)),
}
FURNITURE = {
    "bench": cosim.SceneObject(cosim.Box(1.2, 0.45, 0.4), (0.0, 0.225, 1.5)),
    "table": cosim.SceneObject(cosim.Box(0.7, 0.8, 1.2), (1.7, 0.4, 0.0)),
    "wall": cosim.SceneObject(cosim.Box(3.0, 2.2, 0.1), (0.0, 1.1, -1.5)),
    "rail": cosim.SceneObject(cosim.Box(0.04, 0.04, 2.0), (-1.3, 1.0, 0.0)),
}
SITES = ("chest", "abdomen", "pelvis", "left_shoulder", "right_shoulder")
MOST_FAILED = 0.02


def drawn(seed: int, number: int, bodies: Sequence[cosim.Character]) -> dacs.Scenario:
    """Return a batch of people, each of whom gets 2.5 to 4 N s/kg from some side in 0.15 s."""
    random, body = np.random.default_rng([seed, number]), bodies[number % len(bodies)]
    activity = random.choice([*ACTIVITIES])
    people = alike(BATCH, 1.0, (0.0, 0.0, 0.0), 0.0)
    people["stature"], people["facing"] = (
        random.uniform(1.4, 2.0, BATCH),
        random.uniform(-3, 3, BATCH),
    )
    people["at"][:, ::2] = random.uniform(-0.5, 0.5, (BATCH, 2))
    crowd = dacs.Avatar(body, count=BATCH, people=people, dynamics="physical")
    hits = []
    for name, mass in zip(crowd.names("a"), crowd.rig.masses, strict=True):
        angle, force = random.uniform(0, 2 * np.pi), random.uniform(2.5, 4) * mass / 0.15
        when = {"start": random.uniform(0.8, 1.4), "origin": (np.sin(angle), 0.0, np.cos(angle))}
        hits.append(dacs.Hit(str(random.choice(SITES)), force, avatar=name, **when))
    furnished = activity not in ("walking", "running") and random.random() < 0.6
    return dacs.Scenario(
        name=f"{activity}{' among furniture' * furnished}",
        avatars={"a": crowd},
        duration=DURATION,
        scene=FURNITURE if furnished else {},
        stimuli=hits,
        plan={"work": dacs.PlanStep(ACTIVITIES[activity])},
    )


def judged(scenario: dacs.Scenario) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield each avatar that falls, with the measures that are out of bounds."""
    result = dacs.run(scenario)
    if result.errors:
        raise dacs.RunError(result.errors[0].details["message"])
    for name in sorted({own.avatar for own in result.events if own.type == "balance_lost"}):
        yield (
            name,
            {own.name: own.value for own in bounds(result, name) if not own.value <= own.most},
        )


def main(arguments: Sequence[str] | None = None) -> int:
    """List the falls that fail, and return 1 if too many do."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("characters", nargs="*", type=Path, help="bodies besides the built-in one")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options, counts, falls, failed = parser.parse_args(arguments), Counter[str](), 0, 0
    with warnings.catch_warnings(action="ignore", category=dacs.InputWarning):
        bodies = [cosim.Character.read(path, rest=True) for path in options.characters]
    bodies.insert(0, cosim.Character.of(cosim.hanim()))
    number = 0
    while falls < options.count:
        for name, faults in judged(scenario := drawn(options.seed, number, bodies)):
            falls, failed = falls + 1, failed + bool(faults)
            counts.update(faults.keys())
            if faults:
                listed = "; ".join(f"{kind} {value:.3g}" for kind, value in faults.items())
                print(f"{number} {name}, {scenario.name}: {listed}", flush=True)
        number += 1
    print(
        f"{failed} of {falls} falls fail",
        *(f"{n:5} {kind}" for kind, n in counts.items()),
        sep="\n",
    )
    return int(failed > MOST_FAILED * falls)


if __name__ == "__main__":
    sys.exit(main())
