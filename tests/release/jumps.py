"""Scenarios in which the release's motion jumps. Run with the release, it stores those frames."""

import json
import tempfile
from pathlib import Path

import numpy as np

import dacs
from dacs.simulation.play import play

FRAMES = Path(__file__).with_name("made") / "jumps.npz"
_BENCH = {"bench": {"box": [1.0, 0.03, 0.5], "at": [0, 0.95, 0.55]}}
_HOLD = {"do": "hold", "hand": "right", "at": [-0.1, 1.3, 0.3], "start": 0.1}
_PLANS = {
    "hold-and-jump": ({}, [_HOLD, {"do": "jump", "distance": 0.8, "start": 0.7}]),
    "hold-and-step": ({}, [_HOLD, {"do": "step", "distance": 0.7, "start": 0.8}]),
    "hold-over-a-table": (
        _BENCH,
        [_HOLD | {"at": [-0.2, 1.05, 0.5]}, {"do": "crouch", "start": 1}],
    ),
}
NAMES = ("jog", *_PLANS)


def scenario(name):
    if name not in _PLANS:
        return dacs.load_scenario(name, {"duration": 5})
    scene, entries = _PLANS[name]
    plan = {f"p{k}": entry for k, entry in enumerate(entries)}
    content = {"version": 1, "duration": 3, "avatars": {"a": {}}, "scene": scene, "plan": plan}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"{name}.yaml")).write_text(json.dumps(content))
        return dacs.load_scenario(path)


def around_the_fastest_turn(name):
    (take,) = play(scenario(name)).takes.values()
    cosines = np.abs((take.motion.rotations[1:] * take.motion.rotations[:-1]).sum(axis=2))
    frame = cosines.min(axis=1).argmin()
    print(name, f"{2 * np.arccos(cosines.min()) * take.rate:.0f} rad/s at {take.times[frame]:g} s")
    return take.motion.data[frame - 3 : frame + 5]


if __name__ == "__main__":
    np.savez_compressed(FRAMES, **{name: around_the_fastest_turn(name) for name in NAMES})
