"""Skin, contact, sight, sound and effort."""

import runpy

import numpy as np
import pytest
from helpers import ROOT, clearance
from reflexes.bodies import REACH, moved, on_plate, run, told

import dacs
from dacs import testing


def test_steel_at_70_degrees_is_left_and_wood_is_not():
    steel, wood = on_plate("steel", 70), on_plate("wood", 70)
    assert moved(steel, "left_hand") > 0.1
    assert moved(wood, "left_hand") == 0
    assert not told(wood, "reflex")


def test_a_burnt_hand_brings_in_trunk_and_head_and_leaves_the_feet():
    result = on_plate("steel", 200, duration=4)
    assert min(moved(result, "chest"), moved(result, "head")) > 0.03
    assert max(moved(result, "left_foot"), moved(result, "right_foot")) < 0.01


def test_a_weak_touch_stays_in_its_arm():
    result = run(stimuli={"warm": {"heat": 47, "site": "left_hand", "start": 0.2}})
    assert moved(result, "left_hand") > 0.005
    assert moved(result, "chest") == moved(result, "head") == moved(result, "right_hand") == 0


@pytest.mark.slow
def test_gloves_delay_a_withdrawal():
    bare, leather, thick = (
        told(on_plate("steel", 150, 6, {"gloves": gloves}), "reflex")
        for gloves in ("none", "leather", "insulated")
    )
    assert bare[0].time + 0.2 < leather[0].time
    assert not thick


def test_cold_steel_is_left_and_cold_wood_is_not():
    assert moved(on_plate("steel", -30), "left_hand") > 0.02
    assert moved(on_plate("wood", 0), "left_hand") == 0


@pytest.mark.slow
def test_a_glowing_wall_is_felt_without_a_touch():
    def first_reflex(gap):
        wall = {"box": [0.02, 0.8, 0.8], "at": [0.3 + gap, 1.0, 0.2]}
        result = run(8, scene={"wall": wall | {"material": "ceramic", "temperature": 800}})
        assert not told(result, "contact")
        return min((event.time for event in told(result, "reflex")), default=np.inf)

    assert first_reflex(0.1) < first_reflex(0.5) < first_reflex(5) == np.inf


@pytest.mark.slow
def test_a_hand_that_cannot_leave_is_burnt():
    stuck = on_plate("steel", 90, 4, {"reflexes": ["startle"]})
    assert told(stuck, "burn")[0].details["site"] == "left_hand"
    assert not told(on_plate("steel", 60, 4), "burn")


def ram(speed, **more):
    """A tracked ball comes at the back of the chest, and meets it at about 0.5 s."""
    rows = [[0, 0, 1.35, -0.16 - 0.5 * speed], [0.5 + 0.06 / speed, 0, 1.35, -0.1]]
    scene = {"ram": {"sphere": 0.05, "track": "ram.csv", **more}}
    return run(2, scene=scene, tracks={"ram.csv": rows})


@pytest.mark.slow
def test_the_force_of_a_contact_follows_speed_and_mass():
    slow, fast, light = (
        told(result, "contact")[0].details for result in (ram(0.5), ram(1.0), ram(1.0, mass=0.5))
    )
    assert (slow["object"], slow["site"]) == ("ram", "chest")
    assert (slow["speed"], fast["speed"]) == pytest.approx((0.5, 1.0), rel=0.05)
    assert fast["force"] == pytest.approx(2 * slow["force"], rel=0.05)
    assert light["force"] < fast["force"] / 3


def test_a_struck_part_gives_way_before_its_muscles_pull():
    result = ram(1.5)
    struck, pulled = told(result, "contact")[0].time, told(result, "reflex")[0].time
    assert pulled > struck + 0.02
    take = result.takes["worker"]
    assert take.offset("chest")[int(pulled * take.rate), 2] > 0.001


@pytest.mark.parametrize("rate", [30, 100])
def test_a_bullet_does_not_tunnel(rate):
    ball = {"sphere": 0.01, "mass": 0.005, "at": [0, 1.35, -7], "velocity": [0, 0, 250]}
    (contact, *_) = told(run(0.5, rate=rate, scene={"ball": ball}), "contact")
    assert (contact.details["site"], contact.details["speed"]) == (
        "chest",
        pytest.approx(250, 0.01),
    )


