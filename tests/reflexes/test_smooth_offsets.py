"""What effectors of posture send never jumps, and they move feet only in the air."""

import numpy as np
import pytest
from reflexes.bodies import load

import dacs
from cosim.body.rig import SITES
from dacs.anatomy import registry
from dacs.stimuli import ORIGINS

HARDEST = {"shift": 250, "feet": 300, "bends": 800, "swings": 50, "weights": 1500, "points": 250}
"""Accelerations [m/s², rad/s², 1/s²]. At 1000 Hz, a step of 0.3 mm in an offset exceeds them."""


def random_scenario(seed, rate=None):
    """Return blows, burns, bangs and balls on a body that walks, runs, jumps or crouches."""
    random = np.random.default_rng(seed)

    def pick(options):
        return list(options)[random.integers(len(options))]

    def between(low, high):
        return float(random.uniform(low, high))

    stature, stimuli, scene = between(1.0, 2.1), {}, {}
    motions = [
        {"do": "walk", "by": [between(-2, 2), 0, between(1, 4)]},
        {"do": "walk", "by": [0, 0, 9], "speed": between(2, 4)},
        {"do": "walk", "by": [between(-2, 2), 0, 6], "speed": between(0.5, 3), "model": "neural"},
        {"do": "jump", "height": between(0.1, 0.3), "distance": between(0, 0.9)},
        {"do": "crouch", "depth": between(0.1, 0.25) * stature, "duration": 2},
        {"do": "hold", "hand": "left", "at": [0.15, 0.6 * stature, 0.3]},
    ]
    plan = {"move": pick(motions) | {"start": between(0, 0.6)}}
    for k in range(random.integers(1, 5)):
        where = {"site": pick(SITES), "from": pick(ORIGINS)}
        kinds = [{"hit": between(60, 700)} | where] * 3 + [{"heat": between(50, 150)} | where]
        stimuli[f"s{k}"] = pick([*kinds, {"sound": between(90, 130)}]) | {"start": between(0.3, 2)}
    for k in range(random.integers(3)):
        ball = {"sphere": 0.1, "mass": between(0.2, 3), "thrown_at": between(0, 1.5)}
        start = [between(-0.3, 0.3), between(0.5, 0.9) * stature, 5]
        scene[f"ball{k}"] = ball | {"at": start, "velocity": [0, 2.9, -8.5]}
    worker = {"stature": stature, "reflexes": list(registry.all_of(registry.Family))}
    rate = rate or pick([24, 60, 100, 240, 1000])
    return load(3.0, worker, rate=rate, plan=plan, stimuli=stimuli, scene=scene)


def motors_of(scenario):
    """Return the (F,) records of each effector of posture."""
    with dacs.Simulation(scenario) as simulation:
        outputs = simulation.batches[0].system.buffer.outputs
        frames = {name: [] for name, own in outputs.items() if "feet" in own.dtype.names}
        for _ in range(scenario.frames):
            simulation.step()
            for name, own in frames.items():
                own.append(outputs[name].copy())
    return {name: np.concatenate(own) for name, own in frames.items()}


def accelerations(motors, rate):
    """Return the (F - 2,) greatest acceleration of each of HARDEST, as the records apply."""

    def applied(name):
        return motors[name].reshape(len(motors), -1) * motors["claim"][:, None]

    drift, weights = motors["drift"], applied("hands")[:, 4::6]
    values = {
        "shift": applied("shift") + drift,
        "feet": applied("feet") + np.tile(np.pad(drift, ((0, 0), (0, 1))), 2),
        "bends": applied("bends"),
        "swings": applied("swings"),
        "weights": weights,
    }
    found = {name: np.abs(np.diff(own, 2, axis=0)).max(axis=1) for name, own in values.items()}
    # A hand's goal counts as far as it has weight. A change of its joint is a leap.
    counts = np.minimum(np.minimum(weights[2:], weights[1:-1]), weights[:-2])
    points = np.abs(np.diff(motors["hands"][..., :4], 2, axis=0)).max(axis=2)
    found["points"] = (points * counts).max(axis=1)
    return {name: own * rate**2 for name, own in found.items()}


def too_hard(scenario):
    return [
        f"{effector} {name}: {own.max():.0f} at {(own.argmax() + 1) / scenario.rate:.3f} s"
        for effector, motors in motors_of(scenario).items()
        for name, own in accelerations(motors, scenario.rate).items()
        if not own.max() < HARDEST[name]
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_offsets_and_weights_have_a_bounded_acceleration(seed):
    assert not too_hard(random_scenario(seed))
