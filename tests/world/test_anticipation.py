"""Walkers and bystanders who keep clear of what moves."""

import numpy as np
import pytest
from world.living import LIGHT, cart, events, places, run, walk

from dacs.testing.continuity import faults
from dacs.testing.random_worlds import corridor, crossing, load
from dacs.testing.traffic import traffic_faults


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1000, 1001, 1002, 1003])
def test_random_walkers_and_carts_cross_without_contact(seed):
    content, tracks = crossing(seed)
    result = run(
        content,
        tracks,
        duration=15,
        avatars={n: own | LIGHT for n, own in content["avatars"].items()},
    )
    assert traffic_faults(result) + faults(result) == []


@pytest.mark.slow
def test_two_streams_pass_in_a_corridor():
    content = corridor(24, width=3.0)
    avatars = {name: own | LIGHT for name, own in content["avatars"].items()}
    assert traffic_faults(run(content, avatars=avatars, duration=34, rate=25)) == []


@pytest.mark.parametrize("model", ["procedural", "neural", "blend"])
def test_two_who_meet_head_on_both_give_way(model):
    avatars = {"a": LIGHT, "b": LIGHT | {"at": [0, 0, 6], "facing": "180 deg"}}
    plan = {"x": walk("a", [0, 0, 6], model=model), "y": walk("b", [0, 0, 0], model=model)}
    result = run({"duration": 9, "avatars": avatars, "plan": plan})
    assert traffic_faults(result) == []
    first, second = (own[np.abs(own).argmax()] for own in (places(result, n)[:, 0] for n in "ab"))
    assert first * second < -(0.25**2)
    # The network drifts to one side by itself, and then keeps to that.
    assert first < 0 or model == "neural"


def test_a_walk_that_meets_nobody_keeps_to_its_plan():
    content = {"duration": 4, "avatars": {"a": LIGHT}, "plan": {"go": walk("a", [1, 0, 3])}}
    company = run(content, avatars={"a": LIGHT, "b": LIGHT | {"at": [-2, 0, 2]}})
    assert np.array_equal(company.takes["a"].motion.data, run(content).takes["a"].motion.data)


def test_a_bystander_steps_out_of_the_way_and_back():
    scene, tracks = cart((0, 4), (0, -4), 7)
    result = run({"duration": 9, "avatars": {"a": {}}, "scene": scene}, tracks)
    assert not events(result, "contact") + faults(result)
    way = places(result, "a") - places(result, "a")[0]
    assert np.abs(way[:, 0]).max() > 0.7
    assert np.linalg.norm(way[-1]) < 0.05


@pytest.mark.parametrize("side", [-1, 1])
def test_a_bystander_does_not_step_into_a_wall(side):
    scene, tracks = cart((0, 4), (0, -4), 7)
    scene["wall"] = {"box": [0.1, 2, 6], "at": [0.55 * side, 1, 0]}
    result = run(
        {"duration": 5, "avatars": {"a": LIGHT | {"at": [0.1 * side, 0, 0]}}, "scene": scene},
        tracks,
    )
    assert not events(result, "contact")


@pytest.mark.parametrize(
    ("avatar", "more"),
    [({"attention": "distracted"}, {}), ({"facing": "180 deg"}, {}), ({}, {"version": 1})],
)
@pytest.mark.parametrize("plan", [{}, {"go": {"do": "walk", "by": [0, 0, 3], "speed": 0.4}}])
def test_a_cart_strikes_someone_who_does_not_see_it(avatar, more, plan):
    scene, tracks = cart((0, 2.5), (0, -3), 3)
    content = {"duration": 2, "avatars": {"a": LIGHT | avatar}, "scene": scene, "plan": plan}
    assert events(run(content | more, tracks), "contact", object="cart")


def test_a_cart_behind_a_wall_is_not_seen():
    scene, tracks = cart((-5, 2.2), (5, 2.2), 7)
    content = {
        "duration": 2,
        "avatars": {"a": LIGHT | {"at": [0, 0, -1]}},
        "plan": {"go": walk("a", [0, 0, 5])},
    }
    wall = {"wall": {"box": [6, 2.4, 0.1], "at": [-3.7, 1.2, 1.6]}}
    blind, seeing, alone = (
        places(run(content, tracks, scene=own), "a") for own in (scene | wall, scene, {})
    )
    assert np.abs(blind - alone).max() < 1e-9 < 0.05 < np.abs(seeing - alone).max()


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("way", [{"to": [0, 0, 5]}, {"path": [[0, 0, z] for z in (-3, 0, 2, 5)]}])
def test_a_walker_goes_round_a_robot_that_has_parked_in_the_way(version, way):
    scene, tracks = cart((-3, 2.5), (0, 2.5), 3, size=(0.8, 1.1, 0.6))
    content = {"duration": 11, "avatars": {"a": {"at": [0, 0, -3]}}, "scene": scene}
    result = run(content, tracks, version=version, plan={"go": {"do": "walk"} | way})
    assert events(result, "replanned")
    assert traffic_faults(result) + faults(result) == []
    np.testing.assert_allclose(places(result, "a")[-1, ::2], (0, 5), atol=0.05)


def test_a_walker_who_is_shut_in_gives_up_and_says_why():
    scene, tracks = cart((0, 6), (0, 4), 1, size=(1.5, 1.0, 0.5))
    walls = {f"wall{k}": {"box": [0.1, 2, 16], "at": [x, 1, 0]} for k, x in enumerate((-0.9, 0.9))}
    walls["end"] = {"box": [2, 2, 0.1], "at": [0, 1, -1]}
    tracks["cart.csv"] = "time,x,y,z\n0,0,3,4\n1,0,0.5,4\n"
    content = {"duration": 26, "avatars": {"a": LIGHT}, "scene": scene | walls}
    result = run(content, tracks, rate=20, plan={"go": walk("a", [0, 0, 7])})
    assert events(result, "warning", reason="blocked", object="cart")
    assert events(result, "abort", source="go")
    assert not events(result, "contact")


def test_those_who_walk_to_one_place_stop_around_it():
    avatars = {"p": LIGHT | {"count": 5, "layout": "circle", "spacing": 3}}
    assert (
        traffic_faults(
            run({"duration": 14, "avatars": avatars, "plan": {"go": walk("p", [0, 0, 0])}}, rate=25)
        )
        == []
    )


def test_someone_in_a_doorway_makes_way():
    walls = {
        f"wall{k}": {"box": [20, 2, 0.1], "at": [x, 1, 2]} for k, x in enumerate((-10.5, 10.5))
    }
    avatars = {"a": LIGHT, "b": LIGHT | {"at": [0, 0, 2], "facing": "180 deg"}}
    content = {
        "duration": 16,
        "avatars": avatars,
        "scene": walls,
        "plan": {"go": walk("a", [0, 0, 6])},
    }
    result = run(content, rate=25)
    assert traffic_faults(result) == []
    assert np.abs(places(result, "a")[:, 0]).max() < 1.5


def test_an_unknown_attention_is_refused():
    with pytest.raises(Exception, match="Did you mean 'distracted'"):
        load({"duration": 1, "avatars": {"a": {"attention": "distraced"}}})


def test_a_goal_that_a_cart_has_left_is_reached():
    scene, tracks = cart((0, 5), (6, 5), 6)
    content = {"duration": 7, "avatars": {"a": LIGHT}, "scene": scene}
    result = run(content, tracks, plan={"go": walk("a", [0, 0, 5])})
    np.testing.assert_allclose(places(result, "a")[-1, ::2], (0, 5), atol=0.05)