def test_a_flinch_can_hit_a_guard():
    guard = {"box": [0.16, 0.02, 0.25], "at": [0.22, 1.09, 0.36]}
    burn = {"heat": 150, "site": "left_hand", "start": 1.0, "from": "below"}
    result = run(scene={"guard": guard}, stimuli={"burn": burn}, plan={"reach": REACH})
    contact = told(result, "contact")[0]
    assert contact.details["object"] == "guard"
    assert 1.05 < contact.time < 1.4
    assert contact.details["speed"] > 0.3
    assert clearance(result, result.takes["worker"], "left_hand", "guard").min() > -0.01


def throw(at, velocity, **scene):
    ball = {"sphere": 0.1, "mass": 0.3, "at": at, "velocity": velocity, "thrown_at": 0.2}
    result = run(2, scene={"ball": ball, **scene})
    return result, [e.type for e in result.events if e.type in ("duck", "block")]


@pytest.mark.slow
def test_what_comes_at_the_head_is_ducked_and_at_the_chest_blocked():
    result, answers = throw([0, 1.5, 6], [0, 3.6, -8.5])
    assert answers == ["duck"]
    assert not told(result, "contact")
    result, answers = throw([0.6, 1.3, 4], [-1.1, 2.6, -7.5])
    assert answers == ["block"]
    assert told(result, "contact")[0].details["site"].endswith(("hand", "forearm"))


def test_a_duck_lasts_as_long_as_its_threat():
    result = throw([0, 1.5, 6], [0, 3.6, -8.5])[0]
    (take,) = result.takes.values()
    heights = take.character.rig.to_world(take.motion).positions[
        :, take.character.rig.joint("head"), 1
    ]
    down = take.times[heights < heights.min() + 0.1 * np.ptp(heights)]
    passes = 0.2 + 6 / 8.5
    assert down[0] < passes < down[-1] < passes + 0.4


@pytest.mark.slow
def test_what_misses_or_is_behind_or_hidden_is_ignored():
    assert throw([-0.8, 1.5, 5], [-0.4, 3, -8])[1] == []
    assert throw([0.1, 1.4, -4], [0, 2.4, 8])[1] == []
    screen = {"box": [2, 3, 0.05], "at": [0, 1.5, 0.8]}
    assert throw([0, 1.5, 6], [0, 3.6, -8.5], screen=screen)[1] == []


@pytest.mark.slow
def test_a_startle_grows_with_level_and_nearness():
    def startle(level, distance):
        bang = {"sound": level, "at": [0, 1.6, distance], "start": 0.1}
        return moved(run(1, stimuli={"bang": bang}), "head")

    assert startle(120, 1) > startle(120, 6) > startle(120, 200) == 0
    assert startle(120, 1) > startle(100, 1) > startle(75, 1) == 0


@pytest.mark.slow
def test_a_heavier_load_tires_sooner():
    def fatigue(mass):
        result = dacs.run("heavy-hold", overrides={"duration": 8, "scene.case.mass": mass})
        (level,) = (v for k, v in result.takes["worker"].levels.items() if "arm_fatigue" in k)
        return level[-1]

    assert fatigue(15) > 1.5 * fatigue(3) > 0


@pytest.mark.slow
def test_the_example_adds_a_sense_that_obeys_the_laws():
    path = ROOT / "examples" / "chemical_sense.py"
    assert len(path.read_text().splitlines()) < 40
    example = runpy.run_path(path, run_name="__main__")
    kinds = {"chemical": example["Splash"]}
    laws = (testing.still_below_threshold, testing.moves_away, testing.mirrors)
    testing.check(example["BODY"], *laws, kinds=kinds, examples=4)


def test_a_fast_ball_does_not_pass_a_thin_wall():
    ball = {"sphere": 0.05, "mass": 0.1, "at": [0, 1.35, -3.1], "velocity": [0, 0, 40]}
    result = run(0.5, scene={"ball": ball, "wall": {"box": [2, 3, 0.01], "at": [0, 1.5, -1]}})
    assert not told(result, "contact")
