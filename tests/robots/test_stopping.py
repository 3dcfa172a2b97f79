"""Robots that slow, stop and clamp."""

import math
from dataclasses import replace

import numpy as np
import pytest

import dacs
from dacs.simulation.play import play_together
from dacs.viewer.summary import summarise


def of(result, type):
    return [own for own in result.events if own.type == type]


def aisle(**settings):
    """The carrier drives at 1.2 m/s toward someone who stands in its lane, with her back to it."""
    own = {f"robots.carrier.{key}": value for key, value in settings.items()}
    person = {
        "at": [-1, 0, 0],
        "facing": "90deg",
        "dynamics": "kinematic",
        "attention": "distracted",
    }
    return dacs.load_scenario("aisle", own | {"avatars.picker": person, "plan": {}, "duration": 5})


def speeds(result):
    way = result.solids["transform"][:, list(result.scenario.scene).index("carrier.chassis"), 4]
    return np.diff(way) * result.scenario.rate


@pytest.fixture(scope="module")
def bench():
    return dacs.run("shared-bench")


@pytest.mark.slow
def test_a_hand_between_gripper_and_bench_is_clamped_and_then_freed(bench):
    clamp = next(own for own in of(bench, "contact") if "against" in own.details)
    own = clamp.details
    assert (own["site"], own["object"], own["against"]) == ("right_hand", "arm.gripper", "nest")
    assert own["force"] == pytest.approx(
        50 + own["speed"] * math.sqrt(75e3 * own["mass"]), rel=0.01
    )
    stop, resume = of(bench, "stop")[0], of(bench, "resume")[0]
    assert stop.details["reason"] == "clamp"
    assert clamp.time < stop.time < clamp.time + 0.021
    assert resume.details["separation"] > 0.05
    assert "clamped between arm.gripper and nest" in " ".join(summarise(bench))


def test_the_same_blow_without_a_bench_under_the_hand_is_free_and_far_weaker(bench):
    hold = {"do": "hold", "hand": "right", "at": [-170, -400, 990], "palm": "down"}
    changes = {"scene": {}, "plan": {"hold": hold}, "avatars.operator.at": [0, -60, 0]}
    contacts = [own.details for own in of(dacs.run("shared-bench", overrides=changes), "contact")]
    assert contacts
    assert not any("against" in own for own in contacts)
    assert max(own["force"] for own in contacts) < 0.7 * max(
        own.details["force"] for own in of(bench, "contact")
    )


@pytest.mark.parametrize(("reaction", "stopping"), [(0.1, 0.3), (0.3, 0.6)])
def test_a_robot_stops_by_separation_after_its_reaction_and_stopping_times(reaction, stopping):
    result = dacs.run(aisle(stop_within=1.2, reaction_time=reaction, stopping_time=stopping))
    (stop,), speed = of(result, "stop"), speeds(result)
    assert stop.details["separation"] == pytest.approx(1.2 - 1.2 * reaction, abs=0.03)
    braking = (speed[1:] > 1e-6) & (speed[1:] < 1.2 - 1e-6)
    assert braking.sum() / 100 == pytest.approx(stopping, abs=0.021)
    assert speed[-1] == 0
    assert not of(result, "contact")


def test_a_slowed_robot_strikes_more_softly_and_stops_on_contact():
    fast, slow = dacs.run(aisle()), dacs.run(aisle(slow_within=0.7, stopping_time=0.3))
    first, second = (of(own, "contact")[0].details for own in (fast, slow))
    assert (first["object_speed"], second["object_speed"]) == pytest.approx((1.2, 0.3), rel=0.05)
    assert second["force"] == pytest.approx(first["force"] / 4, rel=0.1)
    assert first["mass"] == pytest.approx(70 + 20 + 60, rel=0.1)
    assert of(fast, "stop")[0].details["reason"] == "contact"
    assert speeds(fast).min() == 0


def test_a_registered_controller_drives_a_robot_from_what_it_senses():
    def keep_distance(state):
        return [min(2.0 * (state.separation - 1.5), 1.0), 0.0, 0.0]

    dacs.register(dacs.Controller("keep_distance", keep_distance))
    with dacs.Simulation(aisle(controller="keep_distance")) as simulation:
        for _ in range(450):
            simulation.step()
        assert simulation.robot("carrier").separation == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize("answer", [[1.0], [math.nan] * 3])
def test_a_controllers_wrong_answer_ends_the_run_with_a_message(answer):
    own = aisle()
    robots = {"carrier": replace(own.robots["carrier"], controller=lambda _: answer)}
    with pytest.raises(dacs.RunError, match="controller of carrier must return 3 finite"):
        dacs.run(replace(own, robots=robots))


@pytest.mark.slow
def test_a_checkpoint_in_a_clamp_repeats_the_run():
    def go_on(simulation):
        events = [(own.type, own.time) for _ in range(160) for own in simulation.step()]
        return events, simulation.robot("arm").positions.tolist()

    with dacs.Simulation(dacs.load_scenario("shared-bench")) as simulation:
        while not any(own.type == "stop" for own in simulation.step()):
            pass
        saved, first = simulation.create_checkpoint(), go_on(simulation)
        simulation.restore_checkpoint(saved)
        assert go_on(simulation) == first
    assert "resume" in dict(first[0])


@pytest.mark.slow
def test_worlds_with_their_own_rules_run_as_each_does_alone():
    worlds = [aisle(), aisle(stop_within=1), aisle(slow_within=1, payload=0)]
    for world, together in zip(worlds, play_together(worlds), strict=True):
        alone = dacs.run(world)
        assert np.array_equal(speeds(alone), speeds(together))
        assert [(e.type, e.time, e.details) for e in alone.events] == [
            (e.type, e.time, e.details) for e in together.events
        ]
