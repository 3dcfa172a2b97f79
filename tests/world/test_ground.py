"""Kerbs, ramps, stairs and seats."""

import numpy as np
import pytest
from world.living import LIGHT, events, places, run, stairs, walk

import dacs
from cosim.ik.grounding import soles
from dacs.simulation.jumps import jumps
from dacs.testing.continuity import faults
from dacs.testing.footing import footing
from dacs.testing.random_worlds import climb, load

STOOL = {"stool": {"cylinder": [0.18, 0.45], "at": [0, 0.225, 1.5]}}


def sole_heights(result, name="a"):
    rig = result.takes[name].character.rig
    return soles(rig, rig.to_world(result.takes[name].motion))[..., 1].min(axis=2)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "ramp"), [(1000, False), (1001, False), (1002, True)])
def test_feet_neither_slide_nor_sink_on_the_way_up_and_down(seed, ramp):
    content = climb(seed, ramp)
    result = run(content)
    assert max(footing(result, "p")) < 0.01
    assert not events(result, "contact") + events(result, "reflex") + faults(result)
    top, heights = content["plan"]["up"]["to"][1], sole_heights(result, "p")
    assert heights[round(50 * events(result, "end", source="up")[0].time)] == pytest.approx(
        top, abs=0.005
    )
    assert events(result, "end", source="down")
    assert heights[-1] == pytest.approx(0, abs=0.005)


@pytest.mark.parametrize(
    "how",
    [
        {"to": [0, 0, 3]},
        {"by": [0, 0, 3], "model": "neural"},
        {"path": [[0, 0, z] for z in range(4)]},
    ],
)
@pytest.mark.parametrize("height", [0.05, 0.15])
def test_every_kind_of_walk_steps_up_a_kerb(how, height):
    pavement = {"pavement": {"box": [20, height, 4], "at": [0, height / 2, 3.5]}}
    result = run(
        {
            "duration": 6,
            "avatars": {"a": {}},
            "scene": pavement,
            "plan": {"go": {"do": "walk"} | how},
        }
    )
    assert max(footing(result, "a")) < 0.01
    assert not events(result, "trip")
    assert sole_heights(result)[-1] == pytest.approx(height, abs=0.005)
    assert places(result, "a")[-1, 2] == pytest.approx(3, abs=0.05)


def test_a_pallet_is_walked_round_and_not_over():
    pallet = {"pallet": {"box": [1.2, 0.144, 0.8], "at": [0, 0.072, 2]}}
    result = run(
        {
            "duration": 5,
            "avatars": {"a": LIGHT},
            "scene": pallet,
            "plan": {"go": walk("a", [0, 0, 4])},
        }
    )
    assert sole_heights(result).min(axis=1).max() < 0.01


def test_a_route_leads_from_under_a_platform_onto_it():
    scene = stairs(13, 0.18) | {"step12": {"box": [1.6, 0.1, 3], "at": [0, 2.29, 5.86]}}
    avatars = {"a": LIGHT | {"at": [0, 0, 6]}}
    result = run(
        {
            "duration": 21,
            "avatars": avatars,
            "scene": scene,
            "plan": {"go": walk("a", [0, 2.34, 6])},
        },
        rate=30,
    )
    assert not events(result, "contact")
    assert sole_heights(result)[-1] == pytest.approx(2.34, abs=0.005)


@pytest.mark.slow
def test_a_walk_to_a_taken_place_on_a_platform_stops_short():
    scene = {"platform": {"box": [4, 0.15, 4], "at": [0, 0.075, 3]}}
    avatars = {"a": LIGHT, "b": LIGHT | {"at": [0, 0.15, 3], "attention": "distracted"}}
    plan = {"go": walk("a", [0, 0.15, 3])}
    result = run({"duration": 8, "avatars": avatars, "scene": scene, "plan": plan}, rate=30)
    assert events(result, "end", source="go")
    assert 1.5 < places(result, "a")[-1, 2] < 3


def test_someone_who_starts_on_stairs_stands_on_a_tread_and_steps_to_the_next():
    plan = {"rest": {"do": "idle"}, "up": {"do": "step", "distance": 0.28, "start": 0.5}}
    result = run(
        {"duration": 4, "avatars": {"a": {"at": [0, 0.4, 1.45]}}, "scene": stairs(), "plan": plan}
    )
    assert max(footing(result, "a")) < 0.01
    assert sole_heights(result)[[0, -1]] == pytest.approx(
        np.array([[0.34] * 2, [0.51] * 2]), abs=0.005
    )


