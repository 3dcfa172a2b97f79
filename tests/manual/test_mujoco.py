"""The example in which MuJoCo owns the scene. Places are in its axes: +X is the worker's left."""

import runpy
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, require

import cosim


@pytest.fixture(scope="module")
def example():
    require(find_spec("mujoco"), "MuJoCo")
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / "mujoco_host.py")))


def watch(frames):
    seen = SimpleNamespace(contacts=[], events=[], left=[], right=[], robot=[])
    for data, contacts, events in frames:
        seen.contacts += contacts
        seen.events += [event for event in events if event.type != "start"]
        seen.robot.append(data.joint("swing").qpos[0])
        for side in ("left", "right"):
            getattr(seen, side).append(data.geom(f"{side}_hand").xpos.copy())
    seen.left, seen.right = (np.subtract(own, own[0]) for own in (seen.left, seen.right))
    return seen


@pytest.fixture(scope="module")
def blows(example):
    return [watch(example.swing(speed, example.THROUGH)) for speed in (0.4, 1.5)]


def test_a_robot_that_stops_short_causes_nothing(example):
    seen = watch(example.swing(1.5, example.SHORT, seconds=1.5))
    assert max(seen.robot) > example.SHORT - 0.1
    assert (seen.contacts, seen.events) == ([], [])
    assert np.abs(seen.left).max() < 1e-4


def test_the_struck_arm_leaves_the_way_it_is_pushed_and_comes_back(blows):
    for seen in blows:
        assert {contact.site for contact in seen.contacts} == {"left_forearm"}
        assert sum(contact.force[0] for contact in seen.contacts) < 0
        first = next(event for event in seen.events if event.type == "reflex")
        assert (first.source, first.details["site"]) == ("withdrawal", "left_forearm")
        assert seen.left[:, 0].min() < -0.05
        assert np.abs(seen.right).max() < np.abs(seen.left).max() / 2
        assert np.abs(seen.left[-1]).max() < 1e-3


def test_a_faster_blow_gives_a_larger_reaction(blows):
    forces = [max(np.linalg.norm(own.force) for own in seen.contacts) for seen in blows]
    slow, fast = (np.linalg.norm(seen.left, axis=1).max() for seen in blows)
    zones = [{e.details["zone"] for e in seen.events if e.type == "stimulus"} for seen in blows]
    assert forces[1] > 1.3 * forces[0]
    assert fast > 1.3 * slow
    assert zones == [{"yellow"}, {"yellow", "red"}]


def test_the_robot_gets_through_only_because_the_arm_makes_way(example, blows, monkeypatch):
    step = example.Host.step
    monkeypatch.setattr(example.Host, "step", lambda host, pose: step(host, pose)[:0])
    numb = watch(example.swing(0.4, example.THROUGH, seconds=2.0))
    assert max(numb.robot) < max(blows[0].robot) - 0.05


def test_the_bench_is_felt_too(example, rig):
    sunk = cosim.solve_ik(rig, rig.stance, [cosim.Constraint("right_wrist", [-0.2, 0.9, 0.34])])[0]
    contacts = example.Host(rig, sunk).step(sunk)
    assert "right_hand" in {contact.site for contact in contacts}
