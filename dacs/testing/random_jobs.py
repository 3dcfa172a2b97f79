"""Seeded jobs of material handling: fetch an object from one station, and set it down at another.

Sizes are those of ordinary workshop furniture, and are estimates.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.scene.intrusion import hull_edges
from cosim.scene.scene import Scene
from dacs.scenario.load import load_scenario
from dacs.simulation.jumps import jumps
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import Scenario

Entry = dict[str, Any]
STATIONS = ("rack", "rack", "pallet", "bench", "floor")
HIGHEST = 0.85
"""The highest shelf that is used, as a fraction of the stature."""
HARDEST = 100.0
"""A harder contact spoils a job [N]."""
_DURATION = 24.0  # [s]
_SUNK = 0.01  # a load that is deeper in the furniture has struck it [m]


@dataclass
class _Station:
    """Furniture around a surface, in a frame with the origin below the middle of its front edge."""

    height: float
    width: float
    boxes: dict[str, tuple[tuple[float, ...], tuple[float, ...]]]  # sizes and centres; +Z is in


def job(seed: int, rate: float = 100.0) -> Scenario:
    """Return the scenario of `document`."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "job.yaml")).write_text(json.dumps(document(seed) | {"rate": rate}))
        return load_scenario(path)


def document(seed: int) -> Entry:
    """Draw the content of a scenario file. Its `load` goes from station `a` to station `b`."""
    random = np.random.default_rng(seed)
    stature, (load, size, hand) = random.uniform(1.5, 1.95), _load(random)
    scene, bearing = dict[str, Entry](), random.uniform(-math.pi, math.pi)
    for name in "ab":
        station = _station(random, stature, size[1])
        place = rot.rotate(rot.about(rot.UP, bearing), rot.FORWARD) * random.uniform(2.0, 3.0)
        yaw, bearing = random.uniform(-math.pi, math.pi), bearing + random.uniform(1.6, 4.7)
        frame = tf.of(rot.about(rot.UP, yaw), place)
        for part, (sizes, at) in station.boxes.items():
            scene[f"{name}{part}"] = {"box": sizes} | _placed(frame, at, yaw)
        if name == "a":
            aside = random.uniform(-1, 1) * max(station.width / 2 - size[0] / 2 - 0.14, 0.0)
            at = (aside, station.height + size[1] / 2, size[2] / 2 + random.uniform(0.02, 0.15))
            scene["load"] = load | _placed(frame, at, yaw + random.uniform(-0.15, 0.15))
    spot = [place[0], size[1] / 2, place[2]]
    back, put = ({"to": "b"}, {"on": "b"}) if station.boxes else ({"to": spot}, {"at": spot})
    plan: dict[str, Entry] = {
        "go": {"do": "walk", "to": "load"},
        "take": {"do": "pick_up", "target": "load", "hand": hand, "start": "go:end"},
        "back": {"do": "walk", "start": "take:done", "optional": True} | back,
        "put": {"do": "position", "start": "back:end", "optional": True} | put,
        "leave": {"do": "release", "start": "put:done", "optional": True},
    }
    if not station.boxes:
        plan["back"]["distance"] = 0.26 * stature
    avatars = {"worker": {"stature": stature, "facing": f"{random.uniform(-180, 180)} deg"}}
    return {"version": 2, "duration": _DURATION, "avatars": avatars, "scene": scene, "plan": plan}


def faults(result: RunResult) -> list[str]:
    """Say what kept a job from finishing cleanly. A refusal begins with "refused"."""
    found = []
    for event in result.events:
        details, when = event.details, f"{event.source} at {event.time:.2f} s"
        if event.type == "warning":
            found.append(f"refused: {details['message']} ({when})")
        elif event.type in ("error", "reflex", "stuck", "unreachable", "balance_lost"):
            found.append(f"{event.type}: {dict(details)} ({when})")
        elif event.type == "contact" and details.get("force", 0.0) > HARDEST:
            found.append(f"contact: {dict(details)} ({when})")
    found += [f"jump: {own}" for own in jumps(result)]
    if (depth := sinking(result, "load")) > _SUNK:
        found.append(f"load: it is {depth:.3f} m deep in the furniture")
    if not found and not any((e.source, e.type) == ("leave", "end") for e in result.events):
        found.append("unfinished: the release has not ended")
    return found


def sinking(result: RunResult, name: str) -> float:
    """Return how deep an object ever is in the others or in the floor [m]."""
    scene = Scene(result.scenario.scene)
    solids = result.solids[:, index := list(scene.objects).index(name)]
    first, last = hull_edges(solids[:1])[0].swapaxes(0, 1)
    along = np.linspace(first, last, 8).reshape(-1, 3)
    points = tf.apply(np.unique(solids["transform"], axis=0)[:, None], along).reshape(1, -1, 3)
    gaps = np.delete(scene.gaps(points, np.zeros(1, int)), index, axis=2)
    return float(-min(gaps.min(initial=0.0), points[..., 1].min()))


def _load(random: np.random.Generator) -> tuple[Entry, Floats, str]:
    """Return a part, a bottle or a crate, its extents [m], and the hand that takes it."""
    kind, hand = random.choice(["part", "bottle", "crate"], p=[0.3, 0.3, 0.4]), "both"
    if kind == "crate":
        size = random.uniform((0.25, 0.14, 0.2), (0.42, 0.28, 0.32))
        return {"box": size.tolist(), "mass": random.uniform(2, 15)}, size, hand
    hand, mass = str(random.choice(["left", "right"])), random.uniform(0.1, 2)
    if kind == "part":
        size = random.uniform((0.04, 0.03, 0.05), (0.1, 0.1, 0.14))
        return {"box": size.tolist(), "mass": mass}, size, hand
    radius, height = random.uniform((0.025, 0.12), (0.045, 0.3))
    size = np.array([2 * radius, height, 2 * radius])
    return {"cylinder": [radius, height], "mass": mass}, size, hand


def _station(random: np.random.Generator, stature: float, tall: float) -> _Station:
    """Draw a station for a load of some height [m]. The surface in use has the empty name."""
    kind = str(random.choice(STATIONS))
    if kind == "floor":
        return _Station(0.0, 0.0, {})
    if kind == "pallet":
        return _Station(0.144, 1.2, {"": ((1.2, 0.144, 0.8), (0, 0.072, 0.4))})
    if kind == "bench":
        width, top, depth = random.uniform((1.0, 0.7, 0.6), (1.8, 1.0, 0.8))
        height, levels, post = top, {"": top}, 0.05
    else:
        width, depth, height = random.uniform((0.9, 0.35, 0.15), (1.3, 0.6, HIGHEST * stature))
        pitch, post = max(random.uniform(0.35, 0.55), tall + 0.13), 0.04
        levels = {f"_{k}" if k else "": height + k * pitch for k in range(-4, 6)}
        levels = {k: y for k, y in levels.items() if 0.08 < y < max(2.0, height + pitch + 0.01)}
        top = max(levels.values())
    boxes: dict[str, Any] = {
        part: ((width, 0.03, depth), (0, y - 0.015, depth / 2)) for part, y in levels.items()
    }
    for k, (x, z) in enumerate([(x, z) for x in (-1, 1) for z in (post / 2, depth - post / 2)]):
        tip = top - 0.03
        boxes[f"_post{k}"] = (post, tip, post), (x * (width - post) / 2, tip / 2, z)
    return _Station(height, width, boxes)


def _placed(frame: Floats, at: tuple[float, ...], yaw: float) -> Entry:
    return {"at": tf.apply(frame, at).tolist(), "rotation": [0, f"{math.degrees(yaw)} deg", 0]}
