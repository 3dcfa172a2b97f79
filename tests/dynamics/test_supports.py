"""Physical bodies among objects, on seats, and with pins."""

from functools import partial

import numpy as np
import pytest
from dynamics.pushing import centres, hit, run, times
from helpers import data

import cosim
import dacs
from cosim import Box, SceneObject, Track
from dacs.testing.continuity import faults

TABLE = SceneObject(Box(1, 0.04, 0.5), (0, 0.93, 0.55))
REST = {"rest": dacs.PlanStep(partial(cosim.Hold, "left", (0.2, 0.955, 0.45), "down"))}


def reacted(animation, *hits, **options):
    (path,) = data("gltf/quaternius-ual/*.gltf")
    character = cosim.Character.read(path, animation=animation)
    return dacs.react(character, hits, **{"loop": 4, "dynamics": "physical"} | options)


def moved(take, site):
    return np.linalg.norm(take.offset(site), axis=1).max()


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["front", "left"])
def test_someone_seated_rocks_on_the_seat(origin):
    result = reacted("Sitting_Idle_Loop", hit("chest", 300, origin, 0.5))
    take = result.takes["clip"]
    assert not times(result, "step")
    assert max(moved(take, site) for site in ("pelvis", "left_foot", "right_foot")) < 0.03
    assert moved(take, "head") > 0.08


@pytest.mark.slow
@pytest.mark.parametrize("pins", [[], ["right_hand"], ["right_hand:body"]])
def test_two_hands_keep_their_grip(pins):
    take = reacted("Pistol_Idle_Loop", hit("chest", 300, start=0.5), pins=pins).takes["clip"]
    assert np.ptp(np.linalg.norm(take.path("left_hand") - take.path("right_hand"), axis=1)) < 0.005
    assert (moved(take, "right_hand") < 0.005) == (pins == ["right_hand"])
    if pins == ["right_hand:body"]:
        assert np.ptp(np.linalg.norm(take.path("chest") - take.path("right_hand"), axis=1)) < 0.02


@pytest.mark.slow
def test_without_the_balance_family_a_clip_flinches_and_does_not_stagger():
    result = reacted("Idle_Loop", hit("chest", 600, start=0.5), reflexes=["withdrawal"])
    assert not times(result, "step") + times(result, "balance_lost")
    assert moved(result.takes["clip"], "left_foot") < 0.005


@pytest.mark.slow
def test_exaggeration_scales_the_whole_offset():
    none, half, whole = (
        moved(
            reacted("Idle_Loop", hit("chest", 120, start=0.5), exaggerate=own).takes["clip"], "head"
        )
        for own in (0, 0.5, 1)
    )
    assert none < 1e-4
    assert half == pytest.approx(0.5 * whole, rel=0.2)


@pytest.mark.slow
def test_harder_blows_give_a_stagger_and_then_a_fall():
    stagger, fall = (
        reacted("Idle_Loop", hit("chest", own, start=0.5), loop=5) for own in (600, 1500)
    )
    assert times(stagger, "step")
    assert not times(stagger, "balance_lost")
    assert len(times(fall, "balance_lost")) == len(times(fall, "fallen")) == 1


def test_a_leaning_hand_stays_on_its_table():
    counter = SceneObject(Box(1, 0.04, 0.5), (0, 1.08, 0.5))
    rest = dacs.PlanStep(partial(cosim.Hold, "left", (0.2, 1.1, 0.4), "down"))
    result = run(hit("chest", 120, "left", 1.5), scene={"counter": counter}, plan={"rest": rest})
    path = result.takes["a"].path("left_hand")[150:]
    assert np.abs(path - path[0]).max() < 0.003


def test_a_trapped_hand_stays_and_its_clamping_force_is_reported():
    path = np.array([[0.2, y, 0.45] for y in (1.3, 1.3, 1.03, 1.03, 1.3)])
    press = SceneObject(Box(0.12, 0.1, 0.12), track=Track(np.array([0, 1, 1.5, 3, 3.5]), path))
    scene = {"table": TABLE, "press": press}
    result = run(duration=3, scene=scene, plan=REST, reflexes=["withdrawal", "balance"])
    hand = result.takes["a"].path("left_hand")[155:]
    assert np.abs(hand - hand[0]).max() < 0.03
    clamps = [event.details for event in result.events if "against" in event.details]
    assert {(own["site"], own["object"], own["against"]) for own in clamps} == {
        ("left_hand", "press", "table")
    }
    # The gap is 8.5 mm narrower than the hand, whose tissue has 75 N/mm.
    assert max(own["force"] for own in clamps) == pytest.approx(640, rel=0.3)


def test_a_cart_pushes_a_body_along():
    track = Track(np.array([0, 1.6]), np.array([[0, 1.1, 0.7], [0, 1.1, -0.3]]))
    result = run(duration=4, scene={"cart": SceneObject(Box(0.8, 0.5, 0.3), track=track, mass=100)})
    assert times(result, "step")
    assert not times(result, "balance_lost")
    assert result.takes["a"].path("abdomen")[-1, 2] < -0.44
    assert faults(result) == []


@pytest.mark.slow
def test_a_wall_stops_a_stagger_and_steps_keep_clear_of_it():
    wall = SceneObject(Box(2, 2, 0.1), (0, 1, -0.5))
    take = run(hit("chest", 500), scene={"wall": wall}).takes["a"]
    rig = take.character.rig
    places = rig.to_world(take.motion).positions
    assert places[..., 2].min() > -0.45
    assert centres(run(hit("chest", 500)).takes["a"])[-1, 2] < -0.55


class Take(cosim.MMU):
    def do_step(self, state):
        return cosim.Result(manipulations=[cosim.Attach("case", "left_wrist")], done=True)


def test_a_load_that_is_too_heavy_pulls_the_arm_down():
    hold = dacs.PlanStep(partial(cosim.Hold, "left", (0.2, 1.2, 0.4), "up"))
    plan = {"hold": hold, "take": dacs.PlanStep(Take, start=1.0)}
    light, heavy = (
        run(duration=1.6, scene={"case": case}, plan=plan, reflexes=())
        .takes["a"]
        .offset("left_hand")
        for case in (SceneObject(cosim.Sphere(0.01), (0.2, 1.24, 0.4), mass=own) for own in (5, 25))
    )
    assert not light.any()
    assert heavy[-1, 1] < -0.15
