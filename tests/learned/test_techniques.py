"""Learned motions beside procedural ones, and beside reflexes."""

import numpy as np
import pytest
from helpers import fastest_joint, scenario, speed, times
from motions.acting import act

import cosim
import dacs
from dacs.training.reaches import train_reaches


@pytest.mark.slow
def test_the_jogger_shields_the_head_and_runs_on():
    result = dacs.run("jog")
    take, at = result.takes["worker"], times(result.events)
    rig, frame = take.character.rig, round(100 * at["withdrawal:contact"])
    struck = [event.details["site"] for event in result.events if event.type == "contact"]
    assert at["protection:block"] < at["withdrawal:contact"]
    assert all(site.endswith(("hand", "forearm")) for site in struck)
    places = rig.to_world(take.motion).positions
    for side in ("left", "right"):
        wrist, shoulder = (places[frame, rig.joint(f"{side}_{p}")] for p in ("wrist", "shoulder"))
        assert wrist[1] > shoulder[1]
    assert speed(places[frame : frame + 150, rig.joint("pelvis")], 100).mean() > 2.7
    assert "jog:end" in at
    assert result.errors == []


@pytest.mark.slow
def test_the_mixed_assembly_is_done_cleanly():
    result = dacs.run("assembly-mixed")
    assert {f"{id}:end" for id in result.scenario.plan} <= times(result.events).keys()
    assert result.conflicts == result.errors == result.reactions == []
    assert fastest_joint(result.takes["worker"].motion.data) < 20
    drill = result.solids["transform"][-1, list(result.scenario.scene).index("drill")]
    assert drill[5] == pytest.approx(0.85 + 0.18 + 0.09, abs=0.005)


@pytest.mark.slow
def test_a_sampled_reach_differs_by_seed_and_arrives(tmp_path):
    text = """
        duration: 2.5
        avatars: {w: {}}
        plan: {go: {do: reach, model: statistical, target: [-0.2, 1.3, 0.45]}}
    """
    ways = []
    for seed in (1, 1, 2):
        take = dacs.run(scenario(tmp_path, text), overrides={"seed": seed}).takes["w"]
        rig = take.character.rig
        ways.append(rig.locate("right_hand", rig.to_world(take.motion)))
        assert np.linalg.norm(ways[-1][-1] - (-0.2, 1.3, 0.45)) < 0.005
        assert fastest_joint(take.motion.data) < 12
    assert np.array_equal(ways[0], ways[1])
    assert np.abs(ways[0] - ways[2]).max() > 0.01


@pytest.mark.slow
def test_reaches_are_cut_from_clips_with_their_timing(rig, tmp_path):
    goals = [(-0.25, 1.0, 0.3), (-0.25, 1.4, 0.4)] * 12
    acted = act(rig, 25, *(cosim.Reach(goal, duration=1.0) for goal in goals))
    cosim.Character.of(rig).animated(acted.frames, 100).write(tmp_path / "reaches.bvh")
    found = train_reaches(tmp_path)
    assert 20 <= found["movements"] <= 24
    assert np.allclose(found["mean"][8][0], 0.5, atol=0.1)
    base, slope, _ = found["timing"]
    assert np.exp(base) * 0.41**slope == pytest.approx(1.0, abs=0.15)


@pytest.mark.slow
def test_a_head_track_in_a_file_leads_the_walk(tmp_path):
    (tmp_path / "head.csv").write_text("time,x,y,z\n0,0,1.6,0\n1,0,1.6,0\n4,1,1.6,3\n")
    text = "duration: 8\navatars: {w: {}}\nplan: {go: {do: follow, head: head.csv}}"
    result = dacs.run(scenario(tmp_path, text))
    assert "go:end" in times(result.events)
    assert np.linalg.norm(result.takes["w"].motion.translations[-1, 0, ::2] - (1, 3)) < 0.15
