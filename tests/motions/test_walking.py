import numpy as np
import pytest
from helpers import data, fastest_joint, speed, times
from motions.acting import act, box
from motions.gaits import G, measure, slides

import cosim
import dacs
from cosim import Instruction, Walk


def walk(rig, pace):
    return act(rig, 11, Walk((0, 0, 7 * pace), speed=pace))


@pytest.fixture(scope="module")
def captured_cadence():
    """Fit a power law to the straight, steady clips, in units of leg length."""
    clips = (cosim.Character.read(path).clip() for path in data("cmu/**/*.bvh"))
    gaits = [measure(clip.rig, clip.frames, clip.fps) for clip in clips if clip.duration < 8]
    paces, cadences, legs = np.array([gait for gait in gaits if gait and gait.speed > 0.8]).T
    assert len(paces) > 50
    law = np.polyfit(np.log(paces / np.sqrt(G * legs)), np.log(cadences * np.sqrt(legs / G)), 1)
    return lambda pace, leg: (
        np.exp(np.polyval(law, np.log(pace / np.sqrt(G * leg)))) * np.sqrt(G / leg)
    )


@pytest.mark.slow
@pytest.mark.parametrize("pace", [0.5, 1.3, 2.0, 3.0, 5.0])
def test_planted_feet_stay_and_the_walk_arrives(body, pace):
    acted = walk(body, pace)
    assert acted.troubles == []
    assert "a:end" in times(acted.events)
    assert len(found := slides(body, acted.frames)) > 10
    assert found.max() < 0.01
    np.testing.assert_allclose(acted.place("pelvis")[-1, ::2], (0, 7 * pace), atol=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("stature", [1.5, 1.9])
@pytest.mark.parametrize("pace", [0.9, 1.4, 2.2, 3.2, 4.2])
def test_cadence_and_step_length_are_those_of_people(captured_cadence, stature, pace):
    rig = cosim.hanim(stature)
    gait = measure(rig, walk(rig, pace).frames[300:620], 100)
    expected = captured_cadence(pace, gait.leg)
    assert gait.speed == pytest.approx(pace, rel=0.03)
    assert gait.cadence == pytest.approx(expected, rel=0.15)
    assert gait.speed / gait.cadence == pytest.approx(pace / expected, rel=0.15)


@pytest.mark.parametrize(("pace", "flies"), [(1.3, False), (3.5, True)])
def test_only_a_run_leaves_the_floor_and_arms_swing_against_legs(rig, pace, flies):
    acted, steady = walk(rig, pace), slice(300, 600)
    feet = [
        acted.place(f"{s}_{part}")[:, 1] for s in ("left", "right") for part in ("toe", "ankle")
    ]
    assert (np.min([own[steady] - own[0] for own in feet], axis=0).max() > 0.015) == flies
    hand, foot = (
        (acted.place(role) - acted.place("pelvis"))[steady, 2]
        for role in ("left_wrist", "left_knee")
    )
    assert np.corrcoef(hand, foot)[0, 1] < -0.6


def test_it_goes_around_an_obstacle_and_faces_its_object(rig):
    scene = {"wall": box((2, 2, 0.2), (0, 1, 2)), "desk": box((0.6, 0.8, 0.6), (0, 0.4, 5))}
    acted = act(rig, 9, Walk("desk"), **scene)
    world = rig.to_world(acted.frames)
    assert cosim.clearances(rig, world, cosim.Scene(scene)).min() > 0
    x, _, z = np.subtract((0, 0, 5), acted.place("pelvis")[-1])
    assert np.hypot(x, z) < 0.85
    assert rig.heading(world)[-1] == pytest.approx(np.arctan2(x, z), abs=0.1)
    assert fastest_joint(acted.motion) < 20


def test_a_goal_behind_walls_is_an_error(rig):
    walls = {f"x{k}": box((0.2, 2, 4), (k, 1, 0)) for k in (-1, 1)}
    walls |= {f"z{k}": box((4, 2, 0.2), (0, 1, k)) for k in (-1, 1)}
    acted = act(rig, 6, Walk((0, 0, 6)), **walls)
    assert [event.type for event in acted.troubles] == ["error"]


def test_it_follows_a_bezier_path(rig):
    controls = np.array([(0, 0, 0), (0, 0, 3), (3, 0, 1), (3, 0, 4)])
    t = np.linspace(0, 1, 400)[:, None]
    curve = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
    path = act(rig, 8, Walk(path=controls)).place("pelvis")
    assert np.linalg.norm((path[:, None] - curve)[..., ::2], axis=2).min(axis=1).max() < 0.12
    np.testing.assert_allclose(path[-1, ::2], (3, 4), atol=0.06)


def test_a_new_walk_takes_over_in_its_stride(rig):
    plan = Instruction("one", Walk((0, 0, 9))), Instruction("two", Walk((2, 0, 7)), start=2.5)
    acted = act(rig, 5, *plan)
    assert speed(acted.place("pelvis"), 100)[200:400].min() > 0.7
    assert fastest_joint(acted.motion) < 20


def test_a_batch_walks_as_each_would_alone():
    statures, goals = [1.55, 1.9], [(1, 0, 3), (-2, 0, 1)]
    both = act(cosim.hanim(statures), 3, Walk(goals)).motion
    for row in range(2):
        alone = act(cosim.hanim(statures[row]), 3, Walk(goals[row])).motion
        np.testing.assert_allclose(both[:, row], alone[:, 0], atol=1e-9)


def test_a_jump_flies_as_a_thrown_thing_does(body):
    acted = act(body, 3, cosim.Jump(height=0.25, distance=0.8))
    at, path = times(acted.events), acted.place("pelvis")
    flight = path[round(100 * at["a:takeoff"]) + 2 : round(100 * at["a:landing"]) - 1, 1]
    clock = np.arange(len(flight)) / 100
    parabola = np.polyfit(clock, flight, 2)
    assert 2 * parabola[0] == pytest.approx(-G, rel=0.03)
    np.testing.assert_allclose(np.polyval(parabola, clock), flight, atol=0.003)
    np.testing.assert_allclose(path[-1] - path[0], (0, 0, 0.8), atol=0.01)
    assert fastest_joint(acted.motion) < 20


@pytest.mark.parametrize(("direction", "way"), [("left", (0.4, 0)), ("back", (0, -0.4))])
def test_a_step_shifts_the_body_without_turning_it(body, direction, way):
    acted = act(body, 3, cosim.Step(direction, 0.4))
    path = acted.place("pelvis")
    np.testing.assert_allclose((path[-1] - path[0])[::2], way, atol=0.01)
    assert slides(body, acted.frames).max() < 0.01


@pytest.mark.slow
def test_a_crouch_lowers_the_hips_over_the_feet(body):
    acted = act(body, 3.2, cosim.Crouch(0.3))
    hips = acted.place("left_hip")[:, 1]
    assert hips[0] - hips.min() == pytest.approx(0.3, abs=0.01)
    assert np.ptp(acted.place("left_toe"), axis=0).max() < 0.005
    np.testing.assert_allclose(acted.motion[-1], acted.motion[0], atol=1e-6)


@pytest.mark.slow
def test_a_crouch_lies_over_a_walk(rig):
    plan = Instruction("go", Walk((0, 0, 4), speed=0.9)), Instruction("low", cosim.Crouch(0.2, 4))
    acted = act(rig, 7, *plan)
    assert acted.place("pelvis")[150:300, 1].max() < acted.place("pelvis")[0, 1] - 0.15
    assert slides(rig, acted.frames).max() < 0.01


@pytest.mark.parametrize("length", [3.0, 3.3, 3.6, 5.0])
def test_a_run_does_not_stop_in_a_deep_lunge(length):
    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()))
    plan = {"run": dacs.PlanStep(lambda: cosim.Walk(by=(0, 0, length), speed=3.0))}
    take = dacs.run(dacs.Scenario(avatars={"a": avatar}, plan=plan, duration=5)).takes["a"]
    heights = take.motion.translations[:, 0, 1]
    assert heights.min() > heights[0] - 0.22
