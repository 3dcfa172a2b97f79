"""Short procedural walks to train on, since captures seldom begin or end at a stand."""

from collections.abc import Iterator

import numpy as np

import cosim
from cosim.arrays import Floats
from cosim.gait import state as s

_TOGETHER, _WAIT, _LONGEST = 10, 0.3, 20.0  # in one batch; standing, and in all [s]
_ASIDE, _BACKWARD = 3, 2  # how many of a batch


def synthetic_walks(count: int, draw: np.random.Generator) -> Iterator[Floats]:
    """Yield the states of at least `count` walks, which start, may turn, and stop.

    Some step aside, and some are played in reverse, which is much how people walk backward.
    """
    body = cosim.hanim()
    for _ in range(0, count, _TOGETHER):
        plan = [
            cosim.Instruction(f"go{row}", _random_walk(row, draw), start=_WAIT, rows=[row])
            for row in range(_TOGETHER)
        ]
        frames, ends = list[Floats](), dict[int, int]()
        with cosim.CoSimulator(body[[0] * _TOGETHER], rate=s.RATE, instructions=plan) as simulator:
            while len(ends) < _TOGETHER and len(frames) < _LONGEST * s.RATE:
                ends |= {e.row: len(frames) for e in simulator.step() if e.type == "end"}
                frames.append(simulator.pose.data)
        for row, end in ends.items():
            kept = np.minimum(np.arange(end + round(_WAIT * s.RATE)), end)
            kept = kept[::-1] if row < _BACKWARD else kept
            yield s.states_of(body, cosim.Pose(np.array([frames[k][row] for k in kept])))


def _random_walk(row: int, draw: np.random.Generator) -> cosim.MMU:
    if row >= _TOGETHER - _ASIDE:
        turn = draw.normal() * draw.choice((0.1, 0.6))
        return cosim.Step(draw.choice(("left", "left", "left", "back")), draw.uniform(0.2, 2), turn)
    speed = draw.uniform(0.35, 1.1 if row < _BACKWARD else 1.6)
    angle = draw.normal() * draw.choice((0.1, 0.7, 2.0))
    goal = speed * draw.uniform(0.15, 2.8) * np.array([np.sin(angle), 0.0, np.cos(angle)])
    return cosim.Walk(goal, speed=speed, facing=angle + draw.normal() * draw.choice((0, 0, 1)))
