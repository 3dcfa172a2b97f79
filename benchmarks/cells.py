"""Cobot cells with the operator and the fixture each moved at random by up to 20 cm.

The operator's own speed at a contact must stay under 5 m/s, and every plan must end or give up.
That speed is the fastest that an end of the touching segment moves, in the two frames up to it.
"""

import argparse
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import dacs
from cosim.core.events import ENDINGS
from dacs.simulation.play import play_together

FASTEST, FARTHEST = 5.0, 200.0  # [m/s], [mm]
DURATION, TOGETHER = 30.0, 50  # [s], and the cells in one batch
FIXTURE = np.array([-200.0, -400.0, 915.0])  # where the scenario has it [mm]
STATURES = (1524, 1869)  # as in the cell's study [mm]


class Cell(NamedTuple):
    """What became of one cell.

    Attributes:
        changes: What it sets in the scenario.
        speed: The operator's greatest speed at a contact [m/s].
        unfinished: The instructions that had not ended.
        aborted: Those that gave up.
    """

    changes: dict[str, object]
    speed: float
    unfinished: list[str]
    aborted: list[str]


def draw(seed: int, index: int) -> dict[str, object]:
    """Return a cell's changes: moves that are even over a disc on the floor, and a stature."""
    random = np.random.default_rng([seed, index])
    angles, radii = random.uniform(0, 2 * np.pi, 2), FARTHEST * np.sqrt(random.random(2))
    moves = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), [0, 0]]).round()
    return {
        "avatars.operator.at": moves[0].tolist(),
        "avatars.operator.stature": int(random.integers(*STATURES)),
        "scene.fixture.at": (FIXTURE + moves[1]).tolist(),
    }


def contact_speed(result: dacs.RunResult) -> float:
    """Return the operator's greatest speed at a contact [m/s], from the motion."""
    take, rate = result.takes["operator"], result.scenario.rate
    rig, fastest = take.character.rig, 0.0
    for event in (own for own in result.events if own.type == "contact"):
        frame, segment = round(event.time * rate), rig.site(event.details["site"])["segment"]
        world = rig.to_world(take.motion[max(frame - 2, 0) : frame + 1])
        for end in ("start", "end"):
            steps = np.diff(world.locate(segment["joint"][0], segment[end]), axis=0)
            fastest = max(fastest, rate * float(np.linalg.norm(steps, axis=1).max()))
    return fastest


def cells(count: int, seed: int, duration: float = DURATION) -> Iterator[Cell]:
    """Run cells, many as the worlds of one batch."""
    for first in range(0, count, TOGETHER):
        drawn = [draw(seed, index) for index in range(first, min(first + TOGETHER, count))]
        worlds = [dacs.load_scenario("cobot-cell", own | {"duration": duration}) for own in drawn]
        for changes, result in zip(drawn, play_together(worlds), strict=True):
            ends = {own.source: own.type for own in result.events if own.type in ENDINGS}
            plan = result.scenario.plan
            unfinished = [id for id in plan if ends.get(id) not in ("end", "abort")]
            aborted = [id for id in plan if ends.get(id) == "abort"]
            yield Cell(changes, contact_speed(result), unfinished, aborted)


def main() -> int:
    """Print each cell that fails and the totals, and return 1 if any does."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options, found = parser.parse_args(), []
    for index, cell in enumerate(cells(options.count, options.seed)):
        found.append(cell)
        if cell.speed >= FASTEST or cell.unfinished:
            print(f"{index}: {cell.speed:.1f} m/s, unfinished {cell.unfinished}, {cell.changes}")
    fast = sum(cell.speed >= FASTEST for cell in found)
    endless = sum(bool(cell.unfinished) for cell in found)
    fastest = max(cell.speed for cell in found)
    print(f"{len(found)} cells. The fastest contact is at {fastest:.2f} m/s.")
    print(f"{fast} have one at {FASTEST:g} m/s or more, and {endless} have not ended.")
    for id in dict.fromkeys(id for cell in found for id in cell.aborted):
        print(f"{id} aborted in {sum(id in cell.aborted for cell in found)}.")
    return int(bool(fast or endless))


if __name__ == "__main__":
    sys.exit(main())
