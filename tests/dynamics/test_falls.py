"""Falling, catching the fall, and getting up."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from dynamics.pushing import BODY, hit, run, times
from helpers import data

import cosim
import dacs
from cosim import Box, SceneObject
from dacs.simulation.crowd import alike
from dacs.simulation.falls import HANDS, HIPS, falls_in
from dacs.testing.falls import bounds
from dacs.validation import falls

BLOW = 1400  # 3 N s/kg


def broken(result, name="a"):
    return [own for own in bounds(result, name) if not own.value <= own.most]


@pytest.mark.slow
@pytest.mark.parametrize("walking", [False, True])
def test_the_share_who_fall_rises_from_none_to_all(walking):
    random = np.random.default_rng(0)
    impulses, angles = np.repeat([0.8, 1.8, 4.0], 12), random.uniform(0, 2 * np.pi, 36)
    crowd = falls.population(random.uniform(1.5, 1.95, 36))
    origins = [(np.sin(own), 0.0, np.cos(own)) for own in angles]
    fell = [bool(own) for own in falls.strike(crowd, impulses, origins, walking, watched=2.0)]
    none, some, every = np.reshape(fell, (3, 12)).mean(axis=1)
    assert 0 == none < some < every == 1


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["back", "left", "front"])
def test_reflexes_halve_the_heads_impact(origin):
    caught, limp = (falls.barely_felled(origin, own) for own in (False, True))
    speeds = [np.mean([fall.speed_of("head") for fall in own]) for own in (caught, limp)]
    assert speeds[0] < 0.5 * speeds[1]


@pytest.mark.parametrize("origin", ["back", "left", "front"])
def test_a_brief_blow_fells_as_a_longer_one_of_its_impulse_does(origin):
    result = run(hit("chest", 11000, origin, duration=0.02), duration=1)
    assert len(times(result, "balance_lost")) == 1


@pytest.mark.slow
def test_going_forward_the_hands_land_before_the_head():
    for fall in falls.barely_felled("back"):
        assert fall.time_of(*HANDS) < np.nan_to_num(fall.time_of("head"), nan=np.inf)


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["back", "left", "front", "right"])
def test_it_gets_up_however_it_lies(origin):
    result = run(hit("chest", BLOW, origin), duration=14)
    assert broken(result) == []
    take = result.takes["a"]
    assert take.path("head")[-1, 1] == pytest.approx(take.path("head")[0, 1], abs=0.03)
    rig = take.character.rig
    assert np.cos(rig.heading(rig.to_world(take.motion[-1:]))[0]) > 0.999


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cmu/locomotion/02_01.bvh", "bvh-dialects/mixamo_prefixed.bvh"])
def test_another_rig_gets_up(name):
    avatar = dacs.Avatar(cosim.Character.read(*data(name), rest=True), dynamics="physical")
    blow = hit("chest", 20 * avatar.rig.masses[0], "left")
    assert broken(dacs.run(dacs.Scenario(avatars={"a": avatar}, stimuli=[blow], duration=12))) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "way",
    [{"to": (0, 0, 5)}, {"by": (0, 0, 5)}, {"path": [(0, 0, z) for z in (0, 2, 4, 5)]}],
    ids=lambda way: next(iter(way)),
)
def test_a_walk_goes_on_to_its_goal_and_does_not_turn_back(way):
    plan = {"go": dacs.PlanStep(partial(cosim.Walk, **way))}
    result = run(hit("chest", BLOW, "left", 2.0), duration=20, plan=plan)
    (again,), path = times(result, "retry"), result.takes["a"].motion.translations[:, 0]
    assert again > times(result, "got_up")[0]
    assert path[-1, ::2] == pytest.approx((0, 5), abs=0.1)
    assert path[round(100 * again) :, 2].min() > path[round(100 * again), 2] - 0.2
    assert result.conflicts == []


def test_what_it_holds_is_dropped():
    cup = SceneObject(Box(0.06, 0.1, 0.06), (-0.2, 1.1, 0.35), mass=0.3)
    plan = {"take": dacs.PlanStep(partial(cosim.Grasp, "cup"))}
    result = run(hit("chest", BLOW, "left", 2.0), duration=4, plan=plan, scene={"cup": cup})
    assert result.solids["holder"][195, 0]
    assert result.solids["transform"][-1, 0, 5] < 0.1


@pytest.mark.slow
def test_a_hand_takes_a_rail_and_breaks_the_fall():
    rail = SceneObject(Box(0.04, 0.04, 6.0), (0.42, 0.95, 0))
    free, held = (run(hit("chest", 1050), scene=own) for own in ({}, {"rail": rail}))
    assert [own.details["site"] for own in held.events if own.type == "grasp"] == ["left_hand"]
    speeds = [falls_in(own.events)[0].speed_of(*HIPS) for own in (held, free)]
    assert speeds[0] < 0.7 * speeds[1]


def test_a_bench_stops_a_body_that_staggers_into_it():
    bench = SceneObject(Box(2.0, 0.8, 0.5), (0, 0.4, 1.9))
    take = run(hit("chest", 1100, "back"), scene={"bench": bench}).takes["a"]
    pelvis = take.motion.translations[:, 0]
    assert pelvis[:, 2].max() > 1.2
    assert not ((np.abs(pelvis[:, 2] - 1.9) < 0.25) & (pelvis[:, 1] < 0.8)).any()


@pytest.mark.slow
def test_a_faint_has_no_reflexes_and_lasts_its_time():
    plan = {"faint": dacs.PlanStep(partial(cosim.Faint, 6.0), start=0.2)}
    result = run(duration=13, plan=plan)
    assert times(result, "balance_lost") == [pytest.approx(0.2, abs=0.02)]
    assert not [own for own in result.reactions if own.stimulus_time < 6]
    assert result.takes["a"].path("head")[300:620, 1].max() < 0.45
    assert len(times(result, "got_up")) == 1


def test_a_kinematic_body_cannot_faint():
    with pytest.raises(dacs.InputError, match="only a physical body can faint"):
        dacs.load_scenario(
            "bang", {"avatars.worker.dynamics": "kinematic", "plan.x": {"do": "faint"}}
        )


@pytest.mark.slow
def test_an_older_person_is_weaker_and_slower_and_falls_sooner():
    changes = {"stimuli.blow.hit": "85 N s", "duration": 4}
    young, old = (
        dacs.run("knockdown", overrides=changes | {"avatars.worker.preset": own})
        for own in (None, "older")
    )
    assert (len(falls_in(young.events)), len(falls_in(old.events))) == (0, 1)
    assert old.reactions[0].latency == pytest.approx(1.16 * young.reactions[0].latency, rel=0.05)


def test_a_reaction_time_and_a_strength_override_the_preset():
    own = {"preset": "older", "strength": 1.2, "brain": {"reaction_time": "150 ms"}}
    avatar = dacs.load_scenario("knockdown", {"avatars.worker": own}).avatars["worker"]
    assert (avatar.dynamics.strength, avatar.latency) == (1.2, dacs.Latency(0.0, 0.15))


@pytest.mark.slow
def test_a_fall_does_not_depend_on_who_else_falls():
    people = alike(2, 1.75, (0.0, 0.0, 0.0), 0.0)
    first, second = (replace(hit("chest", BLOW, start=k + 0.1), avatar=f"a.{k}") for k in range(2))
    both = run(first, second, duration=9, count=2, people=people)
    alone = run(second, duration=9, people=people[1:])
    assert np.array_equal(both.takes["a.1"].motion.data, alone.takes["a.1"].motion.data)


@pytest.mark.slow
@pytest.mark.parametrize("frames", [45, 650], ids=["in mid-air", "getting up"])
def test_a_fall_goes_on_the_same_from_a_checkpoint(frames):
    avatars = {"a": dacs.Avatar(BODY, dynamics="physical")}
    plan = {"go": dacs.PlanStep(partial(cosim.Walk, by=(0, 0, 3)))}
    scenario = dacs.Scenario(avatars=avatars, plan=plan, stimuli=[hit("chest", BLOW)], duration=20)
    with dacs.Simulation(scenario) as first, dacs.Simulation(scenario) as second:
        assert "balance_lost" in [own.type for _ in range(frames) for own in first.step()]
        second.restore_checkpoint(first.create_checkpoint())
        for _ in range(1400 - frames):
            assert first.step() == second.step()
            assert np.array_equal(first.pose().data, second.pose().data)


@pytest.mark.slow
def test_tone_has_ebbed_when_it_has_fallen_and_the_plan_says_why_it_waits():
    result = dacs.run("knockdown", overrides={"avatars.worker.gets_up": False, "duration": 9})
    ((fall,), head) = falls_in(result.events), result.takes["worker"].path("head")
    assert fall.rest - fall.descent < 5.5
    assert np.ptp(head[round(100 * fall.rest) :], axis=0).max() < 0.01
    assert [own.details["message"] for own in result.conflicts] == [
        "its body has fallen, and is not up again"
    ]
