from dataclasses import dataclass

import numpy as np
import pytest

import cosim
import dacs
from dacs.circuit.circuit import Circuit
from dacs.circuit.wiring import wire
from dacs.nodes.view import View


@dataclass(frozen=True)
class Ramp(dacs.Sensor):
    """Its intensity is the time. It stamps nothing."""

    sense = "ramp"

    @property
    def nerve(self):
        return dacs.Nerve(pause=0.033)

    def step(self, state, view, inputs, out):
        out["intensity"] = view.time


@dataclass(frozen=True)
class Relay(dacs.Analyzer):
    hears: str = "below"

    def step(self, state, view, inputs, out):
        out["intensity"] = getattr(inputs, self.hears)["intensity"].sum(axis=0)


def outputs(root, frames=100):
    circuit, seen = Circuit(wire(root), cosim.hanim(), 100), []
    for frame in range(1, frames + 1):
        circuit.step(View(frame / 100, 0.01, None, None, None, None, {}))
        seen.append(
            {name: float(out["intensity"][0]) for name, out in circuit.buffer.outputs.items()}
        )
    return {name: np.array([0.0] + [row[name] for row in seen]) for name in seen[0]}


def entity(name, hears="below", **options):
    return dacs.ControlEntity(name, Relay(hears), nerve=dacs.Nerve(pause=0), **options)


def test_a_nerve_delays_and_a_gate_opens_at_its_threshold():
    child = entity("child", sensors=[Ramp("left_hand")], gate=dacs.Gate(0.5))
    seen = outputs(entity("root", children=[child]))
    assert seen["child.analyzer"][50] == 0.46
    assert not seen["root.analyzer"][:54].any()
    assert seen["root.analyzer"][54] == 0.5


@pytest.mark.parametrize("order", [1, -1])
def test_parents_and_peers_are_heard_one_frame_late_whatever_the_order(order):
    source = entity("source", sensors=[Ramp("left_hand")])
    peer = entity("peer", "beside", peers=[("source", dacs.Gate())], gate=dacs.Gate(np.inf))
    under = entity("under", "above", listens=True, gate=dacs.Gate(np.inf))
    seen = outputs(entity("root", children=[source, peer, under][::order]))
    assert seen["source.analyzer"][-1] > 0
    assert np.array_equal(seen["peer.analyzer"][1:], seen["source.analyzer"][:-1])
    assert np.array_equal(seen["under.analyzer"][1:], seen["root.analyzer"][:-1])


def test_a_signal_climbs_any_depth_in_one_frame():
    tree = entity("e0", sensors=[Ramp("left_hand")])
    for depth in range(1, 12):
        tree = entity(f"e{depth}", children=[tree])
    seen = outputs(tree, 20)
    assert seen["e11.analyzer"][-1] == seen["e0.analyzer"][-1] > 0


def test_a_delay_follows_the_length_of_the_path():
    short, tall = dacs.Nerve("left_hand", 13.0, 0.0).delay(cosim.hanim([1.5, 1.95]))
    assert tall / short == pytest.approx(1.3)
    assert 0.7 / 13 < short < tall < 1.1 / 13


def test_faults_in_a_tree_are_named():
    with pytest.raises(dacs.InputError, match=r"two nodes 'a\.analyzer'"):
        wire(entity("root", children=[entity("a"), entity("a")]))
    with pytest.raises(dacs.InputError, match="Did you mean 'root'"):
        wire(entity("root", peers=[("rot", dacs.Gate())]))


def test_a_failing_node_ends_only_the_reflex():
    @dataclass(frozen=True)
    class Faulty(dacs.HeatSensor):
        def step(self, state, view, inputs, out):
            if view.time > 0.1:
                raise ValueError("no reading")

    avatar = dacs.Avatar(
        cosim.Character.of(cosim.hanim()), nerves=dacs.standard_body(senses=[Faulty])
    )
    result = dacs.run(dacs.Scenario(avatars={"a": avatar}, duration=0.5))
    assert len(result.frame_times) == 51
    assert [e.details["message"].partition(" (test_wiring.py, line")[0] for e in result.errors] == [
        "CosimError: left_hand.heat: ValueError: no reading"
    ]
