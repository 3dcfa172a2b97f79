"""A Hypothesis strategy for whole scenarios of ordinary work."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hypothesis import strategies as st

from cosim.body.rig import SIDES, SITES
from cosim.core.injuries import JOINTS
from cosim.mmus.grips import PALMS
from cosim.mmus.step import DIRECTIONS
from cosim.mmus.swing import ARCS
from cosim.mmus.walk import MODELS
from dacs.anatomy import registry
from dacs.scenario.load import load_scenario
from dacs.simulation.scenario import Scenario
from dacs.stimuli import ORIGINS

Entry = dict[str, Any]
RATES = (24, 25, 30, 50, 60, 90, 100, 120, 240, 400, 1000)
_DURATION = 4.0  # [s]
_TRACK = "head.csv"


def scenarios() -> st.SearchStrategy[Scenario]:
    """Draw one avatar with overlapping stock motions, stimuli, static furniture and injuries.

    A scenario's `resolved` holds its file's content.
    """
    return documents().map(scenario_from)


def scenario_from(document: Entry) -> Scenario:
    """Build what `documents` has drawn."""
    with TemporaryDirectory() as folder:
        height = 0.92 * document["avatars"]["a"]["stature"]
        rows = (f"{t},{0.2 * math.sin(t):.3f},{height:.3f},{0.4 * height * t}" for t in range(4))
        Path(folder, _TRACK).write_text("\n".join(["time,x,y,z", *rows]))
        (path := Path(folder, "random.yaml")).write_text(json.dumps(document))
        return load_scenario(path)


@st.composite
def documents(draw: st.DrawFn) -> Entry:
    """Draw the content of a scenario file."""
    pick = _Picker(draw)
    avatar: Entry = {"stature": pick.stature}
    avatar["brain"] = {"temperament": pick.one("average", "calm", "nervous")}
    if pick.chance(4):
        avatar["reflexes"] = list(registry.all_of(registry.Family))
    if pick.chance(5):
        harm = pick.one({"locked": True}, {"range": "30 deg"}, {"strength": 0.4})
        avatar["injuries"] = {pick.one(*JOINTS): harm}
    scene, plan = _furniture(pick), dict[str, Entry]()
    motions = [*_MOTIONS, *(_HANDLING if scene else ())]
    for _ in range(pick.one(2, 3, 1, 4)):
        follows = plan and pick.chance(4)
        start = f"p{len(plan) - 1}:end" if follows else pick.number(0.0, 2.2)
        for entry in pick.one(*motions)(pick):
            plan[f"p{len(plan)}"] = entry | {"start": start}
            start = f"p{len(plan) - 1}:end"
    return {
        "version": 1,
        "duration": _DURATION,
        "rate": pick.one(*RATES),
        "avatars": {"a": avatar},
        "scene": scene,
        "stimuli": {f"s{k}": _stimulus(pick) for k in range(pick.one(1, 2, 0))},
        "plan": plan,
    }


class _Picker:
    """Draws values, and positions scaled to one stature."""

    def __init__(self, draw: st.DrawFn) -> None:
        self.draw = draw
        self.stature = self.number(1.0, 2.1)

    def one(self, *choices: Any) -> Any:
        return self.draw(st.sampled_from(choices))

    def chance(self, one_in: int) -> bool:
        return bool(self.one(*range(one_in)) == one_in - 1)

    def number(self, low: float, high: float) -> float:
        # Hypothesis's floats cluster at their bounds, so draw from an even grid.
        return round(low + (high - low) * self.draw(st.integers(0, 97)) / 97, 3)

    def length(self, low: float, high: float) -> float:
        return round(self.number(low, high) * self.stature, 3)

    def near(self, side: str) -> list[float]:
        """Return a position for a hand in front of the body."""
        across = self.length(-0.08, 0.28) * (1 if side == "left" else -1)
        return [across, self.length(0.5, 0.9), self.length(0.13, 0.3)]

    def far(self) -> list[float]:
        return [self.number(-3, 3), self.number(0, 2.5), self.number(-1, 4)]


def _furniture(pick: _Picker) -> Entry:
    """Return nothing, or a bench or a table top with a part on it, and perhaps a shelf or wall."""
    if pick.chance(2):
        return {}
    top, edge = pick.length(0.42, 0.56), pick.length(0.13, 0.22)
    thick = pick.one(top, 0.03)
    part = [pick.length(-0.15, 0.15), top + 0.04, edge + pick.number(0.06, 0.14)]
    scene = {
        "bench": {"box": [1.0, thick, 0.5], "at": [0, top - thick / 2, edge + 0.25]},
        "part": {"box": [0.06, 0.08, 0.06], "at": part, "mass": pick.number(0.1, 3)},
    }
    if pick.chance(3):
        scene["shelf"] = {"box": [1.0, 0.02, 0.3], "at": [0, pick.length(0.72, 0.9), edge + 0.3]}
    if pick.chance(4):
        beside = pick.one(1, -1) * pick.length(0.26, 0.4)
        scene["wall"] = {"box": [0.05, 2.2, 1.2], "at": [beside, 1.1, 0]}
    return scene


def _stimulus(pick: _Picker) -> Entry:
    kind, start = pick.one("hit", "heat", "hit", "sound"), pick.number(0.2, 2.6)
    if kind == "sound":
        return {"sound": pick.number(90, 130), "start": start}
    entry = {"site": pick.one(*SITES), "start": start, "duration": pick.one(0.15, 0.05, 0.4)}
    if kind == "heat":
        return entry | {"heat": pick.number(45, 200)}
    return entry | {"hit": pick.number(40, 350), "from": pick.one(*ORIGINS)}


def _hold(pick: _Picker) -> list[Entry]:
    side, palm = pick.one(*SIDES), pick.one("down", "up", "in", "forward")
    hold = {"do": "hold", "hand": side, "at": pick.near(side), "palm": palm}
    return [hold | {"end": pick.number(2.3, 4.0)}]


def _reach(pick: _Picker) -> list[Entry]:
    side, model = pick.one(*SIDES), pick.one("procedural", "statistical")
    reach = {"do": "reach", "hand": side, "target": pick.near(side), "model": model}
    return [reach | {"palm": pick.one(*PALMS)}, {"do": "release"}][: pick.one(1, 2)]


def _walk(pick: _Picker) -> list[Entry]:
    by = [pick.number(-2, 2), 0, pick.one(1, 1, -1) * pick.number(1.3, 3)]
    speed = {"speed": pick.length(0.3, 1.8)} if pick.chance(2) else {}
    return [{"do": "walk", "by": by, "model": pick.one(*MODELS), **speed}]


def _step(pick: _Picker) -> list[Entry]:
    turn = f"{pick.number(-120, 120) * pick.chance(2)} deg"
    step = {"do": "step", "direction": pick.one(*DIRECTIONS), "distance": pick.length(0.1, 0.35)}
    return [step | {"turn": turn}]


def _take(pick: _Picker) -> list[Entry]:
    hand = pick.one(*SIDES, "both")
    grasp = [{"do": "grasp", "target": "part", "hand": hand}, {"do": "carry"}]
    taken: list[Entry] = pick.one(grasp[:1], grasp, [grasp[0] | {"do": "pick_up"}])
    return [*taken, *[{"do": "position", "on": "bench"}, {"do": "release"}][: pick.one(0, 1, 2)]]


def _touch(pick: _Picker) -> list[Entry]:
    return [{"do": "reach", "target": pick.one("part", "bench"), "hand": pick.one(*SIDES)}]


_Motion = Callable[[_Picker], list[Entry]]
_HANDLING: tuple[_Motion, ...] = (_take, _take, _touch)
_MOTIONS: tuple[_Motion, ...] = (
    _hold,
    _walk,
    _reach,
    _step,
    lambda p: [{"do": "jump", "height": p.length(0.05, 0.2), "distance": p.length(0, 0.6)}],
    lambda p: [{"do": "crouch", "depth": p.length(0.05, 0.25), "duration": p.number(1.7, 3)}],
    lambda p: [{"do": "point", "target": p.far(), "hand": p.one("nearest", *SIDES, "both")}],
    lambda p: [{"do": "swing", "arcs": [p.one(*ARCS), p.one(*ARCS)], "hand": p.one(*SIDES)}],
    lambda p: [{"do": "gaze", "target": p.far(), "influence": p.one("head", "waist")}],
    lambda p: [{"do": p.one("nod", "shake"), "repetitions": p.one(1, 2, 3)}],
    lambda p: [
        p.one(
            {"do": "idle"},
            {"do": "follow", "head": _TRACK},
            {"do": "say", "text": "Mind the step."},
            {"do": "face", "lexeme": "smile"},
            {"do": "hold_on"},
        )
    ],
)
