"""Feet that move only in the air, a hand on a knee, and balance that is lost once."""

import importlib.util

import numpy as np
import pytest
from helpers import ROOT, capsule, data, fastest_joint
from reflexes.bodies import moved, run, told

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.ik.grounding import soles

spec = importlib.util.spec_from_file_location("hits", ROOT / "benchmarks" / "hits.py")
hits = importlib.util.module_from_spec(spec)
spec.loader.exec_module(hits)


def character_of(path, frames, fps):
    cosim.Character.of(cosim.hanim()).animated(frames, fps).write(path)
    return cosim.Character.read(path)


@pytest.fixture(scope="module", params=[0.0, 0.8])
def skater(request, tmp_path_factory):
    """The stock walk on a floor of some height, whose planted feet skate as hand-keyed ones do."""
    walk = {"go": {"do": "walk", "to": [0, 0, 20], "speed": 1.2}}
    frames = run(7, {"reflexes": []}, rate=50, plan=walk).takes["worker"].motion[75:].copy()
    frames.translations[:, 0, 2] += 0.8 * np.arange(len(frames)) / 50
    frames.translations[:, 0, 1] += request.param
    return character_of(tmp_path_factory.mktemp("skater") / "walk.bvh", frames, 50)


@pytest.mark.slow
@pytest.mark.parametrize(("site", "origin"), [("chest", "left"), ("right_shin", "back")])
def test_a_foot_that_is_fast_but_on_the_floor_is_not_dragged(skater, site, origin):
    blows = [dacs.Hit(site, 300, start=start, origin=origin) for start in (0.6, 1.1)]
    take, plain = (dacs.react(skater, own).takes["clip"] for own in (blows, []))
    points = (soles(skater.rig, skater.rig.to_world(own.motion)) for own in (take, plain))
    assert hits.slides(*points).max() < 0.02
    assert np.linalg.norm(take.offset("right_foot")[:, ::2], axis=1).max() > 0.03
    assert not take.offset("pelvis")[-1].any()


def test_the_measures_see_a_slide_and_a_jump(skater):
    rig, clip, hit = skater.rig, skater.frames, dacs.Hit("chest", 300, start=0.2)
    slid, snapped = clip.copy(), clip.copy()
    slid.translations[:, 0, 0] += 0.1 * np.arange(len(clip)) / 50
    snapped.rotations[100, rig.joint("left_elbow")] = rot.about(rot.LEFT, -2.0)
    for motion, broken in ((clip, set()), (slid, {"slide"}), (snapped, {"turn", "kick"})):
        found = hits.measure(rig, motion, clip, 50, hit)
        assert {kind for kind, most in hits.LIMITS.items() if found[kind].max() > most} == broken


@pytest.mark.slow
@pytest.mark.parametrize("animation", ["Walk_Loop", "Jog_Fwd_Loop"])
def test_hits_on_a_games_gaits_neither_pop_nor_slide(animation):
    (path,) = data("gltf/quaternius-ual/*.gltf")
    chosen = "--sites chest right_thigh --strengths medium heavy --directions back"
    assert hits.main([str(path), "--animations", animation, *chosen.split()]) == 0


@pytest.fixture(scope="module")
def seated(tmp_path_factory):
    """A body on a chair, with its right hand on its thigh."""
    rig = cosim.hanim()
    pose = rig.stance.copy()
    for role, angle in (("hip", -1.5), ("knee", 1.4)):
        for joint in (rig.joint(f"{side}_{role}") for side in ("left", "right")):
            pose.rotations[:, joint] = rot.about(rot.LEFT, angle)
    pose.translations[:, 0, 1] -= soles(rig, rig.to_world(pose))[..., 1].min()
    places = rig.to_world(pose).positions[0]
    hip, knee = (places[rig.joint(f"right_{role}")] for role in ("hip", "knee"))
    wrist = cosim.Constraint("right_wrist", hip + 0.5 * (knee - hip) + (0, 0.15, 0))
    pose = cosim.solve_ik(rig, pose, [wrist])[0]
    return character_of(tmp_path_factory.mktemp("seated") / "pose.bvh", pose, 30)


def above_thigh(take):
    """Return (F,) how far the middle of the right hand is from the thigh's skin [m]."""
    (start, end, radius), hand = capsule(take, "right_thigh"), capsule(take, "right_hand")
    way, bone = 0.5 * (hand[0] + hand[1]) - start, end - start
    share = np.clip(np.vecdot(way, bone) / np.vecdot(bone, bone), 0, 1)
    return np.linalg.norm(way - share[:, None] * bone, axis=1) - radius


def test_a_hand_rides_the_knee_that_it_rests_on(seated):
    tack = dacs.Heat("right_foot", 120, start=0.2, origin="below")
    take = dacs.react(seated, [tack], reflexes=["withdrawal"]).takes["clip"]
    gaps = above_thigh(take) - above_thigh(take)[0]
    assert -0.02 < gaps.min() <= gaps.max() < 0.04, "the thigh neither runs into it nor leaves it"
    assert take.offset("right_hand")[:, 1].max() > 0.1
    assert fastest_joint(take.motion.data, take.rate) < 12


def test_a_burnt_hand_leaves_the_knee_all_the_same(seated):
    tack = dacs.Heat("right_foot", 120, start=0.2, origin="below", duration=1.5)
    burn = dacs.Heat("right_hand", 120, start=0.6)
    take = dacs.react(seated, [tack, burn], reflexes=["withdrawal"]).takes["clip"]
    assert above_thigh(take)[take.times < 1.3].max() > 0.2


def test_balance_is_lost_once_under_a_push_that_goes_on():
    robot = {"box": [0.8, 0.5, 0.6], "mass": 120, "track": "way.csv"}
    way = {"way.csv": [[0, -1.5, 0.3, 0], [3, 3, 0.3, 0]]}
    result = run(4, tracks=way, rate=60, scene={"robot": robot})
    assert len(told(result, "balance_lost")) == 1
    assert moved(result, "pelvis") > 1


@pytest.mark.slow
def test_balance_that_was_regained_can_be_lost_again():
    push = {"hit": 2000, "site": "chest"}
    stimuli = {id: push | {"start": t} for id, t in zip("abc", (0.3, 0.5, 4), strict=True)}
    first, second = told(run(5, stimuli=stimuli), "balance_lost")
    assert first.time < 0.5 < 4 < second.time
