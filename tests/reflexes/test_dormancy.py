"""Passing over quiet nodes and rows changes no byte."""

import pytest

import cosim
import dacs
from dacs.circuit import circuit, runner
from dacs.mmus.event_detector import EventDetector


def step_everything(monkeypatch):
    def wake_all(self, view):
        self.buffer.awake[:] = [True] * len(self.buffer.awake)
        for own in self.runners:
            own.is_exposed = not own.cell.node.only_answers

    def events(self, state, read=EventDetector.events):
        self.catch_up()
        return read(self, state)

    monkeypatch.setattr(circuit.Circuit, "begin_frame", wake_all)
    monkeypatch.setattr(runner, "_FEW", 10**6)
    monkeypatch.setattr(EventDetector, "events", events)


def outcome(scenario):
    result = dacs.run(scenario)
    assert result.reactions
    return result.events, [
        [take.motion.data.tobytes(), *(own.tobytes() for own in take.intensities.values())]
        for take in result.takes.values()
    ]


SWEEPS = {
    f"stimuli.{k}.{key}": 0.4 for k in ("bang", "burn", "shove") for key in ("start", "sweep")
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("crowd", SWEEPS | {"avatars.person.count": 40, "duration": 3}),
        ("hot-floor", {"duration": 3}),
        ("thrown-ball", {"duration": 4.5}),
        ("stove", {"placement": "inline", "avatars.worker.limbs": ["left_arm", "trunk", "head"]}),
    ],
)
def test_a_run_is_the_same_as_with_every_node_and_row_stepped(name, overrides, monkeypatch):
    scenario = dacs.load_scenario(name, overrides)
    sparse = outcome(scenario)
    step_everything(monkeypatch)
    assert outcome(scenario) == sparse


def test_a_family_that_starts_late_reports_what_it_has_missed(rig):
    system = dacs.NervousSystem()
    plan = [
        cosim.Instruction("startle", dacs.Reflex(system, "startle")),
        cosim.Instruction("withdrawal", dacs.Reflex(system), start=4),
    ]
    with cosim.CoSimulator(rig, instructions=plan) as simulator:
        system.stimulate(dacs.Heat("left_hand", 60, start=0.1))
        events = [own.type for _ in range(403) for own in simulator.step()]
    assert "reflex" in events
