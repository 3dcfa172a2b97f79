"""Motion never jumps, and the law that says so catches motion that does."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import Scripted
from hypothesis import Phase, given, seed, settings
from release import jumps
from ruamel.yaml import YAML

import cosim
import dacs
from dacs import testing
from dacs.scenario.load import shipped_scenarios
from dacs.simulation.jumps import jumps as jumps_in
from dacs.simulation.play import play
from dacs.testing.continuity import faults, overruns
from dacs.testing.random_scenarios import scenario_from

SHIPPED = sorted(shipped_scenarios().keys() - {"assembly-baseline"})
ONCE_BROKEN = YAML(typ="safe").load(Path(__file__).with_name("once_broken.yaml"))


def shipped(name):
    return dacs.load_scenario(name, {"placement": "inline"})


@pytest.mark.slow
@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_scenario_is_continuous(name):
    fewer = {"avatars.person.count": 24} if name == "crowd" else {}
    testing.continuous(dacs.load_scenario(name, {"placement": "inline"} | fewer))


@pytest.mark.slow
def test_the_whole_crowd_neither_jumps_nor_leaves_its_ranges():
    assert faults(play(shipped("crowd"))) == []


@pytest.mark.slow
@pytest.mark.parametrize("cause", ONCE_BROKEN)
def test_a_cause_of_jumps_is_gone(cause):
    result = play(scenario_from(ONCE_BROKEN[cause] | {"rate": 100}))
    assert [event for event in result.events if event.type == "bounded"] == []
    assert [*jumps_in(result), *overruns(result)] == []


@pytest.mark.slow
@pytest.mark.parametrize("cause", ONCE_BROKEN)
def test_such_a_scenario_keeps_the_whole_law(cause):
    testing.continuous(scenario_from(ONCE_BROKEN[cause] | {"rate": 100}))


@pytest.mark.slow
def test_the_baseline_without_handover_is_not():
    assert any("turned at" in fault for fault in faults(play(shipped("assembly-baseline"))))


@pytest.mark.slow
@pytest.mark.parametrize("number", range(8))
def test_random_scenarios_do_not_jump(number):
    # Many short runs, since in a long one Hypothesis mostly varies its earlier examples.
    @seed(number)
    @settings(max_examples=5, database=None, deadline=None, phases=[Phase.generate])
    @given(testing.scenarios())
    def holds(scenario):
        assert list(jumps_in(play(replace(scenario, rate=100)))) == [], scenario.resolved

    holds()


@pytest.mark.slow
def test_the_standard_body_is_continuous():
    testing.check(dacs.standard_body(), testing.continuous, examples=10)


@pytest.mark.slow
@pytest.mark.parametrize("name", jumps.NAMES)
def test_the_law_catches_a_jump_of_the_first_release_which_is_gone(name):
    scenario = jumps.scenario(name)
    with np.load(jumps.FRAMES) as stored:
        frames = stored[name]
    avatars = {id: replace(own, reflexes=()) for id, own in scenario.avatars.items()}
    bare = dacs.Scenario(avatars=avatars, duration=(len(frames) - 1) / 100)
    replayed = play(bare, host=lambda frame: cosim.Pose(frames[[frame]]))
    assert any("turned at" in fault for fault in faults(replayed))
    testing.continuous(scenario)


def posing(pose_at):
    def make():
        return Scripted(lambda state: cosim.Result(pose_at(state.rig, state.time)))

    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()), reflexes=())
    return dacs.Scenario(avatars={"a": avatar}, plan={"p": dacs.PlanStep(make)}, duration=0.5)


def bent(rig, angle):
    pose = rig.stance.copy()
    pose.rotations[:, rig.joint("left_elbow")] = (np.cos(angle / 2), -np.sin(angle / 2), 0, 0)
    return pose


@pytest.mark.parametrize(
    ("pose_at", "message"),
    [
        (lambda rig, t: rig.standing((5 * max(t - 0.2, 0), 0, 0)), "changed its velocity by 5.0"),
        (lambda rig, t: bent(rig, 0.5 + 0.05 * (t > 0.2)), "the peak rose with the rate"),
        (lambda rig, t: bent(rig, -t), "left_elbow went .* past its range"),
    ],
)
def test_each_bound_of_the_law_can_be_broken(pose_at, message):
    with pytest.raises(AssertionError, match=message):
        testing.continuous(posing(pose_at))


def test_a_users_clip_may_jump():
    rig = cosim.hanim()
    frames = cosim.Pose(np.concatenate([bent(rig, 0.3 + 2 * (k > 80)).data for k in range(120)]))
    step = dacs.PlanStep(partial(cosim.PlayClip, cosim.Clip(rig, frames, 100.0)))
    avatar = dacs.Avatar(cosim.Character.of(rig))
    testing.continuous(dacs.Scenario(avatars={"a": avatar}, plan={"p": step}, duration=1.1))
