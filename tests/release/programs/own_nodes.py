"""A Simulation with a sense, a sensor, an analyzer and effectors of one's own."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import cosim
import dacs


@dataclass(frozen=True)
class Splash(dacs.Touch):
    sense = "chemical"


@dataclass(frozen=True)
class Sting(dacs.TouchSensor):
    threshold: float = 2.0
    red: float = 10.0
    sense, unit = "chemical", "%"


@dataclass(frozen=True)
class Numb(dacs.HeatSensor):
    def step(self, state, view, inputs, out):
        super().step(state, view, inputs, out)
        out["intensity"] *= 0.5
        out["vector"] *= 0.5


@dataclass(frozen=True)
class Alarm(dacs.Sensor):
    """Rings from 0.6 to 0.9 s."""

    sense, unit = "alarm", "bells"

    def step(self, state, view, inputs, out):
        out["intensity"] = 0.8 * (0.6 <= view.time < 0.9)


@dataclass(frozen=True)
class Relay(dacs.Analyzer):
    def step(self, state, view, inputs, out):
        out["intensity"] = inputs.below["intensity"].max(axis=0)


def _lag(state, view, inputs, out):
    """Follow the command with a lag, and claim until that has died away."""
    level = state["level"]
    level += (inputs.below[0]["intensity"] - level) * (1 - np.exp(-view.dt / 0.1))
    level[level < 1e-3] = 0.0
    out["claim"] = level > 0
    return level


@dataclass(frozen=True)
class Wince(dacs.Effector):
    roles = ("head",)

    def create_state(self, rig):
        return {"level": np.zeros(len(rig))}

    def step(self, state, view, inputs, out):
        half = 0.2 * _lag(state, view, inputs, out)
        out["turns"][:, 0, 0], out["turns"][:, 0, 1] = np.cos(half), np.sin(half)


@dataclass(frozen=True)
class Dip(dacs.PostureEffector):
    parts = ("legs", "trunk")

    def create_state(self, rig):
        return {"level": np.zeros(len(rig))}

    def step(self, state, view, inputs, out):
        out["shift"][:, 1] = -0.1 * _lag(state, view, inputs, out)


PLAIN = dacs.standard_body(senses=[Numb, "force", Sting])
OWN = dacs.ControlEntity("bell", Relay(), sensors=[Alarm("head")], effectors=[Wince(), Dip()])


def scenario():
    body = replace(PLAIN, children=[*PLAIN.children, replace(OWN, gate=dacs.Gate(5.0))])
    return dacs.Scenario(
        avatars={"worker": dacs.Avatar(cosim.Character.of(cosim.hanim()), nerves=body)},
        duration=2.5,
        stimuli=[
            Splash("right_hand", 15, start=0.7, origin="front"),
            dacs.Heat("left_hand", 140, start=0.8),
        ],
        plan={"hold": dacs.Step(partial(cosim.Hold, "left", (0.2, 1.0, 0.3)))},
    )


def build():
    return dacs.Simulation(scenario())