def pushed(impulse, duration):
    avatars = {"a": {"at": [0, 0.68, 1.95], "facing": "180 deg", "gets_up": False}}
    push = {"hit": f"{impulse} N s", "site": "chest", "from": "back", "start": 0.1, "duration": 0.1}
    return run(
        {"duration": duration, "avatars": avatars, "scene": stairs(7), "stimuli": {"push": push}},
        rate=100,
    )


def test_a_push_on_the_stairs_ends_in_a_step_on_a_tread():
    result = pushed(45, 6)
    heights = sole_heights(result)
    assert events(result, "step")
    assert not [*events(result, "balance_lost"), *jumps(result)]
    assert footing(result, "a").sink < 0.01
    # A foot comes to rest on a lower tread.
    still = np.abs(np.diff(heights, axis=0)) < 1e-4
    lower = heights[1:][still & (heights[1:] < 0.6)]
    assert len(lower) > 20
    assert np.abs(lower / 0.17 - np.round(lower / 0.17)).min() < 0.03


def test_a_hard_push_on_the_stairs_ends_in_a_fall_down_them():
    result = pushed(170, 3)
    assert events(result, "balance_lost")
    _, height, ahead = places(result, "a")[-1]
    assert 0.05 < height < 0.6
    assert ahead < 1.3


def sitting(then, scene=STOOL, duration=11, **avatar):
    plan = {
        "still": {"do": "idle"},
        "go": walk("a", "stool"),
        "rest": {"do": "sit", "on": "stool", "start": "go:end"},
    }
    plan["then"] = then | {"start": "rest:end + 0.5"}
    return run({"duration": duration, "avatars": {"a": avatar}, "scene": scene, "plan": plan})


@pytest.mark.parametrize("then", [{"do": "stand"}, walk("a", [0, 0, 0])])
@pytest.mark.parametrize("stature", [1.55, 1.9])
def test_a_seat_bears_the_body_and_is_no_stimulus(then, stature):
    result = sitting(then, duration=13, stature=stature)
    assert not events(result, "contact") + events(result, "stimulus") + faults(result)
    assert max(footing(result, "a")) < 0.01
    hips = places(result, "a", "left_hip")
    frame = round(50 * events(result, "start", source="then")[0].time)
    assert hips[frame - 20 : frame, 1] == pytest.approx(0.54, abs=0.03)
    assert np.hypot(*(places(result, "a")[frame - 1, ::2] - (0, 1.5))) < 0.16
    assert events(result, "end", source="then")
    assert hips[-1, 1] == pytest.approx(hips[0, 1], abs=0.005)


def test_someone_sits_with_their_back_to_a_backrest():
    chair = {"stool": {"box": [0.45, 0.05, 0.45], "at": [0, 0.42, 1.5]}}
    chair["back"] = {"box": [0.45, 0.45, 0.04], "at": [0, 0.67, 1.25]}
    result = sitting({"do": "nod"}, chair, duration=12)
    assert events(result, "end", source="rest")
    assert not events(result, "contact")
    assert places(result, "a", "left_knee")[-1, 2] > 1.7


def test_a_seat_that_is_too_high_is_refused_with_its_height():
    bench = {"bench": {"box": [1, 0.95, 0.5], "at": [0, 0.475, 1]}}
    content = {
        "duration": 0.1,
        "avatars": {"a": {}},
        "scene": bench,
        "plan": {"rest": {"do": "sit", "on": "bench"}},
    }
    (error,) = dacs.run(load(content)).errors
    assert "cannot sit on bench, since it is 0.95 m high" in error.details["message"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_crouch_settles_on_a_stool_behind_it(version):
    scene = {"stool": STOOL["stool"] | {"at": [0, 0.225, -0.32]}}
    plan = {"down": {"do": "crouch", "depth": 0.42, "duration": 2}}
    result = run(
        {"duration": 2.2, "avatars": {"a": {"stature": 1.65}}, "scene": scene, "plan": plan},
        version=version,
    )
    assert not events(result, "stimulus") + faults(result)
    assert np.ptp(places(result, "a")[:, 1]) > 0.2
