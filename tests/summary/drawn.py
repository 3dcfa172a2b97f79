"""Random scenarios.

A steady plan goes the same way without reflexes, so such a run gives the planned path. A busy one
waits for a reflex, or goes on from where a stagger has ended.
"""

import json
import random

from cosim.body.rig import SITES

_WAYS = ("front", "back", "left", "right")


def _steady(draw, stature):
    """Return a plan, and where a stagger may end: only a plan without goals can be left behind."""
    hand = draw.choice(("left", "right"))
    at = [stature * (0.12 if hand == "left" else -0.12), 0.6 * stature, 0.18 * stature]
    return draw.choice(
        [
            ({"do": "idle"}, "free"),
            ({"do": "idle"}, "auto"),
            ({"do": "hold", "hand": hand, "at": at}, "rejoin"),
            ({"do": "walk", "by": [draw.uniform(-1, 1), 0, 3]}, "rejoin"),
            ({"do": "crouch", "depth": 0.12 * stature, "duration": 3, "start": 0.3}, "rejoin"),
        ]
    )


def _busy(draw, stature):
    """Return one more entry, which starts at any time."""
    hand, start = draw.choice(("left", "right")), round(draw.uniform(0, 3), 2)
    return {"start": start} | draw.choice(
        [
            {"do": "point", "hand": hand, "target": [draw.uniform(-2, 2), stature, 4]},
            {"do": "swing", "hand": hand, "arcs": "beat"},
            {"do": "gaze", "target": [draw.uniform(-2, 2), 1, 2], "duration": 1.5},
            {"do": "nod"},
            {"do": "hold", "hand": hand},
            {"do": "step", "direction": draw.choice(_WAYS)},
            {"do": "walk", "by": [draw.uniform(-1, 1), 0, 1]},
        ]
    )


def _stimulus(draw):
    site, start = draw.choice(SITES), round(draw.uniform(0.1, 1.8), draw.choice((1, 4)))
    hit = {"hit": draw.uniform(30, 500), "from": draw.choice(_WAYS)}
    kinds = [
        hit | {"site": site},
        hit | {"site": draw.choice(("chest", "pelvis", "left_shoulder"))},
        {"heat": draw.uniform(35, 160), "site": site},
        {"sound": draw.uniform(75, 125)},
    ]
    return draw.choice(kinds) | {"start": start}


def _objects(draw, stature, folder):
    side, high = draw.choice((-1, 1)), draw.uniform(0.3, 0.9) * stature
    (folder / "cart.csv").write_text(f"time,x,y,z\n0,{side},{high},0\n4,{-side},{high},0\n")
    ball = {"sphere": 0.1, "mass": 0.4, "at": [draw.uniform(-0.2, 0.2), high, 4 * side]}
    hot = {"material": "steel", "temperature": draw.uniform(70, 250), "heat_from": 0.5}
    known = {
        "ball": ball | {"velocity": [0, 2.4, -8 * side], "thrown_at": draw.uniform(0, 1.5)},
        "cart": {"box": [0.3, 0.3, 0.5], "mass": 60, "track": "cart.csv"},
        "plate": hot | {"box": [1, 0.04, 1], "at": [0, -0.019, 0]},
    }
    return {name: own for name, own in known.items() if draw.random() < 0.3}


def write_scenario(seed, folder, people=None, busy=False):
    """Write a scenario into a folder, and return its path."""
    draw, avatars, plan = random.Random(seed), {}, {}
    for name in ("ann", "bob")[: people or draw.choice((1, 1, 2))]:
        stature = round(draw.uniform(1.2, 2.0), 2)
        step, root_motion = _steady(draw, stature)
        if busy:
            step, root_motion = _busy(draw, stature), draw.choice(("auto", "free", "rejoin"))
            plan[f"{name}_other"] = _busy(draw, stature) | {"avatar": name}
        avatars[name] = {"stature": stature, "root_motion": root_motion}
        plan[f"{name}_task"] = step | {"avatar": name}
    content = {
        "version": 1,
        "duration": 4,
        "rate": draw.choice((25, 50, 60, 100)),
        "avatars": avatars,
        "scene": _objects(draw, stature, folder),
        "stimuli": {f"s{k}": _stimulus(draw) for k in range(draw.randint(1, 3))},
        "plan": plan,
    }
    (folder / "drawn.yaml").write_text(json.dumps(content))
    return folder / "drawn.yaml"
